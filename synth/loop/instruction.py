"""The one description of an instruction. A Loop orders these, the checker runs them, and the clock times them."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

# The longest loop body that any family accepts.
MAX_INSTRUCTIONS = 20_000


class Unit(StrEnum):
    """What executes an instruction. READ and LOAD each have an in-order pipe, and a counter that waits name."""

    MFMA = "mfma"
    PACK_MFMA = "pack-mfma"  # the 4x4 MFMA inside a TF32 pack group
    READ = "read"  # any access to LDS
    LOAD = "load"  # any access to global memory
    VECTOR = "vector"
    SCALAR = "scalar"
    WAIT = "wait"
    BARRIER = "barrier"
    BRANCH = "branch"


MATRIX_UNITS = frozenset({Unit.MFMA, Unit.PACK_MFMA})
MEMORY_UNITS = (Unit.READ, Unit.LOAD)
SCALAR_UNITS = frozenset({Unit.SCALAR, Unit.WAIT, Unit.BARRIER, Unit.BRANCH})


class Kind(StrEnum):
    """What an instruction is for."""

    MFMA = "MFMA"
    LR = "LR"
    LW = "LW"
    GR = "GR"
    GW = "GW"
    GR_INC = "GRInc"
    M0 = "m0"
    SWAP = "swap"
    PACK = "pack"
    COUNTER = "counter"
    SYNC = "SYNC"
    NOP = "nop"
    BRANCH = "branch"
    OTHER = "other"


class Cost(NamedTuple):
    """Cycles on the issue port, and cycles in the unit's own pipe (matrix, LDS or memory)."""

    unit: Unit
    issue: int
    service: int = 0


class Value(NamedTuple):
    """An operand: a register, and which of its contents is meant.

    A register's name opens with its file: `v12` and `vA0` are vector registers, `a3` an accumulator, `s4` and `sSrdA`
    scalar ones. `scc`, `m0`, `vcc` and `exec` stand for themselves.
    """

    register: str
    # Tells apart the values that one iteration puts into the register.
    name: Hashable = None
    # It is for the iteration this far ahead of the running one.
    ahead: int = 0


SCC, M0, VCC, EXEC = "scc", "m0", "vcc", "exec"


def register_file(register: str) -> str:
    return register if register in (SCC, M0, VCC, EXEC) else register[0]


class Fill(NamedTuple):
    """Global memory to LDS. `version` counts from the running iteration's first version of the tensor."""

    tensor: str
    version: int
    # The cells whose old data is gone once this is issued, and those that are complete once it has landed.
    overwrites: tuple[Hashable, ...]
    delivers: tuple[Hashable, ...]


class Fetch(NamedTuple):
    """LDS to registers."""

    tensor: str
    version: int
    cells: tuple[Hashable, ...]


class Pointer(Enum):
    GLOBAL = auto()  # the version that a Fill brings, which also selects the buffer that it writes
    READ = auto()  # the buffer that a Fetch takes its data from


class Advance(NamedTuple):
    """Moves one of a tensor's pointers on by a version."""

    tensor: str
    pointer: Pointer


@dataclass(frozen=True, slots=True)
class Instruction:
    """A loop body is a list of these that ends with its branch."""

    cost: Cost
    text: str
    # Where the user finds it, such as "LRA0[3]", "P0 k1 node 5" or "line 812". Violations cite the same string.
    place: str = ""
    # For a wait: how many accesses of each counter may stay in flight. None leaves that counter alone.
    reads_left: int | None = None
    loads_left: int | None = None
    kind: Kind = Kind.OTHER
    # The instructions that a pin can name together, such as "LRA0" or "GR B".
    stream: str = ""
    uses: tuple[Value, ...] = ()
    writes: tuple[Value, ...] = ()
    # What operands cannot say: which LDS data an access means.
    effect: Fill | Fetch | Advance | None = None
    # Classes of the machine's table of wait states that it belongs to, beside its unit.
    traits: frozenset[str] = frozenset()
    # The wait states that it provides to the instructions around it.
    states: int = 1
    # Beside each of `uses`, where wait states depend on it: the kind of operand, such as "accumulator", or else "".
    roles: tuple[str, ...] = ()

    @property
    def counter(self) -> Unit | None:
        """The counter that it raises until it is done."""
        return self.cost.unit if self.cost.unit in MEMORY_UNITS else None
