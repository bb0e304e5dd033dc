"""Which wait and barrier protects each guarded edge of a plan, and the loosest counts that are safe."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import Any

from synth.loop.form import Form
from synth.loop.graph import Edge, Guard
from synth.loop.instruction import MEMORY_UNITS, Unit
from synth.loop.plan import Cover, Plan

_NEVER = -(10**9)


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


class Fences:
    """Some stations of the body, repeated in every iteration."""

    def __init__(self, stations: Collection[int], count: int) -> None:
        self.stations, self.count = sorted(stations), count

    def latest(self, last: int) -> int:
        if not self.stations:
            return _NEVER
        lap, station = divmod(last, self.count)
        index = bisect_left(self.stations, station + 1) - 1
        return self.stations[index] + (lap - (index < 0)) * self.count

    def earliest(self, first: int) -> int:
        lap, station = divmod(first, self.count)
        laps, index = divmod(bisect_left(self.stations, station), len(self.stations))
        return self.stations[index] + (lap + laps) * self.count

    def open(self, station: int) -> None:
        self.stations = sorted({*self.stations, station % self.count})


def covers(form: Form[Any], plan: Plan) -> list[Cover] | None:
    """Gives each guarded edge the plan's latest fences that serve it, and opens a fence where none does.

    None means that some edge has no room for one.
    """
    count, stations, atoms = form.station_count, plan.stations, form.loop.atoms
    waits = {unit: Fences(plan.waits(unit), count) for unit in MEMORY_UNITS}
    barriers = Fences(plan.barriers, count)
    # Edges with a barrier go first and earlier targets before later ones, so that a new fence serves the most.
    edges = sorted(
        edges_to_guard(form, plan), key=lambda edge: (edge.guard is Guard.WAIT, stations[edge.target] % count)
    )
    while True:
        found, opened = [], False
        for edge in edges:
            first = stations[edge.source] + form.to_fence(edge.source)
            last = stations[edge.target] - form.from_fence(edge.target) + edge.distance * count
            if edge.on_entry:
                first = max(first, edge.distance * count)
            if last < first:
                return None
            barrier, own_waits = None, waits[atoms[edge.source].cost.unit]
            for fences in (barriers, own_waits) if edge.guard is Guard.WAIT_BARRIER else (own_waits,):
                if (latest := fences.latest(last)) < first:
                    fences.open(latest := last)
                    opened = True
                last = latest
                if fences is barriers:
                    barrier = last
            found.append(Cover(edge, last, barrier))
        # A new fence may be the latest for an edge that was served before it was opened.
        if not opened:
            return found


def loosest_counts(form: Form[Any], plan: Plan, found: Sequence[Cover], unit: Unit) -> dict[int, int]:
    """Per station with a wait on this counter, how many accesses it may leave in flight."""
    count = form.station_count
    order = form.issue_order(plan, form.accesses[unit])
    position = {atom: index for index, atom in enumerate(order)}
    next_fence = [plan.stations[atom] % count + form.to_fence(atom) for atom in order]
    counts: dict[int, int] = {}
    for cover in found:
        source = cover.edge.source
        if source in position:
            lap, station = divmod(cover.wait, count)
            laps = lap - plan.stations[source] // count
            younger = laps * len(order) + bisect_left(next_fence, station + 1) - 1 - position[source]
            counts[station] = min(younger, counts.get(station, younger))
    return counts
