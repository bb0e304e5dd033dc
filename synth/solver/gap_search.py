"""Improves CMS plans by running CP-SAT on one neighbourhood after another."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random

from synth.checker.clock import timeline
from synth.loop.instruction import MATRIX_UNITS, SCALAR_UNITS, Kind, Unit
from synth.solver.model import Model, Neighbourhood, Objective
from synth.solver.neighbourhoods import around, everything
from synth.solver.standings import Candidate, Standings

_SECONDS_PER_NEIGHBOURHOOD = 0.5
# Neighbourhoods tried in vain before giving up on a start.
_PATIENCE = 16
_PATIENCE_NEAR_THE_BOUND = 8
_NEAR = Fraction(101, 100)
_LEAST_WASTE = 0.1


def improve(standings: Standings, starts: Sequence[Candidate]) -> None:
    """Improves the most promising start until it stalls, then the next, as long as the budget lasts."""
    standings.stage = "CP-SAT"
    rng = Random(0)
    for start in starts[:3]:
        current, stalled = start, 0
        if current.excess_barriers and (whole := everything(current.form)):
            current = _step(standings, current, whole, rng, standings.budget.left / 3)
        while stalled < _patience(current, standings) and not standings.at_bound and not standings.budget.exhausted:
            found = _step(standings, current, _neighbourhood(current, stalled, rng), rng, _SECONDS_PER_NEIGHBOURHOOD)
            stalled = 0 if found.speed < current.speed else stalled + 1
            current = found
        if _is_near(current, standings):
            return


def _is_near(current: Candidate, standings: Standings) -> bool:
    return current.reaches(min(standings.bound * _NEAR, standings.limits.cycle_budget or current.cycles))


def _patience(current: Candidate, standings: Standings) -> int:
    return _PATIENCE_NEAR_THE_BOUND if _is_near(current, standings) else _PATIENCE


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
    first, reach = (_wasteful_station(current, rng) - rng.randrange(length)) % count, rng.choice((3, 5, 8))
    return around(form, plan, lambda atom: reach if (plan.stations[atom] - first) % count < length else 0)


def _wasteful_station(current: Candidate, rng: Random) -> int:
    """A station at random, likelier the longer both the matrix pipe and the port stand idle in its gap."""
    machine, waste = current.form.machine, []
    opened, matrix, port = Fraction(0), 0, 0
    for entry in timeline(current.body, machine).entries:
        unit, issue, service = entry.instruction.cost
        if unit in (Unit.MFMA, Unit.BRANCH):
            waste.append(max(0.0, float(entry.start - opened) - max(matrix, port)) + _LEAST_WASTE)
            opened, matrix, port = entry.start, 0, 0
        if unit in MATRIX_UNITS:
            matrix += service
            port += machine.mfma_hold
        elif unit not in SCALAR_UNITS:
            port += issue
    return rng.choices(range(len(waste)), waste)[0]
