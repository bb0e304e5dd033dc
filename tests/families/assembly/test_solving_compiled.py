"""Solving what Triton, clang and TensileLite write. LLVM assembles each result."""

import pytest

import synth
from tests.families.assembly.test_compiled import CLANG_KERNELS, clang
from tests.families.assembly.test_solving import HEAPED
from tests.families.assembly.texts import HERE, assembles, looped

pytestmark = pytest.mark.slow


def solved(source, original, *selector):
    result = synth.solve(source, time_limit=1)
    assert synth.check(result.text(), *selector, against=original).valid
    assert assembles(result.text(), result.kernel.arch)
    assert result.lower_bound <= result.cycles <= result.baseline_cycles
    return result


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("gfx950_256x256x64_bf16_NT_w4_mfma32", 0.85),
        ("gfx950_128x128x64_bf16_TT_w4_mfma16_stages3", 0.85),
        ("gfx950_64x64x64_fp16_NT_w4_mfma32_masked", 1),
        ("gfx942_256x128x64_bf16_TN_w4_mfma16", 0.85),
        ("gfx942_256x256x64_fp16_TN_w8_mfma16", 1),
        ("gfx942_64x64x16_fp64_TN_w4_mfma16", 1),
    ],
)
def test_tritons_kernels(name, most):
    from tests.families.assembly.triton_kernels import CASES, assembly

    text = assembly(next(case for case in CASES if case.name == name))
    result = solved(text, text)
    assert result.cycles <= most * result.baseline_cycles


@pytest.mark.parametrize("name", CLANG_KERNELS)
def test_a_code_object_comes_back_as_text(name, tmp_path):
    code = clang("gfx942", tmp_path / "gemm.co")
    result = synth.solve(f"{code}::{name}", time_limit=1, waves=1)
    assert result.cycles <= result.baseline_cycles
    assert synth.check(result.text(), name, against=code).valid
    assert assembles(result.text(), "gfx942")


def test_a_macro_that_holds_the_loop_is_written_out_with_its_comments():
    text = (HERE / "tensile_style.s").read_text()
    before, loops = solved(text, text).text().split("label_LoopBeginL_0:\n")
    assert before == text.split("label_LoopBeginL_0:\n")[0]
    assert "MAINLOOP" not in loops
    assert loops.count("// L -> Reg A") == loops.count("// dec counterL") == 2


def test_a_macro_within_the_loops_macro_is_written_out_too():
    text = looped("LOOP", before=f".macro STEP;s_add_u32 s0, s0, 4;.endm;.macro LOOP;STEP;{HEAPED};.endm")
    result = solved(text, text)
    assert result.cycles < result.baseline_cycles


def test_a_stored_result_finds_what_its_source_includes(tmp_path):
    (tmp_path / "names.inc").write_text(".set step, 4\n")
    (tmp_path / "kernel.s").write_text(looped(f"s_add_u32 s0, s0, step;{HEAPED}", before='.include "names.inc"'))
    result = synth.solve(tmp_path / "kernel.s", time_limit=0.2)
    assert synth.check(result.record()).valid
    with pytest.raises(synth.InputError, match="put it beside this file"):
        synth.check(result.text())


def test_a_loop_that_repeats_lines_stays_as_it_is_and_says_why():
    text = looped(".rept 4;v_add_u32 v0, 1, v0;.endr")
    result = synth.solve(text, time_limit=1)
    assert result.text() == text
    assert "a directive repeats line 4" in result.warnings[0]


@pytest.mark.parametrize("step", [".set n, n + 1;v_add_u32 v0, n, v0", r"s_cbranch_vccz on\@;v_mov_b32 v0, 0;on\@:"])
def test_a_loop_whose_macro_leaves_a_mark_stays_as_it_is_and_says_why(step):
    text = looped("STEP", before=f".set n, 0;.macro STEP;{step};.endm", after="STEP")
    result = synth.solve(text, time_limit=1)
    assert result.text() == text
    assert "write that macro out" in result.warnings[0]
