"""What a function pasted out of CustomSchedule.py finds defined there. A file's own definitions come first.

This module's text is interpreted like the user's, under the same limits. Its names are TensileLite's.
"""

from dataclasses import dataclass, field
from typing import Any

from synth.families.cms.validator.passes import Pass


class SWaitCnt:
    def __init__(
        self,
        vlcnt: int = -1,
        vscnt: int = -1,
        dscnt: int = -1,
        kmcnt: int = -1,
        comment: str = "",
        waitAll: bool = False,
    ):
        self.dscnt, self.vlcnt, self.vscnt, self.comment = dscnt, vlcnt, vscnt, comment
        if kmcnt != -1:
            self.kmcnt = kmcnt
        if waitAll:
            self.waitAll = waitAll


@dataclass
class SBarrier:
    comment: str = ""


@dataclass
class SNop:
    waitState: int
    comment: str = ""


@dataclass(frozen=True)
class TileConfig:
    macro_tile_size_0: int
    macro_tile_size_1: int
    depth_u: int
    prefetch_global_read: int
    prefetch_local_read: int
    direct_to_lds: int
    dtl_plus_lds_buf: bool
    wave_separate_global_read_a: int
    wave_separate_global_read_b: int
    isa: tuple[int, ...] = (9, 5, 0)
    wavefront_size: int = 64


@dataclass
class ScheduleInfo:
    numCodePaths: int
    numMfma: int
    optSchedule: dict[str, list[list[int]]]
    syncCode: list[Any]
    nglshift: int
    nllshift: int
    nllZeroDscnt: bool = False
    mfmaReorder: list[int] = field(default_factory=list)
    snopCode: list[SNop] = field(default_factory=list)
    _disabledPasses: dict[Pass, str] = field(default_factory=dict)

    def disableValidationPass(self, pass_id: Pass, reason: str) -> None:
        assert isinstance(pass_id, Pass) and reason.strip()
        self._disabledPasses[pass_id] = reason

    def disableValidation(self, reason: str = "") -> None:
        self._disabledPasses = dict.fromkeys(Pass, reason)

    def pretty_print(self) -> None:
        pass


@dataclass
class SyncSchedule:
    schedule: list[tuple[int, Any]] = field(default_factory=list)

    def add(
        self,
        idx: int,
        dscnt: int = -1,
        vlcnt: int = -1,
        vscnt: int = -1,
        comment: str = "",
        barrier: bool = False,
        barrier_idx: int | None = None,
        barrier_comment: str = "",
    ) -> None:
        self.schedule += [(idx, SWaitCnt(dscnt=dscnt, vlcnt=vlcnt, vscnt=vscnt, comment=comment))]
        if barrier:
            self.schedule += [(idx if barrier_idx is None else barrier_idx, SBarrier(barrier_comment))]

    def get_indicies(self) -> list[int]:
        return [slot for slot, _ in self.schedule]

    def get_code(self) -> list[Any]:
        return [instruction for _, instruction in self.schedule]


def create_range(min_val: int, num: int, max_val: int = -1, step: int = 1, repeat: int = 2) -> list[int]:
    end = min_val + num * step
    ceiling = end if max_val == -1 else max_val
    return duplicate_list_items([min(slot, ceiling) for slot in range(min_val, end, step)], repeat)


def duplicate_list_items(input_list: list[int], repeat_count: int, step: int = 0) -> list[int]:
    offsets = [copy * step for copy in range(repeat_count)]
    return [slot + offset for slot in input_list for offset in offsets]


def inflight(lst: list[int], index: int) -> int:
    return len([slot for slot in lst if slot < index])


def count_items(input_list: list[int], sv: int | None = None, ev: int | None = None) -> int:
    """A bound that is left out is the list's first or last item, and the upper one is never reached."""
    low, high = input_list[0] if sv is None else sv, input_list[-1] if ev is None else ev
    return len([slot for slot in input_list if low <= slot < high])


def switch_A_B_schedule(optSchedule: dict[str, Any]) -> dict[str, Any]:
    return {_of_other_side(key): lists for key, lists in optSchedule.items()}


def _of_other_side(key: str) -> str:
    other = {"A": "B", "B": "A"}
    for index in (len(key) - 1, len(key) - 2):
        if index >= 0 and key[index] in other:
            return key[:index] + other[key[index]] + key[index + 1 :]
    return key


def _layout(kernel: Any) -> str:
    return "".join("T" if kernel["ProblemType"][key] else "N" for key in ("TransposeA", "TransposeB"))


def isTN(kernel: Any) -> bool:
    return _layout(kernel) == "TN"


def isNN(kernel: Any) -> bool:
    return _layout(kernel) == "NN"


def isNT(kernel: Any) -> bool:
    return _layout(kernel) == "NT"


def isTT(kernel: Any) -> bool:
    return _layout(kernel) == "TT"


def is16bit(kernel: Any) -> Any:
    return kernel["ProblemType"]["DataType"].numBytes() == 2


def is8bit(kernel: Any) -> Any:
    return kernel["ProblemType"]["DataType"].numBytes() == 1


def isTF32(kernel: Any) -> Any:
    return kernel["UseF32XEmulation"]


def isMixed(kernel: Any) -> bool:
    return False
