"""The load waits of TensileLite's heuristic. Its oddities are kept, even those that race."""

from collections import Counter, defaultdict
from typing import NamedTuple

from synth.families.subtile.geometry import Geometry
from synth.families.subtile.paths import Node, wait_gr
from synth.families.subtile.placement import PerSlot, cells, chain_key


class _Issued(NamedTuple):
    slot: int
    load: Node


class _Waiter(NamedTuple):
    """A read, with the load that it needs and that load's time in slots."""

    slot: int
    read: Node
    source: _Issued
    time: int


class LoadWaits:
    """Which slots have a read that waits for a load, and the wait_gr that each prints."""

    def __init__(self, geometry: Geometry, reads: PerSlot, loads: PerSlot) -> None:
        self._geometry = geometry
        self._loads = loads
        self._stream = [
            _Issued(slot, load)
            for slot, nodes in enumerate(loads)
            for load in sorted(nodes, key=lambda load: (chain_key(load), -load.number))
        ]
        self._writers: dict[tuple[str, int, int], list[_Issued]] = defaultdict(list)
        for issued in self._stream:
            for cell in cells(issued.load.tensor, issued.load.tiles, issued.load.steps):
                self._writers[cell].append(issued)
        candidates = [self._with_source(slot, read) for slot, nodes in enumerate(reads) for read in nodes]
        self._waiters: dict[int, list[_Waiter]] = defaultdict(list)
        waiters = filter(self._waits_in_multi_du, candidates) if geometry.multi_du else self._scan(candidates)
        for waiter in waiters:
            self._waiters[waiter.slot].append(waiter)

    def has_waiter(self, slot: int) -> bool:
        return slot in self._waiters

    def wait(self, slot: int) -> Node | None:
        geometry, shape = self._geometry, self._geometry.slots[slot]
        if not self.has_waiter(slot):
            return None
        if not geometry.multi_du:
            counts = [self._count(waiter, waiter.source, waiter.time) for waiter in self._waiters[slot]]
            return wait_gr({name: min(count[name] for count in counts) for name in geometry.tensors})
        if shape.step and shape.partition < len(geometry.partitions) - 1:
            return None
        counts = [self._multi_du_count(waiter) for waiter in self._waiters[slot]]
        return wait_gr({name: min((c[name] for c in counts if c[name]), default=0) for name in geometry.tensors})

    def _with_source(self, slot: int, read: Node) -> _Waiter:
        def time(issued: _Issued) -> int:
            return issued.slot + (read.mt - issued.load.mt) * len(self._loads)

        writers = (issued for cell in cells(read.tensor, read.tiles, read.steps) for issued in self._writers[cell])
        source = max(writers, key=lambda issued: (time(issued), -issued.load.number))
        return _Waiter(slot, read, source, time(source))

    def _scan(self, candidates: list[_Waiter]) -> list[_Waiter]:
        """The reads whose source is younger than any that their tensor has waited for."""
        waiters = []
        for name in self._geometry.tensors:
            own = [candidate for candidate in candidates if candidate.read.tensor == name]
            mark = (max(candidate.time for candidate in own) - len(self._loads), 0)
            for candidate in own:
                slot, source = candidate.source
                peers = [load for load in self._loads[slot] if (load.tensor, load.mt) == (name, source.mt)]
                age = (candidate.time, sorted(peers, key=chain_key).index(source))
                if age > mark:
                    mark = age
                    waiters.append(candidate)
        return waiters

    def _waits_in_multi_du(self, candidate: _Waiter) -> bool:
        read = candidate.read
        if self._geometry.tensors[read.tensor].is_scale:
            return read.mt == 1
        return not (candidate.slot < self._geometry.steps and read.steps.start > 0 and read.uid == 0)

    def _atoms(self, load: Node) -> int:
        return len(self._geometry.tensors[load.tensor].load_atoms(load.tiles, load.steps))

    def _count(self, waiter: _Waiter, anchor: _Issued, time: int) -> Counter[str]:
        """The atoms issued after `anchor`, which runs at `time`, and before the waiter's slot."""
        geometry = self._geometry
        skips_scales = geometry.multi_du and geometry.slots[waiter.slot].step == 1
        counts: Counter[str] = Counter()
        index = self._stream.index(anchor)
        while True:
            index += 1
            laps, offset = divmod(index, len(self._stream))
            slot, load = self._stream[offset]
            if time - anchor.slot + laps * len(self._loads) + slot >= waiter.slot:
                return counts
            if not (skips_scales and geometry.tensors[load.tensor].is_scale):
                counts[load.tensor] += self._atoms(load)

    def _multi_du_count(self, waiter: _Waiter) -> Counter[str]:
        geometry, step = self._geometry, self._geometry.slots[waiter.slot].step
        if len(geometry.partitions) == 1:
            drains = step == 0 or (geometry.steps == 2 and min(t.tiles for t in geometry.tensors.values()) > 2)
            return Counter() if drains else self._count(waiter, waiter.source, waiter.time)
        if step == 1 and (previous := self._stand_in(waiter.slot - 1, waiter.read)):
            name = previous.load.tensor
            alone = sum(load.tensor == name for load in self._loads[previous.slot]) == 1
            return Counter({name: self._atoms(previous.load)} if alone and not geometry.tensors[name].is_scale else {})
        anchor = self._anchor(waiter, step)
        if anchor is None:
            return Counter()
        counts = self._count(waiter, anchor, anchor.slot)
        counts[anchor.load.tensor] = counts[anchor.load.tensor] or self._atoms(anchor.load)
        return counts

    def _anchor(self, waiter: _Waiter, step: int) -> _Issued | None:
        slot, read = waiter.slot, waiter.read
        if waiter.source.slot < slot:
            return waiter.source
        for issued in reversed(self._stream):
            if issued.slot < slot and (issued.load.tensor, issued.load.uid) == (read.tensor, read.uid):
                return issued
        return self._stand_in(slot - 1, read) or (self._stand_in(slot - step, read) if step else None)

    def _stand_in(self, slot: int, read: Node) -> _Issued | None:
        in_slot = [issued for issued in self._stream if issued.slot == slot]
        preferred = [issued for issued in in_slot if issued.load.tensor == read.tensor] or in_slot
        return preferred[-1] if preferred else None
