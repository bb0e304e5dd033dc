"""What an edit is, and how two sequences are lined up to count them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

Schedule = TypeVar("Schedule")
Item = TypeVar("Item")

EditKind = Literal["move", "recount", "insert", "delete", "reorder", "relabel", "set"]


@dataclass(frozen=True, slots=True)
class Edit:
    """One change to a schedule. `place` is as the given schedule has it or, for an insertion, as the mended one has."""

    kind: EditKind
    place: str
    message: str


class Change(NamedTuple, Generic[Schedule]):
    edit: Edit
    # How far it goes, in slots or counts. Only used to break ties.
    size: int
    # The schedule without this edit, where it can be taken back by itself.
    undone: Callable[[], Schedule] | None = None


def common(before: Sequence[Item], after: Sequence[Item]) -> dict[int, int]:
    """A longest common subsequence: for each of its items, the index in `after` by the index in `before`."""
    start, old_end, new_end = 0, len(before), len(after)
    while start < min(old_end, new_end) and before[start] == after[start]:
        start += 1
    while start < min(old_end, new_end) and before[old_end - 1] == after[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    longest: list[tuple[tuple[int, int], ...]] = [()] * (new_end - start + 1)
    for i in range(start, old_end):
        above, longest = longest, [()]
        for column, j in enumerate(range(start, new_end)):
            matches = before[i] == after[j]
            longest.append((*above[column], (i, j)) if matches else max(above[column + 1], longest[-1], key=len))
    tail = zip(range(old_end, len(before)), range(new_end, len(after)), strict=True)
    return {i: i for i in range(start)} | dict(longest[-1]) | dict(tail)


def gap_of(index: int, kept: dict[int, int]) -> int:
    """Where an item of `before` would stand in `after`: just behind the last item that both have before it."""
    return max((new + 1 for old, new in kept.items() if old < index), default=0)


def in_same_gap(old: int, new: int, kept: dict[int, int]) -> bool:
    return all((i < old) == (j < new) for i, j in kept.items())


def spliced(items: Sequence[Item], start: int, stop: int, *new: Item) -> tuple[Item, ...]:
    return (*items[:start], *new, *items[stop:])
