"""Over both catalogues: how near the bound the results are, how long they take, and what each stage adds."""

from statistics import median

from benchmarks import validator_speed
from benchmarks.runs import gap, runs, sample, saving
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
    print(f"  seconds: median {usual:.1f}, worst {slowest.seconds:.1f} ({slowest.result.kernel.name})")
    alone = [(run.result.cycles, run.stages["first"]) for run in group]
    reached = sum(final == first for final, first in alone)
    print(f"  the first plans alone reach the final cycles for {reached}; the search saves {saving(alone):.1%} more")
    gained = {stage: sum(run.stages.get(stage, 0) for run in group) for stage in ("CP-SAT", "nudging")}
    print("  cycles gained by " + ", by ".join(f"{stage}: {float(cycles):.0f}" for stage, cycles in gained.items()))


def main(quick):
    cms_runs, subtile_runs = ([run for run in runs(kernels) if run.result.schedule] for kernels in catalogue(quick))
    report("16-bit and 8-bit CMS", [run for run in cms_runs if not run.result.kernel.is_tf32])
    report("TF32 CMS", [run for run in cms_runs if run.result.kernel.is_tf32])
    report("Subtile", subtile_runs)
    every = cms_runs + subtile_runs
    print(f"all: median {median(run.seconds for run in every):.1f} s")
    print(f"cut short by the wall clock: {sum(not run.result.reproducible for run in every)}")
    print(f"first safe plan: {max(run.first_seconds for run in every):.2f} s at worst")
    print(f"peak memory: {max(run.peak_megabytes for run in every):.0f} MB at worst (target 1,000)")
    validator_speed.main()
