"""TensileLite's own main loop for a kernel, whether or not it is safe."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from synth.errors import InputError
from synth.families.subtile.baseline_waits import LoadWaits
from synth.families.subtile.drain import derive_ngll, derive_nll, with_chains
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import Body, Node, NodeKind, PathsSchedule, Slot, in_print_order, numbered_slot
from synth.families.subtile.placement import PerSlot, ReadTimes, chain_key, place_loads, place_reads
from synth.families.subtile.preloop import tensile_preloop

_WAIT_LR = Node(NodeKind.WAIT_LR)
_SYNC = Node(NodeKind.SYNC)

# The transfers that bring an inc, each with its slot.
_Owners = set[tuple[int, Node]]


class _Guard(NamedTuple):
    """The barrier before a slot's first exposed load. A tied slot overwrites what it reads itself."""

    load: Node | None = None
    tied: bool = False
    barrier: tuple[Node, ...] = ()


def why_no_baseline(kernel: SubtileKernel) -> str | None:
    geometry = kernel.geometry
    if geometry.buffers != 2:
        return "TensileLite has no schedule for three LDS buffers: use 2, or solve without --baseline"
    if geometry.multi_du and geometry.pgr != 1:
        return f"TensileLite's multi-DU schedule is known for PGR 1 only, not {geometry.pgr}: use PGR 1"
    return None


def baseline(kernel: SubtileKernel) -> PathsSchedule:
    """TensileLite's main loop with its preloop and drain loops."""
    main = baseline_main(kernel)
    return PathsSchedule(kernel, main, tensile_preloop(kernel), derive_ngll(kernel, main), _tensile_nll(kernel, main))


def _tensile_nll(kernel: SubtileKernel, main: Body) -> Body | None:
    """TensileLite drops more from its last iteration than is safe for every loop."""
    geometry, nll = kernel.geometry, derive_nll(kernel, main)
    if nll is None:
        return None

    def trimmed(whole: Slot, slot: Slot) -> Slot:
        kept = {node.number for node in slot.nodes() if not _is_idle_inc(geometry, node)}
        for chain in (whole.pre, *whole.paths):
            kept -= {b.number for a, b in pairwise(chain) if b.kind is NodeKind.SYNC and a.number not in kept}
        slot = with_chains(slot, lambda chain: tuple(node for node in chain if node.number in kept))
        if any(node.kind is NodeKind.LR for node in slot.nodes()):
            return slot
        paths = [path[:-1] if path[-1].kind is NodeKind.WAIT_LR else path for path in slot.paths]
        return replace(slot, paths=in_print_order(paths))

    return tuple(map(trimmed, main, nll))


def _is_idle_inc(geometry: Geometry, node: Node) -> bool:
    """Whether this is a multi-DU lr_inc that leads to no other slice."""
    return geometry.multi_du and node.kind is NodeKind.LR_INC and geometry.tensors[node.tensor].unroll == 1


def baseline_main(kernel: SubtileKernel) -> Body:
    if reason := why_no_baseline(kernel):
        raise InputError(reason)
    geometry = kernel.geometry
    reads = place_reads(geometry)
    loads = place_loads(geometry, reads, bunched=kernel.config.grPlacement == "BUNCHED")
    waits = LoadWaits(geometry, reads, loads)
    guards = _guards(geometry, ReadTimes(reads), loads, waits)
    read_owners, load_owners = _read_inc_owners(geometry, reads), _load_inc_owners(geometry, loads)
    body = []
    for slot, shape in enumerate(geometry.slots):
        reading = _read_chain(geometry, slot, reads[slot], read_owners, waits.wait(slot))
        loading = _load_chain(geometry, slot, loads[slot], load_owners, guards[slot])
        pre, paths = [_WAIT_LR], [reading, loading]
        if geometry.pgr == 0:
            pre, paths = [*loading, *reading, _WAIT_LR], []
        elif geometry.pgr == 1 and len(geometry.slots) == 1:
            paths = [loading + reading]
        elif guards[slot].tied:
            paths = [reading + loading]
        body.append(numbered_slot(geometry, shape, pre, paths))
    return tuple(body)


