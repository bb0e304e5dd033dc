"""The loop body laid out four times: two main iterations, the NGL and the NLL.

An instruction is a position, an integer that grows with time and from which its copy, slot, key and index follow.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from synth.checker.program import MAIN
from synth.families.cms.schedule import NO_WAIT, Wait
from synth.families.cms.streams import KEYS, StreamKind
from synth.families.cms.validator.lists import Slots
from synth.families.cms.validator.subject import Abort, Objection, Subject

COPIES = 4
NGL, NLL = 2, 3
NEVER = 1 << 62
NEVER_SLOT = 9999


class Unrolled:
    """One code path. `streams[key]` holds the positions in the first copy; add `span` for each later one."""

    def __init__(self, subject: Subject, slots: Slots) -> None:
        self.schedule, self.traits = subject.schedule, subject.traits
        _require_supported(subject, slots)
        # Within a slot the MFMA has rank 0, and every entry of every key a rank of its own.
        self.stride = 1 + sum(map(len, slots.values()))
        self.span = (self.schedule.num_mfma + 1) * self.stride
        self._keys = ["MFMA"]
        self._first_ranks = [0]
        self.streams: dict[str, list[int]] = {}
        rank = 1
        for key, entries in slots.items():
            self._keys.append(key)
            self._first_ranks.append(rank)
            self._add_stream(key, entries, rank)
            rank += len(entries)
        syncs = sorted(zip(self.streams.get("SYNC", ()), self.schedule.sync_code, strict=False))
        self.waits = [(position, sync) for position, sync in syncs if isinstance(sync, Wait)]
        barriers = [position for position, sync in syncs if not isinstance(sync, Wait)]
        self.barriers = [copy * self.span + position for copy in range(COPIES) for position in barriers]
        self._shifts = 0, 0, self.schedule.nglshift, self.schedule.nllshift
        self._counts = {StreamKind.READ: list(self._read_counts()), StreamKind.LOAD: list(self._load_counts())}
        self._queues = {kind: self._queue(kind) for kind in self._counts}
        # The position of the wait that retires each read and load.
        self.done = self._retired(StreamKind.READ) | self._retired(StreamKind.LOAD)

    def _add_stream(self, key: str, entries: tuple[int, ...], first_rank: int) -> None:
        kind, _, suffix = KEYS.get(key, (None, "", None))
        if (
            kind
            not in (
                StreamKind.READ,
                StreamKind.PACK,
                StreamKind.LOAD,
                StreamKind.INCREMENT,
                StreamKind.SYNC,
                StreamKind.NOP,
            )
            or suffix == 2
        ):
            return
        stride = self.stride
        positions = [slot * stride + rank for rank, slot in enumerate(entries, first_rank + stride)]
        if kind is StreamKind.LOAD:
            if len(entries) % 2:
                raise Abort(f"{key} has {len(entries)} entries, but must pair each load with an m0 write")
            positions = positions[1::2]
        elif kind in (StreamKind.SYNC, StreamKind.NOP):
            del positions[len(self.schedule.sync_code if kind is StreamKind.SYNC else self.schedule.snop_code) :]
        if positions and not 0 <= min(positions) <= max(positions) < self.span:
            raise Abort(f"{key} has a slot outside -1 to {self.schedule.num_mfma - 1}")
        self.streams[key] = positions

    def copies(self, key: str) -> int:
        """How many copies, from the first, hold a stream."""
        kind, _, suffix = KEYS[key]
        if kind in (StreamKind.LOAD, StreamKind.INCREMENT):
            return NGL
        return NLL if suffix and (kind is StreamKind.READ or self.traits.early_packs) else COPIES

    def in_copy(self, key: str, copy: int) -> list[int]:
        """A stream's positions in one copy, by index."""
        if key not in self.streams or copy >= self.copies(key):
            return []
        offset = copy * self.span
        return [offset + position for position in self.streams[key]]

    def everywhere(self, key: str) -> list[int]:
        offsets = range(0, self.copies(key) * self.span, self.span)
        return [offset + position for offset in offsets for position in self.streams[key]]

    def _read_counts(self) -> Iterator[tuple[int, int]]:
        for copy in range(COPIES):
            drained = copy == NLL and self.schedule.nll_zero_dscnt
            for position, wait in self.waits:
                if wait.dscnt != NO_WAIT:
                    yield copy * self.span + position, 0 if drained else max(0, wait.dscnt)

    def _load_counts(self) -> Iterator[tuple[int, int]]:
        for copy, shift in enumerate(self._shifts):
            for position, wait in self.waits:
                if wait.vlcnt == NO_WAIT:
                    continue
                if shift is None:
                    raise Abort("a wait has a vlcnt, so nglshift and nllshift must be given")
                yield copy * self.span + position, max(0, wait.vlcnt - shift)

    def _queue(self, kind: StreamKind) -> list[int]:
        return sorted(position for key in self.streams if KEYS[key].kind is kind for position in self.everywhere(key))

    def _retired(self, kind: StreamKind) -> dict[int, int]:
        queue = self._queues[kind]
        done: list[int] = []
        for position, count in self._counts[kind]:
            done += [position] * (bisect_left(queue, position) - count - len(done))
        done += [NEVER] * (len(queue) - len(done))
        return dict(zip(queue, done, strict=True))

    def mfma(self, index: int) -> int:
        """The position of an MFMA, counted from the start of the first copy."""
        copy, slot = divmod(index, self.schedule.num_mfma)
        if copy >= COPIES:
            raise Abort("an instruction's consumer lies beyond the last MFMA of the NLL")
        return copy * self.span + (slot + 1) * self.stride

    def next_barrier(self, position: int) -> int:
        index = bisect_right(self.barriers, position)
        return self.barriers[index] if index < len(self.barriers) else NEVER

    def slot(self, position: int) -> int:
        return NEVER_SLOT if position == NEVER else position % self.span // self.stride - 1

    def key(self, position: int) -> str:
        return self._keys[bisect_right(self._first_ranks, position % self.stride) - 1]

    def place(self, position: int) -> str:
        rank = position % self.stride
        stream = bisect_right(self._first_ranks, rank) - 1
        return f"{self._keys[stream]}[{rank - self._first_ranks[stream] if rank else self.slot(position)}]"

    def next_iteration(self, later: int, position: int) -> str:
        return " (of next iteration)" if later // self.span > position // self.span else ""

    def last_barrier(self, position: int) -> int:
        index = bisect_left(self.barriers, position)
        return self.barriers[index - 1] if index else -1

    def objection(self, text: str, offender: int, *others: int, due: tuple[int, int] | None = None) -> Objection:
        """`due` is a read or load that is not retired in time, and the position by which it must be."""
        body = {NGL: "NGL", NLL: "NLL"}.get(offender // self.span)
        places = tuple(self.place(position) for position in (offender, *others) if position != NEVER)
        text = f"Loop {body}: {text}" if body else text
        return Objection(offender, text, places, body or MAIN, self.slot(offender), due and self._recount(*due))

    def _recount(self, access: int, deadline: int) -> tuple[str, str, int] | None:
        if (kind := KEYS[self.key(access)].kind) not in self._queues:
            return None
        queue, counts = self._queues[kind], self._counts[kind]
        index = bisect_left(counts, (deadline,))
        if not index or (wait := counts[index - 1][0]) < access:
            return None
        younger = bisect_left(queue, wait) - bisect_right(queue, access)
        if kind is StreamKind.READ:
            return self.place(wait), "dscnt", younger
        return self.place(wait), "vlcnt", younger + (self._shifts[wait // self.span] or 0)

    def invalid_waits(self) -> Iterator[Objection]:
        for position, wait in self.waits:
            if min(wait.dscnt, wait.vscnt) < NO_WAIT:
                slot, loads = self.slot(position), 0 if wait.vlcnt < NO_WAIT else wait.vlcnt
                counts = f"dscnt={wait.dscnt}, vlcnt={loads}, vscnt={wait.vscnt}"
                yield self.objection(f"SWait at index {slot} is invalid: {counts}, issued_at={slot}.", position)


def _require_supported(subject: Subject, slots: Slots) -> None:
    traits = subject.traits
    if not traits.direct_to_lds or traits.local_split_u != 1:
        raise Abort("only kernels with DirectToLds and LocalSplitU 1 can be validated")
    if subject.foreign_sync is not None:
        raise Abort(f"syncCode may hold only SWaitCnt and SBarrier, not {subject.foreign_sync[:40]!r}")
    if ("LRA1" in slots or "LRB1" in slots) and ("LRA3" in slots or "LRB3" in slots):
        raise Abort("the schedule has both an LR1 and an LR3 key")
    limit = 3 if traits.sub_iterations else (2 if traits.k_steps == 1 else traits.k_steps) - 1
    for key in slots:
        if key in KEYS and (suffix := KEYS[key].suffix) is not None and suffix > limit:
            raise Abort(f"the suffix of {key} is above this kernel's limit of {limit}")
