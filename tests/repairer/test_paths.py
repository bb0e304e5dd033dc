import random
from dataclasses import replace

import pytest

import synth
from synth.checker import clock
from synth.families import scheduler_of
from synth.families.subtile.editing.copies import Spot, chains_of, edited, moved, replaced, spots_of
from synth.families.subtile.editing.difference import body_edits
from synth.families.subtile.editing.editor import PathsEditor
from synth.families.subtile.paths import NodeKind, PathsSchedule, wait_gr
from synth.families.subtile.verdict import completed
from synth.loop.limits import Limits
from synth.loop.lowering import lowered
from synth.repairer.search import Search


@pytest.fixture(scope="module")
def good():
    schedule = synth.baseline("64x64x128").schedule
    return PathsSchedule(schedule.kernel, schedule.main)


@pytest.fixture(scope="module")
def solved():
    return synth.solve("128x128x64", time_limit=0.5)


def gaps_of(body, slot):
    chains = enumerate(chains_of(body[slot]))
    return [Spot(slot, chain, offset) for chain, nodes in chains for offset in range(len(nodes) + 1)]


def mended(schedule, time_limit=1):
    result = synth.repair(schedule, time_limit=time_limit)
    assert synth.check(result).valid
    return result


def first(schedule, kind):
    return next((spot, node) for spot, node in spots_of(schedule.main).items() if node.kind is kind)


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
    result = mended(replace(good, main=edited(good.main, [first(good, kind)[0]])), 3)
    assert len(result.edits) == 1


@pytest.mark.parametrize("change", [{"tiles": range(1)}, {"tiles": range(9)}, {"mt": 2}, {"steps": range(2, 3)}])
def test_a_wrong_label_is_put_back(good, change):
    spot, read = first(good, NodeKind.LR)
    result = mended(replace(good, main=replaced(good.main, spot, replace(read, **change))))
    assert [edit.kind for edit in result.edits] == ["relabel"]
    assert result.schedule == good


def test_every_move_counts_as_one_edit_at_most(good):
    gaps = [gap for slot in range(2) for gap in gaps_of(good.main, slot)]
    counts = {
        len([*body_edits(good.main, moved(good.main, spot, gap))]) for spot in spots_of(good.main) for gap in gaps
    }
    assert counts == {0, 1}


@pytest.mark.parametrize("seed", range(6))
def test_a_seeded_wrong_move_takes_one_edit(good, seed):
    chance, broken = random.Random(seed), good
    while synth.check(broken).valid:
        gap = chance.choice(gaps_of(good.main, chance.randrange(len(good.main))))
        broken = replace(good, main=moved(good.main, chance.choice(list(spots_of(good.main))), gap))
    assert len(mended(broken, 5).edits) == 1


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
    assert len(result.edits) == len(spots_of(result.schedule.main))
    assert not result.edits_proved_minimal


@pytest.mark.parametrize(("tile", "pgr"), [("64x64x128", 2), ("64x64x64", 0), ("64x64x256", 2)])
def test_each_raised_count_is_reported_once_and_put_back(tile, pgr):
    original = synth.baseline(tile, pgr=pgr).schedule
    for spot, wait in spots_of(original.main).items():
        if wait.kind is NodeKind.WAIT_GR:
            counts = dict(wait.counts)
            main = replaced(original.main, spot, wait_gr(counts | {"A": counts.get("A", 0) + 2}))
            broken = PathsSchedule(original.kernel, main)
            if violations := synth.check(broken).violations:
                assert [each.wait for each in violations] == [main[spot.slot].place(wait.number)]
                assert [edit.kind for edit in mended(broken).edits] == ["recount"]


def test_a_recount_keeps_the_order_and_its_cycles(solved):
    spot, _ = first(solved.schedule, NodeKind.WAIT_GR)
    broken = replace(solved.schedule, main=replaced(solved.schedule.main, spot, wait_gr({"A": 20, "B": 20})))
    result = mended(broken)
    assert [edit.kind for edit in result.edits] == ["recount"]
    assert (result.schedule.order, result.cycles) == (solved.schedule.order, solved.cycles)


def test_the_model_mends_what_no_correction_does(good, monkeypatch):
    monkeypatch.setattr(Search, "correct", lambda search, start: setattr(search, "runnable", start))
    monkeypatch.setattr("synth.repairer.repair.solve_problem", None)
    result = mended(replace(good, main=edited(good.main, [first(good, NodeKind.SYNC)[0]])))
    assert result.schedule.order is None
    assert result.cycles <= synth.check(good).cycles * 1.05


def cycles_of_its_start(schedule, machine):
    ((form, plan),) = scheduler_of(schedule.kernel).starts(schedule, machine, Limits())
    return clock.cycles(lowered(form, plan).body, machine)


def test_a_solved_schedule_is_an_exact_start(solved):
    assert cycles_of_its_start(solved.schedule, solved.machine) == solved.cycles


