"""What the bounds cost, and for each optimal catalogue kernel, that one cycle less is proved infeasible."""

import time
from statistics import median

import synth
from benchmarks.runs import runs, sample
from synth.families import problem_of
from synth.families.cms import catalogue as cms
from synth.families.subtile import catalogue as subtile
from synth.loop.limits import Limits
from synth.proof.arithmetic import strongest_arguments
from synth.proof.premises import binding
from synth.solving.solve import solve_problem

SECONDS_PER_PROOF = 1


def seconds_for_the_bound(result):
    began, problem = time.process_time(), problem_of(result.kernel, result.machine, Limits())
    strongest_arguments(problem, binding(problem))
    return time.process_time() - began


def proof_of_one_cycle_less(result):
    """The kind of its certificate, if that verifies."""
    problem = problem_of(result.kernel, result.machine, Limits(max_cycles=float(result.cycles - 1)))
    below = solve_problem(problem, SECONDS_PER_PROOF)
    is_proved = below.status == "infeasible" and synth.verify(below.certificate).accepted
    return below.certificate["kind"] if is_proved else None


def main(quick):
    kernels = [kernel for family in (cms, subtile) for kernel in sample(family.known_kernels().values(), quick)]
    results = [run.result for run in runs(kernels)]
    seconds = list(map(seconds_for_the_bound, results))
    print(f"a bound takes {median(seconds):.2f} CPU-seconds at the median, and {max(seconds):.2f} at the most")
    verified = sum(synth.verify(result.certificate).accepted is True for result in results)
    print(f"{verified} of {len(results)} certificates of a bound verify")
    kinds = [proof_of_one_cycle_less(result) for result in results if result.status == "optimal"]
    proved = len(kinds) - kinds.count(None)
    print(f"of {len(kinds)} optimal kernels, one cycle less is infeasible with a verified certificate for {proved}")
    print(f"plain arithmetic proves {kinds.count('arithmetic')} of them")
