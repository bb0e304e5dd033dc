"""The search for the fewest edits: single ones first, then best-first for several, then a safe plan."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import count, islice, takewhile
from typing import Generic, NamedTuple

from synth.checker.verdict import Violation
from synth.repairer.edits import Schedule
from synth.repairer.mender import Examination, Mender

# Shares of the time limit: for trying every single edit, or else some of them; for finding a first mend, and for
# bettering it; and for each round of examining candidates or dropping needless edits.
_PROOF, _SOME_SINGLES, _FIRST_MEND, _BETTERING, _TIDYING = 0.2, 0.05, 0.3, 0.05, 0.1
# How many candidates of one edit are timed before the fastest is examined.
_BATCH = 12
# Listing all the faults that a glance finds is charged as this many glances.
_LISTING_GLANCES = 3
# What an edit already made weighs against the distance still to go.
_EDIT_WEIGHT = 0.25


class Rank(NamedTuple):
    """Lower is better."""

    edits: int
    uncovered_warnings: int
    cycles: Fraction
    size: int


class Mend(NamedTuple, Generic[Schedule]):
    schedule: Schedule
    is_minimal: bool


class Search(Generic[Schedule]):
    """Work is counted in checks, each at a fixed price, so that equal input gives equal output."""

    def __init__(self, mender: Mender[Schedule], seconds: float) -> None:
        self._mender, self._seconds = mender, seconds
        self._spent = 0.0
        # When the best-first search ends.
        self._stop = 0.0
        self._best: tuple[Rank, Schedule] | None = None
        # Fewer edits than this are ruled out.
        self._fewest = 1
        self._examined: dict[Hashable, Examination] = {}
        self._tried: set[Hashable] = set()

    def run(self, solve: Callable[[], Schedule | None]) -> Mend[Schedule] | None:
        """Mends the given schedule, which must be invalid. `solve` is the last resort."""
        mender = self._mender
        faults = self._faults(mender.given)
        proposals = mender.proposals(mender.given, faults)
        self._try_singles((one for one in proposals if len(mender.changes(one)) == 1), self._deadline(_FIRST_MEND))
        if self._best is None:
            self._try_every_single(faults)
        if self._best is None:
            self._best_first(faults)
        for projection in mender.projections() if self._best is None else ():
            self._offer(mender.adopted(projection))
            if self._best:
                break
        if self._best is None and (solved := solve()) is not None:
            self._offer(mender.adopted(solved))
        return self._best and Mend(self._best[1], self._best[0].edits <= self._fewest)

    def _try_every_single(self, faults: Sequence[Violation]) -> None:
        """Tries every single edit if the time allows, which proves a mend of two minimal; or else the first few."""
        affordable = int(_PROOF * self._seconds / self._mender.glance_cost)
        singles = list(islice(self._unseen(self._mender.single_edits(faults), set()), affordable + 1))
        can_prove = len(singles) <= affordable and self._mender.lists_every_single_edit(faults)
        if self._try_singles(singles, float("inf") if can_prove else self._deadline(_SOME_SINGLES)) and can_prove:
            self._fewest = 2

    def _deadline(self, share: float) -> float:
        return self._spent + share * self._seconds

    def _looks_valid(self, schedule: Schedule) -> bool:
        self._spent += self._mender.glance_cost
        return self._mender.looks_valid(schedule)

    def _examine(self, schedule: Schedule) -> Examination:
        if (identity := self._mender.identity(schedule)) not in self._examined:
            self._spent += self._mender.examination_cost
            self._examined[identity] = self._mender.examine(schedule)
        return self._examined[identity]

    def _is_valid(self, schedule: Schedule) -> bool:
        return self._looks_valid(schedule) and not self._examine(schedule).faults

    def _faults(self, schedule: Schedule) -> Sequence[Violation]:
        self._spent += _LISTING_GLANCES * self._mender.glance_cost
        return list(self._mender.glance(schedule)) or self._examine(schedule).faults

    def _rank(self, schedule: Schedule) -> Rank:
        """At best: it takes an examination to count the warnings."""
        self._spent += self._mender.timing_cost
        changes = self._mender.changes(schedule)
        return Rank(len(changes), 0, self._mender.cycles(schedule), sum(change.size for change in changes))

    def _unseen(self, schedules: Iterable[Schedule], seen: set[Hashable]) -> Iterator[Schedule]:
        for schedule in schedules:
            if (identity := self._mender.identity(schedule)) not in seen:
                seen.add(identity)
                yield schedule

    def _try_singles(self, singles: Iterable[Schedule], deadline: float) -> bool:
        """Keeps the best of the first batch that holds a mend. Tells whether it got to the end without one."""
        hopeful = []
        for schedule in self._unseen(singles, self._tried):
            if self._looks_valid(schedule):
                hopeful.append(schedule)
            if self._spent > deadline:
                break
        is_complete = self._spent <= deadline
        deadline = self._deadline(_TIDYING)
        by_size = iter(sorted(hopeful, key=lambda one: sum(change.size for change in self._mender.changes(one))))
        while self._best is None and (batch := list(islice(by_size, _BATCH))):
            self._keep_fastest(batch)
            if self._spent > deadline:
                return False
        return is_complete and self._best is None

    def _keep_fastest(self, candidates: Sequence[Schedule]) -> None:
        loose = [self._mender.loosened(candidate, self._looks_valid) for candidate in candidates]
        for hope, index in sorted((self._rank(schedule), index) for index, schedule in enumerate(loose)):
            if self._best and self._best[0] <= hope:
                break
            if not self._examine(loose[index]).faults:
                self._keep(loose[index], hope)
            if self._examine(loose[index]) != Examination(()) and not self._examine(candidates[index]).faults:
                careful = self._loosened_carefully(candidates[index])
                self._keep(careful, self._rank(careful))

    def _loosened_carefully(self, valid: Schedule) -> Schedule:
        """No further than leaves it valid, and with no more warnings."""
        verdict = self._examine(valid)
        loose = self._mender.loosened(valid, self._looks_valid)
        if self._examine(loose) == verdict:
            return loose
        return self._mender.loosened(valid, lambda one: self._looks_valid(one) and self._examine(one) == verdict)

    def _keep(self, valid: Schedule, rank: Rank) -> None:
        rank = rank._replace(uncovered_warnings=self._examine(valid).uncovered)
        if self._best is None or rank < self._best[0]:
            self._best = rank, valid

    def _best_first(self, faults: Sequence[Violation]) -> None:
        mender, order = self._mender, count()
        frontier = [(0.0, next(order), 0, mender.given, faults)]
        seen = {mender.identity(mender.given)}
        self._stop = self._deadline(_FIRST_MEND)
        while frontier and self._spent <= self._stop and self._edits_to_beat() > self._fewest:
            _, _, made, parent, faults = heapq.heappop(frontier)
            if made + 1 >= self._edits_to_beat():
                continue
            children = [(len(mender.changes(one)), one) for one in self._unseen(mender.proposals(parent, faults), seen)]
            children.sort(key=lambda child: child[0])
            # Listing a schedule's faults takes longer than finding one, and a mend spares that for the larger children.
            for _, child in self._worth_trying(children, more_edits=0):
                self._offer(child)
            for edits, child in self._worth_trying(children, more_edits=2):
                if faults := self._faults(child):
                    priority = mender.distance(faults) + _EDIT_WEIGHT * edits
                    heapq.heappush(frontier, (priority, next(order), edits, child, faults))

    def _worth_trying(
        self, children: Sequence[tuple[int, Schedule]], more_edits: int
    ) -> Iterator[tuple[int, Schedule]]:
        return takewhile(
            lambda child: child[0] + more_edits <= self._edits_to_beat() and self._spent <= self._stop, children
        )

    def _edits_to_beat(self) -> float:
        return self._best[0].edits if self._best else float("inf")

    def _offer(self, schedule: Schedule) -> None:
        """Keeps a schedule, less its needless edits, if it is valid and the best so far."""
        if not self._is_valid(schedule):
            return
        lean = self._trimmed(schedule, self._looks_valid)
        if self._examine(lean).faults:
            lean = self._trimmed(schedule, self._is_valid)
        if len(self._mender.changes(lean)) <= self._edits_to_beat():
            loose = self._loosened_carefully(lean)
            self._stop = self._stop if self._best else self._deadline(_BETTERING)
            self._keep(loose, self._rank(loose))

    def _trimmed(self, schedule: Schedule, holds: Callable[[Schedule], bool]) -> Schedule:
        """Takes edits back one at a time. A run of moved entries can only be taken back from one of its ends."""
        deadline = self._deadline(_TIDYING)
        changes, has_shrunk, forwards = self._mender.changes(schedule), True, True
        while has_shrunk and len(changes) > self._fewest:
            has_shrunk, kept = False, 0
            while kept < len(changes) and self._spent <= deadline:
                undone = changes[kept if forwards else -1 - kept].undone
                shorter = undone() if undone else schedule
                if len(fewer := self._mender.changes(shorter)) < len(changes) and holds(shorter):
                    schedule, changes, has_shrunk = shorter, fewer, True
                else:
                    kept += 1
            forwards = not forwards
        return schedule
