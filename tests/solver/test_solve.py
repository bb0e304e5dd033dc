"""What `solve` promises of any kernel."""

import json
import os
import subprocess
import sys
from fractions import Fraction
from math import ceil
from random import Random

import pytest

import synth
from synth.checker import clock
from synth.families import bodies, judge, schedule_record
from synth.families.subtile.baseline import baseline
from synth.loop.instruction import Unit
from synth.loop.lowering import lowered
from synth.solver.budget import Budget
from synth.solver.model import Model, Target
from synth.solver.neighbourhoods import around
from synth.solver.search import search
from tests.proof.mutation import walk
from tests.solver.samples import GFX950, pins_met_by, problem_of, random_kernel


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("family", ["cms", "subtile"])
def test_a_random_kernel_gets_a_safe_schedule_and_a_bound_that_verifies(family, seed):
    kernel, options = random_kernel(family, seed)
    result = synth.solve(kernel, time_limit=0.1, **options)
    assert result.status in ("optimal", "feasible")
    verdict = judge(result.schedule, result.machine)
    assert (verdict.violations, verdict.race_warnings) == ((), ())
    assert result.mfma_cycles <= result.lower_bound <= result.cycles == verdict.cycles
    assert (result.status == "optimal") == (result.cycles == result.lower_bound)
    assert synth.verify(result.certificate).accepted


@pytest.mark.parametrize("corner", ["", "loads.queue 3"])
@pytest.mark.parametrize(
    ("tile", "options"),
    [
        ("96x64x64", {"family": "cms", "layout": "NN"}),
        ("64x96x64", {"family": "cms", "lds_buffers": 3}),
        ("64x64x64", {"family": "cms", "dtype": "tf32"}),
        ("64x64x128", {}),
        ("64x64x256", {"dtype": "fp4", "pgr": 1}),
    ],
)
def test_the_model_and_the_clock_agree_on_the_period(tile, options, corner):
    problem = problem_of(tile, **options)
    start = search(problem, Fraction(10**6), Budget(1e-3))[0]
    machine = GFX950.corners().get(corner, GFX950)
    target = Target(machine, Fraction(1), 2 * start.cycles_on(machine))
    model = Model(start.form, around(start.form, start.plan, lambda atom: 0), problem.limits, [target])
    found, is_complete = model.solutions(model.cycles(), Budget(600), 600)
    timed = clock.cycles(GFX950.retimed(lowered(start.form, found[-1].plan).body, machine), machine)
    # The model counts whole ticks, and the clock's period can lie between two.
    assert is_complete and found[-1].cycles[0] * model.scale == ceil(timed * model.scale)


def test_cp_sat_takes_a_list_schedule_to_the_bound_with_margins():
    result, hinted = (synth.solve("256x384x64", time_limit=seconds) for seconds in (10, 1e-3))
    assert result.status == "optimal" and result.cycles < hinted.cycles
    assert all(cycles < result.rival_corners[corner] for corner, cycles in result.corners.items())


@pytest.mark.slow
def test_a_loop_far_shorter_than_a_load_gets_a_pipeline_that_no_hint_has():
    result = synth.solve("64x64x64")
    assert result.cycles < 1.15 * result.lower_bound


def test_a_loop_that_memory_limits_holds_up_mfmas_for_its_loads():
    result = synth.solve("384x256x64", arch="gfx1250", time_limit=15)
    assert result.cycles < 1.005 * result.lower_bound


@pytest.mark.slow
def test_the_last_cycles_to_the_bound_are_not_bought_with_a_slow_corner():
    result = synth.solve("128x192x32_tf32_TN")
    assert max(result.corners.values()) < 1.1 * result.cycles


@pytest.mark.parametrize("family", ["cms", "subtile"])
@pytest.mark.parametrize("seed", range(4))
def test_pins_that_some_schedule_meets_get_a_schedule(family, seed):
    kernel, options = random_kernel(family, seed)
    rng, solved = Random(seed), synth.solve(kernel, time_limit=1e-3, **options)
    for schedule in list(walk(solved.schedule, solved.machine, rng, 30))[-1:]:
        pins = pins_met_by(schedule)
        pins = dict(rng.sample(sorted(pins.items()), min(len(pins), 8)))
        assert synth.solve(schedule.kernel, pins=pins, time_limit=0.05).schedule is not None


@pytest.mark.parametrize(
    ("tile", "settings"),
    [
        ("128x128x64", {"family": "cms", "pins": {"LRA0": (2, 9), "GRB": (20, 30), "LWSA": 25}}),
        ("128x128x64", {"family": "cms", "max_barriers": 1}),
        ("64x64x128", {"pins": {"GR A": 2, "lr_inc(B)": (2, 3)}}),
        ("64x64x128", {"max_barriers": 1}),
    ],
)
def test_pins_and_barrier_limits_are_honoured(tile, settings):
    schedule = synth.solve(tile, time_limit=1, **settings).schedule
    for body in bodies(schedule, GFX950):
        assert sum(one.cost.unit is Unit.BARRIER for one in body) <= settings.get("max_barriers", len(body))
    placed = {name.lower(): slots for name, slots in pins_met_by(schedule).items()}
    for name, (first, last) in problem_of(tile, **settings).limits.pins.items():
        slots = [slot for key in placed if key.partition("[")[0] == name.lower() for slot in placed[key]]
        assert first <= min(slots) <= max(slots) <= last


def test_one_barrier_costs_no_more_than_the_loads_and_their_latency():
    result = synth.solve("256x256x64", family="cms", max_barriers=1, time_limit=1)
    assert result.cycles <= 16 * GFX950.loads.service + GFX950.loads.latency + 16


def test_equal_input_gives_equal_bytes_under_any_hash_seed():
    code = """
import json, synth
for settings in ({}, {"family": "cms", "layout": "NN"}, {"family": "cms", "pins": {"LRA0": 6}}):
    result = synth.solve("64x64x64", time_limit=0.15, **settings)
    print(json.dumps([result.record(), result.certificate]))
"""
    first, second = (
        subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True)
        for seed in ("1", "2")
    )
    assert first.stdout == second.stdout
    assert [json.loads(line)[0]["reproducible"] for line in first.stdout.splitlines()] == [True] * 3


@pytest.mark.parametrize("family", ["cms", "subtile"])
def test_a_start_is_never_made_worse(family):
    start = synth.solve("128x96x64", family=family, time_limit=0.7)
    assert synth.solve(start_from=start, time_limit=1e-3).cycles <= start.cycles


def test_a_slow_start_is_improved():
    start = baseline(problem_of("128x128x64").kernel)
    result = synth.solve(start_from=schedule_record(start), time_limit=0.5)
    assert result.cycles < judge(start, GFX950).cycles
