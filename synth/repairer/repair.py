"""Repairs a schedule of either family, and reports what changed."""

import json
from collections.abc import Iterator
from dataclasses import replace
from difflib import unified_diff
from fractions import Fraction
from typing import Any

from synth.checker.verdict import Verdict
from synth.families import Kernel, Schedule, judge, problem_of, schedule_record
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.streams import swap_lengths
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.proof.arithmetic import lower_bound, strongest_arguments
from synth.proof.premises import Premise, stated
from synth.repairer.cms_mender import CmsMender
from synth.repairer.mender import Mender
from synth.repairer.outcome import Repair
from synth.repairer.paths_mender import PARTS, PathsMender
from synth.repairer.search import Search
from synth.result import Result

# The share of the time limit that the solver gets, if it comes to that.
_SOLVING = 0.3


def repair_schedule(given: Schedule, machine: Machine, seconds: float) -> Repair:
    verdict = judge(given, machine)
    unmended = Repair("unknown", given.kernel, machine, Limits(), verdict.mfma_cycles or 0)
    if verdict.valid:
        return replace(_holding(unmended, given, verdict), edits_proved_minimal=True)

    attempts: list[Result] = []

    def solve() -> Schedule | None:
        from synth.solving.solve import solve_problem

        attempts.append(solve_problem(problem_of(given.kernel, machine, Limits()), _SOLVING * seconds))
        return attempts[0].schedule

    mender: Mender[Any] = CmsMender(given, machine) if isinstance(given, CmsSchedule) else PathsMender(given, machine)
    mend = Search(mender, seconds).run(solve)
    unmended = replace(unmended, reproducible=all(attempt.reproducible for attempt in attempts))
    if mend is None:
        reasons = [reason for attempt in attempts for reason in attempt.reasons]
        return replace(unmended, reasons=("no edits that make the schedule valid were found", *reasons))
    mended = mender.finished(mend.schedule)
    verdict = judge(mended, machine)
    if not verdict.valid:
        raise RuntimeError(f"{given.kernel.name}: the mended schedule is invalid: {verdict.violations[0].message}")
    return replace(
        _holding(unmended, mended, verdict),
        warnings=(*_doubts(given), *verdict.warnings),
        edits=tuple(change.edit for change in mender.changes(mend.schedule)),
        edits_proved_minimal=mend.is_minimal,
        diff="".join(unified_diff(_lines(given), _lines(mended), "given", "mended", n=2)),
    )


def _holding(result: Repair, schedule: Schedule, verdict: Verdict) -> Repair:
    bound = _lower_bound(schedule.kernel, result.machine)
    if verdict.race_warnings and bound and verdict.cycles and verdict.cycles < bound:
        # The bound may rest on a rule that the given schedule already broke with a warning.
        bound = Fraction(result.mfma_cycles)
    return replace(
        result,
        status="optimal" if bound is not None and verdict.cycles == bound else "feasible",
        kernel=schedule.kernel,
        schedule=schedule,
        cycles=verdict.cycles,
        lower_bound=bound,
        warnings=verdict.warnings,
    )


def _lower_bound(kernel: Kernel, machine: Machine) -> Fraction | None:
    """Exceeding a capacity is only a warning in a given schedule, so the bound does not rest on one."""
    problem = problem_of(kernel, machine, Limits())
    return lower_bound(strongest_arguments(problem, frozenset(stated(problem)) - {Premise.LDS_SIZE, Premise.VGPR_FILE}))


def _doubts(given: Schedule) -> list[str]:
    if isinstance(given, CmsSchedule):
        other, slots = not given.kernel.dtl_plus_lds_buf, given.slots(0)
        if all(len(slots.get(key, ())) == length for key, length in swap_lengths(other).items()):
            return [f"the given swap streams fit DtlPlusLdsBuf = {other}: if that is meant, change the kernel instead"]
    return []


def _lines(schedule: Schedule) -> list[str]:
    lines = _cms_lines if isinstance(schedule, CmsSchedule) else _paths_lines
    return [f"{line}\n" for line in lines(schedule_record(schedule))]


def _cms_lines(record: dict[str, Any]) -> Iterator[str]:
    """A line for each stream, instruction and setting."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from (f"{key}:", *(f"  {name}: {json.dumps(item)}" for name, item in value.items()))
        elif key.endswith("Code"):
            yield from (f"{key}:", *(f"  {json.dumps(code)}" for code in value))
        else:
            yield f"{key}: {json.dumps(value)}"


def _paths_lines(record: dict[str, Any]) -> Iterator[str]:
    for part in ("paths", *PARTS):
        if part in record:
            yield from (f"# {part}", *record[part].splitlines())
