"""Bounds whose figures follow by hand, and which a schedule is known to reach."""

import pytest

from synth.proof.arithmetic import lower_bound, strongest_arguments
from synth.proof.premises import binding
from synth.solving.solve import solve_problem
from tests.proof.samples import CMS, GFX950, cms_kernel, posed

WAIT, BARRIER, BRANCH, PACK = 4, 8, 24, 4
# The last MFMA's issue and the branch outlast its 16 cycles.
LOOP_END = 4 + BRANCH - 16


def bound(problem):
    return lower_bound(strongest_arguments(problem, binding(problem)))


def test_without_prefetch_no_read_overlaps_the_loads():
    problem = posed("128x128x64", pgr=0)
    loads, reads = 4 + 8 * 96 + 600 + WAIT + BARRIER, 8 * 16 + 48 + WAIT
    assert bound(problem) == loads + reads + 32 * 16 + LOOP_END == solve_problem(problem, 0.5).cycles


def test_without_prefetch_a_short_latency_may_be_paid_twice_instead():
    problem = posed("256x256x64", GFX950.with_figures({"loads.latency": 100}), pgr=0)
    loads, read = 4 + 16 * 96 + 2 * (100 + WAIT) + BARRIER, 16 + 48 + WAIT
    assert bound(problem) == loads + read + 128 * 16 + LOOP_END


def test_without_prefetch_the_first_wait_also_awaits_the_loads_of_later_slots():
    loads, reads = 4 + 8 * 96 + 600 + WAIT + BARRIER, 4 * 16 + 48 + WAIT
    assert bound(posed("64x64x128", pgr=0)) == loads + reads + 16 * 16 + LOOP_END


def test_the_reads_of_one_tensor_load_take_turns():
    loads, reads, end = 2 * 384 + 600 + 1 + BARRIER, 8 * 16 + 56 + 1, 1 + BRANCH - 8
    assert bound(posed("128x128x64", pgr=0, arch="gfx1250")) == loads + reads + 32 * 8 + end


def test_a_counter_that_saturates_voids_that_argument():
    assert not posed("256x256x64", GFX950.with_figures({"loads.max_count": 7}), pgr=0).cases[0].head_starts


@pytest.mark.parametrize(
    ("layout", "before"),
    [
        ("NN", 4 * PACK + 2 * 4),
        # Two tiles of each side, with three MFMAs between their packs that each hide half of their 16 cycles.
        ("NT", 16 * PACK + 2 * 4 - 2 * 8),
    ],
)
def test_the_first_mfmas_wait_for_their_packs(layout, before):
    problem = posed(cms_kernel("256x256x64", layout=layout, LDSTrInst=False, UsePLRPack=False))
    assert bound(problem) == WAIT + before + 128 * 16 + LOOP_END


def test_a_bodys_first_reads_queue_behind_the_last_ones_of_the_body_before():
    problem = posed("128x128x64", GFX950.with_figures({}), **CMS)
    reads, loads = (4 + 4) * 16 + 48 + WAIT + BARRIER, 8 * 96 + 600 + WAIT + BARRIER
    assert 2 * bound(problem) == reads + loads


def test_reads_that_the_prologue_has_published_may_open_the_body():
    reads, loads, last_reads = 2 * 16 + 48 + WAIT + BARRIER, 4 * 96 + 600 + WAIT + BARRIER, 2 * 8
    assert 2 * bound(posed("64x64x64", **CMS)) == BRANCH + reads + loads + last_reads


def test_a_spare_load_beats_what_would_otherwise_bound_pgr_1():
    result = solve_problem(posed("128x128x64", pgr=1), 3)
    one_round_at_a_time = 4 + 8 * 96 + 600 + WAIT
    assert result.lower_bound <= result.cycles < one_round_at_a_time
