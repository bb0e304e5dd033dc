"""Over both catalogues: how near the bound the results are and how long they take."""

from statistics import median

from benchmarks import validator_speed
from benchmarks.runs import gap, runs, sample
from synth.families.cms import catalogue as cms
from synth.families.subtile import catalogue as subtile


def catalogue(quick):
    return sample(cms.known_kernels().values(), quick), sample(subtile.known_kernels().values(), quick)


def report(label, group):
    gaps, slowest = [gap(run.result) for run in group], max(group, key=lambda run: run.seconds)
    optimal = sum(run.result.status == "optimal" for run in group)
    print(f"{label}: {optimal} of {len(group)} optimal, {sum(each <= 0.02 for each in gaps)} within 2% of the bound")
    print(f"  gap: median {median(gaps):.1%}, worst {max(gaps):.1%}")
    usual = median(run.seconds for run in group)
    print(f"  CPU-seconds: median {usual:.1f}, worst {slowest.seconds:.1f} ({slowest.result.kernel.name})")
    print(
        *(f"    {run.result.kernel.name}: {gap(run.result):.1%}" for run in group if gap(run.result) > 0.02), sep="\n"
    )


def main(quick):
    cms_runs, subtile_runs = ([run for run in runs(kernels) if run.result.schedule] for kernels in catalogue(quick))
    report("16-bit and 8-bit CMS", [run for run in cms_runs if not run.result.kernel.is_tf32])
    report("TF32 CMS", [run for run in cms_runs if run.result.kernel.is_tf32])
    report("Subtile on gfx950", [run for run in subtile_runs if run.result.machine.calibrated])
    every = cms_runs + subtile_runs
    print(f"all: median {median(run.seconds for run in every):.1f} s")
    print(f"cut short by the wall clock: {sum(not run.result.reproducible for run in every)}")
    print(f"peak memory: {max(run.peak_megabytes for run in every):.0f} MB at worst (target 1,000)")
    validator_speed.main()
