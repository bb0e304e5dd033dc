"""Every single edit that could mend a CMS schedule. If none of them does, it takes two.

Edits are left out on two grounds. One that touches nothing that some fault depends on leaves that fault in place.
And a lower count or a larger shift is never less safe, so the safest value stands for all the others.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from synth.checker.verdict import Violation
from synth.families.cms.schedule import Barrier, CmsSchedule, Wait
from synth.families.cms.streams import KEYS, StreamKind
from synth.families.cms.validator.passes import Pass
from synth.repairer import cms_editing as editing
from synth.repairer.cms_completion import INCOMPLETE
from synth.repairer.cms_editing import CODED, Row, entries_named, keys_named, path_named, rows_of, with_rows
from synth.repairer.cms_proposals import COUNTERS_OF, settings
from synth.repairer.edits import spliced

# A key, one of its lists, and an index into that.
_Entry = tuple[str, int, int]
_ABOUT_NAMED_ENTRIES = ("ascending-order", "scc-overlap", "scc")
_QUEUES = {"dscnt": StreamKind.READ, "vlcnt": StreamKind.LOAD}


def is_exhaustive(schedule: CmsSchedule, faults: Sequence[Violation]) -> bool:
    """`single_edits` takes lists as complete and ordered, and needs one fault whose causes it can name."""
    is_complete = not any(fault.kind in INCOMPLETE for fault in faults)
    return _must_ascend(schedule) and is_complete and any(map(_has_known_causes, faults))


def _must_ascend(schedule: CmsSchedule) -> bool:
    return not any("ascending" in name.lower() for name in schedule.disabled_passes)


def _has_known_causes(fault: Violation) -> bool:
    # Any instruction can pad a gap, and an abort names none.
    return bool(fault.places) and "too little gap" not in fault.message and "is invalid" not in fault.message


def single_edits(schedule: CmsSchedule, faults: Sequence[Violation], largest_shift: int) -> Iterator[CmsSchedule]:
    known = [fault for fault in faults if _has_known_causes(fault)] or [fault for fault in faults if fault.places]
    if not known or any(fault.kind in INCOMPLETE for fault in faults):
        return
    causes = [_causes(schedule, fault) for fault in known]
    yield from settings(schedule)
    yield from (editing.with_values(schedule, **{shift: largest_shift}) for shift in ("nglshift", "nllshift"))
    is_about_syncs = all(fault.kind in COUNTERS_OF or "SYNC" in keys_named(fault) for fault in known)
    if is_about_syncs:
        yield from _recounts(schedule)
    keys = [{key for key, _, _ in entries} for entries in causes]
    for key in (key for key in schedule.opt_schedule if all(key in others for others in keys)):
        yield from _key_orders(schedule, key)
    if is_about_syncs:
        yield from _insertions(schedule)
    shared = set.intersection(*({entry[:2] for entry in entries} for entries in causes))
    lists = sorted(shared, key=lambda suspect: (suspect[0] not in keys_named(known[0]), suspect))
    for in_place in (True, False):
        for key, which in lists:
            for moved in _moves(schedule, key, which, in_place):
                was, now = schedule.opt_schedule[key][which], moved.opt_schedule[key][which]
                changed = [(key, which, index) for index in range(len(was)) if was[index] != now[index]]
                if all(any(entry in entries for entry in changed) for entries in causes):
                    yield moved
        for key in CODED if in_place else ():
            if all(key in others for others in keys):
                yield from _row_edits(schedule, key)


def _causes(schedule: CmsSchedule, fault: Violation) -> set[_Entry]:
    """The entries whose slots decide whether a fault is there."""
    queues = [_QUEUES[counter] for counter in COUNTERS_OF.get(fault.kind, ())]
    keys, named = keys_named(fault), entries_named(fault)
    # The races that the abstract machine finds may involve two paths.
    path = path_named(fault) if fault.kind in set(Pass) else None
    # In groups of 24, the validator pairs packs with their consumers by time, so each depends on the others.
    packs_interact = schedule.kernel.is_tf32 and not schedule.kernel.use_mfma_f32x_emulation
    found: set[_Entry] = set()
    for key, lists in schedule.opt_schedule.items():
        kind = KEYS[key].kind if key in KEYS else None
        if key in keys or kind in queues or (queues and kind is StreamKind.SYNC):
            only_named = (kind is StreamKind.PACK and not packs_interact) or fault.kind in _ABOUT_NAMED_ENTRIES
            for which, slots in enumerate(lists):
                if path is None or which == path % len(lists):
                    indices = [index for index in range(len(slots)) if not only_named or (key, index) in named]
                    found.update((key, which, index) for index in indices)
    return found


def _recounts(schedule: CmsSchedule) -> Iterator[CmsSchedule]:
    for index, code in enumerate(schedule.sync_code):
        if isinstance(code, Wait):
            yield from (editing.with_code(schedule, index, **{counter: 0}) for counter in _QUEUES)


def _key_orders(schedule: CmsSchedule, key: str) -> Iterator[CmsSchedule]:
    """Passing a key that has no slot in common with this one changes nothing."""
    used = {name: {slot for slots in lists for slot in slots} for name, lists in schedule.opt_schedule.items()}
    for position, other in enumerate(used):
        if other != key and used[key] & used[other]:
            yield editing.with_key_at(schedule, key, position)


def _moves(schedule: CmsSchedule, key: str, which: int, in_place: bool) -> Iterator[CmsSchedule]:
    """The moves that keep an entry's index, or else those that do not; the shortest first."""
    slots, last = schedule.opt_schedule[key][which], schedule.num_mfma - 1
    is_free = key.startswith(StreamKind.PACK) or not _must_ascend(schedule)
    moves = []
    for index, old in enumerate(slots):
        low, _, high = (-1, 0, last) if is_free else (-1, *slots, last)[index : index + 3]
        moves += [(abs(new - old), index, new) for new in range(-1, last + 1) if (low <= new <= high) == in_place]
    move = editing.with_slot if in_place else editing.with_slot_exchanged
    return (move(schedule, key, which, index, slot) for distance, index, slot in sorted(moves) if distance)


