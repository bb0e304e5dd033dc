"""A second opinion on a conflict, from Z3.

The encoding shares no code with the CP-SAT relaxation or the arithmetic. It reads the Loop and the machine, its times
are real numbers, and its period is free. Every legal schedule satisfies it.
"""

import time
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.loop.graph import Edge, Guard, Loop, Rule
from synth.loop.instruction import MATRIX_UNITS, SCALAR_UNITS, Unit
from synth.loop.problem import Problem
from synth.proof.premises import PIPES, Premise, Premises, of_pin, of_rule


class _Use(NamedTuple):
    """A stretch of time for which an instruction has a resource to itself."""

    start: Any
    cycles: int
    stream: str


def is_satisfiable(problem: Problem, loop: Loop, premises: Premises, seconds: float) -> bool | None:
    """Whether the premises can all hold of this Loop; None if Z3 gave no answer in time."""
    try:
        import z3
    except ImportError:
        raise InputError(
            'this certificate needs Z3, which is the extra named z3: run pip install ".[z3]" in a checkout'
        ) from None
    deadline = time.monotonic() + seconds
    encoding = _Encoding(z3, problem, loop, premises)
    # Stating that no two uses overlap takes a quadratic number of clauses, so only the pairs that collide get one.
    while (left := deadline - time.monotonic()) > 0:
        encoding.solver.set(timeout=max(1, int(1000 * left)))
        answer = encoding.solver.check()
        if answer != z3.sat:
            return False if answer == z3.unsat else None
        if not (clauses := list(encoding.collisions(encoding.solver.model()))):
            return True
        encoding.solver.add(clauses)
    return None


