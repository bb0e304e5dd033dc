"""Solving assembly: what may move, what must stay, and the text that comes back."""

import json
import re
from collections import Counter
from random import Random

import pytest
from typer.testing import CliRunner

import synth
from synth.cli.app import app
from synth.families import family_of, judge, scheduler_of
from synth.families.assembly.form import AssemblyForm
from synth.loop.limits import Limits
from synth.loop.machine import builtin_machine
from tests.families.assembly.random_loops import random_plan, random_text
from tests.families.assembly.texts import EXAMPLE, kernel_of, looped

BRIEFLY = 0.2
LOAD = "buffer_load_dword v{}, s[20:23], 0 offen lds"


def mfmas(count, source="v[60:61]"):
    return ";".join(
        f"v_mfma_f32_16x16x16_f16 a[{n}:{n + 3}], {source}, v[62:63], a[{n}:{n + 3}]"
        for n in range(4, 4 + 4 * count, 4)
    )


# Its vector work stands in a heap, where it could hide behind the MFMAs.
HEAPED = ";".join(f"v_add_u32 v{n}, 64, v{n}" for n in range(8)) + ";" + mfmas(8)


def solved(text, **options):
    result = synth.solve(text, time_limit=BRIEFLY, **options)
    verdict = synth.check(result.text(), against=text)
    assert verdict.details["equivalent"]
    assert verdict.cycles == result.cycles
    return result


def loop_of(text):
    kernel = kernel_of(text)
    return [kernel.statements[number].text for number in kernel.loops[0].body]


@pytest.fixture(scope="module")
def example():
    return synth.solve(EXAMPLE, time_limit=2)


def test_the_example_gets_much_faster(example):
    assert example.baseline_cycles == 3344
    assert example.lower_bound <= example.cycles < 2400
    assert all(example.corners[name] < cycles for name, cycles in example.rival_corners.items())
    assert synth.check(example.text(), against=EXAMPLE).valid


def test_all_outside_the_loop_is_kept_and_each_instruction_keeps_its_place_in_the_source(example):
    def parts(text):
        before, loop, after = re.split(r"^\.LBB0_2:|\ts_cbranch_scc1 \.LBB0_2\n", text, flags=re.MULTILINE)
        located, place = Counter(), None
        for words in filter(None, map(str.split, loop.split("\n"))):
            place = tuple(words[1:4]) if words[0] == ".loc" else place
            located[words[0], place] += words[0] not in (".loc", "s_waitcnt", "s_nop", ";")
        return before, +located, after

    assert parts(example.text()) == parts(EXAMPLE.read_text())


def test_each_wait_says_what_it_awaits(example):
    kernel = example.schedule.kernel
    waits = [kernel.statements[n] for n in kernel.loops[0].body if kernel.statements[n].opcode == "s_waitcnt"]
    assert all(re.match(r"; awaits \w+ .*, for \w+", wait.place.comment) for wait in waits)
    assert any("into LDS of the previous iteration, for s_barrier" in wait.place.comment for wait in waits)


def test_a_result_reopens_and_is_still_judged_against_its_original(example):
    record = json.loads(example.text("json"))
    assert synth.Result.from_record(record).text() == example.text()
    assert synth.check(record).valid
    stored = record["schedule"]["assembly"]
    stored["text"] = stored["text"].replace(" offset:64", " offset:128", 1)
    assert not synth.check(record).valid


def test_the_bound_has_a_certificate_that_says_what_it_speaks_of(example):
    accepted, _, messages = synth.verify(example.certificate)
    assert accepted
    assert "these instructions" in messages[0]
    assert "these instructions" in str(example)


def test_comments_move_with_their_instructions():
    text = looped(HEAPED).replace("v_add_u32 v7, 64, v7", "// the last pointer\n  v_add_u32 v7,  64, v7 /* next K */")
    assert "// the last pointer\n  v_add_u32 v7,  64, v7 /* next K */\n" in solved(text).text()


def test_a_comment_of_several_lines_does_not_swallow_what_moves_between_them():
    text = looped(HEAPED).replace("v_add_u32 v3, 64, v3", "v_add_u32 v3, 64, v3 /* the fourth\npointer */")
    result = solved(text)
    assert result.cycles < result.baseline_cycles
    assert "v_add_u32 v3, 64, v3 /* the fourth */\n" in result.text()


def test_a_source_file_is_declared_before_a_line_of_it_is_named():
    located = '.file 1 "a.py";.loc 1 1 0;' + HEAPED.replace(";v_mfma", ';.file 2 "b.py";.loc 2 7 0;v_mfma', 1)
    text = solved(looped(located)).text()
    assert text.index(".file 2") < text.index(".loc 2") < text.index("v_add_u32 v7")


