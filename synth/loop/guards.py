"""Which wait and barrier protects each guarded edge of a plan, and the loosest counts that are safe."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from synth.loop.graph import Edge, Guard
from synth.loop.instruction import MEMORY_UNITS, Unit
from synth.loop.plan import Form, Plan

_NEVER = -(10**9)


class Cover(NamedTuple):
    """The fences that protect an edge, as stations counted from its source's own iteration."""

    edge: Edge
    wait: int
    barrier: int | None


class Awaited(NamedTuple):
    """What one wait must retire: all but the `left` youngest accesses. `youngest` is the cover that sets the count."""

    left: int
    youngest: Cover
    covers: tuple[Cover, ...]


def edges_to_guard(form: Form[Any], plan: Plan) -> list[Edge]:
    """The Loop's guarded edges, and those that make its counts hold after the prologue too.

    A count retires by position. If the prologue issues a read later than the loop does, the wait for it must also
    retire the read that the loop has in that position.
    """
    entry_reads = form.loop.entry_reads
    if not entry_reads:
        return form.guarded_edges
    in_loop = form.issue_order(plan, form.accesses[Unit.READ])
    stand_in = dict(zip(reversed(entry_reads), reversed(in_loop), strict=False))
    return form.guarded_edges + [
        edge._replace(source=stand_in[edge.source])
        for edge in form.guarded_edges
        if edge.on_entry and stand_in.get(edge.source, edge.source) != edge.source
    ]


class _Fences:
    """Some stations of the body, repeated in every iteration."""

    def __init__(self, stations: Collection[int], count: int) -> None:
        self.stations, self.count = set(stations), count
        self._index()

    def _index(self) -> None:
        latest = max(self.stations, default=_NEVER) - self.count
        # Per station, how far back the latest one lies.
        self.back = []
        for station in range(self.count):
            if station in self.stations:
                latest = station
            self.back.append(station - latest)

    def open(self, station: int) -> None:
        self.stations.add(station % self.count)
        self._index()


@lru_cache(maxsize=4)
def covers(form: Form[Any], plan: Plan) -> list[Cover] | None:
    """Gives each guarded edge the plan's latest fences that serve it, and opens a fence where none does.

    None means that some edge has no room for one.
    """
    count, stations, atoms = form.station_count, plan.stations, form.loop.atoms
    waits = {unit: _Fences(plan.waits(unit), count) for unit in MEMORY_UNITS}
    barriers, usable = _Fences(plan.barriers, count), _Fences(form.fences, count)
    fenced, plain = Guard.WAIT_BARRIER, Guard.WAIT
    # Edges with a barrier go first and earlier targets before later ones, so that a new fence serves the most.
    edges = sorted(edges_to_guard(form, plan), key=lambda edge: (edge.guard is plain, stations[edge.target] % count))
    while True:
        found, opened = [], False
        for edge in edges:
            first, last = stations[edge.source] + 1, stations[edge.target] + edge.distance * count
            if (earliest := form.earliest_fence(edge)) is not None:
                first = max(first, earliest)
            barrier, own_waits = None, waits[atoms[edge.source].cost.unit]
            for fences in (barriers, own_waits) if edge.guard is fenced else (own_waits,):
                if last - fences.back[last % count] < first:
                    if last - usable.back[last % count] < first:
                        return None
                    fences.open(last - usable.back[last % count])
                    opened = True
                last -= fences.back[last % count]
                if fences is barriers:
                    barrier = last
            found.append(Cover(edge, last, barrier))
        # A new fence may be the latest for an edge that was served before it was opened.
        if not opened:
            return found


def made_safe(form: Form[Any], plan: Plan) -> Plan | None:
    """The plan with the fences that it lacks and without those that guard nothing, or None if it cannot be safe."""
    stations, count = plan.stations, form.station_count
    if any(stations[b] < stations[a] + gap for a, b, gap in form.spacings) or not form.fits_registers(plan):
        return None
    if not all(form.allows(atom, stations[atom]) for atom in form.pinned) or (found := covers(form, plan)) is None:
        return None
    waits: dict[Unit, set[int]] = {unit: set() for unit in MEMORY_UNITS}
    for cover in found:
        waits[form.loop.atoms[cover.edge.source].cost.unit].add(cover.wait % count)
    return replace(
        plan,
        read_waits=frozenset(waits[Unit.READ]),
        load_waits=frozenset(waits[Unit.LOAD]),
        barriers=frozenset(cover.barrier % count for cover in found if cover.barrier is not None),
    )


def awaited(form: Form[Any], plan: Plan, found: Sequence[Cover], unit: Unit) -> dict[int, Awaited]:
    """Per station with a wait on this unit's counter, its loosest safe count."""
    count = form.station_count
    order = form.issue_order(plan, form.accesses[unit])
    position = {atom: index for index, atom in enumerate(order)}
    in_body = [plan.stations[atom] % count for atom in order]
    by_station: dict[int, list[tuple[int, Cover]]] = {}
    for cover in found:
        source = cover.edge.source
        if source in position:
            lap, station = divmod(cover.wait, count)
            laps = lap - plan.stations[source] // count
            younger = laps * len(order) + bisect_left(in_body, station) - 1 - position[source]
            by_station.setdefault(station, []).append((younger, cover))
    return {
        station: Awaited(*min(needs, key=lambda need: need[0]), tuple(cover for _, cover in needs))
        for station, needs in by_station.items()
    }
