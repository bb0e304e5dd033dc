import json
import re

import pytest

import synth
from synth.families.assembly.llvm import TOOLS_VARIABLE
from synth.families.assembly.statement import decode
from tests.families.assembly.texts import EXAMPLE, HERE, MFMA, kernel_of, looped


@pytest.fixture(autouse=True)
def without_llvm(monkeypatch, tmp_path):
    monkeypatch.setenv(TOOLS_VARIABLE, str(tmp_path))


@pytest.mark.parametrize(
    ("text", "uses", "writes"),
    [
        ("s_addc_u32 s1, s2, 0x10", "s2 scc", "s1 scc"),
        ("v_fmac_f32_e32 v1, -v2, |v3|", "v1 v2 v3 exec", "v1"),
        ("v_add_co_u32_e32 v1, vcc, s4, v2", "s4 v2 exec", "v1 vcc"),
        ("buffer_load_dword v1, s[4:7], s8 offen offset:4 lds", "v1 s4 s5 s6 s7 s8 m0 exec", ""),
        ("global_load_dwordx2 a[2:3], v[4:5], off offset:-8", "v4 v5 exec", "a2 a3"),
        ("ds_read_u16_d16_hi v1, v2", "v1 v2 exec", "v1"),
        ("s_mov_b32 vcc_lo, s3", "vcc s3", "vcc"),
    ],
)
def test_what_a_statement_reads_and_writes(text, uses, writes):
    statement = decode(text, "gfx950")
    assert (statement.uses, statement.writes) == (tuple(uses.split()), tuple(writes.split()))


def labels(text):
    return [loop.label for loop in kernel_of(text).loops]


def copy(label, mfmas):
    return f"{label}:;" + f"{MFMA};" * mfmas + f"s_cbranch_scc1 {label};"


def test_every_copy_is_a_main_loop_and_a_tail_is_none():
    text = looped(f"{MFMA};" * 3, after=copy("second", 4) + copy("tail", 1))
    assert labels(text) == ["loop", "second"]
    assert synth.check(text, label="tail").details["loops"][0]["label"] == "tail"


def test_a_branch_round_the_whole_kernel_is_no_main_loop():
    assert labels(looped("", before=f"again:; {MFMA}; {MFMA}", after="s_cbranch_vccz again")) == ["loop"]


def test_a_loop_may_leave_in_the_middle():
    (loop,) = kernel_of(looped(f"{MFMA}; s_cbranch_vccz out", after="out:")).loops
    assert [len(block) for block in loop.blocks] == [2, 3]


def two_kernels():
    return "".join(
        f".type {name},@function\n" + looped("", f"{name}:").replace("loop", f"{name}_loop") for name in ("one", "two")
    )


def test_each_kernel_gets_a_verdict_unless_one_is_picked(run, tmp_path):
    (path := tmp_path / "both.s").write_text(two_kernels())
    assert [json.loads(line)["name"] for line in run("check", path, "--json").out.splitlines()] == ["one", "two"]
    assert synth.check(path, "two").name == "two"
    assert run("check", path, "--against", path).out.count("equivalent to") == 2


@pytest.mark.parametrize(
    "saved", [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text, lambda text: text.rstrip()]
)
def test_a_file_as_editors_save_it_gives_the_same(saved, tmp_path):
    text = looped("/* a comment */ ds_read_b32 v1, v0 // another; v_mov_b32 v2, v1")
    (path := tmp_path / "kernel.s").write_bytes(saved(text).encode())
    assert [one.places for one in synth.check(path).violations] == [("line 4", "line 3")]


def test_a_disassembly_needs_no_llvm():
    lines = ["0000000000001000 <gemm>:", f"\t{MFMA} // 000000001000: 00000000 00000000"]
    lines += ["\ts_cbranch_scc1 65533 // 000000001008: BF85FFFD", "\ts_endpgm // 00000000100C: BF810000"]
    verdict = synth.check("\n".join(["a.co:\tfile format elf64-amdgpu", "", *lines]), arch="gfx942")
    assert (verdict.name, verdict.valid, verdict.details["loops"][0]["line"]) == ("gemm", True, 4)


def test_kernels_whose_names_a_disassembly_hides_are_not_taken_for_one():
    body = looped("").partition("\n")[2].replace("loop:", "<label_loop>:").replace(" loop", " label_loop")
    with pytest.raises(synth.InputError, match=r"defines label_start again.*--show-all-symbols"):
        synth.check(f"\n<label_start>:\n{body}" * 2)
    shown = "".join(f"\n<{name}>:\n<label_start>:\n{body}" for name in ("first", "second"))
    assert synth.check(shown, "second").name == "second"


def test_a_disassembly_with_a_distance_as_a_number_is_not_for_assembling():
    text = "0000000000001000 <gemm>:\n" + looped("", before="s_getpc_b64 s[0:1]; s_add_u32 s0, s0, 0x1234")
    (warning,) = synth.check(text).warnings
    assert "reschedule the kernel's source" in warning
    assert any("reschedule the kernel's source" in each for each in synth.solve(text, time_limit=0.05).warnings)
    assert not synth.check(text.replace("0x1234", "table@rel32@lo+4")).warnings


def test_a_register_that_the_descriptor_does_not_allocate_is_told():
    (warning,) = synth.check(re.sub(r"next_free_vgpr \d+", "next_free_vgpr 300", EXAMPLE.read_text())).warnings
    assert "beyond those that the kernel's descriptor allocates" in warning


@pytest.mark.parametrize(("output", "cause"), [("gemm.s", "already an input"), ("fast.co", "no code object")])
def test_solve_overwrites_neither_its_input_nor_a_code_object(run, tmp_path, output, cause):
    (tmp_path / "gemm.s").write_text(looped(""))
    ran = run("solve", f"{tmp_path / 'gemm.s'}::gemm", "-o", tmp_path / output)
    assert ran.status == 2
    assert cause in ran.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (looped("", arch="gfx1100"), "gfx1100 cannot be read"),
        (looped("").replace(MFMA, "s_nop 0"), "no MFMA"),
        (looped("").replace("s_cbranch_scc1 loop", ""), "none in a loop"),
        (looped("", arch="gfx942").replace("x16_f16", "x32_f16"), "no instruction of gfx942"),
        (EXAMPLE.read_text()[:30000].rpartition("\n")[0], "cut short"),
        ((HERE / "tensile_style.s").read_text(), "llvm-mc is needed to expand the .macro on line 20"),
        (looped("v_mov_b32 v1"), "line 3"),
        (looped("s_nop 0;" * 20_000), "limit of 20,000"),
        ("\x7fELF and no more", "llvm-readelf is needed"),
        ("__CLANG_OFFLOAD_BUNDLE__", "--unbundle"),
        ("", "no MFMA"),
    ],
    ids=lambda value: value[:30],
)
def test_anything_else_gets_one_line_with_the_cause(content, cause, run, tmp_path):
    (path := tmp_path / "kernel.s").write_text(content)
    status, out, err = run("check", path)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert "kernel.s" in err
