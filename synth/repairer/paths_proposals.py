"""The likely remedies for the faults of a main loop in the paths form."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product

from synth.checker.verdict import Violation
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.paths import Body, Node, NodeKind, transfer
from synth.repairer.paths_editing import (
    Spot,
    behind,
    chain_at,
    edited,
    end_of,
    gaps_of,
    moved,
    nodes_of,
    replaced,
)

_WAITS = {"load-not-landed": NodeKind.WAIT_GR, "load-too-early": NodeKind.WAIT_LR, "read-before-use": NodeKind.WAIT_LR}
_INCS = {NodeKind.LR: NodeKind.LR_INC, NodeKind.GR: NodeKind.GR_INC}
_SYNC = Node(NodeKind.SYNC)


class Remedies:
    def __init__(self, geometry: Geometry, main: Body) -> None:
        self.geometry, self.main = geometry, main
        self.nodes = nodes_of(main)
        self._spots = {main[spot.slot].place(node.number): spot for spot, node in self.nodes.items()}
        self._mfmas = {slot.place(0): index for index, slot in enumerate(main)}

    def likely(self, faults: Sequence[Violation]) -> Iterator[Body]:
        """For the first fault of each kind."""
        for kind, fault in {fault.kind: fault for fault in reversed(faults)}.items():
            named = self._named(fault)
            if kind == "slot-mismatch":
                yield self._with_the_configs_slots()
            elif kind in ("incomplete", "bad-node", "prefetch-depth"):
                yield from self._counted_incs()
                yield from self._missing_transfers()
                yield from self._relabelled(named)
            else:
                yield from self._fences(fault, named) if kind in _WAITS else self._exchanged_incs(named)
                yield from self._moves(named)

    def unlikely(self, faults: Sequence[Violation]) -> Iterator[Body]:
        """Single edits further from the faults."""
        blamed = Counter(spot for fault in faults for spot in self._named(fault)[:2])
        # A single move must mend every fault, so the node that most of them name goes first.
        named = [spot for spot, _ in blamed.most_common(3)]
        yield from (replaced(self.main, spot, Node(NodeKind.WAIT_GR)) for spot in self._of_kind(NodeKind.WAIT_GR))
        yield from self._relabelled(named)
        for spot, slot in product(named[:2], range(len(self.main))):
            yield from (moved(self.main, spot, gap) for gap in self._homes(self.nodes[spot], slot))
        for distance, spot in product(range(len(self.main)), named):
            for slot in dict.fromkeys((spot.slot + distance, spot.slot - distance)):
                if 0 <= slot < len(self.main):
                    yield from (moved(self.main, spot, gap) for gap in gaps_of(self.main, slot))
        yield from self._relabelled(self._of_kind(NodeKind.LR, NodeKind.GR))
        for slot in range(len(self.main)):
            for gap, kind in product(gaps_of(self.main, slot), (NodeKind.SYNC, NodeKind.WAIT_LR, NodeKind.WAIT_GR)):
                yield edited(self.main, (), gap, [Node(kind)])

    def _named(self, fault: Violation) -> list[Spot]:
        return [self._spots[place] for place in fault.places if place in self._spots]

    def _of_kind(self, *kinds: NodeKind, tensor: str | None = None) -> list[Spot]:
        return [spot for spot, node in self.nodes.items() if node.kind in kinds and tensor in (None, node.tensor)]

    def _last_before(self, target: Spot, kind: NodeKind, count: int) -> list[Spot]:
        """The latest nodes of a kind that come before a spot under every merge, around the loop."""

        def age(spot: Spot) -> tuple[int, bool, int]:
            is_before = spot < target and spot.chain in (0, target.chain)
            laps = (target.slot - spot.slot) % len(self.main) or (0 if is_before else len(self.main))
            return laps, spot.chain == 0, -spot.offset

        return sorted(self._of_kind(kind), key=age)[:count]

    def _fences(self, fault: Violation, named: Sequence[Spot]) -> Iterator[Body]:
        main, wait = self.main, Node(_WAITS[fault.kind])
        if fault.places[0] in self._mfmas:
            target = end_of(main, Spot(self._mfmas[fault.places[0]], 0, 0))
        elif named:
            target = named[0]
        else:
            return
        needs_sync = fault.kind != "read-before-use"
        syncs, waits = self._last_before(target, NodeKind.SYNC, 2), self._last_before(target, wait.kind, 2)
        if wait.kind is NodeKind.WAIT_GR:
            yield from (replaced(main, spot, wait) for spot in waits)
        for spot in dict.fromkeys([*waits[:1], *named[2:]]):
            if needs_sync:
                yield edited(main, (), behind(spot), [_SYNC])
                yield from (moved(main, sync, behind(spot)) for sync in self._last_before(spot, NodeKind.SYNC, 1))
            yield from (moved(main, spot, sync) for sync in syncs[:1])
        yield from (edited(main, (), spot, [wait]) for spot in syncs if needs_sync)
        previous = (target.slot - 1) % len(main)
        gaps = [target, target._replace(offset=0), end_of(main, Spot(target.slot, 0, 0))]
        gaps += [end_of(main, spot) for spot in named[1:2]]
        gaps += [end_of(main, Spot(previous, chain + 1, 0)) for chain in range(len(main[previous].paths))]
        for gap in dict.fromkeys(gaps):
            yield edited(main, (), gap, [wait])
            yield from (edited(main, (), gap, new) for new in ([_SYNC], [wait, _SYNC]) if needs_sync)

    def _moves(self, named: Sequence[Spot]) -> Iterator[Body]:
        """Each named node to the other's side, or to a neighbouring fence; alone, and with its incs or its path."""
        main = self.main
        for spot, other in permutations(named[:2], 2):
            chain = chain_at(main, spot)
            gaps = [other, behind(other), end_of(main, other), other._replace(offset=0)]
            yield from (moved(main, spot, gap) for gap in gaps)
            if spot.slot == other.slot and spot.chain != other.chain:
                for gap in gaps[2:]:
                    yield moved(main, spot._replace(offset=0), gap, len(chain))
                    yield moved(main, spot, gap, len(chain) - spot.offset)
        for spot in named[:2]:
            node = self.nodes[spot]
            landmarks = self._of_kind(NodeKind.SYNC) + self._of_kind(
                node.kind, _INCS.get(node.kind, node.kind), tensor=node.tensor
            )
            landmarks.sort(key=lambda mark: abs(mark.slot - spot.slot))
            for mark in [mark for mark in landmarks if mark != spot][:4]:
                yield moved(main, spot, behind(mark))
                yield moved(main, spot, mark)
            incs = self._of_kind(_INCS[node.kind], tensor=node.tensor) if node.kind in _INCS else []
            yield from (moved(main, spot, behind(mark)) for mark in [*self._twins(node)[:3], *incs])
            for slot in (slot for slot in (spot.slot + 1, spot.slot - 1) if 0 <= slot < len(main)):
                yield from (moved(main, spot, gap) for gap in self._homes(node, slot))
        if len(named) == 1:
            yield moved(main, named[0], Spot(named[0].slot, 0, 0))

    def _twins(self, node: Node) -> list[Spot]:
        """The other tensors' transfers of the same iteration and step."""
        return [
            spot
            for spot, other in self.nodes.items()
            if (other.kind, other.mt) == (node.kind, node.mt)
            and other.tensor != node.tensor
            and node.steps.start in other.steps
        ]

    def _homes(self, node: Node, slot: int) -> list[Spot]:
        """Where a node would go in another slot: around its like, or else at either end of the first path."""
        like = [spot for spot in self._of_kind(node.kind) if spot.slot == slot]
        first = like[0] if like else Spot(slot, 1, 0)
        return [first, end_of(self.main, first)]

    def _exchanged_incs(self, named: Sequence[Spot]) -> Iterator[Body]:
        """An inc of the offender's tensor, moved to each border between that tensor's slices."""
        for node in (self.nodes[spot] for spot in named[:1]):
            for inc in self._of_kind(_INCS[node.kind], tensor=node.tensor) if node.kind in _INCS else ():
                yield from (moved(self.main, inc, gap) for gap, _ in self._borders(node.kind, node.tensor))

    def _borders(self, kind: NodeKind, tensor: str) -> Iterator[tuple[Spot, int | None]]:
        """The gaps at which a tensor's transfers go on to another slice, each with the uid that an inc there has."""
        spots = self._of_kind(kind, tensor=tensor)
        for index, spot in enumerate(spots):
            last, this = self.nodes[spots[index - 1]], self.nodes[spot]
            if index == 0 or (last.mt, last.uid) != (this.mt, this.uid):
                uid = this.uid if kind is NodeKind.LR else last.uid
                yield from ((gap, uid) for gap in (spot, behind(spots[index - 1])))

    def _counted_incs(self) -> Iterator[Body]:
        counts = Counter((node.kind, node.tensor) for node in self.nodes.values())
        for (name, tensor), (kind, inc) in product(self.geometry.tensors.items(), _INCS.items()):
            surplus = counts[inc, name] - tensor.unroll
            if surplus % self.geometry.buffers if kind is NodeKind.LR else surplus:
                yield from (edited(self.main, [spot]) for spot in self._of_kind(inc, tensor=name) if surplus > 0)
                for gap, uid in self._borders(kind, name):
                    yield edited(self.main, (), gap, [Node(inc, name, uid=uid)])

    def _uncovered(self, kind: NodeKind, name: str, without: Spot | None = None) -> tuple[range, range] | None:
        """The steps and tiles of the smallest block that holds every cell that no transfer covers."""
        cells = set(product(range(self.geometry.steps), range(self.geometry.tensors[name].tiles)))
        for node in (self.nodes[spot] for spot in self._of_kind(kind, tensor=name) if spot != without):
            cells = {(step, tile) for step, tile in cells if step not in node.steps or tile not in node.tiles}
        spans = [range(min(axis), max(axis) + 1) for axis in zip(*cells, strict=True)]
        return (spans[0], spans[1]) if cells else None

    def _missing_transfers(self) -> Iterator[Body]:
        for (name, tensor), kind in product(self.geometry.tensors.items(), _INCS):
            if not (block := self._uncovered(kind, name)):
                continue
            for spot in self._of_kind(kind, tensor=name):
                if wider := self._uncovered(kind, name, spot):
                    yield replaced(self.main, spot, transfer(self.geometry, kind, tensor, self.nodes[spot].mt, *wider))
            gaps = [gap for spot in self._of_kind(kind) for gap in (spot, behind(spot))]
            gaps += [end_of(self.main, spot) for spot in self._of_kind(_INCS[kind], NodeKind.SYNC)]
            for mt, gap in product(sorted({self.nodes[spot].mt for spot in self._of_kind(kind)}), gaps):
                yield edited(self.main, (), gap, [transfer(self.geometry, kind, tensor, mt, *block)])

    def _relabelled(self, spots: Sequence[Spot]) -> Iterator[Body]:
        for spot in spots:
            node = self.nodes[spot]
            if node.kind in _INCS and (tensor := self.geometry.tensors.get(node.tensor)):
                own = node.steps, node.tiles
                for mt in range(self.geometry.pgr + 1):
                    block = (mt == node.mt and self._uncovered(node.kind, node.tensor, spot)) or own
                    yield replaced(self.main, spot, transfer(self.geometry, node.kind, tensor, mt, *block))
            elif node.counts:
                yield replaced(self.main, spot, Node(NodeKind.WAIT_GR))
            yield edited(self.main, [spot])

    def _with_the_configs_slots(self) -> Body:
        return tuple(
            replace(slot, **shape._asdict()) for slot, shape in zip(self.main, self.geometry.slots, strict=False)
        )
