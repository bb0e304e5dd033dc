"""The search for CMS schedules: list schedules as hints, then CP-SAT on neighbourhoods of the best."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from random import Random

from synth.cms.form import GapForm
from synth.loop.graph import Kind
from synth.loop.plan import Plan
from synth.solver.gap_filling import Policy, list_schedules
from synth.solver.model import Model, Neighbourhood, Objective
from synth.solver.neighbourhoods import around, everything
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
_SECONDS_PER_NEIGHBOURHOOD = 0.5
_PATIENCE = 14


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


def improve(standings: Standings, starts: Sequence[Candidate]) -> None:
    """Improves the most promising start until it stalls, then the next, as long as the budget lasts."""
    rng = Random(0)
    for start in starts[:2]:
        current, stalled = start, 0
        if current.excess_barriers and (whole := everything(current.form)):
            current = _step(standings, current, whole, rng, standings.budget.left / 3)
        while stalled < _PATIENCE and not standings.at_bound and not standings.budget.exhausted:
            found = _step(standings, current, _neighbourhood(current, stalled, rng), rng, _SECONDS_PER_NEIGHBOURHOOD)
            stalled = 0 if found.speed < current.speed else stalled + 1
            current = found


def _step(standings: Standings, current: Candidate, free: Neighbourhood, rng: Random, seconds: float) -> Candidate:
    slowest = current.cycles * (3 if current.excess_barriers else 1)
    model = Model(current.form, current.plan, free, (standings.bound, Fraction(slowest)), standings.limits)
    plans, _ = model.solutions(Objective.CYCLES, standings.budget, seconds, rng.randrange(2**30))
    for plan in plans[-2:]:
        found = standings.offer(current.form, plan)
        if found and found.speed <= current.speed:
            current = found
    return current


def _neighbourhood(current: Candidate, stalled: int, rng: Random) -> Neighbourhood:
    form, plan = current.form, current.plan
    count, atoms = form.station_count, form.loop.atoms
    packs = sum(atom.kind is Kind.PACK for atom in atoms)
    if len(atoms) < 400 and rng.random() < (0.25 if packs else 0.7):
        reach = rng.choice((1, 2)) if packs else 2 + stalled // 2
        return around(form, plan, lambda atom: reach)
    # A stretch of the loop that holds about as many atoms as one run can rearrange.
    length = max(4, round(rng.choice((30, 45, 70)) * count / (len(atoms) - count)))
    first, reach = (_stalled_station(current, rng) - rng.randrange(length)) % count, rng.choice((3, 5, 8))
    return around(form, plan, lambda atom: reach if (plan.stations[atom] - first) % count < length else 0)


def _stalled_station(current: Candidate, rng: Random) -> int:
    """A station at random, likelier the more its gap holds."""
    return rng.choice(_crowded(current.plan, current.form.station_count))


def _crowded(plan: Plan, count: int) -> list[int]:
    return list(plan.stations)
