"""From a problem to its best plans, within a budget."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from synth.loop.form import Form
from synth.loop.plan import Plan
from synth.loop.problem import Problem
from synth.solver.budget import Budget
from synth.solver.hints import first_plans
from synth.solver.improvement import Improvement
from synth.solver.model import Model
from synth.solver.neighbourhoods import Neighbourhood
from synth.solver.ranking import Entry, Ranking, Rival

# Finding any schedule may take this long, however short the time limit.
_SECONDS_FOR_ANY_PLAN = 2.0


def search(
    problem: Problem,
    bound: Fraction,
    budget: Budget,
    rivals: Sequence[Rival] = (),
    starts: Iterable[tuple[Form[Any], Plan]] = (),
) -> list[Entry]:
    """Safe plans, the best first. Ctrl-C ends the search with what it has."""
    ranking = Ranking(problem.machine, problem.limits, bound, budget, rivals)
    try:
        entries = [entry for form, plan in starts if (entry := ranking.offer(form, plan))]
        entries += first_plans(ranking, problem.forms())
        if ranking.best is None or ranking.best.excess_barriers:
            entries += any_plan(ranking, problem.open_forms())
        improvement = Improvement(ranking)
        improvement.fewer_cycles(sorted(entries, key=lambda entry: entry.speed))
        improvement.better_corners()
        improvement.fewer_fences()
    except KeyboardInterrupt:
        budget.abandon()
    return [entry for entry in reversed(ranking.leaders) if not entry.excess_barriers]


def any_plan(ranking: Ranking, forms: Iterable[Form[Any]]) -> list[Entry]:
    """Where pins, barriers or registers defeat the list scheduler, the model without times finds an order."""
    for form in forms:
        if not ranking.budget.reproducible:
            break
        whole = Neighbourhood(form.windows, range(form.station_count))
        model = Model(form, whole, ranking.limits, free_ranks=form.ranks_by_stream)
        allowance = Budget(_SECONDS_FOR_ANY_PLAN + max(0, ranking.budget.left) / 4)
        solutions, _ = model.solutions(None, allowance, allowance.total)
        ranking.budget.absorb(allowance)
        if solutions and (entry := ranking.offer(*solutions[-1][:2])):
            return [entry]
    return []
