from dataclasses import replace

from synth.subtile.baseline import baseline
from synth.subtile.paths import Kind, Node
from synth.subtile.preloop import derive_preloop
from synth.subtile.tiles import kernel_from_tile


def kinds_after_appending(pgr, *nodes, first_pre=None):
    """The preloop's kinds for the baseline with `nodes` at the end of its last path."""
    schedule = baseline(kernel_from_tile(256, 256, 64, pgr=pgr))
    first, last = schedule.main
    first = first if first_pre is None else replace(first, pre=first_pre)
    last = replace(last, paths=(*last.paths[:-1], last.paths[-1] + nodes))
    return [node.kind for node in derive_preloop(schedule.kernel, (first, last))]


def test_a_read_wait_at_the_loops_end_is_repeated():
    assert kinds_after_appending(1, Node(Kind.WAIT_LR), first_pre=())[-3:] == [Kind.WAIT_LR, Kind.SYNC, Kind.SKIP]
    assert Kind.WAIT_LR not in kinds_after_appending(1)


def test_a_load_wait_at_the_loops_end_is_repeated():
    assert kinds_after_appending(2, Node(Kind.WAIT_GR))[-3:] == [Kind.WAIT_GR, Kind.SYNC, Kind.SKIP]
    assert kinds_after_appending(2).count(Kind.WAIT_GR) == 1


def test_trailing_incs_need_the_pointer_moved_on_entry():
    schedule = baseline(kernel_from_tile(256, 256, 64, pgr=1))
    first, last = schedule.main
    reads, loads = first.paths
    trailing = tuple(sorted(loads, key=lambda node: node.kind is Kind.GR_INC))
    preloop = derive_preloop(schedule.kernel, (replace(first, paths=(reads, trailing)), last))
    assert [node.tensor for node in preloop if node.kind is Kind.GR_INC] == ["A", "B"]
