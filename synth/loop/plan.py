"""A schedule in terms that both families share, and what a family's form tells the solver.

A form cuts the loop body into stations. Each opens with a fence, which may hold a wait on reads, a wait on loads
and then a barrier; its atoms follow. CMS has a station per gap between MFMAs, the paths form four per slot.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

from synth.loop.graph import Edge, Guard, Loop
from synth.loop.instruction import MEMORY_UNITS, Instruction, Unit
from synth.loop.machine import Machine

Schedule = TypeVar("Schedule")


@dataclass(frozen=True)
class Plan:
    # Per atom. A negative station lies in an earlier iteration's body.
    stations: tuple[int, ...]
    read_waits: frozenset[int] = frozenset()
    load_waits: frozenset[int] = frozenset()
    barriers: frozenset[int] = frozenset()
    # Choices that only the form understands, such as how a slot's chains are joined.
    styles: tuple[int, ...] = ()

    @property
    def fences_in_use(self) -> frozenset[int]:
        """The stations that open with a wait or a barrier."""
        return self.read_waits | self.load_waits | self.barriers

    def waits(self, unit: Unit) -> frozenset[int]:
        return self.read_waits if unit is Unit.READ else self.load_waits

    def restyled(self, index: int, style: int) -> "Plan":
        return replace(self, styles=(*self.styles[:index], style, *self.styles[index + 1 :]))


class Form(ABC, Generic[Schedule]):
    """A Loop, and the limits that an output form puts on its schedules."""

    loop: Loop
    machine: Machine
    station_count: int
    # Per atom: its first and last station, and its place among the atoms of one station.
    windows: Sequence[tuple[int, int]]
    ranks: Sequence[int]
    # Per atom: the stations of the body that a pin leaves it.
    pinned: dict[int, range]
    # The stations whose fence may be used.
    fences: frozenset[int]
    # Whether one instruction can wait on both counters.
    joint_waits: bool
    # The length of a plan's `styles`.
    style_count = 0

    @abstractmethod
    def largest_count(self, unit: Unit) -> int:
        """How many accesses a wait on this unit's counter can leave in flight."""

    @abstractmethod
    def body(self, plan: Plan) -> list[Instruction] | None:
        """The instructions that the plan lowers to, or None if the form cannot express it."""

    @abstractmethod
    def schedules(self, plan: Plan) -> Iterator[Schedule]:
        """The plan in the family's own form: the spelling to prefer first, then plainer ones."""

    def fits_registers(self, plan: Plan) -> bool:
        return True

    def drawback(self, plan: Plan) -> int:
        """A cost that decides between plans of equal cycles."""
        return 0

    @cached_property
    def accesses(self) -> dict[Unit, list[int]]:
        return {unit: self.loop.on_unit(unit) for unit in MEMORY_UNITS}

    @cached_property
    def guarded_edges(self) -> list[Edge]:
        return [edge for edge in self.loop.edges if edge.guard is not Guard.ORDER]

    def earliest_fence(self, edge: Edge) -> int | None:
        """The first station that may guard an edge, if what precedes the loop rules out earlier ones."""
        return edge.distance * self.station_count if edge.on_entry else None

    def separation(self, edge: Edge) -> int:
        """The fewest stations from an edge's source to its target."""
        if edge.guard is not Guard.ORDER:
            return max(edge.separation, 1)
        against_the_ranks = edge.distance == 0 and self.ranks[edge.target] < self.ranks[edge.source]
        return max(edge.separation, int(against_the_ranks))

    @cached_property
    def spacings(self) -> list[tuple[int, int, int]]:
        """Each edge as (a, b, gap), meaning station[b] >= station[a] + gap."""
        spacings = []
        # In topological order, one sweep carries a change along a whole chain.
        position = {atom: index for index, atom in enumerate(self.loop.topological_order)}
        for edge in sorted(self.loop.edges, key=lambda edge: position[edge.source]):
            spacings.append((edge.source, edge.target, self.separation(edge) - edge.distance * self.station_count))
            if edge.together:
                spacings.append((edge.target, edge.source, 0))
        return spacings

    def issue_order(self, plan: Plan, atoms: Sequence[int]) -> list[int]:
        """`atoms` as the body issues them. In one station, those of the older iteration go first."""
        stations, count = plan.stations, self.station_count
        return sorted(atoms, key=lambda atom: (stations[atom] % count, -stations[atom], self.ranks[atom]))

    def allows(self, atom: int, station: int) -> bool:
        first, last = self.windows[atom]
        return first <= station <= last and (
            atom not in self.pinned or station % self.station_count in self.pinned[atom]
        )

    def tightened(self, windows: Sequence[tuple[int, int]]) -> list[tuple[int, int]] | None:
        """`windows` less the stations that the edges rule out, or None if one is left empty."""
        firsts, lasts = (list(ends) for ends in zip(*windows, strict=True))
        changed = True
        while changed:
            changed = False
            for a, b, gap in self.spacings:
                if firsts[a] + gap > firsts[b]:
                    firsts[b], changed = firsts[a] + gap, True
            for a, b, gap in reversed(self.spacings):
                if lasts[b] - gap < lasts[a]:
                    lasts[a], changed = lasts[b] - gap, True
            if any(first > last for first, last in zip(firsts, lasts, strict=True)):
                return None
        return list(zip(firsts, lasts, strict=True))
