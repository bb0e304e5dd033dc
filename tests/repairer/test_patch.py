import random
import re
from dataclasses import replace
from unittest.mock import patch

import pytest

import synth
from synth.families.cms.export import function_source
from synth.families.cms.schedule import Barrier, CmsSchedule, Nop, Wait
from synth.inputs.schedules import read_schedule
from synth.repairer.rewriting.python import Unwritable, rewritten
from tests.families.cms.samples import small_record
from tests.stand_in.checkout import SCHEDULES, apply, copy_into, live, registry

SMALL = CmsSchedule.from_record(small_record())
NAME = "_get_schedule_64x64x64_16bit"
FUNCTION = """\
@RegisterSchedule(TileConfig(64, 64, 64, 2, 1, 1, False, 0, 0), is16bit, [8, 8, 8], [16, 16, 32, 1], [2, 2])
def _get_schedule_64x64x64_16bit(kernel, useLDSTr, TLDS):
    if not isTN(kernel):  # für später
        return False, None
    loads = 4  # of A and B
{syncs}
    optSchedule = {{
        'SYNC'  : [{slots}],
        'LRA0'  : [[0, 0]],  # first half
        'LRB0'  : [[1, 1]],
        # the pointers
        'GRIncA': [[0,0,0, 1,1,1, 1,1,1]],
        'GRIncB': [[2] * 9],
        'GRA'   : [[3,3, 3,3]], 'GRB': [[4,4, 4,4]],
        'LRSA'  : [[3]],
        'LRSB'  : [[3]],  # with A's
        'LRA1'  : [[5,
                    5]],
        'LRB1'  : [[x + 1 for x in (5, 5)]],
        'LWSA'  : [[6]],
        'LWSB'  : [[6]],
        'LCC'   : [[7, 7]]
    }}
    return True, ScheduleInfo(1, 8, optSchedule, {code}, loads, loads)
"""
STYLES = {
    "table": FUNCTION.format(
        syncs="""\
    table = [-1, SWaitCnt(dscnt=0),  # the operands
             2, SWaitCnt(dscnt=0),
             2, SBarrier(),
             # the next tile
             5, SWaitCnt(vlcnt=loads),
             5, SBarrier()]""",
        slots="table[::2]",
        code="table[1::2]",
    ),
    "lists": FUNCTION.format(
        syncs="""\
    code = [
        SWaitCnt(dscnt=0),  # the operands
        SWaitCnt(dscnt=0), SBarrier(),
        SWaitCnt(vlcnt=2+2),
        SBarrier()
    ]""",
        slots="[-1, 2,2, 5,5]",
        code="code",
    ),
    "calls": """\
class SyncSchedule:
    def __init__(self):
        self.schedule = []

    def add(self, idx, barrier=False, **counts):
        self.schedule += [(idx, SWaitCnt(**counts))] + [(idx, SBarrier())] * barrier

"""
    + FUNCTION.format(
        syncs="""\
    syncs = SyncSchedule()
    syncs.add(-1, dscnt=0)  # the operands
    syncs.add(2, dscnt=0, barrier=True)
    syncs.add(5, vlcnt=4, barrier=True)""",
        slots="[slot for slot, _ in syncs.schedule]",
        code="[code for _, code in syncs.schedule]",
    ),
    "ours": function_source(SMALL),
}


def run_by_python(text):
    kernel = live(SMALL.kernel.record())
    return CmsSchedule.from_schedule_info(registry(text).hasCustomSchedule(kernel)[1], kernel, SMALL.name)


def changed_lines(diff):
    return [line for line in diff.splitlines() if re.match(r"[-+](?![-+]{2})", line)]


def comments(text):
    return sorted(re.findall("#.*", text))


def mutated(schedule, rng):
    table = {key: [list(slots) for slots in lists] for key, lists in schedule.opt_schedule.items()}
    code, key, more = list(schedule.sync_code), rng.choice(list(table)), {}
    index = rng.randrange(len(code))
    match rng.randrange(7):
        case 0:
            table[key][0][rng.randrange(len(table[key][0]))] = rng.randrange(-1, 8)
        case 1:
            code[index] = Wait(dscnt=rng.randrange(-1, 3), vlcnt=rng.randrange(-1, 5))
        case 2:
            code.insert(index + 1, rng.choice([Wait(dscnt=1, comment="new"), Barrier()]))
            table["SYNC"][0].insert(index + 1, rng.randrange(-1, 8))
        case 3:
            del code[index], table["SYNC"][0][index]
        case 4:
            keys = [other for other in table if other != key]
            keys.insert(rng.randrange(len(table)), key)
            table = {other: table[other] for other in keys}
        case 5:
            table["SNOP"], more = [[rng.randrange(8)]], {"snop_code": [Nop(waitState=1)]}
        case 6:
            more = rng.choice([{"nllshift": 3}, {"nll_zero_dscnt": True}, {"mfma_reorder": [1, 0, *range(2, 8)]}])
    return schedule.replace(opt_schedule=table, sync_code=code, **more)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.slow
