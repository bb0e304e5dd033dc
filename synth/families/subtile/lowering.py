"""A plan as dependency paths that are safe under every merge, and the `order` that merges them as planned.

A slot's reads and its loads each get a path, and each fence joins the side that it guards. Nothing orders two paths, so
where a fence ties both sides together within the slot, they share one.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

from synth.families.subtile.loop import SubtileLoop
from synth.families.subtile.order import ordered_slot
from synth.families.subtile.paths import Body, Node, NodeKind, Order, wait_gr
from synth.loop.form import Form
from synth.loop.guards import Fences
from synth.loop.instruction import Kind, Unit
from synth.loop.lowering import Lowered, Step
from synth.loop.plan import Cover, Plan

_LOAD_SIDE = (Kind.GR, Kind.M0, Kind.GR_INC)


class _Chains:
    """Which of a slot's sides and fences share a path. A side is its Unit, and a fence is its station and its job."""

    def __init__(self) -> None:
        self._paths: dict[Hashable, set[Hashable]] = {}

    def tie(self, a: Hashable, b: Hashable) -> None:
        path = self._paths.get(a, {a}) | self._paths.get(b, {b})
        self._paths |= dict.fromkeys(path, path)

    def with_loads(self, member: Hashable) -> bool:
        return Unit.LOAD in self._paths.get(member, {member})

    def path_of(self, member: Hashable) -> int:
        """Fences that guard neither side within the slot keep off the loads' path, where a count of 0 would drain."""
        return int(self.with_loads(member) != self.with_loads(Unit.READ))


