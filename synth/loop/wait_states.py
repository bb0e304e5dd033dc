"""An instruction set's table of wait states, and what it asks of two instructions."""

import tomllib
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, field_validator

from synth.loop.instruction import Instruction, Unit, register_file

ACCUMULATOR = "accumulator"


class WaitStateRule(BaseModel):
    """A row of the table. models/isa/cdna.toml explains the fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    cause: str
    earlier: frozenset[str]
    later: frozenset[str]
    unless_later: frozenset[str] = frozenset()
    meeting: Literal["read-after-write", "write-after-read", "any-after-write", "always"]
    files: frozenset[str] = frozenset()
    read_as: frozenset[str] | None = None
    chained: bool | None = None
    precaution: bool = False
    states: int

    def registers(self, earlier: Instruction, later: Instruction) -> set[str]:
        """The registers in which the two meet, if they are of this rule's classes."""
        if self.meeting == "write-after-read":
            shared = _read(earlier, self.read_as) & _written(later)
        elif self.meeting == "read-after-write":
            shared = _written(earlier) & _read(later, self.read_as)
        else:
            shared = _written(earlier) & (_read(later, self.read_as) | _written(later))
        return {register for register in shared if register_file(register) in self.files}

    def binds(self, earlier: Instruction, later: Instruction) -> bool:
        """Whether two instructions of this rule's classes need its states."""
        meet = self.meeting == "always" or bool(self.registers(earlier, later))
        return meet and (self.chained is None or self.chained == _is_chained(earlier, later))


class InstructionSet(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1]
    # The table of operands, without which the architecture's assembly cannot be read.
    opcodes: str | None = None
    # Per class of matrix instruction, such as "xdl-4" for four passes, its members.
    matrix: dict[str, frozenset[str]] = {}
    wait_states: tuple[WaitStateRule, ...]

    @field_validator("wait_states", mode="before")
    @classmethod
    def _one_rule_per_figure(cls, rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for row in rows:
            if isinstance(row["earlier"], dict):
                yield from (row | {"earlier": [name], "states": states} for name, states in row["earlier"].items())
            else:
                yield row

    def rules_between(self, earlier: Instruction, later: Instruction) -> Iterator[WaitStateRule]:
        key = earlier.cost.unit, earlier.traits, later.cost.unit, later.traits
        if key not in self._by_classes:
            self._by_classes[key] = [
                rule
                for rule in self.wait_states
                if _is_among(earlier, rule.earlier)
                and _is_among(later, rule.later)
                and not _is_among(later, rule.unless_later)
            ]
        return (rule for rule in self._by_classes[key] if rule.binds(earlier, later))

    def states_between(self, earlier: Instruction, later: Instruction) -> int:
        return max((rule.states for rule in self.rules_between(earlier, later)), default=0)

    def reach(self, earlier: Instruction) -> int:
        """The most wait states that any instruction needs after this one."""
        if (key := (earlier.cost.unit, earlier.traits)) not in self._reaches:
            states = (rule.states for rule in self.wait_states if _is_among(earlier, rule.earlier))
            self._reaches[key] = max(states, default=0)
        return self._reaches[key]

    @cached_property
    def _reaches(self) -> dict[tuple[Unit, frozenset[str]], int]:
        return {}

    @cached_property
    def _by_classes(self) -> dict[tuple[Unit, frozenset[str], Unit, frozenset[str]], list[WaitStateRule]]:
        return {}


def _is_among(instruction: Instruction, classes: frozenset[str]) -> bool:
    return instruction.cost.unit in classes or not classes.isdisjoint(instruction.traits)


def _written(instruction: Instruction) -> set[str]:
    return {value.register for value in instruction.writes}


def _read(instruction: Instruction, roles: frozenset[str] | None) -> set[str]:
    given = instruction.roles or ("",) * len(instruction.uses)
    return {use.register for use, role in zip(instruction.uses, given, strict=True) if roles is None or role in roles}


def _is_chained(earlier: Instruction, later: Instruction) -> bool:
    """An MFMA's traits hold its pipeline and passes, and any other instruction's its opcode."""
    result = _written(earlier)
    adds_to_it = _read(later, frozenset({ACCUMULATOR})) == result and result.isdisjoint(_read(later, frozenset({""})))
    return adds_to_it and earlier.traits == later.traits


def isa_table(name: str) -> dict[str, Any]:
    return tomllib.loads((files("synth.models") / "isa" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def instruction_set(arch: str) -> InstructionSet:
    """Wait states are facts of the architecture, so a user's machine file cannot weaken them."""
    table = isa_table(arch)
    if "base" in table:
        base = isa_table(table.pop("base"))
        table = base | table | {"wait_states": base["wait_states"] + table["wait_states"]}
    return InstructionSet.model_validate(table)
