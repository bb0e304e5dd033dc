"""Which registers each read and pack of a CMS kernel fills, and which MFMAs use them.

TensileLite's validator has formulas of its own for this, which do not always name the true first user. A schedule
must satisfy both, so the deadlines here are the earlier of the two.
"""

from collections.abc import Sequence
from typing import NamedTuple

from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.mfma_order import Mfma, logical_mfmas, pair_index
from synth.families.cms.validator.pack_rules import SWAPPED_REGISTERS


class Half(NamedTuple):
    """The operands of one side that one read stream fetches. `upcoming` ones are the next iteration's first half."""

    side: str
    upcoming: bool


class Operands:
    """Answers in slots: the positions of MFMAs in the order that they execute."""

    def __init__(self, kernel: CmsKernel, reorder: Sequence[int]) -> None:
        self.kernel = kernel
        logical = logical_mfmas(kernel)
        self._slot_of = {index: slot for slot, index in enumerate(reorder or range(len(logical)))}
        self._users: dict[tuple[Half, int], list[tuple[int, Mfma]]] = {}
        for index, mfma in enumerate(logical):
            for side, tile in zip(streams.SIDES, (mfma.tile_a, mfma.tile_b), strict=True):
                later, local = mfma.k_step, tile
                if kernel.force_unroll_sub_iter:
                    later, local = divmod(tile, kernel.half_tiles(side))
                self._users.setdefault((Half(side, not later), local), []).append((self._slot_of[index], mfma))

    def first_use(self, half: Half, tile: int, low_part: bool = False) -> int:
        term = 1 + streams.SIDES.index(half.side) if low_part else 0
        return min(slot for slot, mfma in self._users[half, tile] if mfma.term == term)

    def read_deadline(self, half: Half, read: int) -> int:
        """The first MFMA that the validator takes to need a read."""
        kernel = self.kernel
        tiles_per_read = kernel.half_tiles(half.side) / streams.read_count(kernel, half.side)
        if not kernel.splits_reads:
            return self.first_use(half, int(read * tiles_per_read))
        first = 0 if half.upcoming else kernel.num_mfma // 2
        return first + int(read * (tiles_per_read / 2)) * (1 if half.side == "A" else kernel.wave_tile_a)

    def pack_deadline(self, half: Half, group: int, low_part: bool) -> int:
        kernel, is_a = self.kernel, half.side == "A"
        width, height = (tiles // (2 if kernel.is_tf32 else 1) for tiles in (kernel.wave_tile_a, kernel.wave_tile_b))
        base = 0 if half.upcoming else kernel.num_mfma // (4 if is_a and kernel.force_unroll_sub_iter else 2)
        pairs = [(group, other) if is_a else (other, group) for other in range(max(1, height if is_a else width))]
        term = (1 if is_a else 2) if low_part else 0
        indices = [base + kernel.mfma_terms * pair_index(a, b, width, height, False) + term for a, b in pairs]
        by_formula = [self._slot_of[index] for index in indices if index in self._slot_of]
        return min(self.first_use(half, group, low_part), *by_formula)

    def pack_sources(self, side: str) -> list[int | None]:
        """Per entry of a pack stream, the youngest read that it needs, if it needs any."""
        packs, reads = streams.packs(self.kernel, side), streams.read_count(self.kernel, side)
        width = streams.tiles_per_read(self.kernel, side)
        if not self.kernel.is_tf32:
            block_reads = reads * width // packs.groups
            return [
                max(
                    2 * (entry % (reads // 2)) + 1,
                    entry // 4 // width * block_reads + (entry % 4 + 1) * block_reads // 4 - 1,
                )
                for entry in range(packs.length)
            ]

        def producer(register: int) -> int:
            if packs.swaps:
                return width * (register % 8 // width) + register // 8
            if width > 1:
                return min(reads, (register // 8 // width + 1) * reads * width // packs.groups) - 1
            return register * reads // (8 * packs.groups)

        sources: list[int | None] = (
            [max(map(producer, pair)) for pair in SWAPPED_REGISTERS[width]] if packs.swaps else []
        )
        for group in range(packs.groups):
            sources += [producer(8 * group + 2 * entry + 1) for entry in range(4)] + [None] * (packs.group_size - 4)
        return sources


def mfma_orders(kernel: CmsKernel) -> list[tuple[int, ...]]:
    """Orders worth trying: the natural one, written empty, and the one that exchanges the roles of A and B."""
    if kernel.splits_reads:
        # With any other, the validator looks for MFMAs that such a loop lacks.
        return [()]
    logical = logical_mfmas(kernel)
    tiles_a, tiles_b = kernel.wave_tile_a, kernel.wave_tile_b

    def transposed(index: int) -> tuple[int, int, int]:
        a, b, step, term = logical[index]
        return step, pair_index(b, a, tiles_b, tiles_a, kernel.force_unroll_sub_iter), term

    order = tuple(sorted(range(len(logical)), key=transposed))
    return [()] if order == tuple(range(len(logical))) else [(), order]
