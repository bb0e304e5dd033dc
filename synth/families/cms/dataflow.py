"""Which registers each read and pack of a CMS loop writes, and which each pack and MFMA uses.

A result is named after the stream entry that makes it, and `register` says where it is kept.
"""

from functools import lru_cache
from typing import NamedTuple

from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.mfma_order import Mfma
from synth.families.cms.validator.pack_rules import GROUP_REGISTERS, NEEDS, SWAPPED_REGISTERS

Result = tuple[str, int]

# A 16-bit operand is eight elements along K, each fetched by a read of its own.
_READS_PER_OPERAND = 8
# The entries that open a TF32 group each convert two registers to their high parts.
_HIGH_PARTS = 4


class _Half(NamedTuple):
    """The operands that one read stream fetches."""

    pack_inputs: list[list[Result]]
    # Per tile, what every MFMA on it uses, and what only the product with its low part does.
    operands: list[list[Result]]
    low_parts: list[list[Result]]


class Dataflow:
    def __init__(self, kernel: CmsKernel) -> None:
        self._sub_iterations = kernel.force_unroll_sub_iter
        # Per side, its first and its second half.
        self._halves: dict[str, list[_Half]] = {side: [] for side in streams.SIDES}
        self.pack_inputs: dict[str, list[list[Result]]] = {}
        for side in streams.SIDES:
            if kernel.splits_reads:
                self._halves[side].append(_whole(kernel, side))
                continue
            for suffix in (streams.next_suffix(kernel), 0):
                half = _half(kernel, side, f"LR{side}{suffix}", f"Pack{side}{suffix}")
                self._halves[side].append(half)
                self.pack_inputs[f"Pack{side}{suffix}"] = half.pack_inputs

    def operands(self, mfma: Mfma) -> list[Result]:
        used = []
        for side, tile, low_term in (("A", mfma.tile_a, 1), ("B", mfma.tile_b, 2)):
            halves = self._halves[side]
            which, tile = divmod(tile, len(halves[0].operands)) if self._sub_iterations else (mfma.k_step, tile)
            used += halves[which].operands[tile]
            if mfma.term == low_term:
                used += halves[which].low_parts[tile]
        return used


dataflow = lru_cache(maxsize=64)(Dataflow)


def register(kernel: CmsKernel, result: Result) -> str:
    """Only results of a side with 16-bit packs share registers: TensileLite keeps two sets of one kind, not of both."""
    key, index = result
    kind, side, suffix = streams.KEYS[key]
    if kernel.is_tf32 or not streams.packs(kernel, side).length:
        return f"v{key}.{index}"
    is_read, is_narrow = kind is streams.StreamKind.READ, streams.tiles_per_read(kernel, side) == 1
    if is_read and is_narrow:
        # The low element lands in the operand register, where the pack adds the high one.
        is_read, index = bool(index % 2), index // 2
    is_shared = kernel.use_plr_pack if is_read else not (kernel.use_plr_pack or is_narrow)
    return f"v{'Staging' if is_read else 'Operand'}{side}{'' if is_shared else suffix}.{index}"


def _half(kernel: CmsKernel, side: str, read_key: str, pack_key: str) -> _Half:
    tiles = kernel.half_tiles(side)
    reads = [(read_key, index) for index in range(streams.read_count(kernel, side))]
    shape = streams.packs(kernel, side)
    packs = [(pack_key, index) for index in range(shape.length)]
    if kernel.is_tf32:
        return _converted(reads, packs, shape, kernel.side(side).vector_width)
    # A pack joins two elements of one tile, and each read holds an element of several tiles.
    inputs = []
    for index in range(len(packs)):
        tile, pair = divmod(index, shape.group_size)
        first = tile // streams.tiles_per_read(kernel, side) * _READS_PER_OPERAND + 2 * pair
        inputs.append(reads[first : first + 2])
    return _shared_out(packs or reads, tiles, inputs)


def _whole(kernel: CmsKernel, side: str) -> _Half:
    """The one K step that both read streams serve."""
    counts = {f"LR{side}{suffix}": streams.read_count(kernel, side, suffix) for suffix in (1, 0)}
    reads = [(key, index) for key, count in counts.items() for index in range(count)]
    return _shared_out(reads, kernel.side(side).tiles, [])


def _shared_out(written: list[Result], tiles: int, pack_inputs: list[list[Result]]) -> _Half:
    shares = [written[tile * len(written) // tiles : -(-(tile + 1) * len(written) // tiles)] for tile in range(tiles)]
    return _Half(pack_inputs, shares, [[] for _ in shares])


def _converted(reads: list[Result], packs: list[Result], shape: streams.Packs, width: int) -> _Half:
    """TF32: reads land in the operand registers, where packs swap them and split them into high and low parts."""
    count = GROUP_REGISTERS * shape.groups
    landed = [reads[_swapped_source(x, width) if shape.swaps else x * len(reads) // count] for x in range(count)]
    holds = list(landed)
    half = _Half([], [], [])
    for swap, pair in zip(packs, SWAPPED_REGISTERS[width] if shape.swaps else (), strict=False):
        half.pack_inputs.append([landed[x] for x in pair])
        for x in pair:
            holds[x] = swap
    for tile in range(shape.groups):
        group = packs[shape.swaps + tile * shape.group_size :][: shape.group_size]
        first = GROUP_REGISTERS * tile
        half.pack_inputs.extend(holds[first + 2 * entry :][:2] for entry in range(_HIGH_PARTS))
        half.pack_inputs.extend([group[entry] for entry in needs] for needs in NEEDS[shape.group_size].values())
        half.operands.append([*dict.fromkeys(landed[first : first + GROUP_REGISTERS]), *group[:_HIGH_PARTS]])
        half.low_parts.append(group[-_HIGH_PARTS:])
    return half


def _swapped_source(register: int, width: int) -> int:
    """The read that fills a register, where each read serves `width` tiles."""
    tile, element = divmod(register, GROUP_REGISTERS)
    return GROUP_REGISTERS * (tile // width) + width * (element // width) + tile % width
