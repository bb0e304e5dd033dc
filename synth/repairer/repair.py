"""Repairs a schedule of any family, and reports what changed."""

import json
from collections.abc import Iterator
from dataclasses import replace
from difflib import unified_diff
from fractions import Fraction
from typing import Any

from synth.families import Kernel, Schedule, judge, problem_of, schedule_record, scheduler_of
from synth.families.answer import Status
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.proof.arithmetic import lower_bound, strongest_arguments
from synth.proof.premises import Premise, stated
from synth.repairer.moves import move
from synth.repairer.outcome import Repair
from synth.repairer.search import Search
from synth.solver.budget import Budget
from synth.solving.solve import solve_problem

# Shares of the time limit: for the corrections, for the model, and for solving afresh if it comes to that.
_CORRECTING, _MOVING, _SOLVING = 0.3, 0.5, 0.3


def repair_schedule(given: Schedule, machine: Machine, seconds: float) -> Repair:
    editor = scheduler_of(given.kernel).editor(given, machine)
    faults, bound = editor.faults(editor.given), _lower_bound(given.kernel, machine)
    if not faults:
        return replace(_holding(given, machine, bound), edits_proved_minimal=True)

    search, budget = Search(editor, bound or Fraction(0), _CORRECTING * seconds), Budget(_MOVING * seconds)
    search.correct(search.best)
    if not search.is_done and search.runnable:
        move(search, search.runnable, machine, budget)
    reproducible = budget.reproducible
    if not search.has_mend:
        solved = solve_problem(problem_of(given.kernel, machine, Limits()), _SOLVING * seconds)
        reproducible &= solved.reproducible
        if solved.schedule:
            search.offer(editor.adopted(solved.schedule))
        if not search.has_mend:
            unmended = Repair("unknown", given.kernel, machine, Limits(), solved.mfma_cycles, reproducible=reproducible)
            return replace(unmended, reasons=("no edits that make the schedule valid were found", *solved.reasons))
    mended, edits = editor.finished(search.best.recounted), editor.edits(search.best.recounted)
    result = _holding(mended, machine, bound if mended.kernel == given.kernel else _lower_bound(mended.kernel, machine))
    return replace(
        result,
        warnings=(*editor.doubts(), *result.warnings),
        reproducible=reproducible,
        edits=tuple(edits),
        edits_proved_minimal=len(edits) == 1,
        diff="".join(unified_diff(_lines(given), _lines(mended), "given", "mended", n=2)),
    )


def _holding(schedule: Schedule, machine: Machine, bound: Fraction | None) -> Repair:
    """Whatever the editor found, `check` has the last word."""
    kernel, verdict = schedule.kernel, judge(schedule, machine)
    if not verdict.valid:
        raise RuntimeError(f"{kernel.name}: the mended schedule is invalid: {verdict.violations[0].message}")
    busy = verdict.mfma_cycles or 0
    if verdict.race_warnings and bound and verdict.cycles and verdict.cycles < bound:
        # The bound may rest on a rule that the given schedule already broke with a warning.
        bound = Fraction(busy)
    status: Status = "optimal" if bound is not None and verdict.cycles == bound else "feasible"
    return Repair(status, kernel, machine, Limits(), busy, schedule, verdict.cycles, bound, warnings=verdict.warnings)


def _lower_bound(kernel: Kernel, machine: Machine) -> Fraction | None:
    """Exceeding a capacity is only a warning in a given schedule, so the bound does not rest on one."""
    problem = problem_of(kernel, machine, Limits())
    return lower_bound(strongest_arguments(problem, frozenset(stated(problem)) - {Premise.LDS_SIZE, Premise.VGPR_FILE}))


def _lines(schedule: Schedule) -> list[str]:
    return [f"{line}\n" for key, value in schedule_record(schedule).items() for line in _entry_lines(key, value)]


def _entry_lines(key: str, value: Any) -> Iterator[str]:
    """A line for each stream, instruction, node and setting."""
    if isinstance(value, dict):
        yield from (f"{key}:", *(f"  {name}: {json.dumps(item)}" for name, item in value.items()))
    elif isinstance(value, list) and not any(isinstance(item, int) for item in value):
        yield from (f"{key}:", *(f"  {json.dumps(item)}" for item in value))
    elif isinstance(value, str) and "\n" in value:
        yield from (f"# {key}", *value.splitlines())
    else:
        yield f"{key}: {json.dumps(value)}"