class _Encoding:
    """Times count from the top of the body that issues an instruction, which is `early` cycles before its own."""

    def __init__(self, z3: Any, problem: Problem, loop: Loop, premises: Premises) -> None:
        self.z3, self.solver = z3, z3.Solver()
        self.loop, self.machine, self.limits, self.premises = loop, problem.machine, problem.limits, premises
        self.costs = {index: atom.cost for index, atom in enumerate(loop.atoms) if atom.required}
        self.orders = [
            edge
            for edge in loop.edges
            if (edge.required or (edge.conventional and Premise.CONVENTION in premises))
            and {edge.source, edge.target} <= self.costs.keys()
        ]
        self.edges = [edge for edge in self.orders if of_rule(edge.rule) in premises]
        self.period = z3.Real("period")
        self.issue = {atom: z3.Real(f"issue {atom}") for atom in self.costs}
        self.done = {atom: z3.Real(f"done {atom}") for atom, cost in self.costs.items() if cost.unit in PIPES}
        self.early = {atom: z3.Real(f"early {atom}") if loop.atoms[atom].max_lead else 0 for atom in self.costs}
        self.resources: list[list[_Use]] = []

        self.the_kernel_fits()
        self.instructions_lie_in_the_body()
        self.rules_hold()
        self.pinned_atoms_stay()
        self.the_matrix_pipe_runs_one_mfma()
        for unit in PIPES:
            self.a_pipe_serves_in_order(unit)
        self.the_port_issues_one_instruction(self.barriers_are_few())

    def the_kernel_fits(self) -> None:
        loop, machine = self.loop, self.machine
        for limit, need, demand, allowed in (
            (Premise.LDS_SIZE, Premise.LDS_DEMAND, loop.lds_bytes, machine.lds.bytes),
            (Premise.VGPR_FILE, Premise.VGPR_DEMAND, loop.vgprs, machine.registers.vgprs + loop.vgpr_doubt),
            (Premise.MAX_VGPRS, Premise.VGPR_DEMAND, loop.vgprs, self.limits.max_vgprs),
        ):
            if {limit, need} <= self.premises and allowed is not None:
                self.solver.add(self.z3.IntVal(demand.total) <= allowed)
        if Premise.MAX_CYCLES in self.premises and (budget := self.limits.cycle_budget) is not None:
            self.solver.add(self.period <= self.z3.Q(budget.numerator, budget.denominator))

    def instructions_lie_in_the_body(self) -> None:
        *others, branch = self.costs
        self.solver.add(self.issue[branch] + self.costs[branch].issue == self.period)
        for atom in others:
            self.solver.add(self.issue[atom] >= 0, self.issue[atom] + self.costs[atom].issue <= self.issue[branch])
            if most := self.loop.atoms[atom].max_lead:
                self.solver.add(self.z3.Or([self.early[atom] == lead * self.period for lead in range(most + 1)]))
        for access, done in self.done.items():
            self.solver.add(done >= self.issue[access] + self.costs[access].service)

    def rules_hold(self) -> None:
        port = self.machine.issue
        fillers = (atom.instruction for atom in self.loop.atoms if atom.instruction.states)
        state = min(port.slot, *(filler.cost.issue // filler.states for filler in fillers))
        for edge in self.edges:
            if edge.guard is Guard.ORDER:
                least = self.costs[edge.source].issue + edge.states * state
                self.solver.add(self._due(edge) >= self._own_time(edge.source) + least)
                continue
            barrier = port.barrier if edge.guard is Guard.WAIT_BARRIER else 0
            if barrier and self.costs[edge.target].unit is Unit.LOAD:
                barrier += port.load_after_barrier
            self.solver.add(self._due(edge) >= self._awaited(edge) + barrier)
            if self.loop.binds_on_entry(edge):
                self.solver.add(self._own_time(edge.target) >= port.slot + barrier)
        for first, last, intruder, rule in self.loop.exclusions:
            if of_rule(rule) in self.premises:
                self.solver.add(self.z3.Or(self._precedes(intruder, first), self._precedes(last, intruder)))
        if self.loop.opens_with_wait and of_rule(Rule.OPERAND) in self.premises:
            self.solver.add([self.issue[mfma] >= port.slot for mfma in self._on(Unit.MFMA)])
        if of_rule(Rule.START_UP) in self.premises:
            self.solver.add([self.issue[atom] >= start.total for atom, start in self.loop.head_starts.items()])

    def pinned_atoms_stay(self) -> None:
        for pin in (pin for pin in self.loop.pins if of_pin(pin) in self.premises):
            opener, closer = self.loop.slot_bounds[pin.first][0], self.loop.slot_bounds[pin.last][1]
            for atom in (atom for atom in pin.atoms if atom in self.costs):
                for earlier, later in ((opener, atom), (atom, closer)):
                    if earlier is not None and later is not None:
                        self.solver.add(self._precedes(earlier, later))

    def the_matrix_pipe_runs_one_mfma(self) -> None:
        if Premise.MATRIX_PIPE not in self.premises:
            return
        mfmas = self._on(Unit.MFMA)
        steps = [(a, b, 0) for a, b, *_ in (edge for edge in self.orders if not edge.distance) if {a, b} <= set(mfmas)]
        for a, b, laps in steps + [(last, mfmas[0], 1) for last in mfmas[-1:]]:
            self.solver.add(self.issue[b] + laps * self.period >= self.issue[a] + self.costs[a].service)
        self._exclusive([self._use(atom, self.costs[atom].service) for atom in self._on(*MATRIX_UNITS)])

    def a_pipe_serves_in_order(self, unit: Unit) -> None:
        if PIPES[unit] not in self.premises or not self._on(unit):
            return
        for earlier, later, steps in self._ordered_pairs(unit):
            served = self.done[earlier] - self.early[earlier]
            if steps == 1:
                self.solver.add(self.done[later] - self.early[later] >= served + self.costs[later].service)
            if steps == self.machine.pipe(unit).queue:
                self.solver.add(self._own_time(later) >= served)
        services = {atom: self.costs[atom].service for atom in self._on(unit)}
        uses = [
            _Use(self.done[atom] - cycles, cycles, self.loop.atoms[atom].stream) for atom, cycles in services.items()
        ]
        # All of one body's accesses are served before any of the next body's.
        self.solver.add(self._span(uses) <= self.period)
        self._exclusive(uses)

    def barriers_are_few(self) -> list[Any]:
        edges = [edge for edge in self.edges if edge.guard is Guard.WAIT_BARRIER]
        if Premise.MAX_BARRIERS not in self.premises or self.limits.max_barriers is None:
            return []
        z3, length = self.z3, self.machine.issue.barrier
        barriers = [z3.Real(f"barrier {index}") for index in range(min(self.limits.max_barriers, len(edges)))]
        self.solver.add([a <= b for a, b in pairwise([0, *barriers, self.period])] if barriers else [])
        for edge in edges:
            first = edge.distance if self.loop.binds_on_entry(edge) else -self.loop.atoms[edge.source].max_lead
            passes = [barrier + lap * self.period for barrier in barriers for lap in range(first, edge.distance + 1)]
            opens, closes = self._awaited(edge), self._due(edge) - length
            self.solver.add(z3.Or([z3.And(opens <= moment, moment <= closes) for moment in passes]))
        return barriers

    def the_port_issues_one_instruction(self, barriers: Sequence[Any]) -> None:
        if Premise.ISSUE_PORT not in self.premises:
            return
        port = self.machine.issue
        # Barriers that are not needed coincide with another, so only the first is sure to take time of its own.
        uses = [self._use(atom, cost.issue) for atom, cost in self.costs.items()]
        self._exclusive(uses + [_Use(barrier, port.barrier, "barrier") for barrier in barriers[:1]])
        shadow = port.slot + self.machine.matrix.scalar_only
        self._exclusive(
            [
                self._use(atom, max(cost.issue, shadow if cost.unit in MATRIX_UNITS else 0))
                for atom, cost in self.costs.items()
                if cost.unit not in SCALAR_UNITS
            ]
        )

    def collisions(self, model: Any) -> Iterator[Any]:
        """A clause against each overlap in a model."""
        for uses in self.resources:
            starts: list[Fraction] = [model.eval(use.start, model_completion=True).as_fraction() for use in uses]
            running: list[int] = []
            for index in sorted(range(len(uses)), key=starts.__getitem__):
                running = [other for other in running if starts[other] + uses[other].cycles > starts[index]]
                for a, b in ((uses[other], uses[index]) for other in running):
                    yield self.z3.Or(a.start + a.cycles <= b.start, b.start + b.cycles <= a.start)
                running.append(index)

    def _exclusive(self, uses: list[_Use]) -> None:
        """Z3 cannot count, so it is also told what all the uses add up to, and those of each stream."""
        if not uses:
            return
        self.resources.append(uses)
        streams = list(dict.fromkeys(use.stream for use in uses))
        for group in (streams, *([stream] for stream in streams)):
            members = [use for use in uses if use.stream in group]
            self.solver.add(self._span(members) >= sum(use.cycles for use in members))

    def _span(self, uses: Sequence[_Use]) -> Any:
        """The time from the start of the first use to the end of the last."""
        z3, first, last = self.z3, self.z3.FreshReal(), self.z3.FreshReal()
        self.solver.add([z3.And(first <= use.start, use.start + use.cycles <= last) for use in uses])
        self.solver.add(z3.Or([first >= use.start for use in uses]))
        self.solver.add(z3.Or([last <= use.start + use.cycles for use in uses]))
        return last - first

    def _ordered_pairs(self, unit: Unit) -> Iterator[tuple[int, int, int]]:
        """Two accesses that the rules put in order, and how many accesses later the second comes at the least."""
        import networkx as nx

        order: nx.DiGraph[int] = nx.DiGraph()
        order.add_nodes_from(self.costs)
        order.add_edges_from(edge[:2] for edge in self.edges if edge.guard is Guard.ORDER and not edge.distance)
        accesses = set(self._on(unit))
        after = {access: nx.descendants(order, access) & accesses for access in self._on(unit)}
        before = {access: nx.ancestors(order, access) & accesses for access in accesses}
        for earlier, followers in after.items():
            yield from ((earlier, later, len(followers & before[later]) + 1) for later in sorted(followers))

    def _on(self, *units: Unit) -> list[int]:
        return [atom for atom, cost in self.costs.items() if cost.unit in units]

    def _use(self, atom: int, cycles: int) -> _Use:
        return _Use(self.issue[atom], cycles, self.loop.atoms[atom].stream)

    def _precedes(self, earlier: int, later: int) -> Any:
        return self.issue[later] >= self.issue[earlier] + self.costs[earlier].issue

    def _own_time(self, atom: int) -> Any:
        return self.issue[atom] - self.early[atom]

    def _due(self, edge: Edge) -> Any:
        """When the target issues, from the top of the source's own iteration."""
        return self._own_time(edge.target) + edge.distance * self.period

    def _awaited(self, edge: Edge) -> Any:
        """When a wait for the source is over at the earliest."""
        latency = self.machine.pipe(self.costs[edge.source].unit).latency
        return self.done[edge.source] - self.early[edge.source] + latency + self.machine.issue.slot
