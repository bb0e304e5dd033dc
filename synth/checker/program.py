"""The programs that the abstract machine runs. Each kernel family translates its schedules into one.

Every access says which data it means. The machine checks that pointers, waits and barriers really give it that data.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Site(NamedTuple):
    """Where an operation stands in the user's schedule."""

    place: str
    # How a message names it.
    label: str
    # A rule that is broken between two groups is reported once.
    group: str


class Value(NamedTuple):
    """What a register holds for the iteration `ahead` of the running one."""

    register: Hashable
    ahead: int = 0


class Pointer(Enum):
    GLOBAL = auto()  # the version that a load fetches, which also selects the buffer that it writes
    READ = auto()  # the buffer that a read takes its data from


@dataclass(frozen=True, slots=True)
class Load:
    """Global memory to LDS. `version` counts from the running iteration's first version of the tensor."""

    site: Site
    tensor: str
    version: int
    # The cells whose old data is gone once this load is issued, and those that are complete once it has landed.
    overwrites: Sequence[Hashable]
    delivers: Sequence[Hashable]
    instructions: int = 1


@dataclass(frozen=True, slots=True)
class Read:
    """LDS to registers."""

    site: Site
    tensor: str
    version: int
    cells: Sequence[Hashable]
    writes: Sequence[Value]
    instructions: int = 1


@dataclass(frozen=True, slots=True)
class Compute:
    """MFMAs or a pack: registers to registers, in issue order."""

    site: Site
    uses: Sequence[Value]
    writes: Sequence[Value] = ()


@dataclass(frozen=True, slots=True)
class Wait:
    """How many read and load instructions may stay in flight. None leaves that counter alone."""

    site: Site
    reads_left: int | None = None
    loads_left: int | None = None


@dataclass(frozen=True, slots=True)
class Barrier:
    site: Site


@dataclass(frozen=True, slots=True)
class Advance:
    site: Site
    tensor: str
    pointer: Pointer


Op = Load | Read | Compute | Wait | Barrier | Advance
Chain = Sequence[Op]
# Chains that may be merged in any way. All of them are issued before the next stage begins.
Stage = Sequence[Chain]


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
    """A kernel's waves. Where there are several code paths or reused registers, every stage must be a single chain."""

    code_paths: Sequence[CodePath]
    buffers: int
    # Per tensor, how many versions one iteration consumes.
    versions: Mapping[str, int]
    # The counters' widths: a larger count in a wait saturates.
    max_reads_left: int
    max_loads_left: int
    # Whether an iteration's values replace the previous one's, rather than getting registers of their own.
    reuses_registers: bool

    @property
    def trip_counts(self) -> range:
        """Every way through the preloop, and enough main-loop iterations to come back to the first buffer."""
        return range(1, len(self.code_paths[0].drains) + self.buffers + 2)
