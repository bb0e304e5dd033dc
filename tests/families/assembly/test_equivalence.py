import json
import re
from collections import Counter

import pytest

import synth
from tests.families.assembly.mutants import trials
from tests.families.assembly.texts import EXAMPLE, MFMA, kernel_of, looped

READ, OTHER_READ = "ds_read_b32 v1, v0", "ds_read_b32 v2, v0 offset:4"
WRITE, OTHER_WRITE = "ds_write_b32 v0, v3", "ds_write_b32 v4, v5"
FILL, OTHER_FILL = "buffer_load_dword v6, s[0:3], 0 offen lds", "buffer_load_dword v7, s[0:3], 0 offen lds"
LOAD, OTHER_LOAD = "global_load_dword v8, v0, s[4:5]", "global_load_dword v9, v0, s[6:7]"
STORE = "global_store_dword v0, v10, s[8:9]"
ALL, READS, LOADS = "s_waitcnt vmcnt(0) lgkmcnt(0)", "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)"


def against(new, original, **around):
    verdict = synth.check(looped(new, **around), against=looped(original, **around))
    assert verdict.details["equivalent"] == verdict.valid
    return [violation.kind for violation in verdict.violations]


@pytest.mark.parametrize(
    ("earlier", "later", "may_swap"),
    [
        (READ, OTHER_READ, True),
        (FILL, READ, True),
        (FILL, OTHER_FILL, True),
        (LOAD, OTHER_LOAD, True),
        (LOAD, WRITE, True),
        (LOAD, "s_barrier", True),
        ("s_barrier", MFMA, True),
        ("s_barrier", "ds_bpermute_b32 v1, v0, v3", True),
        (READ, FILL, False),
        (READ, WRITE, False),
        (WRITE, READ, False),
        (WRITE, OTHER_WRITE, False),
        (FILL, WRITE, False),
        (READ, "s_barrier", False),
        ("s_barrier", FILL, False),
        ("s_barrier", f"{LOAD} sc1", False),
        (LOAD, STORE, False),
        (STORE, FILL, False),
        (STORE, "s_load_dword s12, s[8:9], 0", False),
        ("s_setprio 1", "v_mov_b32 v1, 0", False),
        ("v_mov_b32 v1, 0", "s_setprio 1", False),
    ],
)
def test_which_two_may_swap(earlier, later, may_swap):
    assert against(f"{later}; {earlier}; {ALL}", f"{earlier}; {later}; {ALL}") == ([] if may_swap else ["reordered"])


def test_a_load_stays_between_its_barriers_where_the_loop_stores():
    assert against(f"{LOAD}; s_barrier; {STORE}; {ALL}", f"s_barrier; {LOAD}; {STORE}; {ALL}") == ["reordered"]


@pytest.mark.parametrize(
    ("around", "may_pass"),
    [
        ({"before": STORE}, False),
        ({"after": STORE}, False),
        ({"before": f"{STORE}; s_cbranch_vccz on; s_barrier; on:"}, False),
        ({"after": f"s_cbranch_vccz on; s_barrier; on: {STORE}"}, False),
        ({"after": "s_swappc_b64 s[30:31], s[0:1]"}, False),
        ({"before": f"{STORE}; s_barrier", "after": f"s_barrier; {STORE}"}, True),
        ({"before": "scratch_store_dword off, v10, off"}, True),
    ],
)
def test_a_load_passes_a_barrier_only_if_other_barriers_part_its_loop_from_every_store(around, may_pass):
    early, late = f"{LOAD}; s_barrier; {ALL}", f"s_barrier; {LOAD}; {ALL}"
    assert against(early, late, **around) == against(late, early, **around) == ([] if may_pass else ["reordered"])


def test_a_load_is_still_awaited_at_a_barrier_after_the_loop():
    new, original = f"{LOADS}; {OTHER_LOAD}; {LOAD}", f"{LOADS}; {LOAD}; {OTHER_LOAD}"
    assert against(new, original, after=f"s_waitcnt vmcnt(1); s_barrier; {STORE}") == ["missing-wait"]


def test_a_file_that_leaves_its_waves_open_is_timed_with_those_of_the_other():
    bare = looped(f"{MFMA};" * 8)
    shared = bare + "// Traced on a SIMD: workgroups 2, waves of each 1\n"
    for verdict in (synth.check(bare, against=shared), synth.check(shared, against=bare)):
        assert verdict.cycles == verdict.details["original_cycles"] == synth.check(shared).cycles
    assert synth.check(shared).cycles != synth.check(bare).cycles


def test_an_architecture_that_is_only_assumed_is_no_difference():
    named = looped(READS, arch="gfx942")
    with pytest.raises(synth.InputError, match="names no architecture: give --arch gfx942"):
        synth.check(named, against=named.partition("\n")[2])


