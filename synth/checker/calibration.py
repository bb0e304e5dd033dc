"""Fits a machine's figures to measured loops: one at a time, and only those that explain much of the error."""

from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from synth.checker.comparison import stretches
from synth.checker.profile import Measured, Profile
from synth.checker.waves import shared_timeline
from synth.loop.instruction import Instruction
from synth.loop.machine import Machine
from synth.loop.occupancy import Occupancy

# The values that are physically plausible, in the order of fitting. Where a loop awaits all its loads, a trace hardly
# tells their latency from their service. Service goes first, since it carries over to loops with more or fewer loads.
FIGURES = {
    "loads.service": range(64, 1025, 8),
    "loads.latency": range(120, 4001, 40),
    "loads.least_service": range(0, 129, 4),
    "lds.latency": range(32, 97, 8),
    "issue.barrier": range(8, 41, 4),
    "issue.branch": range(16, 33, 4),
    "issue.load_after_barrier": range(0, 33, 8),
}
# A figure is fitted if that takes a tenth off the misfit, which must amount to 0.02% of the cycles.
_LEAST_SHARE, _LEAST_GAIN = 0.1, 0.0002
# Within a figure's range, the misfit stays below this multiple of the least.
_TOLERANCE = 1.25
_FIRST_TRIES = 8


class TracedLoop(NamedTuple):
    name: str
    body_on: Callable[[Machine], Sequence[Instruction]]
    occupancy: Occupancy
    measured: Measured

    def on(self, machine: Machine) -> Profile:
        """Without its idle stretches, which a fit does not need."""
        timed = shared_timeline(self.body_on(machine), machine, self.occupancy)
        return Profile(timed.cycles, timed.entries, (), waves=timed.waves, measured=self.measured)


class Fitted(NamedTuple):
    value: int
    least: int
    most: int


class Fit:
    """It remembers what it has timed, so fitting several subsets of the same loops is cheap."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._squares: dict[tuple[int, frozenset[tuple[str, int]]], float] = {}

    def figures(self, loops: Sequence[TracedLoop]) -> dict[str, Fitted]:
        found: dict[str, int] = {}
        for name in FIGURES:
            trial, before = found | {name: self._best(loops, found, name)}, self._misfit(loops, found)
            if before - self._misfit(loops, trial) >= max(_LEAST_SHARE * before, _LEAST_GAIN):
                found = trial
                # An earlier figure may have stood in for this one.
                for earlier in list(found)[:-1]:
                    found[earlier] = self._best(loops, found, earlier)
        changed = [name for name, value in found.items() if value != self._machine.figure(name)]
        return {name: Fitted(found[name], *self._range(loops, found, name)) for name in changed}

    def _misfit(self, loops: Sequence[TracedLoop], figures: Mapping[str, int]) -> float:
        return sqrt(fmean(self._square(loop, figures) for loop in loops))

    def _square(self, loop: TracedLoop, figures: Mapping[str, int]) -> float:
        """The errors between each two MFMAs outweigh the total's, so cycles in the wrong place are never a gain."""
        key = id(loop), frozenset(item for item in figures.items() if item[1] != self._machine.figure(item[0]))
        if key not in self._squares:
            timed, measured = loop.on(self._machine.with_figures(figures)), loop.measured.cycles
            misplaced = sum(abs(each.lost - each.measured_lost) for each in stretches(timed))
            self._squares[key] = ((misplaced + abs(float(timed.cycles) - measured) / 2) / measured) ** 2
        return self._squares[key]

    def _best(self, loops: Sequence[TracedLoop], others: Mapping[str, int], name: str) -> int:
        """A few values over the whole span, and then ever closer ones. Of equal ones, the nearest to the machine's."""
        values, own = FIGURES[name], self._machine.figure(name)

        def rank(value: int) -> tuple[float, int]:
            return self._misfit(loops, {**others, name: value}), abs(value - own)

        stride = -(-len(values) // _FIRST_TRIES)
        best = min(values[::stride], key=rank)
        while stride > 1:
            stride = -(-stride // 2)
            near = (best + side * stride * values.step for side in (-1, 0, 1))
            best = min((value for value in near if value in values), key=rank)
        return min(best, own, key=rank)

    def _range(self, loops: Sequence[TracedLoop], figures: Mapping[str, int], name: str) -> tuple[int, int]:
        """It takes in at least the next value on each side."""
        value, limit = figures[name], _TOLERANCE * self._misfit(loops, figures)

        def end(outward: Sequence[int]) -> int:
            fitting = takewhile(lambda other: self._misfit(loops, {**figures, name: other}) <= limit, outward)
            return [value, *outward[:1], *fitting][-1]

        values = FIGURES[name]
        return end([one for one in reversed(values) if one < value]), end([one for one in values if one > value])


def calibrated(machine: Machine, figures: Mapping[str, Fitted]) -> Machine:
    fitted = machine.with_figures({name: figure.value for name, figure in figures.items()})
    ranges = machine.ranges | {name: (figure.least, figure.most) for name, figure in figures.items()}
    return fitted.model_copy(update={"ranges": ranges})
