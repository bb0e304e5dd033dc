"""The instruction streams that TensileLite generates for a kernel: their lengths, structure and costs."""

from enum import StrEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from synth.families.cms.defaults import LANES, THREADS, WIDE_BYTES
from synth.families.cms.parameters import LoopParameters
from synth.loop.instruction import Cost, Unit
from synth.loop.machine import Machine, Ways

SIDES = ("A", "B")
TRANSPOSING_READ_BYTES = 8
PACKS_PER_TILE = 4
# Two instructions each join a pair of bytes, and a third joins the pairs.
PACKS_PER_REGISTER_OF_BYTES = 3
# The entries of a group of 10 that are 4x4 MFMAs.
PACK_MFMA_ENTRIES = (4, 5)


class StreamKind(StrEnum):
    READ = "LR"
    PACK = "Pack"
    LOAD = "GR"  # pairs of an m0 write and a load
    INCREMENT = "GRInc"
    READ_SWAP = "LRS"
    WRITE_SWAP = "LWS"
    LOCAL_WRITE = "LW"  # always empty under DirectToLds
    COUNTER = "LCC"
    SYNC = "SYNC"
    NOP = "SNOP"


class Key(NamedTuple):
    """What a key of optSchedule spells: LRA0 is (READ, "A", 0). For GRA and GRB, see `loaded_side`."""

    kind: StreamKind
    side: str = ""
    suffix: int | None = None


KEYS: dict[str, Key] = {
    **{
        f"{kind}{s}{n}": Key(kind, s, n) for kind in (StreamKind.READ, StreamKind.PACK) for s in SIDES for n in range(4)
    },
    **{
        f"{kind}{side}": Key(kind, side)
        for kind in (
            StreamKind.LOAD,
            StreamKind.INCREMENT,
            StreamKind.READ_SWAP,
            StreamKind.WRITE_SWAP,
            StreamKind.LOCAL_WRITE,
        )
        for side in SIDES
    },
    **{str(kind): Key(kind) for kind in (StreamKind.COUNTER, StreamKind.SYNC, StreamKind.NOP)},
}


class Packs(NamedTuple):
    """A pack stream: `swaps` register swaps, then `groups` groups of `group_size` entries, one group per tile."""

    swaps: int
    groups: int
    group_size: int

    @property
    def length(self) -> int:
        return self.swaps + self.groups * self.group_size

    def is_mfma(self, index: int) -> bool:
        return self.group_size == 10 and index >= self.swaps and (index - self.swaps) % 10 in PACK_MFMA_ENTRIES


def next_suffix(kernel: LoopParameters) -> int:
    """The suffix of the reads and packs that serve the next iteration."""
    return 3 if kernel.force_unroll_sub_iter else 1


def loaded_side(kernel: LoopParameters, key: str) -> str:
    """The operand that GRA or GRB loads."""
    return "A" if (key == "GRA") != kernel.swap_global_read_order else "B"


def has_transposing_reads(kernel: LoopParameters, side: str) -> bool:
    return kernel.side(side).tlu and kernel.lds_tr_inst and kernel.element_bytes == 2


def vector_width_matters(kernel: LoopParameters, side: str) -> bool:
    """Whether VectorWidth shapes any stream. Where it does not, stored records may hold 1 in place of the real one."""
    return kernel.side(side).tlu and not has_transposing_reads(kernel, side)


def tiles_per_read(kernel: LoopParameters, side: str) -> int:
    """More than 1 for a vector read across the tile."""
    return kernel.side(side).vector_width if vector_width_matters(kernel, side) else 1


def read_bytes(kernel: LoopParameters, side: str) -> int:
    """Bytes per lane of one LDS read."""
    if vector_width_matters(kernel, side):
        return min(WIDE_BYTES, kernel.side(side).vector_width * kernel.element_bytes)
    return TRANSPOSING_READ_BYTES if kernel.side(side).tlu else WIDE_BYTES


def half_bytes(kernel: LoopParameters, side: str) -> int:
    """Bytes per lane that one read stream fetches: half of an iteration's operands."""
    return kernel.side(side).tiles * kernel.matrix_instruction[0] * kernel.depth_u * kernel.element_bytes // (2 * LANES)


