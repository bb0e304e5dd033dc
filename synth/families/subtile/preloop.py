"""What runs before the main loop: TensileLite's preloop, or the one that a given loop needs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from synth.families.subtile.entry_fences import relies_on_finished_loads, relies_on_finished_reads
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, tolerated_loads, version_of
from synth.families.subtile.placement import append_joined, cells, load_blocks

_INIT = Node(NodeKind.INLINE)


def tensile_preloop(kernel: SubtileKernel) -> Chain:
    geometry = kernel.geometry
    if geometry.pgr == 0:
        return (_INIT,)
    trailing = geometry.pgr == 2 or geometry.multi_du
    pointers = {name: tensor.unroll if trailing else 0 for name, tensor in geometry.tensors.items()}
    reads = [
        Node(NodeKind.LR, name, 0, range(tensor.read.k), geometry.partitions[0][tensor.axis])
        for name, tensor in geometry.tensors.items()
    ]
    ahead = [replace(block, uid=None) for at, block in load_blocks(geometry) if at < geometry.offset_partition]
    return _assembled(geometry, _whole_first_iteration(geometry), reads, ahead, pointers, {})


def derive_preloop(kernel: SubtileKernel, main: Body) -> Chain:
    """The preloop that leaves LDS, registers, pointers and loads in flight as an earlier iteration of `main` would."""
    geometry = kernel.geometry
    if geometry.pgr == 0 and not geometry.multi_du:
        return _numbered([_INIT, *_early_incs(geometry, main)])
    nodes = [node for slot in main for node in slot.nodes() if node.tensor in geometry.tensors]
    loads = [node for node in nodes if node.kind is NodeKind.GR]
    ahead: list[Node] = []
    for load in loads:
        if load.mt == 2:
            append_joined(ahead, Node(NodeKind.GR, load.tensor, 1, load.steps, load.tiles))
    if _counts_allow_tensile_order(geometry, main, ahead, tensile := _next_iteration_loads(tensile_preloop(kernel))):
        ahead = tensile
    first = _whole_first_iteration(geometry)
    if any(load.mt == 0 for load in loads):
        first = _by_slice(geometry, [replace(load, mt=0, uid=None) for load in loads if load.mt])
    reads = _joined_reads(geometry, [node for node in nodes if node.kind is NodeKind.LR and node.mt])
    pointers = _entry_versions(geometry, nodes, NodeKind.GR, NodeKind.GR_INC)
    preloop = list(
        _assembled(
            geometry, first, reads, ahead, pointers, _entry_versions(geometry, nodes, NodeKind.LR, NodeKind.LR_INC)
        )
    )
    if relies_on_finished_reads(geometry, main):
        skip = next((at for at, node in enumerate(preloop) if node.kind is NodeKind.SKIP), len(preloop))
        preloop[skip:skip] = [Node(NodeKind.WAIT_LR), Node(NodeKind.SYNC)]
    if relies_on_finished_loads(geometry, main):
        preloop[-1:-1] = [Node(NodeKind.WAIT_GR), Node(NodeKind.SYNC)]
    return _numbered(preloop)


def _early_incs(geometry: Geometry, main: Body) -> list[Node]:
    """Under PGR 0, an lr_inc that leads its reads needs the read half to start one buffer back."""
    nodes = [node for slot in main for node in slot.nodes() if node.tensor in geometry.tensors]
    halves = _entry_versions(geometry, nodes, NodeKind.LR, NodeKind.LR_INC)
    return [Node(NodeKind.LR_INC, name) for name, half in halves.items() for _ in range(half % geometry.buffers)]


def _entry_versions(geometry: Geometry, nodes: list[Node], transfer: NodeKind, inc: NodeKind) -> dict[str, int]:
    """Per tensor, where its pointer must stand on entry for the loop's first transfer to be right."""
    incs: Counter[str] = Counter()
    versions: dict[str, int] = {}
    for node in nodes:
        if node.kind is inc:
            incs[node.tensor] += 1
        elif node.kind is transfer:
            versions.setdefault(node.tensor, version_of(geometry.tensors[node.tensor], node) - incs[node.tensor])
    return versions


def _whole_first_iteration(geometry: Geometry) -> list[Node]:
    loads = [
        Node(NodeKind.GR, name, 0, range(first, first + tensor.slice_steps), range(tensor.tiles))
        for name, tensor in geometry.tensors.items()
        for first in range(0, geometry.steps, tensor.slice_steps)
    ]
    return _by_slice(geometry, loads)


def _by_slice(geometry: Geometry, loads: list[Node]) -> list[Node]:
    return sorted(loads, key=lambda load: geometry.tensors[load.tensor].uid(load.steps.start))


