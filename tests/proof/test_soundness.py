"""No proof rules out a schedule that exists."""

from dataclasses import replace
from random import Random

import pytest

from synth.families import bodies, judge, schedule_from_record
from synth.loop.instruction import Unit
from synth.loop.limits import Limits
from synth.proof import smt
from synth.proof.arithmetic import lower_bound, refutation, strongest_arguments
from synth.proof.premises import Premise, stated
from synth.solver.budget import Budget
from synth.solver.conflicts import can_all_hold
from synth.solving.requests import machine_for
from synth.solving.solve import solve_problem
from tests.reference import needs_reference, records
from tests.solver.samples import GFX950, pins_met_by, problem_of, random_kernel


def tightest_problem(schedule, machine):
    """The problem whose limits and pins this schedule just meets."""
    barriers = sum(instruction.cost.unit is Unit.BARRIER for instruction in bodies(schedule, machine)[0])
    cycles = float(judge(schedule, machine).cycles)
    return problem_of(
        schedule.kernel, machine, Limits(max_cycles=cycles, max_barriers=barriers, pins=pins_met_by(schedule))
    )


def random_machine(machine, rng):
    figures = {
        "lds": {"latency": rng.choice((0, 48, 130)), "queue": rng.choice((1, 4))},
        "loads": {"latency": rng.choice((10, 600)), "service": rng.choice((8, 96)), "queue": rng.choice((1, 6))},
        "issue": {"barrier": rng.choice((1, 8, 40)), "branch": rng.choice((4, 24))},
    }
    return machine.model_copy(update={n: getattr(machine, n).model_copy(update=new) for n, new in figures.items()})


@pytest.mark.parametrize("seed", range(100, 104))
@pytest.mark.parametrize("family", ["cms", "subtile"])
def test_limits_and_pins_taken_from_a_safe_schedule_are_never_infeasible(family, seed):
    kernel, options = random_kernel(family, seed)
    free = problem_of(kernel, **options)
    free = replace(free, machine=random_machine(free.machine, Random(seed))) if seed % 2 else free
    problem = tightest_problem(solve_problem(free, 0.1).schedule, free.machine)
    premises = frozenset(stated(problem))
    assert can_all_hold(problem, premises, Budget(1)) is not False
    assert can_all_hold(problem, premises - {Premise.ISSUE_PORT}, Budget(1)) is not False
    assert any(smt.is_satisfiable(problem, loop, premises, 0.3) is not False for loop in problem.cases)


@needs_reference
def test_no_bound_exceeds_a_shipped_schedule():
    for record in [*records("cms/expert/*.json")[::5], *records("subtile/mutants.jsonl")[::40]]:
        schedule = schedule_from_record(record)
        problem = problem_of(schedule.kernel, machine_for(schedule.kernel, None), Limits())
        verdict = judge(schedule, problem.machine)
        capacities = {Premise.LDS_SIZE, Premise.VGPR_FILE}
        bound = lower_bound(strongest_arguments(problem, frozenset(stated(problem)) - capacities))
        assert not verdict.valid or verdict.race_warnings or bound <= verdict.cycles, record["name"]


@needs_reference
@pytest.mark.parametrize("name", ["256x256x32_tf32_NT", "256x256x64_16bit_NN", "192x256x64_16bit_NT"])
def test_a_shipped_schedule_with_packs_meets_its_own_pins(name):
    problem = tightest_problem(schedule_from_record(records(f"cms/expert/{name}.json")[0]), GFX950)
    assert refutation(problem, frozenset(stated(problem))) == []
