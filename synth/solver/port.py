"""The machine as the list scheduler sees it while it issues: the port, the pipes, and what is known to have arrived."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from synth.loop.form import Form
from synth.loop.graph import Edge, Guard
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, SCALAR_UNITS, Cost, Unit
from synth.loop.machine import Machine

_LONG_AGO = -(10**9)
_NOT_YET = 10**9


class Need(NamedTuple):
    """A guard that an atom lacks: how many of a pipe's accesses must retire, and whether a barrier must follow."""

    unit: Unit
    accesses: int
    barrier: bool
    lacks_wait: bool


class Gap(NamedTuple):
    """The outcome of issuing some atoms."""

    closes_at: int  # when the last of them issues
    is_blocked: bool  # an access found its queue fuller than planned
    served: dict[Unit, list[int]]
    matrix: tuple[int, Cost]


class Port:
    def __init__(self, form: Form[Any], machine: Machine, latencies: Mapping[Unit, int], queue_share: float) -> None:
        self._form, self._machine, self._planned = form, machine, latencies
        self.costs, self.last_rank = form.costs_on(machine), max(form.ranks)
        self._pipes = {unit: machine.pipe(unit) for unit in MEMORY_UNITS}
        self._depths = {unit: max(1, round(pipe.queue * queue_share)) for unit, pipe in self._pipes.items()}
        self._now, self._matrix = 0, (_LONG_AGO, Cost(Unit.MFMA, 0))
        # Per pipe: when each access ever issued ends its service, and how many are retired and published.
        self._served: dict[Unit, list[int]] = {unit: [] for unit in MEMORY_UNITS}
        self._retired, self._published = dict.fromkeys(MEMORY_UNITS, 0), dict.fromkeys(MEMORY_UNITS, 0)
        self._serial: dict[tuple[int, int], int] = {}
        self._loads_may_issue = 0

    def enter_body(self) -> None:
        self.waits: dict[Unit, set[int]] = {unit: set() for unit in MEMORY_UNITS}
        self.barriers: set[int] = set()
        # What the prologue leaves in flight has to be awaited again in every iteration.
        self._retired_here = dict.fromkeys(MEMORY_UNITS, -1)
        self._published_here = dict(self._retired_here)
        self._issued_before = [dict(zip(MEMORY_UNITS, map(len, self._served.values()), strict=True))]

    def has_fence(self, station: int) -> bool:
        return station in self.barriers or any(station in waits for waits in self.waits.values())

    def need(self, edge: Edge, lap: int) -> Need | None:
        """What an edge lacks whose source is issued in that lap."""
        unit, barrier = self.costs[edge.source].unit, edge.guard is Guard.WAIT_BARRIER
        count = self._serial.get((edge.source, lap), 0 if lap < 0 else _NOT_YET)
        retired, published = (
            (self._retired_here, self._published_here) if edge.on_entry else (self._retired, self._published)
        )
        return (
            Need(unit, count, barrier, count > retired[unit])
            if count > (published if barrier else retired)[unit]
            else None
        )

    def _swept(self, unit: Unit, count: int, station: int) -> int:
        """How many accesses a wait for `count` of them retires, in a form whose counts are coarse."""
        forced, horizon = self._form.awaits_before(unit, station), self._form.counts_before(unit, station)
        if horizon is not None and count + self._form.follows_its_loads(station) > self._issued_before[horizon][unit]:
            forced = station
        return count if forced is None else max(count, self._issued_before[forced][unit])

    def _arrival(self, unit: Unit, count: int, latency: int) -> int:
        if count > len(self._served[unit]):
            return _NOT_YET
        return self._served[unit][count - 1] + latency if count > 0 else _LONG_AGO

    def have_arrived(self, needs: Sequence[Need], station: int, *, as_planned: bool) -> bool:
        return all(
            self._arrival(
                unit,
                self._swept(unit, count, station),
                self._planned[unit] if as_planned else self._pipes[unit].latency,
            )
            <= self._now
            for unit, count, _, lacks_wait in needs
            if lacks_wait
        )

    def wait(self, station: int, needs: Sequence[Need]) -> bool:
        """Awaits what the needs lack, if anything."""
        lacking = [need for need in needs if need.lacks_wait and need.accesses < _NOT_YET]
        for unit, count, _, _ in lacking:
            self._now = max(
                self._now, self._arrival(unit, self._swept(unit, count, station), self._pipes[unit].latency)
            )
            self._retire(unit, count, station)
        units = {need.unit for need in lacking}
        # A wait may as well cover every access that has arrived by now.
        for unit in (*units, Unit.READ) if units and self._form.joint_waits else units:
            count = self._retired[unit]
            while self._arrival(unit, self._swept(unit, count + 1, station), self._planned[unit]) <= self._now:
                count += 1
            if count > self._retired_here[unit]:
                self._retire(unit, count, station)
        self._now += self._machine.issue.slot * (bool(units) if self._form.joint_waits else len(units))
        return bool(units)

    def _retire(self, unit: Unit, count: int, station: int) -> None:
        count = self._swept(unit, count, station)
        self._retired[unit] = max(self._retired[unit], count)
        self._retired_here[unit] = max(self._retired_here[unit], count)
        self.waits[unit].add(station)

    def barrier(self, station: int) -> None:
        self.barriers.add(station)
        self._published, self._published_here = dict(self._retired), dict(self._retired_here)
        self._now += self._machine.issue.barrier
        self._loads_may_issue = self._now + self._machine.issue.load_after_barrier

    def would_block(self, atom: int) -> bool:
        """Whether an access in the next gap would find its queue fuller than planned."""
        served = self._served.get(unit := self.costs[atom].unit, ())
        ready = max(self._now, self._matrix[0] + self._matrix[1].service) + self._machine.mfma_hold
        return bool(served) and len(served) >= self._depths[unit] and served[-self._depths[unit]] > ready

    def trial(self, atoms: Sequence[int]) -> Gap:
        now, is_blocked, start = self._now, False, self._now
        (matrix_start, matrix), hold = self._matrix, self._machine.mfma_hold
        added: dict[Unit, list[int]] = {}
        for atom in atoms:
            unit, issue, service = cost = self.costs[atom]
            if unit not in SCALAR_UNITS:
                now = max(now, matrix_start + hold)
            if unit in MATRIX_UNITS:
                change = self._machine.matrix.shape_change if unit is not matrix.unit else 0
                now = max(now, matrix_start + matrix.service + change)
                matrix_start, matrix = now, cost
            elif unit in self._served:
                queue = self._pipes[unit].queue
                recent = [_LONG_AGO] * queue + self._served[unit][-queue:] + added.setdefault(unit, [])
                is_blocked = is_blocked or recent[-self._depths[unit]] > now
                now = max(now, recent[-queue], self._loads_may_issue if unit is Unit.LOAD else 0)
                added[unit].append(max(now, recent[-1]) + service)
            start, now = now, now + issue
        return Gap(start, is_blocked, added, (matrix_start, matrix))

    def issue(self, atoms: Sequence[int], lap: int) -> None:
        """Issues all of one station."""
        gap = self.trial(atoms)
        for atom in atoms:
            if (unit := self.costs[atom].unit) in self._served:
                self._served[unit].append(gap.served[unit].pop(0))
                self._serial[atom, lap] = len(self._served[unit])
        if atoms:
            self._now, self._matrix = gap.closes_at + self.costs[atoms[-1]].issue, gap.matrix
        self._issued_before.append({unit: len(served) for unit, served in self._served.items()})
