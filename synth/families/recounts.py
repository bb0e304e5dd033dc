"""The counts of a schedule follow from its order. This finds the wrong ones, and the right ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from synth.checker.verdict import Violation

Schedule = TypeVar("Schedule")

# Per wait and counter, the first fault that it causes and the largest count that cures them all.
Recounts = Mapping[tuple[str, str], tuple[Violation, int]]

# Whether a recount is needless takes an examination each, so it is asked only where there are few.
_FEW = 8


class Recounted(NamedTuple, Generic[Schedule]):
    recounts: Recounts
    schedule: Schedule
    # What no count can cure.
    remaining: Sequence[Violation]


def recounted(
    given: Schedule,
    faults: Sequence[Violation],
    with_counts: Callable[[Schedule, Recounts], Schedule],
    examine: Callable[[Schedule], Sequence[Violation]],
    *,
    is_a_trial: bool = False,
) -> Recounted[Schedule]:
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
