"""Finds the strongest argument by counting, and retraces the ones that a certificate holds."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import inf

from synth.loop.graph import Guard, Loop, Rule
from synth.loop.instruction import Unit
from synth.loop.problem import Problem
from synth.proof.argument import Argument
from synth.proof.chains import circuit_through, longest_circuit
from synth.proof.delays import Delays
from synth.proof.premises import Premise, Premises, of_rule
from synth.proof.resources import RESOURCES, total
from synth.proof.rounds import rounds
from synth.proof.windows import Windows


def strongest_arguments(problem: Problem, premises: Premises) -> list[Argument]:
    """One for each of the problem's cases."""
    return [strongest_argument(problem, loop, premises) for loop in problem.cases]


def strongest_argument(problem: Problem, loop: Loop, premises: Premises) -> Argument:
    """One that rules out every schedule if there is one, or else the best bound; the simplest among equals."""
    if impossible := next(_exceeded_limits(problem, loop, premises), None):
        return impossible
    facts = Delays(loop, problem.machine, premises)
    arguments = [total(facts, resource) for resource in RESOURCES if resource in premises]
    windows, circuit = list(Windows(facts).best()), longest_circuit(facts)
    # A circuit spells a head start out, where a window gives only its sum.
    arguments += [circuit, *windows] if of_rule(Rule.START_UP) in circuit.premises else [*windows, circuit]
    arguments += rounds(facts)
    return max(arguments, key=lambda argument: inf if argument.bound is None else argument.bound)


def retraced(problem: Problem, loop: Loop, premises: Premises, argument: Argument) -> Argument | None:
    """The argument that this Loop gives for the same witness, or None if the witness is not one."""
    if argument.kind in ("capacity", "barrier"):
        exceeded = _exceeded_limits(problem, loop, premises)
        return next((found for found in exceeded if found.subject == argument.subject), None)
    facts = Delays(loop, problem.machine, premises)
    events = {facts.name(event): event for event in range(facts.size)}
    if any(name not in events for name, _ in argument.witness):
        return None
    steps = [(events[name], laps) for name, laps in argument.witness]
    if argument.kind == "circuit":
        return circuit_through(facts, steps)
    if argument.kind == "round":
        wanted = argument.subject, argument.witness
        return next((found for found in rounds(facts) if (found.subject, found.witness) == wanted), None)
    if argument.subject not in RESOURCES or argument.subject not in premises:
        return None
    if argument.kind == "total":
        return total(facts, Premise(argument.subject))
    return Windows(facts).over(Premise(argument.subject), [event for event, _ in steps], argument.iterations)


def lower_bound(arguments: Sequence[Argument]) -> Fraction | None:
    """The bound that holds whichever case a schedule falls in; None if every case is impossible."""
    return min((argument.bound for argument in arguments if argument.bound is not None), default=None)


def refutes(argument: Argument, problem: Problem, premises: Premises) -> bool:
    budget = problem.limits.cycle_budget if Premise.MAX_CYCLES in premises else None
    return argument.bound is None or (budget is not None and argument.bound > budget)


def refutation(problem: Problem, premises: Premises) -> list[Argument]:
    """An argument against each case, or none at all if counting leaves one standing."""
    arguments = []
    for loop in problem.cases:
        arguments.append(strongest_argument(problem, loop, premises))
        if not refutes(arguments[-1], problem, premises):
            return []
    return arguments


def _exceeded_limits(problem: Problem, loop: Loop, premises: Premises) -> Iterator[Argument]:
    machine, limits = problem.machine, problem.limits
    for limit, need, demand, allowed, doubt in (
        (Premise.LDS_SIZE, Premise.LDS_DEMAND, loop.lds_bytes, machine.lds.bytes, 0),
        (Premise.VGPR_FILE, Premise.VGPR_DEMAND, loop.vgprs, machine.registers.vgprs, loop.vgpr_doubt),
        (Premise.MAX_VGPRS, Premise.VGPR_DEMAND, loop.vgprs, limits.max_vgprs, 0),
    ):
        if {limit, need} <= premises and allowed is not None and demand.total > allowed + doubt:
            yield Argument(
                kind="capacity",
                case=loop.case,
                subject=limit.value,
                terms=demand.terms,
                allowed=allowed,
                premises=(limit.value, need.value),
            )
    if Premise.MAX_BARRIERS not in premises or limits.max_barriers is None:
        return
    if (own := len(loop.on_unit(Unit.BARRIER))) > limits.max_barriers:
        yield Argument(
            kind="barrier",
            case=loop.case,
            subject=Premise.MAX_BARRIERS.value,
            terms=((f"the loop keeps its {own} barrier{'s' * (own > 1)}", own),),
            allowed=limits.max_barriers,
            premises=(Premise.MAX_BARRIERS.value,),
        )
    if limits.max_barriers == 0:
        for edge in loop.edges:
            if edge.required and edge.guard is Guard.WAIT_BARRIER and of_rule(edge.rule) in premises:
                yield Argument(
                    kind="barrier",
                    case=loop.case,
                    subject=Premise.MAX_BARRIERS.value,
                    terms=((f"the waves share LDS, so the loop needs a barrier ({edge.rule})", 1),),
                    premises=(Premise.MAX_BARRIERS.value, of_rule(edge.rule)),
                )
                return
