"""The edges between memory accesses, barriers and exits. Without addresses, the original is the authority on them."""

from bisect import bisect_left
from collections.abc import Collection, Hashable, Iterator, Mapping
from enum import Flag, auto
from itertools import pairwise

from synth.families.assembly.body import NOTHING, Body
from synth.families.assembly.in_flight import returns_in_order
from synth.families.assembly.statement import Statement
from synth.loop.graph import Edge, Guard, Rule
from synth.loop.instruction import MEMORY_UNITS, Instruction, Kind, Unit

_COHERENT = frozenset({"sc0", "sc1", "glc"})


class _Does(Flag):
    READ = auto()  # from LDS
    WRITE = auto()  # to LDS
    FILL = auto()  # from global memory into LDS
    LOAD = auto()  # into registers, of what a store or another wave may have written
    PLAIN_LOAD = auto()
    STORE = auto()
    SHUFFLE = auto()  # it raises the counter of LDS, and touches no memory
    BARRIER = auto()


_NOTHING, _ANYTHING = _Does(0), ~_Does(0)
_SHARED = ~(_Does.PLAIN_LOAD | _Does.SHUFFLE)
# Per kind: the earlier kinds that it stays behind, and those that it still awaits where the original has.
_FOLLOWS = {
    _Does.READ: _Does.WRITE | _Does.BARRIER,
    _Does.WRITE: _Does.READ | _Does.WRITE | _Does.FILL | _Does.BARRIER,
    _Does.FILL: _Does.READ | _Does.WRITE | _Does.STORE | _Does.BARRIER,
    _Does.LOAD: _Does.STORE | _Does.BARRIER,
    _Does.STORE: _Does.FILL | _Does.LOAD | _Does.STORE | _Does.BARRIER,
    _Does.BARRIER: _SHARED,
}
_AWAITS = {
    _Does.READ: _Does.FILL,
    _Does.WRITE: _Does.FILL,
    _Does.FILL: _Does.READ | _Does.WRITE | _Does.FILL | _Does.STORE,
    _Does.LOAD: _Does.STORE,
    _Does.PLAIN_LOAD: _Does.STORE,
    _Does.STORE: _Does.FILL | _Does.LOAD | _Does.STORE,
    _Does.BARRIER: _SHARED,
}


