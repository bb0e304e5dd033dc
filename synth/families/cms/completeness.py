"""Whether a CMS schedule places every instruction of its kernel once, so that there is a loop to run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from synth.checker.verdict import Violation
from synth.errors import InputError
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Wait
from synth.families.cms.streams import KEYS, StreamKind, stream_lengths
from synth.families.cms.timeline import entries, executed_mfmas
from synth.loop.machine import Machine

# Reads and packs may run in any order that their data allows. Each entry of another stream builds on the one before.
_UNORDERED = (StreamKind.READ, StreamKind.PACK, StreamKind.SYNC, StreamKind.NOP)


def gaps(schedule: CmsSchedule) -> list[Violation]:
    """Why the loop cannot be run. A fault that several code paths have is given for the first."""
    found: dict[object, Violation] = {}
    for path in range(schedule.num_code_paths):
        for fault in _stream_faults(schedule, schedule.slots(path)):
            located = replace(fault, message=f"Code path {path}: {fault.message}", code_path=path)
            found.setdefault((fault.kind, fault.places or fault.message), located)
    return [*_mfma_faults(schedule), *found.values(), *_barrier_faults(schedule)]


def unfit_counts(schedule: CmsSchedule, machine: Machine) -> Iterator[Violation]:
    """Those that no instruction can hold. A dscnt that is too large is emitted as the largest that fits."""
    limit = machine.loads.max_count
    for index, sync in enumerate(schedule.sync_code):
        place = f"SYNC[{index}]"
        if isinstance(sync, Wait) and sync.vlcnt > limit:
            message = f"{place} waits on vlcnt {sync.vlcnt}, but the counter holds at most {limit}."
            yield Violation("counter-width", message, (place,), wait=place, counter="vlcnt", safe_count=limit)
        # The validator objects to the other counts below -1.
        elif isinstance(sync, Wait) and sync.vlcnt < NO_WAIT:
            message = f"{place} has vlcnt {sync.vlcnt}, which is no count. Give it one from 0, or -1 for no wait."
            yield Violation("counter-width", message, (place,))


def _mfma_faults(schedule: CmsSchedule) -> Iterator[Violation]:
    try:
        executed_mfmas(schedule)
    except InputError as error:
        yield Violation("incomplete", f"{error}.")


def _stream_faults(schedule: CmsSchedule, slots: Mapping[str, Sequence[int]]) -> Iterator[Violation]:
    """What one code path omits or misplaces. Where a pass of the validator has the same rule, the kind is its."""
    required = stream_lengths(schedule.kernel) | {"SYNC": len(schedule.sync_code), "SNOP": len(schedule.snop_code)}
    for key, length in required.items():
        if length and key not in slots:
            message = f"optSchedule has no {key}, so TensileLite never emits it. Add {key} with {length} slots."
            yield Violation("omitted-stream", message)
    for key, given in slots.items():
        length = required.get(key, 0)
        if len(given) != length:
            remedy = f"Give it {length}" if length else "Remove it"
            message = f"{key[:40]} has {len(given)} slots, but the kernel has {length} such instructions. {remedy}."
            yield Violation("instruction-count", message)
        elif given:
            yield from _slot_faults(key, given, schedule.num_mfma)


def _slot_faults(key: str, given: Sequence[int], mfmas: int) -> Iterator[Violation]:
    if outside := [index for index, slot in enumerate(given) if not -1 <= slot < mfmas]:
        message = (
            f"{key}[{outside[0]}] is at slot {given[outside[0]]}, where TensileLite never emits it. "
            f"Use slots from -1 to {mfmas - 1}."
        )
        yield Violation("slot-range", message, tuple(f"{key}[{index}]" for index in outside))
    if KEYS[key].kind not in _UNORDERED and list(given) != sorted(given):
        index = next(index for index in range(1, len(given)) if given[index] < given[index - 1])
        places = f"{key}[{index}]", f"{key}[{index - 1}]"
        message = f"{places[0]} comes before {places[1]}, which it builds on. Sort the slots of {key}."
        yield Violation("ascending-order", message, places)


def _barrier_faults(schedule: CmsSchedule) -> Iterator[Violation]:
    timelines = (entries(schedule, path) for path in range(schedule.num_code_paths))
    counts = [
        sum(entry.key == "SYNC" and isinstance(schedule.sync_code[entry.index], Barrier) for entry in timeline)
        for timeline in timelines
    ]
    if len(set(counts)) > 1:
        message = (
            f"The code paths pass {' and '.join(map(str, counts))} barriers per iteration. Waves meet at their n-th "
            "barrier, so they would drift apart: give every SYNC entry a slot on every path."
        )
        yield Violation("across-code-paths", message)
