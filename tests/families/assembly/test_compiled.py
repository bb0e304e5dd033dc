"""Kernels as Triton, clang, LLVM's assembler and its disassembler write them."""

import re
import subprocess
from dataclasses import replace

import pytest

import synth
from synth.families.assembly.llvm import find_tool
from synth.families.assembly.rules import Rules
from tests.families.assembly.mutants import trials
from tests.families.assembly.texts import HERE, kernel_of, looped

pytestmark = pytest.mark.slow
CLANG_KERNELS = ("direct", "staged", "two_exits")


@pytest.fixture(scope="module")
def triton_texts():
    from tests.families.assembly.triton_kernels import CASES, assembly

    return {case.name: assembly(case) for case in CASES}


def clang(arch, output, *flags):
    target = ["-x", "cl", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa", f"-mcpu={arch}", "-nogpulib", "-O3"]
    subprocess.run(
        [find_tool("clang"), *target, *flags, HERE / "gemm.cl", "-o", output], check=True, capture_output=True
    )
    return output


@pytest.fixture(scope="module")
def kernels(triton_texts, tmp_path_factory):
    text = clang("gfx942", tmp_path_factory.mktemp("clang") / "gemm.s", "-S").read_text()
    return [
        *(kernel_of(text, kernel=name) for name in CLANG_KERNELS),
        *(kernel_of(t, name) for name, t in triton_texts.items()),
    ]


def test_tritons_kernels_raise_no_alarm(triton_texts):
    assert len(triton_texts) >= 20
    for name, text in triton_texts.items():
        verdict = synth.check(text)
        assert (verdict.violations, verdict.warnings) == ((), ()), name
        assert verdict.cycles >= verdict.mfma_cycles > 0


@pytest.mark.parametrize("arch", ["gfx942", "gfx950"])
def test_clangs_kernels_read_alike_as_text_code_object_and_disassembly(arch, tmp_path):
    text, code = clang(arch, tmp_path / "gemm.s", "-S"), clang(arch, tmp_path / "gemm.co")
    listed = subprocess.run([find_tool("llvm-objdump"), "-d", code], check=True, capture_output=True, text=True).stdout
    for name in CLANG_KERNELS:
        verdicts = [synth.check(source, name, against=text, arch=arch, waves=1) for source in (text, code, listed)]
        assert [(one.violations, one.warnings, one.cycles) for one in verdicts] == [((), (), verdicts[0].cycles)] * 3


def with_code(kernel, statement, code):
    lines = [
        line._replace(code=code) if line.number == statement.place.line else line for line in kernel.function.lines
    ]
    return replace(kernel, function=replace(kernel.function, lines=lines))


def test_a_loosened_wait_or_a_dropped_nop_is_caught(kernels):
    """The compiler waits for an MFMA's registers no longer than it must."""
    caught = {"missing-wait": 0, "wait-states": 0}
    for kernel in kernels[::2]:
        pairs = list(zip(kernel.statements, kernel.statements[1:], strict=False))
        waits = [one for one, then in pairs if re.fullmatch(r"s_waitcnt lgkmcnt\([1-9]\)", one.text) and then.shape]
        nops = [one for one, then in pairs if one.text == "s_nop 0" and "into-lds" in then.traits]
        nops += [one for one in kernel.statements if one.opcode == "s_nop" and one.states > 2]
        changes = [(one, f"s_waitcnt lgkmcnt({one.reads_left + 1})", "missing-wait") for one in waits[:2]]
        for statement, code, kind in (*changes, *((one, "", "wait-states") for one in (*nops[:1], *nops[-1:]))):
            found = Rules(with_code(kernel, statement, code)).violations()
            assert {one.kind for one in found} == {kind}, (kernel.listing.name, statement.place.line)
            caught[kind] += 1
    assert min(caught.values()) >= 10


def test_mutants_are_judged_as_an_interpreter_judges_them(kernels):
    small = [kernel for kernel in kernels if len(kernel.statements) < 900]
    found = [trial for seed, kernel in enumerate(small) for trial in trials(kernel, 21, seed)]
    assert [trial for trial in found if trial[1] == bool(trial[2])] == []
    assert 50 < sum(is_harmless for _, is_harmless, _ in found) < len(found) - 50


def test_tensilelites_macros_are_expanded_and_each_line_is_traced_back():
    text = (HERE / "tensile_style.s").read_text()
    verdict = synth.check(text)
    assert verdict.valid
    assert [loop["label"] for loop in verdict.details["loops"]] == ["label_LoopBeginL_0", "label_LoopBeginL_1"]
    (violation,) = synth.check(text.replace("lgkmcnt(0) /*", "lgkmcnt(1) /*")).violations
    assert violation.places[0] == "line 30 (from line 43)"
    with pytest.raises(synth.InputError, match="line 43: llvm-mc says"):
        synth.check(text.replace("ds_read_b128 v[vgprValuA:", "ds_read_b64 v[vgprValuA:"))


def test_a_long_branch_of_tensilelites_is_followed_in_a_code_object(tmp_path):
    source, code = HERE / "tensile_style.s", tmp_path / "small.co"
    command = [find_tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx950", "-filetype=obj", source, "-o", code]
    subprocess.run(command, check=True)
    verdict = synth.check(code, against=source)
    assert (verdict.violations, verdict.warnings) == ((), ())


def test_kernels_that_open_with_a_label_are_told_apart_in_a_code_object(tmp_path):
    assemble = [find_tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx950", "-filetype=obj", "-o"]
    for name, count in (("Cijk_racy", 1), ("Cijk_safe", 0)):
        body = f"s_waitcnt lgkmcnt({count});v_mov_b32 v2, v1;ds_read_b32 v1, v0"
        text = looped(body, before=f".globl {name};.type {name},@function;{name}:;label_ASM_Start:")
        subprocess.run([*assemble, tmp_path / name], input=text.partition("\n")[2], text=True, check=True)
    code = tmp_path / "library.co"
    subprocess.run([find_tool("ld.lld"), "-shared", *sorted(tmp_path.iterdir()), "-o", code], check=True)
    assert [synth.check(code, name).valid for name in ("Cijk_racy", "Cijk_safe")] == [False, True]
