"""Waits that a loop makes on behalf of its next iteration, and that a preloop must therefore repeat."""

from collections.abc import Iterator

from synth.families.subtile.geometry import Geometry
from synth.families.subtile.paths import Body, Node, NodeKind, tolerated_loads


def _with_predecessors(main: Body) -> Iterator[tuple[Node, tuple[Node, ...], tuple[Node, ...]]]:
    """Each node, the nodes of earlier slots, and those that precede it in its own slot under every merge."""
    earlier: tuple[Node, ...] = ()
    for slot in main:
        for lead, chain in [((), slot.pre), *((slot.pre, path) for path in slot.paths)]:
            for offset, node in enumerate(chain):
                yield node, earlier, lead + chain[:offset]
        earlier += tuple(slot.nodes())


def relies_on_finished_reads(geometry: Geometry, main: Body) -> bool:
    """Whether the loop waits for its n+1 reads before it ends, and does not fence them again when it starts."""
    places = list(_with_predecessors(main))
    awaited = {
        read.tensor
        for node, earlier, own in places
        if node.kind is NodeKind.WAIT_LR
        for read in earlier + own
        if read.kind is NodeKind.LR and read.mt
    }
    if awaited and not any(node.kind is NodeKind.WAIT_LR for node in main[0].pre):
        return True
    for load, earlier, own in places:
        if load.kind is NodeKind.GR and load.tensor in awaited:
            overwrites = (load.mt + 1) * geometry.tensors[load.tensor].unroll > geometry.buffers
            if overwrites and not any(node.kind is NodeKind.SYNC for node in earlier + own):
                return True
    return False


def relies_on_finished_loads(geometry: Geometry, main: Body) -> bool:
    """Whether some wait_gr retires an n+2 load of its own iteration."""
    for wait, earlier, own in _with_predecessors(main):
        if wait.kind is not NodeKind.WAIT_GR:
            continue
        younger = 0  # load instructions from the first n+2 load on
        counted = earlier + own if geometry.tdm or not wait.counts else earlier
        for load in counted:
            if load.kind is NodeKind.GR and (younger or load.mt == 2) and (tensor := geometry.tensors.get(load.tensor)):
                younger += sum(geometry.loads_of(tensor, atom) for atom in tensor.load_atoms(load.tiles, load.steps))
        if younger > tolerated_loads(geometry, wait):
            return True
    return False
