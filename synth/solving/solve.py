"""Solves a problem from end to end: bound it, search, lower, and let the checker judge what is delivered."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import NamedTuple, cast

from synth.checker.verdict import Verdict
from synth.errors import InputError
from synth.families import Schedule, family_of, judge
from synth.families.cms.schedule import Barrier, CmsSchedule
from synth.families.problem import Problem
from synth.families.subtile.paths import NodeKind
from synth.families.subtile.registers import live_vgprs
from synth.loop.limits import Limits
from synth.proof.arithmetic import lower_bound, refutes, strongest_arguments
from synth.proof.certificate import certify
from synth.proof.premises import stated
from synth.result import Result
from synth.solver.budget import Budget
from synth.solver.conflicts import Conflict, conflict_by_solver, minimal_conflict
from synth.solver.search import search

# With limits that the search may fail to meet, this much of the budget is kept for proving that they cannot be met.
_SHARE_FOR_PROOFS = 0.25


class _Judged(NamedTuple):
    schedule: Schedule
    verdict: Verdict

    @property
    def is_deliverable(self) -> bool:
        return self.verdict.valid and not self.verdict.race_warnings and self.verdict.cycles is not None

    @property
    def cycles(self) -> Fraction:
        """Only for one that is deliverable."""
        return cast(Fraction, self.verdict.cycles)


def solve_problem(problem: Problem, seconds: float, start_from: Schedule | None = None) -> Result:
    kernel, notes = family_of(problem.kernel).as_solvable(problem.kernel)
    result = _solve(replace(problem, kernel=kernel), Budget(seconds), start_from)
    return replace(result, warnings=(*notes, *result.warnings))


def _solve(problem: Problem, budget: Budget, start_from: Schedule | None) -> Result:
    premises = frozenset(stated(problem))
    arguments = strongest_arguments(problem, premises)
    bound = lower_bound(arguments)
    result = Result(
        "unknown", problem.kernel, problem.machine, problem.limits, problem.cases[0].mfma_cycles, lower_bound=bound
    )
    if bound is None or all(refutes(argument, problem, premises) for argument in arguments):
        return _infeasible(result, problem, minimal_conflict(problem, arguments, budget), budget)

    given, tensile = _checked_start(start_from, problem) if start_from else None, _baseline(problem)
    best = _best_schedule(problem, bound, budget, [rival for rival in (given, tensile) if rival])
    weakest = next(argument for argument in arguments if argument.bound == bound)
    result = replace(result, baseline_cycles=tensile.verdict.cycles if tensile else None, reasons=(weakest.sentence(),))
    allowed = problem.limits.cycle_budget
    if best is None or (allowed is not None and best.cycles > allowed):
        return _without_schedule(result, problem, best, budget)
    if best.cycles < bound:
        raise RuntimeError(
            f"{problem.kernel.name}: the bound of {bound} exceeds a safe schedule's {best.cycles} cycles"
        )
    used = frozenset(name for argument in arguments for name in argument.premises)
    return replace(
        result,
        status="optimal" if best.cycles == bound else "feasible",
        kernel=best.schedule.kernel,
        schedule=best.schedule,
        cycles=best.cycles,
        warnings=(*_comparisons(best, given, tensile), *best.verdict.warnings),
        reproducible=budget.reproducible,
        certificate=certify(problem, used, arguments, bound),
    )


def _best_schedule(problem: Problem, bound: Fraction, budget: Budget, rivals: list[_Judged]) -> _Judged | None:
    """The search's best that the checker accepts, unless one of the `rivals` that it starts from is faster."""
    reserve = _SHARE_FOR_PROOFS * budget.total if problem.limits != Limits() else 0
    budget.left -= reserve
    candidates = search(problem, bound, budget, [rival.schedule for rival in rivals])
    budget.left = max(budget.left, 0) + (reserve if budget.reproducible else 0)
    lowered = (schedule for candidate in candidates for schedule in candidate.form.schedules(candidate.plan))
    judged = (_judged(schedule, problem) for schedule in lowered)
    ours = islice((one for one in judged if one.is_deliverable), 1)
    options = [*ours, *(rival for rival in rivals if _meets_limits(rival, problem))]
    return min(options, key=lambda one: one.cycles, default=None)


def _comparisons(best: _Judged, given: _Judged | None, tensile: _Judged | None) -> Iterator[str]:
    if given and given.verdict.cycles and best.cycles > given.verdict.cycles:
        yield "this is slower than the given schedule, which may race on entry or is not within the limits"
    if best is given:
        yield "nothing faster than the given schedule was found"
    if best is tensile:
        yield "nothing faster than the baseline was found"


def _baseline(problem: Problem) -> _Judged | None:
    schedule = family_of(problem.kernel).baseline(problem.kernel)
    return None if schedule is None else _judged(schedule, problem)


def _checked_start(schedule: Schedule, problem: Problem) -> _Judged:
    start = _judged(schedule, problem)
    if not start.verdict.valid:
        kind = start.verdict.violations[0].kind
        raise InputError(f"the schedule to start from is invalid ({kind}): mend it with `synth repair`")
    return start


def _judged(schedule: Schedule, problem: Problem) -> _Judged:
    return _Judged(schedule, judge(schedule, problem.machine))


def _meets_limits(rival: _Judged, problem: Problem) -> bool:
    """Whether a schedule that the search did not make may be delivered. One is never matched against pins."""
    schedule, limits = rival.schedule, problem.limits
    if not rival.is_deliverable or limits.pins:
        return False
    if isinstance(schedule, CmsSchedule):
        barriers = sum(isinstance(sync, Barrier) for sync in schedule.sync_code)
    elif live_vgprs(schedule.kernel, problem.machine, schedule.main) > limits.vgpr_budget(problem.machine):
        return False
    else:
        barriers = sum(node.kind is NodeKind.SYNC for slot in schedule.main for node in slot.nodes())
    return limits.max_barriers is None or barriers <= limits.max_barriers


def _without_schedule(result: Result, problem: Problem, too_slow: _Judged | None, budget: Budget) -> Result:
    """`infeasible` if CP-SAT proves it with what is left of the budget, and otherwise `unknown`."""
    if conflict := conflict_by_solver(problem, budget):
        return _infeasible(result, problem, conflict, budget)
    nearest = f"; the best found takes {float(too_slow.cycles):,g} cycles" if too_slow else ""
    why = f"no schedule within the limits was found, and none was ruled out{nearest}"
    return replace(result, reasons=(why, *result.reasons), reproducible=budget.reproducible)


def _infeasible(result: Result, problem: Problem, conflict: Conflict, budget: Budget) -> Result:
    return replace(
        result,
        status="infeasible",
        reasons=tuple(conflict.reasons(problem)),
        conflict={name: text for name, text in stated(problem).items() if name in conflict.premises},
        warnings=() if conflict.is_minimal else ("the time ran out before the conflict was shown to be minimal",),
        reproducible=budget.reproducible,
        certificate=certify(problem, conflict.proof_premises, conflict.arguments, None),
    )
