"""Where a loop's cycles go: each cycle in which the matrix pipe stands idle is charged to one instruction and cause."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from synth.checker.clock import Cause, Timed, timeline
from synth.loop.instruction import MEMORY_UNITS, Instruction, Unit
from synth.loop.machine import Machine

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


class Idle(NamedTuple):
    """A stretch of idle matrix pipe, during which instruction number `step` was held up or being issued."""

    step: int
    start: Fraction
    cycles: Fraction
    cause: str
    # The unit whose work is to blame.
    unit: Unit


@dataclass(frozen=True)
class Profile:
    """One code path in the steady state."""

    cycles: Fraction
    steps: tuple[Timed, ...]
    idle: tuple[Idle, ...]

    @property
    def mfma_cycles(self) -> int:
        return sum(step.instruction.cost.service for step in self.steps if step.instruction.cost.unit is Unit.MFMA)

    @property
    def idle_by_cause(self) -> dict[str, Fraction]:
        """The largest first. They add up to `cycles - mfma_cycles`."""
        totals: dict[str, Fraction] = defaultdict(Fraction)
        for stretch in self.idle:
            totals[stretch.cause] += stretch.cycles
        return dict(sorted(totals.items(), key=lambda total: -total[1]))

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


def profile(body: Sequence[Instruction], machine: Machine) -> Profile:
    timed = timeline(body, machine)
    ends = [step.start + cost.service for step in timed.entries if (cost := step.instruction.cost).unit is Unit.MFMA]
    # The previous iteration's last MFMA may still be running.
    busy_until = max(ends, default=Fraction(0)) - timed.cycles
    idle = []

    def charge(step: int, start: Fraction, end: Fraction, cause: str, unit: Unit) -> None:
        if end > (start := max(start, busy_until)):
            idle.append(Idle(step, start, end - start, cause, unit))

    for index, (instruction, start, stall, cause, _) in enumerate(timed.entries):
        unit, issue, service = instruction.cost
        charge(index, start - stall, start, _PACKS if cause is Cause.MATRIX_PIPE else cause.value, blamed_unit(cause))
        if unit is Unit.MFMA:
            busy_until = start + service
        charge(index, start, start + issue, _ISSUING[unit], unit)
    return Profile(timed.cycles, timed.entries, tuple(idle))


def blamed_unit(cause: Cause) -> Unit:
    """Whose work an instruction was waiting for. Only a pack's MFMA makes one wait for a pipe that counts as idle."""
    if cause in (Cause.READ_QUEUE, Cause.READ_LATENCY):
        return Unit.READ
    return Unit.LOAD if cause in (Cause.LOAD_QUEUE, Cause.LOAD_LATENCY) else Unit.PACK_MFMA


def is_stalled(step: Timed) -> bool:
    """Whether memory held the instruction up. Taking turns with the matrix pipe is how a good loop runs."""
    return step.stall > 0 and blamed_unit(step.cause) in MEMORY_UNITS
