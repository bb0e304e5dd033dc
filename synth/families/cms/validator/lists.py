"""Passes 1 to 3, which read the lists of slots and need no timeline."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.validator.subject import Abort, Objection, Subject

Slots = Mapping[str, tuple[int, ...]]


def instruction_counts(subject: Subject, slots: Slots, exact: bool) -> Iterator[Objection]:
    if subject.kernel is None:
        return
    coded = {"SYNC": len(subject.schedule.sync_code), "SNOP": len(subject.schedule.snop_code)}
    candidates = [lengths | coded for lengths in _generated_lengths(subject.kernel)[: 1 if exact else None]]
    lengths = {key: len(entries) for key, entries in slots.items()}
    required = min(candidates, key=lambda candidate: len(lengths.items() - candidate.items()))
    for key, length in lengths.items():
        if key not in streams.KEYS:
            raise Abort(f"{key[:40]!r} is no stream of a kernel")
        if length != (expected := required.get(key, 0)):
            yield Objection(0, f"{key} has {length} instructions, but {expected} instructions are required.", ())


@lru_cache(maxsize=256)
def _generated_lengths(kernel: CmsKernel) -> tuple[dict[str, int], ...]:
    """The kernel's stream lengths, then those with SwapGlobalReadOrder or DtlPlusLdsBuf the other way.

    TensileLite's validator is handed its counts and never derives them, so neither switch changes its pass 1.
    """
    own = streams.stream_lengths(kernel)
    swapped = own | {"GRA": own["GRB"], "GRB": own["GRA"]}
    other_swaps = streams.swap_lengths(not kernel.dtl_plus_lds_buf)
    return own, swapped, own | other_swaps, swapped | other_swaps


def ascending_order(slots: Slots) -> Iterator[Objection]:
    for key, entries in slots.items():
        if key.startswith("Pack") or list(entries) == sorted(entries):
            continue
        i = next(i for i in range(1, len(entries)) if entries[i] < entries[i - 1])
        text = (
            f"Non-descending-order rule failed, schedule key '{key}', sequence {list(entries)}: "
            f"value {entries[i]} at index {i} is less than {entries[i - 1]} at index {i - 1}."
        )
        yield Objection(0, text, (f"{key}[{i}]", f"{key}[{i - 1}]"))


def scc_overlap(subject: Subject, slots: Slots) -> Iterator[Objection]:
    increments = ("GRIncA", "GRIncB")
    if not all(key in slots for key in increments):
        return
    groups = streams.increment_groups(subject.traits.long_increments)
    for key in increments:
        if len(slots[key]) != groups[-1].stop:
            raise Abort(f"{key} has {len(slots[key])} instructions, and its SCC groups need {groups[-1].stop}")
    yield from _intrusions(slots, "GRIncA", groups, ["GRIncB"])
    intruders = ["LWSA", "LWSB", "GRA", "GRB"] if subject.traits.direct_to_lds else ["LWSA", "LWSB"]
    for key in increments:
        yield from _intrusions(slots, key, groups, [intruder for intruder in intruders if intruder in slots])


def _intrusions(slots: Slots, key: str, groups: list[range], intruders: list[str]) -> Iterator[Objection]:
    spans = [(slots[key][group[0]], slots[key][group[-1]], group) for group in groups]
    split = [span for span in spans if span[0] < span[1]]
    order = list(slots)
    for intruder in intruders if split else ():
        # An earlier key runs before the group's instructions of the same slot.
        shift = order.index(intruder) < order.index(key)
        for index in range(0, len(slots[intruder]), 2 if intruder in ("GRA", "GRB") else 1):
            slot = slots[intruder][index]
            for low, high, group in split:
                if low <= slot - shift < high:
                    text = f"{intruder} at index {slot} can't be between {key} {low}-{high} due to SCC usage."
                    yield Objection(0, text, (f"{intruder}[{index}]", f"{key}[{group[0]}]", f"{key}[{group[-1]}]"))
