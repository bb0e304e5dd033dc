"""Where a loop's cycles go: each cycle in which the matrix pipe stands idle is charged to one instruction and cause."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from synth.checker.clock import Cause, Timed
from synth.checker.waves import shared_timeline
from synth.loop.instruction import MATRIX_UNITS, Cost, Instruction, Kind, Unit
from synth.loop.machine import Machine
from synth.loop.occupancy import ALONE, Occupancy

LANES = {
    Unit.MFMA: "MFMA",
    Unit.PACK_MFMA: "MFMA",
    Unit.READ: "LDS",
    Unit.LOAD: "Loads",
    Unit.VECTOR: "Vector",
    Unit.SCALAR: "Scalar",
    Unit.BRANCH: "Scalar",
    Unit.WAIT: "Sync",
    Unit.BARRIER: "Sync",
}

_PACKS = "pack MFMAs and shape changes"
_ISSUING = {
    Unit.MFMA: "issuing MFMAs",
    Unit.PACK_MFMA: _PACKS,
    Unit.READ: "issuing LDS reads",
    Unit.LOAD: "issuing loads",
    Unit.VECTOR: "issuing vector work",
    Unit.SCALAR: "issuing scalar work",
    Unit.WAIT: "issuing waits",
    Unit.BARRIER: "barrier",
    Unit.BRANCH: "loop branch",
}
STORES = {Kind.LW: "issuing LDS writes", Kind.GW: "issuing stores"}


class Idle(NamedTuple):
    """A stretch of idle matrix pipe, during which instruction number `step` was held up or being issued."""

    step: int
    start: Fraction
    cycles: Fraction
    cause: str
    # The unit whose work is to blame.
    unit: Unit


class Measured(NamedTuple):
    """A trace's mean cycles for an iteration, and for each instruction from the end of the one before to its own."""

    cycles: float
    steps: tuple[float, ...]


class Loss(NamedTuple):
    """Idle stretches of one cause with no break between them, and the numbers of their instructions."""

    cycles: Fraction
    cause: str
    unit: Unit
    start: Fraction
    steps: tuple[int, ...]


@dataclass(frozen=True)
class Profile:
    """One code path in the steady state."""

    cycles: Fraction
    steps: tuple[Timed, ...]
    idle: tuple[Idle, ...]
    # Those that share the SIMD. The steps are one's, and the MFMA cycles are all of theirs.
    waves: int = 1
    other_mfmas: tuple[tuple[int, int], ...] = ()
    measured: Measured | None = None

    @property
    def mfma_cycles(self) -> int:
        costs = (step.instruction.cost for step in self.steps)
        return self.waves * sum(cost.service for cost in costs if cost.unit is Unit.MFMA)

    @property
    def idle_by_cause(self) -> dict[str, Fraction]:
        """The largest first. They add up to `cycles - mfma_cycles`."""
        totals: dict[str, Fraction] = defaultdict(Fraction)
        for stretch in self.idle:
            totals[stretch.cause] += stretch.cycles
        return dict(sorted(totals.items(), key=lambda total: -total[1]))

    @cached_property
    def losses(self) -> list[Loss]:
        """The largest first."""
        losses: list[Loss] = []
        for step, start, cycles, cause, unit in self.idle:
            goes_on = losses and (start, cause) == (losses[-1].start + losses[-1].cycles, losses[-1].cause)
            run = losses.pop() if goes_on else Loss(Fraction(0), cause, unit, start, ())
            losses.append(run._replace(cycles=run.cycles + cycles, steps=tuple(dict.fromkeys((*run.steps, step)))))
        return sorted(losses, key=lambda loss: -loss.cycles)

    def in_flight(self, unit: Unit) -> list[tuple[Fraction, int]]:
        """From each time on, how many of the unit's accesses are issued and not done, counting earlier iterations'."""
        changes: dict[Fraction, int] = defaultdict(int, {Fraction(0): 0})
        for step in self.steps:
            if step.instruction.cost.unit is unit:
                laps, arrival = divmod(step.done, self.cycles)
                changes[Fraction(0)] += laps
                changes[step.start] += 1
                changes[arrival] -= 1
        levels, level = [], 0
        for time in sorted(changes):
            level += changes[time]
            levels.append((time, level))
        return levels[:1] + [now for before, now in pairwise(levels) if now[1] != before[1]]


def profile(body: Sequence[Instruction], machine: Machine, occupancy: Occupancy = ALONE) -> Profile:
    timed = shared_timeline(body, machine, occupancy)

    def held(cost: Cost) -> int:
        return max(cost.service, machine.mfma_hold) if cost.unit is Unit.PACK_MFMA else cost.service

    # Until when each kind of MFMA has the pipe. The previous iteration's last may still be running.
    lap = timed.entries[-1].start + timed.entries[-1].instruction.cost.issue
    until = dict.fromkeys(MATRIX_UNITS, -lap)
    for step in timed.entries:
        if (cost := step.instruction.cost).unit in until:
            until[cost.unit] = step.start + held(cost) - lap
    idle, others = [], deque(timed.other_mfmas)

    def note(step: int, start: Fraction, end: Fraction, cause: str, unit: Unit) -> None:
        """The parts of a stretch in which no other wave has the pipe either."""
        while start < end:
            while others and others[0][1] <= start:
                others.popleft()
            taken, freed = map(Fraction, others[0]) if others else (end, end)
            if taken > start:
                idle.append(Idle(step, start, min(taken, end) - start, cause, unit))
            start = freed

    def charge(step: int, start: Fraction, end: Fraction, cause: str, unit: Unit) -> None:
        start = max(start, until[Unit.MFMA])
        under_pack = end if cause == _PACKS else min(end, until[Unit.PACK_MFMA])
        note(step, start, under_pack, _PACKS, Unit.PACK_MFMA)
        note(step, max(start, under_pack), end, cause, unit)

    for index, (instruction, start, stall, cause, _) in enumerate(timed.entries):
        unit, issue, _ = instruction.cost
        charge(index, start - stall, start, _PACKS if cause is Cause.MATRIX_PIPE else cause.value, blamed_unit(cause))
        if unit in until:
            until[unit] = start + held(instruction.cost)
        charge(index, start, start + issue, STORES.get(instruction.kind, _ISSUING[unit]), unit)
    return Profile(timed.cycles, timed.entries, tuple(idle), timed.waves, timed.other_mfmas)


def blamed_unit(cause: Cause) -> Unit:
    """Whose work an instruction was waiting for. Only a pack's MFMA makes one wait for a pipe that counts as idle."""
    if cause in (Cause.READ_QUEUE, Cause.READ_LATENCY):
        return Unit.READ
    if cause in (Cause.LOAD_QUEUE, Cause.LOAD_LATENCY, Cause.AFTER_BARRIER):
        return Unit.LOAD
    return Unit.BARRIER if cause is Cause.OTHER_WAVES else Unit.PACK_MFMA


def is_stalled(step: Timed) -> bool:
    """Whether memory or a barrier held it up. Taking turns with the matrix pipe is how a good loop runs."""
    return step.stall > 0 and blamed_unit(step.cause) is not Unit.PACK_MFMA
