"""Whether a paths schedule keeps to its config and to the form, which needs no run to tell."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from synth.checker.program import MAIN
from synth.checker.verdict import Violation
from synth.errors import InputError
from synth.families.subtile.geometry import Geometry, SlotShape, Tensor
from synth.families.subtile.instructions import instruction_count
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, Slot
from synth.families.subtile.program import NGLL, NLL, label_of, place_of
from synth.loop.instruction import MAX_INSTRUCTIONS


def malformed_body(geometry: Geometry, body: Body) -> Iterator[Violation]:
    """Slots and nodes that the config does not have. A body with any cannot be run."""
    for slot, shape in zip_longest(body, geometry.slots):
        if slot is None or slot.shape != shape:
            found = f"has {_slot_text(slot.shape)}" if slot else "ends"
            wanted = _slot_text(shape) if shape else "no more slots"
            message = f"The loop {found} where the config has {wanted}. Keep the config's slots, or change the config."
            yield Violation("slot-mismatch", message, (slot.place(0),) if slot else ())
            break
    for slot in body:
        for node in slot.nodes():
            misplaced = "belongs in the preloop: remove it" if node.kind in (NodeKind.SKIP, NodeKind.INLINE) else None
            if problem := misplaced or _problem(geometry, node):
                yield _about("bad-node", slot, node, problem)


def malformed_preloop(geometry: Geometry, preloop: Chain) -> Iterator[Violation]:
    for node in preloop:
        if node.kind is NodeKind.SKIP and node.target not in (NLL, NGLL)[: geometry.pgr]:
            yield _about("bad-node", None, node, f"jumps to a loop that PGR {geometry.pgr} does not have: remove it")
        elif problem := _problem(geometry, node):
            yield _about("bad-node", None, node, problem)


def _about(kind: str, slot: Slot | None, node: Node, problem: str) -> Violation:
    return Violation(kind, f"{label_of(slot, node)} {problem}.", (place_of(slot, node),))


def _slot_text(shape: SlotShape) -> str:
    a, b = shape.tiles_a, shape.tiles_b
    return f"P{shape.partition} k{shape.step} with A [{a.start}-{a.stop - 1}] and B [{b.start}-{b.stop - 1}]"


def _problem(geometry: Geometry, node: Node) -> str | None:
    for name in filter(None, [node.tensor, *dict(node.counts)]):
        if name not in geometry.tensors:
            return f"names {name}, which the config lacks: use {' or '.join(geometry.tensors)}"
    return (
        _transfer_problem(geometry, geometry.tensors[node.tensor], node)
        if node.kind in (NodeKind.LR, NodeKind.GR)
        else None
    )


def _transfer_problem(geometry: Geometry, tensor: Tensor, node: Node) -> str | None:
    size, tiles = (tensor.read, tensor.tiles) if node.kind is NodeKind.LR else (tensor.load, tensor.loaded_tiles)
    if not (
        0 <= node.tiles.start < node.tiles.stop <= tiles and 0 <= node.steps.start < node.steps.stop <= geometry.steps
    ):
        return f"is out of range: use tiles 0 to {tiles - 1} and steps 0 to {geometry.steps - 1}"
    ragged_tiles = node.tiles.start % size.mn or (node.tiles.stop % size.mn and node.tiles.stop != tensor.tiles)
    if ragged_tiles or node.steps.start % size.k or node.steps.stop % size.k:
        return f"splits an atom: cut it at multiples of {size.mn} tiles and {size.k} steps"
    uid = tensor.uid(node.steps.start)
    if tensor.uid(node.steps[-1]) != uid:
        return f"spans two slices, which lie in different buffers: cut it every {tensor.slice_steps} steps"
    return None if node.uid in (None, uid) else f"has the steps of another slice: label it uid={uid}"


def too_far_ahead(geometry: Geometry, name: str, body: Body) -> Iterator[Violation]:
    """Transfers beyond the prefetch depth or, in a drain loop, beyond the last iteration."""
    depth = {MAIN: geometry.pgr, NGLL: 1, NLL: 0}[name]
    for slot in body:
        for node in slot.nodes():
            limit = min(depth, 1) if node.kind is NodeKind.LR else depth
            if node.mt > limit:
                furthest = f"n+{limit}" if limit else "n"
                problem = f"reaches too far ahead: the {name} of PGR {geometry.pgr} allows it at most MT {furthest}"
                yield _about("prefetch-depth", slot, node, problem)


def past_the_end(preloop: Chain) -> Iterator[Violation]:
    """Transfers of a preloop for an iteration that no skip has yet shown to exist."""
    iterations = 1
    for node in preloop:
        if node.kind is NodeKind.SKIP:
            iterations = max(iterations, node.remaining + 1)
        elif node.mt >= iterations:
            problem = f"reaches past the end of K at a trip count of {iterations}: move it behind that skip"
            yield _about("prefetch-depth", None, node, problem)


def require_within_limit(geometry: Geometry, name: str, nodes: Iterable[Node]) -> None:
    """Refuses a part that is too long to check. A config near the limit gets room for its waits and repeats."""
    limit, size = max(MAX_INSTRUCTIONS, 2 * geometry.instructions), geometry.mfmas
    for node in nodes:
        atoms = len(geometry.tensors[node.tensor].load_atoms(node.tiles, node.steps)) if node.tiles else 0
        size += max(1, atoms, instruction_count(geometry, node))
        if size > limit:
            raise InputError(f"the {name} has more instructions than the limit of {limit:,}: remove what it repeats")


def shared_scalars(body: Body) -> Iterator[Violation]:
    for slot in body:
        firsts = (
            next((node for node in path if node.kind in (NodeKind.GR, NodeKind.GR_INC)), None) for path in slot.paths
        )
        nodes = [node for node in firsts if node]
        if len(nodes) > 1:
            message = (
                f"{label_of(slot, nodes[1])} and {label_of(slot, nodes[0])} are on parallel paths, but share m0 and "
                "the scalar carry. Put the slot's gr and gr_inc nodes on one path."
            )
            yield Violation("shared-scalars", message, (place_of(slot, nodes[1]), place_of(slot, nodes[0])))


def miscounted_incs(geometry: Geometry, main: Body) -> dict[tuple[NodeKind, str], Violation]:
    """Per inc and tensor, where an iteration does not leave the pointer at the next iteration's data."""
    counts = Counter((node.kind, node.tensor) for slot in main for node in slot.nodes())
    found = {}
    for name, tensor in geometry.tensors.items():
        for kind in (NodeKind.GR_INC, NodeKind.LR_INC):
            surplus = counts[kind, name] - tensor.unroll
            # The read half wraps around, so a loop may step back to a buffer.
            if kind is NodeKind.LR_INC:
                surplus %= geometry.buffers
            if surplus:
                message = (
                    f"The main loop has {counts[kind, name]} {kind}({name}), so {name} does not move on to the next "
                    f"iteration's buffer. Give it {tensor.unroll}."
                )
                found[kind, name] = Violation("incomplete", message)
    return found


def uncleared_accumulators(preloop: Chain) -> Iterator[Violation]:
    first = next((node.kind for node in preloop if node.kind in (NodeKind.INLINE, NodeKind.SKIP)), None)
    if first is not NodeKind.INLINE:
        message = "The preloop can be left with the accumulators not zeroed. Put inline(initC_overlap) before any skip."
        yield Violation("incomplete", message)
