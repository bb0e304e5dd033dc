"""A CP-SAT model that every legal schedule satisfies: any order of the streams, any merge, waits for free.

Only this model may call a problem infeasible. The search's own is narrowed, so its failure proves nothing.
"""

from fractions import Fraction
from itertools import pairwise
from typing import Any

from ortools.sat.python import cp_model

from synth.loop.graph import Loop
from synth.loop.instruction import MATRIX_UNITS, SCALAR_UNITS
from synth.loop.problem import Problem
from synth.proof.delays import Delays
from synth.proof.dilemmas import Dilemma
from synth.proof.premises import PIPES, Premise, Premises, of_pin, of_rule
from synth.solver.budget import Budget
from synth.solver.timing import ticks_per_cycle


class Relaxation:
    """A schedule that keeps some period can also be run at any longer one, so the period is a constant."""

    def __init__(self, problem: Problem, loop: Loop, premises: Premises) -> None:
        self.loop, self.machine, self.premises = loop, problem.machine, premises
        self.facts = facts = Delays(loop, problem.machine, premises)
        self.model = model = cp_model.CpModel()
        budget = problem.limits.cycle_budget if Premise.MAX_CYCLES in premises else None
        ample = self._ample_period()
        period = ample if budget is None else min(budget, ample)
        self.scale = ticks_per_cycle((atom.cost for atom in loop.atoms), [problem.machine], period)
        self.period, self._horizon = self._ticks(period), self._ticks(4 * ample)
        # Times count from the top of an atom's own iteration; `in_body` from the top of the body that issues it.
        self.time: dict[int, Any] = {}
        self.in_body: dict[int, Any] = {}
        self.lead: dict[int, Any] = {}
        for atom in facts.atoms:
            most = loop.atoms[atom].max_lead
            self.in_body[atom] = self.time[atom] = model.new_int_var(0, self.period, "")
            self.lead[atom] = model.new_int_var(0, most, "") if most else 0
            if most:
                self.time[atom] = model.new_int_var(-most * self.period, self.period, "")
                model.add(self.in_body[atom] == self.time[atom] + self.period * self.lead[atom])
            if loop.atoms[atom].cost.unit in PIPES:
                self.time[facts.served(atom)] = model.new_int_var(-most * self.period, self._ticks(2 * ample), "")

        for event in facts.emptied.values():
            self.time[event] = model.new_int_var(-self._horizon, self._horizon, "")
        # Per dilemma, a literal without which it does not bind.
        self._binds: dict[Dilemma, cp_model.IntVar] = {}
        self.necessary_delays_pass()
        self.pinned_atoms_stay()
        self.groups_stay_whole()
        self.pipes_serve_one_at_a_time()
        barriers = (
            self.few_barriers_serve_all(problem.limits.max_barriers or 0) if Premise.MAX_BARRIERS in premises else []
        )
        if Premise.ISSUE_PORT in premises:
            self.the_port_issues_one_at_a_time(barriers)

    def is_satisfiable(self, budget: Budget, seconds: float) -> bool | None:
        """None if the time ran out."""
        self.model.add_bool_and(self._binds.values())
        status = budget.run(self.model, _solver(), seconds)
        return None if status == cp_model.UNKNOWN else status != cp_model.INFEASIBLE

    def dilemmas(self, budget: Budget, seconds: float) -> list[Dilemma]:
        """For premises that cannot all hold: the dilemmas that this needs, each of them if the time allows."""
        needed = list(self._binds)
        for spared in [None, *reversed(needed)]:
            if budget.exhausted or spared not in (None, *needed):
                continue
            self.model.clear_assumptions()
            self.model.add_assumptions([self._binds[one] for one in needed if one != spared])
            if budget.run(self.model, solver := _solver(), seconds) == cp_model.INFEASIBLE:
                core = set(solver.sufficient_assumptions_for_infeasibility())
                needed = [one for one in needed if one != spared and self._binds[one].index in core]
        return needed

    def _binding(self, dilemma: Dilemma) -> cp_model.IntVar:
        return self._binds.setdefault(dilemma, self.model.new_bool_var(""))

    def _ample_period(self) -> Fraction:
        """Long enough to run every instruction, wait and barrier one after another."""
        machine = self.machine
        port, atoms = machine.issue, self.loop.atoms
        guard = max(machine.lds.latency, machine.loads.latency) + 2 * port.slot + port.barrier + port.load_after_barrier
        pauses = port.slot * sum(edge.states for edge in self.loop.edges) + machine.mfma_hold * len(atoms)
        return Fraction(pauses + sum(a.cost.issue + a.cost.service + guard * (a.cost.unit in PIPES) for a in atoms))

    def _ticks(self, cycles: int | Fraction) -> int:
        return int(cycles * self.scale)

    def _interval(self, start: Any, cycles: int) -> cp_model.IntervalVar:
        return self.model.new_fixed_size_interval_var(start, self._ticks(cycles), "")

    def necessary_delays_pass(self) -> None:
        end = self.period - self._ticks(self.loop.atoms[-1].cost.issue)
        self.model.add(self.time[self.facts.branch] == end)
        for atom in self.facts.atoms[:-1]:
            self.model.add(self.in_body[atom] + self._ticks(self.loop.atoms[atom].cost.issue) <= end)
        for source, target, cycles, laps, _ in self.facts.arcs:
            self.model.add(self.time[target] + laps * self.period >= self.time[source] + self._ticks(cycles))

    def pinned_atoms_stay(self) -> None:
        for pin in (pin for pin in self.loop.pins if of_pin(pin) in self.premises):
            after, before = self.loop.slot_bounds[pin.first][0], self.loop.slot_bounds[pin.last][1]
            for atom in (atom for atom in pin.atoms if atom in self.in_body):
                for a, b in pairwise(event for event in (after, atom, before) if event is not None):
                    self.model.add(self.in_body[b] >= self.in_body[a] + self._ticks(self.loop.atoms[a].cost.issue))

    def groups_stay_whole(self) -> None:
        for exclusion in self.loop.exclusions:
            first, last, intruder, rule = exclusion
            if of_rule(rule) in self.premises:
                is_before, binds = self.model.new_bool_var(""), self._binding(exclusion)
                for earlier, later, choice in ((intruder, first, is_before), (last, intruder, ~is_before)):
                    issued = self.time[earlier] + self._ticks(self.loop.atoms[earlier].cost.issue)
                    self.model.add(self.time[later] >= issued).only_enforce_if(choice, binds)

    def pipes_serve_one_at_a_time(self) -> None:
        """One body's accesses are all served before the next body's, so within one period."""
        model, atoms, horizon = self.model, self.loop.atoms, self._horizon
        if Premise.MATRIX_PIPE in self.premises:
            mfmas = self.facts.on_unit(*MATRIX_UNITS)
            model.add_no_overlap(self._interval(self.time[mfma], atoms[mfma].cost.service) for mfma in mfmas)
        for unit in (unit for unit, pipe in PIPES.items() if pipe in self.premises):
            services: list[Any] = []
            for access in self.facts.on_unit(unit):
                end, cycles = model.new_int_var(0, horizon, ""), atoms[access].cost.service
                model.add(end == self.time[self.facts.served(access)] + self.period * self.lead[access])
                services.append(self._interval(end - self._ticks(cycles), cycles))
            if services:
                model.add_no_overlap(services)
                opening, close = (model.new_int_var(0, horizon, "") for _ in range(2))
                model.add_min_equality(opening, [service.start_expr() for service in services])
                model.add_max_equality(close, [service.end_expr() for service in services])
                model.add(close - opening <= self.period)
                model.add(close - opening >= sum(service.size_expr() for service in services))

    def few_barriers_serve_all(self, allowed: int) -> list[Any]:
        model, machine, period = self.model, self.machine, self.period
        edges = self.facts.barrier_edges()
        # Barriers may share a time, which is how fewer than allowed are used.
        barriers = [model.new_int_var(0, period, "") for _ in range(min(allowed, len(edges)))]
        for earlier, later in pairwise(barriers):
            model.add(earlier <= later)
        for edge in edges:
            source = self.loop.atoms[edge.source]
            waited = self.time[self.facts.served(edge.source)] + self._ticks(
                machine.pipe(source.cost.unit).latency + machine.issue.slot
            )
            choices = []
            for barrier in barriers:
                for lap in self.facts.barrier_laps(edge):
                    choices.append(model.new_bool_var(""))
                    model.add(barrier + lap * period >= waited).only_enforce_if(choices[-1])
                    passed = barrier + lap * period + self._ticks(machine.issue.barrier)
                    model.add(self.time[edge.target] + edge.distance * period >= passed).only_enforce_if(choices[-1])
            model.add_bool_or([*choices, ~self._binding(edge)])
        return barriers

    def the_port_issues_one_at_a_time(self, barriers: list[Any]) -> None:
        machine, costs = self.machine, {atom: self.loop.atoms[atom].cost for atom in self.facts.atoms}
        port = [self._interval(self.in_body[atom], cost.issue) for atom, cost in costs.items()]
        self.model.add_no_overlap(port + [self._interval(barrier, machine.issue.barrier) for barrier in barriers[:1]])
        self.model.add_no_overlap(
            self._interval(self.in_body[atom], max(cost.issue, machine.mfma_hold if cost.unit in MATRIX_UNITS else 0))
            for atom, cost in costs.items()
            if cost.unit not in SCALAR_UNITS
        )


def _solver() -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    solver.parameters.linearization_level = 0
    solver.parameters.cp_model_presolve = False
    return solver
