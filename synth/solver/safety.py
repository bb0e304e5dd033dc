"""The constraints that make an order safe. They need no times. `add_all` is their table of contents."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from synth.loop.graph import Edge, Guard
from synth.loop.guards import covers, edges_to_guard
from synth.loop.instruction import MEMORY_UNITS, Unit
from synth.loop.limits import Limits
from synth.solver.accesses import Accesses
from synth.solver.variables import FENCE, Choice, Expression, Literal, Variables, negated


class Retirement(NamedTuple):
    """The fences at which an access is awaited and, if other waves depend on that, published by a barrier."""

    access: int
    wait: Choice
    barrier: Choice | None


class Safety:
    def __init__(self, variables: Variables, limits: Limits, *, is_timed: bool) -> None:
        self.v, self.form, self.count = variables, variables.form, variables.count
        self._limits, self._is_timed = limits, is_timed
        self.accesses = {unit: Accesses(variables, unit) for unit in MEMORY_UNITS}
        self.retirements: list[Retirement] = []

    def add_all(self) -> None:
        self.sources_precede_targets()
        self.nothing_clobbers_a_live_register()
        self.a_wait_and_a_barrier_guard_each_access()
        self.wait_states_pass()
        self.nothing_parts_adjacent_instructions()
        self.live_registers_fit_the_budget()
        self.barriers_are_within_budget()
        if self._is_timed:
            self.accesses_have_an_order()

    def _precedes(self, earlier: int, later: int, laps: int = 0, *conditions: Literal, least: int = 0) -> None:
        a, b, gap = self.v.stations[earlier], self.v.stations[later], self.v.overtakes(earlier, later)
        if least or isinstance(gap, int):
            gap = least or gap
            if b.first + laps * self.count >= a.last + gap:
                return
        self.v.require(b.value + laps * self.count >= a.value + gap, *conditions)

    def sources_precede_targets(self) -> None:
        for edge in self.form.loop.edges:
            self._precedes(edge.source, edge.target, edge.distance, least=edge.separation)
            if edge.together or edge.adjacent:
                source, target = self.v.stations[edge.source], self.v.stations[edge.target]
                self.v.require(target.value <= source.value + int(edge.adjacent))

    def nothing_clobbers_a_live_register(self) -> None:
        stations = self.v.stations
        for first, last, intruder, _ in self.form.loop.exclusions:
            if stations[first].first <= stations[intruder].last and stations[intruder].first <= stations[last].last:
                is_before = self.v.model.new_bool_var("")
                self._precedes(intruder, first, 0, is_before)
                self._precedes(last, intruder, 0, ~is_before)

    def a_wait_and_a_barrier_guard_each_access(self) -> None:
        """Access, wait, use; or access, wait, barrier, and then the access of another wave."""
        v, guide = self.v, self.v.around.guide
        groups: dict[tuple[int, int | None], list[Edge]] = {}
        for edge in self._undominated(edges_to_guard(self.form, guide) if guide else self.form.guarded_edges):
            groups.setdefault((edge.source, edge.distance * self.count if edge.on_entry else None), []).append(edge)
        hints = {cover.edge: cover for cover in (covers(self.form, guide) if guide else None) or ()}
        for (access, earliest), edges in groups.items():
            fenced = [edge for edge in edges if edge.guard is Guard.WAIT_BARRIER]
            hinted = [hints[edge] for edge in edges if edge in hints]
            wait = Choice(v.model, self._fences_for(edges, earliest), min((c.wait for c in hinted), default=None))
            v.require(wait.value >= v.stations[access].value + v.overtakes(access, FENCE))
            self._opens(wait, v.waits[self.form.loop.atoms[access].cost.unit])
            barrier = None
            if fenced:
                hint = min((cover.barrier for cover in hinted if cover.barrier is not None), default=None)
                barrier = Choice(v.model, self._fences_for(fenced, earliest), hint)
                v.require(barrier.value >= wait.value)
                self._opens(barrier, v.barriers)
            for edge in edges:
                fence = barrier if barrier and edge.guard is Guard.WAIT_BARRIER else wait
                due = v.stations[edge.target].value + edge.distance * self.count
                v.require(due >= fence.value + v.overtakes(FENCE, edge.target))
            self.retirements.append(Retirement(access, wait, barrier))

    def _undominated(self, edges: list[Edge]) -> Iterator[Edge]:
        """Counters retire in order, so of the edges to one target only those from the youngest accesses matter."""
        by_target: dict[tuple[int, Guard, Unit, bool], list[Edge]] = {}
        for edge in edges:
            unit = self.form.loop.atoms[edge.source].cost.unit
            kept = by_target.setdefault((edge.target, edge.guard, unit, edge.on_entry), [])
            if not any(self._is_older(unit, edge, other) for other in kept):
                kept[:] = [*(other for other in kept if not self._is_older(unit, other, edge)), edge]
        return (edge for kept in by_target.values() for edge in kept)

    def _is_older(self, unit: Unit, edge: Edge, other: Edge) -> bool:
        if self.v.stream_ranks:
            return edge.distance == other.distance and bool(self.form.loop.descendants[edge.source] >> other.source & 1)
        return self.accesses[unit].surely_follows(edge.source, other.source, edge.distance - other.distance)

    def _fences_for(self, edges: list[Edge], earliest: int | None) -> list[int]:
        v, guide, reach = self.v, self.v.around.guide, self.v.around.fence_reach
        first = v.stations[edges[0].source].first
        due = [(v.stations[edge.target], edge.distance * self.count) for edge in edges]
        last = min(target.last + shift for target, shift in due)
        fences = v.fences_in(first if earliest is None else max(first, earliest), last)
        if guide is None or reach is None:
            return fences
        near = min(target.first + shift for target, shift in due) - reach
        used = {(fence + step) % self.count for fence in guide.fences_in_use for step in range(-reach, reach + 1)}
        return [fence for fence in fences if fence >= near or fence % self.count in used]

    def _opens(self, choice: Choice, literals: dict[int, Literal]) -> None:
        """Without times or a limit on barriers, fences are free: lowering opens those that the order needs."""
        if self._is_timed or self._limits.max_barriers is not None:
            for fence, later in zip(choice.stations, [*choice.stations[1:], choice.last + 1], strict=False):
                self.v.any_of(choice.before(fence), choice.at_or_after(later), literals[fence % self.count])

    def wait_states_pass(self) -> None:
        """Fences are not counted, since lowering may drop one."""
        v = self.v
        for edge in self.form.spaced_edges:
            takes_nops = self.form.takes_nops(edge.target)
            if not edge.states or (takes_nops and not self._is_timed):
                continue
            for conditions, between in self._close_placements(edge):
                if takes_nops and edge.target not in v.nops:
                    most = max(other.states for other in self.form.loop.edges_to(edge.target))
                    v.nops[edge.target] = v.model.new_int_var(0, most, "")
                v.require(between + v.nops.get(edge.target, 0) >= edge.states, *conditions)

    def _close_placements(self, edge: Edge) -> Iterator[tuple[tuple[Literal, ...], Expression]]:
        """Each pair of stations with too few MFMAs between them, and the wait states that it has."""
        v, form = self.v, self.form
        source, target, shift = v.stations[edge.source], v.stations[edge.target], edge.distance * self.count
        for first in source.stations:
            closed = 0
            for last in range(first, target.last + shift + 1):
                if last - shift in target.stations and last >= first + v.overtakes(edge.source, edge.target):
                    between = closed + sum(
                        form.loop.atoms[atom].instruction.states * v.stations[atom].count_at(own)
                        for atom, own, station in self._between(edge, first, last)
                        if atom != FENCE
                        and form.provides_states(edge, atom, station // self.count - first // self.count)
                    )
                    yield (*source.at(first), *target.at(last - shift)), between
                closer = form.closers[last % self.count]
                if closer is not None and closer != edge.source:
                    provides = form.provides_states(edge, closer, last // self.count - first // self.count)
                    closed += provides * form.loop.atoms[closer].instruction.states
                if closed >= edge.states:
                    break

    def _between(self, edge: Edge, first: int, last: int) -> Iterator[tuple[int, int, int]]:
        """What may issue between an edge's ends in these stations: the atom, its own station, and the station."""
        after, before = (first, self.v.rank(edge.source)), (last, self.v.rank(edge.target))
        for station in range(first, last + 1):
            for atom, own in self.v.contents[station % self.count]:
                if after < (station, self.v.rank(atom)) < before and atom not in edge[:2]:
                    yield atom, own, station

    def nothing_parts_adjacent_instructions(self) -> None:
        v = self.v
        for edge in (edge for edge in self.form.spaced_edges if edge.adjacent):
            source, target = v.stations[edge.source], v.stations[edge.target]
            for first in source.stations:
                is_split = source.before(first + 1), target.at_or_after(first + 1)
                intruders = [
                    sum(v.wait_instructions[own]) + v.barriers[own] if atom == FENCE else v.stations[atom].count_at(own)
                    for atom, own, _ in self._between(edge, first, first + 1)
                ]
                v.require(sum(intruders) <= 0, *is_split)

    def live_registers_fit_the_budget(self) -> None:
        """A tile is live from the slot of its read to that of its last MFMA, and each stream has its own pool."""
        v, form, slots = self.v, self.form, len(self.form.slot_starts)
        pools: dict[str, list[Expression]] = {}
        for read, last_use, vgprs in form.loop.lifetimes:
            pool, choice = pools.setdefault(form.loop.atoms[read].stream, [0] * slots), v.stations[read]
            for slot in range(form.slot_of(choice.first), form.slot_of(v.stations[last_use].last) + 1):
                pool[slot % slots] += vgprs * choice.before(form.start_of(slot + 1))
        peaks = {stream: v.model.new_int_var(0, max(0, form.operand_budget), "") for stream in pools}
        for stream, slot in product(pools, range(slots)):
            v.require(peaks[stream] >= pools[stream][slot])
        v.require(sum(peaks.values()) <= form.operand_budget)

    def barriers_are_within_budget(self) -> None:
        if self._limits.max_barriers is not None:
            self.v.require(sum(self.v.barriers.values()) <= self._limits.max_barriers - self.form.own_barriers)

    def accesses_have_an_order(self) -> None:
        for accesses in self.accesses.values():
            for access in accesses.order:
                self._precedes(access, *accesses.ahead(access, 1))
            for earlier, later, laps, literal in accesses.open_pairs:
                self._precedes(earlier, later, laps, literal)

    def drains(self, unit: Unit) -> dict[int, Literal]:
        """Per fence that may have to: whether its wait needs an access so young that the form can only drain them."""
        v, found, follows = self.v, {}, self.form.follows_its_loads
        for access, wait, _ in self.retirements:
            for fence in wait.stations if self.form.loop.atoms[access].cost.unit is unit else ():
                lap, own = divmod(fence, self.count)
                horizon = self.form.counts_before(unit, own)
                if horizon is None:
                    continue
                young, laps = self.accesses[unit].successors(access)[0] if follows(own) else (access, 0)
                horizon += (lap - laps) * self.count
                if v.stations[young].last >= horizon:
                    if own not in found:
                        found[own] = v.model.new_bool_var("")
                    v.any_of(*map(negated, wait.at(fence)), v.stations[young].before(horizon), found[own])
        return found
