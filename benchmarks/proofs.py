"""For each optimal catalogue kernel: one cycle less is proved infeasible, and the optimum itself is feasible."""

import synth
from benchmarks.runs import in_parallel, runs
from benchmarks.speed import catalogue
from synth.families import problem_of
from synth.loop.limits import Limits


def at_the_edge(result):
    from synth.solving.requests import DEFAULT_TIME_LIMIT
    from synth.solving.solve import solve_problem

    below, at = (
        solve_problem(problem_of(result.kernel, result.machine, Limits(max_cycles=float(budget))), DEFAULT_TIME_LIMIT)
        for budget in (result.cycles - 1, result.cycles)
    )
    verified = below.status == "infeasible" and synth.verify(below.certificate).accepted
    return bool(verified), verified and below.certificate["kind"] == "arithmetic", at.cycles == result.cycles


def main(quick):
    cms, subtile = catalogue(quick)
    optimal = [run.result for run in runs([*cms, *subtile]) if run.result.status == "optimal"]
    verified, arithmetic, feasible = map(sum, zip(*in_parallel(at_the_edge, optimal), strict=True))
    print(f"of {len(optimal)} optimal kernels, one cycle less is infeasible with a verified certificate for {verified}")
    print(f"plain arithmetic: {arithmetic / len(optimal):.0%} (target 80%); the optimum is feasible for {feasible}")
