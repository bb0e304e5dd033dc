"""From a problem to its best plans, within a budget."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

from synth.families import Schedule
from synth.families.cms.loop import Arrangement, Increments
from synth.families.cms.schedule import CmsSchedule
from synth.families.problem import Problem
from synth.families.subtile.first_plans import plan_of, simple_plans
from synth.families.subtile.form import SlotForm
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import PathsSchedule
from synth.loop.plan import Form, Plan
from synth.solver import gap_search, gap_seeds, slot_search
from synth.solver.budget import Budget
from synth.solver.model import Model, Objective
from synth.solver.neighbourhoods import everything
from synth.solver.polish import polish
from synth.solver.standings import Candidate, Standings

_SLOWEST_START = 6  # times the bound


def search(problem: Problem, bound: Fraction, budget: Budget, hints: Sequence[Schedule] = ()) -> list[Candidate]:
    """Safe plans, the best first. Ctrl-C ends the search with what it has."""
    standings = Standings(problem.limits, bound, budget)
    try:
        if isinstance(problem.kernel, SubtileKernel):
            _search_slots(problem.slot_form(), standings, [hint for hint in hints if isinstance(hint, PathsSchedule)])
        else:
            _search_gaps(problem, standings, [hint for hint in hints if isinstance(hint, CmsSchedule)])
    except KeyboardInterrupt:
        budget.abandon()
    return [candidate for candidate in reversed(standings.leaders) if not candidate.excess_barriers]


def _search_slots(form: SlotForm, standings: Standings, hints: Sequence[PathsSchedule]) -> None:
    plans = [*(plan_of(form, hint.main) for hint in hints), *simple_plans(form)]
    starts = _quickest_first(standings.offer(form, plan) for plan in dict.fromkeys(plans) if plan)
    slot_search.improve(standings, form, starts or _any_plan(standings, [form]))
    slot_search.tidy(standings, form)


def _search_gaps(problem: Problem, standings: Standings, hints: Sequence[CmsSchedule]) -> None:
    starts: list[Candidate | None] = []
    for hint, increments in product(hints, Increments):
        form = problem.gap_form(hint.kernel, Arrangement(increments, hint.mfma_reorder))
        if plan := form.plan_of(hint):
            starts.append(standings.offer(form, plan))
    starts += gap_seeds.seed(standings, problem.gap_forms())
    gap_search.improve(standings, _quickest_first(starts) or _any_plan(standings, problem.gap_forms()))
    polish(standings)


def _quickest_first(candidates: Iterable[Candidate | None]) -> list[Candidate]:
    return sorted(filter(None, candidates), key=lambda candidate: candidate.speed)


def _any_plan(standings: Standings, forms: Iterable[Form[Any]]) -> list[Candidate]:
    """Where pins or registers defeat the simple schedulers, CP-SAT searches the whole form for a start."""
    standings.stage = "CP-SAT"
    for form in forms:
        if standings.budget.exhausted or (whole := everything(form)) is None:
            continue
        # The guide sets only the order of the accesses: that of their latest stations.
        guide = Plan(tuple(last for _, last in whole.windows), styles=(0,) * form.style_count)
        periods = (standings.bound, _SLOWEST_START * standings.bound)
        model = Model(form, guide, whole, periods, standings.limits)
        plans, _ = model.solutions(Objective.CYCLES, standings.budget, standings.budget.left / 3, seed=0)
        if found := _quickest_first(standings.offer(form, plan) for plan in plans[-5:]):
            return found
    return []
