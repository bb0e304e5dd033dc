"""What `repair` needs from a family, and what an edit is."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from fractions import Fraction
from typing import Generic, Literal, TypeVar

from synth.checker.verdict import Violation
from synth.loop.form import Form
from synth.loop.lowering import Lowered

Schedule = TypeVar("Schedule")
Item = TypeVar("Item")

EditKind = Literal["move", "recount", "insert", "delete", "reorder", "relabel", "set"]

# A loop with one of these cannot be run to its end, so its races are unknown.
INCOMPLETE = ("incomplete", "omitted-stream", "instruction-count", "slot-range", "slot-mismatch", "bad-node")
HIDING = (*INCOMPLETE, "ascending-order")


@dataclass(frozen=True, slots=True)
class Edit:
    """One change to a schedule. `place` is as the given schedule has it or, for an insertion, as the mended one has."""

    kind: EditKind
    place: str
    message: str


class Editor(ABC, Generic[Schedule]):
    """The changes that can be made to one given schedule."""

    given: Schedule
    # How many instructions a check runs through.
    size: int
    code_paths = 1
    # Whether a grafted plan takes the cycles that the model gives it.
    keeps_the_models_times = True

    @abstractmethod
    def faults(self, schedule: Schedule) -> Sequence[Violation]:
        """The violations, and the possible races that the given schedule does not show."""

    @abstractmethod
    def recounted(self, schedule: Schedule, faults: Sequence[Violation]) -> tuple[Schedule, Sequence[Violation]]:
        """With each count that is at fault lowered as far as it must be, and the faults that remain."""

    @abstractmethod
    def corrections(self, schedule: Schedule, faults: Sequence[Violation]) -> Iterator[Schedule]:
        """What the first faults call for by themselves, such as a missing entry or wait. Counts are left loose."""

    def grafts(self, schedule: Schedule, form: Form[Schedule], safe: Lowered, code_path: int) -> Iterator[Schedule]:
        """Ways to give one code path the order of a plan, in a form of the family's `starts`."""
        yield self.adopted(next(form.schedules(safe.plan)))

    @abstractmethod
    def adopted(self, solved: Schedule) -> Schedule:
        """A solver's whole schedule, spelled like the given one as far as it can be."""

    @abstractmethod
    def cycles(self, schedule: Schedule) -> Fraction | None: ...

    @abstractmethod
    def edits(self, schedule: Schedule) -> list[Edit]:
        """What leads here from the given schedule. This is the one definition of their number."""

    def is_harder_to_build(self, schedule: Schedule) -> bool:
        """Whether a valid schedule has a warning about registers that the given one has not."""
        return False

    def finished(self, schedule: Schedule) -> Schedule:
        """As the user receives it."""
        return schedule

    def doubts(self) -> list[str]:
        """Warnings that the user may have meant something else than a repair."""
        return []


def common(before: Sequence[Hashable], after: Sequence[Hashable]) -> dict[int, int]:
    """For each item that two sequences have in the same order, its index in `after` by its index in `before`."""
    # Matching takes quadratic time on repeated items, so what both start and end with is set aside.
    most = min(len(before), len(after))
    head = next((index for index in range(most) if before[index] != after[index]), most)
    tail = next((index for index in range(most - head) if before[-1 - index] != after[-1 - index]), most - head)
    olds, news = (items[head : len(items) - tail] for items in (before, after))
    matcher = SequenceMatcher(None, olds, news, autojunk=False)
    middle = [(head + old, head + new, size) for old, new, size in matcher.get_matching_blocks()]
    blocks = [(0, 0, head), *middle, (len(before) - tail, len(after) - tail, tail)]
    return {old + step: new + step for old, new, size in blocks for step in range(size)}


def spliced(items: Sequence[Item], start: int, stop: int, *new: Item) -> tuple[Item, ...]:
    return (*items[:start], *new, *items[stop:])
