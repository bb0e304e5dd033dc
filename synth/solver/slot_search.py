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

from synth.families.subtile.chains import STYLES
from synth.families.subtile.form import PHASES, SlotForm
from synth.loop.plan import Plan
from synth.solver.model import Model, Objective
from synth.solver.neighbourhoods import around
from synth.solver.slot_moves import Moves
from synth.solver.standings import Candidate, Standings

Windows = Sequence[tuple[int, int]]

# As shares of the whole budget: one CP-SAT run, and how long nudging may bring nothing.
_MODEL_SHARE = 0.03
_PATIENCE = 0.035
# The model's figure for a plan can lie well above the clock's.
_MODEL_HEADROOM = Fraction(5, 4)
_TEMPERATURE = 0.0015
# Another round is worth its time only with a gap of this much.
_WORTHWHILE_GAP = Fraction(1, 200)
# With a gap of this much, the best plan may be of the wrong shape altogether, so every start gets a round.
_WIDE_GAP = Fraction(1, 20)
_FURTHER_ROUNDS = 2
_PLANS_REMEMBERED = 2000


def improve(standings: Standings, form: SlotForm, starts: Sequence[Candidate]) -> None:
    """Searches among the plans that TensileLite's two register sets can hold, then among all, then tries to tie."""
    search, wide = _Search(standings, form), _all_windows(form)
    narrow = form.two_set_windows() or wide
    near = standings.bound * (1 + _WORTHWHILE_GAP)
    goal = min(near, standings.limits.cycle_budget or near)

    fitting = [start for start in starts if _is_within(start.plan, narrow)]
    in_two_sets = search.rounds(fitting[0], fitting[1:2], narrow, goal) if fitting else None
    if standings.best:
        is_far = not standings.best.reaches(standings.bound * (1 + _WIDE_GAP))
        untried = [start for start in starts if start not in fitting[:2]]
        search.rounds(standings.best, untried if is_far else [], wide, goal)
    best = standings.best
    if in_two_sets and best and best.drawback and not in_two_sets.drawback:
        start = standings.offer(form, _moved_into(narrow, form, best.plan)) or in_two_sets
        search.rounds(start, [in_two_sets], narrow, best.cycles)


def tidy(standings: Standings, form: SlotForm) -> None:
    """Nudges the best plan for the later objectives, which the model cannot weigh exactly here."""
    standings.stage = "nudging"
    budget, moves = standings.budget, Moves(form, _all_windows(form), Random(1))
    stop_at = budget.left - _PATIENCE * budget.total
    while standings.best and budget.left > stop_at and not budget.exhausted:
        budget.charge_timing(len(form.windows) // 8)
        if plan := moves.neighbour(standings.best.plan):
            standings.offer(form, plan)


class _Search:
    def __init__(self, standings: Standings, form: SlotForm) -> None:
        self.standings, self.budget, self.form = standings, standings.budget, form
        self.rng = Random(0)

    def rounds(self, current: Candidate, others: list[Candidate], windows: Windows, goal: Fraction) -> Candidate:
        """A round from each start, then more from the best so far, for as long as that pays."""
        for start in [current, *others, *[None] * _FURTHER_ROUNDS]:
            if self.budget.exhausted or current.reaches(goal):
                break
            found = self._round(start or current, windows)
            if found.speed < current.speed:
                current = found
            elif start is None or not others:
                break
        return current

    def _round(self, start: Candidate, windows: Windows) -> Candidate:
        options = [*dict.fromkeys(self._solved(start, windows)), start]
        return self._swept(self._nudged(min(map(self._swept, options), key=_cost), windows))

    def _solved(self, start: Candidate, windows: Windows) -> list[Candidate]:
        """The solution that the clock likes best, and the one that the model does."""
        standings, form = self.standings, self.form
        standings.stage = "CP-SAT"
        reach = PHASES * (2 if len(form.geometry.slots) <= 4 else 1)
        slot = form.machine.issue.slot
        slowest = slot * round(start.cycles * _MODEL_HEADROOM / slot) * (2 if start.excess_barriers else 1)
        free = around(form, start.plan, lambda atom: reach, windows)
        model = Model(form, start.plan, free, (standings.bound, Fraction(slowest)), standings.limits)
        seconds = _MODEL_SHARE * self.budget.total
        plans, _ = model.solutions(Objective.CYCLES, self.budget, seconds, self.rng.randrange(2**30))
        found = [candidate for plan in plans[-40:] if (candidate := standings.offer(form, plan))]
        return [min(found, key=_cost), found[-1]] if found else []

    def _swept(self, best: Candidate) -> Candidate:
        """Tries each way to join each slot's chains, which the model cannot see, and dropping each fence."""
        self.standings.stage = "nudging"
        for slot, style in product(range(self.form.style_count), range(STYLES)):
            best = self._better(best, best.plan.restyled(slot, style))
        for part in ("read_waits", "load_waits", "barriers"):
            for station in sorted(getattr(best.plan, part)):
                best = self._better(best, replace(best.plan, **{part: getattr(best.plan, part) - {station}}))
        return best

    def _better(self, best: Candidate, plan: Plan) -> Candidate:
        if plan == best.plan or self.budget.exhausted or best.reaches(self.standings.bound):
            return best
        found = self.standings.offer(self.form, plan)
        return found if found and _cost(found) < _cost(best) else best

    def _nudged(self, current: Candidate, windows: Windows) -> Candidate:
        """A Metropolis walk at a low temperature, until it has brought nothing for a while."""
        standings, budget, moves = self.standings, self.budget, Moves(self.form, windows, self.rng)
        standings.stage = "nudging"
        best, gained_at, patience = current, budget.left, _PATIENCE * budget.total
        seen: dict[Plan, Candidate | None] = {}
        while not best.reaches(standings.bound) and not budget.exhausted and gained_at - budget.left < patience:
            budget.charge_timing(len(self.form.windows) // 8)
            if (plan := moves.neighbour(current.plan)) is None:
                continue
            if len(seen) > _PLANS_REMEMBERED:
                seen.clear()
            if plan not in seen:
                seen[plan] = standings.clocked(self.form, plan)
            if (found := seen[plan]) is None:
                continue
            loss = _cost(found) - _cost(current)
            if loss <= 0 or self.rng.random() < exp(-loss / (_TEMPERATURE * _cost(best))):
                current = found
            if _cost(current) < _cost(best):
                best, gained_at = current, budget.left
                standings.enter(current)
        return best


def _cost(candidate: Candidate) -> float:
    return float(candidate.cycles) * (1 + 2 * candidate.excess_barriers)


def _all_windows(form: SlotForm) -> Windows:
    return form.tightened(form.windows) or form.windows


def _is_within(plan: Plan, windows: Windows) -> bool:
    return all(first <= station <= last for station, (first, last) in zip(plan.stations, windows, strict=True))


def _moved_into(windows: Windows, form: SlotForm, plan: Plan) -> Plan:
    """Each atom at the nearest station of its window, or later where another pushes it."""
    delayed = [(min(last, max(first, at)), last) for at, (first, last) in zip(plan.stations, windows, strict=True)]
    return replace(plan, stations=tuple(first for first, _ in form.tightened(delayed) or delayed))
