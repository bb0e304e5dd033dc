"""Puts a solver's proof into the kernel's numbers: the choices that it hinges on, and where each way out ends."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, product
from math import inf

from synth.checker.verdict import json_cycles
from synth.loop.circuits import Arc
from synth.loop.graph import Edge, Exclusion, Loop
from synth.loop.instruction import Unit
from synth.loop.problem import Problem
from synth.proof.argument import Argument
from synth.proof.arithmetic import refutes, strongest_argument
from synth.proof.chains import longest_circuit
from synth.proof.delays import Delays, Reason
from synth.proof.premises import Premise, Premises, pin_text
from synth.proof.resources import RESOURCES, total

# An edge that must take one of a limited number of barriers, or an instruction that must take one side of a group.
Dilemma = Edge | Exclusion

_MOST_TOLD = 6
_RESOURCES = dict(zip(RESOURCES, ("matrix pipe", "load pipe", "LDS pipe", "issue port"), strict=True))


def explanation(problem: Problem, loop: Loop, premises: Premises, dilemmas: Sequence[Dilemma]) -> list[str]:
    """For premises that cannot all hold of this Loop once `dilemmas` are decided, however that is done."""
    teller = _Teller(problem, loop, premises)
    edges = sorted((one for one in dilemmas if isinstance(one, Edge)), key=lambda edge: (edge.distance, edge))
    groups = [one for one in dilemmas if isinstance(one, Exclusion)]
    lines = [*teller.barriers(edges), *(line for group in groups[:_MOST_TOLD] for line in teller.sides(group))]
    return lines if teller.is_settled else [*lines, *teller.crowding()]


class _Teller:
    def __init__(self, problem: Problem, loop: Loop, premises: Premises) -> None:
        self._problem, self._loop, self._premises = problem, loop, premises
        self._facts = Delays(loop, problem.machine, premises)
        self._budget: Fraction | None = problem.limits.cycle_budget if Premise.MAX_CYCLES in premises else None
        # Whether the sums told so far leave no way out.
        self.is_settled = False

    def barriers(self, edges: Sequence[Edge]) -> Iterator[str]:
        if not edges:
            return
        allowed = self._problem.limits.max_barriers or 0
        spans = ", ".join(map(self._span, edges[:_MOST_TOLD]))
        more = f" and {len(edges) - _MOST_TOLD} more" * (len(edges) > _MOST_TOLD)
        yield f"a barrier must lie in each of {spans}{more}, and you allowed {allowed}"
        if len(edges) == allowed + 1 <= _MOST_TOLD:
            ends = {pair: self._dead_end(self._sharing(*pair)) for pair in combinations(edges, 2)}
            self.is_settled = all(ends.values())
            for pair, end in ends.items():
                if end:
                    which = "both" if len(edges) == 2 else " and ".join(map(self._span, pair))
                    yield f"if one barrier serves {which}, {end.sentence(self._budget)}"

    def sides(self, group: Exclusion) -> Iterator[str]:
        name, atoms, (first, last, intruder, rule) = self._facts.name, self._loop.atoms, group
        yield f"{name(intruder)} must come before {name(first)} or after {name(last)} ({rule})"
        ends = []
        for side, earlier, later in (("before", intruder, first), ("after", last, intruder)):
            reason = Reason(f"issuing {atoms[earlier].stream}", str(rule))
            ends.append(end := self._dead_end([[(earlier, later, atoms[earlier].cost.issue, 0, reason)]]))
            if end:
                yield f"if it comes {side}, {end.sentence(self._budget)}"
        self.is_settled |= all(ends)

    def crowding(self) -> Iterator[str]:
        """What is left to say where the proof needs more than circuits."""
        asked = [pin_text(pin) for pin in self._loop.pins if f"pin:{pin.name}" in self._premises]
        if self._budget is None:
            yield "; ".join(["CP-SAT has tried every way to settle this", *asked])
            return
        counted = strongest_argument(self._problem, self._loop, self._premises)
        yield f"even unhindered, {counted.sentence()}"
        for resource in RESOURCES:
            if resource in self._premises and (work := total(self._facts, resource)) != counted:
                yield f"the {_RESOURCES[resource]} is busy for {work.total:,} of them"
        outcome = f"CP-SAT has ruled out every way to fit all this into {json_cycles(self._budget):,} cycles"
        yield "; ".join([outcome, *asked])

    def _span(self, edge: Edge) -> str:
        later = {0: "", 1: " of the next iteration"}.get(edge.distance, f", {edge.distance} iterations later")
        return f"({self._facts.name(edge.source)} to {self._facts.name(edge.target)}{later})"

    def _dead_end(self, ways: Iterable[list[Arc[Reason]]]) -> Argument | None:
        """The circuit against the best of these ways, if there is one against each."""
        circuits = [longest_circuit(self._facts.with_arcs(arcs)) for arcs in ways]
        best = min(circuits, key=lambda circuit: inf if circuit.bound is None else circuit.bound)
        return best if refutes(best, self._problem, self._premises) else None

    def _sharing(self, *edges: Edge) -> Iterator[list[Arc[Reason]]]:
        """The arcs through one barrier, for each choice of the iteration in which it serves each edge."""
        facts, atoms, machine = self._facts, self._loop.atoms, self._problem.machine
        barrier, branch, port = facts.barrier, facts.branch, machine.issue
        in_body: list[Arc[Reason]] = [
            (branch, barrier, port.branch, 1, Reason("the loop branch", "the barrier lies in the body")),
            (barrier, branch, port.barrier, 0, Reason("the barrier", "the barrier lies in the body")),
        ]
        for laps in product(*map(facts.barrier_laps, edges)):
            arcs = list(in_body)
            for edge, lap in zip(edges, laps, strict=True):
                source, rule = atoms[edge.source], str(edge.rule)
                waited = machine.pipe(source.cost.unit).latency + port.slot
                passed = port.barrier + port.load_after_barrier * (atoms[edge.target].cost.unit is Unit.LOAD)
                # An arc cannot lead into an earlier iteration, so such a way is told by its other arcs alone.
                if lap >= 0:
                    reason = Reason(f"the latency of {source.stream}, then a wait", rule)
                    arcs.append((facts.served(edge.source), barrier, waited, lap, reason))
                arcs.append((barrier, edge.target, passed, edge.distance - lap, Reason("the barrier", rule)))
            yield arcs
