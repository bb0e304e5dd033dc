"""Runs CP-SAT on one neighbourhood after another, for fewer cycles and at last for fewer fences."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from synth.solver.model import Model, Target
from synth.solver.neighbourhoods import around, is_small, moves_as_a_whole
from synth.solver.ranking import Entry, Ranking, cautious_machine
from synth.solver.runs import Runs

# Neighbourhoods tried in vain before giving up on a start, where they cover the loop and where only a stretch of it.
_PATIENCE_FOR_THE_WHOLE = 4
_PATIENCE_FOR_STRETCHES = 16
# By what share of its cycles an untried start is expected to gain, and each failure lowers one's promise.
_HOPE = 0.03
_DOUBT = 0.04
_NEAR = Fraction(101, 100)
_SHARE_FOR_CORNERS = 0.15


class _Descent:
    """One start, as far as it has been improved."""

    def __init__(self, start: Entry, hope: float) -> None:
        self.current, self._hope, self._stalled = start, hope, 0
        self._is_whole = moves_as_a_whole(start.form)
        self._patience = _PATIENCE_FOR_THE_WHOLE if self._is_whole else _PATIENCE_FOR_STRETCHES

    @property
    def is_over(self) -> bool:
        return self._stalled >= self._patience

    def promise(self) -> tuple[int, float]:
        """The least is the best. A stretch that fails says little about the others."""
        excess_barriers, cycles = self.current.speed
        return excess_barriers, cycles * (1 + self._is_whole * (_DOUBT * self._stalled - self._hope))

    def step(self, runs: Runs) -> None:
        current, ranking = self.current, runs.ranking
        machine = current.form.machine if self._is_whole or self._stalled % 3 < 2 else current.cautious
        targets = [Target(machine, ranking.bound, current.cycles_on(machine) * (3 if current.excess_barriers else 1))]
        found = runs.lowering(current, targets, self._stalled)
        if self._is_whole and not found:
            found = runs.in_a_stretch(current, targets)
        if self._hope and is_small(current.form) and ranking.quickest:
            found += runs.from_nothing(current.form, ranking.quickest.cycles)
        self.current, self._hope = min([*found, current], key=lambda entry: entry.speed), 0
        self._stalled = 0 if self.current.speed < current.speed else self._stalled + 1
        if 2 * self._stalled == self._patience and (wider := self.current.form.wider()):
            self.current = ranking.offer(wider, self.current.plan) or self.current


def fewer_cycles(runs: Runs, starts: Sequence[Entry]) -> None:
    """Gives each turn to the start that promises most, as long as the budget lasts."""
    ranking = runs.ranking
    # The family's likeliest form says more than the speed of a list schedule, so it goes first.
    descents = [_Descent(start, _HOPE if turn else 1) for turn, start in enumerate(dict.fromkeys(starts))]
    while descents and not _is_done(ranking):
        descent = min(descents, key=_Descent.promise)
        descent.step(runs)
        if descent.is_over:
            descents.remove(descent)
            if descent.current.reaches(min(ranking.bound * _NEAR, ranking.limits.cycle_budget or 2 * ranking.bound)):
                return


def _is_done(ranking: Ranking) -> bool:
    budget = ranking.budget
    return (
        ranking.at_bound or budget.exhausted or budget.left <= _SHARE_FOR_CORNERS * budget.total * bool(ranking.corners)
    )


def fewer_fences(runs: Runs) -> None:
    """At the same cycles, on the machine and on the cautious one."""
    ranking, best = runs.ranking, _without_idle_barriers(runs.ranking)
    if best is None or best.excess_barriers or runs.budget.exhausted:
        return
    # One barrier more than a rival's is not worth a run, once the rival is beaten.
    if best.barriers <= ranking.usual_barriers + any(best.cycles < rival.cycles for rival in ranking.rivals):
        return
    cautious = cautious_machine(best.form, best.cycles)
    targets = [Target(cautious, period := best.cycles_on(cautious), period)]
    if period > best.cycles:
        targets.insert(0, Target(best.form.machine, best.cycles, best.cycles))
    reach = 2 if moves_as_a_whole(best.form) else 0
    model = Model(best.form, around(best.form, best.plan, lambda atom: reach), ranking.limits, targets)
    runs.minimizing(model, model.syncs())


def _without_idle_barriers(ranking: Ranking) -> Entry | None:
    """A run that asks only for a period may leave a barrier whose work an earlier one can do as well."""
    for station in sorted(ranking.best.plan.barriers, reverse=True) if ranking.best else ():
        if (best := ranking.best) and len(best.plan.barriers) > 2 and ranking.budget.reproducible:
            plan, gone = best.plan, {station}
            ranking.offer(best.form, replace(plan, barriers=plan.barriers - gone, load_waits=plan.load_waits - gone))
    return ranking.best