def test_any_change_is_written_so_that_python_agrees_and_comments_stay(style):
    rng, text = random.Random(style), STYLES[style]
    given = read_schedule(text).schedule
    for _ in range(12):
        wanted = mutated(mutated(given, rng), rng)
        result = rewritten(text, NAME, given, wanted, in_place=True)
        ran = run_by_python(result)
        bare = [[sync.model_copy(update={"comment": ""}) for sync in one.sync_code] for one in (ran, wanted)]
        assert list(ran.opt_schedule.items()) == list(wanted.opt_schedule.items())
        assert bare[0] == bare[1]
        assert ran.replace(sync_code=(), kernel=given.kernel, name="") == wanted.replace(sync_code=(), name="")
        assert comments(result) == comments(text)


@pytest.mark.parametrize(
    ("style", "right", "wrong"),
    [("table", "vlcnt=loads", "vlcnt=9"), ("lists", "vlcnt=2+2", "vlcnt=2+7"), ("calls", "vlcnt=4", "vlcnt=9")],
)
def test_a_wrong_count_changes_one_number(run, tmp_path, style, right, wrong):
    path, text = tmp_path / "schedule.py", STYLES[style].replace("\n", "\r\n").rstrip()
    path.write_bytes(text.replace(right, wrong).encode())
    ran = run("repair", path, "--format", "patch", "--time-limit", 1)
    assert ran.out == synth.repair(path, time_limit=1).text("patch")
    apply(ran.out, tmp_path)
    assert path.read_bytes().decode() == text.replace(right, "vlcnt=4")
    assert re.search(r"^\| Before \|.* invalid", ran.err, re.MULTILINE)
    assert run("repair", path, "--format", "patch")[:2] == (0, "")


def test_a_missing_barrier_becomes_a_row_of_the_table(tmp_path):
    path = tmp_path / "schedule.py"
    path.write_text(STYLES["table"].replace("             2, SBarrier(),\n", ""))
    diff = synth.repair(path, time_limit=1).text("patch")
    assert all("SBarrier(" in line or "SWaitCnt(" in line for line in changed_lines(diff))
    assert len(changed_lines(diff)) <= 3
    apply(diff, tmp_path)
    assert synth.check(run_by_python(path.read_text())).valid


def test_a_line_that_also_serves_a_mirror_is_mended_for_both(run, tmp_path):
    path = copy_into(tmp_path) / SCHEDULES
    right = path.read_text()
    path.write_text(right.replace("vlcnt=2+1", "vlcnt=5"))
    ran = run("repair", f"{path}::_get_schedule_64x32x64_16bit", "--format", "patch", "--against", tmp_path)
    apply(ran.out, tmp_path)
    assert path.read_text() == right.replace("vlcnt=2+1", "vlcnt=3")
    assert "This also changes `_get_schedule_32x64x64_16bit`" in ran.err


def test_a_valid_schedule_of_another_kernel_is_never_changed(tmp_path):
    path = copy_into(tmp_path) / SCHEDULES
    mirror = "switch_A_B_schedule(info.optSchedule), info.syncCode"
    path.write_text(path.read_text().replace(mirror, f"{mirror}[:3] + [SWaitCnt(vlcnt=2), SBarrier()]"))
    path.write_text(path.read_text().replace("SWaitCnt(vlcnt=2), SBarrier()]", "info.syncCode[0], SBarrier()]"))
    ours, other = (f"{path}::_get_schedule_{tile}x64_16bit" for tile in ("32x64", "64x32"))
    before = read_schedule(other).schedule
    assert not synth.check(ours).valid
    apply(synth.repair(ours, time_limit=1).text("patch"), path.parent)
    assert read_schedule(other).schedule == before
    assert synth.check(ours, "32x64x64").valid


def test_paths_text_keeps_its_comments_and_its_margin(tmp_path):
    path, right = tmp_path / "loop.txt", synth.baseline("64x64x64").text()
    lines = [f"  {line}" for line in re.sub(r"wait_gr\([^)]*\)", "wait_gr(A=9,B=9)  # loads", right).splitlines()]
    path.write_text("\n".join(["# Ours.", *lines[:5], "", "  # Reads.", *lines[5:]]))
    before = path.read_text()
    diff = synth.repair(path, "64x64x64", time_limit=1).text("patch")
    apply(diff, tmp_path)
    assert synth.check(path, "64x64x64").valid
    assert comments(path.read_text()) == comments(before)
    assert all(line[1:].startswith(" " * 10) and "wait_gr" in line for line in changed_lines(diff))


