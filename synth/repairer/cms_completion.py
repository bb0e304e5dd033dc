"""Remedies for a CMS schedule that does not place each instruction of its kernel once."""

from collections.abc import Iterator, Sequence

from synth.families.cms.schedule import Barrier, CmsSchedule, Nop, Wait
from synth.families.cms.streams import KEYS, StreamKind, stream_lengths
from synth.repairer.cms_editing import (
    CODED,
    has_rows,
    with_list,
    with_lists,
    with_other_load_order,
    with_values,
)
from synth.repairer.edits import spliced

# A schedule with one of these cannot be run, so its races are unknown.
INCOMPLETE = ("incomplete", "omitted-stream", "instruction-count", "slot-range")


def completions(schedule: CmsSchedule) -> Iterator[CmsSchedule]:
    """Each way to mend the first thing that is incomplete."""
    kernel = schedule.kernel
    if schedule.num_mfma != kernel.num_mfma:
        yield with_values(schedule, num_mfma=kernel.num_mfma)
    elif schedule.mfma_reorder and sorted(schedule.mfma_reorder) != list(range(kernel.num_mfma)):
        yield from (with_values(schedule, mfma_reorder=order) for order in _permutations(schedule))
    elif key := next(_misfits(schedule), None):
        if key in ("GRA", "GRB"):
            yield with_other_load_order(schedule)
        yield from _resized(schedule, key)
    else:
        yield from _within_range(schedule)


def runnable(schedule: CmsSchedule) -> CmsSchedule:
    """A complete schedule like this one, with ordered lists. It need not be valid."""
    if set(_misfits(with_other_load_order(schedule))) < set(_misfits(schedule)):
        schedule = with_other_load_order(schedule)
    while fuller := next((one for one in completions(schedule) if one.kernel == schedule.kernel), None):
        schedule = fuller
    for key, lists in schedule.opt_schedule.items():
        if key in KEYS and KEYS[key].kind not in (StreamKind.READ, StreamKind.PACK, StreamKind.SYNC, StreamKind.NOP):
            schedule = with_lists(schedule, key, map(sorted, lists))
    return schedule


def _required(schedule: CmsSchedule) -> dict[str, int]:
    return stream_lengths(schedule.kernel) | {key: len(getattr(schedule, code)) for key, code in CODED.items()}


def _misfits(schedule: CmsSchedule) -> Iterator[str]:
    """The keys that are missing, of another length than the kernel's stream, or of no stream at all."""
    required = _required(schedule)
    for key in schedule.opt_schedule | required:
        lists = schedule.opt_schedule.get(key) or [()]
        is_foreign = key not in required and key not in ("LWA", "LWB")
        if is_foreign or any(len(slots) != required.get(key, 0) for slots in lists):
            yield key


def _permutations(schedule: CmsSchedule) -> Iterator[tuple[int, ...]]:
    """The missing MFMAs take the places of repeated ones: once keeping the first of each, once the last."""
    count = schedule.num_mfma
    for step in (1, -1):
        order = schedule.mfma_reorder[::step]
        missing = [mfma for mfma in range(count)[::step] if mfma not in order]
        mended = []
        for index, mfma in enumerate(order):
            if 0 <= mfma < count and mfma not in order[:index]:
                mended.append(mfma)
            elif missing:
                mended.append(missing.pop(0))
        yield (*mended, *missing)[::step]


def _resized(schedule: CmsSchedule, key: str) -> Iterator[CmsSchedule]:
    length, lists = _required(schedule).get(key), schedule.opt_schedule.get(key, ())
    if length is None:
        yield with_values(schedule, opt_schedule={k: v for k, v in schedule.opt_schedule.items() if k != key})
        return
    if not any(lists):
        for slot in _likely_slots(schedule, key):
            yield with_lists(schedule, key, [[slot] * length] * max(1, len(lists)))
        return
    which = next(which for which, slots in enumerate(lists) if len(slots) != length)
    options = _stretched(lists[which], length)
    if key in CODED and len(lists[which]) == length - 1:
        slots = (-1, *lists[which], schedule.num_mfma - 1)
        options += [spliced(lists[which], i, i, (slots[i] + slots[i + 1]) // 2) for i in range(length)]
    yield from (with_list(schedule, key, which, slots) for slots in options)
    if key in CODED:
        yield from (one for one in _recoded(schedule, key, len(lists[which])) if has_rows(one, key))


def _likely_slots(schedule: CmsSchedule, key: str) -> list[int]:
    """For a stream that is missing: where its twin of the other side starts, then where any other starts or ends."""
    twin = key.translate(str.maketrans("AB", "BA"))
    streams = sorted(schedule.slots(0).items(), key=lambda stream: stream[0] != twin)
    ends = [slot for _, slots in streams for slot in (*slots[:1], *slots[-1:])]
    return list(dict.fromkeys([*ends, schedule.num_mfma - 1]))


def _stretched(slots: Sequence[int], length: int) -> list[tuple[int, ...]]:
    """With a run of entries dropped, or with one entry repeated."""
    if len(slots) > length:
        return [spliced(slots, index, index + len(slots) - length) for index in range(length, -1, -1)]
    more = length - len(slots)
    return [spliced(slots, index, index, *[slots[index]] * more) for index in range(len(slots))] or [(-1,) * more]


def _recoded(schedule: CmsSchedule, key: str, length: int) -> Iterator[CmsSchedule]:
    code = getattr(schedule, CODED[key])
    surplus = len(code) - length
    fillers = [Wait(dscnt=0, vlcnt=0), Barrier()] if key == "SYNC" else [Nop()]
    for index in range(min(length, len(code)) + 1):
        for filler in fillers[: 1 if surplus > 0 else None]:
            changed = spliced(code, index, index + max(surplus, 0), *[filler] * -surplus)
            yield with_values(schedule, **{CODED[key]: changed})


def _within_range(schedule: CmsSchedule) -> Iterator[CmsSchedule]:
    """The first list with a slot outside the loop: that entry joins a neighbour, or all such go to the loop's edge."""
    last = schedule.num_mfma - 1
    for key, lists in schedule.opt_schedule.items():
        for which, slots in enumerate(lists):
            if outside := [index for index, slot in enumerate(slots) if not -1 <= slot <= last]:
                index = outside[0]
                for slot in (*slots[index - 1 : index], *slots[index + 1 : index + 2]):
                    if -1 <= slot <= last:
                        yield with_list(schedule, key, which, spliced(slots, index, index + 1, slot))
                yield with_list(schedule, key, which, [min(max(slot, -1), last) for slot in slots])
                return
