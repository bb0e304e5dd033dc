"""The MFMA that first needs a tile."""

from collections.abc import Callable

from synth.families.cms.schedule import ScheduleInfo
from synth.families.cms.validator.subject import Abort


class FirstUse:
    def __init__(self, schedule: ScheduleInfo) -> None:
        order = schedule.mfma_reorder
        if order and len(order) != schedule.num_mfma:
            raise Abort(f"mfmaReorder has {len(order)} entries for {schedule.num_mfma} MFMAs")
        self._executed_at = {logical: slot for slot, logical in enumerate(order)}

    def slot(self, side: str, tile: int, tiles: tuple[int, int], logical: Callable[[int, int], int]) -> int:
        """The earliest slot of `logical(a, b)`, with `side` fixed at `tile` and the other within `tiles`."""
        if not self._executed_at:
            return logical(tile, 0) if side == "A" else logical(0, tile)
        pairs = [(tile, b) for b in range(tiles[1])] if side == "A" else [(a, tile) for a in range(tiles[0])]
        needed = [logical(a, b) for a, b in pairs]
        if not needed or any(index not in self._executed_at for index in needed):
            raise Abort(f"mfmaReorder lacks an MFMA that uses tile {tile} of {side}")
        return min(self._executed_at[index] for index in needed)
