"""The counts of a CMS schedule follow from its order. This finds the wrong ones, and the right ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from synth.checker.verdict import Violation
from synth.families.cms.schedule import CmsSchedule

# Per wait and counter, the first fault that it causes and the largest count that cures them all.
Recounts = Mapping[tuple[str, str], tuple[Violation, int]]
Examination = Callable[[CmsSchedule], Sequence[Violation]]

# Whether a recount is needless takes an examination each, so it is asked only where there are few.
_FEW = 8


class Recounted(NamedTuple):
    recounts: Recounts
    schedule: CmsSchedule
    # What no count can cure.
    remaining: Sequence[Violation]


def recounted(
    given: CmsSchedule, faults: Sequence[Violation], examine: Examination, *, is_a_trial: bool = False
) -> Recounted:
    """Lowers counts until none is at fault. `faults` are those of the given schedule.

    A trial is of use only if it leaves no fault, so otherwise it may keep needless recounts.
    """
    best = Recounted({}, given, faults)
    while (recounts := _lowered(best.recounts, best.remaining)) != best.recounts:
        schedule = with_counts(given, recounts)
        best = Recounted(recounts, schedule, examine(schedule))
    if len(best.recounts) > _FEW or (is_a_trial and best.remaining):
        return best
    # An earlier wait, once it is right, may retire what a later one was blamed for.
    for needless in best.recounts:
        if sum(counter == needless[1] for _, counter in best.recounts) == 1:
            continue
        recounts = {wait: recount for wait, recount in best.recounts.items() if wait != needless}
        remaining = examine(schedule := with_counts(given, recounts))
        if not any(fault.wait for fault in remaining):
            best = Recounted(recounts, schedule, remaining)
    return best


def _lowered(recounts: Recounts, faults: Iterable[Violation]) -> Recounts:
    lower = dict(recounts)
    for fault in faults:
        if fault.wait and fault.counter and fault.safe_count is not None:
            first, count = lower.get((fault.wait, fault.counter), (fault, fault.safe_count))
            lower[fault.wait, fault.counter] = first, min(count, fault.safe_count)
    return lower


def with_counts(schedule: CmsSchedule, recounts: Recounts) -> CmsSchedule:
    codes = {f"SYNC[{index}]": code for index, code in enumerate(schedule.sync_code)}
    for (wait, counter), (_, count) in recounts.items():
        codes[wait] = codes[wait].model_copy(update={counter: count})
    return schedule.model_copy(update={"sync_code": tuple(codes.values())})


def without_counts(faults: Iterable[Violation]) -> tuple[Violation, ...]:
    """No count can be called safe unless every rule has run."""
    return tuple(replace(fault, wait=None, counter=None, safe_count=None) for fault in faults)
