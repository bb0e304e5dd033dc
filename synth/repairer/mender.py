"""What the search needs from a kernel family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from typing import Generic, NamedTuple

from synth.checker.verdict import Violation
from synth.loop.machine import Machine
from synth.repairer.edits import Change, Schedule


class Examination(NamedTuple):
    # The violations, then the possible races that the given schedule did not have.
    faults: Sequence[Violation]
    # How many more race warnings it shows than the given schedule, whose violations may have hidden some.
    uncovered: int = 0


class Mender(ABC, Generic[Schedule]):
    """The edits and checks for one given schedule."""

    # What each kind of work is charged, in seconds. They follow from the schedule's size alone.
    glance_cost: float
    examination_cost: float
    timing_cost: float

    def __init__(self, given: Schedule, machine: Machine) -> None:
        self.given, self.machine = given, machine

    @abstractmethod
    def identity(self, schedule: Schedule) -> Hashable:
        """Equal for equal schedules."""

    @abstractmethod
    def glance(self, schedule: Schedule) -> Iterator[Violation]:
        """The faults that are quick to find, lazily. A schedule without any may still be invalid."""

    def looks_valid(self, schedule: Schedule) -> bool:
        return next(self.glance(schedule), None) is None

    @abstractmethod
    def examine(self, schedule: Schedule) -> Examination:
        """Every rule. A schedule without faults here is mended."""

    @abstractmethod
    def cycles(self, schedule: Schedule) -> Fraction:
        """Only for a schedule that passes a glance."""

    @abstractmethod
    def changes(self, schedule: Schedule) -> list[Change[Schedule]]:
        """The edits that lead here from the given schedule. This is the one definition of their number."""

    @abstractmethod
    def distance(self, faults: Sequence[Violation]) -> float:
        """A guess at how far a schedule with these faults is from a valid one."""

    @abstractmethod
    def proposals(self, schedule: Schedule, faults: Sequence[Violation]) -> Iterator[Schedule]:
        """The likely remedies, of any number of edits. A count that they set is 0."""

    @abstractmethod
    def single_edits(self, faults: Sequence[Violation]) -> Iterator[Schedule]:
        """A wider choice of schedules one edit from the given one, which has these faults."""

    def lists_every_single_edit(self, faults: Sequence[Violation]) -> bool:
        """Whether one of `single_edits` is sure to be valid if any single edit is."""
        return False

    @abstractmethod
    def loosened(self, schedule: Schedule, holds: Callable[[Schedule], bool]) -> Schedule:
        """With each count that an edit set raised as far as `holds` allows."""

    @abstractmethod
    def projections(self) -> Iterator[Schedule]:
        """The safe plans nearest to the given schedule."""

    def adopted(self, schedule: Schedule) -> Schedule:
        """A schedule that was made afresh, spelled like the given one as far as it can be."""
        return schedule

    def finished(self, schedule: Schedule) -> Schedule:
        """As the user receives it."""
        return schedule


def loosest(options: Sequence[Schedule], holds: Callable[[Schedule], bool]) -> Schedule:
    """The last of `options` that holds, where the first does and each is less safe than the one before."""
    low, high = 0, len(options)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(options[middle]) else (low, middle)
    return options[low]
