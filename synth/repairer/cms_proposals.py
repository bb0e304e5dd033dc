"""The likely remedies for the faults of a complete CMS schedule."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import permutations, product

from synth.checker.verdict import Violation
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Nop, Wait
from synth.families.cms.streams import KEYS, StreamKind, loads_per_iteration
from synth.families.cms.timeline import MFMA
from synth.repairer import cms_editing as editing
from synth.repairer.cms_difference import COUNTERS
from synth.repairer.cms_editing import CODED, Row, entries_named, inserted, keys_named, path_named, rows_of, with_rows
from synth.repairer.edits import spliced

# Per kind of fault that a wait can mend, the counters that matter.
COUNTERS_OF = {
    **dict.fromkeys(("local-read", "pack", "read-before-use", "gr-not-too-early", "load-too-early"), ("dscnt",)),
    **dict.fromkeys(("gr-finish-before-lr", "load-not-landed"), ("vlcnt",)),
    "across-code-paths": ("dscnt", "vlcnt"),
}
_WITHOUT_BARRIER = ("local-read", "pack", "read-before-use")
# The faults that name the access to be awaited first, and what needs it second. The others have it the other way.
_SOURCE_FIRST = ("local-read", "gr-finish-before-lr")
# How many groups of faults get proposals at one step, and how far a whole stream is shifted on a guess.
_GROUPS, _SHIFTS = 2, (-1, 1, -2, 2, -3, 3)


def group_of(fault: Violation) -> Hashable:
    """Faults of one group tend to have one cure."""
    return fault.kind, path_named(fault), tuple(key for key in keys_named(fault) if key != "SYNC")


def proposals(schedule: CmsSchedule, faults: Sequence[Violation]) -> Iterator[CmsSchedule]:
    yield from _plain_corrections(schedule)
    groups: dict[Hashable, list[Violation]] = {}
    for fault in faults:
        groups.setdefault(group_of(fault), []).append(fault)
    # One new wait can serve faults on both counters.
    counters = [counter for fault in faults for counter in COUNTERS_OF.get(fault.kind, ())]
    for group in list(groups.values())[:_GROUPS]:
        for fault in dict.fromkeys((group[0], group[-1])):
            yield from _Remedies(schedule, fault).all(counters)


def settings(schedule: CmsSchedule) -> Iterator[CmsSchedule]:
    loads = loads_per_iteration(schedule.kernel)
    for shift in ("nglshift", "nllshift"):
        if getattr(schedule, shift) != loads:
            yield editing.with_values(schedule, **{shift: loads})
    if not schedule.nll_zero_dscnt:
        yield editing.with_values(schedule, nll_zero_dscnt=True)
    yield editing.with_other_load_order(schedule)


def _plain_corrections(schedule: CmsSchedule) -> Iterator[CmsSchedule]:
    yield from settings(schedule)
    for index, code in enumerate(schedule.sync_code):
        for counter in COUNTERS if isinstance(code, Wait) else ():
            if getattr(code, counter) < NO_WAIT:
                yield editing.with_code(schedule, index, **{counter: NO_WAIT if counter == "vscnt" else 0})


class _Remedies:
    def __init__(self, schedule: CmsSchedule, fault: Violation) -> None:
        self.schedule, self.fault, self.path = schedule, fault, path_named(fault)
        self.slots = schedule.slots(self.path)
        self.named = [(key, index) for key, index in entries_named(fault) if key == MFMA or key in self.slots]
        self.keys = [key for key in keys_named(fault) if key in self.slots]
        self.rows = rows_of(schedule)
        self.lists = len(schedule.opt_schedule.get("SYNC", ())) or 1
        kinds = {KEYS[key].kind for key in self.keys}
        self.counters = COUNTERS_OF.get(fault.kind, ()) if kinds & {StreamKind.READ, StreamKind.LOAD} else ()
        if StreamKind.INCREMENT in kinds:
            self.counters = ()

    def all(self, counters: Sequence[str]) -> Iterator[CmsSchedule]:
        schedule, kind = self.schedule, self.fault.kind
        if kind == "counter-width":
            yield editing.with_code(schedule, self.named[0][1], vlcnt=0)
        elif kind == "accumulator-order":
            order = list(schedule.mfma_reorder)
            (_, first), (_, second) = self.named
            order[first], order[second] = order[second], order[first]
            yield editing.with_values(schedule, mfma_reorder=tuple(order))
        else:
            if self.counters and self.named:
                yield from self._recounts()
                yield from self._fences(counters)
            if "too little gap" in self.fault.message:
                yield from self._padding()
            yield from self._moves()
            yield from self._key_orders()
            yield from self._whole_lists()

    def _slot(self, key: str, index: int) -> int:
        return index if key == MFMA else self.slots[key][index]

    def _row_slot(self, row: Row) -> int:
        return row.slots[self.path % self.lists]

    def _in_loop(self, slots: Sequence[int]) -> list[int]:
        return [slot for slot in dict.fromkeys(slots) if -1 <= slot < self.schedule.num_mfma]

    def _deadline(self) -> int:
        """The last slot that may hold a fence for this fault."""
        key, index = self.named[min(self.fault.kind in _SOURCE_FIRST, len(self.named) - 1)]
        return self._slot(key, index) - (key == MFMA)

    def _nearest(self, slot: int, kind: type, before: int, after: int) -> list[int]:
        """The indices of the last waits or barriers up to a slot, and of the first ones behind it, around the loop."""
        period = self.schedule.num_mfma + 1
        indices = [index for index, row in enumerate(self.rows) if isinstance(row.code, kind)]
        indices.sort(key=lambda index: ((slot - self._row_slot(self.rows[index])) % period, -index))
        return list(dict.fromkeys([*indices[:before], *indices[::-1][:after]]))

    def _recounts(self) -> Iterator[CmsSchedule]:
        waits = self._nearest(self._deadline(), Wait, len(self.rows), 0)
        for counter in self.counters:
            counting = [index for index in waits if getattr(self.rows[index].code, counter) != NO_WAIT]
            for index in dict.fromkeys([*waits[:2], *counting[:2]]):
                yield editing.with_code(self.schedule, index, **{counter: 0})

    def _fences(self, counters: Sequence[str]) -> Iterator[CmsSchedule]:
        """A new or moved wait, barrier, or pair of them."""
        deadline, rows = self._deadline(), self.rows
        needs_barrier = self.fault.kind not in _WITHOUT_BARRIER
        purpose = " and ".join(f"{key}[{index}]" for key, index in self.named[:2])
        wait = Wait.model_validate(dict.fromkeys(counters, 0) | {"comment": f"wait between {purpose}"})
        barrier = Barrier(comment=f"all waves meet between {purpose}")
        last_slots = self._in_loop([deadline, deadline - 1]) or [-1]
        for slot in last_slots:
            for codes in ((wait,), (barrier,), (wait, barrier)) if needs_barrier else ((wait,),):
                yield with_rows(self.schedule, inserted(rows, len(rows), *(self._row(slot, code) for code in codes)))
        for index in self._nearest(deadline, Barrier, 2, 0) if needs_barrier else ():
            yield with_rows(self.schedule, spliced(rows, index, index, Row(rows[index].slots, wait)))
        for index in (index for key, index in self.named if key == "SYNC" and needs_barrier):
            yield with_rows(self.schedule, spliced(rows, index + 1, index + 1, Row(rows[index].slots, barrier)))
        movable = self._nearest(deadline, Wait, 1, 1) + (self._nearest(deadline, Barrier, 1, 1) * needs_barrier)
        for index in dict.fromkeys([*movable, *(index for key, index in self.named if key == "SYNC")]):
            has_barrier = index + 1 < len(rows) and isinstance(rows[index + 1].code, Barrier)
            for slot in last_slots:
                for length in range(1, 2 + has_barrier):
                    yield from self._rows_moved(index, length, slot)

    def _row(self, slot: int, code: Wait | Barrier) -> Row:
        return Row((slot,) * self.lists, code)

    def _rows_moved(self, index: int, length: int, slot: int, key: str = "SYNC") -> Iterator[CmsSchedule]:
        """On this path alone and on all, and to either end of the rows that are in that slot."""
        rows = rows_of(self.schedule, key)
        rest, slots = spliced(rows, index, index + length), rows[index].slots
        which = self.path % len(slots)
        for target in (spliced(slots, which, which + 1, slot), (slot,) * len(slots)):
            moved = [Row(target, row.code) for row in rows[index : index + length]]
            for near in (0, len(rows)):
                yield with_rows(self.schedule, inserted(rest, near, *moved), key)

    def _padding(self) -> Iterator[CmsSchedule]:
        rows, lists = rows_of(self.schedule, "SNOP"), len(self.schedule.opt_schedule.get("SNOP", ())) or 1
        for wait_state in (1, 4):
            row = Row((self._slot(*self.named[0]),) * lists, Nop(wait_state=wait_state, comment="let the pack finish"))
            yield with_rows(self.schedule, inserted(rows, 0, row), "SNOP")

    def _moves(self) -> Iterator[CmsSchedule]:
        for key, index in self.named:
            if key == MFMA:
                continue
            own = self._slot(key, index)
            anchors = [self._slot(*other) for other in self.named if other != (key, index)]
            if not self.counters:
                # A rule of order names one entry of the other stream, but often holds for all of them.
                anchors += [end(self.slots[other]) for other in self.keys if other != key for end in (min, max)]
            elif key != "SYNC":
                fence = (
                    Wait if KEYS[key].kind is not StreamKind.LOAD and self.fault.kind in _WITHOUT_BARRIER else Barrier
                )
                anchors += [self._row_slot(self.rows[row]) for row in self._nearest(own, fence, 1, 1)]
            beside = self.slots[key][max(index - 1, 0) : index + 2]
            targets = [anchor + step for anchor in anchors for step in (0, -1, 1)] + [own - 1, own + 1, *beside]
            for slot in self._in_loop(targets):
                if key in CODED:
                    yield from self._rows_moved(index, 1, slot, key)
                if slot != own:
                    yield from self._pushes(key, index, slot)

    def _pushes(self, key: str, index: int, slot: int) -> Iterator[CmsSchedule]:
        """Moves an entry, with the neighbours that it would pass: on this path alone, then on all."""
        lists = self.schedule.opt_schedule[key]
        which = self.path % len(lists)
        later = slot > lists[which][index]

        def pushed(slots: Sequence[int]) -> list[int]:
            if later:
                return [*slots[:index], *(max(slot, old) for old in slots[index:])]
            return [*(min(slot, old) for old in slots[: index + 1]), *slots[index + 1 :]]

        if KEYS[key].kind is StreamKind.PACK:
            yield editing.with_slot(self.schedule, key, which, index, slot)
        else:
            for leaving in dict.fromkeys((index, 0 if later else len(lists[which]) - 1)):
                yield editing.with_slot_exchanged(self.schedule, key, which, leaving, slot)
        yield editing.with_list(self.schedule, key, which, pushed(lists[which]))
        yield editing.with_lists(self.schedule, key, map(pushed, lists))

    def _keys_involved(self) -> list[str]:
        """Those that the fault names, and SYNC if a wait could mend it."""
        return list(dict.fromkeys([*self.keys, *(["SYNC"] if self.counters and "SYNC" in self.slots else [])]))

    def _key_orders(self) -> Iterator[CmsSchedule]:
        for key, other in permutations(self._keys_involved(), 2):
            if set(self.slots[key]) & set(self.slots[other]):
                order = list(self.slots)
                yield editing.with_key_at(self.schedule, key, order.index(other))

    def _leaps(self, key: str) -> Iterator[int]:
        """The shifts that take a stream's named entry, or the whole stream, past the other named instructions."""
        own = [self._slot(*entry) for entry in self.named if entry[0] == key]
        for slot, other in product(own[:1], (entry for entry in self.named if entry[0] != key)):
            sign = 1 if (anchor := self._slot(*other)) > slot else -1
            for start in (slot, (min if sign > 0 else max)(self.slots[key])):
                yield from (anchor - start + sign * beyond for beyond in (0, 1, 3))

    def _whole_lists(self) -> Iterator[CmsSchedule]:
        """Shifts a stream, or makes it the same on every code path."""
        schedule = self.schedule
        for key in self._keys_involved():
            lists = schedule.opt_schedule[key]
            for slots in lists:
                yield editing.with_lists(schedule, key, [slots] * len(lists))
            for shift in dict.fromkeys([*_SHIFTS, *self._leaps(key)]):
                moved = [[min(max(slot + shift, -1), schedule.num_mfma - 1) for slot in slots] for slots in lists]
                yield editing.with_lists(schedule, key, moved)
