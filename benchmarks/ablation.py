"""What the list scheduler and CP-SAT each contribute, at an equal budget."""

from contextlib import ExitStack
from itertools import product
from statistics import geometric_mean
from unittest.mock import patch

from benchmarks.runs import in_parallel
from benchmarks.speed import catalogue
from synth.families import problem_of
from synth.loop.limits import Limits
from synth.loop.machine import builtin_machine
from synth.proof.arithmetic import lower_bound, strongest_arguments
from synth.proof.premises import binding
from synth.solver.budget import Budget
from synth.solver.search import search

SECONDS = 10
VARIANTS = {
    "the hint alone": {
        "search.with_margins": lambda *arguments, attempt: None,
        "search.fewer_cycles": lambda *arguments: None,
        "search.fewer_fences": lambda *arguments: None,
        "search.Corners.improve": lambda *arguments: None,
        # It gets the whole budget, and goes on trying policies for as long as that lasts.
        "hints._SHARE_OF_BUDGET": 1,
        "hints._PATIENCE": 10_000,
        "hints._PATIENCE_FOR_A_BUSY_PORT": 10_000,
    },
    "CP-SAT alone": {"hints.list_schedules": lambda *arguments: ()},
    "both": {},
}


def over_the_bound(variant, kernel):
    """On the nominal machine alone, so that all of the budget goes to cycles. None without a schedule."""
    problem = problem_of(kernel, builtin_machine(kernel.arch).with_figures({}), Limits())
    bound = lower_bound(strongest_arguments(problem, binding(problem)))
    with ExitStack() as stack:
        for name, stand_in in VARIANTS[variant].items():
            stack.enter_context(patch(f"synth.solver.{name}", stand_in))
        entries = search(problem, bound, Budget(SECONDS))
    return float(entries[0].cycles / bound) if entries else None


def main(quick):
    for family, kernels in zip(("CMS", "Subtile"), catalogue(quick), strict=True):
        chosen = kernels[:: 1 if quick else len(kernels) // 10]
        ratios = iter(in_parallel(over_the_bound, *zip(*product(VARIANTS, chosen), strict=True)))
        for variant in VARIANTS:
            found = [ratio for _ in chosen if (ratio := next(ratios))]
            above = f"{geometric_mean(found) - 1:.1%} above it in the geometric mean" if found else "nothing"
            print(f"{family}, {variant}: {len(found)} of {len(chosen)} solved, {found.count(1)} at the bound, {above}")
