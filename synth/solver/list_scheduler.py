"""Fills the stations one after another. Its plans are CP-SAT's hints, and a safe answer within milliseconds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from synth.loop.deadlines import Deadlines
from synth.loop.form import Form, Windows
from synth.loop.graph import Edge, Guard, Rule
from synth.loop.guards import edges_to_guard
from synth.loop.instruction import SCALAR_UNITS, Unit
from synth.loop.machine import Machine
from synth.loop.plan import Plan
from synth.solver.port import Gap, Need, Port

_PASSES = 3


class Policy(NamedTuple):
    # Latencies to plan for, as multiples of the machine's, and the share of each queue to fill.
    load_latency: float = 1.0
    read_latency: float = 1.0
    queue_share: float = 1.0
    # The period to plan for, as a multiple of the least that the machine allows.
    stretch: float = 1.0
    # How many gaps before it is due an atom may hold up an MFMA.
    haste: float = 0.0
    # The share of the loads that a barrier must free to be spent before it is due. At 0, any read is enough too.
    barrier_worth: float = 1.0
    # For a loop that the port limits: how many gaps overdue a scalar must be to take a slot from vector work.
    # With it, a wait also goes a gap before its barrier, so that each has a scalar-only slot.
    thrift: float | None = None
    # Whether an atom that is due is issued into a queue that is fuller than planned, or behind nops.
    insists: bool = False
    # The corner to plan on, if not the nominal machine.
    corner: str = ""
    # If given, the only stations with a barrier: the one before the loads and the one before the next reads.
    barriers: tuple[int, int] | None = None


def list_schedules(form: Form[Any], machine: Machine, period: float, policy: Policy) -> Iterator[Plan]:
    """Fills the stations of successive iterations, each meeting the accesses that the last one left in flight."""
    latencies = {
        Unit.READ: round(machine.lds.latency * policy.read_latency),
        Unit.LOAD: round(machine.loads.latency * policy.load_latency),
    }
    deadlines = Deadlines(form, machine, period * policy.stretch, latencies)
    windows = _around_fixed_barriers(form, policy) if policy.barriers else form.room
    if windows is None or (windows := deadlines.in_one_body(windows)) is None:
        return
    scheduler = _Scheduler(form, Port(form, machine, latencies, policy.queue_share), windows, deadlines, policy)
    edges = form.guarded_edges
    for lap in range(_PASSES):
        plan = scheduler.iteration(lap, edges)
        edges = edges_to_guard(form, plan)
        yield plan


def _barrier_station(edge: Edge, policy: Policy) -> int | None:
    if policy.barriers is None or edge.guard is not Guard.WAIT_BARRIER:
        return None
    return policy.barriers[edge.rule is Rule.READ_AFTER_LOAD]


def _around_fixed_barriers(form: Form[Any], policy: Policy) -> Windows | None:
    """A load follows the first barrier after the read that it overwrites; a read, the last barrier before it is due."""
    if (room := form.room) is None:
        return None
    windows, count = list(room), form.station_count
    fenced = [(edge, station) for edge in form.guarded_edges if (station := _barrier_station(edge, policy)) is not None]
    # Per access, the one barrier that serves all its edges.
    serving: dict[int, int] = {}
    for edge, station in fenced:
        shift, (first, last) = edge.distance * count, room[edge.target]
        barrier = last + shift - (last - station) % count
        if edge.rule is not Rule.READ_AFTER_LOAD:
            earliest = max(room[edge.source][0] + 1, first + shift - first % count)
            barrier = min(barrier, earliest + (station - earliest) % count)
        serving[edge.source] = min(barrier, serving.get(edge.source, barrier))
    for edge, _ in fenced:
        barrier, (first, last) = serving[edge.source], windows[edge.target]
        windows[edge.target] = (max(first, barrier - edge.distance * count), last)
        windows[edge.source] = (windows[edge.source][0], min(windows[edge.source][1], barrier - 1))
    return form.tightened(windows)


class _Scheduler:
    """Works in the stations of one body. `laps` says how far ahead of its own iteration that puts each atom."""

    def __init__(self, form: Form[Any], port: Port, windows: Windows, deadlines: Deadlines, policy: Policy) -> None:
        self.form, self.port, self.policy, self.gaps = form, port, policy, deadlines.gaps
        self.costs, count = port.costs, form.station_count
        self.laps = [first // count for first, _ in windows]
        self.firsts = [first % count for first, _ in windows]
        self.due = [
            due - deadlines.gap_of(lap * count) for due, lap in zip(deadlines.within(windows), self.laps, strict=True)
        ]
        self.before = [self._in_same_body(form.loop.edges_to(atom)) for atom in range(len(windows))]
        self.after = [self._in_same_body(form.loop.edges_from(atom)) for atom in range(len(windows))]
        self.partner = {edge.source: edge.target for edge in form.loop.edges if edge.together}
        self.sequel = {edge.source: edge.target for edge in form.loop.edges if edge.adjacent}
        self.exclusions: dict[int, list[tuple[int, int, int]]] = {}
        for first, last, intruder, _ in form.loop.exclusions:
            for atom in (first, intruder):
                self.exclusions.setdefault(atom, []).append((first, last, intruder))
        self.forced: list[list[int]] = [[] for _ in range(count + 1)]
        for atom in sorted(form.movable, key=form.ranks.__getitem__):
            self.forced[windows[atom][1] % count].append(atom)
        # Per station, the closer of its gap.
        closers = [closer for closer in form.closers if closer is not None]
        self.gap_closers = [closers[gap] for gap in self.gaps]

    def _distance(self, edge: Edge) -> int:
        return edge.distance + self.laps[edge.target] - self.laps[edge.source]

    def _in_same_body(self, edges: list[Edge]) -> list[Edge]:
        return [edge for edge in edges if not self._distance(edge)]

    def iteration(self, lap: int, guarded: list[Edge]) -> Plan:
        form, self.lap = self.form, lap
        # No fence can part a node, so its first instruction waits for what any of them needs.
        heads = {target: source for source, target in (self.partner | self.sequel).items()}
        self.guards: dict[int, list[Edge]] = {}
        for edge in guarded:
            head = edge.target
            while head in heads and self.sequel:
                head = heads[head]
            self.guards.setdefault(head, []).append(edge)
        self.stations: dict[int, int] = {}
        self.missing = [len(edges) for edges in self.before]
        self.ready = {atom for atom in form.movable if not self.missing[atom]}
        self.unfinished: int | None = None
        self.port.enter_body()
        for station, closer in enumerate(form.closers):
            forced = [atom for atom in self.forced[station] if atom not in self.stations]
            needs, demanded = self._needs(station, forced if closer is None else [*forced, closer])
            if self.unfinished is None:
                self._fence(station, needs, demanded)
            elif self.unfinished not in forced:
                forced.append(self.unfinished)
            self.may_split = self.unfinished is None or not needs
            self._fill(station, forced)
        count = form.station_count
        stations = tuple(self.stations[atom] + lap * count for atom, lap in enumerate(self.laps))
        return Plan(stations, *map(frozenset, (*self.port.waits.values(), self.port.barriers)))

    def _unmet(self, atom: int, laps_ahead: int = 0) -> list[Need]:
        needs = (
            self.port.need(edge, self.lap + laps_ahead - self._distance(edge))
            for edge in self.guards.get(atom, ())
            if not (laps_ahead and edge.on_entry)
        )
        return [need for need in needs if need]

    def _is_due(self, atom: int, gap: float) -> bool:
        return self.due[atom] < gap + 1 + self.policy.haste

    def _needs(self, station: int, forced: list[int]) -> tuple[list[Need], list[Need]]:
        """What a fence here would be worth its time for, and the part of it that cannot wait."""
        demanded = [need for atom in forced for need in self._unmet(atom)]
        if station in (self.policy.barriers or ()):
            fenced = (atom for atom in self.guards if atom not in self.stations and self.firsts[atom] <= station + 1)
            demanded += [need for atom in fenced for need in self._unmet(atom) if need.barrier]
        waiting = {atom: self._unmet(atom) for atom in self.ready if station >= self.firsts[atom]}
        other_work = any(not unmet and self.costs[atom].unit is Unit.VECTOR for atom, unmet in waiting.items())
        needs = list(demanded)
        for atom, unmet in waiting.items():
            if unmet and self._is_worth_a_fence(atom, station, unmet, other_work):
                needs += unmet
        # A wait is free in a gap between MFMAs, and not at the top of the body.
        if self.gaps[station] == self.gaps[-1] - 1:
            ahead = self._unmet(self.gap_closers[0], 1)
            needs += ahead if self.port.have_arrived(ahead, station, as_planned=False) else []
        return needs, demanded

    def _is_worth_a_fence(self, atom: int, station: int, unmet: list[Need], other_work: bool) -> bool:
        is_due = self._is_due(atom, self.gaps[station] + 1)
        if not self.port.have_arrived(unmet, station, as_planned=not is_due):
            return False
        if not any(need.barrier for need in unmet):
            return is_due or not other_work
        if self.policy.barriers:
            return False
        if is_due or not self.policy.barrier_worth:
            return True
        loads = self.form.accesses[Unit.LOAD]
        held = [self._unmet(other) for other in self.guards if other not in self.stations]
        held = [needs for needs in held if any(need.barrier and need.unit is Unit.READ for need in needs)]
        freed = sum(self.port.have_arrived(needs, station, as_planned=True) for needs in held)
        return unmet[0].unit is Unit.READ and freed >= min(len(held), self.policy.barrier_worth * len(loads))

    def _fence(self, station: int, needs: list[Need], demanded: list[Need]) -> None:
        has_waited = self.port.wait(station, needs)
        if any(need.barrier for need in (demanded if has_waited and self.policy.thrift is not None else needs)):
            self.port.barrier(station)

    def _fill(self, station: int, forced: list[int]) -> None:
        closer, by_rank = self.gap_closers[station], self.form.ranks.__getitem__
        chosen = sorted(forced, key=by_rank)
        for atom in chosen:
            self._place(atom, station)
        gap, refused = self.port.trial([*chosen, closer]), set[int]()
        while options := self.ready - refused:
            atom = min(options, key=lambda atom: (self._can_wait(atom, station, chosen), self.due[atom], atom))
            group = [atom]
            while group[-1] in self.partner:
                group.append(self.partner[group[-1]])
            if all(self._may_issue(member, station, group) for member in group):
                widened = sorted(chosen + group, key=by_rank)
                trial = self.port.trial([*widened, closer])
                if self._accepts(atom, station, chosen, gap, trial) and self._keeps_nodes_whole(
                    widened, group, station
                ):
                    chosen, gap = widened, trial
                    for member in group:
                        self._place(member, station)
                    if self.costs[atom].unit is Unit.PACK_MFMA:
                        refused.clear()  # the change of shape has made room
                    continue
            refused.add(atom)
        self.unfinished = next((self.sequel[a] for a in chosen if self.sequel.get(a, a) not in self.stations), None)
        if self.form.closers[station] is not None:
            self._place(closer, station)
            chosen.append(closer)
        self.port.issue(chosen, self.lap)

    def _can_wait(self, atom: int, station: int, chosen: list[int]) -> bool:
        """Whether a scalar should hold out for a scalar-only slot, which it would not get in this gap."""
        thrift, costs, ranks = self.policy.thrift, self.costs, self.form.ranks
        if thrift is None or costs[atom].unit not in SCALAR_UNITS or self._is_due(atom, self.gaps[station] - thrift):
            return False
        is_taken = any(ranks[other] < ranks[atom] or costs[other].unit in SCALAR_UNITS for other in chosen)
        return is_taken or not station or self.port.has_fence(station)

    def _may_issue(self, atom: int, station: int, group: list[int]) -> bool:
        form, stations = self.form, self.stations
        if station < self.firsts[atom] or station not in form.allowed.get(atom, (station,)) or self._unmet(atom):
            return False
        for edge in self.before[atom]:
            if edge.source not in group:
                if edge.source not in stations or stations[edge.source] + form.separation(edge) > station:
                    return False
                # MFMAs and half as many other instructions usually make up the wait states; if not, nops do.
                is_close = 2 * (self.gaps[station] - self.gaps[stations[edge.source]]) < edge.states
                if is_close and not (form.takes_nops(atom) and self._insists(atom, station)):
                    return False
        return not any(self._clobbers(exclusion, station, group) for exclusion in self.exclusions.get(atom, ()))

    def _clobbers(self, exclusion: tuple[int, int, int], station: int, group: list[int]) -> bool:
        never = self.form.station_count
        first, last, intruder = (
            (station if atom in group else self.stations.get(atom, never), self.form.ranks[atom]) for atom in exclusion
        )
        return first < intruder < last and intruder[0] < never

    def _keeps_nodes_whole(self, chosen: list[int], group: list[int], station: int) -> bool:
        """Only the last atom of a station may leave its node unfinished, and the next station must have room for it."""
        open_ends = [atom for atom in chosen if atom in self.sequel and self.sequel[atom] not in chosen]
        if open_ends not in ([], chosen[-1:]):
            return False
        if not open_ends or open_ends[0] not in group:
            return True
        sequel = self.sequel[open_ends[0]]
        is_crowded = any(atom not in self.stations and atom != sequel for atom in self.forced[station + 1])
        is_held_up = self.port.would_block(sequel) and not self._insists(sequel, station + 1)
        return self.may_split and not is_crowded and not is_held_up

    def _insists(self, atom: int, station: int) -> bool:
        return self.policy.insists and self._is_due(atom, self.gaps[station])

    def _accepts(self, atom: int, station: int, chosen: list[int], gap: Gap, trial: Gap) -> bool:
        if trial.is_blocked and not gap.is_blocked and not self._insists(atom, station):
            return False
        is_urgent = self._is_due(atom, self.gaps[station]) and not self._can_wait(atom, station, chosen)
        if trial.closes_at <= gap.closes_at or is_urgent:
            return True
        # Once a gap pays for the change of MFMA shape, every 4x4 MFMA that is ready should share it.
        return self.costs[atom].unit is Unit.PACK_MFMA and any(self.costs[a].unit is Unit.PACK_MFMA for a in chosen)

    def _place(self, atom: int, station: int) -> None:
        self.stations[atom] = station
        self.ready.discard(atom)
        for edge in self.after[atom]:
            later = edge.target
            self.missing[later] -= 1
            if not self.missing[later] and later not in self.stations and self.form.ranks[later] < self.port.last_rank:
                self.ready.add(later)