def test_a_record_needs_a_checkout_to_go_into(run, tmp_path):
    path, folder = tmp_path / "schedule.json", copy_into(tmp_path / "tensilelite")
    path.write_text(replace(synth.repair(small_record()), edits=()).text("json").replace('"vlcnt": 4', '"vlcnt": 9'))
    assert "add --against" in run("repair", path, "--format", "patch").err
    apply(run("repair", path, "--format", "patch", "--against", folder).out, folder)
    assert synth.check(f"{folder / SCHEDULES}::{NAME}").valid


@pytest.mark.parametrize("frame", ["{}", "```\n{}```\n", 'expected = """\\\n{}"""\n'])
def test_a_path_that_has_lost_its_nodes_is_filled_again(tmp_path, frame):
    path, right = tmp_path / "loop.txt", synth.baseline("64x64x64").text()
    broken = re.sub(r"(preMFMA path 0:\n)(?: +\[.*\n)+", r"\1", right, count=1)
    path.write_text(frame.format(broken))
    assert not synth.check(path, "64x64x64").valid
    result = synth.repair(path, "64x64x64", time_limit=1)
    apply(result.text("patch"), tmp_path)
    assert path.read_text() == frame.format(result.text())


def test_a_mend_that_makes_two_branches_alike_is_written_in_place(tmp_path):
    path, right = tmp_path / "schedule.py", STYLES["table"].replace("vlcnt=loads", "vlcnt=4 if useLDSTr else 4")
    path.write_text(right.replace("vlcnt=4", "vlcnt=9"))
    apply(synth.repair(f"{path}::{NAME}#1", time_limit=1).text("patch"), tmp_path)
    assert path.read_text() == right


def test_a_new_first_branch_says_that_the_fault_stays(run, tmp_path):
    path = copy_into(tmp_path) / SCHEDULES
    path.write_text(path.read_text().replace("SWaitCnt(vlcnt=2+1", "SWaitCnt(vlcnt=5"))
    with patch("synth.repairer.rewriting.patch.rewritten", side_effect=Unwritable):
        ran = run("repair", f"{path}::_get_schedule_64x32x64_16bit", "--format", "patch", "--time-limit", 1)
    assert "Adds a first branch" in ran.err
    assert "Their fault stays too" in ran.err


AUTHORS = (
    STYLES["calls"]
    .replace("barrier=False, **counts", "barrier=False, barrier_idx=None, **counts")
    .replace("[(idx, SBarrier())]", "[(barrier_idx or idx, SBarrier())]")
    .replace("    loads = 4", "    increments = [2] * 9\n    ngl = nll = 4\n    loads = 4")
    .replace("[[2] * 9]", "[increments]")
    .replace("vlcnt=4", "vlcnt=loads")
    .replace("loads, loads)", "ngl, nll)")
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("add(2, ", "add(1, "),
        ("add(5, ", "add(4, "),
        ("add(2, dscnt=0, barrier=True", "add(1, dscnt=0, barrier=True, barrier_idx=2"),
        ("add(5, vlcnt=loads, barrier=True", "add(5, vlcnt=loads, barrier=True, barrier_idx=6"),
        ("add(-1, dscnt=0", "add(-1, dscnt=0, barrier=True"),
        ("ngl = nll = 4", "ngl = nll = 3"),
        ("ngl = nll = 4", "nll = 3\n    ngl = 4"),
        ("increments = [2] * 9", "increments = [2, 2, 2, 2, 2, 2, 2, 2, 3]"),
    ],
)
def test_a_change_goes_into_the_line_that_the_author_wrote(old, new):
    right = AUTHORS.replace(old, new)
    given, wanted = (read_schedule(text).schedule for text in (AUTHORS, right))
    assert rewritten(AUTHORS, NAME, given, wanted, in_place=True) == right


def test_of_the_computed_lists_only_the_changed_one_is_written_out():
    text = STYLES["table"].replace("[[2] * 9]", "[[2] * 9,\n    [2] * 9]").replace("Info(1,", "Info(2,")
    right = text.replace("[[2] * 9,", "[[2, 2, 2, 2, 2, 2, 2, 2, 3],")
    assert rewritten(text, NAME, read_schedule(text).schedule, read_schedule(right).schedule, in_place=True) == right
