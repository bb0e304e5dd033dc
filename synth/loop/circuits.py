"""Periods of cyclic event graphs: a circuit of w cycles that spans d iterations forces a period of w / d."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeVar

Label = TypeVar("Label")
# (source event, target event, cycles, iterations crossed, label). Plain tuples, since the clock makes thousands.
Arc = tuple[int, int, int, int, Label]

_UNREACHED = -(1 << 60)


def ratio(circuit: Sequence[Arc[Label]]) -> Fraction:
    return Fraction(sum(arc[2] for arc in circuit), sum(arc[3] for arc in circuit))


def critical_circuit(size: int, arcs: Sequence[Arc[Label]], root: int = 0) -> list[Arc[Label]]:
    """The circuit with the largest ratio, or one within a single iteration, which no period allows.

    It is quickest when the arcs within an iteration are in topological order.
    """
    best: list[Arc[Label]] = []
    period = Fraction(0)
    while circuit := longest_paths(size, arcs, period, root)[2]:
        best, root = circuit, circuit[0][0]
        if not any(arc[3] for arc in circuit):
            break
        period = ratio(circuit)
    return best


def longest_paths(
    size: int, arcs: Sequence[Arc[Label]], period: Fraction, root: int
) -> tuple[list[int], list[Arc[Label] | None], list[Arc[Label]]]:
    """Bellman-Ford at a fixed period: times in units of its denominator, parent arcs, and any circuit that gains."""
    per_lap, scale = period.numerator, period.denominator
    weighted = [(arc[0], arc[1], arc[2] * scale - arc[3] * per_lap, arc) for arc in arcs]
    times = [_UNREACHED] * size
    parents: list[Arc[Label] | None] = [None] * size
    times[root] = 0
    while True:
        changed = -1
        for source, target, weight, arc in weighted:
            time = times[source]
            if time + weight > times[target] and time != _UNREACHED:
                times[target] = time + weight
                parents[target] = arc
                changed = target
        if changed < 0:
            return times, parents, []
        if circuit := _circuit_behind(changed, parents):
            return times, parents, circuit


def _circuit_behind(event: int, parents: list[Arc[Label] | None]) -> list[Arc[Label]]:
    walked: list[Arc[Label]] = []
    position: dict[int, int] = {}
    while (arc := parents[event]) is not None:
        if event in position:
            return walked[position[event] :][::-1]
        position[event] = len(walked)
        walked.append(arc)
        event = arc[0]
    return []
