"""What `solve` gains on real assembly: our Triton kernels, and AITER's GEMMs if AITER_GEMMS names their folder.

Those are the code objects with "gemm" in their names, less paged attention,
under aiter_meta/hsa in the wheel amd-aiter.
"""

import math
import os
import time
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import synth
from tests.families.assembly.texts import EXAMPLE, assembles

SECONDS = 2


class Outcome(NamedTuple):
    result: synth.Result
    seconds: float
    waves: int
    # It is equivalent to the original, and llvm-mc assembles it.
    is_sound: bool
    # The original's loops keep every rule, so that mending them costs nothing.
    was_safe: bool

    @property
    def ratio(self):
        return float(self.result.cycles / self.result.baseline_cycles)


def outcome_of(name, source, **options):
    start = time.process_time()
    result = synth.solve(source, **options)
    seconds = time.process_time() - start
    if result.schedule is None:
        print(f"  {name}: {result.status}")
        return None
    verdict = synth.check(result.text(), against=source)
    is_sound = verdict.details["equivalent"] and assembles(result.text(), result.kernel.arch)
    was_safe = not any(violation.body for violation in synth.check(source).violations)
    cycles = " ".join(f"{float(each):7,.0f}" for each in (result.baseline_cycles, result.cycles, result.lower_bound))
    print(f"  {name:72} {verdict.details['waves']} {cycles} {seconds:5.1f} s{'' if is_sound else '  NOT SOUND'}")
    return Outcome(result, seconds, verdict.details["waves"], is_sound, was_safe)


def report(title, sources):
    print(f"{title} at --time-limit {SECONDS}: waves a SIMD, cycles before and after, the bound, CPU time")
    outcomes = {name: outcome_of(name, source, time_limit=SECONDS) for name, source in sources}
    solved = {name: one for name, one in outcomes.items() if one}
    found = list(solved.values())
    slower = [one for one in found if one.ratio > 1]
    print(
        f"{title}: {len(found)} of {len(outcomes)} solved, {sum(one.is_sound for one in found)} equivalent and "
        f"assembled, {sum(one.result.status == 'optimal' for one in found)} optimal, {len(slower)} slower "
        f"({sum(not one.was_safe for one in slower)} of them to mend a fault); {saving(found)} fewer cycles in the "
        f"geometric mean; median {median(one.seconds for one in found):.1f} s"
    )
    return solved


def saving(outcomes):
    return f"{1 - geometric_mean(one.ratio for one in outcomes):.1%}"


def main(quick):
    from tests.families.assembly.triton_kernels import CASES, assembly

    print("the example at the default time limit")
    outcome_of(EXAMPLE.name, EXAMPLE)
    cases = CASES[:: 7 if quick else 1]
    solved = report("Triton", ((case.name, assembly(case)) for case in cases))
    large = [case.name for case in cases if math.prod(map(int, case.tile.split("x")[:2])) >= 256 * 128]
    alone = [solved[name] for name in large if solved[name].waves == 1]
    print(f"Triton, the {len(alone)} of 256x128 and up with one wave a SIMD: {saving(alone)} fewer cycles")
    if folder := os.environ.get("AITER_GEMMS"):
        files = sorted(file for file in Path(folder).rglob("*gemm*.co") if not file.name.startswith("pa_"))
        report("AITER", ((str(file.relative_to(folder)), file) for file in files[:: 8 if quick else 1]))
    else:
        print("AITER: skipped, since AITER_GEMMS names no folder")
