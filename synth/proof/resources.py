"""For how long instructions hold the issue port and the pipes, and what that comes to in one iteration."""

from collections import Counter
from collections.abc import Iterable

from synth.loop.graph import Atom, Guard, Rule
from synth.loop.instruction import MATRIX_UNITS, SCALAR_UNITS, Kind, Unit
from synth.proof.argument import Argument, Term
from synth.proof.delays import Delays
from synth.proof.premises import PIPES, Premise, of_rule

RESOURCES = (Premise.MATRIX_PIPE, Premise.LOAD_PIPE, Premise.LDS_PIPE, Premise.ISSUE_PORT)

_NOUNS = {Unit.MFMA: "MFMA", Unit.PACK_MFMA: "4x4 MFMA", Unit.READ: "LDS read", Unit.LOAD: "load"}
_WRITES = {Kind.LW: "LDS write", Kind.GW: "store"}


def occupancy(facts: Delays, resource: Premise) -> dict[int, int]:
    """The cycles for which each atom holds a resource. On the issue port, scalar instructions are left out."""
    costs = {atom: facts.loop.atoms[atom].cost for atom in facts.atoms}
    if resource is not Premise.ISSUE_PORT:
        units = MATRIX_UNITS if resource is Premise.MATRIX_PIPE else {u for u in PIPES if PIPES[u] is resource}
        return {atom: cost.service for atom, cost in costs.items() if cost.unit in units}
    held = {atom: cost.issue for atom, cost in costs.items() if cost.unit not in SCALAR_UNITS}
    for atom in facts.on_unit(*MATRIX_UNITS):
        # The clock does not carry an MFMA's scalar-only slot across the branch.
        shadow = min(facts.machine.mfma_hold - held[atom], facts.machine.issue.branch)
        held[atom] += max(0, shadow)
    return held


def _noun(atom: Atom) -> str:
    return _WRITES.get(atom.kind) or _NOUNS.get(atom.cost.unit, "vector instruction")


def work(facts: Delays, resource: Premise, members: Iterable[int], shape_changes: int = 1) -> list[Term]:
    """What some atoms need of a resource, by kind of instruction."""
    held = occupancy(facts, resource)
    kinds = Counter((_noun(facts.loop.atoms[atom]), held[atom]) for atom in members)
    cycles = "issue cycles" if resource is Premise.ISSUE_PORT else "cycles"
    terms = []
    for (noun, each), count in kinds.items():
        label = f"{count} {noun}s of {each} {cycles} each" if count > 1 else f"1 {noun} of {each} {cycles}"
        terms.append((label, count * each))
    if resource is Premise.MATRIX_PIPE and len({unit for unit, _ in kinds}) > 1:
        terms.append(("changing between MFMA shapes", shape_changes * facts.machine.matrix.shape_change))
    return terms


def total(facts: Delays, resource: Premise) -> Argument:
    """A resource's work in one iteration."""
    # A loop that changes the MFMA shape must also change it back.
    terms, premises = work(facts, resource, occupancy(facts, resource), shape_changes=2), {resource.value}
    if resource is Premise.ISSUE_PORT:
        scalar_terms, rules = _scalar_work(facts)
        terms += scalar_terms
        premises |= {of_rule(rule) for rule in rules}
    elif Premise.WAVES in facts.premises:
        others = facts.loop.waves - 1
        terms.append((f"the same for {others} more wave{'s' * (others > 1)}", others * sum(n for _, n in terms)))
        premises.add(Premise.WAVES.value)
    return Argument(
        kind="total",
        case=facts.loop.case,
        subject=resource.value,
        terms=tuple(terms),
        iterations=1,
        premises=tuple(sorted(premises)),
    )


def _scalar_work(facts: Delays) -> tuple[list[Term], list[Rule]]:
    """The scalar work that cannot hide in the slots after the MFMAs, and the rules that call for it."""
    atoms, issue = facts.loop.atoms, facts.machine.issue
    held = occupancy(facts, Premise.ISSUE_PORT)
    shadows = [held[atom] - atoms[atom].cost.issue for atom in facts.on_unit(*MATRIX_UNITS)]
    rules = [edge.rule for edge in facts.edges if edge.guard is Guard.WAIT_BARRIER][:1]
    barrier = issue.barrier if rules else 0
    scalars = facts.on_unit(Unit.SCALAR)
    everything = [
        (f"{len(scalars)} scalar instructions", sum(atoms[atom].cost.issue for atom in scalars)),
        ("the loop branch", issue.branch),
        ("a wait and a barrier", issue.slot + barrier if rules else 0),
        ("hidden in the slots after the MFMAs", -sum(shadows)),
    ]
    # However many such slots there are, one instruction lies in only one of them.
    long_ones = [
        ("the loop branch", issue.branch - max(shadows, default=0)),
        ("a barrier", max(0, barrier - max(shadows, default=0))),
    ]
    opens_with_wait = facts.loop.opens_with_wait and of_rule(Rule.OPERAND) in facts.premises
    long_ones.append(("the wait for the first operands", issue.slot if opens_with_wait else 0))
    if sum(amount for _, amount in everything) > sum(amount for _, amount in long_ones):
        return everything, rules
    return long_ones, [*rules, Rule.OPERAND] if opens_with_wait else rules
