"""The constraint families that both forms share. `add_all` is the model's table of contents."""

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

from synth.loop.graph import Edge, Guard
from synth.loop.guards import edges_to_guard
from synth.loop.instruction import MEMORY_UNITS, Unit
from synth.loop.limits import Limits
from synth.loop.plan import Plan
from synth.solver.variables import Literal, Variables, negated


class _Progress(NamedTuple):
    """For one access, whether something has happened to it by each of the fences after it."""

    fences: list[int]
    literals: list[Literal]

    def by(self, station: int) -> Literal:
        index = bisect_right(self.fences, station)
        return self.literals[index - 1] if index else False


class Rules:
    """The accesses of each pipe keep the order that they have in `guide`; everything else is free in its window."""

    def __init__(self, variables: Variables, guide: Plan, limits: Limits) -> None:
        self.v, self.guide, self.limits = variables, guide, limits
        self.form = form = variables.form
        self.count = form.station_count
        self.order = {unit: form.issue_order(guide, form.accesses[unit]) for unit in MEMORY_UNITS}
        self.position = {atom: index for order in self.order.values() for index, atom in enumerate(order)}
        self.guarded = self._undominated(edges_to_guard(form, guide))
        self._retired: dict[tuple[int, int], _Progress] = {}

    def add_all(self) -> None:
        self.sources_precede_targets()
        self.accesses_keep_their_order()
        self.pipes_serve_one_access_at_a_time()
        self.queues_are_bounded()
        self.a_wait_precedes_each_use()
        self.a_wait_then_a_barrier_separates_loads_from_reads()
        self.counts_fit_the_counters()
        self.pinned_atoms_stay()
        self.barriers_are_within_budget()

    def sources_precede_targets(self) -> None:
        """GRInc before GR, buffer swaps, m0, SCC, packs and register reuse: every edge, as an order of stations."""
        for source, target, gap in self.form.spacings:
            self._at_least(source, target, gap)

    def accesses_keep_their_order(self) -> None:
        for order in self.order.values():
            for earlier in order:
                later, laps = self._neighbour(earlier, 1)
                rank = self.form.ranks
                follows_in_station = (laps, rank[later]) > (0, rank[earlier])
                self._at_least(earlier, later, (0 if follows_in_station else 1) - laps * self.count)

    def pipes_serve_one_access_at_a_time(self) -> None:
        v = self.v
        for order in self.order.values():
            for access in order:
                later, laps = self._neighbour(access, 1)
                v.require(v.service_start[access] >= v.start[access])
                v.require(v.service_start[later] + laps * v.period >= v.served(access))

    def queues_are_bounded(self) -> None:
        v = self.v
        for unit, order in self.order.items():
            for access in order:
                later, laps = self._neighbour(access, v.machine.pipe(unit).queue)
                v.require(v.start[later] + laps * v.period >= v.served(access))

    def a_wait_precedes_each_use(self) -> None:
        """LR -> wait -> MFMA, or pack."""
        for edge in self.guarded:
            if edge.guard is Guard.WAIT:
                self._by_target(edge, self._retirement(edge).by)

    def a_wait_then_a_barrier_separates_loads_from_reads(self) -> None:
        """LR -> wait -> barrier -> GR, at the distance that the buffers give, and GR -> wait -> barrier -> LR."""
        v = self.v
        published: dict[tuple[int, int], _Progress] = {}
        for edge in self.guarded:
            if edge.guard is not Guard.WAIT_BARRIER:
                continue
            if (key := self._key(edge)) not in published:
                retired = self._retirement(edge)
                progress = published[key] = _Progress(
                    retired.fences, [v.model.new_bool_var("") for _ in retired.fences]
                )
                for fence, done, waited in zip(*progress, retired.literals, strict=True):
                    v.any_of(~done, waited)
                    v.any_of(~done, progress.by(fence - 1), v.barriers[fence % self.count])
            self._by_target(edge, published[key].by)

    def counts_fit_the_counters(self) -> None:
        """A wait leaves at most the counter's maximum in flight, so it also waits for anything older."""
        v = self.v
        for unit, order in self.order.items():
            pipe, largest = v.machine.pipe(unit), self.form.largest_count(unit)
            quickest = min((self.form.loop.atoms[access].cost.service for access in order), default=0)
            if unit is Unit.READ and (largest - pipe.queue) * quickest >= pipe.latency:
                continue  # the queue alone ensures that so old a read has arrived
            if unit is Unit.LOAD and largest >= 3 * len(order):
                continue
            for access in order:
                younger, laps = self._neighbour(access, largest)
                first, last = v.windows[younger]
                # Beyond the end of its window, the same holds of an access that is younger still.
                for fence in self._fences_in(first + 1, last + self.count // len(order) + 4):
                    lap, station = divmod(fence, self.count)
                    waited = v.fence_start[station] + (lap + laps) * v.period >= v.arrival(access)
                    v.require(waited, v.waits[unit][station], v.before(younger, fence))

    def pinned_atoms_stay(self) -> None:
        for atom in self.form.pinned:
            first, last = self.v.windows[atom]
            for station in range(first, last + 1):
                if not self.form.allows(atom, station):
                    self.v.any_of(*map(negated, self.v.at(atom, station)))

    def barriers_are_within_budget(self) -> None:
        if self.limits.max_barriers is not None:
            self.v.require(sum(self.v.barriers.values()) <= self.limits.max_barriers)

    def _neighbour(self, access: int, steps: int) -> tuple[int, int]:
        """The access that its pipe meets `steps` later, and by how many iterations that one is ahead."""
        order = self.order[self.form.loop.atoms[access].cost.unit]
        laps, index = divmod(self.position[access] + steps, len(order))
        stations = self.guide.stations
        return order[index], laps + stations[access] // self.count - stations[order[index]] // self.count

    def _at_least(self, source: int, target: int, gap: int) -> None:
        v = self.v
        first, last = v.windows[source]
        for station in range(max(first, v.windows[target][0] - gap + 1), last + 1):
            v.any_of(v.before(source, station), v.at_or_after(target, station + gap))

    def _fences_in(self, first: int, last: int) -> list[int]:
        laps = range(first // self.count, last // self.count + 1)
        return [f + lap * self.count for lap in laps for f in self.v.fences if first <= f + lap * self.count <= last]

    def _undominated(self, edges: list[Edge]) -> list[Edge]:
        """Counters retire in order, so of the edges to one target only that from the youngest access matters."""
        youngest: dict[tuple[int, Guard, Unit, bool], tuple[tuple[int, int], Edge]] = {}
        for edge in edges:
            age = (self.guide.stations[edge.source] // self.count - edge.distance, self.position[edge.source])
            key = (edge.target, edge.guard, self.form.loop.atoms[edge.source].cost.unit, edge.on_entry)
            if key not in youngest or age > youngest[key][0]:
                youngest[key] = (age, edge)
        return [edge for _, edge in youngest.values()]

    def _key(self, edge: Edge) -> tuple[int, int]:
        """An access, and the first fence that may retire it for this edge."""
        first, earliest = self.v.windows[edge.source][0] + 1, self.form.earliest_fence(edge)
        return edge.source, first if earliest is None else max(first, earliest)

    def _retirement(self, edge: Edge) -> _Progress:
        if (key := self._key(edge)) in self._retired:
            return self._retired[key]
        v, (access, first) = self.v, key
        unit = self.form.loop.atoms[access].cost.unit
        last = max(
            v.windows[other.target][1] + other.distance * self.count
            for other in self.guarded
            if other.source == access and self._key(other) == key
        )
        fences = self._fences_in(first, last)
        retired = self._retired[key] = _Progress(fences, [v.model.new_bool_var("") for _ in fences])
        for fence, done in zip(*retired, strict=True):
            lap, station = divmod(fence, self.count)
            v.any_of(~done, v.before(access, fence))
            v.any_of(~done, retired.by(fence - 1), v.waits[unit][station])
            v.any_of(done, negated(retired.by(fence - 1)))
            v.require(v.fence_start[station] + lap * v.period >= v.arrival(access), done)
        return retired

    def _by_target(self, edge: Edge, happened_by: Callable[[int], Literal]) -> None:
        first, last = self.v.windows[edge.target]
        for station in range(first, last + 1):
            self.v.any_of(
                self.v.at_or_after(edge.target, station + 1), happened_by(station + edge.distance * self.count)
            )
