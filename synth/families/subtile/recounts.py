"""The counts of a wait_gr follow from the order of the loads before it."""

from dataclasses import replace

from synth.families.recounts import Recounts
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, PathsSchedule, tolerated_loads, wait_gr

COUNTER = "wait_gr"


def with_counts(schedule: PathsSchedule, recounts: Recounts) -> PathsSchedule:
    """Only the main loop's waits change."""
    geometry, main = schedule.kernel.geometry, schedule.main

    def changed(slot: int, chain: Chain) -> Chain:
        safe = (recounts.get((main[slot].place(node.number), COUNTER)) for node in chain)
        return tuple(
            lowered(geometry, main, slot, node, recount[1]) if recount else node
            for node, recount in zip(chain, safe, strict=True)
        )

    slots = (
        replace(slot, pre=changed(index, slot.pre), paths=tuple(changed(index, path) for path in slot.paths))
        for index, slot in enumerate(main)
    )
    return replace(schedule, main=tuple(slots))


def counting_back(geometry: Geometry, body: Body, slot: int, loads: int) -> Node:
    """The wait_gr of a slot that names the youngest atoms before it, as far as `loads` loads go."""
    counts: dict[str, int] = {}
    transfers = [node for one in (*body[slot:], *body[:slot]) * 2 for node in one.nodes() if node.kind is NodeKind.GR]
    for node in reversed(transfers):
        tensor = geometry.tensors[node.tensor]
        for _ in tensor.load_atoms(node.tiles, node.steps):
            if (loads := loads - tensor.loads_per_atom) < 0:
                return wait_gr(counts)
            counts[node.tensor] = counts.get(node.tensor, 0) + 1
    return wait_gr(counts)


def lowered(geometry: Geometry, body: Body, slot: int, wait: Node, loads: int) -> Node:
    """The wait with at most `loads` loads in flight. Only counts above those of `counting_back` come down."""
    counts, floors = dict(wait.counts), dict(counting_back(geometry, body, slot, loads).counts)
    for name in counts:
        excess = tolerated_loads(geometry, wait_gr(counts)) - loads
        atoms = -(-excess // geometry.tensors[name].loads_per_atom)
        counts[name] -= max(0, min(atoms, counts[name] - floors.get(name, 0)))
    return replace(wait, counts=wait_gr(counts).counts)
