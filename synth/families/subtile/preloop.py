"""What runs before the main loop: TensileLite's preloop, or the one that a given loop needs."""

from collections.abc import Iterable
from dataclasses import replace

from synth.families.subtile.entry_fences import may_stay_in_flight, relies_on_finished_reads
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, nodes_of, version_of
from synth.families.subtile.placement import append_joined, load_blocks
from synth.families.subtile.pointers import entry_versions
from synth.loop.machine import builtin_machine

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
    pointers, halves = (entry_versions(geometry, main, kind) for kind in (NodeKind.GR, NodeKind.LR))
    if geometry.pgr == 0 and not geometry.multi_du:
        return _numbered([_INIT, *_Cursors(geometry, NodeKind.LR_INC).move(halves)])
    loads = [node for node in nodes_of(main) if node.kind is NodeKind.GR]
    first = _whole_first_iteration(geometry)
    if any(load.mt == 0 for load in loads):
        first = _by_slice(geometry, [replace(load, mt=0, uid=None) for load in loads if load.mt])
    reads = _joined_reads(geometry, [node for node in nodes_of(main) if node.kind is NodeKind.LR and node.mt])
    ahead, in_flight = _second_iteration_loads(kernel, main)
    preloop = list(_assembled(geometry, first, reads, ahead, pointers, halves))
    if relies_on_finished_reads(geometry, main):
        skip = next((at for at, node in enumerate(preloop) if node.kind is NodeKind.SKIP), len(preloop))
        preloop[skip:skip] = [Node(NodeKind.WAIT_LR), Node(NodeKind.SYNC)]
    if not in_flight:
        preloop[-1:-1] = [Node(NodeKind.WAIT_GR), Node(NodeKind.SYNC)]
    return _numbered(preloop)


def _second_iteration_loads(kernel: SubtileKernel, main: Body) -> tuple[list[Node], bool]:
    """The loop's n+2 loads, in TensileLite's order if that will do, and whether they may stay in flight."""
    geometry, max_count = kernel.geometry, builtin_machine(kernel.arch).loads.max_count
    own: list[Node] = []
    for load in nodes_of(main):
        if load.kind is NodeKind.GR and load.mt == 2:
            append_joined(own, Node(NodeKind.GR, load.tensor, 1, load.steps, load.tiles))
    tensile = [node for node in tensile_preloop(kernel) if node.kind is NodeKind.GR and node.mt]
    for loads in [own] if geometry.multi_du else [tensile, own]:
        if may_stay_in_flight(geometry, main, loads, max_count):
            return loads, True
    return own, False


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
