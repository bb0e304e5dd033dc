"""Clocks plans as they will be delivered, on the machine and at its corners, and keeps the best."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, NamedTuple

from synth.checker.clock import cycles
from synth.loop.form import Form
from synth.loop.instruction import Unit
from synth.loop.limits import Limits
from synth.loop.lowering import Lowered, lowered
from synth.loop.machine import Machine
from synth.loop.plan import Plan
from synth.solver.budget import Budget
from synth.solver.neighbourhoods import moves_as_a_whole

# At a corner, a schedule may lose this much to a rival before nominal cycles are given up to mend that.
TOLERATED_LOSS = Fraction(18, 1000)
# A barrier exposes the skew between waves, which no corner shows. So it has to save this share of their cycles.
_PER_BARRIER = Fraction(1, 400)
_WEIGHT_OF_CAUTION = Fraction(1, 12)
_WORTH_OF_OPTIMAL = Fraction(1, 100)
_KEPT = 12


def cautious_machine(form: Form[Any], period: Fraction) -> Machine:
    """The machine with every figure of its pipes at its worse end, except those that would not allow this period."""
    machine = form.machine
    for name, ends in machine.ranges.items():
        changed = machine.with_figures({name: min(ends) if name.endswith(".queue") else max(ends)})
        if changed.issue == machine.issue and form.least_period(changed) <= period:
            machine = changed
    return machine


class Rival(NamedTuple):
    """A schedule that the user could have instead: its cycles, those at each corner, and its barriers."""

    cycles: Fraction
    corners: Mapping[str, Fraction]
    barriers: int

    def loss(self, corners: Mapping[str, Fraction]) -> Fraction:
        """By how much these cycles lose beyond what is tolerated, summed over the corners."""
        losses = (corners[name] / own - 1 - TOLERATED_LOSS for name, own in self.corners.items())
        return sum((loss for loss in losses if loss > 0), Fraction(0))


class Entry:
    """A safe plan. Its corners cost runs of the clock, so they are timed only when they decide something."""

    def __init__(self, form: Form[Any], safe: Lowered, ranking: "Ranking") -> None:
        self.form, self.plan, self.body, self._ranking = form, safe.plan, safe.body, ranking
        self._cycles: dict[int, tuple[Machine, Fraction]] = {}
        self.cycles = self.cycles_on(form.machine)
        self.barriers = sum(instruction.cost.unit is Unit.BARRIER for instruction in self.body)
        allowed = ranking.limits.max_barriers
        self.excess_barriers = 0 if allowed is None else max(0, self.barriers - allowed)

    def cycles_on(self, machine: Machine) -> Fraction:
        if id(machine) not in self._cycles:
            self._ranking.budget.charge_timing(len(self.body))
            self._cycles[id(machine)] = machine, cycles(self.form.machine.retimed(self.body, machine), machine)
        return self._cycles[id(machine)][1]

    @property
    def cautious(self) -> Machine:
        return self._ranking.cautious_for(self.form)

    @cached_property
    def speed(self) -> tuple[int, Fraction]:
        """Margins cannot be added later to a loop that does not move as a whole, so there they count from the start."""
        slowdown = 0 if moves_as_a_whole(self.form) else self.cycles_on(self.cautious) - self.cycles
        proof = self.cycles * _WORTH_OF_OPTIMAL * (self.cycles <= self._ranking.bound)
        return self.excess_barriers, self.cycles + slowdown * _WEIGHT_OF_CAUTION - proof

    def reaches(self, goal: Fraction) -> bool:
        """Whether it takes at most these cycles, with no barrier too many."""
        return not self.excess_barriers and self.cycles <= goal

    @cached_property
    def corners(self) -> dict[str, Fraction]:
        return {name: self.cycles_on(machine) for name, machine in self._ranking.corners.items()}

    @cached_property
    def loss(self) -> Fraction:
        return sum((rival.loss(self.corners) for rival in self._ranking.rivals), Fraction(0))

    def _criteria(self) -> Iterator[Any]:
        ranking, plan = self._ranking, self.plan
        yield self.excess_barriers
        yield max(self.cycles, ranking.limits.cycle_budget or self.cycles) if ranking.limits.max_cycles else 0
        yield self.loss
        yield self.speed
        yield any(self.cycles >= rival.cycles and self.barriers > rival.barriers for rival in ranking.rivals)
        yield self.form.drawback
        yield sum(self.corners.values()) * (1 + _PER_BARRIER * self.barriers)
        yield self.barriers, len(plan.read_waits | plan.load_waits)
        # Into how many pieces the streams are cut, which is what makes a schedule hard to read.
        yield len(set(zip(plan.stations, (atom.stream for atom in self.form.loop.atoms), strict=True)))

    def __lt__(self, other: "Entry") -> bool:
        """Whether this is the better one."""
        if self.speed > other.speed and not other.loss:
            return False
        pairs = zip(self._criteria(), other._criteria(), strict=True)
        return next((bool(mine < theirs) for mine, theirs in pairs if mine != theirs), False)


class Ranking:
    def __init__(
        self, machine: Machine, limits: Limits, bound: Fraction, budget: Budget, rivals: Sequence[Rival] = ()
    ) -> None:
        self.limits, self.bound, self.budget, self.rivals = limits, bound, budget, rivals
        self.corners = machine.corners()
        # So many are not worth a run of CP-SAT to spare: a rival's, or one for each direction between LDS and loads.
        self.usual_barriers = min((rival.barriers for rival in rivals), default=2)
        self.cautious_for = cache(lambda form: cautious_machine(form, bound))
        # Each was the best in its time, so the checker has others to turn to if it refuses the last.
        self.leaders: list[Entry] = []
        # The best of those with the fewest nominal cycles, even if it loses to a rival at a corner.
        self.quickest: Entry | None = None

    @property
    def best(self) -> Entry | None:
        return self.leaders[-1] if self.leaders else None

    @property
    def at_bound(self) -> bool:
        return self.quickest is not None and self.quickest.reaches(self.bound)

    def offer(self, form: Form[Any], plan: Plan) -> Entry | None:
        """The plan made safe, lowered and timed; None if it cannot be."""
        self.budget.charge_timing(len(plan.stations) // 2)
        if (safe := lowered(form, plan)) is None:
            return None
        entry = Entry(form, safe, self)
        if self.best is None or entry < self.best:
            self.leaders = [*self.leaders[-_KEPT:], entry]
        if self.quickest is None or (entry.speed, entry) < (self.quickest.speed, self.quickest):
            self.quickest = entry
        return entry
