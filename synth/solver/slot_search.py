"""The search for Subtile schedules: CP-SAT places the atoms, and the interleaver's own result decides.

The model only estimates the interleaver, so each of its solutions is clocked, and the best are then nudged by small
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
from synth.solver.standings import Candidate, Standings
from synth.subtile.chains import STYLES
from synth.subtile.form import PHASES, SlotForm
from synth.subtile.loop import is_load_side

_ROUNDS = 4
_MODEL_SHARE = 0.06
_NUDGE_SHARE = 0.16
# The model's figure for a plan can lie well above the clock's.
_MODEL_HEADROOM = Fraction(5, 4)
_TEMPERATURE = 0.004
_EXCESS_BARRIER_PENALTY = 2


def improve(standings: Standings, form: SlotForm, starts: Sequence[Candidate]) -> None:
    rng, budget = Random(0), standings.budget
    pool = sorted(starts, key=lambda candidate: candidate.speed)
    for round_ in range(_ROUNDS):
        if not pool or standings.at_bound or budget.exhausted:
            return
        # Even rounds go on from the best so far, and odd ones try another start.
        start = pool.pop(0) if round_ % 2 or round_ == 0 else standings.best
        if start is None:
            return
        solved = _solve(standings, form, start, rng)
        _nudge(standings, form, min(start, *solved, key=_cost) if solved else start, rng)


def _solve(standings: Standings, form: SlotForm, start: Candidate, rng: Random) -> list[Candidate]:
    slots = form.station_count // PHASES
    reach = PHASES * (2 if slots <= 4 else 1)
    slowest = form.machine.issue.slot * round(start.cycles * _MODEL_HEADROOM / form.machine.issue.slot)
    periods = (standings.bound, Fraction(slowest * (2 if start.excess_barriers else 1)))
    model = Model(form, start.plan, around(form, start.plan, lambda atom: reach), periods, standings.limits)
    seconds = _MODEL_SHARE * standings.budget.total
    plans, _ = model.solutions(Objective.CYCLES, standings.budget, seconds, rng.randrange(2**30))
    return [found for plan in plans[-40:] if (found := standings.offer(form, plan))]


def _cost(candidate: Candidate) -> float:
    return float(candidate.cycles) * (1 + _EXCESS_BARRIER_PENALTY * candidate.excess_barriers)


def _nudge(standings: Standings, form: SlotForm, current: Candidate, rng: Random) -> None:
    """Simulated annealing. It ends early once a third of its share has brought nothing."""
    budget, moves = standings.budget, _Moves(form, rng)
    share, began = _NUDGE_SHARE * budget.total, budget.left
    least, gained_at = _cost(current), budget.left
    seen: dict[Plan, Candidate | None] = {}
    while not standings.at_bound and not budget.exhausted and (spent := began - budget.left) < share:
        if gained_at - budget.left > share / 2:
            return
        budget.charge_timing(len(current.plan.stations) // 8)
        plan = moves.neighbour(current.plan)
        if plan is None:
            continue
        if plan not in seen:
            seen[plan] = standings.clocked(form, plan)
        if (found := seen[plan]) is None:
            continue
        temperature = _TEMPERATURE * least * (1 - spent / share) ** 2 + 1e-9
        if _cost(found) <= _cost(current) or rng.random() < exp((_cost(current) - _cost(found)) / temperature):
            current = found
            best = standings.best
            if best is None or found.speed < best.speed or (found.speed == best.speed and rng.random() < 0.2):
                standings.enter(found)
        if _cost(current) < least:
            least, gained_at = _cost(current), budget.left


class _Moves:
    def __init__(self, form: SlotForm, rng: Random) -> None:
        self.form, self.rng = form, rng
        self.windows = form.tightened(form.windows) or form.windows
        self.fences = sorted(form.fences)
        self.sides = [
            [op.instructions[0] for op in form.built.operations if is_load_side(op) == loads] for loads in (False, True)
        ]
        self.later: list[list[tuple[int, int]]] = [[] for _ in form.windows]
        self.earlier: list[list[tuple[int, int]]] = [[] for _ in form.windows]
        for a, b, gap in form.spacings:
            self.later[a].append((b, gap))
            self.earlier[b].append((a, gap))

    def neighbour(self, plan: Plan) -> Plan | None:
        move = self.rng.choices((self._shift, self._fence, self._restyle, self._shift_and_fence), (6, 2, 1, 3))[0]
        return move(plan)

    def _shift(self, plan: Plan) -> Plan | None:
        """Moves the head or the tail of one station's reads or loads, and whatever that pushes."""
        rng, stations = self.rng, list(plan.stations)
        side = rng.choice(self.sides)
        chosen = rng.choice(side)
        step = rng.choice((1, 1, 1, 2, 3, 3, 4, 4, 5)) * rng.choice((-1, 1))
        mates = [atom for atom in side if stations[atom] == stations[chosen]]
        end = mates[::-1] if step > 0 else mates
        pending = rng.choice(([chosen], end[:1], end[:2], end[: rng.randint(1, len(end))], end))[:]
        for atom in pending:
            stations[atom] += step
        while pending:
            atom = pending.pop()
            if not self.windows[atom][0] <= stations[atom] <= self.windows[atom][1]:
                return None
            for other, gap in (self.later if step > 0 else self.earlier)[atom]:
                pushed = (
                    max(stations[other], stations[atom] + gap)
                    if step > 0
                    else min(stations[other], stations[atom] - gap)
                )
                if pushed != stations[other]:
                    stations[other] = pushed
                    pending.append(other)
        self._touched = stations[chosen] % self.form.station_count
        return replace(plan, stations=tuple(stations))

    def _fence(self, plan: Plan, station: int | None = None) -> Plan:
        """Opens a fence or clears one. Settling then restores what is needed and drops what is not."""
        rng = self.rng
        parts = {"read_waits": plan.read_waits, "load_waits": plan.load_waits, "barriers": plan.barriers}
        names = rng.choice((("read_waits",), ("read_waits", "barriers"), ("load_waits", "barriers"), tuple(parts)))
        used = sorted(frozenset().union(*(parts[name] for name in names)))
        cleared = {rng.choice(used)} if used and rng.random() < 0.6 else set()
        opened = {rng.choice(self.fences) if station is None else station} & self.form.fences
        if cleared and station is None and rng.random() < 0.4:
            opened = set()
        changed = {name: (parts[name] - cleared) | opened for name in names}
        return Plan(plan.stations, **(parts | changed), styles=plan.styles)

    def _shift_and_fence(self, plan: Plan) -> Plan | None:
        shifted = self._shift(plan)
        return shifted and self._fence(shifted, self._touched + self.rng.choice((0, 0, 1)))

    def _restyle(self, plan: Plan) -> Plan:
        styles = list(plan.styles)
        styles[self.rng.randrange(len(styles))] = self.rng.randrange(STYLES)
        return replace(plan, styles=tuple(styles))