@pytest.mark.parametrize(("tile", "options"), [("256x256x64", {}), ("128x128x256", {"dtype": "fp4", "pgr": 1})])
def test_the_baseline_is_a_start_of_about_its_own_cycles(tile, options):
    baseline = synth.baseline(tile, **options)
    assert cycles_of_its_start(baseline.schedule, baseline.machine) == pytest.approx(baseline.cycles, rel=0.02)


def test_a_loop_that_lacks_a_read_is_no_start(good, solved):
    partial = replace(good, main=edited(good.main, [first(good, NodeKind.LR)[0]]))
    assert list(scheduler_of(good.kernel).starts(partial, solved.machine, Limits())) == []


@pytest.mark.slow
def test_a_huge_loop_gets_few_attempts(good, monkeypatch):
    attempts, faults = [], PathsEditor.faults
    monkeypatch.setattr(PathsEditor, "faults", lambda editor, one: attempts.append(1) or faults(editor, one))
    inc = first(good, NodeKind.GR_INC)[1]
    paths = (*good.main[0].paths, *((replace(inc, number=100 + index),) for index in range(1500)))
    mended(replace(good, main=(replace(good.main[0], paths=paths), *good.main[1:])), 0.1)
    assert len(attempts) < 150


def test_a_mend_that_tensilelites_registers_cannot_hold_is_the_last_choice(good, solved):
    editor = scheduler_of(good.kernel).editor(good, solved.machine)
    spot = next(spot for spot, node in spots_of(good.main).items() if node.kind is NodeKind.LR and spot.slot)
    too_early = replace(good, main=moved(good.main, spot, Spot(0, len(chains_of(good.main[0])) - 1, 0)))
    assert (editor.is_harder_to_build(good), editor.is_harder_to_build(too_early)) == (False, True)


FP4 = {"tile": "128x128x256", "dtype": "fp4", "pgr": 1}
FP4_LOOP = """\
MAINLOOP (dependency paths):
  Partition 0:
    subIterK=0:
      MFMA: [ 0] MFMAs (MT n, subIterK 0  ) A : [0-3] , B : [0-3] <- [14]
      preMFMA path 0:
        [17] wait_gr    wait_gr(A=2,B=4,SA=1,SB=1)
        [18] sync       sync
        [ 8] gr         GR A (MT n+1, subIterK [0,1]) ids [0-3]
        [ 9] gr         GR B (MT n+1, subIterK [0,1]) ids [0-2]
        [ 1] lr         LR A  (MT n, subIterK [0]) [0-2]
        [15] wait_gr    wait_gr(A=1)
        [16] sync       sync
        [ 2] lr         LR A  (MT n, subIterK [0]) [3-3]
        [ 4] lr         LR B  (MT n, subIterK [0]) [0-3]
        [ 6] lr         LR SA (MT n, subIterK [0,1]) [0-3]
        [ 7] lr         LR SB (MT n, subIterK [0,1]) [0-3]
        [14] wait_lr    wait_lr
      path 0:
        [ 3] lr         LR A  (MT n, subIterK [1]) [0-3]
        [ 5] lr         LR B  (MT n, subIterK [1]) [0-3]
        [21] lr_inc     lr_inc(A)
        [22] lr_inc     lr_inc(B)
        [23] lr_inc     lr_inc(SA)
        [24] lr_inc     lr_inc(SB)
      path 1:
        [10] gr         GR B (MT n+1, subIterK [0,1]) ids [3-3]
        [19] gr_inc     gr_inc(SA)
        [11] gr         GR SA (MT n+1, subIterK [0,1]) ids [0-3]
        [20] gr_inc     gr_inc(SB)
        [12] gr         GR SB (MT n+1, subIterK [0,1]) ids [0-3]
        [13] gr         GR A (MT n+1, subIterK [0,1]) ids [3-3]
        [25] gr_inc     gr_inc(A)
    subIterK=1:
      MFMA: [ 0] MFMAs (MT n, subIterK 1  ) A : [0-3] , B : [0-3] <- [1]
      preMFMA path 0:
        [ 1] wait_lr    wait_lr
      path 0:
        [ 2] gr_inc     gr_inc(B)
"""


def without_nodes(text, *openings):
    return "".join(line for line in text.splitlines(keepends=True) if not line.lstrip().startswith(openings))


def test_a_loop_that_cannot_be_timed_gets_its_speed_back():
    read, load = "[ 6] lr         LR SA (MT n, subIterK [0,1]) [0-3]", "[ 9] gr "
    early = without_nodes(FP4_LOOP, read).replace(load, f"{read}\n{load}")
    broken = early.replace("LR A  (MT n, subIterK [1])", "LR A  (MT n, subIterK [3])")
    assert synth.check(broken, FP4).cycles is None
    assert synth.repair(broken, FP4, time_limit=2).cycles <= synth.check(FP4_LOOP, FP4).cycles


def test_of_two_missing_nodes_the_first_gets_a_fast_place_too():
    broken = without_nodes(FP4_LOOP, "[ 9] gr ", "[24] lr_inc")
    assert synth.repair(broken, FP4, time_limit=1).cycles <= synth.check(FP4_LOOP, FP4).cycles
