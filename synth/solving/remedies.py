"""Small changes that make an infeasible problem feasible. Each is offered only after a solve has confirmed it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

from synth.checker.verdict import json_cycles
from synth.errors import InputError
from synth.families import scheduler_of
from synth.families.scheduler import Change
from synth.loop.graph import Pin
from synth.loop.problem import Problem
from synth.proof.arithmetic import refutation
from synth.proof.premises import Premise, binding, of_pin, slots_text, stated
from synth.result import Result
from synth.solver.budget import Budget
from synth.solver.conflicts import can_all_hold
from synth.solving.solve import solve_problem

_TRIALS_PER_KIND = 2
# Where the least change that no proof rules out cannot be solved, these many steps more are tried.
_STRIDES = (0, 1, 3, 7, 15, 47)
_MOST_BARRIERS_ADDED = 8
# Shares of the time limit. Without a budget of cycles or barriers, the first schedule found confirms a remedy.
_SHARE_FOR_THE_LEAST = 0.5
_SHARE_UNDER_A_BUDGET = 0.15
_SHARE_FOR_ANY_SCHEDULE = 0.04

_Option = tuple[str, Problem]
_Value = TypeVar("_Value")


class _Found(NamedTuple):
    cycles: Fraction
    # Whether a proof rules out anything less.
    is_least: bool

    def remedy(self, change: str) -> str:
        least = ", and no less will do" * self.is_least
        return f"{change} works: a schedule of {json_cycles(self.cycles):,} cycles was found{least}"


def with_remedies(result: Result, problem: Problem, seconds: float) -> Result:
    if not result.reproducible:
        return result
    finder, remedies = _Finder(problem, seconds), list[str]()
    try:
        for remedy in finder.remedies(result):
            remedies.append(remedy)
    except KeyboardInterrupt:
        finder.reproducible = False
    return replace(result, remedies=tuple(remedies), reproducible=finder.reproducible)


class _Finder:
    def __init__(self, problem: Problem, seconds: float) -> None:
        self.problem, self.seconds = problem, seconds
        self.reproducible = True

    def remedies(self, result: Result) -> Iterator[str]:
        limits, loop = self.problem.limits, self.problem.cases[0]
        if Premise.MAX_CYCLES in result.conflict:
            yield from self._least_budget()
        if Premise.MAX_BARRIERS in result.conflict and limits.max_barriers is not None:
            more = range(limits.max_barriers + 1, limits.max_barriers + 1 + _MOST_BARRIERS_ADDED)
            yield from self._least_limit("max_barriers", more)
        if Premise.MAX_VGPRS in result.conflict:
            registers = self.problem.machine.registers.vgprs
            yield from self._least_limit("max_vgprs", range(loop.vgprs.total, registers + 1))
        yield from self._pin_remedies([pin for pin in loop.pins if of_pin(pin) in result.conflict])
        kernel = self.problem.kernel
        lacks = {
            "lacks_lds": Premise.LDS_SIZE in result.conflict,
            "lacks_registers": Premise.VGPR_DEMAND in result.conflict,
        }
        for changes in scheduler_of(kernel).changes(kernel, self.problem.machine, **lacks):
            yield from self._first(self._built(changes))

    def _least_budget(self) -> Iterator[str]:
        if found := self._solved(self._with(max_cycles=None), _SHARE_FOR_THE_LEAST):
            least = "the least that is feasible" if found.is_least else "the least found"
            yield f"--max-cycles {json_cycles(found.cycles)} works: {least}"

    def _least_limit(self, limit: str, values: range) -> Iterator[str]:
        if least := self._least(values, lambda value: self._with(**{limit: value})):
            yield least[1].remedy(f"--{limit.replace('_', '-')} {least[0]}")

    def _pin_remedies(self, pins: list[Pin]) -> Iterator[str]:
        found = [remedy for pin in pins for remedy in self._looser_pin(pin)]
        yield from found
        # Pins outside this conflict may form another.
        if pins and not found and len(self.problem.limits.pins) > 1:
            yield from self._first([("dropping all the pins", self._with(pins={}))])

    def _looser_pin(self, pin: Pin) -> Iterator[str]:
        """The pin widened at whichever end takes fewer slots, or else dropped."""
        slots = self.problem.cases[0].slot_bounds
        earlier = [(first, pin.last) for first in range(pin.first - 1, min(slots) - 1, -1)]
        later = [(pin.first, last) for last in range(pin.last + 1, max(slots) + 1)]
        best = self._least(earlier, partial(self._repinned, pin))
        shorter = later[: earlier.index(best[0])] if best else later
        if best := self._least(shorter, partial(self._repinned, pin)) or best:
            yield best[1]._replace(is_least=False).remedy(f"pinning {pin.name} to {slots_text(*best[0])}")
        else:
            others = {name: span for name, span in self.problem.limits.pins.items() if name != pin.name}
            yield from self._first([(f"dropping the pin on {pin.name}", self._with(pins=others))])

    def _least(self, values: Sequence[_Value], changed: Callable[[_Value], Problem]) -> tuple[_Value, _Found] | None:
        """The first of `values` that solves, where each allows all that the one before it does."""
        if not values or not self._may_work(changed(values[-1])):
            return None
        nearest = bisect_left(values, True, hi=len(values) - 1, key=lambda value: self._may_work(changed(value)))
        failed = nearest - 1
        for index in dict.fromkeys(min(nearest + stride, len(values) - 1) for stride in _STRIDES):
            if found := self._confirmed(changed(values[index]), is_likeliest=index == nearest):
                break
            failed = index
        else:
            return None
        while index - failed > 1:
            middle = (failed + index) // 2
            if smaller := self._confirmed(changed(values[middle])):
                index, found = middle, smaller
            else:
                failed = middle
        return values[index], found._replace(is_least=index == nearest and not self.problem.cases[0].convention)

    def _may_work(self, problem: Problem) -> bool:
        budget = Budget(self.seconds)
        premises = frozenset(stated(problem)) - {Premise.ISSUE_PORT}
        answer = self.reproducible and can_all_hold(problem, premises, budget, _SHARE_FOR_ANY_SCHEDULE)
        self.reproducible &= budget.reproducible
        return answer is not False

    def _repinned(self, pin: Pin, span: tuple[int, int]) -> Problem:
        return self._with(pins=self.problem.limits.pins | {pin.name: span})

    def _with(self, **changes: object) -> Problem:
        return replace(self.problem, limits=self.problem.limits.model_copy(update=changes))

    def _built(self, changes: list[Change]) -> Iterator[_Option]:
        """The changes that give a kernel to which the pins still apply."""
        for text, build in changes:
            try:
                problem = replace(self.problem, kernel=build())
                stated(problem)
            except InputError:
                continue
            yield text, problem

    def _first(self, options: Iterable[_Option]) -> Iterator[str]:
        """The first that solves. Those that counting refutes cost no trial."""
        standing = ((text, problem) for text, problem in options if not refutation(problem, binding(problem)))
        for text, problem in islice(standing, _TRIALS_PER_KIND):
            if found := self._confirmed(problem):
                yield found._replace(is_least=False).remedy(text)
                return

    def _confirmed(self, problem: Problem, *, is_likeliest: bool = False) -> _Found | None:
        """The change that no proof rules out gets a second, longer trial."""
        is_easy = problem.limits.max_cycles is None and problem.limits.max_barriers is None
        found = self._solved(problem, _SHARE_FOR_ANY_SCHEDULE if is_easy else _SHARE_UNDER_A_BUDGET)
        return self._solved(problem, _SHARE_FOR_THE_LEAST) if is_likeliest and not found else found

    def _solved(self, problem: Problem, share: float) -> _Found | None:
        if not self.reproducible:
            return None
        result = solve_problem(problem, share * self.seconds)
        self.reproducible &= result.reproducible
        return None if result.cycles is None else _Found(result.cycles, result.status == "optimal")
