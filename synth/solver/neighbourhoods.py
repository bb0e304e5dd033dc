"""The parts of a plan that one CP-SAT run may change."""

from collections.abc import Callable, Sequence
from typing import Any

from synth.loop.plan import Form, Plan
from synth.solver.model import Neighbourhood


def everything(form: Form[Any]) -> Neighbourhood | None:
    windows = form.tightened(form.windows)
    return None if windows is None else Neighbourhood(windows, form.fences)


def around(
    form: Form[Any], plan: Plan, reach: Callable[[int], int], within: Sequence[tuple[int, int]] = ()
) -> Neighbourhood:
    """Lets each atom move by `reach(atom)` stations, and opens the fences that the moving ones can pass."""
    wanted = [
        (min(station, max(first, station - reach(atom))), max(station, min(last, station + reach(atom))))
        for atom, (station, (first, last)) in enumerate(zip(plan.stations, within or form.windows, strict=True))
    ]
    windows = form.tightened(wanted) or wanted
    passed = {
        station % form.station_count for first, last in windows if first < last for station in range(first, last + 2)
    }
    return Neighbourhood(windows, (passed & form.fences) | plan.fences_in_use)
