"""The search for Subtile schedules: CP-SAT places the atoms, and the interleaver's own result decides.

The model only estimates the interleaver, so each of its solutions is clocked, and the best is then nudged by small
moves that are judged by the clock alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import exp
from random import Random
from typing import Any

from synth.loop.plan import Plan
from synth.solver.model import Model, Objective
from synth.solver.neighbourhoods import around
from synth.solver.slot_moves import Moves
from synth.solver.standings import Candidate, Standings
from synth.subtile.chains import STYLES
from synth.subtile.form import PHASES, SlotForm

Windows = Sequence[tuple[int, int]]

# As shares of the whole budget: one CP-SAT run, and how long nudging may bring nothing.
_MODEL_SHARE = 0.03
_PATIENCE = 0.035
# The model's figure for a plan can lie well above the clock's.
_MODEL_HEADROOM = Fraction(5, 4)
_TEMPERATURE = 0.0015
# Another round is worth its time only with a gap of this much.
_WORTHWHILE_GAP = Fraction(1, 200)
_FURTHER_ROUNDS = 2


def improve(standings: Standings, form: SlotForm, starts: Sequence[Candidate]) -> None:
    """Searches among the plans that TensileLite's two register sets can hold, then among all, then tries to tie."""
    rng, wide = Random(0), form.tightened(form.windows) or form.windows
    narrow = form.two_set_windows() or wide
    pool = [start for start in starts if _is_within(start.plan, narrow)]

    def rounds(current: Candidate, others: list[Candidate], windows: Windows, goal: Fraction) -> Candidate:
        """Goes on from the best so far, or from another start, for as long as that pays."""
        for start in [current, *others, *[None] * _FURTHER_ROUNDS]:
            if standings.budget.exhausted or current.speed <= (0, goal):
                break
            origin = start or current
            options = dict.fromkeys(_solve(standings, form, origin, windows, rng))
            solved = min((_swept(standings, form, option) for option in (*options, origin)), key=_cost)
            found = _swept(standings, form, _nudge(standings, form, solved, Moves(form, windows, rng), rng))
            if found.speed < current.speed:
                current = found
            elif start is None or not others:
                break
        return current

    near = standings.bound * (1 + _WORTHWHILE_GAP)
    goal = min(near, standings.limits.cycle_budget or near)
    held = rounds(pool[0], pool[1:2], narrow, goal) if pool else None
    if standings.best:
        rounds(standings.best, [], wide, goal)
    if held and standings.best and standings.best.drawback and not held.drawback:
        best = standings.best
        delayed = [
            (min(last, max(first, at)), last) for at, (first, last) in zip(best.plan.stations, narrow, strict=True)
        ]
        stations = tuple(first for first, _ in form.tightened(delayed) or delayed)
        rounds(standings.offer(form, replace(best.plan, stations=stations)) or held, [held], narrow, best.cycles)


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


def _solve(standings: Standings, form: SlotForm, start: Candidate, windows: Windows, rng: Random) -> list[Candidate]:
    """The solution that the clock likes best, and the one that the model does."""
    standings.stage = "CP-SAT"
    reach = PHASES * (2 if len(form.geometry.slots) <= 4 else 1)
    slot = form.machine.issue.slot
    slowest = slot * round(start.cycles * _MODEL_HEADROOM / slot) * (2 if start.excess_barriers else 1)
    free = around(form, start.plan, lambda atom: reach, windows)
    model = Model(form, start.plan, free, (standings.bound, Fraction(slowest)), standings.limits)
    plans, _ = model.solutions(
        Objective.CYCLES, standings.budget, _MODEL_SHARE * standings.budget.total, rng.randrange(2**30)
    )
    found = [candidate for plan in plans[-40:] if (candidate := standings.offer(form, plan))]
    return [min(found, key=_cost), found[-1]] if found else []


def _swept(standings: Standings, form: SlotForm, best: Candidate) -> Candidate:
    """Tries each way to join each slot's chains, which the model cannot see, and dropping each fence."""
    standings.stage = "nudging"

    def attempt(**change: Any) -> Candidate:
        plan = replace(best.plan, **change)
        if plan == best.plan or standings.budget.exhausted or best.speed <= (0, standings.bound):
            return best
        found = standings.offer(form, plan)
        return found if found and _cost(found) < _cost(best) else best

    for slot, style in product(range(form.style_count), range(STYLES)):
        best = attempt(styles=(*best.plan.styles[:slot], style, *best.plan.styles[slot + 1 :]))
    for part in ("read_waits", "load_waits", "barriers"):
        for station in sorted(getattr(best.plan, part)):
            best = attempt(**{part: getattr(best.plan, part) - {station}})
    return best


def _cost(candidate: Candidate) -> float:
    return float(candidate.cycles) * (1 + 2 * candidate.excess_barriers)


def _nudge(standings: Standings, form: SlotForm, current: Candidate, moves: Moves, rng: Random) -> Candidate:
    """A Metropolis walk at a low temperature, until it has brought nothing for a while."""
    budget, standings.stage = standings.budget, "nudging"
    best, gained_at = current, budget.left
    seen: dict[Plan, Candidate | None] = {}
    while (
        best.speed > (0, standings.bound)
        and not budget.exhausted
        and gained_at - budget.left < _PATIENCE * budget.total
    ):
        budget.charge_timing(len(form.windows) // 8)
        if (plan := moves.neighbour(current.plan)) is None:
            continue
        if len(seen) > 2000:
            seen.clear()
        if (found := seen[plan] if plan in seen else seen.setdefault(plan, standings.clocked(form, plan))) is None:
            continue
        loss = _cost(found) - _cost(current)
        if loss <= 0 or rng.random() < exp(-loss / (_TEMPERATURE * _cost(best))):
            current = found
        if _cost(current) < _cost(best):
            best, gained_at = current, budget.left
            standings.enter(current)
    return best
