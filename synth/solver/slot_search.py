"""The search for Subtile schedules: CP-SAT places the atoms, and the interleaver's own result decides.

The model only estimates the interleaver, so each of its solutions is clocked, and the best is then nudged by small
moves that are judged by the clock alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import exp
from random import Random

from synth.loop.plan import Plan
from synth.solver.model import Model, Objective
from synth.solver.neighbourhoods import around
from synth.solver.slot_moves import Moves
from synth.solver.standings import Candidate, Standings
from synth.subtile.chains import STYLES
from synth.subtile.form import PHASES, SlotForm

Windows = Sequence[tuple[int, int]]

# As shares of the whole budget: one CP-SAT run, and how long nudging may bring nothing.
_MODEL_SHARE = 0.025
_PATIENCE = 0.035
# The model's figure for a plan can lie well above the clock's.
_MODEL_HEADROOM = Fraction(5, 4)
_TEMPERATURE = 0.0015
# Another round is worth its time only with a gap of this much.
_WORTHWHILE_GAP = Fraction(1, 200)
_ROUNDS = 3


def improve(standings: Standings, form: SlotForm, starts: Sequence[Candidate]) -> None:
    """Searches first among the plans that TensileLite's two register sets can hold, and then among all."""
    rng, wide = Random(0), form.tightened(form.windows) or form.windows
    narrow = form.two_set_windows() or wide
    pool = [start for start in starts if _is_within(start.plan, narrow)]
    for windows in (narrow, wide):
        for round_ in range(_ROUNDS):
            before = standings.best
            if before is None or standings.budget.exhausted or _is_finished(standings, before, windows is narrow):
                break
            start = pool.pop(0) if pool and round_ < 2 and windows is narrow else before
            start = min([start, *_solve(standings, form, start, windows, rng)], key=_cost)
            _nudge(standings, form, start, Moves(form, windows, rng), rng)
            if (round_ or windows is wide) and standings.best and not standings.best.speed < before.speed:
                break


def tidy(standings: Standings, form: SlotForm) -> None:
    """Nudges the best plan for the later objectives, which the model cannot weigh exactly here."""
    rng, budget = Random(1), standings.budget
    moves = Moves(form, form.tightened(form.windows) or form.windows, rng)
    standings.stage = "nudging"
    stop_at = budget.left - _PATIENCE * budget.total
    while standings.best and budget.left > stop_at and not budget.exhausted:
        budget.charge_timing(len(form.windows) // 8)
        if plan := moves.neighbour(standings.best.plan):
            standings.offer(form, plan)


def _is_within(plan: Plan, windows: Windows) -> bool:
    return all(first <= station <= last for station, (first, last) in zip(plan.stations, windows, strict=True))


def _is_finished(standings: Standings, best: Candidate, narrow: bool) -> bool:
    if standings.at_bound:
        return not (narrow and best.drawback)
    allowed = standings.limits.cycle_budget
    within_limits = not best.excess_barriers and (allowed is None or best.cycles <= allowed)
    return within_limits and best.cycles <= standings.bound * (1 + _WORTHWHILE_GAP)


def _solve(standings: Standings, form: SlotForm, start: Candidate, windows: Windows, rng: Random) -> list[Candidate]:
    standings.stage = "CP-SAT"
    reach = PHASES * (2 if len(form.geometry.slots) <= 4 else 1)
    slot = form.machine.issue.slot
    slowest = slot * round(start.cycles * _MODEL_HEADROOM / slot) * (2 if start.excess_barriers else 1)
    free = around(form, start.plan, lambda atom: reach, windows)
    model = Model(form, start.plan, free, (standings.bound, Fraction(slowest)), standings.limits)
    plans, _ = model.solutions(
        Objective.CYCLES, standings.budget, _MODEL_SHARE * standings.budget.total, rng.randrange(2**30)
    )
    return [found for plan in plans[-40:] if (found := standings.offer(form, plan))]


def _cost(candidate: Candidate) -> float:
    return float(candidate.cycles) * (1 + 2 * candidate.excess_barriers)


def _nudge(standings: Standings, form: SlotForm, current: Candidate, moves: Moves, rng: Random) -> None:
    """A Metropolis walk at a low temperature, until it has brought nothing for a while."""
    budget, standings.stage = standings.budget, "nudging"
    restyled = (replace(current.plan, styles=(style,) * form.style_count) for style in range(STYLES))
    current = min([current, *filter(None, (standings.offer(form, plan) for plan in restyled))], key=_cost)
    least, gained_at = _cost(current), budget.left
    seen: dict[Plan, Candidate | None] = {}
    while least > standings.bound and not budget.exhausted and gained_at - budget.left < _PATIENCE * budget.total:
        budget.charge_timing(len(form.windows) // 8)
        if (plan := moves.neighbour(current.plan)) is None:
            continue
        if len(seen) > 2000:
            seen.clear()
        if (found := seen[plan] if plan in seen else seen.setdefault(plan, standings.clocked(form, plan))) is None:
            continue
        loss = _cost(found) - _cost(current)
        if loss <= 0 or rng.random() < exp(-loss / (_TEMPERATURE * least)):
            current = found
        if _cost(current) < least:
            least, gained_at = _cost(current), budget.left
            standings.enter(current)
