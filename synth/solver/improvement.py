"""Runs CP-SAT on one neighbourhood after another: for cycles, then for the corners, then for fewer fences."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random

from synth.checker.clock import timeline
from synth.loop.instruction import MATRIX_UNITS, SCALAR_UNITS, Unit
from synth.loop.machine import Machine
from synth.solver.hints import has_busy_port
from synth.solver.model import Model, Target
from synth.solver.neighbourhoods import Neighbourhood, around
from synth.solver.ranking import TOLERATED_LOSS, Entry, Ranking

_SECONDS_PER_NEIGHBOURHOOD = 0.5
# Neighbourhoods tried in vain before giving up on a start.
_PATIENCE = 16
_PATIENCE_NEAR_THE_BOUND = 8
_PATIENCE_AT_CORNERS = 3
_NEAR = Fraction(101, 100)
_LEAST_WASTE = 0.1
_SHARE_FOR_CORNERS = 0.2


class Improvement:
    def __init__(self, ranking: Ranking) -> None:
        self.ranking, self.budget, self.rng = ranking, ranking.budget, Random(0)

    def fewer_cycles(self, starts: Sequence[Entry]) -> None:
        """Improves the most promising start until it stalls, then the next, as long as the budget lasts."""
        reserve = _SHARE_FOR_CORNERS * self.budget.total if self.ranking.corners else 0
        for start in starts[:3]:
            current = self._descend(start, reserve)
            if (wider := current.form.wider()) and (widened := self.ranking.offer(wider, current.plan)):
                current = current if self._is_near(current) else self._descend(widened, reserve)
            if self._is_near(current):
                return

    def _descend(self, current: Entry, reserve: float) -> Entry:
        stalled = 0
        while not (self.ranking.at_bound or current.reaches(self.ranking.bound) or self._is_spent(reserve)):
            if stalled >= (_PATIENCE_NEAR_THE_BOUND if self._is_near(current) else _PATIENCE):
                break
            machine = current.form.machine
            target = Target(machine, self.ranking.bound, current.cycles * (3 if current.excess_barriers else 1))
            model = Model(current.form, self._neighbourhood(current, machine, stalled), self.ranking.limits, [target])
            found = min([*self._offered(model, model.cycles()), current], key=lambda entry: entry.speed)
            stalled = 0 if found.speed < current.speed else stalled + 1
            current = found
        return current

    def _is_spent(self, reserve: float = 0) -> bool:
        return self.budget.exhausted or self.budget.left <= reserve

    def _is_near(self, current: Entry) -> bool:
        return current.reaches(min(self.ranking.bound * _NEAR, self.ranking.limits.cycle_budget or current.cycles))

    def _offered(self, model: Model, objective: object) -> list[Entry]:
        solutions, _ = model.solutions(objective, self.budget, _SECONDS_PER_NEIGHBOURHOOD, self.rng.randrange(2**30))
        return [entry for form, plan, _ in solutions[:-3:-1] if (entry := self.ranking.offer(form, plan))]

    def better_corners(self) -> None:
        """Times the order on the corner where it loses most as well. Only a loss to a rival may cost nominal cycles."""
        ranking, failures = self.ranking, dict.fromkeys(self.ranking.corners, 0)
        while (best := ranking.best) and not best.excess_barriers and not self._is_spent():
            regrets = {name: self._regret(best, name) / 2**count for name, count in failures.items()}
            patience = _PATIENCE_AT_CORNERS * (4 if best.loss else 1)
            if not any(regrets.values()) or sum(failures.values()) >= patience:
                return
            worst, *others = sorted(regrets, key=lambda name: -regrets[name])
            slack = best.cycles * best.loss * Fraction(failures[worst], 4)
            targets = [Target(best.form.machine, ranking.bound, best.cycles + int(slack))]
            for name in (worst, *(self.rng.sample(others, 1) if others and failures[worst] else ())):
                machine = ranking.corners[name]
                targets.append(Target(machine, best.form.least_period(machine), best.corners[name]))
            free = self._neighbourhood(best, ranking.corners[worst], failures[worst] * 4)
            model = Model(best.form, free, ranking.limits, targets)
            self._offered(model, model.cycles())
            gain = 1 - sum((ranking.best or best).corners.values()) / sum(best.corners.values())
            if gain < Fraction(1, 2000) and (ranking.best or best).loss >= best.loss:
                failures[worst] += 1

    def _regret(self, entry: Entry, corner: str) -> Fraction:
        """The share of its cycles at a corner that a better order might save. A loss to a rival counts tenfold."""
        own, machine = entry.corners[corner], self.ranking.corners[corner]
        least = entry.form.least_period(machine) + entry.cycles - entry.form.least_period(entry.form.machine)
        losses = [own / rival.corners[corner] - 1 - TOLERATED_LOSS for rival in self.ranking.rivals]
        return max(0, 1 - least / own - Fraction(1, 200)) + 10 * max(0, *losses, Fraction(0))

    def fewer_fences(self) -> None:
        best = self.ranking.best
        if best is None or best.excess_barriers or self._is_spent():
            return
        form = best.form
        targets = [Target(form.machine, best.cycles, best.cycles)]
        if best.corners:
            worst = max(best.corners, key=best.corners.__getitem__)
            targets.append(Target(self.ranking.corners[worst], best.corners[worst], best.corners[worst]))
        free = around(form, best.plan, lambda atom: 0 if has_busy_port(form) else 2)
        model = Model(form, free._replace(fences=free.fences), self.ranking.limits, targets)
        self._offered(model, model.syncs())

    def _neighbourhood(self, current: Entry, machine: Machine, stalled: int) -> Neighbourhood:
        form, plan, rng, is_busy = current.form, current.plan, self.rng, has_busy_port(current.form)
        count, keeps_accesses = form.station_count, stalled < 2 or rng.random() < 0.6
        if len(form.movable) < 250 and rng.random() < (0.25 if is_busy else 0.7):
            reach = rng.choice((1, 2)) if is_busy else 2 + stalled // 2
            return around(form, plan, lambda atom: reach, keeps_accesses=keeps_accesses)
        # A stretch of the loop that holds about as many atoms as one run can rearrange.
        length = max(4, round(rng.choice((30, 45, 70)) * count / len(form.movable)))
        first, reach = (self._wasteful_station(current, machine) - rng.randrange(length)) % count, rng.choice((3, 5, 8))
        reaches = [reach if (station - first) % count < length else 0 for station in plan.stations]
        return around(form, plan, reaches.__getitem__, keeps_accesses=keeps_accesses)

    def _wasteful_station(self, current: Entry, machine: Machine) -> int:
        """A station at random, likelier the longer both the matrix pipe and the port stand idle in its gap."""
        form, waste = current.form, []
        opened, matrix, port = Fraction(0), 0, 0
        for entry in timeline(form.machine.retimed(current.body, machine), machine).entries:
            unit, issue, service = entry.instruction.cost
            if unit in (Unit.MFMA, Unit.BRANCH):
                waste.append(max(0.0, float(entry.start - opened) - max(matrix, port)) + _LEAST_WASTE)
                opened, matrix, port = entry.start, 0, 0
            if unit in MATRIX_UNITS:
                matrix += service
                port += machine.mfma_hold
            elif unit not in SCALAR_UNITS:
                port += issue
        costs = form.costs_on(machine)
        ends = [
            s
            for s, atom in enumerate(form.closers)
            if atom is not None and costs[atom].unit in (Unit.MFMA, Unit.BRANCH)
        ]
        return self.rng.choices(ends, waste)[0]
