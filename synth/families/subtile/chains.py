"""Turns the operations that a plan gives one slot into chains that are safe under every merge."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import zip_longest
from typing import NamedTuple

from synth.families.subtile.geometry import Geometry, SlotShape
from synth.families.subtile.loop import is_load_side
from synth.families.subtile.operations import Operation
from synth.families.subtile.paths import Node, NodeKind, Slot, numbered_slot, transfer


class Phase(IntEnum):
    """A slot's four stations. Each but the first opens with a fence."""

    PRE_OPENING = 0  # in the preMFMA path
    PRE_CLOSING = 1
    EARLY = 2  # beside the MFMAs; its fence ends the preMFMA path
    LATE = 3


class Join(IntEnum):
    """How reads and loads follow each other where they share a chain."""

    READS_FIRST = 0
    LOADS_FIRST = 1
    ALTERNATE = 2


# A slot's style is a Join for its late operations, and whether its early ones share a chain without having to.
STYLES = 2 * len(Join)


class Placed(NamedTuple):
    operation: Operation
    lead: int


class Station(NamedTuple):
    fence: tuple[Node, ...]
    placed: tuple[Placed, ...]


def chained_slot(
    geometry: Geometry, shape: SlotShape, stations: Sequence[Station], style: int, awaits_own_loads: bool
) -> Slot:
    """`awaits_own_loads` says that the late fence waits for a load of this same slot."""
    one_chain, join = divmod(style, len(Join))
    opening, closing, early, late = stations
    pre = [
        *_nodes(geometry, _joined(*_sides(opening.placed), Join.LOADS_FIRST)),
        *closing.fence,
        *_nodes(geometry, _joined(*_sides(closing.placed), Join.READS_FIRST)),
        *early.fence,
    ]
    if not late.fence:
        reads, loads = _sides(early.placed + late.placed)
        chains = [_joined(reads, loads, Join(join))] if one_chain else [reads, loads]
        return numbered_slot(geometry, shape, pre, [_nodes(geometry, chain) for chain in chains])

    (reads, loads), (late_reads, late_loads) = _sides(early.placed), _sides(late.placed)
    # Nothing orders two paths, so whatever the fence covers or separates must be on its chain.
    reads_join = one_chain or late_reads or any(node.kind is NodeKind.WAIT_LR for node in late.fence)
    loads_join = one_chain or late_loads or awaits_own_loads
    ahead = _joined(reads if reads_join else [], loads if loads_join else [], Join.READS_FIRST)
    behind = _joined(late_reads, late_loads, Join(join))
    fenced = [*_nodes(geometry, ahead), *late.fence, *_nodes(geometry, behind)]
    beside = [_nodes(geometry, side) for side, joins in ((reads, reads_join), (loads, loads_join)) if not joins]
    return numbered_slot(geometry, shape, pre, [fenced, *beside])


def _sides(placed: Sequence[Placed]) -> tuple[list[Placed], list[Placed]]:
    return [p for p in placed if not is_load_side(p.operation)], [p for p in placed if is_load_side(p.operation)]


def _joined(reads: list[Placed], loads: list[Placed], join: Join) -> list[Placed]:
    if join is Join.ALTERNATE:
        return [placed for pair in zip_longest(reads, loads) for placed in pair if placed]
    return reads + loads if join is Join.READS_FIRST else loads + reads


def _nodes(geometry: Geometry, chain: Sequence[Placed]) -> list[Node]:
    """One node per run of neighbouring atoms."""
    runs: list[list[Placed]] = []
    for placed in chain:
        if runs and _continues(runs[-1][-1], placed):
            runs[-1].append(placed)
        else:
            runs.append([placed])
    return [_node(geometry, *run[0], run[-1].operation.atom.tiles.stop) for run in runs]


def _continues(earlier: Placed, later: Placed) -> bool:
    a, b = earlier.operation, later.operation
    alike = a.kind is b.kind and a.tensor is b.tensor and earlier.lead == later.lead and a.atom.steps == b.atom.steps
    return alike and bool(b.atom.tiles) and a.atom.tiles.stop == b.atom.tiles.start


def _node(geometry: Geometry, first: Operation, lead: int, stop: int) -> Node:
    if first.kind in (NodeKind.LR_INC, NodeKind.GR_INC):
        return Node(first.kind, first.tensor.name, uid=first.uid if geometry.multi_du else None)
    return transfer(geometry, first.kind, first.tensor, lead, first.atom.steps, range(first.atom.tiles.start, stop))
