"""The rules, resources and limits that a proof may rest on. A conflict is a set of them that cannot all hold."""

from enum import StrEnum

from synth.checker.verdict import json_cycles
from synth.loop.graph import Edge, Pin, Rule
from synth.loop.instruction import Unit
from synth.loop.problem import Problem

# Certificates store premises under these names.
Premises = frozenset[str]


class Premise(StrEnum):
    MAX_CYCLES = "max-cycles"
    MAX_BARRIERS = "max-barriers"
    MAX_VGPRS = "max-vgprs"
    VGPR_FILE = "register-file"
    LDS_SIZE = "lds-size"
    VGPR_DEMAND = "register-demand"
    LDS_DEMAND = "lds-demand"
    ISSUE_PORT = "issue-port"
    MATRIX_PIPE = "matrix-pipe"
    LDS_PIPE = "lds-pipe"
    LOAD_PIPE = "load-pipe"
    CONVENTION = "convention"
    WAVES = "waves"


CAPACITIES = frozenset(
    {Premise.MAX_VGPRS, Premise.VGPR_FILE, Premise.LDS_SIZE, Premise.VGPR_DEMAND, Premise.LDS_DEMAND}
)
PIPES = {Unit.READ: Premise.LDS_PIPE, Unit.LOAD: Premise.LOAD_PIPE}


def of_rule(rule: Rule) -> str:
    return rule.name.lower().replace("_", "-")


def of_edge(edge: Edge) -> Premises:
    return frozenset({of_rule(edge.rule), *[Premise.CONVENTION.value] * edge.conventional})


def of_pin(pin: Pin) -> str:
    return f"pin:{pin.name}"


def is_asked(premise: str) -> bool:
    """Whether it is one of the user's limits or pins, rather than a fact of the kernel or the machine."""
    return premise.startswith(("max-", "pin:"))


def slots_text(first: int, last: int) -> str:
    return f"slot {first}" if first == last else f"slots {first} to {last}"


def pin_text(pin: Pin) -> str:
    return f"{pin.name} is pinned to {slots_text(pin.first, pin.last)}"


def stated(problem: Problem) -> dict[str, str]:
    """Every premise of a problem in the engineer's terms: the user's limits first, then the machine's, then rules."""
    limits, machine, loop = problem.limits, problem.machine, problem.cases[0]
    found: dict[str, str] = {}
    if limits.cycle_budget is not None:
        found[Premise.MAX_CYCLES] = f"at most {json_cycles(limits.cycle_budget)} cycles (--max-cycles)"
    if limits.max_barriers is not None:
        plural = "" if limits.max_barriers == 1 else "s"
        found[Premise.MAX_BARRIERS] = f"at most {limits.max_barriers} barrier{plural} (--max-barriers)"
    if limits.max_vgprs is not None:
        found[Premise.MAX_VGPRS] = f"at most {limits.max_vgprs} VGPRs (--max-vgprs)"
    for pin in loop.pins:
        found[of_pin(pin)] = pin_text(pin)
    found |= {
        Premise.VGPR_FILE: f"{machine.name} has {machine.registers.vgprs} VGPRs",
        Premise.LDS_SIZE: f"{machine.name} has {machine.lds.bytes:,} bytes of LDS",
        Premise.VGPR_DEMAND: f"the kernel's registers come to {loop.vgprs.total} VGPRs",
        Premise.LDS_DEMAND: f"the kernel's buffers come to {loop.lds_bytes.total:,} bytes of LDS",
        Premise.ISSUE_PORT: "a wave issues one instruction at a time, and only a scalar one right after an MFMA",
        Premise.MATRIX_PIPE: "the matrix pipe runs one MFMA at a time, in order",
        Premise.LDS_PIPE: f"LDS serves one read at a time, and queues {machine.lds.queue}",
        Premise.LOAD_PIPE: f"memory serves one load at a time, and queues {machine.loads.queue}",
    }
    rules = {edge.rule for case in problem.cases for edge in case.edges if edge.required or edge.conventional}
    rules |= {exclusion.rule for case in problem.cases for exclusion in case.exclusions}
    if loop.opens_with_wait:
        rules.add(Rule.OPERAND)
    if loop.head_starts:
        rules.add(Rule.START_UP)
    found |= {of_rule(rule): str(rule) for rule in Rule if rule in rules}
    if loop.waves > 1:
        found[Premise.WAVES] = f"{loop.waves} waves share the pipes of a SIMD, and each makes an iteration"
    if loop.convention:
        found[Premise.CONVENTION] = loop.convention
    return {str(name): text for name, text in found.items()}


def binding(problem: Problem) -> Premises:
    """The premises that every legal schedule within the limits satisfies."""
    return frozenset(stated(problem)) - {Premise.CONVENTION}
