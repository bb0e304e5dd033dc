"""From a problem to its best plans, within a budget."""

from collections.abc import Sequence
from fractions import Fraction

from synth.cms.form import GapForm
from synth.cms.loop import Arrangement, Increments
from synth.cms.schedule import CmsSchedule
from synth.families import Schedule
from synth.problem import Problem
from synth.solver import gap_search, slot_search
from synth.solver.budget import Budget
from synth.solver.polish import polish
from synth.solver.standings import Candidate, Standings
from synth.subtile.first_plans import plan_of, simple_plans
from synth.subtile.form import SlotForm
from synth.subtile.paths import PathsSchedule


def search(problem: Problem, bound: Fraction, budget: Budget, hints: Sequence[Schedule] = ()) -> list[Candidate]:
    """Safe plans, the best first. Ctrl-C ends the search with what it has."""
    standings = Standings(problem.limits, bound, budget)
    try:
        starts = first_candidates(problem, standings, hints)
        if starts and isinstance(form := starts[0].form, SlotForm):
            slot_search.improve(standings, form, starts)
            slot_search.tidy(standings, form)
        elif starts:
            gap_search.improve(standings, starts)
            polish(standings)
    except KeyboardInterrupt:
        budget.abandon()
    return [candidate for candidate in reversed(standings.leaders) if not candidate.excess_barriers]


def first_candidates(problem: Problem, standings: Standings, hints: Sequence[Schedule] = ()) -> list[Candidate]:
    """What the list schedulers and the hints give without CP-SAT, the quickest first."""
    forms = problem.forms()
    first = next(forms)
    if isinstance(first, SlotForm):
        plans = [
            *(plan_of(first, hint.main) for hint in hints if isinstance(hint, PathsSchedule)),
            *simple_plans(first),
        ]
        found = [standings.offer(first, plan) for plan in dict.fromkeys(plans) if plan]
    else:
        found = [
            *gap_search.seed(
                standings, (form for part in ([first], forms) for form in part if isinstance(form, GapForm))
            )
        ]
        for hint in (hint for hint in hints if isinstance(hint, CmsSchedule)):
            for increments in Increments:
                form = problem.gap_form(hint.kernel, Arrangement(increments, hint.mfma_reorder))
                found += [standings.offer(form, plan)] if (plan := form.plan_of(hint)) else []
    return sorted(filter(None, found), key=lambda candidate: candidate.speed)
