"""Changed copies of a CMS schedule. They skip validation, since the search makes thousands."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from synth.checker.verdict import Violation
from synth.families.cms.schedule import Barrier, CmsSchedule, Nop, Wait
from synth.repairer.edits import spliced

# The keys whose instructions the schedule itself holds, each with the attribute that holds them.
CODED = {"SYNC": "sync_code", "SNOP": "snop_code"}

_PLACE = re.compile(r"(\w+)\[(\d+)\]")
_PATH = re.compile(r"Code path (\d+)")


class Row(NamedTuple):
    """A wait, barrier or nop, with its slot in each of its key's lists."""

    slots: tuple[int, ...]
    code: Wait | Barrier | Nop


def entries_named(fault: Violation) -> list[tuple[str, int]]:
    return [(found[1], int(found[2])) for place in fault.places if (found := _PLACE.fullmatch(place))]


def keys_named(fault: Violation) -> list[str]:
    return list(dict.fromkeys(place.partition("[")[0] for place in fault.places))


def path_named(fault: Violation) -> int:
    found = _PATH.match(fault.message)
    return int(found[1]) if found else 0


def with_values(schedule: CmsSchedule, **values: Any) -> CmsSchedule:
    return schedule.model_copy(update=values)


def with_other_load_order(schedule: CmsSchedule) -> CmsSchedule:
    kernel = schedule.kernel
    return with_values(schedule, kernel=kernel.replace(swap_global_read_order=not kernel.swap_global_read_order))


def with_lists(schedule: CmsSchedule, key: str, lists: Iterable[Sequence[int]]) -> CmsSchedule:
    return with_values(schedule, opt_schedule=schedule.opt_schedule | {key: tuple(map(tuple, lists))})


def with_list(schedule: CmsSchedule, key: str, which: int, slots: Sequence[int]) -> CmsSchedule:
    return with_lists(schedule, key, spliced(schedule.opt_schedule[key], which, which + 1, slots))


def with_slot(schedule: CmsSchedule, key: str, which: int, index: int, slot: int) -> CmsSchedule:
    return with_list(schedule, key, which, spliced(schedule.opt_schedule[key][which], index, index + 1, slot))


def with_slot_exchanged(schedule: CmsSchedule, key: str, which: int, index: int, slot: int) -> CmsSchedule:
    """One number leaves a list, and another goes in where the list stays in order."""
    rest = spliced(schedule.opt_schedule[key][which], index, index + 1)
    at = bisect_left(rest, slot)
    return with_list(schedule, key, which, spliced(rest, at, at, slot))


def with_key_at(schedule: CmsSchedule, key: str, position: int) -> CmsSchedule:
    """`position` counts the other keys."""
    others = [other for other in schedule.opt_schedule if other != key]
    order = spliced(others, position, position, key)
    return with_values(schedule, opt_schedule={name: schedule.opt_schedule[name] for name in order})


def has_rows(schedule: CmsSchedule, key: str) -> bool:
    """Whether a coded key has a slot for each of its instructions, and no other."""
    length = len(getattr(schedule, CODED[key]))
    return all(len(slots) == length for slots in schedule.opt_schedule.get(key) or [()])


def rows_of(schedule: CmsSchedule, key: str = "SYNC") -> tuple[Row, ...]:
    columns = zip(*schedule.opt_schedule.get(key, ()), strict=False)
    return tuple(map(Row, columns, getattr(schedule, CODED[key])))


def with_rows(schedule: CmsSchedule, rows: Sequence[Row], key: str = "SYNC") -> CmsSchedule:
    lists = list(zip(*(row.slots for row in rows), strict=True)) or [() for _ in schedule.opt_schedule.get(key, ())]
    return with_values(with_lists(schedule, key, lists), **{CODED[key]: tuple(row.code for row in rows)})


def with_code(schedule: CmsSchedule, index: int, **counts: int) -> CmsSchedule:
    wait = schedule.sync_code[index].model_copy(update=counts)
    return with_values(schedule, sync_code=spliced(schedule.sync_code, index, index + 1, wait))


def places_for(rows: Sequence[Row], slots: tuple[int, ...]) -> range:
    """The indices at which a row with these slots keeps the rows in order."""
    return range(sum(row.slots < slots for row in rows), sum(row.slots <= slots for row in rows) + 1)


def inserted(rows: Sequence[Row], near: int, *new: Row) -> tuple[Row, ...]:
    """With rows of equal slots added in order, as near to index `near` as that allows."""
    places = places_for(rows, new[0].slots)
    index = min(max(near, places[0]), places[-1])
    return spliced(rows, index, index, *new)
