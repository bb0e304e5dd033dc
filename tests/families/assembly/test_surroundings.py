import pytest

import synth
from synth.families.assembly.equivalence import differences
from synth.families.assembly.kernel import kernels_in
from synth.families.assembly.listing import read_listing
from tests.families.assembly.texts import MFMA, kernel_of, looped

FILE = f"""\
.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.set SPARE, 3
.set TILE, 60
.set REGISTERS, TILE + 12
.type halve,@function
halve:
    s_waitcnt vmcnt(0) lgkmcnt(0)
    v_mul_f32 v0, 0.5, v0
    s_setpc_b64 s[30:31]
.p2align 8
gemm:
    .loc 1 20 0
    {MFMA}
    s_cbranch_scc1 gemm
    s_getpc_b64 s[4:5]
    s_add_u32 s4, s4, halve@rel32@lo+4
    global_load_dword v1, v0, s[6:7]
    s_swappc_b64 s[30:31], s[4:5]
    v_add_f32 v0, v0, v1
    s_endpgm
clear:
    v_mov_b32 v0, 0
    s_endpgm
.rodata
table: .long 7
.amdhsa_kernel gemm
    .amdhsa_group_segment_fixed_size 4096
    .amdhsa_next_free_vgpr REGISTERS
.end_amdhsa_kernel
.amdhsa_kernel clear
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.kernels:
  - .args:
      - .offset: 16
.end_amdgpu_metadata
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.5, v0", "2.0, v0"),
        ("v0, 0\n", "v0, 1\n"),
        ("clear:\n    v_mov_b32 v0, 0\n    s_endpgm\n", ""),
        ("halve@", "clear@"),
        (".long 7", ".long 8"),
        ("table:", ""),
        (".offset: 16", ".offset: 8"),
        ("size 4096", "size 4096 / 2"),
        ("TILE, 60", "TILE, 52"),
        (".p2align 8", ".p2align 2"),
        ("    v_add_f32", ".fill 1, 4, 0xbf810000\n    v_add_f32"),
        ("gfx950", "gfx950:xnack+"),
    ],
)
def test_a_change_around_the_kernel_is_one(old, new):
    assert [violation.kind for violation in synth.check(FILE.replace(old, new), against=FILE).violations] == ["changed"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("4096", "0x1000 // LDS"),
        ("SPARE, 3", "SPARE, 4"),
        ("1 20 0", "1 21 0"),
        ("gemm", "fast"),
        ("v0, 0\n", "v0,0x0\n"),
    ],
)
def test_spelling_is_no_change(old, new):
    assert synth.check(FILE.replace(old, new), against=FILE).valid


@pytest.mark.parametrize(("old", "new", "is_change"), [("halve@rel32@lo+4", "0xff00", False), ("4096", "2048", True)])
def test_a_disassembly_has_its_own_addresses_and_the_same_resources(old, new, is_change):
    printed = next(kernels_in(read_listing(FILE.replace(old, new), "kernel.co", is_printed=True)))
    assert bool(differences(printed, kernel_of(FILE))) == is_change


def test_a_call_awaits_what_its_subroutine_does():
    assert synth.check(FILE).valid
    (violation,) = synth.check(FILE.replace("vmcnt(0) ", "")).violations
    assert violation.kind == "missing-wait"


def test_the_alignment_of_a_loop_in_a_disassembly_is_no_change():
    def printed(before):
        return next(kernels_in(read_listing(looped("", before=before), "kernel.co", is_printed=True)))

    source = kernel_of(looped("", before="s_cbranch_vccz loop; .p2align 4"))
    assert not differences(printed("s_cbranch_vccz loop; s_nop 0; s_nop 0"), source)
    assert differences(printed("s_cbranch_vccz loop; v_nop"), source)
