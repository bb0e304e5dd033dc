"""The time of TensileLite's rules on a schedule, in units of json.loads of its record."""

import json
from functools import partial
from statistics import median
from time import process_time
from timeit import repeat

from synth.families.cms.validator.passes import first_violation
from tests.reference import SHARED, records

TARGET = 70


def validator_ratio(record):
    """From the parsed record to the verdict, models included, over parsing it. Each time is the best of several."""
    parsing = min(repeat(partial(json.loads, json.dumps(record)), timer=process_time, number=20, repeat=5)) / 20
    return min(repeat(partial(first_violation, record), timer=process_time, number=1, repeat=5)) / parsing


def main(quick=False):
    experts = records("cms/expert/*.json")[:: 8 if quick else 1]
    # With every pass on: a pass that its author switched off would flatter the figure.
    ratios = [validator_ratio(record | {"disabledPasses": []}) for record in experts]
    if not ratios:
        print(f"validator speed: skipped, since {SHARED} is absent")
        return
    print(f"validator over json.loads: median {median(ratios):.0f}, worst {max(ratios):.0f} (target {TARGET})")


if __name__ == "__main__":
    main()
