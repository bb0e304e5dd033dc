"""Solves kernels at the default settings, once per benchmark run, and notes how each search went."""

import math
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple
from unittest.mock import patch

import synth


class Run(NamedTuple):
    result: synth.Result
    seconds: float
    # Since the search began: to its first safe plan, and to its final cycle count.
    first_seconds: float
    final_seconds: float
    # The cycles of the best list schedule under "first", and the cycles that each later stage gained.
    stages: dict
    peak_megabytes: float


def traced_solve(kernel, **options):
    from synth.solver.standings import Standings

    gains, stages = [], {}

    class Traced(Standings):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.began = time.perf_counter()

        def enter(self, candidate):
            if candidate and (self.best is None or candidate.speed < self.best.speed):
                stages[self.stage] = stages.get(self.stage, 0) + (
                    self.best.cycles - candidate.cycles if self.best else 0
                )
                gains.append((time.perf_counter() - self.began, self.stage, candidate.cycles))
            return super().enter(candidate)

    began = time.perf_counter()
    with patch("synth.solver.search.Standings", Traced):
        result = synth.solve(kernel, **options)
    seconds = time.perf_counter() - began
    stages["first"] = min((cycles for _, stage, cycles in gains if stage == "list"), default=None)
    times = [at for at, _, _ in gains] or [0.0]
    return Run(result, seconds, times[0], times[-1], stages, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def in_parallel(function, *columns):
    """A fresh process for each call, so that peak memory is that call's own."""
    with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(function, *columns))


_runs = {}


def runs(kernels):
    kernels = list(kernels)
    missing = [kernel for kernel in dict.fromkeys(kernels) if kernel not in _runs]
    _runs.update(zip(missing, in_parallel(traced_solve, missing), strict=True))
    return [_runs[kernel] for kernel in kernels]


def sample(items, quick):
    return list(items)[:: 8 if quick else 1]


def saving(pairs):
    """The geometric mean of our cycles over theirs, as the share saved."""
    logs = [math.log(ours / theirs) for ours, theirs in pairs]
    return 1 - math.exp(sum(logs) / len(logs))


def gap(result):
    return float(result.cycles / result.lower_bound - 1)
