"""What a fault of a main loop in the paths form calls for: a missing node, another label, or a move."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product, zip_longest

from synth.checker.verdict import Violation
from synth.families.editor import INCOMPLETE
from synth.families.subtile.editing.copies import Spot, behind, chains_of, edited, end_of, moved, replaced, spots_of
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.paths import MFMA_NODE, Body, Node, NodeKind, transfer
from synth.families.subtile.recounts import counting_back

_WAITS = {"load-not-landed": NodeKind.WAIT_GR, "load-too-early": NodeKind.WAIT_LR, "read-before-use": NodeKind.WAIT_LR}
_INCS = {NodeKind.LR: NodeKind.LR_INC, NodeKind.GR: NodeKind.GR_INC}
_SYNC = Node(NodeKind.SYNC)


class Corrections:
    def __init__(self, geometry: Geometry, main: Body, most_loads: int) -> None:
        self.geometry, self.main, self._most_loads = geometry, main, most_loads
        self.nodes = spots_of(main)
        self._spots = {main[spot.slot].place(node.number): spot for spot, node in self.nodes.items()}
        self._mfmas = {slot.place(MFMA_NODE): end_of(main, Spot(index, 0, 0)) for index, slot in enumerate(main)}

    def of(self, faults: Sequence[Violation]) -> Iterator[Body]:
        if any(fault.kind == "slot-mismatch" for fault in faults):
            pairs = zip(self.main, self.geometry.slots, strict=False)
            yield tuple(replace(slot, **shape._asdict()) for slot, shape in pairs)
            return
        # A single change must mend every fault, so the nodes that most of them name go first.
        blamed = Counter(self._spots[place] for fault in faults for place in fault.places[:2] if place in self._spots)
        suspects = [spot for spot, _ in blamed.most_common(2)]
        if any(fault.kind in (*INCOMPLETE, "prefetch-depth") for fault in faults):
            yield from self._counted_incs()
            yield from self._relabelled(suspects)
            yield from self._missing_transfers()
            return
        targets = self._spots | self._mfmas
        needs = [
            (targets[each.places[0]], each) for each in faults if each.kind in _WAITS and each.places[0] in targets
        ]
        firsts = {fault.kind: (target, fault) for target, fault in reversed(needs)}
        kinds = [self._fences(fault, target) for target, fault in firsts.values()]
        for spot in suspects:
            # A read belongs in the slot before the first MFMAs that miss it.
            missed = (each.places[0] for each in faults if each.places[1:] and self._spots.get(each.places[1]) == spot)
            home = min((self._mfmas[place].slot - 1 for place in missed if place in self._mfmas), default=spot.slot)
            kinds.append(self._moves(spot, [other for other in blamed if other != spot][:2], home % len(self.main)))
        # The kinds take turns, since a large loop leaves time for only a few attempts.
        yield from filter(None, chain.from_iterable(zip_longest(*kinds, self._relabelled(suspects))))

    def _of_kind(self, *kinds: NodeKind, tensor: str | None = None) -> list[Spot]:
        return [spot for spot, node in self.nodes.items() if node.kind in kinds and tensor in (None, node.tensor)]

    def _last_before(self, target: Spot, kind: NodeKind) -> list[Spot]:
        """The latest node of a kind that comes before a spot under every merge, around the loop."""

        def age(spot: Spot) -> tuple[int, bool, int]:
            is_before = spot < target and spot.chain in (0, target.chain)
            laps = (target.slot - spot.slot) % len(self.main) or (0 if is_before else len(self.main))
            return laps, spot.chain == 0, -spot.offset

        return sorted(self._of_kind(kind), key=age)[:1]

    def _fences(self, fault: Violation, target: Spot) -> Iterator[Body]:
        main, kind, needs_sync = self.main, _WAITS[fault.kind], fault.kind != "read-before-use"

        def waits(gap: Spot) -> list[Node]:
            if kind is NodeKind.WAIT_LR or self.geometry.drains_at_every_wait:
                return [Node(kind)]
            return [counting_back(self.geometry, main, gap.slot, self._most_loads), Node(kind)]

        syncs = self._last_before(target, NodeKind.SYNC) if needs_sync else []
        for spot in self._last_before(target, kind) if needs_sync else ():
            yield from (moved(main, spot, sync) for sync in syncs)
            yield edited(main, (), behind(spot), [_SYNC])
        yield from (edited(main, (), sync, [wait]) for sync in syncs for wait in waits(sync))
        previous = (target.slot - 1) % len(main)
        gaps = [target, target._replace(offset=0), end_of(main, Spot(target.slot, 0, 0))]
        gaps += [end_of(main, Spot(previous, path + 1, 0)) for path in range(len(main[previous].paths))]
        for gap in dict.fromkeys(gaps):
            fences = [[_SYNC], *([wait, _SYNC] for wait in waits(gap))] if needs_sync else [waits(gap)]
            yield from (edited(main, (), gap, fence) for fence in fences)

    def _moves(self, spot: Spot, others: Sequence[Spot], home: int) -> Iterator[Body]:
        """Beside the nodes that it races with, then beside its like and the syncs, the nearest to `home` first."""
        node = self.nodes[spot]
        marks = self._of_kind(node.kind, NodeKind.SYNC) + self._of_kind(*_INCS, *_INCS.values(), tensor=node.tensor)
        marks.sort(key=lambda mark: (self.nodes[mark].mt != node.mt, abs(mark.slot - home)))
        gaps = [gap for mark in (*others, *marks) if mark != spot for gap in (behind(mark), mark)]
        gaps += [Spot(index, len(chains_of(slot)) - 1, 0) for index, slot in enumerate(self.main)]
        return (moved(self.main, spot, gap) for gap in dict.fromkeys(gaps))

    def _counted_incs(self) -> Iterator[Body]:
        """An inc goes where a tensor's transfers go on to another slice."""
        for (name, tensor), (kind, inc) in product(self.geometry.tensors.items(), _INCS.items()):
            incs, spots = self._of_kind(inc, tensor=name), self._of_kind(kind, tensor=name)
            surplus = len(incs) - tensor.unroll
            if surplus % self.geometry.buffers if kind is NodeKind.LR else surplus:
                yield from (edited(self.main, [spot]) for spot in incs if surplus > 0)
                for index, spot in enumerate(spots):
                    last, this = self.nodes[spots[index - 1]], self.nodes[spot]
                    if index == 0 or (last.mt, last.uid) != (this.mt, this.uid):
                        node = Node(inc, name, uid=this.uid if kind is NodeKind.LR else last.uid)
                        yield from (edited(self.main, (), gap, [node]) for gap in (spot, behind(spots[index - 1])))

    def _uncovered(self, kind: NodeKind, name: str, without: Spot | None = None) -> tuple[range, range] | None:
        """The steps and tiles of the smallest block that holds every cell that no transfer covers."""
        cells = set(product(range(self.geometry.steps), range(self.geometry.tensors[name].tiles)))
        for node in (self.nodes[spot] for spot in self._of_kind(kind, tensor=name) if spot != without):
            cells = {(step, tile) for step, tile in cells if step not in node.steps or tile not in node.tiles}
        spans = [range(min(axis), max(axis) + 1) for axis in zip(*cells, strict=True)]
        return (spans[0], spans[1]) if cells else None

    def _missing_transfers(self) -> Iterator[Body]:
        for (name, tensor), kind in product(self.geometry.tensors.items(), _INCS):
            if block := self._uncovered(kind, name):
                yield from self._relabelled(self._of_kind(kind, tensor=name))
                marks = [(spot, self.nodes[spot].mt) for spot in self._of_kind(kind)]
                marks += product(self._of_kind(_INCS[kind], tensor=name), dict.fromkeys(mt for _, mt in marks))
                for spot, mt in marks:
                    node = transfer(self.geometry, kind, tensor, mt, *block)
                    yield from (edited(self.main, (), gap, [node]) for gap in (behind(spot), spot))

    def _relabelled(self, spots: Sequence[Spot]) -> Iterator[Body]:
        """A transfer takes the cells that are left to it, or another iteration. Anything else is dropped."""
        for spot in spots:
            node = self.nodes[spot]
            if node.kind in _INCS and (tensor := self.geometry.tensors.get(node.tensor)):
                for mt in range(self.geometry.pgr + 1):
                    block = (mt == node.mt and self._uncovered(node.kind, node.tensor, spot)) or (
                        node.steps,
                        node.tiles,
                    )
                    yield replaced(self.main, spot, transfer(self.geometry, node.kind, tensor, mt, *block))
            else:
                yield replaced(self.main, spot, Node(node.kind)) if node.counts else edited(self.main, [spot])
