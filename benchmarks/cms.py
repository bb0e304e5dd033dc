"""Our CMS schedules against the experts', under one clock and under others."""

import synth
from benchmarks import calibration
from benchmarks.runs import gap, runs, sample, saving
from synth.families.cms.catalogue import known_kernel
from synth.loop.machine import builtin_machine
from tests.reference import SHARED, records

OTHER_CLOCKS = {
    "load latency 400": ("loads", {"latency": 400}),
    "load latency 1,000": ("loads", {"latency": 1000}),
    "LDS latency 40": ("lds", {"latency": 40}),
    "LDS latency 70": ("lds", {"latency": 70}),
    "load queue 3": ("loads", {"queue": 3}),
    "read issue 4": ("lds", {"issue": 4}),
    "load service 88": ("loads", {"service": 88}),
}


def main(quick):
    calibration.main()
    experts = sample(records("cms/expert/*.json"), quick)
    if not experts:
        print(f"CMS against the experts: skipped, since {SHARED} is absent")
        return
    ours = [run.result for run in runs(known_kernel(expert["name"]) for expert in experts)]
    verdicts = [synth.check(result) for result in ours]
    theirs = [synth.check(expert).cycles for expert in experts]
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
    for label, (table, figures) in OTHER_CLOCKS.items():
        machine = builtin_machine("gfx950").with_figures({f"{table}.{key}": value for key, value in figures.items()})
        retimed = [
            [synth.check(one, machine=machine).cycles for one in pair] for pair in zip(ours, experts, strict=True)
        ]
        print(f"  re-timed with {label}: {saving(retimed):.1%}")
