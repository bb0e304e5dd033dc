"""What a family's schedules can express, as the solver needs to know it.

A form cuts the loop body into stations. An MFMA closes each, so a station is a gap; a gap that needs several fences
has further stations that nothing closes. Inside a station, atoms issue by rank. So does its fence, which may hold a
wait on reads, a wait on loads and then a barrier.
"""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from fractions import Fraction
from functools import cached_property
from typing import Generic, Self, TypeVar

from synth.loop.graph import Edge, Guard, Loop
from synth.loop.instruction import MEMORY_UNITS, SCALAR_UNITS, Cost, Unit
from synth.loop.machine import Machine
from synth.loop.plan import Cover, Plan

Schedule = TypeVar("Schedule")
Windows = list[tuple[int, int]]


class Form(ABC, Generic[Schedule]):
    # Whether one instruction can wait on both counters.
    joint_waits = True
    # Whether the streams and the fence have one order in all stations, which the schedule chooses.
    ranks_by_stream = False
    # Of plans with equal cycles, that of the form with the least drawback wins.
    drawback = 0
    # VGPRs for the Loop's lifetimes.
    operand_budget = 0

    def __init__(self, loop: Loop, machine: Machine, closers: Sequence[int | None], order: Sequence[int] = ()) -> None:
        """`closers` has the atom that closes each station, if any, and ends with the branch. `order` gives ranks."""
        self.loop, self.machine, self.closers = loop, machine, closers
        self.station_count = count = len(closers)
        self.movable = sorted(set(range(len(loop.atoms))).difference(closers))
        # Per atom: its first and last station.
        self.windows: Windows = [(0, count - 1)] * len(loop.atoms)
        for station, closer in enumerate(closers):
            if closer is not None:
                self.windows[closer] = (station, station)
        # For some atoms: the only stations of the body that they may take.
        self.allowed: dict[int, Collection[int]] = {}
        # The first station of each slot. A pin names slots, and a lifetime holds its registers for whole slots.
        self.slot_starts: Sequence[int] = range(count)
        self.rank_as(order or self._order_by_dependence())

    @abstractmethod
    def schedules(self, plan: Plan) -> Iterator[Schedule]:
        """A safe plan in the family's own form: the spelling to prefer first, then plainer ones."""

    def wider(self) -> Self | None:
        """A form with the same stations and wider windows, in which CP-SAT may go on from this one's best plan."""
        return None

    def largest_count(self, unit: Unit) -> int:
        """How many accesses a wait on this counter can leave in flight."""
        return self.machine.pipe(unit).max_count

    def awaits_before(self, unit: Unit, station: int) -> int | None:
        """Any wait at `station` retires all accesses before the station returned, whether they are needed or not."""
        return None

    def counts_before(self, unit: Unit, station: int) -> int | None:
        """A wait at `station` that needs an access from the station returned or a later one retires all accesses."""
        return None

    def follows_its_loads(self, station: int) -> bool:
        """Whether a wait here also retires all accesses if it needs the last one before `counts_before`."""
        return False

    def counts(
        self, plan: Plan, covers: Sequence[Cover], unit: Unit, loosest: Mapping[int, int]
    ) -> Mapping[int, int] | None:
        """The count of the wait at each station, given the loosest that is safe. None if the form cannot say it."""
        return {station: min(left, self.largest_count(unit)) for station, left in loosest.items()}

    def takes_nops(self, atom: int) -> bool:
        """Whether nops may stand directly before this atom, to make up wait states."""
        return False

    def provides_states(self, edge: Edge, atom: int, laps: int) -> bool:
        """Whether an atom between an edge's ends, `laps` bodies after its source, counts as a wait state."""
        return True

    def _order_by_dependence(self) -> list[int]:
        """Scalars as early as the edges allow, since the slot after an MFMA takes nothing else; then loads."""
        import networkx as nx

        def urgency(atom: int) -> tuple[bool, bool, int]:
            unit = self.loop.atoms[atom].cost.unit
            return unit not in SCALAR_UNITS, unit is not Unit.LOAD, atom

        # Atoms that stay together have neighbouring ranks, so the first of them stands for all.
        runs = nx.DiGraph(edge[:2] for edge in self.loop.edges if edge.together or edge.adjacent)
        head = {atom: min(run) for run in nx.weakly_connected_components(runs) for atom in run}
        heads = nx.relabel_nodes(self.loop.precedence.subgraph(self.movable), head)
        heads.remove_edges_from(list(nx.selfloop_edges(heads)))
        turn = {atom: index for index, atom in enumerate(nx.lexicographical_topological_sort(heads, key=urgency))}
        return sorted(self.movable, key=lambda atom: turn[head.get(atom, atom)])

    def rank_as(self, order: Sequence[int], before_fence: int = 0) -> None:
        """Movable atoms issue in this `order` inside a station, the first `before_fence` of them before its fence."""
        self.ranks = [2 * len(order)] * len(self.loop.atoms)
        for rank, atom in enumerate(order):
            self.ranks[atom] = 2 * rank
        self.fence_rank = 2 * before_fence - 1
        for stale in ("spacings", "room"):
            self.__dict__.pop(stale, None)

    def reranked(self, order: Sequence[int], before_fence: int) -> Self:
        other = copy(self)
        other.rank_as(order, before_fence)
        return other

    def confine(self, atom: int, stations: Collection[int]) -> None:
        self.allowed[atom] = set(stations).intersection(self.allowed.get(atom, stations))

    def apply_pins(self) -> None:
        first_slot, ends = min(self.loop.slot_bounds), [*self.slot_starts, self.station_count]
        for pin in self.loop.pins:
            for atom in pin.atoms:
                self.confine(atom, range(ends[pin.first - first_slot], ends[pin.last - first_slot + 1]))

    @cached_property
    def accesses(self) -> dict[Unit, list[int]]:
        return {unit: self.loop.on_unit(unit) for unit in MEMORY_UNITS}

    @cached_property
    def guarded_edges(self) -> list[Edge]:
        return [edge for edge in self.loop.edges if edge.guard is not Guard.ORDER]

    @cached_property
    def spaced_edges(self) -> list[Edge]:
        """The edges that say how many instructions lie between their ends."""
        return [edge for edge in self.loop.edges if edge.states or edge.adjacent]

    @cached_property
    def own_barriers(self) -> int:
        """Those that are atoms of the Loop, and no part of a fence."""
        return len(self.loop.on_unit(Unit.BARRIER))

    def costs_on(self, machine: Machine) -> list[Cost]:
        """Per atom, on the form's machine or at one of its corners."""
        costs = {cost: self.machine.cost_on(cost, machine) for cost in {atom.cost for atom in self.loop.atoms}}
        return [costs[atom.cost] for atom in self.loop.atoms]

    def least_period(self, machine: Machine) -> Fraction:
        """The work of the busiest pipe, or of the port."""
        costs = self.costs_on(machine)
        pipes = (sum(cost.service for cost in costs if cost.unit is unit) for unit in (Unit.MFMA, *MEMORY_UNITS))
        return Fraction(max(*pipes, sum(cost.issue for cost in costs)))

    def slot_of(self, station: int) -> int:
        """Counted like the station, so it is negative in an earlier body."""
        lap, own = divmod(station, self.station_count)
        return lap * len(self.slot_starts) + bisect_right(self.slot_starts, own) - 1

    def start_of(self, slot: int) -> int:
        lap, own = divmod(slot, len(self.slot_starts))
        return lap * self.station_count + self.slot_starts[own]

    def to_fence(self, atom: int) -> int:
        """The fewest stations from an atom to a fence that follows it."""
        return int(self.ranks[atom] > self.fence_rank)

    def from_fence(self, atom: int) -> int:
        return 1 - self.to_fence(atom)

    def separation(self, edge: Edge) -> int:
        """The fewest stations from an edge's source to its target."""
        if edge.guard is not Guard.ORDER:
            return max(edge.separation, self.to_fence(edge.source) + self.from_fence(edge.target))
        return max(edge.separation, int(self.ranks[edge.target] <= self.ranks[edge.source]))

    @cached_property
    def spacings(self) -> list[tuple[int, int, int]]:
        """Each edge as (a, b, gap), meaning station[b] >= station[a] + gap."""
        gaps: dict[tuple[int, int], int] = {}
        # In topological order, one sweep carries a change along a whole chain.
        for atom in self.loop.topological_order:
            for edge in self.loop.edges_from(atom):
                found = {(atom, edge.target): self.separation(edge) - edge.distance * self.station_count}
                if edge.together or edge.adjacent:
                    found[edge.target, atom] = 0 if edge.together else -1
                gaps |= {pair: max(gap, gaps.get(pair, gap)) for pair, gap in found.items()}
        return [(a, b, gap) for (a, b), gap in gaps.items()]

    def issue_order(self, plan: Plan, atoms: Sequence[int]) -> list[int]:
        """`atoms` as the body issues them."""
        stations, count, ranks = plan.stations, self.station_count, self.ranks
        return sorted(atoms, key=lambda atom: (stations[atom] % count, ranks[atom]))

    def allows(self, atom: int, station: int) -> bool:
        first, last = self.windows[atom]
        return first <= station <= last and (
            atom not in self.allowed or station % self.station_count in self.allowed[atom]
        )

    def tightened(self, windows: Sequence[tuple[int, int]]) -> Windows | None:
        """`windows` less the stations that the edges and pins rule out, or None if one is left empty."""
        firsts, lasts = (list(ends) for ends in zip(*windows, strict=True))
        count, changed = self.station_count, True
        while changed:
            changed = False
            for atom, allowed in self.allowed.items():
                while firsts[atom] <= lasts[atom] and firsts[atom] % count not in allowed:
                    firsts[atom] += 1
                while firsts[atom] <= lasts[atom] and lasts[atom] % count not in allowed:
                    lasts[atom] -= 1
            for a, b, gap in self.spacings:
                if firsts[a] + gap > firsts[b]:
                    firsts[b], changed = firsts[a] + gap, True
            for a, b, gap in reversed(self.spacings):
                if lasts[b] - gap < lasts[a]:
                    lasts[a], changed = lasts[b] - gap, True
            if any(first > last for first, last in zip(firsts, lasts, strict=True)):
                return None
        return list(zip(firsts, lasts, strict=True))

    @cached_property
    def room(self) -> Windows | None:
        """The form's own windows, tightened."""
        return self.tightened(self.windows)
