"""What a loop's first iteration expects of the one before it, and a preloop must therefore provide."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from synth.families.subtile.geometry import Geometry
from synth.families.subtile.instructions import load_count
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, nodes_of, wait_flags

# A load instruction: its tensor, its atom's first tile and step, and which of that atom's loads it is.
_Load = tuple[str, int, int, int]
# Stages on the way to a fence: a wait_lr, then a sync.
_UNFENCED, _AWAITED, _FENCED = range(3)


def relies_on_finished_reads(geometry: Geometry, main: Body) -> bool:
    """Whether the loop waits for its n+1 reads before it ends, and does not fence them again when it starts."""
    awaited, read = set[str](), set[str]()
    for node in nodes_of(main):
        if node.kind is NodeKind.LR and node.mt:
            read.add(node.tensor)
        elif node.kind is NodeKind.WAIT_LR:
            awaited |= read
    if awaited and not any(node.kind is NodeKind.WAIT_LR for node in main[0].pre):
        return True
    return any(
        (lap + load.mt + 1) * geometry.tensors[load.tensor].unroll > geometry.buffers
        for lap, load in _unfenced_loads(main)
        if load.tensor in awaited
    )


def _unfenced_loads(main: Body) -> list[tuple[int, Node]]:
    """The loads of the first two iterations that some merge issues before a wait_lr and a sync behind it."""

    def run(lap: int, chain: Chain, stage: int) -> int:
        for node in chain:
            if node.kind is NodeKind.GR and stage < _FENCED:
                loads.append((lap, node))
            stage += (stage, node.kind) in ((_UNFENCED, NodeKind.WAIT_LR), (_AWAITED, NodeKind.SYNC))
        return stage

    loads: list[tuple[int, Node]] = []
    stage = _UNFENCED
    for lap in range(2):
        for slot in main:
            stage = run(lap, slot.pre, stage)
            stage = max((run(lap, path, stage) for path in slot.paths), default=stage)
    return loads


def may_stay_in_flight(geometry: Geometry, main: Body, ahead: Sequence[Node], max_count: int) -> bool:
    """Whether a preloop may end with `ahead` in flight, in place of the n+2 loads of an iteration before the first.

    They must be the same loads, and each wait must retire those that it retires in the steady state.
    """
    steady = [(load, node.mt) for node in nodes_of(main) for load in _loads(geometry, [node])]
    steady_ages = {load: len(steady) - index for index, (load, mt) in enumerate(steady) if mt == 2}
    issued = _loads(geometry, ahead)
    if Counter(issued) != Counter(load for load, mt in steady if mt == 2):
        return False
    ages = {load: len(issued) - index for index, load in enumerate(issued)}
    retired = list(_retired_counts(geometry, main, max_count))
    if max(steady_ages.values(), default=0) > len(steady) - max(retired, default=0):
        return False  # a wait retires an n+2 load of its own iteration
    # A wait retires the earlier loads that are older than its margin. The second iteration's may retire more.
    margins = sorted(-count for count in retired)
    margins[:0] = [margin - len(steady) for margin in margins if margin - len(steady) < margins[0]]
    return all(bisect_left(margins, ages[load]) >= bisect_left(margins, age) for load, age in steady_ages.items())


def _retired_counts(geometry: Geometry, main: Body, max_count: int) -> Iterator[int]:
    """Per wait_gr, how many of its iteration's loads it is sure to retire. Below 0, earlier ones stay in flight."""
    earlier = 0
    for slot in main:
        flags, in_pre = wait_flags(geometry, slot), sum(load_count(geometry, node) for node in slot.pre)
        for in_slot, chain in [(0, slot.pre), *((in_pre, path) for path in slot.paths)]:
            for node in chain:
                in_slot += load_count(geometry, node)
                if node.kind is NodeKind.WAIT_GR:
                    yield earlier + in_slot - min(flags[node.number].issued(geometry, node, in_slot), max_count)
        earlier += sum(load_count(geometry, node) for node in slot.nodes())


def _loads(geometry: Geometry, nodes: Iterable[Node]) -> list[_Load]:
    return [
        (node.tensor, atom.tiles.start, atom.steps.start, part)
        for node in nodes
        if node.kind is NodeKind.GR
        for atom in geometry.tensors[node.tensor].load_atoms(node.tiles, node.steps)
        for part in range(geometry.loads_of(geometry.tensors[node.tensor], atom))
    ]
