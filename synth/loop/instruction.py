"""Instructions as the clock sees them. Both families lower a loop body to a list of these."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

# The longest loop body that either family accepts.
MAX_INSTRUCTIONS = 20_000


class Unit(StrEnum):
    MFMA = "mfma"
    PACK_MFMA = "pack-mfma"  # the 4x4 MFMA inside a TF32 pack group
    READ = "read"  # LDS to registers
    LOAD = "load"  # global memory to LDS
    VECTOR = "vector"
    SCALAR = "scalar"
    WAIT = "wait"
    BARRIER = "barrier"
    BRANCH = "branch"


MATRIX_UNITS = frozenset({Unit.MFMA, Unit.PACK_MFMA})
MEMORY_UNITS = (Unit.READ, Unit.LOAD)
SCALAR_UNITS = frozenset({Unit.SCALAR, Unit.WAIT, Unit.BARRIER, Unit.BRANCH})


class Cost(NamedTuple):
    """Cycles on the issue port, and cycles in the unit's own pipe (matrix, LDS or memory)."""

    unit: Unit
    issue: int
    service: int = 0


@dataclass(frozen=True, slots=True)
class Instruction:
    """One instruction of a loop body. A body ends with its branch."""

    cost: Cost
    text: str
    # Where the user finds it in the schedule, such as "LRA0[3]" or "P0 k1 node 5". Violations cite the same string.
    place: str = ""
    # For a wait: how many reads and loads may stay in flight. None leaves that counter alone.
    reads_left: int | None = None
    loads_left: int | None = None
