"""From a problem to its best plans, within a budget."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

from synth.loop.form import Form
from synth.loop.plan import Plan
from synth.loop.problem import Problem
from synth.proof.arithmetic import lower_bound, strongest_arguments
from synth.proof.premises import binding
from synth.solver.budget import Budget
from synth.solver.corners import Corners, with_margins
from synth.solver.hints import Hints
from synth.solver.improvement import fewer_cycles, fewer_fences
from synth.solver.model import Model
from synth.solver.neighbourhoods import Neighbourhood, moves_as_a_whole
from synth.solver.ranking import Entry, Ranking, Rival
from synth.solver.runs import WITHIN_REACH, Runs

# Finding any schedule may take this long, however short the time limit.
_SECONDS_FOR_ANY_PLAN = 2.0
_FORMS_TO_RUSH = 4


def search(
    problem: Problem,
    bound: Fraction,
    budget: Budget,
    rivals: Sequence[Rival] = (),
    starts: Iterable[tuple[Form[Any], Plan]] = (),
) -> list[Entry]:
    """Safe plans, the best first. Ctrl-C ends the search with what it has."""
    ranking = Ranking(problem.machine, problem.limits, bound, budget, rivals)
    runs = Runs(ranking)
    corners = Corners(runs, lambda corner: _bound(replace(problem, machine=corner)))
    try:
        entries = [entry for form, plan in starts if (entry := ranking.offer(form, plan))]
        hints = Hints(ranking, problem.forms())
        if not _straight_to_the_bound(runs, hints, corners):
            entries = [*hints.quickest(), *entries]
        if ranking.best is None or ranking.best.excess_barriers:
            entries += any_plan(ranking, problem.open_forms())
        was_at_bound = ranking.at_bound
        fewer_cycles(runs, entries)
        if ranking.quickest and not was_at_bound:
            with_margins(runs, ranking.quickest, ranking.quickest.cycles, attempt=1)
        corners.improve()
        fewer_fences(runs)
    except KeyboardInterrupt:
        budget.abandon()
    return [entry for entry in reversed(ranking.leaders) if not entry.excess_barriers]


def _straight_to_the_bound(runs: Runs, hints: Hints, corners: Corners) -> bool:
    """Most loops can meet their bound, and CP-SAT finds how from the sturdiest list schedule of the first forms."""
    ranking = runs.ranking
    for turn, entries in enumerate(islice(hints.by_form(), _FORMS_TO_RUSH)):
        if not moves_as_a_whole(entries[0].form):
            break
        start = min(entries, key=lambda entry: (entry.excess_barriers, entry.cycles + entry.cycles_on(entry.cautious)))
        if start.cycles <= ranking.bound * (1 + WITHIN_REACH):
            with_margins(runs, start, ranking.bound, attempt=turn % 2)
        if ranking.best and ranking.best.reaches(ranking.bound) and corners.are_borne_by(ranking.best):
            return True
    return False


def _bound(problem: Problem) -> Fraction:
    return lower_bound(strongest_arguments(problem, binding(problem))) or Fraction(0)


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
