"""Recounts each changed schedule that it is offered, judges it, and keeps the best mend."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import islice
from typing import Generic, NamedTuple

from synth.checker.verdict import Violation
from synth.families.editor import HIDING, INCOMPLETE, Edit, Editor, Schedule

# Work is charged by the size of the loop, and not by the clock, so that equal input gives equal output.
_SECONDS_PER_INSTRUCTION = 150e-6
# However short the time limit, a loop of ordinary size gets this many attempts, and a huge one this much time.
_LEAST_ATTEMPTS, _LEAST_SECONDS = 40, 8
# Filling in what a schedule lacks may take this many times the attempts.
_ALLOWANCE_TO_COMPLETE = 6
# As shares of the cycles: the loss that counts as none, since a missing barrier costs about as much,
# and what an edit must win beyond that.
_NEGLIGIBLE = Fraction(1, 100)
_PRICE_OF_AN_EDIT = Fraction(1, 1000)
# Loose counts skip stalls that no safe schedule can, and so make a tuned one look up to this much faster than it is.
_FICTITIOUS_GAIN = Fraction(8, 100)


class Attempt(NamedTuple, Generic[Schedule]):
    """A schedule with its faults, and what recounting makes of it."""

    schedule: Schedule
    faults: Sequence[Violation]
    recounted: Schedule
    remaining: Sequence[Violation]
    # The cycles beyond the goal, as a share of it. A gain is negative.
    loss: Fraction
    edits: Sequence[Edit]
    is_harder_to_build: bool

    @property
    def is_runnable(self) -> bool:
        return not any(fault.kind in HIDING for fault in self.remaining)

    def rank(self) -> tuple[int, int, bool, Fraction, Fraction]:
        """Lower is better."""
        cost = max(self.loss, _NEGLIGIBLE) + len(self.edits) * _PRICE_OF_AN_EDIT
        hiding = sum(fault.kind in HIDING for fault in self.remaining)
        return hiding, len(self.remaining), self.is_harder_to_build, cost, self.loss


class Search(Generic[Schedule]):
    def __init__(self, editor: Editor[Schedule], bound: Fraction, seconds: float) -> None:
        self.editor, self._bound = editor, bound
        each = editor.size * _SECONDS_PER_INSTRUCTION
        self._attempts = int(max(min(_LEAST_ATTEMPTS, _LEAST_SECONDS / each), seconds / each, 2))
        # The cycles to keep: those of the first schedule that can be timed, as far as a safe one can have them.
        self.goal: Fraction | None = None
        self.best = self._given = self._attempt(editor.given)
        # The first schedule that has all its instructions.
        self.runnable: Attempt[Schedule] | None = None

    @property
    def has_mend(self) -> bool:
        return not self.best.remaining

    @property
    def is_done(self) -> bool:
        """Whether there is a mend about as fast as the given schedule."""
        return self.has_mend and self.best.loss <= _NEGLIGIBLE and not self.best.is_harder_to_build

    def correct(self, start: Attempt[Schedule]) -> None:
        """Goes on from the best correction for as long as that is progress."""
        attempts: float = self._attempts
        while not self.is_done and start.faults and attempts > 0:
            if start.is_runnable and not self.runnable:
                self.runnable = start
            better = start
            for schedule in islice(self.editor.corrections(start.schedule, start.faults), int(attempts / 2) + 1):
                better = min(better, self.offer(schedule), key=Attempt.rank)
                attempts -= 1 if better.is_runnable else 1 / _ALLOWANCE_TO_COMPLETE
                if self.is_done and len(self.best.edits) == 1 and self.best.loss <= _NEGLIGIBLE / 2:
                    return
            if better is start:
                return
            start = better

    def best_of(self, schedules: Iterable[Schedule]) -> Attempt[Schedule]:
        """Each has more edits than the last, so the first that is a fast mend ends the trial."""
        attempts = []
        for schedule in schedules:
            attempts.append(self.offer(schedule))
            if self.is_done:
                break
        return min(attempts, key=Attempt.rank)

    def offer(self, schedule: Schedule) -> Attempt[Schedule]:
        attempt = self._attempt(schedule)
        if self._is_better(attempt):
            self.best = attempt
        return attempt

    def _is_better(self, attempt: Attempt[Schedule]) -> bool:
        best = self.best
        if best is self._given and self.has_mend and not self._explains_the_counts(attempt):
            return False
        if self.has_mend and attempt.rank()[:3] == best.rank()[:3] and len(attempt.edits) != len(best.edits):
            few, many = sorted((best, attempt), key=lambda one: len(one.edits))
            # Further edits are to undo the harm of a fault, and not to tune what was slow before it.
            if few.loss - many.loss < min(few.loss / 2, _FICTITIOUS_GAIN):
                return attempt is few
        return attempt.rank() < best.rank()

    def _explains_the_counts(self, attempt: Attempt[Schedule]) -> bool:
        """Where recounts alone mend, other edits must win most cycles back, and be as likely a cause as they."""
        lost, kinds = self._given.loss, [edit.kind for edit in attempt.edits]
        wins_most = attempt.loss <= lost / 4
        if len(kinds) == 1 or set(kinds) == {"move"}:
            return wins_most or lost - attempt.loss > _FICTITIOUS_GAIN
        return wins_most and lost > _FICTITIOUS_GAIN

    def _attempt(self, schedule: Schedule) -> Attempt[Schedule]:
        editor, loss = self.editor, Fraction(0)
        if not self.goal and (cycles := editor.cycles(schedule)):
            self.goal = max(cycles, self._bound)
        faults = editor.faults(schedule)
        recounted, remaining = editor.recounted(schedule, faults)
        # The place that a missing instruction gets is kept while the next is filled in, so its cycles count already.
        is_timed = not remaining or any(fault.kind in INCOMPLETE for fault in remaining)
        if is_timed and self.goal and (cycles := editor.cycles(recounted)):
            loss = cycles / self.goal - 1
        is_harder = not remaining and editor.is_harder_to_build(recounted)
        return Attempt(schedule, faults, recounted, remaining, loss, editor.edits(recounted), is_harder)
