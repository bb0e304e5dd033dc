"""Puts what a user gives to the solver as a Problem, or to the checker."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from synth.checker.verdict import Verdict
from synth.errors import InputError, unknown_choice, validated
from synth.families import Kernel, corner_cycles, family_named, judge, problem_of, scheduler_of
from synth.families.protocol import RULES
from synth.inputs.documents import located
from synth.inputs.kernels import KernelInput
from synth.inputs.schedules import ScheduleInput
from synth.loop.limits import Limits
from synth.loop.machine import Machine, builtin_machine, read_machine
from synth.loop.problem import Problem

DEFAULT_TIME_LIMIT = 30.0
MAX_TIME_LIMIT = 86_400

MachineSpec = Machine | str | os.PathLike[str] | None


def given_machine(spec: MachineSpec) -> Machine | None:
    return spec if spec is None or isinstance(spec, Machine) else read_machine(Path(spec))


def machine_for(kernel: Kernel, given: Machine | None) -> Machine:
    return given or builtin_machine(kernel.arch)


def checked_time_limit(seconds: float) -> float:
    if not (math.isfinite(seconds) and 0 < seconds <= MAX_TIME_LIMIT):
        raise InputError(f"the time limit must lie above 0 and at most at {MAX_TIME_LIMIT} seconds, not {seconds}")
    return seconds


def pose(found: KernelInput, machine: Machine | None, **limits: Any) -> Problem:
    """The problem of a kernel as read, under `Limits`. A partition that the user left open is fitted to the budget."""
    asked = validated(Limits, {"pins": found.pins} | {k: v for k, v in limits.items() if v is not None}, "limits")
    kernel, machine = found.kernel, machine_for(found.kernel, machine)
    if not found.partition_given and not asked.pins:
        kernel = scheduler_of(kernel).fitted(kernel, machine, asked)
    return problem_of(kernel, machine, asked)


def verdict_on(
    given: ScheduleInput,
    rules: str = "all",
    passes: Iterable[str] | None = None,
    disable: Mapping[str, str] | None = None,
    *,
    corners: bool = False,
    originals: Sequence[ScheduleInput] = (),
) -> Verdict:
    verdict = _verdict_on(given, rules, passes, disable, originals)
    if not corners or verdict.cycles is None:
        return verdict
    schedule = given.schedule
    return replace(verdict, corners=corner_cycles(schedule, machine_for(schedule.kernel, given.machine)))


def _verdict_on(
    given: ScheduleInput,
    rules: str,
    passes: Iterable[str] | None,
    disable: Mapping[str, str] | None,
    originals: Sequence[ScheduleInput],
) -> Verdict:
    if rules not in RULES:
        raise unknown_choice("rules", rules, RULES)
    family = family_named(given.family)
    if not family.has_validator and (rules == "tensile" or passes or disable):
        raise InputError("TensileLite's validator and its passes are for CMS schedules: use --rules all")
    original = _original_of(given, originals) if originals else None
    if family.has_validator and not original:
        with located(given.place):
            return replace(family.judge_record(given.record, given.machine, rules, passes, disable), name=given.name)
    schedule, against = given.schedule, original.schedule if original else None
    with located(given.place):
        machine = machine_for(schedule.kernel, given.machine)
        if against:
            return family.judge_against(schedule, against, machine)
        return judge(schedule, machine, name=given.name)


def _original_of(given: ScheduleInput, originals: Sequence[ScheduleInput]) -> ScheduleInput:
    """The only one, or the one of the same name."""
    found = next((one for one in originals if one.name == given.name or len(originals) == 1), None)
    if found is None or found.family != given.family:
        raise InputError(f"{originals[0].place or 'the original'} holds no {given.family} kernel {given.name[:60]}")
    return found
