"""A stored proof of infeasibility or of a lower bound, and its verification."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from synth.checker.verdict import json_cycles
from synth.errors import InputError, validated
from synth.loop.limits import Limits
from synth.loop.machine import Machine, builtin_machine
from synth.loop.problem import Problem
from synth.proof.argument import Argument, sentences
from synth.proof.arithmetic import lower_bound, refutes, retraced, strongest_argument, strongest_arguments
from synth.proof.premises import Premise, Premises, binding, stated
from synth.proof.smt import is_satisfiable

FORMAT_VERSION = 1

# Makes the problem of a stored kernel.
ProblemOf = Callable[[Mapping[str, Any], Machine, Limits], Problem]


class Certificate(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    claim: Literal["infeasible", "lower_bound"]
    lower_bound: int | float | None
    # "arithmetic" has an argument for each case. "solver" has only the conflict, for a second solver to confirm.
    kind: Literal["arithmetic", "solver"]
    premises: tuple[str, ...]
    # What the claim assumes beyond the checker's rules, in words. The first release wrote no such field.
    conventions: tuple[str, ...] | None = None
    arguments: tuple[Argument, ...]
    kernel: dict[str, Any]
    limits: Limits
    machine: Machine


class Verification(NamedTuple):
    """`accepted` is None if the second solver gave no answer in time."""

    accepted: bool | None
    kind: str
    messages: tuple[str, ...]


def certify(
    problem: Problem, premises: Premises, arguments: Sequence[Argument], bound: Fraction | None
) -> dict[str, Any]:
    """The certificate of `bound`, or of infeasibility if that is None. Without arguments it is of the solver kind."""
    content = Certificate(
        claim="infeasible" if bound is None else "lower_bound",
        lower_bound=None if bound is None else json_cycles(bound),
        kind="arithmetic" if arguments else "solver",
        premises=tuple(sorted(map(str, premises))),
        conventions=_conventions(problem, premises),
        arguments=tuple(arguments),
        kernel=problem.family.kernel_record(problem.kernel),
        limits=problem.limits,
        machine=problem.machine,
    ).model_dump(mode="json")
    return content | {"sha256": digest(content)}


def _conventions(problem: Problem, premises: Premises) -> tuple[str, ...]:
    return (problem.cases[0].convention,) if Premise.CONVENTION in premises else ()


def digest(content: Mapping[str, Any]) -> str:
    """Tells an edited certificate from the one that was issued. The proof itself is checked regardless."""
    issued = json.dumps({key: value for key, value in content.items() if key != "sha256"})
    # Tools that rewrite JSON turn 800.0 into 800, which changes nothing.
    canonical = json.dumps(json.loads(issued, parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def verify(record: Any, problem_of: ProblemOf, machine: Machine | None = None, seconds: float = 120) -> Verification:
    """Rebuilds the Loops from the certificate's kernel and checks the proof. A given `machine` must be its own."""
    if not isinstance(record, Mapping) or "claim" not in record:
        raise InputError("this is no certificate: make one with `synth solve --certificate FILE`")
    if record.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"the certificate's format_version is not {FORMAT_VERSION}: verify it with the synth that wrote it"
        )
    if record.get("sha256") != digest(record):
        return Verification(False, str(record.get("kind")), ("it was changed after it was issued: its sha256 differs",))
    certificate = validated(Certificate, {key: record[key] for key in record if key != "sha256"}, "certificate")
    problem = problem_of(certificate.kernel, certificate.machine, certificate.limits)
    if machine and not certificate.machine.describes(machine):
        return Verification(False, certificate.kind, ("it is for another machine than the one given",))
    for reading in _readings(certificate, problem):
        if (found := _verified(reading, problem, seconds)).accepted is not False:
            break
    return found


