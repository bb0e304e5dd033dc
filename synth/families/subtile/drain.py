"""The last two iterations, NGLL and NLL, derived from any main loop.

They keep every wait and barrier, so they are safe if the loop is, and they leave the pointers where the tail expects.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from synth.families.subtile.geometry import Geometry
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, Slot, in_print_order, wait_flags
from synth.families.subtile.pointers import entry_versions


def derive_ngll(kernel: SubtileKernel, main: Body) -> Body | None:
    """The second-last iteration, which exists under PGR 2."""
    return _drain(kernel.geometry, main, remaining=2) if kernel.geometry.pgr == 2 else None


def derive_nll(kernel: SubtileKernel, main: Body) -> Body | None:
    """The last iteration, which exists under PGR 1 and 2."""
    geometry = kernel.geometry
    if geometry.pgr == 0:
        return None
    body = _drain(geometry, main, remaining=1)
    if geometry.multi_du:
        return body
    for name, half in entry_versions(geometry, main, NodeKind.LR).items():
        body = _with_read_incs(geometry, body, name, -half % geometry.buffers)
    return body


def with_chains(slot: Slot, change: Callable[[Chain], Chain]) -> Slot:
    return replace(slot, pre=change(slot.pre), paths=in_print_order([change(path) for path in slot.paths]))


def _drain(geometry: Geometry, main: Body, remaining: int) -> Body:
    """The loop when `remaining` iterations are left: without what would reach past the last, and with counts of 0."""
    pointers = Counter(entry_versions(geometry, main, NodeKind.GR))

    def is_kept(node: Node) -> bool:
        # Under multi-DU with PGR 1, TensileLite's NLL moves every pointer on.
        if node.kind is NodeKind.GR_INC and not geometry.drains_at_every_wait:
            pointers[node.tensor] += 1
            return pointers[node.tensor] <= remaining * geometry.tensors[node.tensor].unroll
        return node.mt < remaining

    def trimmed(chain: Chain) -> Chain:
        return tuple(replace(node, counts=()) for node in chain if is_kept(node))

    return tuple(_still_drained(geometry, slot, with_chains(slot, trimmed)) for slot in main)


def _still_drained(geometry: Geometry, whole: Slot, trimmed: Slot) -> Slot:
    """A wait behind a load of its own path retires the preMFMA path's loads too. Without that load it would not."""
    before, after = wait_flags(geometry, whole), wait_flags(geometry, trimmed)
    weakened = any(flags.adjust_vmcnt and not before[number].adjust_vmcnt for number, flags in after.items())
    if weakened and any(node.kind is NodeKind.GR for node in trimmed.pre):
        return replace(trimmed, pre=(*trimmed.pre, Node(NodeKind.WAIT_GR, number=_free_number(whole))))
    return trimmed


def _with_read_incs(geometry: Geometry, body: Body, tensor: str, missing: int) -> Body:
    """The NLL with a tensor's read half turned on by `missing` buffers after its last read."""
    if not missing:
        return body
    idle: list[tuple[int, Node]] = []
    for index, slot in enumerate(body):
        for node in (node for node in slot.nodes() if node.tensor == tensor):
            if node.kind is NodeKind.LR:
                idle.clear()
            elif node.kind is NodeKind.LR_INC:
                idle.append((index, node))
    if idle and missing == geometry.buffers - 1:
        index, surplus = idle[-1]
        shorter = with_chains(body[index], lambda chain: tuple(node for node in chain if node is not surplus))
        return (*body[:index], shorter, *body[index + 1 :])
    last = body[-1]
    first = _free_number(last)
    incs = (Node(NodeKind.LR_INC, tensor, number=number) for number in range(first, first + missing))
    # The incs must follow every read of the tensor, so the paths that hold one become a single path.
    reading = [path for path in last.paths if any(_reads(node, tensor) for node in path)]
    others = [path for path in last.paths if not any(_reads(node, tensor) for node in path)]
    joined = (*(node for path in reading for node in path), *incs)
    return (*body[:-1], replace(last, paths=in_print_order([*others, joined])))


def _reads(node: Node, tensor: str) -> bool:
    return node.kind is NodeKind.LR and node.tensor == tensor


def _free_number(slot: Slot) -> int:
    return max((node.number for node in slot.nodes()), default=0) + 1
