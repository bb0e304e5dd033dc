"""One code path of a schedule in the order that a wave executes it."""

from typing import NamedTuple

from synth.errors import InputError, unknown_choice
from synth.families.cms import streams
from synth.families.cms.mfma_order import Mfma, logical_mfmas
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, ScheduleInfo, Wait
from synth.families.cms.streams import KEYS, StreamKind
from synth.loop.instruction import Instruction, Unit
from synth.loop.machine import Machine, Ways

MFMA = "MFMA"

_DESCRIPTIONS = {
    StreamKind.READ: "read {} from LDS",
    StreamKind.PACK: "pack {}",
    StreamKind.INCREMENT: "advance the pointer to {}",
    StreamKind.READ_SWAP: "swap the read buffer of {}",
    StreamKind.WRITE_SWAP: "swap the write buffer of {}",
    StreamKind.LOCAL_WRITE: "write {} to LDS",
    StreamKind.COUNTER: "count the iteration",
}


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


def instructions(schedule: CmsSchedule, path: int, machine: Machine, ways: Ways | None = None) -> list[Instruction]:
    """The loop body for the clock: one instruction for each of `entries`, then the branch."""
    for key in schedule.opt_schedule:
        if key not in KEYS:
            raise unknown_choice("optSchedule key", key, [*streams.stream_lengths(schedule.kernel), "SYNC", "SNOP"])
    mfmas = executed_mfmas(schedule)
    mfma_cost = streams.mfma_cost(schedule.kernel, machine)
    body = [
        Instruction(mfma_cost, _mfma_text(mfmas[entry.slot], schedule.kernel.is_tf32), entry.place)
        if entry.key == MFMA
        else _stream_instruction(schedule, entry, machine, ways)
        for entry in entries(schedule, path)
    ]
    return [*body, Instruction(machine.plain(Unit.BRANCH), "branch", "branch")]


def _mfma_text(mfma: Mfma, has_terms: bool) -> str:
    return f"mfma A{mfma.tile_a} B{mfma.tile_b} k{mfma.k_step}" + (f" term {mfma.term}" if has_terms else "")


def _stream_instruction(schedule: CmsSchedule, entry: Entry, machine: Machine, ways: Ways | None) -> Instruction:
    kind, side, _ = KEYS[entry.key]
    if kind is StreamKind.SYNC:
        return _sync_instruction(schedule.sync_code[entry.index], entry.place, machine)
    if kind is StreamKind.NOP:
        wait_state = schedule.snop_code[entry.index].wait_state
        return Instruction(streams.nop_cost(machine, wait_state), f"nop {wait_state}", entry.place)
    if kind is StreamKind.LOAD:
        side = streams.loaded_side(schedule.kernel, entry.key)
        text = f"load {side} into LDS" if entry.index % 2 else f"set m0 for {side}"
    else:
        text = _DESCRIPTIONS[kind].format(side)
    return Instruction(streams.entry_cost(schedule.kernel, machine, entry.key, entry.index, ways), text, entry.place)


def _sync_instruction(sync: Wait | Barrier, place: str, machine: Machine) -> Instruction:
    if isinstance(sync, Barrier):
        return Instruction(machine.plain(Unit.BARRIER), "barrier", place)
    reads = min(sync.dscnt, machine.lds.max_count) if sync.dscnt >= 0 else None
    # The validator takes a vlcnt below -1 for 0.
    loads = None if sync.vlcnt == NO_WAIT else max(0, sync.vlcnt)
    counts = [f"{name}={count}" for name, count in (("dscnt", reads), ("vlcnt", loads)) if count is not None]
    return Instruction(machine.plain(Unit.WAIT), " ".join(["wait", *counts]), place, reads, loads)
