"""A list scheduler for CMS loops. Its plans are CP-SAT's hints, and a safe answer within milliseconds."""

from collections.abc import Iterator
from typing import NamedTuple

from synth.families.cms.form import GapForm
from synth.loop.graph import Edge, Guard, Rule
from synth.loop.guards import edges_to_guard
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, SCALAR_UNITS, Kind, Unit
from synth.loop.plan import Plan
from synth.solver.deadlines import deadlines

_LONG_AGO = -(10**9)
_PASSES = 3


class Policy(NamedTuple):
    # Latencies to plan for, as multiples of the machine's, and the share of each queue to fill.
    load_latency: float = 1.0
    read_latency: float = 1.0
    queue_share: float = 1.0
    # The period to plan for, as a multiple of the lower bound.
    stretch: float = 1.0
    # How many stations before it is due an atom may hold up an MFMA.
    haste: float = 0.0
    # Whether a barrier is spent as soon as it would free something, or only when that is due.
    eager_barriers: bool = False
    # For a loop that the port limits: how many stations overdue a scalar must be to take a slot from vector work.
    # With it, a wait also goes a gap before its barrier, so that each has a scalar-only slot.
    thrift: float | None = None
    # If given, the only stations with a barrier: the one before the loads and the one before the next reads.
    barriers: tuple[int, int] | None = None


def list_schedules(form: GapForm, bound: float, policy: Policy) -> Iterator[Plan]:
    """Fills the gaps of successive iterations, each meeting the accesses that the last one left in flight."""
    limited = list(form.windows)
    for edge, station in _fixed_barriers(form, policy):
        limited[edge.target] = (max(limited[edge.target][0], station), limited[edge.target][1])
        if edge.distance == 0:
            limited[edge.source] = (limited[edge.source][0], min(limited[edge.source][1], station - 1))
    if (windows := form.tightened(limited)) is None:
        return
    scheduler = _Scheduler(form, windows, bound * policy.stretch, policy)
    edges = form.guarded_edges
    for lap in range(_PASSES):
        plan = scheduler.iteration(lap, edges)
        edges = edges_to_guard(form, plan)
        yield plan


def _fixed_barriers(form: GapForm, policy: Policy) -> Iterator[tuple[Edge, int]]:
    for edge in form.guarded_edges:
        if policy.barriers and edge.guard is Guard.WAIT_BARRIER:
            before_loads, before_reads = policy.barriers
            yield edge, before_reads if edge.rule is Rule.READ_AFTER_LOAD else before_loads


class _Need(NamedTuple):
    """A guard that an atom lacks: how many of a pipe's accesses must retire, and whether a barrier must follow."""

    unit: Unit
    accesses: int
    barrier: bool


class _Gap(NamedTuple):
    """The outcome of issuing some atoms and then the MFMA that closes their gap."""

    closes_at: int
    blocked: bool  # an access found its queue fuller than the policy allows
    served: dict[Unit, list[int]]


