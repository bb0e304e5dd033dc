"""How well the clock predicts reported efficiencies and thread traces. `--plot FILE` draws both."""

import sys

import numpy as np
from scipy.stats import spearmanr

import synth
from synth.checker.calibration import Fit, calibrated
from synth.checker.comparison import share_located
from synth.inputs.options import KernelOptions
from synth.inputs.traces import traced_loops
from synth.loop.machine import builtin_machine
from tests.reference import SHARED, records

# The one fitted figure is the service time of a load. The fit takes the shortest whose mean error is within
# the tolerance of the least, since the published figure (64) is shorter than any of them.
SERVICE_TIMES = range(64, 129, 8)
TOLERANCE = 0.0025


def fit(predictions, measured, used):
    errors = {service: np.abs(row - measured)[used].mean() for service, row in predictions.items()}
    return min(service for service, error in errors.items() if error <= min(errors.values()) + TOLERANCE)


def score(predicted, measured):
    error, correlation = 100 * np.abs(predicted - measured).mean(), spearmanr(predicted, measured)[0]
    return f"mean error {error:.2f} points, rank correlation {correlation:.3f}"


def main(quick=False, plot=None):
    experts, rows = {record["name"]: record for record in records("cms/expert/*.json")}, records("cms/measured.jsonl")
    if not rows:
        print(f"calibration: skipped, since {SHARED} is absent")
        return
    machine, measured = builtin_machine("gfx950"), np.array([row["efficiency"] for row in rows])

    def predict(service):
        model = machine.with_figures({"loads.service": service})
        return np.array([synth.check(experts[row["schedule"]], machine=model).efficiency for row in rows])

    predictions = {service: predict(service) for service in {*SERVICE_TIMES, machine.loads.service}}
    shipped, indices = predictions[machine.loads.service], np.arange(len(rows))
    held_out = np.array([predictions[fit(predictions, measured, indices != out)][out] for out in indices])
    print(f"clock on {len(rows)} measurements: {score(shipped, measured)} (targets 4.13 and 0.895)")
    print(f"  fitted service time {fit(predictions, measured, indices >= 0)}, shipped {machine.loads.service}")
    print(f"  leave-one-out: {score(held_out, measured)}")
    traces = traced("gfx950_hipblaslt*") + traced("gfx942_*") + traced("gfx950_triton*", leave_out=not quick)
    if plot:
        draw(plot, shipped, measured, [row["schedule"] for row in rows], traces)


def traced(pattern, leave_out=False):
    """Prints one GPU's traces. Returns each one's measured and predicted cycles, and those when it is left out."""
    paths = sorted((SHARED / "traces").glob(pattern))
    loops, machine, _ = traced_loops(paths, None, KernelOptions(arch=pattern.partition("_")[0]))
    fit, found = Fit(machine), []
    figures = fit.figures(loops)
    changes = ", ".join(f"{name} {figure.value}" for name, figure in figures.items())
    print(f"traces {pattern}: calibrating on all sets {changes or 'nothing'}")
    for path, loop in zip(paths, loops, strict=True):
        machines = {"shipped": machine, "calibrated": calibrated(machine, figures)}
        if leave_out:
            machines["left out"] = calibrated(machine, fit.figures([other for other in loops if other is not loop]))
        timed = {name: loop.on(each) for name, each in machines.items()}
        cycles = {"measured": loop.measured.cycles} | {name: float(each.cycles) for name, each in timed.items()}
        errors = (
            f"{name} {cycles[name] / cycles['measured'] - 1:+.1%} ({share_located(each):.0%} of the loss located)"
            for name, each in timed.items()
        )
        print(f"  {path.name}, {cycles['measured']:,.0f} cycles: {', '.join(errors)}")
        found.append(cycles)
    if leave_out:
        error = np.mean([abs(each["left out"] / each["measured"] - 1) for each in found])
        print(f"  leave-one-out: mean error {error:.1%} (target 12%)")
    return found


def draw(path, predicted, measured, names, traces):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot([50, 100], [50, 100], color="0.7", linewidth=1)
    for label, key, marker in (("16-bit", "16bit", "o"), ("TF32", "tf32", "s")):
        chosen = [key in name for name in names]
        left.scatter(100 * measured[chosen], 100 * predicted[chosen], label=label, marker=marker, s=28)
    for name, x, y in zip(names, 100 * measured, 100 * predicted, strict=True):
        if abs(x - y) > 10:
            left.annotate(name, (x, y), xytext=(0, 6), textcoords="offset points", fontsize=7, ha="left")
    left.set(title="CMS schedules", xlabel="measured efficiency (%)", ylabel="predicted efficiency (%)", aspect="equal")
    right.plot([0, 8500], [0, 8500], color="0.7", linewidth=1)
    for label, key, marker in (("shipped machine", "shipped", "o"), ("calibrated on the other five", "left out", "s")):
        points = [(each["measured"], each[key]) for each in traces if key in each]
        right.scatter(*zip(*points, strict=True), label=label, marker=marker, s=28)
    right.set(title="Thread traces", xlabel="measured cycles", ylabel="predicted cycles", aspect="equal")
    for axes in (left, right):
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(plot=sys.argv[2] if sys.argv[1:2] == ["--plot"] else None)
