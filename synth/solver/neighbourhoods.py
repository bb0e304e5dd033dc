"""The part of a form that one CP-SAT run may choose from."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from synth.loop.form import Form
from synth.loop.plan import Plan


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
