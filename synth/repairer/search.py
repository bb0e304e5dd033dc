"""Tries the corrections that the faults call for, recounts each, and keeps the best mend."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice
from typing import Generic, NamedTuple

from synth.checker.verdict import Violation
from synth.families.editor import INCOMPLETE, Editor, Schedule

# Work is charged by the size of the loop, and not by the clock, so that equal input gives equal output.
_SECONDS_PER_INSTRUCTION = 150e-6
_LEAST_ATTEMPTS = 40
# A mend that is slower than the given schedule by less than this is not worth bettering.
_NEGLIGIBLE = Fraction(1, 100)


class Attempt(NamedTuple, Generic[Schedule]):
    """A schedule with its faults, and what recounting makes of it."""

    schedule: Schedule
    faults: Sequence[Violation]
    recounted: Schedule
    # Lower is better: the faults that hide others, all faults, the cycles beyond the given ones, and the edits.
    rank: tuple[int, int, Fraction, int]

    @property
    def is_mend(self) -> bool:
        return not self.rank[1]


class Search(Generic[Schedule]):
    def __init__(self, editor: Editor[Schedule], seconds: float) -> None:
        self.editor = editor
        self._attempts = max(_LEAST_ATTEMPTS, int(seconds / (editor.size * _SECONDS_PER_INSTRUCTION)))
        self.given_cycles = editor.cycles(editor.given)
        # The first schedule that has all its instructions.
        self.runnable: Attempt[Schedule] | None = None
        self.best = self._attempt(editor.given)

    @property
    def is_done(self) -> bool:
        """Whether there is a mend about as fast as the given schedule."""
        return self.best.is_mend and (not self.given_cycles or self.best.rank[2] <= _NEGLIGIBLE * self.given_cycles)

    def correct(self, start: Attempt[Schedule]) -> None:
        """Goes on from the best correction for as long as that is progress."""
        attempts = self._attempts
        while not self.is_done and start.faults and attempts > 0:
            if not (self.runnable or start.rank[0]):
                self.runnable = start
            better = start
            for schedule in islice(self.editor.corrections(start.schedule, start.faults), attempts // 2 + 1):
                better = min(better, self.offer(schedule), key=lambda attempt: attempt.rank)
                attempts -= not better.rank[0]
                if self.best.rank <= (0, 0, 0, 1):
                    return
            if better is start:
                return
            start = better

    def graft(self, start: Attempt[Schedule], solved: Schedule, code_path: int) -> Attempt[Schedule]:
        grafts = self.editor.grafted(start.schedule, solved, code_path)
        return min(map(self.offer, grafts), key=lambda attempt: attempt.rank, default=start)

    def offer(self, schedule: Schedule) -> Attempt[Schedule]:
        attempt = self._attempt(schedule)
        self.best = min(self.best, attempt, key=lambda one: one.rank)
        return attempt

    def _attempt(self, schedule: Schedule) -> Attempt[Schedule]:
        editor = self.editor
        faults = editor.faults(schedule)
        recounted, remaining = editor.recounted(schedule, faults)
        cycles = None if remaining else editor.cycles(recounted)
        loss = max(Fraction(0), (cycles or 0) - (self.given_cycles or Fraction(0)))
        hiding = sum(fault.kind in (*INCOMPLETE, "ascending-order") for fault in remaining)
        return Attempt(schedule, faults, recounted, (hiding, len(remaining), loss, len(editor.edits(recounted))))
