"""Shrinks an infeasible problem to premises of which none can be spared."""

from typing import NamedTuple

from synth.problem import Problem
from synth.proof.argument import Argument
from synth.proof.arithmetic import refutes, strongest_arguments
from synth.proof.premises import Premise, Premises, stated
from synth.solver.budget import Budget
from synth.solver.relaxation import is_satisfiable

_SHARE_PER_QUESTION = 0.15


class Conflict(NamedTuple):
    premises: Premises
    # One per case if counting shows the conflict; otherwise none, and CP-SAT has shown it.
    arguments: list[Argument]
    is_minimal: bool


def minimal_conflict(problem: Problem, budget: Budget) -> Conflict:
    """For a problem that counting refutes."""
    premises = frozenset(stated(problem))
    arguments = _by_counting(problem, premises)
    premises = frozenset().union(*(argument.premises for argument in arguments))
    if any(argument.bound is not None for argument in arguments):
        premises |= {Premise.MAX_CYCLES.value}
    for name in reversed(stated(problem)):
        if name in premises and (fewer := _by_counting(problem, premises - {name})):
            premises, arguments = premises - {name}, fewer
    return _shrunk(problem, premises, arguments, budget)


def conflict_by_solver(problem: Problem, budget: Budget) -> Conflict | None:
    """For a problem that counting does not refute. None if CP-SAT does not either."""
    premises = frozenset(stated(problem))
    # Without the issue port the question is far easier, and few conflicts need it.
    for attempt in (premises - {Premise.ISSUE_PORT}, premises):
        if can_all_hold(problem, attempt, budget) is False:
            return _shrunk(problem, attempt, [], budget)
    return None


def can_all_hold(problem: Problem, premises: Premises, budget: Budget) -> bool | None:
    """Whether some case of the relaxation satisfies these premises; None if the time ran out."""
    undecided = False
    for loop, argument in zip(problem.cases, strongest_arguments(problem, premises), strict=True):
        if not refutes(argument, problem, premises):
            seconds = _SHARE_PER_QUESTION * budget.total
            answer = None if budget.exhausted else is_satisfiable(problem, loop, premises, budget, seconds)
            if answer:
                return True
            undecided |= answer is None
    return None if undecided else False


def _by_counting(problem: Problem, premises: Premises) -> list[Argument]:
    arguments = strongest_arguments(problem, premises)
    return arguments if all(refutes(argument, problem, premises) for argument in arguments) else []


def _shrunk(problem: Problem, premises: Premises, arguments: list[Argument], budget: Budget) -> Conflict:
    """Drops one premise at a time, rules before limits, while the rest still cannot hold."""
    is_minimal = True
    for name in [name for name in reversed(stated(problem)) if name in premises]:
        answer = can_all_hold(problem, premises - {name}, budget)
        if answer is False:
            premises -= {name}
            arguments = _by_counting(problem, premises)
        is_minimal &= answer is not None
    return Conflict(premises, arguments, is_minimal)
