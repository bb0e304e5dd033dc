"""Single runs of CP-SAT around a plan. What they find is offered to the ranking."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random
from typing import Any

from synth.loop.form import Form
from synth.solver.model import Model, Solution, Target
from synth.solver.neighbourhoods import everything, moves_as_a_whole, stretch, whole
from synth.solver.ranking import Entry, Ranking

# A period is worth asking for outright if it lies within this share of the cycles.
WITHIN_REACH = Fraction(15, 100)
# Barriers cost the model little, so a run that only asks for a period would strew them everywhere.
SPARE_BARRIERS = 2
_SECONDS_PER_RUN = 0.6
_PERIODS_PER_MODEL = 8


class Runs:
    def __init__(self, ranking: Ranking) -> None:
        self.ranking, self.budget, self._rng = ranking, ranking.budget, Random(0)

    def lowering(self, current: Entry, targets: Sequence[Target], stalled: int) -> list[Entry]:
        """What one neighbourhood has with fewer cycles on the last target. `stalled` have been tried in vain."""
        if not moves_as_a_whole(current.form):
            return self.in_a_stretch(current, targets)
        model = Model(current.form, whole(current.form, current.plan, stalled), self.ranking.limits, targets)
        model.allow_barriers(current.barriers + SPARE_BARRIERS * (1 + stalled))
        return self._closing_in(model, targets, stalled)

    def in_a_stretch(self, current: Entry, targets: Sequence[Target]) -> list[Entry]:
        around = stretch(current.form, current.plan, current.body, targets[-1].machine, self._rng)
        model = Model(current.form, around, self.ranking.limits, targets)
        return self.minimizing(model, model.timings[-1].period)

    def from_nothing(self, form: Form[Any], to_beat: Fraction) -> list[Entry]:
        """With no hint and any order of accesses, which finds pipelines that no list schedule resembles."""
        targets = [Target(form.machine, self.ranking.bound, to_beat)]
        return self._closing_in(Model(form, everything(form), self.ranking.limits, targets), targets, 0)

    def _closing_in(self, model: Model, targets: Sequence[Target], stalled: int) -> list[Entry]:
        """Asks for one period after another, in strides that grow with each success and shrink with each failure."""
        *held, (machine, least, most) = targets
        tick, found = 1 / model.scale, []
        stride = tick if stalled else most - least if most <= least * (1 + WITHIN_REACH) else (most - least) / 8
        for _ in range(_PERIODS_PER_MODEL):
            if least >= most or self.budget.exhausted:
                break
            goal = max(least, (most - max(stride, tick)) // tick * tick)
            if entry := self.at(model, [*(target.most for target in held), goal]):
                found.append(entry)
                most, stride = min(goal, entry.cycles_on(machine)), 2 * max(stride, tick)
            elif goal + tick >= most or found:
                break
            else:
                least, stride = goal + tick, stride / 4
        return found

    def at(self, model: Model, periods: Sequence[Fraction]) -> Entry | None:
        solution = model.solution_at(periods, self.budget, _SECONDS_PER_RUN, self._rng.randrange(2**30))
        return solution and self._offered(solution)

    def minimizing(self, model: Model, objective: object) -> list[Entry]:
        solutions, _ = model.solutions(objective, self.budget, _SECONDS_PER_RUN, self._rng.randrange(2**30))
        return [entry for solution in solutions[-2:] if (entry := self._offered(solution))]

    def _offered(self, solution: Solution) -> Entry | None:
        return self.ranking.offer(solution.form, solution.plan)
