"""Solves a problem from end to end: bound it, search, lower, and let the checker judge what is delivered."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

from synth.checker.verdict import Verdict
from synth.checker.waves import shared_cycles
from synth.errors import InputError
from synth.families import Schedule, bodies, corner_cycles, family_of, judge, scheduler_of
from synth.loop.form import Form
from synth.loop.instruction import Unit
from synth.loop.limits import Limits
from synth.loop.plan import Plan
from synth.loop.problem import Problem
from synth.proof.arithmetic import lower_bound, strongest_arguments
from synth.proof.certificate import certify
from synth.proof.premises import Premise, binding, stated
from synth.result import Result
from synth.solver.budget import Budget
from synth.solver.conflicts import Conflict, conflict_by_solver, plain_conflict
from synth.solver.ranking import Entry, Rival
from synth.solver.search import search
from synth.solving.parts import joined

# With limits that the search may fail to meet, this much of the budget is kept for proving that they cannot be met.
_SHARE_FOR_PROOFS = 0.25
# If ours loses more than this at any corner, the user's own schedule or the baseline is delivered instead.
_MOST_LOSS_TO_GIVEN = Fraction(2, 100)
_MOST_LOSS_TO_BASELINE = Fraction(5, 100)


@dataclass(frozen=True, eq=False)
class _Judged:
    schedule: Schedule
    problem: Problem

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.schedule, self.problem.machine)

    @property
    def is_deliverable(self) -> bool:
        return self.verdict.valid and not self.verdict.race_warnings and self.verdict.cycles is not None

    @cached_property
    def figures(self) -> Rival:
        """Only for one that has cycles."""
        machine = self.problem.machine
        barriers = max(sum(one.cost.unit is Unit.BARRIER for one in body) for body in bodies(self.schedule, machine))
        return Rival(cast(Fraction, self.verdict.cycles), corner_cycles(self.schedule, machine), barriers)

    @cached_property
    def meets_limits(self) -> bool:
        """Whether a schedule that the search did not make may be delivered. One is never matched against pins."""
        limits, machine = self.problem.limits, self.problem.machine
        return (
            self.is_deliverable
            and not limits.pins
            and scheduler_of(self.schedule.kernel).fits_registers(self.schedule, machine, limits.vgpr_budget(machine))
            and (limits.max_barriers is None or self.figures.barriers <= limits.max_barriers)
        )

    def beats(self, rival: "_Judged", most_loss: Fraction) -> bool:
        own, other, allowed = self.figures, rival.figures, self.problem.limits.cycle_budget
        if allowed is not None and own.cycles <= allowed < other.cycles:
            return True
        if any(own.corners[name] > cycles * (1 + most_loss) for name, cycles in other.corners.items()):
            return False
        if own.cycles != other.cycles:
            return own.cycles < other.cycles
        is_leaner = (sum(own.corners.values()), own.barriers) < (sum(other.corners.values()), other.barriers)
        return is_leaner and own.barriers <= other.barriers


def solve_problem(problem: Problem, seconds: float, start_from: Schedule | None = None) -> Result:
    kernel, notes = scheduler_of(problem.kernel).as_solvable(problem.kernel)
    solvable = problem if kernel is problem.kernel else replace(problem, kernel=kernel)
    if parts := scheduler_of(kernel).parts(kernel):
        each = (_solve_part(replace(problem, kernel=part), seconds / len(parts)) for part in parts)
        result = joined(solvable, each)
    else:
        result = _solve(solvable, Budget(seconds), start_from)
    return replace(result, warnings=(*notes, *result.warnings))


def _solve_part(problem: Problem, seconds: float) -> Result:
    result = _solve(problem, Budget(seconds), None)
    return replace(result, reasons=(*result.reasons, f"this is for {problem.cases[0].scope}"))


def _solve(problem: Problem, budget: Budget, start_from: Schedule | None) -> Result:
    arguments = strongest_arguments(problem, binding(problem))
    bound = lower_bound(arguments)
    result = Result(
        "unknown", problem.kernel, problem.machine, problem.limits, problem.cases[0].mfma_cycles, lower_bound=bound
    )
    if conflict := plain_conflict(problem, arguments, budget):
        return _infeasible(result, problem, conflict, budget)
    bound = cast(Fraction, bound)

    given, baseline = _checked_start(start_from, problem) if start_from else None, _baseline(problem)
    entries = _searched(problem, bound, budget, given, baseline)
    judged = (_Judged(schedule, problem) for entry in entries for schedule in entry.form.schedules(entry.plan))
    own = next((one for one in judged if one.is_deliverable), None)
    best = _or_a_rival(own, given, baseline)
    weakest = next(argument for argument in arguments if argument.bound == bound)
    result = replace(result, baseline_cycles=_cycles(baseline), reasons=(weakest.sentence(),))
    allowed = problem.limits.cycle_budget
    if best is None or (allowed is not None and best.figures.cycles > allowed):
        return _without_schedule(result, problem, best, budget)
    cycles, rival = best.figures.cycles, given or baseline
    if cycles < bound:
        raise RuntimeError(f"{problem.kernel.name}: the bound of {bound} exceeds a safe schedule's {cycles} cycles")
    used = frozenset(name for argument in arguments for name in argument.premises)
    return replace(
        result,
        status="optimal" if cycles == bound else "feasible",
        kernel=best.schedule.kernel,
        schedule=best.schedule,
        cycles=cycles,
        corners=best.figures.corners,
        given_cycles=_cycles(given),
        rival_corners=rival.figures.corners if rival and rival.verdict.cycles else {},
        warnings=(*_comparisons(best, given, baseline, is_withheld=bool(entries) and not own), *best.verdict.warnings),
        reproducible=budget.reproducible,
        certificate=certify(problem, used, arguments, bound),
    )


def _searched(
    problem: Problem, bound: Fraction, budget: Budget, given: _Judged | None, baseline: _Judged | None
) -> list[Entry]:
    reserve = _SHARE_FOR_PROOFS * budget.total if problem.limits != Limits() else 0
    budget.left -= reserve
    rivals = [rival.figures for rival in (given, baseline) if rival and rival.meets_limits]
    known = given or baseline
    starts = scheduler_of(problem.kernel).starts(known.schedule, problem.machine, problem.limits) if known else ()
    if problem.cases[0].waves == 1:
        entries = search(problem, bound, budget, rivals, starts)
    else:
        entries = [] if any(rival.cycles == bound for rival in rivals) else _for_several_waves(problem, budget, starts)
    budget.left = max(budget.left, 0) + (reserve if budget.reproducible else 0)
    return entries


def _or_a_rival(best: _Judged | None, given: _Judged | None, baseline: _Judged | None) -> _Judged | None:
    """The search's best must beat what the user could have without it."""
    for rival, most_loss in ((baseline, _MOST_LOSS_TO_BASELINE), (given, _MOST_LOSS_TO_GIVEN)):
        if rival and rival.meets_limits and not (best and best.beats(rival, most_loss)):
            best = rival
    return best


