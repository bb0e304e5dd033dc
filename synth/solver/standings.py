"""Clocks plans as they will be delivered, and keeps the best."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from synth.checker.clock import cycles
from synth.loop.guards import made_safe
from synth.loop.instruction import Instruction
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.plan import Form, Plan
from synth.solver.budget import Budget

# Tolerance is counted in tenths of the machine's load latency, up to this many more. Inside a GEMM, no more is seen.
TOLERANCE_STEPS = 15
_KEPT = 12


def tolerance_step(machine: Machine) -> int:
    return max(1, machine.loads.latency // 10)


def with_slower_loads(machine: Machine, extra_latency: int) -> Machine:
    loads = machine.loads.model_copy(update={"latency": machine.loads.latency + extra_latency})
    return machine.model_copy(update={"loads": loads})


def cramped(machine: Machine) -> Machine:
    """The machine at the unfavourable end of the published figures: half the load queue, and slower LDS."""
    loads = machine.loads.model_copy(update={"queue": max(1, machine.loads.queue // 2)})
    lds = machine.lds.model_copy(update={"latency": machine.lds.latency * 3 // 2})
    return machine.model_copy(update={"loads": loads, "lds": lds})


@dataclass(frozen=True, eq=False)
class Candidate:
    form: Form[Any]
    plan: Plan
    body: list[Instruction]
    cycles: Fraction
    excess_barriers: int
    budget: Budget

    @property
    def speed(self) -> tuple[int, Fraction]:
        """The first criterion, of which less is better."""
        return self.excess_barriers, self.cycles

    def reaches(self, goal: Fraction) -> bool:
        """Whether it takes at most these cycles, with no barrier too many."""
        return not self.excess_barriers and self.cycles <= goal

    def _cycles_on(self, machine: Machine) -> Fraction:
        self.budget.charge_timing(len(self.body))
        return cycles(self.body, machine)

    @cached_property
    def tolerance(self) -> int:
        """Cycles of further load latency that cost this schedule nothing."""
        machine, step = self.form.machine, tolerance_step(self.form.machine)
        hidden, exposed = 0, TOLERANCE_STEPS + 1
        while exposed - hidden > 1:
            steps = (hidden + exposed) // 2
            if self._cycles_on(with_slower_loads(machine, steps * step)) <= self.cycles:
                hidden = steps
            else:
                exposed = steps
        return hidden * step

    @cached_property
    def cramped_cycles(self) -> Fraction:
        return self._cycles_on(cramped(self.form.machine))

    @cached_property
    def drawback(self) -> int:
        self.budget.charge_timing(len(self.body))
        return self.form.drawback(self.plan)

    @property
    def clutter(self) -> int:
        """Into how many pieces the streams are cut, which is what makes a schedule hard to read."""
        return len(set(zip(self.plan.stations, (atom.stream for atom in self.form.loop.atoms), strict=True)))

    def __lt__(self, other: "Candidate") -> bool:
        """Whether this is the better one. The later criteria cost runs of the clock, so they are asked only on ties."""
        for criterion in (
            lambda one: one.speed,
            lambda one: one.drawback,
            lambda one: -one.tolerance,
            lambda one: one.cramped_cycles,
            lambda one: (len(one.plan.barriers), len(one.plan.read_waits | one.plan.load_waits)),
            lambda one: one.clutter,
        ):
            if (mine := criterion(self)) != (theirs := criterion(other)):
                return bool(mine < theirs)
        return False


class Standings:
    def __init__(self, limits: Limits, bound: Fraction, budget: Budget) -> None:
        self.limits, self.bound, self.budget = limits, bound, budget
        # The stage of the search that is running, for those who measure it.
        self.stage = "list"
        # Each was the best in its time, so the checker has others to turn to if it refuses the last.
        self.leaders: list[Candidate] = []

    @property
    def best(self) -> Candidate | None:
        return self.leaders[-1] if self.leaders else None

    @property
    def at_bound(self) -> bool:
        return self.best is not None and self.best.reaches(self.bound)

    def clocked(self, form: Form[Any], plan: Plan) -> Candidate | None:
        """The plan made safe, lowered and timed; None if it cannot be."""
        self.budget.charge_timing(len(plan.stations) // 2)
        safe = made_safe(form, plan)
        if safe is None or (body := form.body(safe)) is None:
            return None
        self.budget.charge_timing(len(body))
        allowed = self.limits.max_barriers
        excess = 0 if allowed is None else max(0, len(safe.barriers) - allowed)
        return Candidate(form, safe, body, cycles(body, form.machine), excess, self.budget)

    def enter(self, candidate: Candidate | None) -> Candidate | None:
        if candidate and (self.best is None or candidate < self.best):
            self.leaders = [*self.leaders[-_KEPT:], candidate]
        return candidate

    def offer(self, form: Form[Any], plan: Plan) -> Candidate | None:
        return self.enter(self.clocked(form, plan))
