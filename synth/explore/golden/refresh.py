"""Brings stored goldens up to date with this release's checker, clock and solver."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from synth.errors import InputError
from synth.explore.golden.records import Golden
from synth.explore.golden.settings import Settings
from synth.families import family_of, judge, problem_of
from synth.families.tensile.refusal import UnmodelledError
from synth.report.summary import number
from synth.solving.requests import DEFAULT_TIME_LIMIT


def refreshed(
    goldens: Mapping[str, Golden], settings: Settings, seconds: float | None, on_note: Callable[[str], object]
) -> dict[str, Golden]:
    """A schedule stays unless its tests could not pass. `seconds` replaces each golden's own time limit."""
    found, refusals = {}, []
    for name, stored in goldens.items():
        limit = seconds or settings.time_limit or stored.time_limit or DEFAULT_TIME_LIMIT
        try:
            found[name] = _refreshed(name, stored, limit, on_note, resolve=settings.resolve)
        except UnmodelledError as error:
            refusals.append(f"{name} is now refused, so delete its two files in data/: {error}")
    if refusals:
        raise InputError("\n".join(refusals))
    return found


def _refreshed(name: str, stored: Golden, seconds: float, on_note: Callable[[str], object], *, resolve: bool) -> Golden:
    if stored.faults:
        on_note(f"{name}: not safe ({stored.faults[0]}), so it is solved again")
        return _solved(name, stored, seconds)
    golden = _retimed(stored)
    if golden.cycles != stored.cycles:
        on_note(f"{name}: takes {number(golden.cycles)} cycles, and the golden said {number(stored.cycles)}")
    again = _solved(name, stored, seconds) if resolve else golden
    return again if again.cycles > golden.cycles else golden


def _retimed(golden: Golden) -> Golden:
    result, cycles = golden.result, golden.verdict.cycles or golden.cycles
    baseline = family_of(result.kernel).baseline(result.kernel) if result.baseline_cycles else None
    result = replace(result, baseline_cycles=judge(baseline, result.machine).cycles if baseline else None)
    if cycles != golden.cycles:
        # The stored bound rests on the figures that were wrong.
        result = replace(result, status="feasible", cycles=cycles, lower_bound=None)
    return replace(golden, result=result, cycles=cycles)


def _solved(name: str, golden: Golden, seconds: float) -> Golden:
    from synth.solving.solve import solve_problem

    stored = golden.result
    result = solve_problem(problem_of(stored.kernel, stored.machine, stored.limits), seconds)
    if result.schedule is None or not result.cycles or not result.reproducible:
        outcome = result.status if result.reproducible else "cut short"
        raise InputError(f"solving {name} again is {outcome}: raise --time-limit, or delete its two files in data/")
    return Golden(result, result.schedule, result.cycles, seconds)
