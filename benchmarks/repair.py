"""How many of the rejected reference schedules `repair` mends, and with how many edits."""

import gc
import random
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import synth
from tests.reference import SHARED, records

SOURCES = ("cms/verdicts.jsonl", "cms/hazards.jsonl", "subtile/mutants.jsonl")
QUICK_SAMPLE = 15
# The names of the records in which one count or one index was changed.
SINGLE_FAULT = re.compile(r"cnt of SYNC|raised to|shift lowered|a wait on vlcnt|\] moved by|node \d+ moved to")


class Outcome(NamedTuple):
    name: str
    # None if no valid schedule came back.
    edits: int | None
    proved: bool
    single_fault: bool


def outcome(record):
    """None for a schedule that was valid to begin with. The answer is checked afresh, from its JSON form."""
    if not _is_labelled_faulty(record) and synth.check(record).valid:
        return None
    result = synth.repair(record)
    mended = result.schedule is not None and synth.check(result).valid
    single = bool(SINGLE_FAULT.search(record["name"]))
    return Outcome(record["name"], len(result.edits) if mended else None, result.edits_proved_minimal, single)


def _is_labelled_faulty(record):
    return bool(record.get("expected") or record.get("hazard") or record.get("hazards"))


def _share(part, whole):
    return f"{part} of {whole}" + (f" ({part / whole:.1%})" if whole else "")


def report(title, outcomes):
    mended = [one for one in outcomes if one.edits is not None]
    singles = [one for one in outcomes if one.single_fault]
    histogram = sorted(Counter(one.edits for one in mended).items())
    print(f"{title}: mended {_share(len(mended), len(outcomes))}")
    print("  schedules by edits: " + ", ".join(f"{edits}: {count}" for edits, count in histogram))
    print(f"  proved minimal: {_share(sum(one.proved for one in mended), len(mended))}")
    print(f"  one wrong count or index, one edit: {_share(sum(one.edits == 1 for one in singles), len(singles))}")
    for one in outcomes:
        if one.edits is None or (one.single_fault and one.edits > 1):
            print(f"  {'not mended' if one.edits is None else f'{one.edits} edits'}: {one.name}")


def main(quick=False):
    if not SHARED.is_dir():
        print(f"repair: skipped, since {SHARED} is absent")
        return
    # Freezing spares each worker from scanning the inherited records at every collection.
    with ProcessPoolExecutor(1 if quick else 2, initializer=gc.freeze) as pool:
        for source in SOURCES:
            found = records(source)
            if quick:
                found = random.Random(0).sample(list(filter(_is_labelled_faulty, found)), QUICK_SAMPLE)
            report(source, list(filter(None, pool.map(outcome, found, chunksize=4))))


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
