"""The hazards of a CMS loop that lie in the order of its instructions alone, and that TensileLite does not check."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from synth.checker.verdict import Violation
from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.program import label
from synth.families.cms.schedule import CmsSchedule, Wait
from synth.families.cms.streams import KEYS, SIDES, StreamKind
from synth.families.cms.timeline import MFMA, Entry, executed_mfmas
from synth.loop.machine import Machine


def counter_width(schedule: CmsSchedule, machine: Machine) -> Iterator[Violation]:
    """A dscnt that is too large is emitted as the largest that fits, but a vlcnt is not."""
    limit = machine.loads.max_count
    for index, sync in enumerate(schedule.sync_code):
        if isinstance(sync, Wait) and sync.vlcnt > limit:
            message = f"SYNC[{index}] waits on vlcnt {sync.vlcnt}, but the counter holds at most {limit}. Use {limit}."
            yield Violation("counter-width", message, (f"SYNC[{index}]",))


def accumulator_order(schedule: CmsSchedule) -> Iterator[Violation]:
    if not schedule.mfma_reorder:
        return
    slots = defaultdict(list)
    for slot, mfma in enumerate(executed_mfmas(schedule)):
        slots[mfma.tile_a, mfma.tile_b].append(slot)
    for earlier, later in (pair for users in slots.values() for pair in pairwise(users)):
        if schedule.mfma_reorder[earlier] > schedule.mfma_reorder[later]:
            message = (
                f"mfmaReorder puts MFMA {earlier} before MFMA {later}, which adds to the same accumulator and "
                "comes first in the natural order. MFMAs on one accumulator keep their order: exchange the two."
            )
            yield Violation("accumulator-order", message, (f"{MFMA}[{earlier}]", f"{MFMA}[{later}]"))
            return


class PathHazards:
    """The rules on one code path whose streams are all complete."""

    def __init__(self, kernel: CmsKernel, timeline: Sequence[Entry]) -> None:
        self._kernel = kernel
        self._timeline = timeline
        self._time = {entry: time for time, entry in enumerate(timeline)}
        self._streams: dict[str, list[Entry]] = defaultdict(list)
        for entry in timeline:
            self._streams[entry.key].append(entry)

    def violations(self) -> Iterator[Violation]:
        yield from self._loads_do_not_interleave()
        yield from self._scc_groups_stay_whole()
        yield from self._loop_condition_comes_last()
        if self._kernel.dtl_plus_lds_buf:
            yield from self._rotations_serve_both_sides()
        else:
            yield from self._write_swaps_follow_m0()

    def suspicions(self) -> Iterator[Violation]:
        """Where a pack stream reads the previous iteration's staging set, we cannot be sure which registers of it."""
        if self._kernel.is_tf32 or self._kernel.use_plr_pack:
            return
        for side in SIDES:
            suffix = streams.next_suffix(self._kernel)
            rule = "A read may land in staging registers only after the packs of their previous contents"
            yield from self._ordered("register-overwrite", f"Pack{side}{suffix}", f"LR{side}{suffix}", rule)

    def _ordered(self, kind: str, first: str, second: str, rule: str) -> Iterator[Violation]:
        """All of one stream comes before all of another."""
        if self._streams[first] and self._streams[second]:
            yield from self._follows(kind, self._streams[second][0], self._streams[first][-1], rule)

    def _follows(self, kind: str, entry: Entry, earlier: Entry, rule: str) -> Iterator[Violation]:
        if self._time[entry] < self._time[earlier]:
            message = f"{label(entry)} comes before {label(earlier)}. {rule}: put {entry.place} after {earlier.place}."
            yield Violation(kind, message, (entry.place, earlier.place))

    def _loads_do_not_interleave(self) -> Iterator[Violation]:
        first, second = sorted(("GRA", "GRB"), key=lambda key: self._time[self._streams[key][0]])
        rule = "A stream's later m0 writes add to m0, so GRA and GRB must not interleave"
        yield from self._ordered("m0", first, second, rule)

    def _write_swaps_follow_m0(self) -> Iterator[Violation]:
        for side in SIDES:
            m0_write = self._streams[streams.load_key(self._kernel, side)][0]
            rule = f"That m0 write copies the write address of {side}, which the swap changes"
            yield from self._follows("write-swap", self._streams[f"LWS{side}"][0], m0_write, rule)

    def _rotations_serve_both_sides(self) -> Iterator[Violation]:
        rule = "With DtlPlusLdsBuf, LRSA and then LRSB rotate the read buffer between both sides' two read streams"
        suffix = streams.next_suffix(self._kernel)
        yield from self._ordered("read-swap", "LRSA", "LRSB", rule)
        for side in SIDES:
            yield from self._ordered("read-swap", f"LR{side}0", "LRSA", rule)
            yield from self._ordered("read-swap", "LRSB", f"LR{side}{suffix}", rule)
        for key in ("GRA", "GRB"):
            rule = "With DtlPlusLdsBuf, LWSA rotates the write buffer after both sides' loads"
            yield from self._ordered("write-swap", key, "LWSA", rule)

    def _writes_scc(self, entry: Entry) -> bool:
        kind = KEYS[entry.key].kind if entry.key in KEYS else None
        if kind is StreamKind.LOAD:
            return entry.index > 0 and entry.index % 2 == 0
        if kind is StreamKind.READ_SWAP:
            return len(self._streams[entry.key]) > 1
        return kind in (StreamKind.INCREMENT, StreamKind.WRITE_SWAP, StreamKind.COUNTER)

    def _scc_groups_stay_whole(self) -> Iterator[Violation]:
        for key in ("GRIncA", "GRIncB", "LRSA", "LWSA"):
            for group in streams.scc_groups(self._kernel, key):
                first, last = self._streams[key][group[0]], self._streams[key][group[-1]]
                between = self._timeline[self._time[first] : self._time[last]]
                if intruder := next((entry for entry in between if entry.key != key and self._writes_scc(entry)), None):
                    message = (
                        f"{label(intruder)} writes SCC between {label(first)} and {label(last)}, which pass a value "
                        "through it. Move it out of that group."
                    )
                    yield Violation("scc", message, (intruder.place, first.place, last.place))

    def _loop_condition_comes_last(self) -> Iterator[Violation]:
        writer = next(entry for entry in reversed(self._timeline) if entry.key != "LCC" and self._writes_scc(entry))
        rule = "The branch takes the loop condition from SCC, which that instruction overwrites"
        yield from self._follows("loop-condition", self._streams["LCC"][-1], writer, rule)
