"""Makes a schedule hold on uncertain hardware: by margins on one cautious machine, then corner by corner."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

from synth.loop.instruction import MEMORY_UNITS
from synth.loop.machine import Machine
from synth.solver.model import Model, Target
from synth.solver.neighbourhoods import moves_as_a_whole, whole
from synth.solver.ranking import TOLERATED_LOSS, Entry, cautious_machine
from synth.solver.runs import SPARE_BARRIERS, Runs

# How far the latencies are moved from their nominal figures to the cautious ones, in turn.
_MARGINS = (Fraction(1), Fraction(1, 2), Fraction(0))
_PATIENCE = 2
# A corner within this share of its own bound is left alone.
_LEAST_REGRET = Fraction(2, 100)


def with_margins(runs: Runs, start: Entry, period: Fraction, attempt: int) -> Entry | None:
    """Something near the start that keeps this period on the cautious machine, with as much latency as it bears.

    A slower machine is never quicker, so one run answers for several corners and for the nominal machine.
    """
    form, limits = start.form, runs.ranking.limits
    if not moves_as_a_whole(form) or runs.budget.exhausted:
        return None
    cautious = cautious_machine(form, period)
    if start.cycles_on(cautious) <= period:
        return start
    if attempt:
        # A loop that cannot bear all figures at once may still bear the latencies, which vary the most.
        cautious = form.machine.with_figures({name: cautious.figure(name) for name in ("loads.latency", "lds.latency")})
    model = Model(form, whole(form, start.plan, attempt), limits, [Target(cautious, period, period)])
    model.allow_barriers(max(start.barriers, runs.ranking.usual_barriers) + SPARE_BARRIERS)
    ends = {unit: (form.machine.pipe(unit).latency, cautious.pipe(unit).latency) for unit in MEMORY_UNITS}
    for share in _MARGINS if any(least < most for least, most in ends.values()) else _MARGINS[:1]:
        for unit, (least, most) in ends.items():
            model.timings[0].set_latency(unit, int(least + share * (most - least)))
        if not runs.budget.exhausted and (found := runs.at(model, [period])):
            return found
    return None


class Corners:
    """Times the order on the corner where it loses most as well. Only a loss to a rival may cost nominal cycles."""

    def __init__(self, runs: Runs, bound_on: Callable[[Machine], Fraction]) -> None:
        self._runs, self._ranking = runs, runs.ranking
        self._bound_at = cache(lambda corner: bound_on(runs.ranking.corners[corner]))

    def are_borne_by(self, entry: Entry) -> bool:
        return not any(self._regret(entry, corner) for corner in self._ranking.corners)

    def improve(self) -> None:
        """From the quickest schedule. If that goes on losing to a rival, also from the best that does not."""
        ranking, budget = self._ranking, self._ranking.budget
        if (quickest := ranking.quickest) and not quickest.excess_barriers:
            self._lower_regrets(quickest, reserve=budget.left / 2 if quickest.loss else 0)
            if quickest.loss:
                self._regain_cycles(quickest)

    def _regain_cycles(self, quickest: Entry) -> None:
        ranking, stalled = self._ranking, 0
        lost = sorted(ranking.corners, key=lambda name: -self._regret(quickest, name))[:2]
        while (best := ranking.best) and best.cycles > quickest.cycles and stalled < _PATIENCE:
            allowed = {name: max(self._goal(best, name), best.corners[name]) for name in lost}
            held = [Target(ranking.corners[name], cycles, cycles) for name, cycles in allowed.items()]
            if not ranking.budget.exhausted:
                self._runs.lowering(best, [*held, Target(best.form.machine, quickest.cycles, best.cycles)], stalled)
            stalled = stalled + 1 if ranking.best is best else 0

    def _lower_regrets(self, current: Entry, reserve: float) -> None:
        ranking, failures, watched = self._ranking, dict.fromkeys(self._ranking.corners, 0), list[str]()
        while not ranking.budget.exhausted and ranking.budget.left > reserve:
            regrets = {name: self._regret(current, name) / 4**count for name, count in failures.items()}
            patience = (
                _PATIENCE
                * (3 if current.loss or not ranking.rivals else 1)
                * (1 if moves_as_a_whole(current.form) else 2)
            )
            if not any(regrets.values()) or sum(failures.values()) >= patience:
                return
            worst = max(regrets, key=regrets.__getitem__)
            held = [*(name for name in dict.fromkeys(watched[-2:]) if name != worst), worst]
            better, harmed = self._lowered(current, held, failures[worst])
            watched += harmed
            gain = 1 - better.corners[worst] / current.corners[worst]
            failures[worst] += gain < _LEAST_REGRET / 4 and better.loss >= current.loss
            current = better

    def _lowered(self, current: Entry, held: Sequence[str], failures: int) -> tuple[Entry, list[str]]:
        """The best with fewer cycles at the last corner held, and the corner that suffered most for that, if any."""
        machine, bound = current.form.machine, self._ranking.bound
        slack = int(current.cycles * current.loss * failures / 4)
        targets = [Target(machine, bound, current.cycles + slack), *self._targets(current, held)]
        found = self._runs.lowering(current, targets, failures)
        better = min([current, *found])
        if slack and better.cycles > current.cycles:
            regained = self._runs.lowering(
                better, [*self._targets(better, held), Target(machine, bound, better.cycles)], 0
            )
            better = min([better, *regained])
        harm = {name: cycles / current.corners[name] for last in found[-1:] for name, cycles in last.corners.items()}
        return better, [name for name in sorted(harm, key=harm.__getitem__)[-1:] if harm[name] > 1]

    def _targets(self, entry: Entry, corners: Sequence[str]) -> list[Target]:
        return [Target(self._ranking.corners[name], self._goal(entry, name), entry.corners[name]) for name in corners]

    def _goal(self, entry: Entry, corner: str) -> Fraction:
        """A rival's cycles there. Without one, the corner's bound and as much as the entry is above its own."""
        if rivals := self._ranking.rivals:
            return Fraction(int(min(rival.corners[corner] for rival in rivals) * (1 + TOLERATED_LOSS)))
        own = entry.corners[corner]
        # The work of the busiest pipe is a bound that costs nothing, and settles most corners.
        if entry.form.least_period(self._ranking.corners[corner]) >= own * (1 - _LEAST_REGRET):
            return own
        return self._bound_at(corner) + entry.cycles - self._ranking.bound

    def _regret(self, entry: Entry, corner: str) -> Fraction:
        excess = 1 - self._goal(entry, corner) / entry.corners[corner]
        return max(Fraction(0), excess - (0 if self._ranking.rivals else _LEAST_REGRET))