def read_count(kernel: LoopParameters, side: str, suffix: int = 0) -> int:
    """The length of one of a side's two read streams. An odd read goes to stream 0."""
    return (2 * half_bytes(kernel, side) // read_bytes(kernel, side) + (not suffix)) // 2


def load_count(kernel: LoopParameters, side: str) -> int:
    """Loads of one operand per iteration. Its stream is twice as long, since an m0 write precedes each."""
    operand = kernel.side(side)
    return operand.macro_tile * kernel.depth_u // (THREADS * operand.global_read_vector_width)


def loads_per_iteration(kernel: LoopParameters) -> int:
    """The right value of nglshift and nllshift."""
    return sum(load_count(kernel, side) for side in SIDES)


def packs(kernel: LoopParameters, side: str) -> Packs:
    """The structure of each of a side's two pack streams; of length 0 if it has none."""
    operand = kernel.side(side)
    if kernel.is_tf32:
        groups = operand.tiles * kernel.matrix_instruction[0] * kernel.depth_u // 1024
        if not kernel.use_mfma_f32x_emulation:
            return Packs(0, groups, 24)
        return Packs(4 * (operand.vector_width - 1) if operand.tlu else 0, groups, 10)
    if kernel.element_bytes == 1 and operand.tlu:
        tiles = kernel.half_tiles(side)
        return Packs(0, tiles, PACKS_PER_REGISTER_OF_BYTES * half_bytes(kernel, side) // (4 * tiles))
    needed = kernel.element_bytes == 2 and operand.tlu and not kernel.lds_tr_inst
    return Packs(0, operand.tiles if needed else 0, PACKS_PER_TILE)


def increment_groups(use_64b_shadow_limit: bool) -> list[range]:
    """The runs of a GRInc stream that pass a carry or a comparison through SCC."""
    sizes = (3, 2, 2, 2) if use_64b_shadow_limit else (3, 2, 1)
    return [range(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]


def stream_lengths(kernel: LoopParameters) -> dict[str, int]:
    """The length of every stream but SYNC and SNOP. Pack streams appear only if they exist; LWSB may be 0."""
    lengths = {}
    for suffix in (0, next_suffix(kernel)):
        for side in SIDES:
            lengths[f"LR{side}{suffix}"] = read_count(kernel, side, suffix)
            if length := packs(kernel, side).length:
                lengths[f"Pack{side}{suffix}"] = length
    for side in SIDES:
        lengths[f"GRInc{side}"] = increment_groups(kernel.use_64b_shadow_limit)[-1].stop
        lengths[f"GR{side}"] = 2 * load_count(kernel, loaded_side(kernel, f"GR{side}"))
    return lengths | swap_lengths(kernel.dtl_plus_lds_buf) | {"LCC": 2}


def swap_lengths(three_buffers: bool) -> dict[str, int]:
    """With a third buffer, one rotation of the read address and one of the write address serve both sides."""
    return dict(zip(("LRSA", "LRSB", "LWSA", "LWSB"), (4, 1, 3, 0) if three_buffers else (1, 1, 1, 1), strict=True))


def mfma_cost(kernel: LoopParameters, machine: Machine) -> Cost:
    m, n, k = kernel.matrix_instruction
    if kernel.element_bytes > 1:
        return machine.mfma((m, n, k), 16)
    # The integer MFMAs take operands of as many bytes as the 16-bit ones, and as long.
    return machine.mfma((m, n, k // 2), 16) if m * k == 1024 else machine.mfma((m, n, k), 8)


def nop_cost(machine: Machine, wait_state: int) -> Cost:
    return Cost(Unit.SCALAR, (wait_state + 1) * machine.issue.slot)


def entry_cost(kernel: LoopParameters, machine: Machine, key: str, index: int, ways: Ways | None = None) -> Cost:
    """The cost of entry `index` of any stream but SYNC and SNOP."""
    kind, side, _ = KEYS[key]
    if kind is StreamKind.READ:
        return machine.read(read_bytes(kernel, side), (ways or {}).get(side, 1))
    if kind is StreamKind.LOAD and index % 2:
        width = kernel.side(loaded_side(kernel, key)).global_read_vector_width
        return machine.load(width * kernel.element_bytes * LANES)
    if kind is StreamKind.PACK and packs(kernel, side).is_mfma(index):
        return machine.plain(Unit.PACK_MFMA)
    return machine.plain(Unit.VECTOR if kind in (StreamKind.PACK, StreamKind.READ_SWAP) else Unit.SCALAR)


def stream_costs(kernel: LoopParameters, machine: Machine, ways: Ways | None = None) -> dict[str, list[Cost]]:
    """The cost of every entry of every stream in `stream_lengths`."""
    return {
        key: [entry_cost(kernel, machine, key, index, ways) for index in range(length)]
        for key, length in stream_lengths(kernel).items()
    }
