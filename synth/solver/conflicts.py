"""Finds premises that cannot all hold, and shrinks them until none can be spared."""

from collections.abc import Callable
from typing import NamedTuple

from synth.loop.problem import Problem
from synth.proof.argument import Argument, by_case, sentences
from synth.proof.arithmetic import refutation, refutes, strongest_argument
from synth.proof.dilemmas import explanation
from synth.proof.premises import CAPACITIES, Premise, Premises, binding, is_asked, stated
from synth.solver.budget import Budget
from synth.solver.relaxation import Relaxation

# Shares of the time limit for one question to CP-SAT.
_SHARE_BEFORE_THE_SEARCH = 0.03
_SHARE_PER_QUESTION = 0.15
# A conflict that is proved may take this much longer to shrink and to explain, however short the time limit.
_SECONDS_TO_SHRINK = 5.0
_SECONDS_TO_EXPLAIN = 3.0


class Conflict(NamedTuple):
    premises: Premises
    # One per case if counting refutes the problem; otherwise none, and CP-SAT has.
    arguments: list[Argument]
    is_minimal: bool = False
    reasons: tuple[str, ...] = ()

    @property
    def proof_premises(self) -> Premises:
        """Counting may need a few more premises than CP-SAT does, and is worth them: anyone can check it."""
        return _resting_on(self.arguments).premises if self.arguments else self.premises


def plain_conflict(problem: Problem, arguments: list[Argument], budget: Budget) -> Conflict | None:
    """One that is quick to prove, and so spares the search. `arguments` are the problem's strongest."""
    premises = binding(problem)
    if all(refutes(argument, problem, premises) for argument in arguments):
        return _explained(problem, _resting_on(arguments), budget)
    if problem.limits.max_barriers is None and not problem.limits.pins:
        return None
    return _first_refuted(problem, [premises - {Premise.ISSUE_PORT}], budget, _SHARE_BEFORE_THE_SEARCH)


def conflict_by_solver(problem: Problem, budget: Budget) -> Conflict | None:
    """For a problem that the search has failed on. Only the last resort is a conflict that rests on a convention."""
    if not any(map(is_asked, stated(problem))):
        return None
    # Without the issue port the question is far easier, and few conflicts need it.
    everything = dict.fromkeys((binding(problem), frozenset(stated(problem))))
    attempts = [*(premises - {Premise.ISSUE_PORT} for premises in everything), *everything]
    return _first_refuted(problem, attempts, budget, _SHARE_PER_QUESTION)


def can_all_hold(
    problem: Problem, premises: Premises, budget: Budget, share: float = _SHARE_PER_QUESTION
) -> bool | None:
    """Whether some case of the relaxation satisfies these premises; None if the time ran out."""
    undecided = False
    for loop in problem.cases:
        if not refutes(strongest_argument(problem, loop, premises), problem, premises):
            seconds = share * budget.total
            answer = None if budget.exhausted else Relaxation(problem, loop, premises).is_satisfiable(budget, seconds)
            if answer:
                return True
            undecided |= answer is None
    return None if undecided else False


def _first_refuted(problem: Problem, attempts: list[Premises], budget: Budget, share: float) -> Conflict | None:
    try:
        premises = next((some for some in attempts if can_all_hold(problem, some, budget, share) is False), None)
    except KeyboardInterrupt:
        budget.abandon()
        return None
    if premises is None:
        return None
    arguments = refutation(problem, premises)
    return _explained(problem, _resting_on(arguments) if arguments else Conflict(premises - CAPACITIES, []), budget)


def _resting_on(arguments: list[Argument]) -> Conflict:
    premises = {name for argument in arguments for name in argument.premises}
    if any(argument.bound is not None for argument in arguments):
        premises.add(Premise.MAX_CYCLES.value)
    return Conflict(frozenset(premises), arguments)


def _explained(problem: Problem, conflict: Conflict, budget: Budget) -> Conflict:
    """Ctrl-C ends this early, with the conflict as far as it has been shrunk."""
    allowance, for_reasons = Budget(_SECONDS_TO_SHRINK + max(0, budget.left) / 2), Budget(_SECONDS_TO_EXPLAIN)
    if not conflict.arguments:
        # The rules that CP-SAT could spare still make the shortest explanation.
        conflict = _shrunk(problem, _without_idle_pins(problem, conflict, allowance), allowance, _is_chosen)
    reasons = [] if conflict.arguments else _solvers_reasons(problem, conflict.premises, for_reasons)
    conflict = _shrunk(problem, conflict, allowance, lambda _: True)
    reasons = sentences(conflict.arguments, problem.limits.cycle_budget) if conflict.arguments else reasons
    budget.absorb(allowance)
    budget.absorb(for_reasons)
    return conflict._replace(reasons=tuple(reasons))


def _is_chosen(premise: str) -> bool:
    return is_asked(premise) or premise == Premise.CONVENTION


def _shrunk(problem: Problem, conflict: Conflict, budget: Budget, may_go: Callable[[str], bool]) -> Conflict:
    """Drops one premise at a time while the rest still cannot hold, so as to blame the user's choices least."""
    names, is_minimal = sorted(filter(may_go, stated(problem)), key=lambda name: not _is_chosen(name)), True
    try:
        # Counting goes first: it is quicker, and it gives the simplest argument.
        if conflict.arguments:
            for name in reversed(names):
                if name in conflict.premises and (arguments := refutation(problem, conflict.premises - {name})):
                    conflict = _resting_on(arguments)
        for name in names:
            if name not in conflict.premises:
                continue
            fewer = conflict.premises - {name}
            answer = can_all_hold(problem, fewer, budget)
            if answer is False:
                # Counting may keep premises that CP-SAT can spare, but never a convention.
                kept = [] if name == Premise.CONVENTION else conflict.arguments
                conflict = Conflict(fewer, refutation(problem, fewer) or kept)
            is_minimal &= answer is not None
    except KeyboardInterrupt:
        budget.abandon()
        return conflict
    return conflict._replace(is_minimal=is_minimal)


def _without_idle_pins(problem: Problem, conflict: Conflict, budget: Budget) -> Conflict:
    """Of hundreds of pins few matter, so they are first dropped by halves, quarters and so on."""
    size = len(conflict.premises)
    while (size := size // 2) > 4:
        pins = sorted(name for name in conflict.premises if name.startswith("pin:"))
        for start in range(0, len(pins), size):
            fewer = conflict.premises.difference(pins[start : start + size])
            if can_all_hold(problem, fewer, budget) is False:
                conflict = Conflict(fewer, [])
    return conflict


def _solvers_reasons(problem: Problem, premises: Premises, budget: Budget) -> list[str]:
    told = []
    for loop in problem.cases:
        argument = strongest_argument(problem, loop, premises)
        if refutes(argument, problem, premises):
            told.append([argument.sentence(problem.limits.cycle_budget)])
            continue
        try:
            dilemmas = Relaxation(problem, loop, premises).dilemmas(budget, budget.total / 4)
        except KeyboardInterrupt:
            budget.abandon()
            dilemmas = []
        told.append(explanation(problem, loop, premises, dilemmas))
    return by_case([loop.case for loop in problem.cases], told)