class _Scheduler:
    def __init__(self, form: GapForm, windows: list[tuple[int, int]], period: float, policy: Policy) -> None:
        self.form, self.windows, self.policy = form, windows, policy
        self.machine = machine = form.machine
        self.costs = [atom.cost for atom in form.loop.atoms]
        self.latency = {
            Unit.READ: round(machine.lds.latency * policy.read_latency),
            Unit.LOAD: round(machine.loads.latency * policy.load_latency),
        }
        self.depth = {unit: max(1, round(machine.pipe(unit).queue * policy.queue_share)) for unit in MEMORY_UNITS}
        self.due = deadlines(form, [last for _, last in windows], period, self.latency)
        self.before: list[list[tuple[int, int]]] = [[] for _ in self.costs]
        self.after: list[list[int]] = [[] for _ in self.costs]
        self.partner: dict[int, int] = {}
        for edge in form.loop.edges:
            if edge.distance == 0:
                self.before[edge.target].append((edge.source, form.separation(edge)))
                self.after[edge.source].append(edge.target)
            if edge.together:
                self.partner[edge.source] = edge.target
        self.forced: list[list[int]] = [[] for _ in range(form.station_count)]
        for atom, (_, last) in enumerate(windows):
            self.forced[last].append(atom)

        self.fenced: list[list[int]] = [[] for _ in range(form.station_count)]
        for edge, station in _fixed_barriers(form, policy):
            self.fenced[station].append(edge.target)

        self.now = 0
        self.matrix = (_LONG_AGO, self.costs[form.closers.start])
        # Per pipe: when each access ever issued ends its service, and how many are retired and published.
        self.served: dict[Unit, list[int]] = {unit: [] for unit in MEMORY_UNITS}
        self.retired = dict.fromkeys(MEMORY_UNITS, 0)
        self.published = dict.fromkeys(MEMORY_UNITS, 0)
        self.serial: dict[tuple[int, int], int] = {}

    def iteration(self, lap: int, guarded: list[Edge]) -> Plan:
        self.lap = lap
        self.guards: dict[int, list[Edge]] = {}
        for edge in guarded:
            self.guards.setdefault(edge.target, []).append(edge)
        self.stations: dict[int, int] = {}
        self.missing = [len(sources) for sources in self.before]
        self.ready = {atom for atom in range(self.form.closers.start) if not self.missing[atom]}
        # What was awaited in the previous iteration has to be awaited again on entry.
        self.retired = dict.fromkeys(MEMORY_UNITS, -len(self.costs))
        self.published = dict(self.retired)
        self.waits: dict[Unit, set[int]] = {unit: set() for unit in MEMORY_UNITS}
        self.barriers: set[int] = set()
        for station in range(self.form.station_count):
            forced = [atom for atom in self.forced[station] if atom not in self.stations]
            self._fence(station, forced)
            self._fill(station, forced)
        stations = tuple(self.stations[atom] for atom in range(len(self.costs)))
        return Plan(
            stations, frozenset(self.waits[Unit.READ]), frozenset(self.waits[Unit.LOAD]), frozenset(self.barriers)
        )

    def _unmet(self, atom: int) -> list[_Need]:
        unmet = []
        for edge in self.guards.get(atom, ()):
            unit, needs_barrier = self.costs[edge.source].unit, edge.guard is Guard.WAIT_BARRIER
            count = self.serial.get((edge.source, self.lap - edge.distance), 0)
            if count > (self.published if needs_barrier else self.retired)[unit]:
                unmet.append(_Need(unit, count, needs_barrier))
        return unmet

    def _arrival(self, unit: Unit, count: int, latency: int) -> int:
        return self.served[unit][count - 1] + latency if count > 0 else _LONG_AGO

    def _is_due(self, atom: int, station: float) -> bool:
        return self.due[atom] < station + 1 + self.policy.haste

    def _fence(self, station: int, forced: list[int]) -> None:
        """Opens a station with the wait and the barrier that its atoms need, or that ready ones would gain by."""
        demanded = [need for atom in forced for need in self._unmet(atom)]
        demanded += [need for atom in self.fenced[station] for need in self._unmet(atom) if need.barrier]
        needs = demanded + self._worthwhile_needs(station)
        lacking = [need for need in needs if need.accesses > self.retired[need.unit]]
        if lacking:
            self._wait(station, lacking)
        spares_this_gap = lacking and self.policy.thrift is not None
        if any(need.barrier for need in (demanded if spares_this_gap else needs)):
            self.barriers.add(station)
            self.published = dict(self.retired)
            self.now += self.machine.issue.barrier

    def _wait(self, station: int, needs: list[_Need]) -> None:
        for unit, count, _ in needs:
            self.now = max(self.now, self._arrival(unit, count, self.machine.pipe(unit).latency))
            self.retired[unit] = max(self.retired[unit], count)
            self.waits[unit].add(station)
        # A wait may as well cover every read that has arrived by now.
        served, count = self.served[Unit.READ], max(0, self.retired[Unit.READ])
        while count < len(served) and served[count] + self.latency[Unit.READ] <= self.now:
            count += 1
            self.retired[Unit.READ] = count
            self.waits[Unit.READ].add(station)
        self.now += self.machine.issue.slot

    def _worthwhile_needs(self, station: int) -> list[_Need]:
        waiting = {atom: self._unmet(atom) for atom in self.ready if station >= self.windows[atom][0]}
        other_packs = any(not unmet and self.costs[atom].unit is Unit.VECTOR for atom, unmet in waiting.items())
        needs = []
        for atom, unmet in waiting.items():
            if unmet and self._worth_a_fence(atom, station, unmet, other_packs):
                needs += unmet
        return needs

    def _worth_a_fence(self, atom: int, station: int, unmet: list[_Need], other_packs: bool) -> bool:
        due = self._is_due(atom, station + 1)
        latency = {unit: self.machine.pipe(unit).latency if due else self.latency[unit] for unit in MEMORY_UNITS}
        if any(self._arrival(unit, count, latency[unit]) > self.now for unit, count, _ in unmet):
            return False
        if due:
            return True
        if not any(need.barrier for need in unmet):
            return not other_packs
        if self.policy.eager_barriers:
            return True
        return self.form.loop.atoms[atom].kind is not Kind.LR and self._one_barrier_frees_all_loads()

    def _one_barrier_frees_all_loads(self) -> bool:
        """Whether every read that either side's loads wait for has arrived."""
        for load in self.form.accesses[Unit.LOAD]:
            for edge in self.guards.get(load, ()):
                count = self.serial.get((edge.source, self.lap - edge.distance))
                if count is None or self._arrival(Unit.READ, count, self.latency[Unit.READ]) > self.now:
                    return False
        return True

    def _fill(self, station: int, forced: list[int]) -> None:
        chosen = sorted(forced)
        for atom in chosen[:-1]:
            self._place(atom, station)
        gap = self._issue(chosen)
        refused: set[int] = set()
        while options := self.ready - refused:
            atom = min(options, key=lambda atom: (self._can_wait(atom, station, chosen), self.due[atom], atom))
            group = [atom]
            while group[-1] in self.partner:
                group.append(self.partner[group[-1]])
            if all(self._may_issue(member, station, group) for member in group):
                trial = self._issue(sorted(chosen + group))
                if self._accepts(atom, station, chosen, gap, trial):
                    chosen, gap = sorted(chosen + group), trial
                    for member in group:
                        self._place(member, station)
                    if self.costs[atom].unit is Unit.PACK_MFMA:
                        refused.clear()  # the change of shape has made room
                    continue
            refused.add(atom)
        self._place(chosen[-1], station)
        for atom in chosen:
            if (unit := self.costs[atom].unit) in self.served:
                self.served[unit].append(gap.served[unit].pop(0))
                self.serial[atom, self.lap] = len(self.served[unit])
        closer = self.costs[chosen[-1]]
        self.now = gap.closes_at + closer.issue
        if closer.unit is Unit.MFMA:
            self.matrix = (gap.closes_at, closer)

    def _can_wait(self, atom: int, station: int, chosen: list[int]) -> bool:
        """Whether a scalar should hold out for a scalar-only slot, which it would not get in this gap."""
        thrift = self.policy.thrift
        if thrift is None or self.costs[atom].unit not in SCALAR_UNITS or self._is_due(atom, station - thrift):
            return False
        fenced = station in self.barriers or any(station in waits for waits in self.waits.values())
        return fenced or not station or chosen[0] < atom or any(self.costs[a].unit in SCALAR_UNITS for a in chosen)

    def _may_issue(self, atom: int, station: int, group: list[int]) -> bool:
        return (
            station >= self.windows[atom][0]
            and all(a in group or self.stations.get(a, station + 1) + gap <= station for a, gap in self.before[atom])
            and not self._unmet(atom)
        )

    def _accepts(self, atom: int, station: int, chosen: list[int], gap: _Gap, trial: _Gap) -> bool:
        if trial.blocked and not gap.blocked:
            return False
        if trial.closes_at <= gap.closes_at or (
            self._is_due(atom, station) and not self._can_wait(atom, station, chosen)
        ):
            return True
        # Once a gap pays for the change of MFMA shape, every 4x4 MFMA that is ready should share it.
        return self.costs[atom].unit is Unit.PACK_MFMA and any(self.costs[a].unit is Unit.PACK_MFMA for a in chosen)

    def _place(self, atom: int, station: int) -> None:
        self.stations[atom] = station
        self.ready.discard(atom)
        for later in self.after[atom]:
            self.missing[later] -= 1
            if not self.missing[later] and later < self.form.closers.start and later not in self.stations:
                self.ready.add(later)

    def _issue(self, atoms: list[int]) -> _Gap:
        machine, now, blocked = self.machine, self.now, False
        matrix_start, matrix = self.matrix
        mfma_hold = machine.mfma_hold
        added: dict[Unit, list[int]] = {}
        for atom in atoms:
            unit, issue, service = cost = self.costs[atom]
            if unit not in SCALAR_UNITS:
                now = max(now, matrix_start + mfma_hold)
            if unit in MATRIX_UNITS:
                change = machine.matrix.shape_change if unit is not matrix.unit else 0
                now = max(now, matrix_start + matrix.service + change)
                matrix_start, matrix = now, cost
            elif unit in self.served:
                queue, depth = machine.pipe(unit).queue, self.depth[unit]
                recent = [_LONG_AGO] * queue + self.served[unit][-queue:] + added.setdefault(unit, [])
                blocked = blocked or recent[-depth] > now
                now = max(now, recent[-queue])
                added[unit].append(max(now, recent[-1]) + service)
            now += issue
        return _Gap(now - issue, blocked, added)
