"""Our CMS schedules against the experts', on the nominal machine and at its corners."""

import synth
from benchmarks import calibration
from benchmarks.runs import gap, report_corners, runs, sample, saving
from synth.families.cms.catalogue import known_kernels
from tests.reference import SHARED, records


def main(quick):
    calibration.main()
    experts = sample(records("cms/expert/*.json"), quick)
    if not experts:
        print(f"CMS against the experts: skipped, since {SHARED} is absent")
        return
    ours = [run.result for run in runs(known_kernels()[expert["name"]] for expert in experts)]
    verdicts = [synth.check(result) for result in ours]
    checks = [synth.check(expert, corners=True) for expert in experts]
    theirs = [check.cycles for check in checks]
    print(f"\n{'kernel':28}{'expert':>8}{'ours':>8}{'bound':>8}{'saved':>8}{'gap':>7}  paths  status")
    for expert, result, cycles in zip(experts, ours, theirs, strict=True):
        figures = f"{float(cycles):8g}{float(result.cycles):8g}{float(result.lower_bound):8g}"
        figures += f"{float(1 - result.cycles / cycles):8.1%}"
        print(f"{expert['name']:28}{figures}{gap(result):7.1%}{result.schedule.num_code_paths:7}  {result.status}")
    safe = sum(verdict.valid and not verdict.race_warnings for verdict in verdicts)
    pairs = [(verdict.cycles, cycles) for verdict, cycles in zip(verdicts, theirs, strict=True)]
    print(f"{safe} of {len(ours)} pass every rule with no warning of a race")
    print(f"{sum(a < b for a, b in pairs)} are faster than the expert's, and {sum(a > b for a, b in pairs)} slower")
    print(f"cycles saved, geometric mean: {saving(pairs):.1%} (target 4%)")
    report_corners(
        [(one["name"], own.corners, check.corners) for one, own, check in zip(experts, ours, checks, strict=True)]
    )
