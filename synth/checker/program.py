"""The programs that the abstract machine runs: a family's Instructions, with the loops around its main loop.

Every access says which data it means. The machine checks that registers, pointers, waits and barriers give it that.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from synth.loop.instruction import Instruction
from synth.loop.wait_states import InstructionSet

MAIN = "main loop"

# Instructions that issue in order.
Strand = Sequence[Instruction]
# Strands that may be merged in any way. All of them are issued before the next stage begins.
Stage = Sequence[Strand]


class Block(NamedTuple):
    """A loop body, or a part of the preloop."""

    name: str
    stages: Sequence[Stage]


class Skip(NamedTuple):
    """Leaves the preloop for the drain loop named `target` if the trip count is at most `trips`."""

    trips: int
    target: str


@dataclass(frozen=True)
class CodePath:
    """What one wave runs. The main loop leaves one iteration to each drain loop."""

    preloop: Sequence[Block | Skip]
    loop: Block
    drains: Sequence[Block]

    def unrolled(self, trips: int) -> Iterator[tuple[Block, int]]:
        """The blocks that run at this trip count, each with its iteration."""
        bodies = [self.loop] * (trips - len(self.drains)) + list(self.drains)
        names = [drain.name for drain in self.drains]
        for part in self.preloop:
            if isinstance(part, Block):
                yield part, 0
            elif trips <= part.trips and part.target in names:
                bodies = list(self.drains[names.index(part.target) :])
                break
        for iteration, body in enumerate(bodies):
            yield body, iteration


@dataclass(frozen=True)
class Program:
    """A kernel's waves. With several code paths, reused registers or wait states, every stage is a single strand."""

    code_paths: Sequence[CodePath]
    buffers: int
    # Per tensor, how many versions one iteration consumes.
    versions: Mapping[str, int]
    # Whether a value replaces the last one in its register, rather than getting a register of its own.
    reuses_registers: bool = True
    # Whether Advance effects move the pointers. If not, operands alone say where they stand.
    has_advances: bool = False
    wait_states: InstructionSet | None = None

    @property
    def trip_counts(self) -> range:
        """Every way through the preloop, and enough main-loop iterations to come back to the first buffer."""
        return range(1, len(self.code_paths[0].drains) + self.buffers + 2)
