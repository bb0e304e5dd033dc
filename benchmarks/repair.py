"""What `repair` makes of expert schedules with two loosened counts, and of the rejected reference schedules."""

import gc
import random
import sys
import time
from collections import Counter
from copy import deepcopy
from statistics import median
from typing import NamedTuple

import synth
from tests.reference import SHARED, records

SOURCES = ("cms/verdicts.jsonl", "cms/hazards.jsonl", "subtile/mutants.jsonl")
# All of the 1,394 take about half an hour.
SAMPLE, QUICK_SAMPLE = 30, 5


class Outcome(NamedTuple):
    edits: int
    # As a ratio to those of the given schedule, if it can be timed.
    cycles: float | None
    # As a ratio to that of checking the given schedule.
    time: float


def with_two_loose_counts(record):
    """Two waits are raised, each so far that it alone makes the schedule invalid. Also how many were found."""
    chance, broken, loosened = random.Random(record["name"]), deepcopy(record), set()
    counts = [(at, name) for at, sync in enumerate(record["syncCode"]) for name in ("dscnt", "vlcnt") if name in sync]
    for at, name in chance.sample(counts, len(counts)):
        if len(loosened) < 2 and at not in loosened and record["syncCode"][at][name] >= 0:
            alone = deepcopy(record)
            alone["syncCode"][at][name] += chance.randint(1, 3)
            if not synth.check(alone, rules="all" if record["disabledPasses"] else "tensile").valid:
                broken["syncCode"][at] = alone["syncCode"][at]
                loosened.add(at)
    return broken, len(loosened)


def report_loose_counts(experts):
    restored = []
    for record in experts:
        broken, loosened = with_two_loose_counts(record)
        if loosened == 2:
            result = synth.repair(broken)
            kinds = [edit.kind for edit in result.edits]
            restored.append(kinds == ["recount"] * 2 and result.cycles == synth.check(record).cycles)
    print(f"two loosened counts: two recounts at the expert's cycles in {sum(restored)} of {len(restored)}")


def outcome(record):
    """None if no valid schedule came back. The answer is checked afresh, from its JSON form."""
    start = time.process_time()
    given = synth.check(record)
    checked = time.process_time()
    result = synth.repair(record)
    ratio = (time.process_time() - checked) / (checked - start)
    if result.schedule is None or not synth.check(result.record()).valid:
        print(f"  not mended: {record['name']}")
        return None
    return Outcome(len(result.edits), given.cycles and float(result.cycles / given.cycles), ratio)


def report(source, rejected):
    mended = list(filter(None, map(outcome, rejected)))
    histogram = sorted(Counter(one.edits for one in mended).items())
    ratios = [one.cycles for one in mended if one.cycles]
    print(f"{source}: mended {len(mended)} of {len(rejected)}")
    print("  schedules by edits: " + ", ".join(f"{edits}: {count}" for edits, count in histogram))
    print(f"  within 1% of the given cycles: {sum(ratio <= 1.01 for ratio in ratios)} of {len(ratios)}")
    print(f"  time over that of check: median {median(one.time for one in mended):.1f}")


def main(quick=False, whole=False):
    if not SHARED.is_dir():
        print(f"repair: skipped, since {SHARED} is absent")
        return
    report_loose_counts(records("cms/expert/*.json")[:: 8 if quick else 1])
    for source in SOURCES:
        found = [one for one in records(source) if one.get("expected") or one.get("hazard") or one.get("hazards")]
        # Spares every collection a scan of the records.
        gc.freeze()
        report(source, found if whole else random.Random(0).sample(found, QUICK_SAMPLE if quick else SAMPLE))


if __name__ == "__main__":
    main(quick="--quick" in sys.argv, whole="--all" in sys.argv)