class Lowering:
    def __init__(self, form: Form[Any], built: SubtileLoop) -> None:
        self._form, self._built, self._geometry = form, built, built.geometry
        self._first_mfmas = [form.windows[mfmas[0]][0] for mfmas in built.mfmas]
        self._operation = {operation.instructions[0]: operation for operation in built.operations}

    def _is_beside_mfmas(self, station: int) -> bool:
        station %= self._form.station_count
        return station > self._first_mfmas[self._form.slot_of(station)]

    def _chains(self, plan: Plan, covers: Sequence[Cover]) -> list[_Chains]:
        """Per slot. An edge rests on the earliest fences that serve it, which ties the fewest together."""
        form, stations, count = self._form, plan.stations, self._form.station_count
        chains = [_Chains() for _ in self._first_mfmas]
        read_waits = Fences({cover.wait % count for cover in covers if self._unit(cover) is Unit.READ}, count)
        barriers = Fences({cover.barrier % count for cover in covers if cover.barrier is not None}, count)
        links: set[tuple[tuple[int, Hashable], ...]] = set()
        for cover in covers:
            edge, unit, source = cover.edge, self._unit(cover), stations[cover.edge.source]
            wait = read_waits.earliest(source + 1) if unit is Unit.READ else cover.wait
            # A tensor wait's count is not adjusted, so it holds only if the loads keep their side of it.
            source = wait if self._geometry.tdm and unit is Unit.LOAD else source
            chain: list[tuple[int, Hashable]] = [(source, unit), (wait, (wait % count, unit))]
            if cover.barrier is not None:
                barrier, target = barriers.earliest(wait), stations[edge.target] + edge.distance * count
                chain += [(barrier, (barrier % count, Unit.BARRIER)), (target, form.loop.atoms[edge.target].cost.unit)]
            links.update(pairwise(chain))
        for (early, a), (late, b) in links:
            if form.slot_of(early) == form.slot_of(late) and self._is_beside_mfmas(early):
                chains[form.slot_of(early) % len(chains)].tie(a, b)
        return chains

    def _unit(self, cover: Cover) -> Unit:
        return self._form.loop.atoms[cover.edge.source].cost.unit

    def _load_stations(self, plan: Plan) -> list[int]:
        return sorted(plan.stations[load] % self._form.station_count for load in self._form.accesses[Unit.LOAD])

    def load_counts(self, plan: Plan, covers: Sequence[Cover], loosest: Mapping[int, int]) -> dict[int, int] | None:
        """The text counts loads up to the slot's start. A count of 0 behind a load on the same path drains them all."""
        form, geometry = self._form, self._geometry
        counts = {station: min(left, form.largest_count(Unit.LOAD)) for station, left in loosest.items()}
        if geometry.tdm:
            return dict.fromkeys(counts, 0) if geometry.drains_at_every_wait else counts
        loads, chains = self._load_stations(plan), self._chains(plan, covers)
        for station, left in counts.items():
            slot, issued = form.slot_of(station), bisect_left(loads, station)
            in_slot = on_path = issued - bisect_left(loads, form.start_of(slot))
            if self._is_beside_mfmas(station):
                beside = issued - bisect_left(loads, self._first_mfmas[slot] + 1)
                on_path = beside * chains[slot].with_loads((station, Unit.LOAD))
            if geometry.drains_at_every_wait and left >= in_slot:
                counts[station] = in_slot
            elif left <= in_slot and on_path:
                counts[station] = 0
            elif left < in_slot:
                return None
        return counts

    def slots(self, safe: Lowered) -> tuple[Body, Order]:
        form, chains = self._form, self._chains(safe.plan, safe.covers)
        made = []
        for slot, grouped in groupby(safe.steps[:-1], key=lambda step: form.slot_of(step.station)):
            steps = list(grouped)
            first = next(index for index, step in enumerate(steps) if step.instruction.kind is Kind.MFMA)
            turns = [_path_of(step, chains[slot]) for step in steps[first:]]
            paths = [[step for step, turn in zip(steps[first:], turns, strict=True) if turn == path] for path in (0, 1)]
            pre, *beside = (self._nodes(safe, chain) for chain in (steps[:first], *paths))
            made.append(ordered_slot(self._geometry, self._geometry.slots[slot], pre, beside, turns))
        return tuple(slot for slot, _ in made), tuple(merge for _, merge in made)

    def _nodes(self, safe: Lowered, steps: Sequence[Step]) -> list[Node]:
        """One node per run of neighbouring atoms."""
        nodes: list[Node] = []
        for node in self._single_nodes(safe, steps):
            last = nodes[-1] if nodes else None
            if last and node.tiles and last == replace(node, tiles=range(last.tiles.start, node.tiles.start)):
                nodes[-1] = replace(last, tiles=range(last.tiles.start, node.tiles.stop))
            else:
                nodes.append(node)
        return nodes

    def _single_nodes(self, safe: Lowered, steps: Sequence[Step]) -> Iterator[Node]:
        for station, atom, instruction in steps:
            if atom in self._operation:
                lead = -(safe.plan.stations[atom] // self._form.station_count)
                yield self._operation[atom].node(self._geometry, lead)
            elif instruction.loads_left is not None:
                yield self._wait_gr(safe.plan, station, instruction.loads_left)
            elif atom is None:
                yield Node(NodeKind.SYNC if instruction.reads_left is None else NodeKind.WAIT_LR)

    def _wait_gr(self, plan: Plan, station: int, left: int) -> Node:
        """Names the atoms that stay in flight, without those that the wait's own slot adds to its count."""
        form, tensors = self._form, self._geometry.tensors
        loads, stations = form.issue_order(plan, form.accesses[Unit.LOAD]), self._load_stations(plan)
        issued = bisect_left(stations, station)
        counted = bisect_left(stations, form.start_of(form.slot_of(station)))
        # A forced drain ignores the text's counts, which then only tell it from a wait for the slot's own loads.
        counted = issued if self._geometry.tdm or self._geometry.drains_at_every_wait else counted
        in_flight = (loads[index % len(loads)] for index in range(issued - left, counted))
        names = Counter(form.loop.atoms[load].stream.split()[1] for load in in_flight)
        return wait_gr({name: count // tensors[name].loads_per_atom for name, count in names.items()})


def _path_of(step: Step, chains: _Chains) -> int | None:
    station, _, instruction = step
    if instruction.kind is Kind.MFMA:
        return None
    if instruction.kind is not Kind.SYNC:
        return chains.path_of(Unit.LOAD if instruction.kind in _LOAD_SIDE else Unit.READ)
    if instruction.cost.unit is Unit.BARRIER:
        return chains.path_of((station, Unit.BARRIER))
    return chains.path_of((station, Unit.LOAD if instruction.reads_left is None else Unit.READ))
