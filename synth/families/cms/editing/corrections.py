"""What a fault of a complete CMS schedule calls for: a setting, a wait, a barrier, a nop, a move or a key order."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from synth.checker.verdict import Violation
from synth.families.cms.editing.copies import (
    Row,
    rows_of,
    with_keys,
    with_lists,
    with_other_load_order,
    with_rows,
    with_values,
)
from synth.families.cms.hazards import COUNTERS
from synth.families.cms.instructions import MFMA
from synth.families.cms.program import NLL
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Nop, Wait
from synth.families.cms.streams import KEYS, StreamKind, loads_per_iteration
from synth.families.cms.timeline import Entry, entries
from synth.families.editor import spliced
from synth.loop.instruction import Unit
from synth.loop.machine import Machine

_QUEUES = {StreamKind.READ: Unit.READ, StreamKind.LOAD: Unit.LOAD}
_NEEDS_WAIT = ("local-read", "pack", "read-before-use")
_NEEDS_BARRIER = ("gr-not-too-early", "load-too-early", "gr-finish-before-lr", "load-not-landed", "across-code-paths")
# A pack and its user lack one wait state, or two, or up to five behind a 4x4 MFMA.
_NOPS = (0, 1, 4)
# These name the access first, and what needs it second. The others have it the other way round.
_ACCESS_FIRST = ("local-read", "gr-finish-before-lr")


def corrections(schedule: CmsSchedule, faults: Sequence[Violation], machine: Machine) -> Iterator[CmsSchedule]:
    yield from _settings(schedule, faults)
    timelines = [{each.place: each for each in entries(schedule, path)} for path in range(schedule.num_code_paths)]
    pairs = [
        (fault, _pair(fault, timelines)) for fault in faults if len(set(fault.places[:2]) & set(timelines[0])) == 2
    ]
    # One fence serves the later faults too, if it stands before the first instruction that is in need.
    first = {fault.kind: (fault, pair) for fault, pair in sorted(pairs, key=lambda one: -one[1][1][0].slot)}
    for fault, (access, followers) in first.values():
        queue = KEYS[access.key].kind if access.key in KEYS else None
        if queue in _QUEUES and fault.kind in (*_NEEDS_WAIT, *_NEEDS_BARRIER):
            unit = _QUEUES[queue]
            yield from _fences(schedule, fault, access, followers, COUNTERS[unit], machine.pipe(unit).max_count)
            if fault.kind in _NEEDS_BARRIER:
                yield from _behind_next_barrier(schedule, followers)
        elif fault.kind in ("wait-states", "pack"):
            users = [timeline[fault.places[fault.kind == "pack"]] for timeline in timelines]
            rows, slots = rows_of(schedule, "SNOP"), _slots_before(schedule, "SNOP", users)
            for wait_state in _NOPS:
                nop = Nop(wait_state=wait_state, comment=f"wait states before {users[0].place}")
                yield _inserted(schedule, "SNOP", rows, slots, nop)
        keys = list(schedule.opt_schedule)
        for key, other in permutations([key for key in keys if key in ("SYNC", access.key, followers[0].key)], 2):
            if set(schedule.slots(0)[key]) & set(schedule.slots(0)[other]):
                rest = [name for name in keys if name != key]
                yield with_keys(schedule, spliced(rest, keys.index(other), keys.index(other), key))
    if len(set(lists := schedule.opt_schedule.get("SYNC", ()))) > 1:
        yield from (with_lists(schedule, "SYNC", [slots] * len(lists)) for slots in lists)


def _settings(schedule: CmsSchedule, faults: Sequence[Violation]) -> Iterator[CmsSchedule]:
    loads = loads_per_iteration(schedule.kernel)
    for shift in ("nglshift", "nllshift"):
        if getattr(schedule, shift) != loads:
            yield with_values(schedule, **{shift: loads})
    if all(fault.body == NLL for fault in faults):
        yield with_values(schedule, nll_zero_dscnt=True)
    if any(place.startswith(("GRA", "GRB")) for fault in faults for place in fault.places):
        yield with_other_load_order(schedule)
    for index, code in enumerate(schedule.sync_code):
        if invalid := [name for name, count in code if isinstance(count, int) and count < NO_WAIT]:
            for count in (NO_WAIT, 0):
                mended = code.model_copy(update=dict.fromkeys(invalid, count))
                yield with_values(schedule, sync_code=spliced(schedule.sync_code, index, index + 1, mended))


def _pair(fault: Violation, timelines: Sequence[dict[str, Entry]]) -> tuple[Entry, list[Entry]]:
    """What is to come first, and what is to follow it on each code path."""
    access, follower = fault.places[:2] if fault.kind in _ACCESS_FIRST else fault.places[1::-1]
    return timelines[0][access], [timeline[follower] for timeline in timelines]


def _slots_before(schedule: CmsSchedule, key: str, followers: Sequence[Entry]) -> tuple[int, ...]:
    """Per list of a key, the last slot in which it precedes the followers. A new key comes last."""
    keys = [MFMA, *schedule.opt_schedule, key]
    slots = [max(-1, each.slot - (keys.index(each.key) < keys.index(key))) for each in followers]
    return tuple(slots) if len(schedule.opt_schedule.get(key, ())) > 1 else (min(slots),)


def _inserted(
    schedule: CmsSchedule, key: str, rows: Sequence[Row], slots: tuple[int, ...], *codes: Wait | Barrier | Nop
) -> CmsSchedule:
    index = _position(rows, slots)
    slots = tuple(map(max, slots, rows[index - 1].slots)) if index else slots
    slots = tuple(map(min, slots, rows[index].slots)) if index < len(rows) else slots
    return with_rows(schedule, spliced(rows, index, index, *(Row(slots, code) for code in codes)), key)


def _position(rows: Sequence[Row], slots: tuple[int, ...]) -> int:
    return sum(row.slots <= slots for row in rows)


def _behind_next_barrier(schedule: CmsSchedule, followers: Sequence[Entry]) -> Iterator[CmsSchedule]:
    """The follower moves, and takes along the later entries of its list that it would pass."""
    key, index, keys, rows = followers[0].key, followers[0].index, list(schedule.opt_schedule), rows_of(schedule)
    later = rows[_position(rows, _slots_before(schedule, "SYNC", followers)) :]
    if barrier := next((row for row in later if isinstance(row.code, Barrier)), None):
        least = max(barrier.slots) + (keys.index(key) < keys.index("SYNC"))
        lists = [(*own[:index], *(max(slot, least) for slot in own[index:])) for own in schedule.opt_schedule[key]]
        yield with_lists(schedule, key, lists)


def _fences(
    schedule: CmsSchedule, fault: Violation, access: Entry, followers: Sequence[Entry], counter: str, loosest: int
) -> Iterator[CmsSchedule]:
    rows, deadline = rows_of(schedule), _slots_before(schedule, "SYNC", followers)
    purpose, at = f"{access.place}, for {followers[0].place}", _position(rows, deadline)
    wait = Wait.model_validate({counter: loosest, "comment": f"wait for {purpose}"})
    barrier = Barrier(comment=f"all waves are done with {purpose}")
    needs_barrier = fault.kind in _NEEDS_BARRIER
    barriers = [index for index, row in enumerate(rows) if isinstance(row.code, Barrier)]
    # Where a wait has to stand: before the last barrier that serves, or else at the deadline.
    spot = max(barriers, key=lambda index: (index < at, index), default=at) if needs_barrier else at
    slots = rows[spot].slots if needs_barrier and barriers else deadline
    if spot and getattr(last := rows[spot - 1].code, counter, None) == NO_WAIT:
        counting = Row(rows[spot - 1].slots, last.model_copy(update={counter: loosest}))
        yield with_rows(schedule, spliced(rows, spot - 1, spot, counting))
    for index in range(spot, len(rows)):
        if getattr(rows[index].code, counter, NO_WAIT) != NO_WAIT:
            yield with_rows(
                schedule, (*rows[:spot], Row(slots, rows[index].code), *rows[spot:index], *rows[index + 1 :])
            )
            break
    yield with_rows(schedule, spliced(rows, spot, spot, Row(slots, wait)))
    if needs_barrier:
        for index in [index for index in barriers if index >= at][:1]:
            yield with_rows(
                schedule, [*rows[:at], *(Row(deadline, row.code) for row in rows[at : index + 1]), *rows[index + 1 :]]
            )
        yield _inserted(schedule, "SYNC", rows, deadline, barrier)
        yield _inserted(schedule, "SYNC", rows, deadline, wait, barrier)
