"""Where TensileLite's heuristic puts reads and loads."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from synth.families.subtile.geometry import TENSOR_ORDER, Geometry, Tensor, widened
from synth.families.subtile.paths import Node, NodeKind, transfer

PerSlot = list[list[Node]]


def place_reads(geometry: Geometry) -> PerSlot:
    """Each slot's LRs, in tensor order."""
    reads: PerSlot = [[] for _ in geometry.slots]
    for partition in range(len(geometry.partitions)):
        for tensor in geometry.tensors.values():
            for step, read in _partition_reads(geometry, partition, tensor):
                reads[partition * geometry.steps + step].append(read)
    return reads


def _partition_reads(geometry: Geometry, partition: int, tensor: Tensor) -> Iterator[tuple[int, Node]]:
    chunk, count_m = tensor.read.k, len(geometry.sizes_m)

    def read(owner: int, first: int, mt: int = 0) -> Node:
        tiles = geometry.partitions[owner][tensor.axis]
        return transfer(geometry, NodeKind.LR, tensor, mt, range(first, first + chunk), tiles)

    if geometry.pgr == 0:
        yield from ((first, read(partition, first)) for first in range(0, geometry.steps, chunk))
        return
    if (partition % count_m if tensor.axis else partition // count_m) == 0:
        for first in range(chunk, geometry.steps, chunk):
            yield first - chunk + (tensor.name == "SB"), read(partition, first)
    if _hands_over(geometry, partition, tensor.axis):
        following = (partition + 1) % len(geometry.partitions)
        yield _handover_step(geometry, partition, tensor), read(following, 0, mt=int(following == 0))


def _hands_over(geometry: Geometry, partition: int, axis: int) -> bool:
    count_m = len(geometry.sizes_m)
    if partition == len(geometry.partitions) - 1:
        return True
    return (partition + 1) % count_m == 0 if axis else count_m >= 3 or (count_m == 2 and partition == 0)


def _handover_step(geometry: Geometry, partition: int, tensor: Tensor) -> int:
    early = False
    if tensor.name == "SA":
        both_split = len(geometry.sizes_m) > 1 and len(geometry.sizes_n) > 1
        early = both_split or partition < len(geometry.partitions) - 1
    elif tensor.name == "SB":
        early = not _hands_over(geometry, partition, axis=0)
    return geometry.steps - 1 - early


def cells(tensor: str, tiles: range, steps: range) -> Iterator[tuple[str, int, int]]:
    """Two ops overlap when they share one of these."""
    return ((tensor, tile, step) for tile in tiles for step in steps)


class ReadTimes:
    """When each piece of an iteration's data is last read, in slots from that iteration's start."""

    def __init__(self, reads: PerSlot) -> None:
        self._never = -len(reads)
        self._times: dict[tuple[str, int, int], int] = {}
        for slot, nodes in enumerate(reads):
            for read in nodes:
                for cell in cells(read.tensor, read.tiles, read.steps):
                    self._times[cell] = max(self._times.get(cell, self._never), slot - read.mt * len(reads))

    def of(self, tensor: str, tiles: range, steps: range) -> int:
        return max(self._times.get(cell, self._never) for cell in cells(tensor, tiles, steps))


def load_blocks(geometry: Geometry) -> list[tuple[int, Node]]:
    """The blocks to load, in order of first use, each with the partition that uses it first."""
    blocks: dict[Node, int] = {}
    for slot in geometry.slots:
        for tensor in geometry.tensors.values():
            steps = widened(range(slot.step, slot.step + 1), tensor.load.k)
            tiles = widened(slot.tiles(tensor), tensor.load.mn)
            blocks.setdefault(
                transfer(geometry, NodeKind.GR, tensor, min(geometry.pgr, 1), steps, tiles), slot.partition
            )
    return [(partition, block) for block, partition in blocks.items()]


def place_loads(geometry: Geometry, reads: PerSlot, *, bunched: bool) -> PerSlot:
    """Each slot's GRs in dealt order, which their `number` records."""
    listed = load_blocks(geometry)
    blocks = [block for partition, block in listed if partition or geometry.pgr < 2]
    blocks += [replace(block, mt=2) for partition, block in listed if partition == 0 and geometry.pgr == 2]
    loads: PerSlot = [[] for _ in geometry.slots]
    for uid in range(geometry.unroll):
        dealt = _deal(geometry, reads, [block for block in blocks if (block.uid or 0) == uid], bunched)
        for slot, nodes in enumerate(dealt):
            loads[-1 if uid else slot] += nodes
    return [[replace(load, number=rank) for rank, load in enumerate(nodes)] for nodes in loads]


def _deal(geometry: Geometry, reads: PerSlot, blocks: list[Node], bunched: bool) -> PerSlot:
    atoms = [
        replace(block, tiles=atom.tiles)
        for block in blocks
        for atom in geometry.tensors[block.tensor].load_atoms(block.tiles, block.steps)
    ]
    weights = list(accumulate(slot.mfmas for slot in geometry.slots))
    first_reader = {read.tensor: slot for slot, nodes in enumerate(reads) for read in nodes if read.mt}
    read_times = ReadTimes(reads)
    loads: PerSlot = [[] for _ in geometry.slots]
    for index, atom in enumerate(atoms):
        slot = 0 if bunched or atom.mt == 0 else bisect_right(weights, index * weights[-1] // len(atoms))
        if atom.mt == 1:
            slot = max(0, min(slot, first_reader[atom.tensor] - 1))
        elif atom.mt == 2:
            slot = max(slot, read_times.of(atom.tensor, atom.tiles, atom.steps))
        append_joined(loads[slot], atom)
    return loads


def append_joined(nodes: list[Node], node: Node) -> None:
    """Append an LR or GR, or extend the last node if this one continues its tiles."""
    if nodes and nodes[-1].tiles.stop == node.tiles.start and replace(nodes[-1], tiles=node.tiles) == node:
        nodes[-1] = replace(node, tiles=range(nodes[-1].tiles.start, node.tiles.stop))
    else:
        nodes.append(node)


def chain_key(load: Node) -> tuple[int, int, int, int]:
    """Sorts a slot's GRs into the order in which they run."""
    return load.mt, load.steps.start, TENSOR_ORDER.index(load.tensor), load.tiles.start