def _windows(schedule: CmsSchedule, key: str, rows: Sequence[Row]) -> Iterator[tuple[int, list[range]]]:
    """Each index at which a row may be put, with the slots that it may then have in each list."""
    lists, last = len(schedule.opt_schedule.get(key, ())) or 1, schedule.num_mfma - 1
    for at, ends in enumerate(pairwise([(-1,) * lists, *(row.slots for row in rows), (last,) * lists])):
        yield at, [range(max(low, -1), min(high, last) + 1) for low, high in zip(*ends, strict=True)]


def _insertions(schedule: CmsSchedule) -> Iterator[CmsSchedule]:
    rows = rows_of(schedule)
    # A vlcnt needs both shifts.
    wait = Wait(dscnt=0) if None in (schedule.nglshift, schedule.nllshift) else Wait(dscnt=0, vlcnt=0)
    codes: list[Wait | Barrier] = [wait, Barrier()]
    for code, (at, spans) in product(codes, _windows(schedule, "SYNC", rows)):
        yield from (with_rows(schedule, spliced(rows, at, at, Row(slots, code))) for slots in product(*spans))


def _row_edits(schedule: CmsSchedule, key: str) -> Iterator[CmsSchedule]:
    """Each instruction deleted, or moved with its code in one list."""
    rows = rows_of(schedule, key)
    for index, row in enumerate(rows):
        rest = spliced(rows, index, index + 1)
        yield with_rows(schedule, rest, key)
        for (at, spans), which in product(_windows(schedule, key, rest), range(len(row.slots))):
            for slots in (spliced(row.slots, which, which + 1, slot) for slot in spans[which]):
                if all(slot in span for slot, span in zip(slots, spans, strict=True)):
                    yield with_rows(schedule, spliced(rest, at, at, Row(slots, row.code)), key)
