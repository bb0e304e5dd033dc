"""The least delays between events that hold in every schedule of a Loop, under some of the premises."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from synth.loop.circuits import Arc
from synth.loop.graph import Edge, Guard, Loop, Rule
from synth.loop.instruction import MEMORY_UNITS, Unit
from synth.loop.machine import Machine
from synth.proof.premises import PIPES, Premise, Premises, of_pin, of_rule, pin_text


class Reason(NamedTuple):
    """An arc in words: what takes its time, and why its ends keep their order."""

    delay: str
    rule: str = ""
    premises: Premises = frozenset()


def _by_rule(delay: str, rule: Rule) -> Reason:
    return Reason(delay, str(rule), frozenset({of_rule(rule)}))


class Delays:
    """Event i is the issue of atom i, and `served(i)` the end of its service if it is a read or a load."""

    def __init__(self, loop: Loop, machine: Machine, premises: Premises) -> None:
        self.loop, self.machine, self.premises = loop, machine, premises
        self.atoms = [index for index, atom in enumerate(loop.atoms) if atom.required]
        self.size, self.branch = 2 * len(loop.atoms), len(loop.atoms) - 1
        self.edges = [
            edge
            for edge in loop.edges
            if edge.required
            and of_rule(edge.rule) in premises
            and loop.atoms[edge.source].required
            and loop.atoms[edge.target].required
        ]
        position = {atom: 2 * index for index, atom in enumerate(loop.topological_order)}
        position |= {self.served(atom): place + 1 for atom, place in position.items()}
        arcs = [*self._body(), *self._rules(), *self._matrix_pipe(), *self._memory_pipes(), *self._pins()]
        self.arcs = sorted((arc for arc in arcs if arc[4].premises <= premises), key=lambda arc: position[arc[1]])

    def served(self, atom: int) -> int:
        return atom + len(self.loop.atoms)

    def name(self, event: int) -> str:
        is_service, atom = divmod(event, len(self.loop.atoms))
        return self.loop.atoms[atom].name + (" served" if is_service else "")

    def on_unit(self, *units: Unit) -> list[int]:
        return [atom for atom in self.atoms if self.loop.atoms[atom].cost.unit in units]

    def _issue(self, atom: int) -> int:
        return self.loop.atoms[atom].cost.issue

    def _guard_time(self, edge: Edge) -> int:
        issue = self.machine.issue
        return issue.slot + (issue.barrier if edge.guard is Guard.WAIT_BARRIER else 0)

    def _body(self) -> Iterator[Arc[Reason]]:
        branch, length = self.branch, self._issue(self.branch)
        top, end = Reason("the loop branch"), Reason("the last instruction before the branch")
        yield branch, branch, length, 1, top
        for atom in self.atoms[:-1]:
            yield branch, atom, length, 1 + self.loop.atoms[atom].max_lead, top
            yield atom, branch, self._issue(atom), 0, end
        if self.loop.opens_with_wait:
            reason = _by_rule("the loop branch and the wait for the first operands", Rule.OPERAND)
            for mfma in self.on_unit(Unit.MFMA):
                yield branch, mfma, length + self.machine.issue.slot, 1, reason

    def _rules(self) -> Iterator[Arc[Reason]]:
        for edge in self.edges:
            source = self.loop.atoms[edge.source]
            if edge.guard is Guard.ORDER:
                reason = _by_rule(f"issuing {source.stream}", edge.rule)
                yield edge.source, edge.target, source.cost.issue, edge.distance, reason
                continue
            delay = self.machine.pipe(source.cost.unit).latency + self._guard_time(edge)
            guard = "a wait" if edge.guard is Guard.WAIT else "a wait and a barrier"
            reason = _by_rule(f"the latency of {source.stream}, then {guard}", edge.rule)
            yield self.served(edge.source), edge.target, delay, edge.distance, reason
            if self.loop.binds_on_entry(edge):
                delay = self._issue(self.branch) + self._guard_time(edge)
                yield self.branch, edge.target, delay, 1, _by_rule(f"the loop branch, then {guard}", edge.rule)

    def _matrix_pipe(self) -> Iterator[Arc[Reason]]:
        mfmas = self.on_unit(Unit.MFMA)
        reason = Reason("MFMAs", "MFMAs keep their order", frozenset({Premise.MATRIX_PIPE.value}))
        for earlier, later in pairwise([*mfmas, *mfmas[:1]]):
            yield earlier, later, self.loop.atoms[earlier].cost.service, int(later == mfmas[0]), reason

    def _memory_pipes(self) -> Iterator[Arc[Reason]]:
        atoms, in_order = self.loop.atoms, str(Rule.STREAM_ORDER)
        for unit in MEMORY_UNITS:
            pipe = frozenset({PIPES[unit].value})
            following = self._following(unit)
            for access in self.on_unit(unit):
                stream = atoms[access].stream
                yield access, self.served(access), atoms[access].cost.service, 0, Reason(f"serving {stream}")
                for later, rules in following[access]:
                    reason = Reason(f"serving {atoms[later].stream}", in_order, pipe | rules)
                    yield self.served(access), self.served(later), atoms[later].cost.service, 0, reason
                later, rules = access, pipe
                for _ in range(self.machine.pipe(unit).queue):
                    if not following[later]:
                        break
                    later, rules = following[later][0][0], rules | following[later][0][1]
                else:
                    yield self.served(access), later, 0, 0, Reason(f"serving {stream}", in_order, rules)

    def _following(self, unit: Unit) -> dict[int, list[tuple[int, Premises]]]:
        """Per access, the next ones on its pipe that must issue after it, and by which rules."""
        atoms = self.loop.atoms
        successors: dict[int, list[Edge]] = {}
        for edge in self.edges:
            if edge.guard is Guard.ORDER and edge.distance == 0:
                successors.setdefault(edge.source, []).append(edge)
        following: dict[int, list[tuple[int, Premises]]] = {}
        for access in self.on_unit(unit):
            following[access] = []
            frontier: list[tuple[int, Premises]] = [(access, frozenset())]
            seen = {access}
            for atom, rules in frontier:
                for edge in successors.get(atom, ()):
                    # Fanning out through a pointer increment would give a quadratic number of arcs.
                    if edge.target not in seen and edge.rule is not Rule.POINTER:
                        seen.add(edge.target)
                        reached = following[access] if atoms[edge.target].cost.unit is unit else frontier
                        reached.append((edge.target, rules | {of_rule(edge.rule)}))
        return following

    def _pins(self) -> Iterator[Arc[Reason]]:
        for pin in self.loop.pins:
            after, before = self.loop.slot_bounds[pin.first][0], self.loop.slot_bounds[pin.last][1]
            reason = Reason(f"the pin on {pin.name}", pin_text(pin), frozenset({of_pin(pin)}))
            for atom in (atom for atom in pin.atoms if self.loop.atoms[atom].required):
                if after is not None:
                    yield after, atom, self._issue(after), self.loop.atoms[atom].max_lead, reason
                if before is not None:
                    yield atom, before, self._issue(atom), 0, reason
