"""Pairs of statements that stand closer than the instruction set allows, on any way through a function."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from synth.families.assembly.flow import Flow
from synth.families.assembly.statement import Statement
from synth.loop.instruction import Instruction, Kind, Unit
from synth.loop.wait_states import InstructionSet, WaitStateRule


class Shortfall(NamedTuple):
    later: int
    earlier: int
    rule: WaitStateRule
    # The statements between the two, and the wait states that they give.
    between: tuple[int, ...]
    states: int


def shortfalls(
    flow: Flow, instructions: Sequence[Instruction], isa: InstructionSet, *, with_precautions: bool = True
) -> Iterator[Shortfall]:
    """One for each place that needs an s_nop, given those that earlier ones ask for."""
    found = [
        each
        for earlier in range(len(instructions))
        for each in _after(earlier, flow, instructions, isa, with_precautions)
    ]
    added: dict[int, int] = {}
    for each in sorted(found, key=lambda each: (each.later, each.states - each.rule.states)):
        missing = each.rule.states - each.states - sum(added.get(index, 0) for index in (*each.between, each.later))
        if missing > 0:
            added[each.later] = added.get(each.later, 0) + missing
            yield each


def _after(
    earlier: int, flow: Flow, instructions: Sequence[Instruction], isa: InstructionSet, with_precautions: bool
) -> Iterator[Shortfall]:
    first = instructions[earlier]
    reach, nearest = isa.reach(first), dict[int, int]()
    pending: list[tuple[int, tuple[int, ...], int]] = [(later, (), 0) for later in flow.after(earlier)]
    while pending:
        later, between, states = pending.pop()
        if states >= nearest.get(later, reach):
            continue
        nearest[later] = states
        for rule in isa.rules_between(first, instructions[later]):
            if rule.states > states and (with_precautions or not rule.precaution):
                yield Shortfall(later, earlier, rule, between, states)
        pending += [(index, (*between, later), states + instructions[later].states) for index in flow.after(later)]


def unrepeatable(statements: Sequence[Statement]) -> Iterator[int]:
    """The accesses that must not follow the one before them directly, where a page fault has them replayed (XNACK).

    A run of global accesses, or of scalar loads, is replayed whole: none may overwrite what any of them reads, and no
    store may follow a load.
    """
    read: set[str] = set()
    written: set[str] = set()
    pipe = None
    for index, statement in enumerate(statements):
        own = statement.unit if statement.unit is Unit.LOAD or "scalar-load" in statement.traits else None
        clashes = statement.kind is Kind.GW or not (read.union(statement.uses)).isdisjoint(
            written.union(statement.writes)
        )
        if own is not pipe or (written and clashes):
            if own is pipe:
                yield index
            read, written, pipe = set(), set(), own
        if own:
            read.update(statement.uses)
            written.update(statement.writes)