def _guards(geometry: Geometry, times: ReadTimes, loads: PerSlot, waits: LoadWaits) -> list[_Guard]:
    period = len(loads)

    def clearance(load: Node) -> int:
        return times.of(load.tensor, load.tiles, load.steps) + (load.mt - 2) * period

    def cover(slot: int, name: str) -> int:
        shape = geometry.slots[slot]
        operands = times.of(name, shape.tiles(geometry.tensors[name]), range(shape.step, shape.step + 1))
        return max([operands, *(clearance(load) for load in loads[slot] if load.tensor == name)])

    checkpoints = [slot for slot in range(period) if loads[slot] or waits.has_waiter(slot)]
    guards = [_Guard()] * period
    for index, slot in enumerate(checkpoints):
        covers = {name: cover(checkpoints[index - 1], name) - (0 if index else period) for name in geometry.tensors}
        exposed = [load for load in sorted(loads[slot], key=chain_key) if clearance(load) > covers[load.tensor]]
        if not exposed:
            continue
        if any(clearance(load) == slot for load in exposed):
            guards[slot] = _Guard(exposed[0], True, (_WAIT_LR, _SYNC))
            continue
        before = guards[slot - 1] if geometry.slots[slot].step else _Guard()
        if not (before.tied and before.load == loads[slot - 1][0] and exposed[0] == loads[slot][0]):
            guards[slot] = _Guard(exposed[0], False, (_SYNC,))
    return guards


def _in_order(transfers: PerSlot) -> list[tuple[int, Node]]:
    return [(slot, node) for slot, nodes in enumerate(transfers) for node in nodes]


def _last_of_each_slice(transfers: PerSlot) -> _Owners:
    return set({(node.tensor, node.uid): (slot, node) for slot, node in _in_order(transfers)}.values())


def _read_inc_owners(geometry: Geometry, reads: PerSlot) -> _Owners:
    if geometry.pgr == 0:
        return _last_of_each_slice(reads)
    owners = set()
    previous = dict.fromkeys(geometry.tensors, (0, 0))
    for slot, read in _in_order(reads):
        version = (read.mt, read.uid or 0)
        if version != previous[read.tensor]:
            owners.add((slot, read))
        previous[read.tensor] = version
    return owners


def _load_incs_trail(geometry: Geometry) -> bool:
    return geometry.pgr == 0 or geometry.multi_du


def _load_inc_owners(geometry: Geometry, loads: PerSlot) -> _Owners:
    if _load_incs_trail(geometry):
        return _last_of_each_slice(loads)
    owners = set()
    previous: dict[str, int] = {}
    for slot, load in _in_order(loads):
        if load.tiles.start == 0 and load.mt != previous.get(load.tensor):
            owners.add((slot, load))
        previous[load.tensor] = load.mt
    return owners


def _inc(kind: NodeKind, slot: int, transfer: Node, owners: _Owners) -> list[Node]:
    return [Node(kind, transfer.tensor, uid=transfer.uid)] if (slot, transfer) in owners else []


def _read_chain(geometry: Geometry, slot: int, reads: list[Node], owners: _Owners, wait: Node | None) -> list[Node]:
    chain = [wait, _SYNC] if wait else []
    if geometry.pgr == 0:
        return chain + [node for read in reads for node in (read, *_inc(NodeKind.LR_INC, slot, read, owners))]
    return chain + [inc for read in reads for inc in _inc(NodeKind.LR_INC, slot, read, owners)] + reads


def _load_chain(geometry: Geometry, slot: int, loads: list[Node], owners: _Owners, guard: _Guard) -> list[Node]:
    chain: list[Node] = []
    for load in sorted(loads, key=chain_key):
        if load == guard.load:
            chain += guard.barrier
        inc = _inc(NodeKind.GR_INC, slot, load, owners)
        chain += [load, *inc] if _load_incs_trail(geometry) else [*inc, load]
    return chain
