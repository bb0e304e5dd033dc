"""The part of a form that one CP-SAT run may choose from."""

from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple

from synth.checker.clock import timeline
from synth.loop.form import Form
from synth.loop.instruction import MATRIX_UNITS, SCALAR_UNITS, Instruction, Unit
from synth.loop.machine import Machine
from synth.loop.plan import Plan

_MOST_ATOMS_AT_ONCE = 250
_MOST_ATOMS_WITHOUT_A_HINT = 50
_LEAST_WASTE = 0.1


class Neighbourhood(NamedTuple):
    # Per atom, its first and last station.
    windows: Sequence[tuple[int, int]]
    # The stations whose fence may be used.
    fences: Collection[int]
    # The plan that it surrounds, which is the hint.
    guide: Plan | None = None
    # Whether each pipe's accesses keep the guide's order, which makes the model far smaller.
    keeps_accesses: bool = False
    # An edge's fences lie within so many stations of its target, or of a fence of the guide. None allows all.
    fence_reach: int | None = None


def everything(form: Form[Any], guide: Plan | None = None) -> Neighbourhood:
    return Neighbourhood(form.room or form.windows, range(form.station_count), guide)


def around(
    form: Form[Any], plan: Plan, reach: Callable[[int], int], *, keeps_accesses: bool = True, fence_reach: int = 6
) -> Neighbourhood:
    """Lets each atom move by `reach(atom)` stations, and opens the fences that the moving ones can pass."""
    wanted = [
        (min(station, max(first, station - reach(atom))), max(station, min(last, station + reach(atom))))
        for atom, (station, (first, last)) in enumerate(zip(plan.stations, form.windows, strict=True))
    ]
    windows = form.tightened(wanted) or wanted
    passed = {
        station % form.station_count for first, last in windows if first < last for station in range(first, last + 2)
    }
    return Neighbourhood(windows, passed | plan.fences_in_use, plan, keeps_accesses, fence_reach)


def has_busy_port(form: Form[Any]) -> bool:
    return 2 * len(form.loop.on_unit(Unit.VECTOR)) > len(form.accesses[Unit.READ]) + 16


def moves_as_a_whole(form: Form[Any]) -> bool:
    """Whether one run can rearrange all of the loop."""
    return len(form.movable) < _MOST_ATOMS_AT_ONCE and not has_busy_port(form)


def is_small(form: Form[Any]) -> bool:
    return len(form.movable) < _MOST_ATOMS_WITHOUT_A_HINT


def whole(form: Form[Any], plan: Plan, attempt: int) -> Neighbourhood:
    """Every atom may move: some way, then further, then in any order."""
    reach, keeps_accesses = ((8, True), (16, True), (4, False), (8, False))[attempt % 4]
    return around(form, plan, lambda atom: reach, keeps_accesses=keeps_accesses, fence_reach=6 if attempt else 3)


def stretch(form: Form[Any], plan: Plan, body: list[Instruction], machine: Machine, rng: Random) -> Neighbourhood:
    """About as many atoms as one run can rearrange, around a place where the machine loses time."""
    count, keeps_accesses = form.station_count, rng.random() < 0.7
    if len(form.movable) < _MOST_ATOMS_AT_ONCE and rng.random() < 0.25:
        step = rng.choice((1, 2))
        return around(form, plan, lambda atom: step, keeps_accesses=keeps_accesses)
    length = max(4, round(rng.choice((30, 45, 70)) * count / len(form.movable)))
    first, reach = (_wasteful_station(form, body, machine, rng) - rng.randrange(length)) % count, rng.choice((3, 5, 8))
    reaches = [reach if (station - first) % count < length else 0 for station in plan.stations]
    return around(form, plan, reaches.__getitem__, keeps_accesses=keeps_accesses)


def _wasteful_station(form: Form[Any], body: list[Instruction], machine: Machine, rng: Random) -> int:
    """A station at random, likelier the longer both the matrix pipe and the port stand idle in its gap."""
    waste, opened, matrix, port = [], Fraction(0), 0, 0
    for entry in timeline(form.machine.retimed(body, machine), machine).entries:
        unit, issue, service = entry.instruction.cost
        if unit in (Unit.MFMA, Unit.BRANCH):
            waste.append(max(0.0, float(entry.start - opened) - max(matrix, port)) + _LEAST_WASTE)
            opened, matrix, port = entry.start, 0, 0
        if unit in MATRIX_UNITS:
            matrix += service
            port += machine.mfma_hold
        elif unit not in SCALAR_UNITS:
            port += issue
    closers = ((station, form.loop.atoms[atom]) for station, atom in enumerate(form.closers) if atom is not None)
    return rng.choices([station for station, atom in closers if atom.cost.unit in (Unit.MFMA, Unit.BRANCH)], waste)[0]
