"""The one CP-SAT model: an order that is safe, its times on any number of machines, and what to minimize."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor
from typing import Any, NamedTuple

from ortools.sat.python import cp_model

from synth.loop.form import Form
from synth.loop.instruction import MEMORY_UNITS
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.plan import Plan
from synth.solver.budget import Budget
from synth.solver.neighbourhoods import Neighbourhood
from synth.solver.safety import Safety
from synth.solver.timing import Timing, ticks_per_cycle
from synth.solver.variables import Expression, Variables

# A barrier also exposes the skew between waves, which the clock does not see.
_WAITS_PER_BARRIER = 100


class Target(NamedTuple):
    """A machine, and the range that the period must keep on it."""

    machine: Machine
    least: Fraction
    most: Fraction


class Solution(NamedTuple):
    form: Form[Any]
    plan: Plan
    # The model's period on each target.
    cycles: tuple[Fraction, ...]


class Model:
    """Without targets it has no times, and may also choose the order of the streams where the form has one."""

    def __init__(
        self,
        form: Form[Any],
        around: Neighbourhood,
        limits: Limits,
        targets: Sequence[Target] = (),
        *,
        free_ranks: bool = False,
    ) -> None:
        self.variables = Variables(form, around, free_ranks=free_ranks)
        safety = Safety(self.variables, limits, is_timed=bool(targets))
        safety.add_all()
        costs = {cost for target in targets for cost in form.costs_on(target.machine)}
        machines = [target.machine for target in targets]
        self.scale = ticks_per_cycle(costs, machines, *targets[0][1:]) if targets else Fraction(1)
        self.timings = [Timing(safety, machine, self.scale, (least, most)) for machine, least, most in targets]
        for timing in self.timings:
            timing.add_all()
        self._most_barriers = self.variables.model.new_int_var(len(around.fences), len(around.fences), "")
        self.variables.require(sum(self.variables.barriers.values()) <= self._most_barriers)

    def allow_barriers(self, count: int) -> None:
        self.variables.fix(self._most_barriers, max(0, count - self.variables.form.own_barriers))

    def cycles(self) -> Expression:
        """The sum of the periods, in ticks."""
        return sum(timing.period for timing in self.timings)

    def syncs(self) -> Expression:
        v = self.variables
        return _WAITS_PER_BARRIER * sum(v.barriers.values()) + sum(map(sum, v.wait_instructions.values()))

    def moves(self, wish: Plan) -> Expression:
        """How many atoms leave their station in `wish`."""
        stations = self.variables.stations
        return sum(1 - stations[atom].count_at(wish.stations[atom]) for atom in self.variables.form.movable)

    def fence_changes(self, wish: Plan) -> Expression:
        """How many waits and barriers are added. A wait that moves is one."""
        v, waits = self.variables, frozenset().union(*map(wish.waits, MEMORY_UNITS))
        added = [wait for fence in v.fences if fence not in waits for wait in v.wait_instructions[fence]]
        return sum(added) + sum(barrier for fence, barrier in v.barriers.items() if fence not in wish.barriers)

    def distance(self, wish: Plan) -> Expression:
        """By how many stations the atoms lie from `wish`, in all."""
        v, terms = self.variables, []
        for atom in v.form.movable:
            choice, wanted = v.stations[atom], wish.stations[atom]
            terms.append(v.model.new_int_var(0, max(choice.last - wanted, wanted - choice.first, 0), ""))
            v.require(terms[-1] >= choice.value - wanted)
            v.require(terms[-1] >= wanted - choice.value)
        return sum(terms)

    def solution_at(self, periods: Sequence[Fraction], budget: Budget, seconds: float, seed: int) -> Solution | None:
        """One that takes at most these cycles on the targets. It becomes the hint.

        A fixed period pins the MFMAs of a tight loop, so this is many times quicker than minimizing.
        """
        proto = self.variables.model.proto
        for timing, period in zip(self.timings, periods, strict=True):
            self.variables.fix(timing.period, min(floor(period * self.scale), timing.horizon))
        solver = _tuned_solver(seed)
        # It is slower by the step, and pays only where the order of accesses is open.
        solver.parameters.new_linear_propagation = not self.variables.around.keeps_accesses
        if budget.run(self.variables.model, solver, seconds) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return None
        values, hint = list(solver.response_proto.solution), proto.solution_hint
        for position, variable in enumerate(hint.vars):
            hint.values[position] = values[variable]
        return self.read(solver)

    def read(self, values: Any) -> Solution:
        v, cycles = self.variables, tuple(values.value(timing.period) / self.scale for timing in self.timings)
        return Solution(v.ranked_form(values), v.plan(values), cycles)

    def solutions(
        self, objective: Expression, budget: Budget, seconds: float, seed: int = 0
    ) -> tuple[list[Solution], bool]:
        """What is found, each better than the last, and whether nothing better is left. None asks for any one."""
        if objective is not None:
            self.variables.model.minimize(objective)
        collector = _Collector(self)
        status = budget.run(self.variables.model, _tuned_solver(seed), seconds, collector)
        return collector.found, status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)


class _Collector(cp_model.CpSolverSolutionCallback):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.found: list[Solution] = []

    def on_solution_callback(self) -> None:
        solution = self._model.read(self)
        if self.found and self.found[-1].plan == solution.plan:
            self.found.pop()
        self.found.append(solution)


def _tuned_solver(seed: int) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    parameters = solver.parameters
    parameters.random_seed = seed
    # These models are small and already tight. Presolve spends its time pushing bounds around the loop's circuits,
    # the LP of the enforced differences is too weak to pay, and mining precedences recurs at every new solution.
    parameters.cp_model_presolve = False
    parameters.cp_model_probing_level = 0
    # Probing between restarts would take most of a run of a few hundred conflicts.
    parameters.use_sat_inprocessing = False
    parameters.symmetry_level = 0
    parameters.linearization_level = 0
    parameters.new_linear_propagation = False
    parameters.auto_detect_greater_than_at_least_one_of = False
    parameters.transitive_precedences_work_limit = 0
    return solver
