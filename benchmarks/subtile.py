"""Our Subtile schedules against TensileLite's heuristic, on the nominal machine and at its corners."""

import synth
from benchmarks.runs import gap, report_corners, runs, sample, saving
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.scheduler import SCHEDULER
from tests.reference import SHARED, records


def main(quick):
    configs = [record for record in records("subtile/*/*.json") if "offsetPartition" not in record["config"]]
    if not (configs := sample(configs, quick)):
        print(f"Subtile against the baseline: skipped, since {SHARED} is absent")
        return
    kernels = [SubtileKernel.from_record(config) for config in configs]
    print(f"{'config':46}{'baseline':>9}{'ours':>8}{'bound':>8}{'saved':>8}{'gap':>7}  status")
    against_safe, solved, cases = [], [], []
    for config, kernel, run in zip(configs, kernels, runs(kernels), strict=True):
        result, baseline = run.result, synth.baseline(kernel)
        if result.schedule is None:
            print(f"{config['name']:46}{result.status}: {result.reasons[0]}")
            continue
        solved.append(result)
        is_safe = baseline.status == "feasible"
        fits = SCHEDULER.fits_registers(baseline.schedule, result.machine, result.limits.vgpr_budget(result.machine))
        if is_safe and fits and result.machine.calibrated:
            against_safe.append((result.cycles, baseline.cycles))
            cases.append((config["name"], result.corners, result.rival_corners))
        figures = f"{float(baseline.cycles):9g}{float(result.cycles):8g}{float(result.lower_bound):8.0f}"
        notes = ["" if is_safe else ", the baseline races", "" if result.machine.calibrated else ", uncalibrated"]
        notes.append("" if fits else ", the baseline exceeds the registers")
        saved = float(1 - result.cycles / baseline.cycles)
        print(f"{config['name']:46}{figures}{saved:8.1%}{gap(result):7.1%}  {result.status}{''.join(notes)}")
    held = sum(result.record()["registers"]["fitsTwoSets"] for result in solved)
    print(f"{sum(synth.check(result).valid for result in solved)} of {len(solved)} results are safe under every merge")
    print(f"{held} fit TensileLite's two register sets, and {sum(r.status == 'optimal' for r in solved)} are optimal")
    slower = sum(own > theirs for own, theirs in against_safe)
    print(f"against the {len(against_safe)} gfx950 baselines that are safe and fit: {slower} slower")
    print(f"cycles saved, geometric mean: {saving(against_safe):.1%}")
    report_corners(cases)
    gaps = [gap(result) for result in solved if result.machine.calibrated]
    print(f"of {len(gaps)} on gfx950, {gaps.count(0)} are optimal and {sum(each <= 0.02 for each in gaps)} within 2%")
