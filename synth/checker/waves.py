"""The clock for several waves on one SIMD, which share its vector port, its matrix pipe and its memory pipes.

Which wave goes first depends on the times, so this is no max-plus recurrence, and is simulated. One wave alone gets
the clock's own times.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from synth.checker.clock import IN_FLIGHT, QUEUE_FULL, Cause, Timed, Timeline, cycles, timeline
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, SCALAR_UNITS, Cost, Instruction, Unit
from synth.loop.machine import Machine
from synth.loop.occupancy import Occupancy

# Iterations that are averaged over, after half as many to settle. A long body settles within fewer.
_MOST_LAPS, _LEAST_LAPS, _ENOUGH_INSTRUCTIONS = 12, 2, 6_000
_NEVER = 1 << 60


def shared_cycles(body: Sequence[Instruction], machine: Machine, occupancy: Occupancy) -> Fraction:
    """The mean time in which every wave makes an iteration."""
    return cycles(body, machine) if occupancy.waves == 1 else simulated(body, machine, occupancy).cycles


def shared_timeline(body: Sequence[Instruction], machine: Machine, occupancy: Occupancy) -> Timeline:
    """With a typical iteration of one wave."""
    return timeline(body, machine) if occupancy.waves == 1 else simulated(body, machine, occupancy)


def busiest_pipe(costs: Sequence[Cost]) -> int:
    """The cycles of an iteration that no other wave can overlap."""
    return max(sum(cost.service for cost in costs if cost.unit is unit) for unit in (Unit.MFMA, *MEMORY_UNITS))


def simulated(body: Sequence[Instruction], machine: Machine, occupancy: Occupancy) -> Timeline:
    alone, count = cycles(body, machine), max(min(_ENOUGH_INSTRUCTIONS // len(body), _MOST_LAPS), _LEAST_LAPS)
    laps, simd = range(count // 2, count // 2 + count), _Simd(body, machine, occupancy, int(alone))
    simd.run(laps.stop)
    spent = sum(wave.laps[laps.stop] - wave.laps[laps.start] for wave in simd.waves)
    # A mean over few iterations can fall a little short of what the pipes allow.
    busy = occupancy.waves * busiest_pipe([instruction.cost for instruction in body])
    mean = max(Fraction(round(spent / (count * occupancy.waves))), alone, Fraction(busy))
    first = simd.waves[0]
    lap = min(laps, key=lambda lap: abs(first.laps[lap + 1] - first.laps[lap] - mean))
    origin, end = first.laps[lap], first.laps[lap + 1]
    entries = tuple(
        Timed(instruction, Fraction(start - origin), Fraction(stall), cause, Fraction(done - origin))
        for instruction, (start, stall, cause, done) in zip(body, simd.log[lap * len(body) :], strict=False)
    )
    others = tuple((start - origin, stop - origin) for start, stop in simd.other_mfmas if start < end and stop > origin)
    return Timeline(mean, entries, occupancy.waves, others)


@dataclass(slots=True)
class _Wave:
    number: int
    workgroup: list["_Wave"]
    port_free: int
    # When each iteration began.
    laps: list[int]
    step: int = 0
    shadow_ends: int = 0
    loads_may_issue: int = 0
    # Per pipe, when each of its accesses arrives.
    arrivals: dict[Unit, list[int]] = field(default_factory=lambda: {unit: [] for unit in MEMORY_UNITS})
    # When it reached each barrier, and how many it has left behind.
    reached: list[int] = field(default_factory=list)
    passed: int = 0


class _Simd:
    def __init__(self, body: Sequence[Instruction], machine: Machine, occupancy: Occupancy, period: int) -> None:
        self._body, self._machine, self._hold = body, machine, machine.mfma_hold
        self._pipes = {unit: machine.pipe(unit) for unit in MEMORY_UNITS}
        self._served: dict[Unit, list[int]] = {unit: [0] * pipe.queue for unit, pipe in self._pipes.items()}
        self._vector_free = self._matrix_free = 0
        self._matrix_unit = Unit.MFMA
        # The first wave's instructions as they issued, and when the others kept the matrix pipe busy.
        self.log: list[tuple[int, int, Cause, int]] = []
        self.other_mfmas: list[tuple[int, int]] = []
        self.waves: list[_Wave] = []
        for group in range(occupancy.workgroups):
            # Workgroups start at different times, and nothing brings them into step.
            start, members = group * period // occupancy.workgroups, list[_Wave]()
            for index in range(occupancy.waves_each):
                wave = _Wave(len(self.waves), members, start, [start])
                if occupancy.staggered and 2 * index >= occupancy.waves_each:
                    wave.reached, wave.passed = [start], 1
                members.append(wave)
                self.waves.append(wave)
        for wave in self.waves:
            self._arrive(wave)

    def run(self, laps: int) -> None:
        """Of waves that are ready at once, the one with the fewest iterations goes first, and then the oldest."""
        unfinished = len(self.waves)
        while unfinished:
            start, _, number, cause = min(map(self._ready, self.waves))
            wave = self.waves[number]
            self._issue(wave, start, cause)
            unfinished -= wave.step == 0 and len(wave.laps) == laps + 1

    def _ready(self, wave: _Wave) -> tuple[int, int, int, Cause]:
        instruction = self._body[wave.step]
        unit, start, cause = instruction.cost.unit, wave.port_free, Cause.ISSUE
        if unit not in SCALAR_UNITS and wave.shadow_ends > start:
            start, cause = wave.shadow_ends, Cause.SCALAR_ONLY
        if unit in MATRIX_UNITS:
            free = self._matrix_free + self._machine.matrix.shape_change * (unit is not self._matrix_unit)
            if free > start:
                start, cause = free, Cause.MATRIX_PIPE
        if unit is Unit.VECTOR or unit in MATRIX_UNITS:
            if self._vector_free > start:
                start, cause = self._vector_free, Cause.OTHER_WAVES
        elif unit in self._pipes:
            if unit is Unit.LOAD and wave.loads_may_issue > start:
                start, cause = wave.loads_may_issue, Cause.AFTER_BARRIER
            if (room := self._served[unit][-self._pipes[unit].queue]) > start:
                start, cause = room, QUEUE_FULL[unit]
        elif unit is Unit.WAIT:
            for counter, left in ((Unit.READ, instruction.reads_left), (Unit.LOAD, instruction.loads_left)):
                arrivals = wave.arrivals[counter]
                if left is not None and left < len(arrivals) and arrivals[-1 - left] > start:
                    start, cause = arrivals[-1 - left], IN_FLIGHT[counter]
        elif unit is Unit.BARRIER:
            last = max(
                each.reached[wave.passed] if wave.passed < len(each.reached) else _NEVER for each in wave.workgroup
            )
            if last > start:
                start, cause = last, Cause.OTHER_WAVES
        return start, len(wave.laps), wave.number, cause

    def _issue(self, wave: _Wave, start: int, cause: Cause) -> None:
        unit, issue, service = self._body[wave.step].cost
        done = start + max(issue, service)
        if unit in MATRIX_UNITS:
            self._matrix_free, self._matrix_unit = start + service, unit
            self._vector_free = wave.shadow_ends = start + self._hold
            if wave.number and unit is Unit.MFMA:
                self.other_mfmas.append((start, start + service))
        elif unit is Unit.VECTOR:
            self._vector_free = start + issue
        elif unit in self._pipes:
            served = self._served[unit]
            served.append(max(start, served[-1]) + service)
            wave.arrivals[unit].append(done := served[-1] + self._pipes[unit].latency)
        elif unit is Unit.BARRIER:
            wave.passed += 1
            wave.loads_may_issue = start + issue + self._machine.issue.load_after_barrier
        if not wave.number:
            self.log.append((start, start - wave.port_free, cause, done))
        wave.port_free, wave.step = start + issue, (wave.step + 1) % len(self._body)
        if not wave.step:
            wave.laps.append(wave.port_free)
        self._arrive(wave)

    def _arrive(self, wave: _Wave) -> None:
        if self._body[wave.step].cost.unit is Unit.BARRIER:
            wave.reached.append(wave.port_free)
