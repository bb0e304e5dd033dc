import pytest

import synth
from tests.families.assembly.texts import EXAMPLE, MFMA, looped

READS = "ds_read_b32 v1, v0; ds_read_b32 v2, v0 offset:4"
FILL = "buffer_load_dword v6, s[0:3], 0 offen lds"


def kinds(body, **around):
    return [violation.kind for violation in synth.check(looped(body, **around)).violations]


def test_the_example_is_valid_and_timed():
    verdict = synth.check(EXAMPLE)
    assert (verdict.valid, verdict.warnings, verdict.mfma_cycles) == (True, (), 2048)
    assert verdict.cycles > 3000
    assert any("needs addresses" in note for note in verdict.notes)


def test_a_loose_wait_is_named_with_its_safe_count():
    body = READS + "; s_waitcnt lgkmcnt({}); v_mov_b32 v3, v1; s_waitcnt lgkmcnt(0)"
    assert kinds(body.format(1)) == []
    (violation,) = synth.check(looped(body.format(2))).violations
    assert (violation.places, violation.counter, violation.safe_count) == (("line 6", "line 3", "line 5"), "lgkmcnt", 1)
    assert violation.message.startswith("the text, line 6: v_mov_b32 reads v1 while the ds_read_b32 of line 3")


@pytest.mark.parametrize(
    ("body", "around"),
    [
        ("v_mov_b32 v3, v1; ds_read_b32 v1, v0", {}),
        ("v_mov_b32 v3, v1", {"before": "ds_read_b32 v1, v0"}),
        ("ds_read_b32 v1, v0", {"after": "v_mov_b32 v3, v1"}),
        ("ds_read_b32 v1, v0; v_mov_b32 v1, 0", {}),
        ("ds_read_b32 v1, v0; s_cbranch_vccz on; s_waitcnt lgkmcnt(0); on: v_mov_b32 v3, v1", {}),
        ("ds_read_b32 v1, v0; s_waitcnt vmcnt(0); v_mov_b32 v3, v1", {}),
        ("s_load_dword s4, s[0:1], 0; ds_read_b32 v1, v0; s_waitcnt lgkmcnt(1); s_mov_b32 s5, s4", {}),
        ("ds_read_b32 v1, v0; s_load_dword s4, s[0:1], 0; s_waitcnt lgkmcnt(1); v_mov_b32 v3, v1; s_waitcnt 0", {}),
        ("flat_load_dword v1, v[4:5]; s_waitcnt vmcnt(0); v_mov_b32 v3, v1", {}),
        (f"{FILL}; ds_read_b32 v1, v0; s_waitcnt lgkmcnt(0)", {}),
    ],
)
def test_a_missing_wait_is_found_on_any_way(body, around):
    assert kinds(body, **around) == ["missing-wait"]


def test_loads_into_one_register_land_in_order():
    assert kinds("ds_read_b32 v1, v0; ds_read_b32 v1, v2; s_waitcnt lgkmcnt(0)") == []


def test_the_wait_that_is_advised_fits_its_counter():
    body = "ds_read_b32 v1, v0;" + "ds_read_b32 v2, v0;" * 20 + "v_mov_b32 v3, v1; s_waitcnt 0"
    assert "put `s_waitcnt lgkmcnt(14)`" in synth.check(looped(body)).violations[0].message


def test_a_wait_may_be_a_number():
    body = "global_load_dword v1, v0, s[0:1]; s_waitcnt {}; v_mov_b32 v3, v1"
    assert (kinds(body.format("0xf70")), kinds(body.format("0xf71"))) == ([], ["missing-wait"])


@pytest.mark.parametrize(
    ("earlier", "later", "states", "arch"),
    [
        ("s_mov_b32 m0, s4", FILL, 1, "gfx950"),
        ("v_readfirstlane_b32 s0, v1", FILL, 5, "gfx950"),
        ("v_mov_b32 v60, 0", MFMA, 2, "gfx950"),
        ("v_cmp_eq_u32 vcc, v1, v2", "v_cndmask_b32 v3, v1, v2, vcc", 2, "gfx942"),
        (MFMA, "v_accvgpr_read_b32 v1, a0", 7, "gfx942"),
        (MFMA, "v_accvgpr_read_b32 v1, a0", 8, "gfx950"),
        (MFMA, "v_mfma_f32_16x16x4_f32 a[4:7], v1, v2, a[0:3]", 6, "gfx950"),
        ("v_cvt_scalef32_pk_fp4_f32 v1, v2, v3, v4 op_sel:[0,0,1,0]", "v_mov_b32 v5, v1", 1, "gfx950"),
    ],
)
def test_a_wait_state_too_few_is_found(earlier, later, states, arch):
    def with_states(count):
        return kinds(f"s_nop 15; {earlier}; {'s_nop 0;' * count} {later}; s_waitcnt 0; s_nop 15", arch=arch)

    assert (with_states(states), with_states(states - 1)) == ([], ["wait-states"])


@pytest.mark.parametrize(
    "body",
    [
        MFMA.replace("f16", "bf16"),
        "v_pk_mul_f32 v[0:1], v[0:1], v[2:3]; v_mov_b32 v4, v0",
        "v_fma_mixlo_f16 v0, v1, v2, v3; v_mov_b32 v4, v0",
    ],
)
def test_what_the_isa_allows_is_no_finding(body):
    verdict = synth.check(looped(body))
    assert (verdict.violations, verdict.warnings) == ((), ())


def test_wait_states_hold_at_the_entry_the_branch_back_and_the_exit():
    assert kinds("", before="v_mov_b32 v60, 0") == ["wait-states"]
    assert kinds("v_accvgpr_read_b32 v1, a0") == ["wait-states"]
    assert kinds("", after="v_accvgpr_read_b32 v1, a0") == ["wait-states"]


def test_one_cause_is_told_once():
    (violation,) = synth.check(looped(f"s_mov_b32 m0, s4; {FILL};" * 3 + "s_waitcnt 0")).violations
    assert "line 4: " in violation.message
    assert "Likewise at line 6, 8" in violation.message


def test_a_clause_must_be_repeatable_where_xnack_is_on():
    body = "global_load_dword v1, v0, s[0:1]; global_load_dword v0, v2, s[0:1]; s_waitcnt 0"
    assert [kinds(body, arch=f"gfx950{mode}") for mode in (":xnack+", ":xnack-", "")] == [["wait-states"], [], []]


def test_the_user_is_told_of_an_unknown_instruction():
    (warning,) = synth.check(looped("v_unheard_of v1, v2")).warnings
    assert "line 3: the effects of v_unheard_of are not known" in warning
