"""Builds the CP-SAT model of one neighbourhood of a plan, and solves it for one objective."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from fractions import Fraction
from typing import Any, NamedTuple

from ortools.sat.python import cp_model

from synth.families.cms.form import GapForm
from synth.families.subtile.form import SlotForm
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.plan import Form, Plan
from synth.solver.budget import Budget
from synth.solver.gap_rules import GapRules
from synth.solver.rules import Rules
from synth.solver.slot_rules import SlotRules
from synth.solver.variables import Variables

# A barrier also exposes the skew between waves, which the clock does not see.
_WAITS_PER_BARRIER = 100


class Objective(Enum):
    CYCLES = auto()
    TOLERANCE = auto()
    SYNCS = auto()


class Neighbourhood(NamedTuple):
    """Each atom's stations, and the fences that may be used."""

    windows: Sequence[tuple[int, int]]
    fences: Collection[int]


class Model:
    def __init__(
        self,
        form: Form[Any],
        guide: Plan,
        around: Neighbourhood,
        periods: tuple[Fraction, Fraction],
        limits: Limits,
        machine: Machine | None = None,
        extra_latency: tuple[int, int] = (0, 0),
    ) -> None:
        """`extra_latency` is the range of load latency, beyond the machine's, that a solution must hide."""
        self.guide = guide
        self.variables = v = Variables(form, machine or form.machine, *around, periods)
        v.extra_latency = v.model.new_int_var(
            v.ticks(extra_latency[0]), v.ticks(extra_latency[1]), "extra load latency"
        )
        Rules(v, guide, limits).add_all()
        if isinstance(form, GapForm):
            GapRules(v, form).add_all()
        elif isinstance(form, SlotForm):
            SlotRules(v, form, guide).add_all()

    def solutions(self, objective: Objective, budget: Budget, seconds: float, seed: int) -> tuple[list[Plan], bool]:
        """The plans found, each better in the model than the last, and whether nothing better is left."""
        v = self.variables
        v.hint(self.guide)
        if objective is Objective.CYCLES:
            v.model.minimize(v.period)
        elif objective is Objective.TOLERANCE:
            v.model.maximize(v.extra_latency)
        else:
            v.model.minimize(_WAITS_PER_BARRIER * sum(v.barriers.values()) + sum(v.wait_instructions))
        collector = _Collector(self.variables, self.guide)
        status = budget.run(v.model, _tuned_solver(seed, bisect=isinstance(v.form, SlotForm)), seconds, collector)
        return collector.plans, status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)


class _Collector(cp_model.CpSolverSolutionCallback):
    def __init__(self, variables: Variables, guide: Plan) -> None:
        super().__init__()
        self._variables, self._guide = variables, guide
        self.plans: list[Plan] = []

    def on_solution_callback(self) -> None:
        plan = self._variables.plan(self, self._guide)
        if plan not in self.plans[-1:]:
            self.plans.append(plan)


def _tuned_solver(seed: int, bisect: bool) -> cp_model.CpSolver:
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
    if bisect:
        # An estimated period lies far above the best at first, and stepping down by one tick would crawl.
        parameters.binary_search_num_conflicts = 200
    return solver
