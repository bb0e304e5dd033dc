"""On tiny kernels, schedules are enumerated without the Loop, and judged by the checker and the clock alone."""

from itertools import combinations_with_replacement, pairwise, permutations

import pytest

import synth
from synth.checker import clock
from synth.families import bodies, judge
from synth.families.cms import streams
from synth.families.cms.schedule import Barrier, CmsSchedule, Wait
from synth.families.subtile.paths import Node, NodeKind, PathsSchedule, numbered_slot, transfer, wait_gr
from tests.solver.samples import GFX950, machine_with


def quickest_safe(schedules, machine):
    for schedule in sorted(schedules, key=lambda one: clock.cycles(bodies(one, machine)[0], machine)):
        verdict = judge(schedule, machine)
        if verdict.valid and not verdict.race_warnings:
            return verdict.cycles
    return None


def one_slot_loops(kernel):
    """Each order of the loads, the reads, the incs, the two waits and the MFMA. A and B go together."""
    geometry = kernel.geometry
    (shape,), tensors = geometry.slots, geometry.tensors.values()
    blocks = {
        kind: [transfer(geometry, kind, tensor, mt, range(1), range(1)) for tensor in tensors]
        for kind, mt in ((NodeKind.GR, geometry.pgr), (NodeKind.LR, 0))
    }
    blocks["incs"] = [Node(kind, tensor.name) for kind in (NodeKind.GR_INC, NodeKind.LR_INC) for tensor in tensors]
    wait = wait_gr({tensor.name: int(geometry.pgr == 2) for tensor in tensors})
    blocks |= {NodeKind.WAIT_GR: [wait, Node(NodeKind.SYNC)], NodeKind.WAIT_LR: [Node(NodeKind.WAIT_LR)]}
    for order in permutations(blocks):
        # Whatever follows the wait for the reads may run before the MFMA or beside it.
        if order.index(NodeKind.LR) < order.index(NodeKind.WAIT_LR):
            for cut in range(order.index(NodeKind.WAIT_LR) + 1, len(order) + 1):
                pre, path = ([node for kind in part for node in blocks[kind]] for part in (order[:cut], order[cut:]))
                yield PathsSchedule(kernel, (numbered_slot(geometry, shape, pre, [path] if path else []),))


def two_mfma_loops(kernel):
    """Each order of the reads, the loads and a barrier with its wait, and each way to share them among the gaps."""
    lengths = streams.stream_lengths(kernel)
    blocks = {
        "this half": ["LRA0", "LRB0"],
        "next half": ["LRSA", "LRSB", "LRA1", "LRB1"],
        "loads": ["GRA", "GRB", "LWSA", "LWSB"],
        "barrier": [],
    }
    for order in permutations(blocks):
        for slots in combinations_with_replacement((-1, 0, 1), len(order)):
            placed = list(zip(order, slots, strict=True))
            # A wait opens its gap, so a barrier cannot follow anything there.
            if any(block == "barrier" and slot == before for (_, before), (block, slot) in pairwise(placed)):
                continue
            keys = {"GRIncA": -1, "GRIncB": -1} | {key: slot for block, slot in placed for key in blocks[block]}
            barrier = dict(placed)["barrier"]
            for vlcnt in (0, 2):
                syncs = [(-1, Wait(dscnt=0)), (barrier, Wait(dscnt=0, vlcnt=vlcnt)), (barrier, Barrier())]
                lists = {key: ((slot,) * lengths[key],) for key, slot in (keys | {"LCC": 1}).items()}
                yield CmsSchedule(
                    kernel=kernel,
                    num_code_paths=1,
                    num_mfma=2,
                    opt_schedule={"SYNC": (tuple(slot for slot, _ in syncs),), **lists},
                    sync_code=tuple(sync for _, sync in syncs),
                    nglshift=2,
                    nllshift=2,
                )


SLOW_LOADS = machine_with("loads", service=1000, latency=0)


@pytest.mark.parametrize(
    ("tile", "options", "loops", "machine", "is_optimal"),
    [
        ("32x32x128", {"dtype": "fp8", "pgr": 0}, one_slot_loops, GFX950, False),
        ("32x32x128", {"dtype": "fp8", "lds_buffers": 3}, one_slot_loops, SLOW_LOADS, True),
        ("32x32x64", {"family": "cms"}, two_mfma_loops, GFX950, False),
        ("32x32x64", {"family": "cms", "lds_buffers": 3}, two_mfma_loops, SLOW_LOADS, True),
    ],
)
def test_no_enumerated_schedule_beats_the_bound_or_the_solver(tile, options, loops, machine, is_optimal):
    result = synth.solve(tile, time_limit=0.5, machine=machine, **options)
    quickest = quickest_safe(loops(result.kernel), machine)
    assert result.lower_bound <= result.cycles <= quickest
    if is_optimal:
        assert (result.status, result.cycles) == ("optimal", quickest)
