"""A Subtile kernel resolved into tensors, atoms, partitions and slots."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import prod
from typing import NamedTuple

from synth.errors import InputError
from synth.families.subtile.config import DATA_TYPES, MI_SIZE, SMALL_WAVE_GROUPS, Config, Granularity, Parameters
from synth.families.subtile.sharing import plain_share, transposed_share
from synth.families.subtile.targets import targets
from synth.families.subtile.validation import check_size
from synth.loop.instruction import Cost
from synth.loop.machine import WIDE_LOAD_BYTES, WIDE_READ_BYTES, Machine, Ways

TENSOR_ORDER = ("A", "B", "SA", "SB")
VGPR_BYTES = 4
TRANSPOSING_READ_BYTES = 8
SCALE_BLOCK = 32  # elements of K that share a one-byte scale


class TileAtom(NamedTuple):
    """TensileLite's atom: the smallest block that an LR or a GR moves. A Loop's atom is one instruction."""

    tiles: range
    steps: range


def widened(span: range, multiple: int) -> range:
    """The smallest range with both ends on a multiple that holds `span`."""
    return range(span.start // multiple * multiple, -(-span.stop // multiple) * multiple)


def cut(tiles: range, steps: range, size: Granularity) -> list[TileAtom]:
    """The atoms that a block touches, by ascending tile and then by step."""
    return [
        TileAtom(range(tile, tile + size.mn), range(step, step + size.k))
        for tile in widened(tiles, size.mn)[:: size.mn]
        for step in widened(steps, size.k)[:: size.k]
    ]


@dataclass(frozen=True, slots=True)
class Tensor:
    name: str
    axis: int  # 0 for M, 1 for N
    is_scale: bool
    tiles: int
    read: Granularity
    load: Granularity
    unroll: int  # slices per iteration
    slice_steps: int
    vgprs: int  # per register tile, which holds one read atom
    read_bytes: int  # per lane, of one read instruction
    loads_per_atom: int  # under TDM, see Geometry.loads_of
    read_inc_instructions: int
    load_inc_instructions: int
    buffer_bytes: int  # one LDS buffer, for all waves, without padding

    @property
    def reads_per_atom(self) -> int:
        return self.vgprs * VGPR_BYTES // self.read_bytes

    @property
    def loaded_tiles(self) -> int:
        """`tiles`, rounded up to whole load atoms."""
        return widened(range(self.tiles), self.load.mn).stop

    def uid(self, step: int) -> int:
        return step // self.slice_steps

    def read_atoms(self, tiles: range, steps: range) -> list[TileAtom]:
        return cut(tiles, steps, self.read)

    def load_atoms(self, tiles: range, steps: range) -> list[TileAtom]:
        return cut(tiles, steps, self.load)


class SlotShape(NamedTuple):
    """One step of one partition."""

    partition: int
    step: int
    tiles_a: range
    tiles_b: range

    @property
    def mfmas(self) -> int:
        return len(self.tiles_a) * len(self.tiles_b)

    def tiles(self, tensor: Tensor) -> range:
        return self.tiles_b if tensor.axis else self.tiles_a


class Geometry:
    """Everything that follows from a config and its parameters. `SubtileKernel.geometry` builds and keeps it."""

    def __init__(self, config: Config, kernel: Parameters) -> None:
        self.dtype = DATA_TYPES[kernel.dtype]
        self.pgr = config.pgr
        self.buffers = config.ldsBuffers
        self.tdm = kernel.enableTDM
        self.target = targets()[kernel.arch]
        self.waves = prod(kernel.MIWaveGroup)
        self.steps = config.grSA.k if config.grSA else config.numSubIterK
        self.unroll = self.steps // config.numSubIterK
        self.multi_du = self.unroll > 1
        names = TENSOR_ORDER if config.scaled else TENSOR_ORDER[:2]
        self.tensors = {name: self._tensor(name, config, kernel) for name in names}
        check_size(self.instructions)
        multiple = 2 if config.scaled else 1
        self.sizes_m = partition_sizes("M", config.numMFMATilesM, config.partitionSizeM, multiple, self.multi_du)
        self.sizes_n = partition_sizes("N", config.numMFMATilesN, config.partitionSizeN, multiple, self.multi_du)
        # Per partition, its tiles of A and of B.
        self.partitions = tuple((a, b) for b in _ranges(self.sizes_n) for a in _ranges(self.sizes_m))
        if self.pgr == 0 and len(self.partitions) > 1:
            raise InputError(f"PGR 0 allows one partition, not {len(self.partitions)}: use PGR 1, or no partitions")
        self.slots = tuple(
            SlotShape(partition, step, a, b)
            for partition, (a, b) in enumerate(self.partitions)
            for step in range(self.steps)
        )
        offset = 1 if config.offsetPartition is None else config.offsetPartition
        if offset > len(self.partitions):
            raise InputError(f"offsetPartition {offset} is more than the partitions: use {len(self.partitions)}")
        self.offset_partition = offset if self.pgr == 2 else 0

    def _tensor(self, name: str, config: Config, kernel: Parameters) -> Tensor:
        axis, is_scale = int(name.endswith("B")), name.startswith("S")
        tiles = (config.numMFMATilesM, config.numMFMATilesN)[axis]
        load: Granularity = getattr(config, f"gr{name}")
        if load.mn > max(tiles, 2):
            raise InputError(f"gr{name}.mn is {load.mn}, but a wave has {tiles} tiles of {name}: use at most {tiles}")
        slice_steps = self.steps if is_scale else config.numSubIterK
        tile_elements = MI_SIZE * self.dtype.inst_k
        tile_bytes = tile_elements // SCALE_BLOCK if is_scale else tile_elements * self.dtype.bits // 8
        vgprs = 1 if is_scale else tile_bytes // (kernel.WavefrontSize * VGPR_BYTES)
        read_bytes, addresses, loads, padding = VGPR_BYTES, 1, 1, 0
        if kernel.is_transposed(axis) and not is_scale:
            read_bytes = TRANSPOSING_READ_BYTES
            _, loads, padding = transposed_share(tiles, kernel.MIWaveGroup, axis, slice_steps)
        elif not is_scale:
            read_bytes, addresses = WIDE_READ_BYTES, self.target.read_addresses
            loads = 1 if self.tdm else plain_share(kernel.MIWaveGroup, axis, load.k).loads_per_atom
        stored_tiles = widened(range(tiles), load.mn).stop * kernel.MIWaveGroup[axis] + padding
        buffer_bytes = stored_tiles * slice_steps * tile_bytes
        if is_scale and kernel.MIWaveGroup in SMALL_WAVE_GROUPS and buffer_bytes > self.waves * WIDE_LOAD_BYTES:
            raise InputError(
                f"{name} has {buffer_bytes:,} bytes, more than one load of {self.waves * WIDE_LOAD_BYTES:,} brings: "
                "use more waves, or a smaller tile or DepthU"
            )
        return Tensor(
            name=name,
            axis=axis,
            is_scale=is_scale,
            tiles=tiles,
            read=getattr(config, f"lr{name}"),
            load=load,
            unroll=self.steps // slice_steps,
            slice_steps=slice_steps,
            vgprs=vgprs,
            read_bytes=read_bytes,
            loads_per_atom=loads,
            read_inc_instructions=addresses,
            load_inc_instructions=5 if self.tdm else 3,
            buffer_bytes=buffer_bytes,
        )

    @property
    def mfmas(self) -> int:
        return self.tensors["A"].tiles * self.tensors["B"].tiles * self.steps

    @property
    def instructions(self) -> int:
        """The MFMAs, reads, loads and m0 writes of an iteration that moves each atom once."""
        total = self.mfmas
        for tensor in self.tensors.values():
            total += tensor.tiles // tensor.read.mn * self.steps // tensor.read.k * tensor.reads_per_atom
            atoms = tensor.loaded_tiles // tensor.load.mn * self.steps // tensor.load.k
            total += tensor.unroll if self.tdm else 2 * atoms * tensor.loads_per_atom
        return total

    @property
    def drains_at_every_wait(self) -> bool:
        """Whether TensileLite takes each wait_gr's printed counts for 0."""
        return self.multi_du and self.pgr == 1

    @property
    def lds_bytes(self) -> int:
        """LDS that all buffers take, without padding."""
        return self.buffers * sum(tensor.buffer_bytes for tensor in self.tensors.values())

    def loads_of(self, tensor: Tensor, atom: TileAtom) -> int:
        """Load instructions of an atom. Under TDM a slice's first atom loads all of it, and the others nothing."""
        if self.tdm:
            return int(atom.tiles.start == 0 and atom.steps.start % tensor.slice_steps == 0)
        return tensor.loads_per_atom

    def mfma_cost(self, machine: Machine) -> Cost:
        return machine.mfma((MI_SIZE, MI_SIZE, self.dtype.inst_k), self.dtype.bits, scaled=self.dtype.scaled)

    def read_cost(self, tensor: Tensor, machine: Machine, ways: Ways | None = None) -> Cost:
        """One read instruction."""
        return machine.read(tensor.read_bytes, (ways or {}).get(tensor.name, 1))

    def load_cost(self, tensor: Tensor, machine: Machine) -> Cost:
        """One load instruction. A tensor load moves this wave's share of a whole buffer."""
        return machine.load(tensor.buffer_bytes // self.waves if self.tdm else WIDE_LOAD_BYTES)


def partition_sizes(
    axis: str, tiles: int, size: int | tuple[int, ...], multiple: int, multi_du: bool
) -> tuple[int, ...]:
    """The parts that `size` cuts an axis into."""
    if isinstance(size, tuple):
        if sum(size) != tiles or any(part <= 0 or part % multiple for part in size):
            raise InputError(
                f"partition sizes {str(list(size))[:60]} do not cut the {tiles} tiles along {axis}: "
                f"use positive {'even ' if multiple == 2 else ''}sizes that add up to {tiles}"
            )
        return size
    if not 0 <= size <= tiles:
        raise InputError(f"partition size {size} does not fit the {tiles} tiles along {axis}: use 1 to {tiles}")
    size = max(multiple, (size or tiles) // multiple * multiple)
    full, remainder = divmod(tiles, size)
    parts = [size] * full
    if remainder:
        parts.insert(full if full == 1 or multi_du else full // 2, remainder)
    return tuple(parts)


def _ranges(sizes: tuple[int, ...]) -> list[range]:
    return [range(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]
