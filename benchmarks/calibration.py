"""How well the clock predicts the efficiencies that AMD's engineers measured. `--plot FILE` draws it."""

import sys

import numpy as np
from scipy.stats import spearmanr

import synth
from synth.loop.machine import builtin_machine
from tests.reference import SHARED, records

# The one fitted figure is the service time of a load. The fit takes the shortest whose mean error is within
# the tolerance of the least, since the published figure (64) is shorter than any of them.
SERVICE_TIMES = range(64, 129, 8)
TOLERANCE = 0.0025


def changed(machine, table, **figures):
    return machine.model_copy(update={table: getattr(machine, table).model_copy(update=figures)})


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
        model = changed(machine, "loads", service=service)
        return np.array([synth.check(experts[row["schedule"]], machine=model).efficiency for row in rows])

    predictions = {service: predict(service) for service in {*SERVICE_TIMES, machine.loads.service}}
    shipped, indices = predictions[machine.loads.service], np.arange(len(rows))
    held_out = np.array([predictions[fit(predictions, measured, indices != out)][out] for out in indices])
    print(f"clock on {len(rows)} measurements: {score(shipped, measured)} (targets 4.5 and 0.89)")
    print(f"  fitted service time {fit(predictions, measured, indices >= 0)}, shipped {machine.loads.service}")
    print(f"  leave-one-out: {score(held_out, measured)}")
    if plot:
        draw(plot, shipped, measured, [row["schedule"] for row in rows])


def draw(path, predicted, measured, names):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.4, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot([50, 100], [50, 100], color="0.7", linewidth=1)
    for label, key, marker in (("16-bit", "16bit", "o"), ("TF32", "tf32", "s")):
        chosen = [key in name for name in names]
        axes.scatter(100 * measured[chosen], 100 * predicted[chosen], label=label, marker=marker, s=28)
    for name, x, y in zip(names, 100 * measured, 100 * predicted, strict=True):
        if abs(x - y) > 10:
            axes.annotate(name, (x, y), xytext=(0, 6), textcoords="offset points", fontsize=7, ha="left")
    axes.set(xlabel="measured efficiency (%)", ylabel="predicted efficiency (%)", aspect="equal")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main(plot=sys.argv[2] if sys.argv[1:2] == ["--plot"] else None)