def _readings(certificate: Certificate, problem: Problem) -> Iterator[Certificate]:
    """The certificate itself, unless the first release wrote it.

    That one drew its Loops otherwise, and did not name conventions. Its claim stands if today's Loops prove it.
    """
    if certificate.conventions is not None:
        yield certificate
        return
    known = frozenset(stated(problem))
    if certificate.kind == "solver":
        own = known.intersection(certificate.premises)
        options = [own, own | (known - binding(problem))]
    else:
        options = [binding(problem), known]
    for premises in dict.fromkeys(options):
        changes: dict[str, Any] = {"conventions": _conventions(problem, premises)}
        if certificate.kind == "arithmetic":
            changes["arguments"] = arguments = tuple(strongest_arguments(problem, premises))
            premises = frozenset(name for argument in arguments for name in argument.premises)
            premises |= known.intersection(certificate.premises, {Premise.MAX_CYCLES})
        yield certificate.model_copy(update=changes | {"premises": tuple(sorted(premises))})


def _verified(certificate: Certificate, problem: Problem, seconds: float) -> Verification:
    premises, known = frozenset(certificate.premises), stated(problem)
    if unknown := sorted(premises - known.keys()):
        return Verification(False, certificate.kind, (f"it assumes {', '.join(unknown)}, which this problem does not",))
    if Premise.CONVENTION in premises and not certificate.conventions:
        return Verification(False, certificate.kind, (f"it does not say that it assumes {known[Premise.CONVENTION]}",))
    accepted: bool | None
    if certificate.kind == "arithmetic":
        accepted, messages = _by_arithmetic(certificate, problem, premises)
    else:
        accepted, messages = _by_second_solver(certificate, problem, premises, seconds)
    if accepted:
        proviso = "".join(f", if {convention}" for convention in _conventions(problem, premises))
        givens = [f"given: {text}" for name, text in known.items() if name in premises]
        messages = [_claim(certificate, problem) + proviso, *messages, *givens]
    return Verification(accepted, certificate.kind, tuple(messages))


def _claim(certificate: Certificate, problem: Problem) -> str:
    is_shipped = certificate.machine.describes(builtin_machine(problem.kernel.arch))
    model = f"{'the shipped' if is_shipped else 'its own, not the shipped,'} model of {certificate.machine.name}"
    if scope := problem.cases[0].scope:
        model += f", for {scope}"
    if certificate.claim == "infeasible":
        return f"{problem.kernel.name} has no schedule in {model}"
    return f"{problem.kernel.name} needs {certificate.lower_bound:,} cycles or more in {model}"


def _by_arithmetic(certificate: Certificate, problem: Problem, premises: Premises) -> tuple[bool, list[str]]:
    if len(certificate.arguments) != len(problem.cases):
        return False, [f"it argues {len(certificate.arguments)} of the kernel's {len(problem.cases)} cases"]
    checked = []
    for loop, argument in zip(problem.cases, certificate.arguments, strict=True):
        again = retraced(problem, loop, premises, argument)
        if again is None:
            return False, [f"its {argument.kind} argument does not hold of this kernel"]
        if _numbers(again) != _numbers(argument):
            return False, [f"its numbers differ from this kernel's: {again.sentence()}"]
        checked.append(again)
    if certificate.claim == "infeasible":
        if certificate.lower_bound is not None or not all(refutes(one, problem, premises) for one in checked):
            return False, ["its arguments do not exceed the limits"]
    elif (bound := lower_bound(checked)) is None or not 0 < (certificate.lower_bound or 0) <= json_cycles(bound):
        return False, [f"its arguments do not give the bound of {certificate.lower_bound}"]
    return True, sentences(checked, problem.limits.cycle_budget if certificate.claim == "infeasible" else None)


def _numbers(argument: Argument) -> tuple[object, ...]:
    """All that an argument claims. Its wording may differ from one version to the next."""
    return argument.kind, [amount for _, amount in argument.terms], argument.iterations, argument.allowed


def _by_second_solver(
    certificate: Certificate, problem: Problem, premises: Premises, seconds: float
) -> tuple[bool | None, list[str]]:
    if certificate.claim != "infeasible" or certificate.lower_bound is not None or certificate.arguments:
        return False, ["a certificate of the solver kind holds a conflict, and no bound or argument"]
    standing = (
        loop for loop in problem.cases if not refutes(strongest_argument(problem, loop, premises), problem, premises)
    )
    answers = [is_satisfiable(problem, loop, premises, seconds) for loop in standing]
    if any(answers):
        return False, ["Z3 finds that its premises can all hold"]
    if None in answers:
        return None, [f"Z3 gave no answer within {seconds:g} s"]
    return True, ["Z3 confirms that these premises cannot all hold"]
