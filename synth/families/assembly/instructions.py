"""Statements as the Instructions that the clock times and the solver orders."""

import re
from collections.abc import Sequence

from synth.families.assembly.statement import Statement
from synth.loop.instruction import Cost, Instruction, Kind, Unit, Value
from synth.loop.machine import Machine

_SIZE = re.compile(r"dword(?:x([0-9]))?|_[biuf]([0-9]+)|(byte)|short")
_PASS_CYCLES = 4


def instruction(statement: Statement, machine: Machine, *, taken: bool = True) -> Instruction:
    """A branch that is not `taken` costs what any scalar instruction does."""
    return Instruction(
        _cost(statement, machine, taken),
        statement.text,
        str(statement.place),
        statement.reads_left,
        statement.loads_left,
        statement.kind,
        uses=tuple(map(Value, statement.uses)),
        writes=tuple(map(Value, statement.writes)),
        traits=statement.traits,
        states=statement.states,
        roles=statement.roles,
    )


def body_instructions(statements: Sequence[Statement], body: Sequence[int], machine: Machine) -> list[Instruction]:
    """One way round a loop, given by the numbers of its statements."""
    following = (*body[1:], body[0])
    return [
        instruction(statements[index], machine, taken=after != index + 1)
        for index, after in zip(body, following, strict=True)
    ]


def bytes_per_lane(statement: Statement) -> int:
    """What a memory access moves."""
    size = _SIZE.search(statement.opcode)
    if not size:
        return 4
    if size[2]:
        return int(size[2]) // 8 * (2 if re.match("ds_(read|write)2", statement.opcode) else 1)
    return 4 * int(size[1] or 1) if size[0].startswith("dword") else 1 if size[3] else 2


def _cost(statement: Statement, machine: Machine, taken: bool) -> Cost:
    unit, slot = statement.unit, machine.issue.slot
    if unit is Unit.MFMA:
        passes = next(int(found[1]) for trait in statement.traits if (found := re.fullmatch(r"\w+-([0-9]+)", trait)))
        issue = machine.matrix.scaled_issue if "_scale_" in statement.opcode else slot
        return Cost(unit, issue, machine.matrix.cycles.get(statement.shape, passes * _PASS_CYCLES))
    if unit is Unit.READ:
        return (machine.write if statement.kind is Kind.LW else machine.read)(bytes_per_lane(statement))
    if unit is Unit.LOAD:
        # A lane takes a whole word of the pipe, however little it asks for.
        return machine.load(max(bytes_per_lane(statement), 4) * machine.wave_size)
    if statement.kind is Kind.NOP:
        return Cost(unit, slot * statement.states)
    return machine.plain(unit) if taken or unit is not Unit.BRANCH else Cost(unit, slot)