def test_a_loop_that_cannot_be_improved_comes_back_unchanged():
    text = solved(looped(HEAPED)).text().replace("v_add_u32", "  v_add_u32")
    assert solved(text).text() == text


def test_a_loop_with_an_unknown_instruction_stays_as_it_is():
    text = looped(HEAPED + ";v_not_yet_invented v1, v2")
    result = solved(text)
    assert result.text() == text
    assert any("v_not_yet_invented" in warning for warning in result.warnings)


def test_nothing_crosses_an_exit_or_a_change_of_priority():
    for wall in ("s_setprio 1", "s_cbranch_vccz done"):
        text = looped(HEAPED.replace("v_add_u32 v4", f"{wall};v_add_u32 v4"), after="done:")
        result = solved(text)
        assert result.cycles < result.baseline_cycles
        assert loop_of(result.text()).index(wall) == 4


@pytest.mark.parametrize("where", ["before", "after", None])
def test_a_load_keeps_its_side_of_a_barrier_that_may_order_it_with_a_store(where):
    load, store = "global_load_dword v20, v21, s[4:5]", "global_store_dword v21, v22, s[4:5]"
    body = f"{mfmas(8)};s_barrier;{load};s_waitcnt vmcnt(0);v_add_u32 v23, v20, v23"
    loop = loop_of(solved(looped(body, **({where: store} if where else {}))).text())
    assert (loop.index(load) > loop.index("s_barrier")) == bool(where)


def test_a_wait_names_the_first_user_in_its_own_iteration():
    load, write = "global_load_dwordx2 v[20:21], v22, s[4:5]", "ds_write_b64 v23, v[20:21]"
    text = solved(looped(f"{mfmas(2, 'v[20:21]')};{HEAPED};{load};s_waitcnt vmcnt(0);{write};s_barrier")).text()
    assert "awaits global_load_dwordx2 v[20:21], for ds_write_b64" in text


def test_a_bound_calls_a_write_a_write():
    writes = ";".join(f"ds_write_b128 v0, v[4:7] offset:{16 * n}" for n in range(8))
    assert "8 LDS writes" in synth.solve(looped(writes), time_limit=BRIEFLY).reasons[0]


def test_orders_that_cannot_be_written_are_not_called_slower(monkeypatch):
    monkeypatch.setattr(AssemblyForm, "schedules", lambda *_: iter(()))
    (warning,) = solved(looped(HEAPED)).warnings
    assert "no order that the search found could be written" in warning


def test_a_temporary_is_renamed_only_to_a_register_that_the_kernel_has_and_can_spare():
    chained = f"v_add_u32 v0, 4, v1;s_mov_b32 m0, 0;s_nop 0;{LOAD.format(0)};" * 8 + "v_add_u32 v0, 8, v1;"
    body = f"{chained}ds_read_b64 v[4:5], v0;s_waitcnt lgkmcnt(0);{mfmas(48, 'v[4:5]')};s_waitcnt vmcnt(16)"
    live = [f"v_add_u32 v1, v1, v{n}" for n in (2, 3, *range(6, 60))]
    crowded, roomy = (solved(looped(body, after=";".join(uses))) for uses in (live, live[:-1]))
    assert "ds_read_b64 v[4:5], v59" in roomy.text() or LOAD.format(59) in roomy.text()
    assert not any("v59" in statement for statement in loop_of(crowded.text()))
    assert roomy.cycles < 0.9 * roomy.baseline_cycles


def test_a_write_of_scc_that_nothing_reads_moves_freely():
    late = "v_readfirstlane_b32 s1, v1;s_add_u32 s2, s1, 1;s_add_u32 s3, s3, 1"
    graph = synth.graph(looped(late))
    assert not graph.has_edge("line 4", "line 5")
    assert graph.has_edge("line 5", "line 7")


def test_a_fault_in_the_loop_is_mended_and_one_outside_is_told():
    hasty = f"s_mov_b32 m0, s1;{LOAD.format(0)}"
    result = solved(looped(f"{hasty};ds_read_b64 v[60:61], v1;s_waitcnt vmcnt(0)", before=hasty))
    (outside,) = synth.check(result.text()).violations
    assert outside.places[0] == "line 3"
    assert [warning for warning in result.warnings if "outside the loop" in warning and "line 3" in warning]