def _for_several_waves(problem: Problem, budget: Budget, starts: Iterable[tuple[Form[Any], Plan]]) -> list[Entry]:
    """The search times one wave alone, so what it finds on its way is ranked again with all of them."""
    alone = lower_bound(strongest_arguments(problem, binding(problem) - {Premise.WAVES}))
    machine, occupancy = problem.machine, family_of(problem.kernel).occupancy(problem.kernel, problem.machine)
    entries = search(problem, cast(Fraction, alone), budget, (), starts)
    return sorted(entries, key=lambda entry: shared_cycles(entry.body, machine, occupancy))


def _cycles(rival: _Judged | None) -> Fraction | None:
    return rival.verdict.cycles if rival else None


def _comparisons(best: _Judged, given: _Judged | None, baseline: _Judged | None, *, is_withheld: bool) -> Iterator[str]:
    if given and given.verdict.cycles and best.figures.cycles > given.verdict.cycles:
        yield "this is slower than the given schedule, which may race on entry or is not within the limits"
    for rival, name in ((given, "the given schedule"), (baseline, family_of(best.schedule.kernel).baseline_name)):
        if best is rival and is_withheld:
            yield f"this is {name}: no order that the search found could be written so that the checker accepts it"
        elif best is rival:
            yield f"nothing faster than {name} was found, unless it is much slower at a corner"


def _baseline(problem: Problem) -> _Judged | None:
    schedule = family_of(problem.kernel).baseline(problem.kernel)
    return None if schedule is None else _Judged(schedule, problem)


def _checked_start(schedule: Schedule, problem: Problem) -> _Judged:
    start = _Judged(schedule, problem)
    if start.verdict.violations:
        kind = start.verdict.violations[0].kind
        raise InputError(f"the schedule to start from is invalid ({kind}): mend it with `synth repair`")
    return start


def _without_schedule(result: Result, problem: Problem, too_slow: _Judged | None, budget: Budget) -> Result:
    """`infeasible` if CP-SAT proves it with what is left of the budget, and otherwise `unknown`."""
    if conflict := conflict_by_solver(problem, budget):
        return _infeasible(result, problem, conflict, budget)
    nearest = f"; the best found takes {float(too_slow.figures.cycles):,g} cycles" if too_slow else ""
    why = f"no schedule within the limits was found, and none was ruled out{nearest}"
    return replace(result, reasons=(why, *result.reasons), reproducible=budget.reproducible)


def _infeasible(result: Result, problem: Problem, conflict: Conflict, budget: Budget) -> Result:
    return replace(
        result,
        status="infeasible",
        reasons=conflict.reasons,
        conflict={name: text for name, text in stated(problem).items() if name in conflict.premises},
        warnings=() if conflict.is_minimal else ("the time ran out before the conflict was shown to be minimal",),
        reproducible=budget.reproducible,
        certificate=certify(problem, conflict.proof_premises, conflict.arguments, None),
    )