@pytest.mark.parametrize(
    ("earlier", "later"), [(READ, FILL), (FILL, READ), (READ, "s_barrier"), (FILL, "s_barrier"), (STORE, LOAD)]
)
def test_a_wait_between_two_stays(earlier, later):
    assert against(f"{earlier}; {later}; {ALL}", f"{earlier}; {ALL}; {later}; {ALL}") == ["missing-wait"]
    assert against(f"{earlier}; {ALL}; {later}; {ALL}", f"{earlier}; {later}; {ALL}") == []


def test_a_count_follows_the_order_of_its_accesses():
    rest = f"s_waitcnt vmcnt(1); s_barrier; {LOADS}"
    assert against(f"{OTHER_FILL}; {FILL}; {rest}", f"{FILL}; {OTHER_FILL}; {rest}") == ["missing-wait"]


def test_a_wait_reaches_over_the_branch_back():
    body = "s_waitcnt vmcnt({}); s_barrier; " + f"{FILL}; {OTHER_FILL}"
    assert against(body.format(3), body.format(2)) == ["missing-wait"]
    assert against(body.format(1), body.format(2)) == []


def test_what_is_in_flight_on_entry_is_still_awaited():
    """Within the loop alone, the two are the same."""
    new, original = f"s_barrier; {FILL}; {LOADS}", f"{LOADS}; s_barrier; {FILL}"
    assert against(new, original) == []
    assert against(new, original, before=OTHER_FILL) == ["missing-wait"]


def test_the_counts_after_an_exit_keep_their_meaning():
    new, original = f"{LOADS}; {OTHER_FILL}; {FILL}", f"{LOADS}; {FILL}; {OTHER_FILL}"
    assert against(new, original, after=f"{LOADS}; s_barrier") == []
    assert against(new, original, after="s_waitcnt vmcnt(1); s_barrier") == ["missing-wait"]
    new, original = f"{LOADS}; {OTHER_LOAD}; {LOAD}", f"{LOADS}; {LOAD}; {OTHER_LOAD}"
    assert against(new, original, after="s_waitcnt vmcnt(1); v_mov_b32 v1, v8") == ["missing-wait"]


def through(register):
    return f"v_add_u32 {register}, 4, v0; v_add_u32 v0, v0, {register}"


def test_a_temporary_may_be_renamed_to_a_dead_register():
    assert against(through("v2"), through("v1")) == []
    assert against(through("v2"), through("v1"), after="v_mov_b32 v2, 0; v_mov_b32 v3, v2") == []
    for live in ("v1", "v2"):
        assert against(through("v2"), through("v1"), after=f"v_mov_b32 v3, {live}") == ["wrong-value"]
    assert "wrong-value" in against(through("v60"), through("v1"))


def test_a_write_to_some_lanes_leaves_the_others_alive():
    after = "s_and_saveexec_b64 s[2:3], vcc; v_mov_b32 v2, 0; s_mov_b64 exec, s[2:3]; v_mov_b32 v3, v2"
    assert against(through("v2"), through("v1"), after=after) == ["wrong-value"]
    body = "v_mov_b32 v1, 0; s_mov_b64 exec, s[2:3]; v_mov_b32 {0}, 1; s_mov_b64 exec, -1; v_add_u32 v0, v0, {0}"
    assert against(body.format("v2"), body.format("v1")) == ["wrong-value"]


def test_each_exit_has_its_own_live_registers():
    def kernel(register, first_exit):
        body = f"{through(register)}; s_cbranch_vccz early; v_mov_b32 v1, 0; v_mov_b32 v2, 0"
        return looped(body, after=f"v_mov_b32 v3, v1; s_endpgm; early: {first_exit}")

    assert synth.check(kernel("v2", "s_nop 0"), against=kernel("v1", "s_nop 0")).valid
    assert not synth.check(kernel("v2", "v_mov_b32 v3, v1"), against=kernel("v1", "v_mov_b32 v3, v1")).valid


@pytest.mark.parametrize("after", ["v_unheard_of v9, v9", "s_setpc_b64 s[30:31]"])
def test_code_that_cannot_be_followed_may_read_anything(after):
    assert against(through("v2"), through("v1"), after=after) == ["wrong-value"]


def test_a_write_of_scc_that_nothing_reads_is_free_outside_a_live_stretch():
    free, low, high = "s_add_u32 s2, s2, 1", "s_add_u32 s0, s0, 8", "s_addc_u32 s1, s1, 0"
    assert against(f"{low}; {high}; {free}", f"{free}; {low}; {high}") == []
    assert against(f"{low}; {free}; {high}", f"{free}; {low}; {high}") == ["wrong-value"]


