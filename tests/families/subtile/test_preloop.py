import random
from dataclasses import replace

import pytest

from synth.families.subtile.baseline import baseline
from synth.families.subtile.paths import Node, NodeKind, PathsSchedule
from synth.families.subtile.preloop import derive_preloop
from synth.families.subtile.text import print_paths
from synth.families.subtile.tiles import kernel_from_tile
from tests.families.subtile.loops import safe_loops
from tests.families.subtile.test_verdict import LOAD_A, NEXT_READS, READS, check, kinds, loop


def kinds_after_appending(pgr, *nodes, first_pre=None):
    """The preloop's kinds for the baseline with `nodes` at the end of its last path."""
    schedule = baseline(kernel_from_tile(256, 256, 64, pgr=pgr))
    first, last = schedule.main
    first = first if first_pre is None else replace(first, pre=first_pre)
    last = replace(last, paths=(*last.paths[:-1], last.paths[-1] + nodes))
    return [node.kind for node in derive_preloop(schedule.kernel, (first, last))]


def test_a_read_wait_at_the_loops_end_is_repeated():
    assert kinds_after_appending(1, Node(NodeKind.WAIT_LR), first_pre=())[-3:] == [
        NodeKind.WAIT_LR,
        NodeKind.SYNC,
        NodeKind.SKIP,
    ]
    assert NodeKind.WAIT_LR not in kinds_after_appending(1)


def test_a_load_wait_at_the_loops_end_is_repeated():
    assert kinds_after_appending(2, Node(NodeKind.WAIT_GR))[-3:] == [NodeKind.WAIT_GR, NodeKind.SYNC, NodeKind.SKIP]
    assert kinds_after_appending(2).count(NodeKind.WAIT_GR) == 1


def test_trailing_incs_need_the_pointer_moved_on_entry():
    schedule = baseline(kernel_from_tile(256, 256, 64, pgr=1))
    first, last = schedule.main
    reads, loads = first.paths
    trailing = tuple(sorted(loads, key=lambda node: node.kind is NodeKind.GR_INC))
    preloop = derive_preloop(schedule.kernel, (replace(first, paths=(reads, trailing)), last))
    assert [node.tensor for node in preloop if node.kind is NodeKind.GR_INC] == ["A", "B"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        *(
            pytest.param(options, marks=pytest.mark.slow)
            for options in ({"pgr": 1}, {"lds_buffers": 3}, {"arch": "gfx1250"}, {"partition": (1, 1)})
        ),
    ],
    ids=str,
)
def test_any_loop_with_a_safe_steady_state_gets_safe_parts(options):
    kernel = kernel_from_tile(32, 64 if "partition" in options else 32, 64, **options)
    loops = list(safe_loops(kernel, random.Random(1), 500))[::4]
    assert len({derive_preloop(kernel, main) for main in loops}) > 4
    for main in loops:
        assert check(PathsSchedule(kernel, main), timed=False).violations == (), print_paths(main)


def test_a_wait_that_loses_its_load_in_the_ngll_still_retires_the_loads_before_the_mfmas():
    late_b = ["gr_inc(B)", "GR B (MT n+1, subIterK [0,1]) ids [0-1]"]
    schedule = loop((READS,), (["sync", *LOAD_A, "wait_gr(0)", "sync", *NEXT_READS],))
    first, second = schedule.main
    second = replace(
        second, pre=tuple(replace(n, number=50 + n.number) for n in loop(pre=["wait_lr", *late_b]).main[0].pre)
    )
    assert kinds(replace(schedule, main=(first, second))) == set()
