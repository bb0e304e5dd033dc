"""Small changes that make an infeasible problem feasible. Each is offered only after a solve has confirmed it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from synth.checker.verdict import json_cycles
from synth.errors import InputError
from synth.families import family_of
from synth.families.protocol import Change
from synth.loop.graph import Pin
from synth.loop.problem import Problem
from synth.proof.arithmetic import refutation
from synth.proof.premises import Premise, of_pin, slots_text, stated
from synth.result import Result
from synth.solver.budget import Budget
from synth.solver.conflicts import can_all_hold
from synth.solving.solve import solve_problem

_TRIALS_PER_KIND = 2
_TRIALS_PER_PIN = 4
# Shares of the time limit. Without a budget of cycles or barriers, the first schedule found confirms a remedy.
_SHARE_FOR_LEAST_BUDGET = 0.5
_SHARE_UNDER_A_BUDGET = 0.15
_SHARE_FOR_ANY_SCHEDULE = 0.04

_Option = tuple[str, Problem]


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
            more = range(limits.max_barriers + 1, limits.max_barriers + 5)
            yield from self._first(((f"--max-barriers {n}", self._with(max_barriers=n)) for n in more), len(more))
        if Premise.MAX_VGPRS in result.conflict:
            yield from self._first([(f"--max-vgprs {loop.vgprs.total}", self._with(max_vgprs=loop.vgprs.total))])
        yield from self._pin_remedies([pin for pin in loop.pins if of_pin(pin) in result.conflict])
        kernel = self.problem.kernel
        lacks = {
            "lacks_lds": Premise.LDS_SIZE in result.conflict,
            "lacks_registers": Premise.VGPR_DEMAND in result.conflict,
        }
        for changes in family_of(kernel).changes(kernel, self.problem.machine, **lacks):
            yield from self._first(self._built(changes))

    def _least_budget(self) -> Iterator[str]:
        if found := self._solved(self._with(max_cycles=None), _SHARE_FOR_LEAST_BUDGET):
            cycles, is_optimal = found
            least = "the least that is feasible" if is_optimal else "the least found"
            yield f"--max-cycles {json_cycles(cycles)} works: {least}"

    def _pin_remedies(self, pins: list[Pin]) -> Iterator[str]:
        found = [remedy for pin in pins for remedy in self._first(self._looser_pins(pin), _TRIALS_PER_PIN + 1)]
        yield from found
        # Pins outside this conflict may form another.
        if pins and not found and len(self.problem.limits.pins) > 1:
            yield from self._first([("dropping all the pins", self._with(pins={}))])

    def _looser_pins(self, pin: Pin) -> Iterator[_Option]:
        """The pin widened to the nearest slot that no proof rules out, then further and further, and last dropped."""
        slots = self.problem.cases[0].slot_bounds
        earlier = [(first, pin.last) for first in range(pin.first - 1, min(slots) - 1, -1)]
        later = [(pin.first, last) for last in range(pin.last + 1, max(slots) + 1)]
        ranges = []
        for wider in (earlier, later):
            nearest = bisect_left(wider, True, key=lambda span: self._may_work(self._repinned(pin, span)))
            ranges += [wider[nearest + step] for step in (0, 1, 3, 7) if nearest + step < len(wider)]
        for span in sorted(ranges, key=lambda span: span[1] - span[0])[:_TRIALS_PER_PIN]:
            yield f"pinning {pin.name} to {slots_text(*span)}", self._repinned(pin, span)
        others = {name: span for name, span in self.problem.limits.pins.items() if name != pin.name}
        yield f"dropping the pin on {pin.name}", self._with(pins=others)

    def _may_work(self, problem: Problem) -> bool:
        budget = Budget(self.seconds)
        answer = can_all_hold(problem, frozenset(stated(problem)) - {Premise.ISSUE_PORT}, budget)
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

    def _first(self, options: Iterable[_Option], trials: int = _TRIALS_PER_KIND) -> Iterator[str]:
        """The first that solves. Those that counting refutes cost no trial."""
        standing = ((text, problem) for text, problem in options if self.reproducible and not _is_refuted(problem))
        for text, problem in islice(standing, trials):
            is_easy = problem.limits.max_cycles is None and problem.limits.max_barriers is None
            share = _SHARE_FOR_ANY_SCHEDULE if is_easy else _SHARE_UNDER_A_BUDGET
            if found := self._solved(problem, share):
                yield f"{text} works: a schedule of {json_cycles(found[0]):,} cycles was found"
                return

    def _solved(self, problem: Problem, share: float) -> tuple[Fraction, bool] | None:
        """The cycles of a checked schedule, and whether they are optimal."""
        result = solve_problem(problem, share * self.seconds)
        self.reproducible &= result.reproducible
        return None if result.cycles is None else (result.cycles, result.status == "optimal")


def _is_refuted(problem: Problem) -> bool:
    return bool(refutation(problem, frozenset(stated(problem))))