def _joined_reads(geometry: Geometry, reads: list[Node]) -> list[Node]:
    """The reads that the loop makes for the next iteration, made for the first."""
    order = list(geometry.tensors)
    joined: list[Node] = []
    for read in sorted(reads, key=lambda read: (read.steps.start, order.index(read.tensor), read.tiles.start)):
        append_joined(joined, Node(NodeKind.LR, read.tensor, 0, read.steps, read.tiles))
    return joined


def _next_iteration_loads(preloop: Chain) -> list[Node]:
    return [replace(node, number=0) for node in preloop if node.kind is NodeKind.GR and node.mt]


def _counts_allow_tensile_order(geometry: Geometry, main: Body, own: list[Node], tensile: list[Node]) -> bool:
    """Whether both lists issue the same atoms, and no wait of the first iteration can tell their orders apart."""
    own_atoms, tensile_atoms = _load_instructions(geometry, own), _load_instructions(geometry, tensile)
    if geometry.multi_du or sorted(own_atoms) != sorted(tensile_atoms):
        return False
    issued = 0
    for slot in main:
        for wait in (node for node in slot.nodes() if node.kind is NodeKind.WAIT_GR):
            allowed = tolerated_loads(geometry, wait)
            retired = max(0, len(own_atoms) + issued - allowed)
            if sorted(own_atoms[:retired]) != sorted(tensile_atoms[:retired]):
                return False
        issued += len(_load_instructions(geometry, [node for node in slot.nodes() if node.kind is NodeKind.GR]))
    return True


def _load_instructions(geometry: Geometry, loads: Iterable[Node]) -> list[tuple[str, int, int]]:
    """Each load instruction in order, named by its atom's first cell."""
    return [
        next(cells(load.tensor, atom.tiles, atom.steps))
        for load in loads
        if (tensor := geometry.tensors.get(load.tensor))
        for atom in tensor.load_atoms(range(load.tiles.start, min(load.tiles.stop, tensor.loaded_tiles)), load.steps)
        for _ in range(geometry.loads_of(tensor, atom))
    ]


class _Cursors:
    """Each tensor's write pointer or read half, moved by emitting incs."""

    def __init__(self, geometry: Geometry, inc: NodeKind) -> None:
        self._geometry = geometry
        self._inc = inc
        self._at = dict.fromkeys(geometry.tensors, 0)

    def move(self, targets: dict[str, int]) -> list[Node]:
        incs = []
        for name in self._at:
            distance = targets.get(name, self._at[name]) - self._at[name]
            # A read half wraps around; a global pointer only moves on.
            distance = distance % self._geometry.buffers if self._inc is NodeKind.LR_INC else max(distance, 0)
            self._at[name] += distance
            incs += [Node(self._inc, name)] * distance
        return incs

    def run(self, transfers: Iterable[Node]) -> list[Node]:
        """The transfers, each after the incs that bring its tensor to its slice."""
        nodes = []
        for transfer in transfers:
            nodes += [
                *self.move({transfer.tensor: version_of(self._geometry.tensors[transfer.tensor], transfer)}),
                transfer,
            ]
        return nodes


def _assembled(
    geometry: Geometry,
    first: list[Node],
    reads: list[Node],
    ahead: list[Node],
    pointers: dict[str, int],
    halves: dict[str, int],
) -> Chain:
    """Load `first`, read from it, load `ahead`, and leave the pointers and read halves as given."""
    tensors = geometry.tensors
    writing, reading = _Cursors(geometry, NodeKind.GR_INC), _Cursors(geometry, NodeKind.LR_INC)
    nodes: list[Node] = []
    for uid in range(geometry.unroll):
        nodes += writing.run(load for load in first if tensors[load.tensor].uid(load.steps.start) == uid)
        nodes += writing.move({name: min(uid + 1, tensors[name].unroll, at) for name, at in pointers.items()})
    nodes += [_INIT, Node(NodeKind.WAIT_GR), Node(NodeKind.SYNC), *reading.run(reads), *reading.move(halves)]
    if geometry.pgr:
        nodes.append(Node(NodeKind.SKIP, remaining=1, target="NLL"))
    if any(version_of(tensors[load.tensor], load) >= geometry.buffers for load in ahead):
        # These loads reuse a buffer that was just read.
        nodes += [Node(NodeKind.WAIT_LR), Node(NodeKind.SYNC)]
    nodes += writing.run(ahead) + writing.move(pointers)
    if geometry.pgr == 2:
        nodes.append(Node(NodeKind.SKIP, remaining=2, target="NGLL"))
    return _numbered(nodes)


def _numbered(nodes: list[Node]) -> Chain:
    return tuple(replace(node, number=number) for number, node in enumerate(nodes))