class MemoryEdges:
    """`instructions` has each atom with its values numbered, in an order that is a schedule.

    Edges `in_full` include those that the search has no need of, since it keeps the order of the loads.
    """

    def __init__(self, body: Body, instructions: Mapping[int, Instruction], *, in_full: bool) -> None:
        self._in_full = in_full
        self._body, self._instructions, self._all = body, instructions, body.kernel.statements
        # The loop's first barrier may publish another wave's earlier store, and its last hold back a later one.
        near = (number for number in body.loop.neighbours if not self._all[number].opcode.startswith("scratch_"))
        met = (self._all[number] for number in (*body.loop.members, *near))
        self._has_stores = any(one.kind is Kind.GW or not one.known for one in met)
        self._does = [self._kind_of(statement) for statement in body.statements]
        # Per counter: how many of an iteration's last accesses stand for those that the loop is entered with.
        self._stand_ins = dict.fromkeys(MEMORY_UNITS, 0)

    def edges(self) -> list[Edge]:
        edges = [*self._kept_order(), *self._twins()]
        if not self._body.keeps_waits:
            edges += [*self._kept_waits(), *self._uses_of_what_is_in_flight()]
        return [*edges, *self._order_on_the_counters()]

    def _kind_of(self, statement: Statement) -> _Does:
        if statement.unit is Unit.BARRIER:
            return _Does.BARRIER
        if "into-lds" in statement.traits:
            return _Does.FILL
        if statement.kind is Kind.GR and not self._has_stores and _COHERENT.isdisjoint(statement.text.split()):
            return _Does.PLAIN_LOAD
        if statement.kind is Kind.GR or "scalar-load" in statement.traits:
            return _Does.LOAD
        other = _Does.SHUFFLE if statement.unit in MEMORY_UNITS else _NOTHING
        return {Kind.LR: _Does.READ, Kind.LW: _Does.WRITE, Kind.GW: _Does.STORE}.get(statement.kind, other)

    def _kept_order(self) -> Iterator[Edge]:
        """Each access stays between its barriers, and behind those that may touch the same memory."""
        earlier: list[int] = []
        # Per atom, a set of bits: those that the edges so far put before it.
        before: dict[int, int] = {}
        for atom, does in enumerate(self._does):
            if does in _FOLLOWS:
                before[atom] = 0
                for other in reversed(earlier):
                    if self._does[other] in _FOLLOWS[does] and not before[atom] >> other & 1:
                        before[atom] |= before[other] | 1 << other
                        yield Edge(other, atom, _rule_between(does, self._does[other]))
                earlier = [atom] if does is _Does.BARRIER else [*earlier, atom]

    def _twins(self) -> Iterator[Edge]:
        """Two reads of one address need not bring the same, and only their order tells them apart."""
        latest: dict[Hashable, int] = {}
        for atom in self._body.accesses[Unit.READ]:
            statement = self._body.statements[atom]
            key = statement.opcode, statement.text[statement.operands[-1].end :], self._instructions[atom].uses
            if key in latest:
                yield Edge(latest[key], atom, Rule.STREAM_ORDER, required=False)
            latest[key] = atom

    def _kept_waits(self) -> Iterator[Edge]:
        """What the original has awaited by a barrier, by an access that may touch the same memory, or by an exit."""
        body = self._body
        for unit in MEMORY_UNITS:
            # Per kind that keeps its order: the serials below this are awaited before an earlier one of that kind.
            settled = dict.fromkeys(_Does, NOTHING)
            by_exit = NOTHING
            for atom, does in enumerate(self._does):
                end = body.awaited[atom][unit]
                if does in _AWAITS:
                    serials = range(settled[does], end)
                    yield from self._awaiting(atom, unit, serials, _AWAITS[does], _rule_between(does))
                    if does is _Does.BARRIER:
                        settled |= dict.fromkeys(_FOLLOWS, end)
                    elif does not in _Does.READ | _Does.LOAD:
                        settled[does] = end
                if atom in body.block_ends:
                    edges = self._awaiting(atom, unit, range(by_exit, end), _ANYTHING, Rule.IN_FLIGHT)
                    yield from (edge._replace(required=False) for edge in edges)
                    by_exit = end

    def _awaiting(self, atom: int, unit: Unit, serials: range, kinds: _Does, rule: Rule) -> Iterator[Edge]:
        accesses = self._body.accesses[unit]
        earliest = serials.stop - len(accesses) if self._in_full else 0
        sources = [
            Edge(access, atom, rule, Guard.WAIT, -(serial // len(accesses)))
            for serial in range(max(serials.start, earliest), serials.stop)
            if self._does[access := accesses[serial % len(accesses)]] in kinds
        ]
        yield from sources[-1:] if unit is Unit.LOAD and not self._in_full else sources
        older = [
            -1 - age.younger
            for access, age in self._body.at_head.items()
            if access.counter is unit and self._kind_of(self._all[access.statement]) in kinds
        ]
        # On some way into the loop, such an access may be older than it is at the least.
        if older and not sources and (serial := min(max(older), serials.stop - 1)) >= serials.start:
            yield from self._from_earlier(unit, serial, atom, rule)

    def _uses_of_what_is_in_flight(self) -> Iterator[Edge]:
        for (number, unit), age in self._body.at_head.items():
            if returns_in_order(access := self._all[number]):
                for atom in self._first_to_touch(access.writes, unit):
                    yield from self._from_earlier(unit, -1 - age.younger, atom, Rule.OPERAND)

    def _first_to_touch(self, registers: Collection[str], unit: Unit) -> Iterator[int]:
        """A later access of the same pipe lands on top without a wait, and the first MFMA stands for the others."""
        left, has_mfma = set(registers), False
        for atom, instruction in self._instructions.items():
            if not left:
                return
            is_mfma, written = instruction.cost.unit is Unit.MFMA, {value.register for value in instruction.writes}
            reads = any(value.register in left for value in instruction.uses)
            if (reads or (left & written and instruction.counter is not unit)) and not (is_mfma and has_mfma):
                has_mfma |= is_mfma
                yield atom
            left -= written

    def _from_earlier(self, unit: Unit, serial: int, atom: int, rule: Rule) -> Iterator[Edge]:
        """A count retires by position, so the loop's own access in that position stands for the prologue's."""
        if accesses := self._body.accesses[unit]:
            laps, index = divmod(serial, len(accesses))
            self._stand_ins[unit] = max(self._stand_ins[unit], -serial)
            on_entry = unit in self._body.busy_on_entry
            yield Edge(accesses[index], atom, rule, Guard.WAIT, -laps, required=False, on_entry=on_entry)

    def _order_on_the_counters(self) -> Iterator[Edge]:
        """Loads keep their order. So do the accesses to LDS that other code counts on: those in flight at an exit."""
        body = self._body
        reads = body.accesses[Unit.READ]
        scalar_loads = [atom for atom, one in enumerate(body.statements) if "scalar-load" in one.traits]
        pairs = {*pairwise(body.accesses[Unit.LOAD]), *pairwise(scalar_loads)}
        for end in body.block_ends:
            issued = bisect_left(reads, end + 1)
            first = 0 if body.keeps_waits else body.awaited[end][Unit.READ]
            if end == body.block_ends[-1]:
                first = min(first, issued - self._stand_ins[Unit.READ])
            last_ones = reads[max(first, 0) : issued]
            pairs |= {*pairwise(last_ones), *((read, one) for one in last_ones[:1] for read in reads if read < one)}
        return (Edge(*pair, Rule.STREAM_ORDER, required=False) for pair in sorted(pairs))


def _rule_between(*kinds: _Does) -> Rule:
    return Rule.BARRIER if _Does.BARRIER in kinds else Rule.MEMORY_ORDER
