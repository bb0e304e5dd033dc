"""The one CP-SAT model: an order that is safe, its times on any number of machines, and what to minimize."""

from collections.abc import Sequence
from fractions import Fraction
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
        self.scale = ticks_per_cycle(costs, machines, targets[0].most) if targets else Fraction(1)
        self.timings = [Timing(safety, machine, self.scale, (least, most)) for machine, least, most in targets]
        for timing in self.timings:
            timing.add_all()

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
        model, v = self._model, self._model.variables
        cycles = tuple(self.value(timing.period) / model.scale for timing in model.timings)
        solution = Solution(v.ranked_form(self), v.plan(self), cycles)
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
    parameters.symmetry_level = 0
    parameters.linearization_level = 0
    parameters.new_linear_propagation = False
    parameters.auto_detect_greater_than_at_least_one_of = False
    parameters.transitive_precedences_work_limit = 0
    return solver
