"""The table of operands: what an opcode reads and writes."""

import re
from functools import cache
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from synth.loop.instruction import Kind, Unit
from synth.loop.wait_states import instruction_set, isa_table

_ENCODING = re.compile(r"_(e32|e64|dpp|sdwa)$")


class Group(BaseModel):
    """Opcodes that differ in their named operands alone. models/isa/cdna_opcodes.toml explains the fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    unit: Unit
    kind: Kind = Kind.OTHER
    traits: frozenset[str] = frozenset()
    uses: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    fixed: bool = False
    forms: dict[str, str]


class _Table(BaseModel):
    format_version: Literal[1]
    groups: tuple[Group, ...]


class Form(NamedTuple):
    roles: str
    group: Group


def without_encoding(mnemonic: str) -> str:
    return _ENCODING.sub("", mnemonic)


@cache
def forms_of(opcode: str, arch: str) -> tuple[Form, ...]:
    """No two of them have the same number of operands. An opcode of unknown effects has none."""
    return tuple(form for pattern, form in _patterns(arch) if pattern.fullmatch(opcode))


@cache
def _patterns(arch: str) -> list[tuple[re.Pattern[str], Form]]:
    name = instruction_set(arch).opcodes
    groups = _Table.model_validate(isa_table(name)).groups if name else ()
    return [
        (re.compile("|".join(opcodes.split())), Form(roles, group))
        for group in groups
        for roles, opcodes in group.forms.items()
    ]
