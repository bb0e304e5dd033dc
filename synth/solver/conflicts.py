"""Shrinks an infeasible problem to premises of which none can be spared."""

from typing import NamedTuple

from synth.loop.problem import Problem
from synth.proof.argument import Argument, sentences
from synth.proof.arithmetic import refutation, refutes, strongest_argument
from synth.proof.premises import Premise, Premises, is_asked, stated
from synth.solver.budget import Budget
from synth.solver.relaxation import is_satisfiable

_SHARE_PER_QUESTION = 0.15


class Conflict(NamedTuple):
    premises: Premises
    # One per case if counting refutes the problem; otherwise none, and CP-SAT has.
    arguments: list[Argument]
    is_minimal: bool = False

    @property
    def proof_premises(self) -> Premises:
        """Counting may need a few more premises than CP-SAT does, and is worth them: anyone can check it."""
        return _resting_on(self.arguments).premises if self.arguments else self.premises

    def reasons(self, problem: Problem) -> list[str]:
        if self.arguments:
            return sentences(self.arguments, problem.limits.cycle_budget)
        asked = [text for name, text in stated(problem).items() if name in self.premises and is_asked(name)]
        return [f"CP-SAT has ruled out every order of the instructions under these limits: {'; '.join(asked)}"]


def minimal_conflict(problem: Problem, arguments: list[Argument], budget: Budget) -> Conflict:
    """For a problem that `arguments` refute."""
    return _shrunk(problem, _resting_on(arguments), budget)


def conflict_by_solver(problem: Problem, budget: Budget) -> Conflict | None:
    """For a problem that counting does not refute. None if CP-SAT does not either, or if Ctrl-C stops it."""
    everything = frozenset(stated(problem))
    if not any(map(is_asked, everything)):
        return None
    try:
        # Without the issue port the question is far easier, and few conflicts need it.
        attempts = (everything - {Premise.ISSUE_PORT}, everything)
        premises = next((some for some in attempts if can_all_hold(problem, some, budget) is False), None)
    except KeyboardInterrupt:
        budget.abandon()
        return None
    return None if premises is None else _shrunk(problem, Conflict(premises, []), budget)


def can_all_hold(problem: Problem, premises: Premises, budget: Budget) -> bool | None:
    """Whether some case of the relaxation satisfies these premises; None if the time ran out."""
    undecided = False
    for loop in problem.cases:
        if not refutes(strongest_argument(problem, loop, premises), problem, premises):
            seconds = _SHARE_PER_QUESTION * budget.total
            answer = None if budget.exhausted else is_satisfiable(problem, loop, premises, budget, seconds)
            if answer:
                return True
            undecided |= answer is None
    return None if undecided else False


def _resting_on(arguments: list[Argument]) -> Conflict:
    premises = {name for argument in arguments for name in argument.premises}
    if any(argument.bound is not None for argument in arguments):
        premises.add(Premise.MAX_CYCLES.value)
    return Conflict(frozenset(premises), arguments)


def _shrunk(problem: Problem, conflict: Conflict, budget: Budget) -> Conflict:
    """Drops one premise at a time, rules before limits, while the rest still cannot hold. Ctrl-C ends this early."""
    names, is_minimal = list(reversed(stated(problem))), True
    try:
        # Counting goes first: it is quicker, and it gives the simplest argument.
        if conflict.arguments:
            for name in names:
                if name in conflict.premises and (arguments := refutation(problem, conflict.premises - {name})):
                    conflict = _resting_on(arguments)
        for name in names:
            if name not in conflict.premises:
                continue
            fewer = conflict.premises - {name}
            answer = can_all_hold(problem, fewer, budget)
            if answer is False:
                conflict = Conflict(fewer, refutation(problem, fewer) or conflict.arguments)
            is_minimal &= answer is not None
    except KeyboardInterrupt:
        budget.abandon()
        return conflict
    return conflict._replace(is_minimal=is_minimal)
