"""One code path of a schedule in the order that a wave executes it."""

from typing import NamedTuple

from synth.errors import InputError, unknown_choice
from synth.families.cms import streams
from synth.families.cms.instructions import MFMA, branch, mfma_instructions, stream_instructions
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.mfma_order import Mfma, logical_mfmas
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, ScheduleInfo, Wait
from synth.families.cms.streams import KEYS
from synth.loop.instruction import Instruction, Kind, Unit
from synth.loop.machine import Machine, Ways

# s_nop reads four bits of its operand.
_MOST_NOP_STATES = 16


class Entry(NamedTuple):
    """Entry `index` of stream `key`. An MFMA has the key "MFMA", and its slot as index."""

    key: str
    index: int  # type: ignore[assignment]
    slot: int

    @property
    def place(self) -> str:
        return f"{self.key}[{self.index}]"


def entries(schedule: ScheduleInfo, path: int) -> list[Entry]:
    """What one iteration executes, MFMAs included.

    TensileLite never emits an entry whose slot is out of range, or a SYNC or SNOP entry without code.
    """
    coded = {"SYNC": len(schedule.sync_code), "SNOP": len(schedule.snop_code)}
    found = [Entry(MFMA, slot, slot) for slot in range(schedule.num_mfma)]
    for key, slots in schedule.slots(path).items():
        found += [
            Entry(key, index, slot)
            for index, slot in enumerate(slots[: coded.get(key)])
            if -1 <= slot < schedule.num_mfma
        ]
    return sorted(found, key=lambda entry: entry.slot)


def executed_mfmas(schedule: CmsSchedule) -> list[Mfma]:
    """The MFMA that opens each slot."""
    mfmas = logical_mfmas(schedule.kernel)
    if schedule.num_mfma != len(mfmas):
        raise InputError(f"numMfma is {schedule.num_mfma}, but the kernel has {len(mfmas)} MFMAs")
    if schedule.mfma_reorder and sorted(schedule.mfma_reorder) != list(range(len(mfmas))):
        raise InputError(f"mfmaReorder must hold each of 0 to {len(mfmas) - 1} once, or be empty")
    return [mfmas[logical] for logical in schedule.mfma_reorder] or mfmas


class Emitter:
    """Lays out the instructions of one kernel as its schedules say."""

    def __init__(self, kernel: CmsKernel, machine: Machine, ways: Ways | None = None) -> None:
        self.kernel, self.machine, self._ways = kernel, machine, ways
        self.streams = stream_instructions(kernel, machine, ways)
        self._mfmas: dict[tuple[int, tuple[int, ...]], list[Instruction]] = {}

    def body(self, schedule: CmsSchedule, path: int) -> list[Instruction]:
        """One instruction for each of `entries`, then the branch."""
        for key in schedule.opt_schedule:
            if key not in KEYS:
                raise unknown_choice("optSchedule key", key, [*self.streams, "SYNC", "SNOP"])
        if (order := (schedule.num_mfma, schedule.mfma_reorder)) not in self._mfmas:
            self._mfmas[order] = mfma_instructions(self.kernel, self.machine, executed_mfmas(schedule))
        made = self.streams | {
            MFMA: self._mfmas[order],
            "SYNC": [self.sync(code, f"SYNC[{index}]") for index, code in enumerate(schedule.sync_code)],
            "SNOP": [self._nop(nop.wait_state, f"SNOP[{index}]") for index, nop in enumerate(schedule.snop_code)],
        }
        body = [
            made[entry.key][entry.index] if entry.index < len(made.get(entry.key, ())) else self._surplus(entry)
            for entry in entries(schedule, path)
        ]
        return [*body, branch(self.machine)]

    def sync(self, code: Wait | Barrier, place: str) -> Instruction:
        if isinstance(code, Barrier):
            return Instruction(self.machine.plain(Unit.BARRIER), "barrier", place, kind=Kind.SYNC, stream="SYNC")
        reads = min(code.dscnt, self.machine.lds.max_count) if code.dscnt >= 0 else None
        # The validator takes a vlcnt below -1 for 0.
        loads = None if code.vlcnt == NO_WAIT else max(0, code.vlcnt)
        counts = [f"{name}={count}" for name, count in (("dscnt", reads), ("vlcnt", loads)) if count is not None]
        text = " ".join(["wait", *counts])
        return Instruction(self.machine.plain(Unit.WAIT), text, place, reads, loads, Kind.SYNC, "SYNC")

    def _nop(self, wait_state: int, place: str) -> Instruction:
        wait_state %= _MOST_NOP_STATES
        cost = streams.nop_cost(self.machine, wait_state)
        return Instruction(cost, f"nop {wait_state}", place, kind=Kind.NOP, stream="SNOP", states=wait_state + 1)

    def _surplus(self, entry: Entry) -> Instruction:
        """An entry that the kernel lacks can still be timed and drawn."""
        cost = streams.entry_cost(self.kernel, self.machine, entry.key, entry.index, self._ways)
        return Instruction(cost, "no instruction of the kernel", entry.place, stream=entry.key)
