"""The clock's recurrence as constraints on intervals. An order fixes it, so the least period is the clock's."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor, gcd, lcm

from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, SCALAR_UNITS, Cost, Unit
from synth.loop.machine import Machine
from synth.solver.accesses import Accesses
from synth.solver.safety import Safety
from synth.solver.variables import FENCE, Expression, Interval, Literal

# Only these can stall or make others stall, so only they pass a time of their own on to the rest of the gap.
_TIMED = frozenset({*MEMORY_UNITS, Unit.PACK_MFMA, Unit.BARRIER})


def ticks_per_cycle(costs: Iterable[Cost], machines: Iterable[Machine], *periods: Fraction) -> Fraction:
    """The coarsest clock on which every duration, and each of `periods`, is a whole number."""
    durations: set[int | Fraction] = {*periods, *(cycles for cost in costs for cycles in cost[1:])}
    for machine in machines:
        durations |= {
            machine.issue.slot,
            machine.issue.barrier,
            machine.issue.load_after_barrier,
            machine.matrix.scalar_only,
            machine.matrix.shape_change,
        }
        durations |= {machine.pipe(unit).latency for unit in MEMORY_UNITS}
    return Fraction(lcm(*(d.denominator for d in durations)), gcd(*(d.numerator for d in durations)))


class Timing:
    """The times of one order on one machine. An atom's count from the top of its own iteration."""

    def __init__(self, safety: Safety, machine: Machine, scale: Fraction, periods: tuple[Fraction, Fraction]) -> None:
        self.safety, self.v, self.form, self.machine = safety, safety.v, safety.form, machine
        self.model, self.count, self._scale = self.v.model, self.v.count, scale
        self.costs = [
            Cost(unit, self.ticks(issue), self.ticks(service)) for unit, issue, service in self.form.costs_on(machine)
        ]
        self.slot, self.hold = self.ticks(machine.issue.slot), self.ticks(machine.mfma_hold)
        self.horizon = ceil(periods[1] * scale)
        self.period = self.model.new_int_var(min(floor(periods[0] * scale), self.horizon), self.horizon, "period")
        latencies = {unit: self.ticks(machine.pipe(unit).latency) for unit in MEMORY_UNITS}
        self._latencies = {unit: self.model.new_int_var(ticks, ticks, "") for unit, ticks in latencies.items()}
        self._issues: dict[int, Interval] = {}
        accesses = [access for unit in MEMORY_UNITS for access in self.form.accesses[unit]]
        self.services = {access: self._interval(access, self.costs[access].service, 1) for access in accesses}
        self.syncs = {fence: self._sync(fence) for fence in self.v.fences}

    def add_all(self) -> None:
        self.the_port_issues_in_order()
        self.the_matrix_pipe_takes_one_mfma_at_a_time()
        if self.machine.issue.load_after_barrier:
            self.loads_queue_after_a_barrier()
        for accesses in self.safety.accesses.values():
            self.a_pipe_serves_in_order(accesses)
            self.a_queue_is_bounded(accesses)
            self.a_wait_retires_what_its_form_cannot_leave(accesses)
            self.counts_fit_the_counter(accesses)
        self.a_wait_lasts_until_its_access_arrives()

    def ticks(self, cycles: int) -> int:
        return -(-cycles * self._scale.numerator // self._scale.denominator)

    def set_latency(self, unit: Unit, cycles: int) -> None:
        self.v.fix(self._latencies[unit], self.ticks(cycles))

    def _interval(self, atom: int, size: int, spill: int = 0) -> Interval:
        choice = self.v.stations[atom]
        earliest, latest = min(0, choice.first // self.count), max(0, choice.last // self.count + 1) + spill
        start = self.model.new_int_var(earliest * self.horizon, latest * self.horizon, "")
        return self.model.new_fixed_size_interval_var(start, size, "")

    def issue(self, atom: int) -> Interval:
        """An atom's turn on the port. An MFMA's interval is its time in the matrix pipe."""
        if atom not in self._issues:
            unit, issue, service = self.costs[atom]
            self._issues[atom] = self._interval(atom, max(service, self.hold) if unit in MATRIX_UNITS else issue)
        return self._issues[atom]

    def start(self, atom: int, laps: int = 0) -> Expression:
        start: Expression = self.issue(atom).start_expr()
        return start + laps * self.period if laps else start

    def _sync(self, fence: int) -> tuple[Expression, Expression]:
        """When a fence's waits and barrier start and end. An unused one takes no time."""
        start = self.model.new_int_var(0, self.horizon, "")
        waits, barrier = self.v.wait_instructions[fence], self.ticks(self.machine.issue.barrier)
        return start, start + self.slot * sum(waits) + barrier * self.v.barriers[fence]

    def _waited(self, unit: Unit, fence: int, access: int) -> Expression:
        """That a fence's wait on this counter is not over before the access has arrived."""
        lap, own = divmod(fence, self.count)
        start = self.syncs[own][0] + lap * self.period
        if unit is Unit.LOAD and not self.form.joint_waits:
            start += self.slot * self.v.waits[Unit.READ][own]
        return start >= self.services[access].end_expr() + self._latencies[unit]

    def the_port_issues_in_order(self) -> None:
        cursor: Expression = 0
        vector_ready, gap = None, list[tuple[int, int]]()
        for station, closer in enumerate(self.form.closers):
            gap += self.v.contents[station]
            if closer is not None:
                unit, issue, _ = self.costs[closer]
                cursor = self._through(gap, cursor, vector_ready, ends_with_scalar=unit in SCALAR_UNITS)
                self.v.require(self.start(closer) >= cursor + self.slot * self.v.nops.get(closer, 0))
                cursor, gap = self.start(closer) + issue, []
                vector_ready = self.start(closer) + self.hold if unit in MATRIX_UNITS else None
        self.v.require(cursor == self.period)

    def _through(
        self, gap: list[tuple[int, int]], cursor: Expression, vector_ready: Expression, ends_with_scalar: bool
    ) -> Expression:
        """When the port is free again after what lies in a gap."""
        v = self.v
        are_scalar = [atom == FENCE or self.costs[atom].unit in SCALAR_UNITS or atom in v.nops for atom, _ in gap]
        scalars_left = sum(are_scalar) + ends_with_scalar + bool(v.nops)
        for (atom, station), is_scalar in zip(gap, are_scalar, strict=True):
            if vector_ready is not None and not scalars_left:
                # The slot after the MFMA is over for all that follows, whichever atoms are here.
                cursor, vector_ready = self._no_earlier_than(cursor, vector_ready), None
            scalars_left -= is_scalar
            if atom == FENCE:
                v.require(self.syncs[station][0] >= cursor)
                cursor = self.syncs[station][1]
                continue
            (unit, length, service), choice = self.costs[atom], v.stations[atom]
            shadowed = vector_ready is not None and unit not in SCALAR_UNITS
            length = max(self.hold, service) if unit is Unit.PACK_MFMA else length
            if unit not in _TIMED and not shadowed and atom not in v.nops:
                cursor = cursor + length * choice.count_at(station)
                continue
            start, here = self.start(atom, -(station // self.count)), choice.at(station)
            v.require(start >= cursor + self.slot * v.nops.get(atom, 0), *here)
            if shadowed:
                v.require(start >= vector_ready, *here)
            if all(condition is True for condition in here):
                cursor, vector_ready = start + length, None if shadowed else vector_ready
            else:
                cursor = self._no_earlier_than(cursor + length * choice.count_at(station))
                v.require(cursor >= start + length, *here)
        return cursor

    def _no_earlier_than(self, *times: Expression) -> Expression:
        latest = self.model.new_int_var(0, self.horizon, "")
        for time in times:
            self.v.require(latest >= time)
        return latest

    def the_matrix_pipe_takes_one_mfma_at_a_time(self) -> None:
        v, change = self.v, self.ticks(self.machine.matrix.shape_change)
        mfmas = [
            (station, closer, 0)
            for station, closer in enumerate(self.form.closers)
            if closer is not None and self.costs[closer].unit in MATRIX_UNITS
        ]
        # With the neighbouring iterations' MFMAs at both ends, every gap lies between two.
        ends = [(-1, mfmas[-1][1], -1), *mfmas, (self.count - 1, mfmas[0][1], 1)]
        for (opened, opener, before), (closed, closer, after) in pairwise(ends):
            free = self.issue(opener).end_expr() + before * self.period
            v.require(self.start(closer, after) >= free + change * (self.costs[opener].unit != self.costs[closer].unit))
            for atom, station in (pair for gap in v.contents[opened + 1 : closed + 1] for pair in gap):
                if atom != FENCE and self.costs[atom].unit is Unit.PACK_MFMA:
                    here, small = v.stations[atom].at(station), self.issue(atom)
                    v.require(small.start_expr() >= free + change, *here)
                    v.require(self.start(closer, after) >= small.end_expr() + change, *here)

    def loads_queue_after_a_barrier(self) -> None:
        v, delay = self.v, self.ticks(self.machine.issue.load_after_barrier)
        # When a load may issue, by the barriers so far. The last of a body's holds on in the next.
        ready = at_the_top = self.model.new_int_var(0, self.horizon + delay, "")
        for unit, start, end, here in self._loads_and_barriers():
            if unit is Unit.LOAD:
                v.require(start >= ready, *here)
            else:
                earlier, ready = ready, self.model.new_int_var(0, self.horizon + delay, "")
                v.require(ready >= earlier)
                v.require(ready >= end + delay, *here)
        v.require(at_the_top >= ready - self.period)

    def _loads_and_barriers(self) -> Iterator[tuple[Unit, Expression, Expression, tuple[Literal, ...]]]:
        """In a body's order, each with its start and end, and what holds if it is there."""
        for own, closer in enumerate(self.form.closers):
            for atom, station in (*self.v.contents[own], *([] if closer is None else [(closer, own)])):
                if atom == FENCE:
                    yield Unit.BARRIER, *self.syncs[station], (self.v.barriers[station],)
                elif (cost := self.costs[atom]).unit in (Unit.LOAD, Unit.BARRIER):
                    start = self.start(atom, -(station // self.count))
                    here = () if atom == closer else self.v.stations[atom].at(station)
                    yield cost.unit, start, start + cost.issue, here

    def a_pipe_serves_in_order(self, accesses: Accesses) -> None:
        pairs = [(access, *later, True) for access in accesses.atoms for later in accesses.successors(access)]
        for earlier, later, laps, holds in (*pairs, *accesses.open_pairs):
            begins = self.services[later].start_expr() + laps * self.period
            self.v.require(begins >= self.services[earlier].end_expr(), holds)
        for access in accesses.atoms:
            self.v.require(self.services[access].start_expr() >= self.start(access))

    def a_queue_is_bounded(self, accesses: Accesses) -> None:
        """An access holds an entry from its issue to the end of its service."""
        entries = self.machine.pipe(accesses.unit).queue
        for access in accesses.order:
            self.v.require(self.start(*accesses.ahead(access, entries)) >= self.services[access].end_expr())
        if accesses.atoms and not accesses.order:
            stays = list(self._stays_in_queue(accesses, -(-entries // len(accesses.atoms))))
            self.model.add_cumulative(stays, [1] * len(stays), entries)

    def _stays_in_queue(self, accesses: Accesses, bodies_back: int) -> Iterator[Interval]:
        """Those of one body, and of the earlier ones that may still be queued in it."""
        limit = (bodies_back + 4) * self.horizon
        for access in accesses.atoms:
            choice, length = self.v.stations[access], self.model.new_int_var(self.costs[access].service, limit, "")
            self.v.require(length == self.services[access].end_expr() - self.start(access))
            for laps in range(-(choice.last // self.count) - bodies_back, -(choice.first // self.count) + 1):
                start, end = (self.model.new_int_var(-limit, limit, "") for _ in range(2))
                self.v.require(start == self.start(access, laps))
                yield self.model.new_interval_var(start, length, end, "")

    def a_wait_lasts_until_its_access_arrives(self) -> None:
        for access, wait, _ in self.safety.retirements:
            for fence, later in zip(wait.stations, [*wait.stations[1:], wait.last + 1], strict=False):
                self.v.require(self._waited(self.costs[access].unit, fence, access), wait.before(later))

    def a_wait_retires_what_its_form_cannot_leave(self, accesses: Accesses) -> None:
        unit, waits = accesses.unit, self.v.waits[accesses.unit]
        forced = {fence: (self.form.awaits_before(unit, fence), waits[fence]) for fence in self.v.fences}
        self._retire(accesses, {fence: (end, wait) for fence, (end, wait) in forced.items() if end is not None})
        self._retire(accesses, {fence: (fence, drains) for fence, drains in self.safety.drains(unit).items()})

    def _retire(self, accesses: Accesses, sweeps: Mapping[int, tuple[int, Literal]]) -> None:
        """Per fence: if the literal holds, it awaits every access before the station given."""
        for access in accesses.atoms if sweeps else ():
            choice, (successor, laps) = self.v.stations[access], accesses.successors(access)[0]
            superseded = self.v.stations[successor].last + laps * self.count
            for fence in self.v.fences_in(choice.first + 1, superseded + self.count):
                lap, own = divmod(fence, self.count)
                if own in sweeps and (end := sweeps[own][0] + lap * self.count) <= superseded:
                    self.v.require(self._waited(accesses.unit, fence, access), sweeps[own][1], choice.before(end))

    def counts_fit_the_counter(self, accesses: Accesses) -> None:
        """A wait leaves at most the counter's maximum in flight, so it also waits for anything older."""
        v, unit, largest = self.v, accesses.unit, self.form.largest_count(accesses.unit)
        for access in accesses.order if accesses.may_overflow else ():
            (younger, laps), (next_younger, more_laps) = (accesses.ahead(access, largest + n) for n in (0, 1))
            choice, superseded = v.stations[younger], v.stations[next_younger].last + (more_laps - laps) * self.count
            for fence in v.fences_in(choice.first, superseded):
                is_issued = choice.before(fence + 1 - self.form.to_fence(younger))
                waited = self._waited(unit, fence + laps * self.count, access)
                v.require(waited, v.waits[unit][fence % self.count], is_issued)
