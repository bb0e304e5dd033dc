"""The validator's own clock, which times the gaps after TF32 packs. It is not the clock that reports cycles."""

from synth.families.cms.streams import KEYS, PACK_MFMA_ENTRIES, SIDES, StreamKind
from synth.families.cms.validator.pack_rules import swap_count
from synth.families.cms.validator.unrolled import COPIES, Unrolled

# For a regular MFMA and a small one: how long it holds the pipe, and within how long one of the other kind stalls.
_REGULAR, _SMALL = (4, 5), (2, 3)


def start_times(loop: Unrolled) -> dict[int, int]:
    """The quad-cycle at which each position starts."""
    regular = [
        position
        for copy in range(COPIES)
        for position in range(copy * loop.span + loop.stride, (copy + 1) * loop.span, loop.stride)
    ]
    mfmas = dict.fromkeys(regular, _REGULAR) | dict.fromkeys(_small_mfmas(loop), _SMALL)
    idling = {
        position: nop.wait_state
        for copy in range(COPIES)
        for position, nop in zip(loop.in_copy("SNOP", copy), loop.schedule.snop_code, strict=False)
    }
    order = regular
    for key in loop.streams:
        order += loop.everywhere(key)
    order.sort()
    starts = {}
    now = free = settled = 0
    previous = None
    for position in order:
        if position in mfmas:
            kind = mfmas[position]
            if now < free:
                now = free
            if kind is not previous and now < settled:
                now += 1
            previous, free, settled = kind, now + kind[0], now + kind[1]
        starts[position] = now
        now += 1 + idling[position] if position in idling else 1
    return starts


def _small_mfmas(loop: Unrolled) -> list[int]:
    found: list[int] = []
    for key in loop.streams:
        if KEYS[key].kind is StreamKind.PACK and loop.traits.pack_mfmas:
            swaps = swap_count(loop.traits.swap_widths[SIDES.index(KEYS[key].side)])
            first_copy = [
                position for entry in PACK_MFMA_ENTRIES for position in loop.streams[key][swaps + entry :: 10]
            ]
            found += [copy * loop.span + position for copy in range(loop.copies(key)) for position in first_copy]
    return found
