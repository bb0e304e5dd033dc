import random
from dataclasses import replace

import pytest

import synth
from synth.families.subtile.paths import NodeKind, PathsSchedule, wait_gr
from synth.families.subtile.verdict import completed
from synth.repairer.paths_difference import body_changes
from synth.repairer.paths_editing import edited, gaps_of, moved, nodes_of, replaced


@pytest.fixture(scope="module")
def good():
    schedule = synth.baseline("64x64x128").schedule
    return PathsSchedule(schedule.kernel, schedule.main)


def mended(schedule, **options):
    result = synth.repair(schedule, **options)
    assert synth.check(result).valid
    return result


def first(schedule, kind):
    return next((spot, node) for spot, node in nodes_of(schedule.main).items() if node.kind is kind)


def with_raised_count(schedule):
    spot, wait = first(schedule, NodeKind.WAIT_GR)
    counts = dict(wait.counts)
    return replace(schedule, main=replaced(schedule.main, spot, wait_gr(counts | {"A": counts["A"] + 3})))


def test_a_valid_schedule_comes_back_unchanged(good):
    result = mended(good)
    assert (result.schedule, result.edits) == (good, ())


def test_a_raised_count_is_put_back(good):
    result = mended(with_raised_count(good))
    assert [edit.kind for edit in result.edits] == ["recount"]
    assert result.schedule == good
    assert [line[0] for line in result.diff.splitlines() if "wait_gr" in line] == ["-", "+"]


@pytest.mark.parametrize(
    "kind",
    [NodeKind.SYNC, NodeKind.WAIT_GR, NodeKind.WAIT_LR, NodeKind.LR_INC, NodeKind.GR_INC, NodeKind.LR, NodeKind.GR],
)
def test_a_lost_node_takes_one_edit(good, kind):
    result = mended(replace(good, main=edited(good.main, [first(good, kind)[0]])))
    assert len(result.edits) == 1


@pytest.mark.parametrize("change", [{"tiles": range(1)}, {"tiles": range(9)}, {"mt": 2}, {"steps": range(2, 3)}])
def test_a_wrong_label_is_put_back(good, change):
    spot, read = first(good, NodeKind.LR)
    result = mended(replace(good, main=replaced(good.main, spot, replace(read, **change))))
    assert [edit.kind for edit in result.edits] == ["relabel"]
    assert result.schedule == good


def test_every_move_counts_as_one_edit_at_most(good):
    gaps = [gap for slot in range(2) for gap in gaps_of(good.main, slot)]
    counts = {len(body_changes(good.main, moved(good.main, spot, gap))) for spot in nodes_of(good.main) for gap in gaps}
    assert counts == {0, 1}


@pytest.mark.parametrize("seed", range(6))
def test_a_seeded_wrong_move_takes_one_edit(good, seed):
    chance, broken = random.Random(seed), good
    while synth.check(broken).valid:
        gap = chance.choice(list(gaps_of(good.main, chance.randrange(len(good.main)))))
        broken = replace(good, main=moved(good.main, chance.choice(list(nodes_of(good.main))), gap))
    assert len(mended(broken).edits) == 1


def test_stored_parts_follow_the_main_loop(good):
    broken = completed(replace(good, main=edited(good.main, [first(good, NodeKind.SYNC)[0]])))
    result = mended(broken)
    assert len(result.edits) == 1
    assert result.schedule == completed(PathsSchedule(good.kernel, result.schedule.main))
    assert result.schedule.ngll != broken.ngll


def test_a_broken_preloop_is_mended_and_the_main_loop_left_alone(good):
    whole = completed(good)
    result = mended(replace(whole, preloop=tuple(node for node in whole.preloop if node.kind is not NodeKind.SYNC)))
    assert [(edit.kind, edit.place.split()[0]) for edit in result.edits] == [("insert", "preloop")]
    assert result.schedule.main == good.main


def test_a_loop_without_any_node_still_gets_an_answer(good):
    result = mended(replace(good, main=tuple(replace(slot, pre=(), paths=()) for slot in good.main)), time_limit=0.1)
    assert len(result.edits) == len(nodes_of(result.schedule.main))
    assert not result.edits_proved_minimal
