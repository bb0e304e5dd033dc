import random

import pytest

import synth
from synth.checker.clock import cycles
from synth.checker.profile import profile
from synth.checker.waves import busiest_pipe, shared_cycles, simulated
from synth.loop.occupancy import ALONE, Occupancy, occupancy
from tests.checker.test_clock import BARRIER, BRANCH, LOAD, MACHINE, MFMA, PACK_MFMA, READ, SCALAR, VECTOR, wait
from tests.families.assembly.traces import loop

QUEUEING = MACHINE.with_figures({"issue.load_after_barrier": 24})


def random_body(rng):
    choices = [MFMA, MFMA, READ, LOAD, SCALAR, VECTOR, BARRIER, PACK_MFMA, wait(reads=rng.randrange(3))]
    return [MFMA, *rng.choices(choices, k=rng.randrange(1, 30)), wait(loads=0), BRANCH]


@pytest.mark.parametrize("seed", range(30))
def test_one_simulated_wave_runs_as_the_clock_says(seed):
    body = random_body(random.Random(seed))
    steps = simulated(body, QUEUEING, ALONE).entries
    assert steps[-1].start + BRANCH.cost.issue == cycles(body, QUEUEING)


@pytest.mark.parametrize("seed", range(20))
def test_waves_take_no_longer_than_one_after_another(seed):
    rng = random.Random(seed)
    body, sharing = random_body(rng), Occupancy(rng.randint(1, 3), rng.randint(1, 2), rng.random() < 0.5)
    assert shared_cycles(body, MACHINE, sharing) <= sharing.waves * cycles(body, MACHINE)


def test_another_workgroup_hides_a_loads_latency():
    body = [LOAD, wait(loads=0), *[MFMA] * 50, BRANCH]
    assert cycles(body, MACHINE) > 1500
    assert shared_cycles(body, MACHINE, Occupancy(2)) == 2 * busiest_pipe([each.cost for each in body]) == 1600


def test_waves_one_barrier_apart_take_turns_at_the_mfmas():
    body = [*[READ] * 8, wait(reads=0), BARRIER, *[MFMA] * 32, BARRIER, BRANCH]
    together, apart = (profile(body, MACHINE, Occupancy(1, 2, staggered)) for staggered in (False, True))
    assert together.mfma_cycles == apart.mfma_cycles == apart.cycles == 1024
    assert together.cycles > 1024 + 8 * MACHINE.lds.service
    assert sum(together.idle_by_cause.values()) == together.cycles - 1024


@pytest.mark.parametrize(
    ("waves", "registers", "lds_kib", "expected"),
    [
        (4, 512, 32, (1, 1)),
        (4, 256, 32, (2, 1)),
        (4, 169, 32, (2, 1)),
        (4, 168, 32, (3, 1)),
        (4, 64, 32, (5, 1)),
        (4, 64, 81, (1, 1)),
        (4, 24, 1, (8, 1)),
        (8, 256, 64, (1, 2)),
        (8, 128, 64, (2, 2)),
        (1, 64, 20, (2, 1)),
    ],
)
def test_registers_and_lds_limit_the_workgroups(waves, registers, lds_kib, expected):
    assert occupancy(MACHINE, waves, registers, lds_kib << 10)[:2] == expected


def test_a_branch_round_a_barrier_tells_of_two_staggered_waves_at_every_corner():
    text = "\n".join(["s_cbranch_scc1 top", "s_barrier", "top:", *loop(0, 32), "s_cbranch_scc0 top", "s_endpgm"])
    verdict = synth.check(text, corners=True)
    assert "one barrier apart" in "".join(verdict.notes)
    assert min(verdict.cycles, *verdict.corners.values()) >= verdict.mfma_cycles == 2 * 32 * 16
