from dataclasses import replace

from synth.families.subtile.baseline import baseline
from synth.families.subtile.paths import Node, NodeKind
from synth.families.subtile.preloop import derive_preloop
from synth.families.subtile.tiles import kernel_from_tile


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