def test_mfmas_on_one_accumulator_keep_their_order():
    one, other = MFMA.replace("v[60:61]", "v[2:3]"), MFMA.replace("v[60:61]", "v[4:5]")
    assert against(f"{other}; {one}", f"{one}; {other}") == ["wrong-value"]


@pytest.mark.parametrize(("registers", "words"), [("v[64:65]", "has only 64"), ("v[5:6]", "multiple of 2")])
def test_a_new_register_must_exist_and_be_aligned(registers, words):
    body = "v_mov_b64 {0}, v[0:1]; v_lshl_add_u64 v[0:1], v[0:1], 0, {0}"
    (violation,) = synth.check(looped(body.format(registers)), against=looped(body.format("v[2:3]"))).violations
    assert words in violation.message


def test_a_long_result_may_not_be_renamed_onto_a_source():
    body = "v_mfma_f32_32x32x8_f16 v[16:31], {0}, {0}, 0"
    new, original = (f"v_mov_b64 {run}, 0; s_nop 1; {body.format(run)}; s_nop 15" for run in ("v[16:17]", "v[2:3]"))
    assert against(new, original) == ["register"]


def test_the_instructions_stay_the_same_however_they_are_spelled():
    assert against("v_add_u32_e32 v1,  0x10, v1", "v_add_u32 v1, 16, v1") == []
    for new in ("v_add_u32 v1, 17, v1", "s_nop 0", "v_add_u32 v1, 16, v1; v_mov_b32 v2, 0"):
        assert against(new, "v_add_u32 v1, 16, v1") == ["changed"]


def test_nothing_crosses_a_branch():
    assert against("s_cbranch_vccz end; v_mov_b32 v1, 0", "v_mov_b32 v1, 0; s_cbranch_vccz end", after="end:")


def test_a_loop_with_an_unknown_instruction_stays_as_it_is():
    original = "v_mov_b32 v1, 0; s_nop 3; v_unheard_of v9, v9"
    assert against(original, original) == []
    assert against(original.replace("s_nop 3", "s_nop 0"), original) == ["changed"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("v_and_b32_e32 v1, 0x3ff, v0", "v_and_b32_e32 v1, 0x1ff, v0", "line 15: .* outside the loops"),
        ("s_cbranch_scc1 .LBB0_2", "s_cbranch_scc0 .LBB0_2", "branches or their targets"),
        (".amdhsa_float_round_mode_32 0", ".amdhsa_float_round_mode_32 1", "mode_32 1` stands where .*mode_32 0`"),
    ],
)
def test_all_else_is_unchanged(old, new, words):
    (violation,) = synth.check(EXAMPLE.read_text().replace(old, new, 1), against=EXAMPLE).violations
    assert re.search(words, violation.message)


def test_a_fault_of_the_original_is_reported_and_is_no_difference():
    text = looped(f"s_mov_b32 m0, s4; {FILL}; {LOADS}")
    verdict = synth.check(text, against=text)
    assert (verdict.valid, verdict.details["equivalent"]) == (False, True)


def test_the_command_names_both_files_and_lines(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, body in (
        ("kernel.s", "v_mov_b32 v1, 1; {}; v_mov_b32 v1, 2"),
        ("fast.s", "v_mov_b32 v1, 1; v_mov_b32 v1, 2; {}"),
    ):
        (tmp_path / name).write_text(looped(body.format("v_add_u32 v0, v0, v1")))
    wrong = run("check", "fast.s", "--against", "kernel.s")
    assert wrong.status == 1
    assert "fast.s, line 5: v_add_u32 reads the result of line 4 in v1, where " in wrong.out
    assert "of kernel.s, line 4 gets that of line 3." in wrong.out
    same = run("check", "kernel.s", "--against", "kernel.s", "--json")
    assert (same.status, json.loads(same.out)["equivalent"]) == (0, True)
    missing = run("check", "fast.s", "--against", "gone.s")
    assert missing.status == 2
    assert "gone.s" in missing.err


def test_only_assembly_has_an_original():
    baseline = synth.baseline("64x64x64")
    with pytest.raises(synth.InputError, match="drop --against"):
        synth.check(baseline, against=baseline)
    with pytest.raises(synth.InputError, match="holds no assembly kernel"):
        synth.check(looped(""), against=baseline)


def test_mutants_of_a_compiled_loop_are_judged_as_an_interpreter_judges_them():
    found = list(trials(kernel_of(EXAMPLE.read_text()), 28, seed=1))
    assert [trial for trial in found if trial[1] == bool(trial[2])] == []
    assert min(Counter(is_harmless for _, is_harmless, _ in found).values()) >= 8
