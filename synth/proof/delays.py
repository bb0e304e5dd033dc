"""The least delays between events that hold in every schedule of a Loop, under some of the premises."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import cache
from typing import NamedTuple, Self

from synth.loop.circuits import Arc
from synth.loop.graph import Atom, Edge, Guard, Loop, Rule, descendants_in
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, SCALAR_UNITS, Unit
from synth.loop.machine import Machine
from synth.proof.premises import PIPES, Premise, Premises, of_edge, of_pin, of_rule, pin_text

_GUARDS = {Guard.WAIT: "a wait", Guard.WAIT_BARRIER: "a wait and a barrier"}


class Reason(NamedTuple):
    """An arc in words: what takes its time, and why its ends keep their order."""

    delay: str
    rule: str = ""
    premises: Premises = frozenset()
    # The amounts that make up its time, where `delay` does not say enough.
    parts: tuple[tuple[str, int], ...] = ()


def _by_edge(delay: str, edge: Edge, *more: Premise) -> Reason:
    return Reason(delay, str(edge.rule), of_edge(edge).union(premise.value for premise in more))


class Delays:
    """Event i is the issue of atom i, and `served(i)` the end of its service if it is a read or a load.

    Then come a barrier, which has arcs only when a caller adds them, and the moment at which each pipe has `emptied`
    of one body's accesses.
    """

    def __init__(self, loop: Loop, machine: Machine, premises: Premises) -> None:
        self.loop, self.machine, self.premises = loop, machine, premises
        self.atoms = [index for index, atom in enumerate(loop.atoms) if atom.required]
        self.branch, self.barrier = len(loop.atoms) - 1, 2 * len(loop.atoms)
        self.emptied = {unit: event for event, unit in enumerate(MEMORY_UNITS, self.barrier + 1)}
        self.size = self.barrier + 1 + len(self.emptied)
        self._kept = [
            edge
            for edge in loop.edges
            if (edge.required or edge.conventional)
            and loop.atoms[edge.source].required
            and loop.atoms[edge.target].required
        ]
        self.edges = [edge for edge in self._kept if of_edge(edge) <= premises]
        self._followers = {unit: self._following(unit) for unit in MEMORY_UNITS}
        position = {atom: 2 * index for index, atom in enumerate(loop.topological_order)}
        position |= {self.served(atom): place + 1 for atom, place in position.items()}
        position |= {event: event for event in self.emptied.values()}
        arcs = [*self._body(), *self._rules(), *self._matrix_pipe(), *self._memory_pipes(), *self._pins()]
        arcs += self._relays()
        self.arcs = sorted((arc for arc in arcs if arc[4].premises <= premises), key=lambda arc: position[arc[1]])

    def served(self, atom: int) -> int:
        return atom + len(self.loop.atoms)

    def name(self, event: int) -> str:
        if event >= self.barrier:
            return ("the barrier", *(f"all {unit}s served" for unit in self.emptied))[event - self.barrier]
        is_service, atom = divmod(event, len(self.loop.atoms))
        return self.loop.atoms[atom].name + (" served" if is_service else "")

    def on_unit(self, *units: Unit) -> list[int]:
        return [atom for atom in self.atoms if self.loop.atoms[atom].cost.unit in units]

    def with_arcs(self, arcs: list[Arc[Reason]]) -> Self:
        other = copy(self)
        other.arcs = self.arcs + arcs
        return other

    def barrier_laps(self, edge: Edge) -> range:
        """The bodies that may hold an edge's barrier, counted from its source's own iteration."""
        first = edge.distance if self.loop.binds_on_entry(edge) else -self.loop.atoms[edge.source].max_lead
        return range(first, edge.distance + 1)

    def barrier_edges(self) -> list[Edge]:
        """Those that need a barrier, without any that the barrier of another is sure to serve."""
        import networkx as nx

        order: nx.DiGraph[int] = nx.DiGraph()
        order.add_nodes_from(range(len(self.loop.atoms)))
        order.add_edges_from(edge[:2] for edge in self.edges if not edge.distance)
        later, atoms = descendants_in(order), self.loop.atoms

        def implies(edge: Edge, other: Edge) -> bool:
            pairs = ((other.source, edge.source), (edge.target, other.target))
            return (
                all(a == b or later[a] >> b & 1 for a, b in pairs)
                and edge.distance <= other.distance
                and atoms[edge.source].cost.unit is atoms[other.source].cost.unit
                and ((edge.distance == other.distance and edge.on_entry) or not other.on_entry)
            )

        kept: list[Edge] = []
        for edge in (edge for edge in self.edges if edge.guard is Guard.WAIT_BARRIER):
            if not any(implies(other, edge) for other in kept):
                kept = [*(other for other in kept if not implies(edge, other)), edge]
        return kept

    def _issue(self, atom: int) -> int:
        return self.loop.atoms[atom].cost.issue

    def _guard_time(self, edge: Edge) -> int:
        """From the start of the wait to the target."""
        port = self.machine.issue
        if edge.guard is Guard.WAIT:
            return port.slot
        return (
            port.slot + port.barrier + port.load_after_barrier * (self.loop.atoms[edge.target].cost.unit is Unit.LOAD)
        )

    def _awaiting(self, source: Atom, edge: Edge) -> tuple[str, int]:
        """From the end of a guarded edge's service to its target."""
        cycles = self.machine.pipe(source.cost.unit).latency + self._guard_time(edge)
        return f"the latency of {source.stream}, then {_GUARDS[edge.guard]}", cycles

    def _body(self) -> Iterator[Arc[Reason]]:
        branch, length = self.branch, self._issue(self.branch)
        top, end = Reason("the loop branch"), Reason("the last instruction before the branch")
        yield branch, branch, length, 1, top
        for atom in self.atoms[:-1]:
            yield branch, atom, length, 1 + self.loop.atoms[atom].max_lead, top
            yield atom, branch, self._issue(atom), 0, end
        if self.loop.opens_with_wait:
            reason = Reason(
                "the loop branch and the wait for the first operands", "", frozenset({of_rule(Rule.OPERAND)})
            )
            for mfma in self.on_unit(Unit.MFMA):
                yield branch, mfma, length + self.machine.issue.slot, 1, reason
        for atom, demand in self.loop.head_starts.items():
            parts = ((top.delay, length), *demand.terms)
            yield branch, atom, length + demand.total, 1, Reason("", "", frozenset({of_rule(Rule.START_UP)}), parts)

    def _rules(self) -> Iterator[Arc[Reason]]:
        atoms, hold = self.loop.atoms, self.machine.mfma_hold
        # The quickest way to fill a wait state.
        rates = (atom.cost.issue // atom.instruction.states for atom in atoms if atom.instruction.states)
        per_state = min(self.machine.issue.slot, *rates)
        for edge in self.edges:
            source = atoms[edge.source]
            if edge.guard is Guard.ORDER:
                reason = _by_edge(f"issuing {source.stream}" + " and its wait states" * bool(edge.states), edge)
                yield edge.source, edge.target, source.cost.issue + edge.states * per_state, edge.distance, reason
                is_held = source.cost.unit in MATRIX_UNITS and atoms[edge.target].cost.unit not in SCALAR_UNITS
                if is_held and not (edge.distance or source.max_lead):
                    reason = _by_edge(f"issuing {source.stream}", edge, Premise.ISSUE_PORT)
                    yield edge.source, edge.target, hold, 0, reason
                continue
            text, delay = self._awaiting(source, edge)
            yield self.served(edge.source), edge.target, delay, edge.distance, _by_edge(text, edge)
            if self.loop.binds_on_entry(edge):
                delay = self._issue(self.branch) + self._guard_time(edge)
                yield self.branch, edge.target, delay, 1, _by_edge(f"the loop branch, then {_GUARDS[edge.guard]}", edge)

    def _matrix_pipe(self) -> Iterator[Arc[Reason]]:
        atoms, mfmas = self.loop.atoms, self.on_unit(Unit.MFMA)
        reason = Reason("MFMAs", "MFMAs keep their order", frozenset({Premise.MATRIX_PIPE.value}))
        by_convention = reason._replace(premises=reason.premises | {Premise.CONVENTION.value})
        for edge in self._kept:
            if atoms[edge.source].cost.unit is atoms[edge.target].cost.unit is Unit.MFMA and not edge.distance:
                why = by_convention if edge.conventional else reason
                yield edge.source, edge.target, atoms[edge.source].cost.service, 0, why
        if mfmas:
            yield mfmas[-1], mfmas[0], atoms[mfmas[-1]].cost.service, 1, reason

    def _memory_pipes(self) -> Iterator[Arc[Reason]]:
        atoms, in_order = self.loop.atoms, str(Rule.STREAM_ORDER)
        for unit in MEMORY_UNITS:
            pipe = frozenset({PIPES[unit].value})
            following = self._followers[unit]
            for access in self.on_unit(unit):
                stream = atoms[access].stream
                yield access, self.served(access), atoms[access].cost.service, 0, Reason(f"serving {stream}")
                # A body's accesses queue behind those of the body before it.
                turn, laps = Reason(f"serving {stream}", "", pipe), 1 + atoms[access].max_lead
                yield self.served(access), self.emptied[unit], 0, 0, turn
                yield self.emptied[unit], self.served(access), atoms[access].cost.service, laps, turn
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

    def _relays(self) -> Iterator[Arc[Reason]]:
        """Accesses that all await one event, and that another awaits, take their turns in the pipe in any order."""
        atoms, leaving = self.loop.atoms, defaultdict(list)
        guarded = [edge for edge in self.edges if edge.guard is not Guard.ORDER]
        for edge in guarded:
            leaving[edge.source].append(edge)
        # An access that nothing waits for by name is awaited with the next of its pipe.
        via: dict[int, Premises] = defaultdict(frozenset)
        for following in self._followers.values():
            for access, later in reversed(following.items()):
                if later and all(edge.guard is not Guard.WAIT for edge in leaving[access]):
                    leaving[access] += [edge for edge in leaving[later[0][0]] if edge.guard is Guard.WAIT]
                    via[access] = later[0][1] | via[later[0][0]]
        fans: dict[tuple[Edge, Unit], set[int]] = defaultdict(set)
        for edge in guarded:
            fans[edge._replace(target=self.branch), atoms[edge.target].cost.unit].add(edge.target)
        relays: dict[tuple[Edge, Edge, Unit], set[int]] = defaultdict(set)
        for (edge, unit), targets in fans.items():
            for access in sorted(targets) if len(targets) > 1 else ():
                for onward in leaving[access]:
                    relays[edge, onward._replace(source=self.branch), unit].add(access)
        for (edge, onward, unit), members in relays.items():
            if len(members) > 1:
                source, first = atoms[edge.source], atoms[min(members)]
                parts = (
                    self._awaiting(source, edge._replace(target=min(members))),
                    (f"serving {len(members)} of {first.stream}", sum(atoms[one].cost.service for one in members)),
                    self._awaiting(first, onward),
                )
                premises = of_edge(edge).union(of_edge(onward), [PIPES[unit].value], *(via[one] for one in members))
                reason = Reason("", str(edge.rule), premises, parts)
                cycles, laps = sum(amount for _, amount in parts), edge.distance + onward.distance
                yield self.served(edge.source), onward.target, cycles, laps, reason

    def _following(self, unit: Unit) -> dict[int, list[tuple[int, Premises]]]:
        """Per access, the next ones on its pipe that must issue after it, and by which rules."""
        atoms = self.loop.atoms
        ordering = {edge for edge in self.edges if edge.guard is Guard.ORDER and edge.distance == 0}
        leaving = cache(lambda atom: [edge for edge in self.loop.edges_from(atom) if edge in ordering])
        following: dict[int, list[tuple[int, Premises]]] = {}
        for access in self.on_unit(unit):
            following[access] = []
            frontier: list[tuple[int, Premises]] = [(access, frozenset())]
            seen = {access}
            for atom, rules in frontier:
                for edge in leaving(atom):
                    # Fanning out through a pointer increment would give a quadratic number of arcs.
                    if edge.target not in seen and edge.rule is not Rule.POINTER:
                        seen.add(edge.target)
                        reached = following[access] if atoms[edge.target].cost.unit is unit else frontier
                        reached.append((edge.target, rules | of_edge(edge)))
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