def test_an_exit_at_the_top_keeps_its_distance_from_the_last_mfma_of_the_iteration_before():
    idle = "s_waitcnt vmcnt(0);" * 6
    body = f"{idle}s_cbranch_vccz done;{HEAPED}"
    text = looped(body, after="s_endpgm;done:;v_accvgpr_read_b32 v1, a0").replace("s_cmp_lg_u32 s40, 0\n", "")
    kernel, machine = kernel_of(text), builtin_machine("gfx950")
    ((form, plan),) = scheduler_of(kernel).starts(family_of(kernel).baseline(kernel), machine, Limits())
    (schedule,) = form.schedules(plan)
    assert "s_waitcnt" not in schedule.kernel.listing.text
    assert judge(schedule, machine).valid


def test_each_copy_of_the_loop_is_solved():
    second = f"s_endpgm;copy:;{HEAPED};s_cbranch_vccz copy"
    result = solved(looped(HEAPED, before="s_cbranch_execz copy", after=second))
    old, new = (synth.check(text).details["loops"] for text in (result.kernel.listing.text, result.text()))
    assert [after["cycles"] < before["cycles"] for before, after in zip(old, new, strict=True)] == [True, True]


@pytest.mark.parametrize(
    ("limit", "premise"),
    [({"max_cycles": 100}, "max-cycles"), ({"max_barriers": 1}, "max-barriers"), ({"max_vgprs": 32}, "max-vgprs")],
)
def test_a_limit_that_cannot_be_met_is_refuted(limit, premise):
    result = synth.solve(looped(f"s_barrier;{HEAPED};s_barrier"), time_limit=BRIEFLY, **limit)
    assert result.status == "infeasible"
    assert premise in result.conflict
    assert result.remedies
    assert "these instructions" in str(result)
    assert synth.verify(result.certificate).accepted


def test_a_loop_past_the_limit_is_refused():
    with pytest.raises(synth.InputError, match="5,000 instructions"):
        synth.solve(looped("s_add_u32 s1, s1, 1;" * 5000))


def test_loads_that_the_next_barrier_awaits_bound_the_loop():
    result = solved(looped("s_waitcnt vmcnt(0);s_barrier;" + f"{LOAD.format(0)};" * 4))
    machine = result.machine
    assert result.status == "optimal"
    assert result.cycles == machine.issue.barrier + 4 * machine.load(256).service + machine.loads.latency + 4
    assert synth.verify(result.certificate).accepted


def test_a_pin_names_a_line():
    statements = loop_of(solved(looped(HEAPED), pins={"line 3": 6}).text())
    assert sum("mfma" in one for one in statements[: statements.index("v_add_u32 v0, 64, v0")]) == 7


def test_the_commands_solve_check_and_draw(tmp_path):
    kernel, fast, page = (str(tmp_path / name) for name in ("kernel.s", "fast.s", "page.html"))
    (tmp_path / "kernel.s").write_text(looped(HEAPED))
    for command in (
        ["solve", kernel, "-o", fast, "--label", "loop", "--waves", "1", "--time-limit", str(BRIEFLY)],
        ["check", fast, "--against", kernel],
        ["report", kernel, fast, "-o", page],
    ):
        assert CliRunner().invoke(app, command).exit_code == 0
    assert synth.check(fast).cycles < synth.check(kernel).cycles
    assert "fast.s" in (tmp_path / "page.html").read_text()


def test_the_checker_accepts_any_plan_of_any_form():
    """`solve` would hide a wrong edge behind the original, so the plans are judged here."""
    machine, judged = builtin_machine("gfx950"), 0
    for seed in range(50):
        kernel, rng = kernel_of(random_text(seed)), Random(seed)
        scheduler = scheduler_of(kernel)
        (written, original), *_ = scheduler.starts(family_of(kernel).baseline(kernel), machine, Limits())
        (renamed,) = scheduler.forms(kernel, machine, Limits())
        if not synth.check(kernel.listing.text).valid:
            continue
        plans = [(written, original), *((form, random_plan(form, rng)) for form in (written, renamed, renamed))]
        for schedule in (schedule for form, plan in plans for schedule in form.schedules(plan)):
            assert judge(schedule, machine, timed=False).violations == (), seed
            judged += 1
    assert judged > 150


@pytest.mark.parametrize("seed", range(100, 108))
def test_whatever_is_solved_is_equivalent_and_within_its_bound(seed):
    text = random_text(seed)
    result = solved(text)
    assert synth.check(result.text()).valid
    assert result.lower_bound <= result.cycles
    assert result.cycles <= result.baseline_cycles or not synth.check(text).valid
