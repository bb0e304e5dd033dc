"""Runs the list scheduler over the forms and policies, for CP-SAT to start from."""

from collections.abc import Iterable, Iterator
from itertools import product

from synth.cms.form import GapForm
from synth.solver.gap_filling import Policy, list_schedules
from synth.solver.standings import Candidate, Standings

# Each with the period to plan for, as a multiple of the bound. The cautious ones give the most robust schedules.
_FIRST_POLICIES = (
    (Policy(2.5, 1.5, 0.5), 1.0),
    (Policy(1.7, 1.5, 0.5), 1.0),
    (Policy(), 1.0),
    (Policy(eager_barriers=True), 1.0),
)
_FURTHER_POLICIES = tuple(
    (Policy(haste=haste, eager_barriers=eager), stretch)
    for stretch, haste, eager in product((1.1, 1.3, 1.0), (-3, 0, -1, 2), (True, False))
)
_SHARE_FOR_LIST_SCHEDULES = 0.25
_LIST_SCHEDULING_COST = 5  # per atom and pass, in timed instructions


def seed(standings: Standings, forms: Iterable[GapForm]) -> list[Candidate]:
    """List-schedules each form. Returns the best plan of each, the most promising first."""
    budget, best = standings.budget, dict[GapForm, Candidate]()
    stop_at = budget.left - _SHARE_FOR_LIST_SCHEDULES * budget.total

    def schedule(form: GapForm, policies: Iterable[tuple[Policy, float]]) -> None:
        for policy, stretch in policies:
            for plan in list_schedules(form, float(standings.bound) * stretch, policy):
                budget.charge_timing(_LIST_SCHEDULING_COST * len(plan.stations))
                found = standings.offer(form, plan)
                if found and (form not in best or found.speed < best[form].speed):
                    best[form] = found
                if best and (budget.left < stop_at or budget.exhausted):
                    return

    for form in forms:
        schedule(form, (*_with_fixed_barriers(form, standings.limits.max_barriers), *_FIRST_POLICIES))
        # Both load orders get their turn even at the bound, since they tolerate different latencies.
        if best and (budget.left < stop_at or (standings.at_bound and len(best) >= 2)):
            break
    for form in sorted(best, key=lambda form: best[form].speed)[:2]:
        for policy in _FURTHER_POLICIES:
            if not standings.at_bound and budget.left >= stop_at:
                schedule(form, [policy])
    return sorted(best.values(), key=lambda candidate: candidate.speed)


def _with_fixed_barriers(form: GapForm, allowed: int | None) -> Iterator[tuple[Policy, float]]:
    if allowed is not None and allowed < 4:
        tenths = [max(1, form.station_count * tenth // 10) for tenth in range(2, 9)]
        pairs = [(station, station) for station in tenths] + (
            list(product(tenths[:3], tenths[3:])) if allowed > 1 else []
        )
        yield from ((Policy(barriers=pair), 1.0) for pair in pairs)
