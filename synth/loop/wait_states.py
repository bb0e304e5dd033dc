"""An instruction set's table of wait states, and what it asks of two instructions."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel, ConfigDict

from synth.loop.instruction import Instruction, register_file


class WaitStateRule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    cause: str
    earlier: frozenset[str]
    later: frozenset[str]
    meeting: Literal["read-after-write", "write-after-read", "write-after-write"]
    files: frozenset[str]
    states: int

    def registers(self, earlier: Instruction, later: Instruction) -> set[str]:
        """The registers in which the two meet under this rule."""
        if not (_is_among(earlier, self.earlier) and _is_among(later, self.later)):
            return set()
        first = earlier.uses if self.meeting == "write-after-read" else earlier.writes
        second = later.uses if self.meeting == "read-after-write" else later.writes
        shared = {value.register for value in first} & {value.register for value in second}
        return {register for register in shared if register_file(register) in self.files}


class InstructionSet(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1]
    wait_states: tuple[WaitStateRule, ...]

    def rules_between(self, earlier: Instruction, later: Instruction) -> Iterator[WaitStateRule]:
        return (rule for rule in self.wait_states if rule.registers(earlier, later))

    def states_between(self, earlier: Instruction, later: Instruction) -> int:
        return max((rule.states for rule in self.rules_between(earlier, later)), default=0)


def _is_among(instruction: Instruction, classes: frozenset[str]) -> bool:
    return instruction.cost.unit in classes or not classes.isdisjoint(instruction.traits)


@cache
def instruction_set(arch: str) -> InstructionSet:
    """Wait states are facts of the architecture, so a user's machine file cannot weaken them."""
    text = (files("synth.models") / "isa" / f"{arch}.toml").read_text(encoding="utf-8")
    return InstructionSet.model_validate(tomllib.loads(text))
