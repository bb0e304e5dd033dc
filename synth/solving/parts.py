"""One result for a kernel whose loops are solved one by one. The slowest of them sets each figure."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction

from synth.families import judge, scheduler_of
from synth.loop.problem import Problem
from synth.result import Result


def joined(problem: Problem, results: Iterable[Result]) -> Result:
    """The checker judges the whole once more. The first part that has no schedule answers for the kernel."""
    kernel, solved, schedules = problem.kernel, [], []
    for result in results:
        if result.schedule is None:
            return replace(result, kernel=kernel)
        solved.append(result)
        schedules.append(result.schedule)
    schedule = scheduler_of(kernel).joined(kernel, schedules)
    verdict = judge(schedule, problem.machine)
    bounding = max(solved, key=lambda result: result.lower_bound or 0)
    whole = replace(
        bounding,
        kernel=kernel,
        baseline_cycles=max(result.baseline_cycles or Fraction(0) for result in solved),
        reproducible=all(result.reproducible for result in solved),
    )
    if not verdict.valid:
        why = f"the schedules of its loops do not hold together: {verdict.violations[0].message}"
        return replace(whole, status="unknown", schedule=None, cycles=None, corners={}, reasons=(why, *whole.reasons))
    # A part's verdict speaks of the other loops as they were.
    of_parts = {warning for one in schedules for warning in judge(one, problem.machine, timed=False).warnings}
    of_searches = (warning for result in solved for warning in result.warnings if warning not in of_parts)
    return replace(
        whole,
        status="optimal" if verdict.cycles == whole.lower_bound else "feasible",
        schedule=schedule,
        cycles=verdict.cycles,
        mfma_cycles=verdict.mfma_cycles or whole.mfma_cycles,
        corners=_slowest([result.corners for result in solved]),
        rival_corners=_slowest([result.rival_corners for result in solved]),
        warnings=tuple(dict.fromkeys((*of_searches, *verdict.warnings))),
    )


def _slowest(figures: list[Mapping[str, Fraction]]) -> dict[str, Fraction]:
    return {corner: max(each[corner] for each in figures) for corner in figures[0]}
