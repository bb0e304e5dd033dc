"""Solves a problem from end to end: bound it, search, lower, and let the checker judge what is delivered."""

from dataclasses import replace
from typing import NamedTuple

from synth.checker.verdict import Verdict
from synth.cms.kernel import CmsKernel
from synth.cms.schedule import Barrier, CmsSchedule
from synth.errors import InputError
from synth.families import Schedule, judge
from synth.problem import Problem
from synth.proof.arithmetic import lower_bound, refutes, strongest_arguments
from synth.proof.certificate import certify
from synth.proof.premises import stated
from synth.result import Result
from synth.solver.budget import Budget
from synth.solver.conflicts import Conflict, conflict_by_solver, minimal_conflict
from synth.solver.search import search
from synth.subtile.baseline import baseline, why_no_baseline
from synth.subtile.kernel import SubtileKernel
from synth.subtile.paths import Kind
from synth.subtile.registers import live_vgprs

# With limits that the search may fail to meet, this much of the budget is kept for proving that they cannot be met.
_SHARE_FOR_PROOFS = 0.25


class _Judged(NamedTuple):
    schedule: Schedule
    verdict: Verdict


def solve_problem(problem: Problem, seconds: float, start_from: Schedule | None = None) -> Result:
    problem, notes = _as_solvable(problem)
    budget, premises = Budget(seconds), frozenset(stated(problem))
    arguments = strongest_arguments(problem, premises)
    bound = lower_bound(arguments)
    result = Result(
        "unknown", problem.kernel, problem.machine, problem.limits, problem.cases[0].mfma_cycles, lower_bound=bound
    )
    if bound is None or all(refutes(argument, problem, premises) for argument in arguments):
        return _infeasible(result, problem, minimal_conflict(problem, arguments, budget), budget)

    given = [_checked_start(start_from, problem)] if start_from else []
    tensile = _baseline(problem)
    rivals = given + ([tensile] if tensile else [])
    reserve = _SHARE_FOR_PROOFS * seconds if problem.limits != type(problem.limits)() else 0
    budget.left -= reserve
    candidates = search(problem, bound, budget, [rival.schedule for rival in rivals])
    budget.left = max(budget.left, 0) + (reserve if budget.reproducible else 0)
    lowered = (
        _Judged(schedule, judge(schedule, problem.machine))
        for candidate in candidates
        for schedule in candidate.form.schedules(candidate.plan)
    )
    ours = next((one for one in lowered if _is_safe(one.verdict)), None)
    options = [*filter(None, [ours]), *(rival for rival in rivals if _meets_limits(rival, problem))]
    weakest = next(argument for argument in arguments if argument.bound == bound)
    best = min(options, key=lambda one: one.verdict.cycles or 0, default=None)
    result = replace(result, baseline_cycles=tensile and tensile.verdict.cycles, reasons=(weakest.sentence(),))
    cycles, allowed = best and best.verdict.cycles, problem.limits.cycle_budget
    if best is None or cycles is None or (allowed is not None and cycles > allowed):
        if conflict := conflict_by_solver(problem, budget):
            return _infeasible(result, problem, conflict, budget)
        nearest = f"; the best found takes {float(cycles):,g} cycles" if cycles else ""
        why = f"no schedule within the limits was found, and none was ruled out{nearest}"
        return replace(result, reasons=(why, *result.reasons), reproducible=budget.reproducible)
    if cycles < bound:
        raise RuntimeError(f"{problem.kernel.name}: the bound of {bound} exceeds a safe schedule's {cycles} cycles")
    if given and cycles > (given[0].verdict.cycles or 0):
        notes.append("this is slower than the given schedule, which may race on entry or is not within the limits")
    if best is not ours:
        notes.append(f"nothing faster than {'the baseline' if best is tensile else 'the given schedule'} was found")
    return replace(
        result,
        status="optimal" if cycles == bound else "feasible",
        kernel=best.schedule.kernel,
        schedule=best.schedule,
        cycles=cycles,
        warnings=(*notes, *best.verdict.warnings),
        reproducible=budget.reproducible,
        certificate=certify(
            problem, frozenset().union(*(argument.premises for argument in arguments)), arguments, bound
        ),
    )


def _as_solvable(problem: Problem) -> tuple[Problem, list[str]]:
    kernel = problem.kernel
    if isinstance(kernel, CmsKernel) and kernel.is_tf32 and not kernel.use_plr_pack:
        note = "UsePLRPack is switched on: without it, TF32 packs would hold up the first MFMA of every iteration"
        return replace(problem, kernel=kernel.replace(use_plr_pack=True)), [note]
    return problem, []


def _baseline(problem: Problem) -> _Judged | None:
    kernel = problem.kernel
    if not isinstance(kernel, SubtileKernel) or why_no_baseline(kernel):
        return None
    schedule = baseline(kernel)
    return _Judged(schedule, judge(schedule, problem.machine))


def _checked_start(schedule: Schedule, problem: Problem) -> _Judged:
    verdict = judge(schedule, problem.machine)
    if not verdict.valid:
        raise InputError(
            f"the schedule to start from is invalid ({verdict.violations[0].kind}): mend it with `synth repair`"
        )
    return _Judged(schedule, verdict)


def _is_safe(verdict: Verdict) -> bool:
    return verdict.valid and not verdict.race_warnings


def _meets_limits(rival: _Judged, problem: Problem) -> bool:
    """Whether a schedule that the search did not make may be delivered. One is never matched against pins."""
    schedule, limits = rival.schedule, problem.limits
    if not _is_safe(rival.verdict) or limits.pins:
        return False
    if isinstance(schedule, CmsSchedule):
        barriers = sum(isinstance(sync, Barrier) for sync in schedule.sync_code)
    elif live_vgprs(schedule.kernel, problem.machine, schedule.main) > limits.vgpr_budget(problem.machine):
        return False
    else:
        barriers = sum(node.kind is Kind.SYNC for slot in schedule.main for node in slot.nodes())
    return limits.max_barriers is None or barriers <= limits.max_barriers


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
