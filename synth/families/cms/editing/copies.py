"""Changed copies of a CMS schedule."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from synth.families.cms.schedule import Barrier, CmsSchedule, Nop, Wait
from synth.families.editor import spliced

# The keys whose instructions the schedule itself holds, each with the attribute that holds them.
CODED = {"SYNC": "sync_code", "SNOP": "snop_code"}


class Row(NamedTuple):
    """A wait, barrier or nop, with its slot in each of its key's lists."""

    slots: tuple[int, ...]
    code: Wait | Barrier | Nop


def with_values(schedule: CmsSchedule, **values: Any) -> CmsSchedule:
    return schedule.model_copy(update=values)


def with_other_load_order(schedule: CmsSchedule) -> CmsSchedule:
    kernel = schedule.kernel
    return with_values(schedule, kernel=kernel.replace(swap_global_read_order=not kernel.swap_global_read_order))


def with_lists(schedule: CmsSchedule, key: str, lists: Iterable[Sequence[int]]) -> CmsSchedule:
    return with_values(schedule, opt_schedule=schedule.opt_schedule | {key: tuple(map(tuple, lists))})


def with_list(schedule: CmsSchedule, key: str, path: int, slots: Sequence[int]) -> CmsSchedule:
    """A list that the code paths share stays shared."""
    lists = schedule.opt_schedule.get(key) or [()]
    return with_lists(schedule, key, spliced(lists, path % len(lists), path % len(lists) + 1, slots))


def with_keys(schedule: CmsSchedule, keys: Iterable[str]) -> CmsSchedule:
    return with_values(schedule, opt_schedule={key: schedule.opt_schedule[key] for key in keys})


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
