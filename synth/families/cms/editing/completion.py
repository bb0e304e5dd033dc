"""Corrections for a CMS schedule that does not place each instruction of its kernel once, in range and in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from synth.families.cms.editing.copies import (
    CODED,
    with_keys,
    with_list,
    with_lists,
    with_other_load_order,
    with_values,
)
from synth.families.cms.mfma_order import logical_mfmas
from synth.families.cms.schedule import Barrier, CmsSchedule, Nop, Wait
from synth.families.cms.streams import StreamKind, stream_lengths
from synth.families.editor import spliced


def completions(schedule: CmsSchedule) -> Iterator[CmsSchedule]:
    """Some ways to mend the first thing that is amiss."""
    kernel = schedule.kernel
    required = stream_lengths(kernel) | {key: len(getattr(schedule, code)) for key, code in CODED.items()}
    if schedule.num_mfma != kernel.num_mfma:
        yield with_values(schedule, num_mfma=kernel.num_mfma)
        return
    if schedule.mfma_reorder and schedule.mfma_reorder not in (orders := list(_mfma_orders(schedule))):
        yield from (with_values(schedule, mfma_reorder=order) for order in orders)
        return
    for key in schedule.opt_schedule | required:
        if key not in required and (key not in ("LWA", "LWB") or any(schedule.opt_schedule[key])):
            yield with_keys(schedule, (other for other in schedule.opt_schedule if other != key))
            return
        for which, slots in enumerate(schedule.opt_schedule.get(key) or [()]):
            if len(slots) != required.get(key, 0):
                yield from _resized(schedule, key, which, required[key])
                return
    for key, lists in schedule.opt_schedule.items():
        for which, slots in enumerate(lists):
            if options := _in_order(slots, schedule.num_mfma - 1, may_fall=key.startswith(StreamKind.PACK)):
                yield from (with_list(schedule, key, which, option) for option in options)
                return


def _mfma_orders(schedule: CmsSchedule) -> Iterator[tuple[int, ...]]:
    """Missing MFMAs take the places of repeated ones, and those of each accumulator come in their natural order."""
    mfmas = logical_mfmas(schedule.kernel)
    for step in (1, -1):
        given = schedule.mfma_reorder[::step]
        missing = sorted(set(range(len(mfmas))).difference(given), reverse=step > 0)
        order: dict[int, None] = {}
        for mfma in given:
            if 0 <= mfma < len(mfmas) and mfma not in order:
                order[mfma] = None
            elif missing:
                order[missing.pop()] = None
        turns = defaultdict(list)
        for index in reversed(range(len(mfmas))):
            turns[mfmas[index][:2]].append(index)
        yield tuple(turns[mfmas[index][:2]].pop() for index in [*order, *missing[::-1]][::step])


def _resized(schedule: CmsSchedule, key: str, which: int, length: int) -> Iterator[CmsSchedule]:
    lists = schedule.opt_schedule.get(key) or ((),)
    slots, surplus = lists[which], len(lists[which]) - length
    if key in ("GRA", "GRB"):
        yield with_other_load_order(schedule)
    if not any(lists):
        # Where its twin of the other side starts, then where any other stream starts or ends.
        twin = key.translate(str.maketrans("AB", "BA"))
        others = sorted(schedule.slots(0).items(), key=lambda stream: stream[0] != twin)
        ends = dict.fromkeys([*(slot for _, own in others for slot in (*own[:1], *own[-1:])), schedule.num_mfma - 1])
        yield from (with_lists(schedule, key, [[slot] * length] * len(lists)) for slot in ends)
        return
    for index in reversed(range(min(length + 1, len(slots)) or 1)):
        repeated = (slots[index : index + 1] or (-1,)) * -surplus
        yield with_list(schedule, key, which, spliced(slots, index, index + max(surplus, 0), *repeated))
    if key in CODED and surplus > 0 and len(set(map(len, lists))) == 1:
        code = getattr(schedule, CODED[key])
        for filler in (Barrier(), Wait(dscnt=0, vlcnt=0)) if key == "SYNC" else (Nop(),):
            for index in range(length + 1):
                yield with_values(schedule, **{CODED[key]: spliced(code, index, index, *[filler] * surplus)})


def _in_order(slots: Sequence[int], last: int, may_fall: bool) -> list[Sequence[int]]:
    """Nothing for a list that is in order. Else the first stray entry joins a neighbour, or all are put in order."""
    within = [min(max(slot, -1), last) for slot in slots]
    strays = [index for index, slot in enumerate(slots) if slot != within[index]][:1]
    falls = [index for index in range(1, len(slots)) if slots[index] < slots[index - 1] and not may_fall]
    strays = strays or [index for fall in falls[:1] for index in (fall, fall - 1)]
    bounds = (-1, *within, last)
    options = [spliced(slots, index, index + 1, slot) for index in strays for slot in bounds[index : index + 3 : 2]]
    whole = within if may_fall else sorted(within)
    return [*(one for one in options if may_fall or list(one) == sorted(one)), whole] if strays else []
