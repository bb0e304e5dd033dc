"""The last two iterations, NGLL and NLL, derived from any main loop."""

from collections.abc import Callable
from dataclasses import replace

from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, Slot, in_print_order


def derive_ngll(kernel: SubtileKernel, main: Body) -> Body | None:
    """The second-last iteration, which exists under PGR 2."""
    if kernel.geometry.pgr < 2:
        return None

    def trimmed(chain: Chain) -> Chain:
        return tuple(_drained(node) for node in chain if not (node.kind is NodeKind.GR and node.mt == 2))

    return tuple(_with_chains(slot, trimmed) for slot in main)


def derive_nll(kernel: SubtileKernel, main: Body) -> Body | None:
    """The last iteration, which exists under PGR 1 and 2."""
    geometry = kernel.geometry
    if geometry.pgr == 0:
        return None

    def dropped(node: Node) -> bool:
        match node.kind:
            case NodeKind.GR | NodeKind.LR:
                return node.mt > 0
            case NodeKind.GR_INC:
                return geometry.pgr == 2 and node.tensor not in still_loaded
            case NodeKind.LR_INC:
                unsliced = geometry.multi_du and geometry.tensors[node.tensor].unroll == 1
                return unsliced and node.tensor not in read_after_inc
        return False

    def trimmed(chain: Chain) -> Chain:
        kept = []
        for before, node in zip((None, *chain), chain, strict=False):
            orphan = node.kind is NodeKind.SYNC and before is not None and dropped(before)
            if not dropped(node) and (keeps_barriers or not orphan):
                kept.append(_drained(node))
        return tuple(kept)

    # TensileLite's loops have none of these three cases, in which its rules would drop something needed.
    still_loaded = {node.tensor for slot in main for node in slot.nodes() if node.kind is NodeKind.GR and node.mt == 0}
    read_after_inc = _read_after_inc(main)
    keeps_barriers = bool(still_loaded) or _fences_across_a_transfer(main)
    body = [_with_chains(slot, trimmed) for slot in main]
    if keeps_barriers or not _waits_before_every_slot(main):
        return tuple(body)
    return tuple(map(_without_idle_waits, body))


def _read_after_inc(main: Body) -> set[str]:
    """The tensors of which this iteration's data is read after an lr_inc."""
    flipped, tensors = set(), set()
    for node in (node for slot in main for node in slot.nodes()):
        if node.kind is NodeKind.LR_INC:
            flipped.add(node.tensor)
        elif node.kind is NodeKind.LR and node.mt == 0 and node.tensor in flipped:
            tensors.add(node.tensor)
    return tensors


def _fences_across_a_transfer(main: Body) -> bool:
    """Whether some wait_gr has its barrier elsewhere than directly behind it."""
    return any(
        node.kind is NodeKind.WAIT_GR and (after is None or after.kind is not NodeKind.SYNC)
        for slot in main
        for chain in (slot.pre, *slot.paths)
        for node, after in zip(chain, (*chain[1:], None), strict=False)
    )


def _waits_before_every_slot(main: Body) -> bool:
    return all(any(node.kind is NodeKind.WAIT_LR for node in slot.pre) for slot in main)


def _drained(node: Node) -> Node:
    return replace(node, counts=()) if node.counts else node


def _with_chains(slot: Slot, change: Callable[[Chain], Chain]) -> Slot:
    return replace(slot, pre=change(slot.pre), paths=in_print_order([change(path) for path in slot.paths]))


def _without_idle_waits(slot: Slot) -> Slot:
    if any(node.kind is NodeKind.LR for node in slot.nodes()):
        return slot
    paths = [path[:-1] if path[-1].kind is NodeKind.WAIT_LR else path for path in slot.paths]
    return replace(slot, paths=in_print_order(paths))
