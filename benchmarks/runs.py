"""Solves kernels at the default settings, once per benchmark run, and compares the results."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import geometric_mean
from typing import NamedTuple

import synth


class Run(NamedTuple):
    result: synth.Result
    seconds: float
    peak_megabytes: float


def measured_solve(kernel, **options):
    # Loads the solver, which would otherwise count as solving.
    synth.solve("32x32x64", time_limit=1e-3)
    began = time.process_time()
    result = synth.solve(kernel, **options)
    return Run(result, time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def in_parallel(function, *columns):
    """A fresh process for each call, so that peak memory is that call's own."""
    with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(function, *columns))


_runs = {}


def runs(kernels):
    kernels = list(kernels)
    missing = [kernel for kernel in dict.fromkeys(kernels) if kernel not in _runs]
    _runs.update(zip(missing, in_parallel(measured_solve, missing), strict=True))
    return [_runs[kernel] for kernel in kernels]


def sample(items, quick):
    return list(items)[:: 8 if quick else 1]


def saving(pairs):
    """The geometric mean of our cycles over theirs, as the share saved."""
    return 1 - geometric_mean(float(ours / theirs) for ours, theirs in pairs)


def gap(result):
    return float(result.cycles / result.lower_bound - 1)


def report_corners(cases):
    """Each case has a name, our cycles at each corner, and the rival's."""
    for corner in cases[0][1]:
        print(f"  saved at {corner}: {saving((ours[corner], theirs[corner]) for _, ours, theirs in cases):.1%}")
    losses = sorted((float(ours[at] / theirs[at] - 1), name, at) for name, ours, theirs in cases for at in ours)
    counts = [sum(loss > share for loss, _, _ in losses) for share in (0.02, 0.05)]
    print(f"  of {len(losses)} cases, {counts[0]} lose by more than 2% and {counts[1]} by more than 5%")
    print("  the worst: " + "; ".join(f"{name} at {at}, {loss:+.1%}" for loss, name, at in losses[:-4:-1]))
