"""The table of wait states against LLVM's hazard recognizer, which is run on pairs of instructions."""

import re
import subprocess
from itertools import product

import pytest

from synth.families.assembly.instructions import instruction
from synth.families.assembly.llvm import find_tool
from synth.families.assembly.statement import decode
from synth.families.assembly.symbolic import is_numbered
from synth.loop.machine import builtin_machine
from synth.loop.wait_states import instruction_set

pytestmark = pytest.mark.slow

OTHERS = """
s_add_u32 s0, s4, s8
s_add_u32 m0, s4, s8
s_mov_b64 exec, s[4:5]
s_mov_b64 vcc, s[4:5]
s_load_dwordx2 s[0:1], s[4:5], 0x10
s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 4)
s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0
v_add_u32_e64 v0, s4, v32
v_add_u32_e64 v0, m0, v32
v_mov_b32_e32 v0, exec_lo
v_cndmask_b32_e64 v0, v32, v48, s[4:5]
v_cndmask_b32_e64 v0, v32, v48, vcc
v_add_co_u32_e64 v0, s[0:1], v32, v48
v_cmp_lt_u32_e64 vcc, v32, v48
v_cmpx_lt_u32_e64 s[0:1], v32, v48
v_readlane_b32 s0, v32, s4
v_readfirstlane_b32 s0, v32
v_writelane_b32 v0, s4, m0
v_writelane_b32 v0, 1, s4
v_div_fmas_f32 v0, v32, v48, v64
v_exp_f32_e32 v0, v32
v_rcp_f64_e32 v[0:1], v[32:33]
v_fma_f64 v[0:1], v[32:33], v[48:49], v[64:65]
v_fmac_f32_e32 v0, v32, v48
v_pk_mul_f32 v[0:1], v[32:33], v[48:49]
v_pk_add_f16 v0, v32, v48
v_perm_b32 v0, v32, v48, s4
v_mul_f32_dpp v0, v32, v48 row_newbcast:0 row_mask:0xf bank_mask:0xf
v_add_f16_sdwa v0, v32, v48 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:DWORD
v_add_f16_sdwa v0, v32, v48 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:DWORD
v_fma_mixlo_f16 v0, v32, v48, v64
v_fma_mixhi_f16 v0, v32, v48, v64
v_mad_u16 v0, v32, v48, v64 op_sel:[0,0,0,1]
v_cvt_pk_fp8_f32 v0, v32, v48
v_cvt_pk_fp8_f32 v0, v32, v48 op_sel:[0,0,1]
v_cvt_sr_fp8_f32 v0, v32, v48 op_sel:[0,0,1,0]
v_cvt_pk_bf16_f32 v0, v32, v48
v_cvt_scalef32_pk_fp4_f32 v0, v32, v48, v64
v_cvt_scalef32_pk_fp4_f32 v0, v32, v48, v64 op_sel:[0,0,1,0]
v_cvt_scalef32_pk_fp4_f32 v0, v32, v48, v64 op_sel:[0,0,0,1]
v_cvt_scalef32_sr_pk_fp4_f16 v0, v32, v48, v64
v_pk_add_f16 v0, v32, v48 op_sel_hi:[0,1]
v_cvt_scalef32_pk_fp8_f32 v0, v32, v48, v64 op_sel:[0,0,0,1]
v_cvt_scalef32_pk_bf16_fp4 v0, v32, v48 op_sel:[1,0,0]
v_dot2_f32_f16 v0, v32, v48, v64
v_dot4c_i32_i8_e32 v0, v32, v48
v_permlane32_swap_b32_e64 v0, v32
v_accvgpr_read_b32 v0, a32
v_accvgpr_write_b32 a0, v32
ds_read_b128 v[0:3], v32
ds_write_b128 v32, v[48:51]
ds_read_addtid_b32 v0
buffer_load_dwordx4 v[0:3], v32, s[4:7], s8 offen
buffer_load_dword v32, s[4:7], s8 offen lds
global_load_lds_dword v32, s[4:5]
global_load_dwordx2 v[0:1], v32, s[4:5]
buffer_store_dwordx4 v[0:3], v32, s[4:7], 0 offen
buffer_store_dwordx4 v[0:3], v32, s[4:7], s8 offen
global_store_dwordx4 v32, v[0:3], s[4:5]
global_store_dwordx2 v32, v[0:1], s[4:5]
v_mfma_f32_16x16x16_f16 v[0:3], v[32:33], v[48:49], v[64:67]
v_mfma_f32_16x16x16_bf16 a[0:3], a[32:33], v[48:49], a[64:67]
v_mfma_f32_16x16x4_f32 v[0:3], v32, v48, v[64:67]
v_mfma_f64_4x4x4_4b_f64 v[0:1], v[32:33], v[48:49], v[64:65]
v_smfmac_f32_16x16x32_f16 v[0:3], v[32:33], v[48:51], v64
""".strip().split("\n")
# One of each shape and width, with the registers of its result and of its two factors.
MATRIX = {
    "mfma_f32_4x4x1_16b_f32": (4, 1, 1),
    "mfma_f32_16x16x1_4b_f32": (16, 1, 1),
    "mfma_f32_32x32x1_2b_f32": (32, 1, 1),
    "mfma_f32_32x32x2_f32": (16, 1, 1),
    "mfma_f32_16x16x4_f32": (4, 1, 1),
    "mfma_f64_4x4x4_4b_f64": (2, 2, 2),
    "mfma_f64_16x16x4_f64": (8, 2, 2),
    "mfma_f32_16x16x8_xf32": (4, 2, 2),
    "mfma_f32_32x32x4_xf32": (16, 2, 2),
    "mfma_f32_4x4x4_16b_bf16": (4, 2, 2),
    "mfma_f32_16x16x4_4b_f16": (16, 2, 2),
    "mfma_f32_32x32x4_2b_f16": (32, 2, 2),
    "mfma_f32_16x16x16_bf16": (4, 2, 2),
    "mfma_f32_32x32x8_f16": (16, 2, 2),
    "mfma_f32_16x16x32_bf16": (4, 4, 4),
    "mfma_f32_32x32x16_f16": (16, 4, 4),
    "mfma_i32_4x4x4_16b_i8": (4, 1, 1),
    "mfma_i32_16x16x4_4b_i8": (16, 1, 1),
    "mfma_i32_32x32x4_2b_i8": (32, 1, 1),
    "mfma_i32_16x16x32_i8": (4, 2, 2),
    "mfma_f32_16x16x32_fp8_bf8": (4, 2, 2),
    "mfma_f32_32x32x16_fp8_fp8": (16, 2, 2),
    "mfma_i32_16x16x64_i8": (4, 4, 4),
    "mfma_i32_32x32x32_i8": (16, 4, 4),
    "mfma_f32_16x16x128_f8f6f4": (4, 8, 8),
    "mfma_f32_16x16x128_f8f6f4 cbsz:4": (4, 4, 8),
    "mfma_f32_16x16x128_f8f6f4 cbsz:2 blgp:4": (4, 6, 4),
    "mfma_f32_32x32x64_f8f6f4": (16, 8, 8),
    "mfma_f32_32x32x64_f8f6f4 cbsz:4 blgp:4": (16, 4, 4),
    "mfma_scale_f32_16x16x128_f8f6f4": (4, 8, 8),
    "mfma_scale_f32_16x16x128_f8f6f4 cbsz:4 blgp:4": (4, 4, 4),
    "mfma_scale_f32_32x32x64_f8f6f4 cbsz:4 blgp:4": (16, 4, 4),
    "smfmac_f32_16x16x32_f16": (4, 2, 4),
    "smfmac_f32_32x32x16_bf16": (16, 2, 4),
    "smfmac_i32_16x16x64_i8": (4, 2, 4),
    "smfmac_f32_32x32x32_fp8_fp8": (16, 2, 4),
    "smfmac_f32_16x16x64_f16": (4, 4, 8),
    "smfmac_f32_32x32x32_f16": (16, 4, 8),
    "smfmac_i32_16x16x128_i8": (4, 4, 8),
    "smfmac_i32_32x32x64_i8": (16, 4, 8),
}
AROUND_MATRIX = [
    text for text in OTHERS if re.match("v_(mfma|smfmac|add_u32_e64 v0, s|fma_f64)|ds_(read|write)_b", text)
]
# It parts the pairs, and is as long as any wait.
GAP = "S_NOP 15\nS_NOP 15\nS_SLEEP 1"


def matrix_text(name, sizes):
    opcode, _, modifiers = name.partition(" ")
    result, a, b, c = (f"v[{at}:{at + size - 1}]" for at, size in zip((0, 32, 48, 64), (*sizes, sizes[0]), strict=True))
    rest = "v64" if opcode.startswith("smfmac") else c + ", v100, v102" * ("scale" in opcode)
    return f"v_{opcode} {result}, {a}, {b}, {rest} {modifiers}".strip()


def moved(statement, starts, arch):
    runs = {
        index: tuple(f"{register[0]}{start + n}" for n, register in enumerate(statement.operands[index].registers))
        for index, start in starts.items()
    }
    return statement.renamed(runs, arch)


def numbered(statement):
    """Per operand that names numbered registers, their file and the first."""
    named = ((index, one.registers[0]) for index, one in enumerate(statement.operands) if one.registers)
    return {index: (first[0], int(first[1:])) for index, first in named if is_numbered(first)}


def meetings(earlier, later, arch):
    """The later one in registers of its own, and with each operand on or within each of the earlier one's."""
    later = moved(later, {i: at + (32 if file == "s" else 128) for i, (file, at) in numbered(later).items()}, arch)
    yield later
    for (i, (file, start)), (j, (other_file, _)) in product(numbered(earlier).items(), numbered(later).items()):
        if file == other_file and (earlier.operands[i].is_written or later.operands[j].is_written):
            for at in (start, start + 2)[: 1 + (file != "s" and len(earlier.operands[i].registers) > 2)]:
                yield moved(later, {j: at}, arch)


def pairs_of(arch):
    def decoded(texts):
        known = machine_code(texts, arch)
        return [decode(text, arch) for text in texts if text in known]

    others, around = decoded(OTHERS), decoded(AROUND_MATRIX)
    matrix = decoded([matrix_text(*each) for each in MATRIX.items()])
    couples = [
        *product(others, others),
        *product(matrix, around),
        *product(around, matrix),
        *((one, one) for one in matrix),
    ]
    return [(earlier, each) for earlier, later in couples for each in meetings(earlier, later, arch)]


def machine_code(texts, arch):
    """LLVM's opcode and operands for each text that it assembles."""
    command = [find_tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-show-inst"]
    printed = subprocess.run(command, input='\n.text\n.ident "-"\n'.join(texts), capture_output=True, text=True).stdout
    return {
        text: (name[1], re.findall(r"<MCOperand (?:Reg|Imm):([^>]*)>", part))
        for text, part in zip(texts, printed.split(".ident"), strict=True)
        if (name := re.search(r"<MCInst #\d+ (\w+)", part))
    }


def as_mir(statement, name, operands):
    """LLVM refuses it if our table has missed a result, or a register that the text does not name."""
    name = re.sub("_gfx940_vcd$", "_vgprcd_e64", name)
    name = re.sub("_(vi|gfx9|gfx90a|gfx940|gfx940_acd|gfx950)$", "", name)
    if name.startswith("V_") and not re.search("_(e32|e64|dpp|sdwa)$|^V_(PK|DOT|FMA_MIX|READ|WRITELANE)", name):
        name += "_e64"
    name += "_gfx9" * (name.startswith("DS_") and "ADDTID" not in name)
    words = [
        word if word[0] in "-0123456789" else re.sub("_(gfxpre11|vi)$", "", f"${word.lower()}") for word in operands
    ]
    written = [one for one in statement.operands if one.is_written and not one.registers[0].startswith("h")]
    named = {register for one in statement.operands for register in one.registers}
    unnamed = [f"implicit-def ${register}" for register in statement.writes if register not in named]
    unnamed += [
        f"implicit ${register}"
        for register, role in zip(statement.uses, statement.roles, strict=True)
        if register not in named or role == "mask"
    ]
    unnamed += ["implicit $mode"] + ["implicit-def $mode"] * ("SETREG" in name)
    results = ", ".join(words[: len(written)])
    return f"{results}{' = ' * bool(written)}{name} {', '.join([*words[len(written) :], *unnamed])}"


def llvm_states(pairs, code, arch):
    body = "\n".join(f"{as_mir(a, *code[a.text])}\n{as_mir(b, *code[b.text])}\n{GAP}" for a, b in pairs)
    mir = "---\nname: pairs\nbody: |\n  bb.0:\n    " + body.replace("\n", "\n    ") + "\n...\n"
    command = [find_tool("llc"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-mattr=-xnack", "-x", "mir"]
    done = subprocess.run(
        [*command, "-run-pass=post-RA-hazard-rec", "-o", "-"], input=mir, capture_output=True, text=True
    )
    assert done.returncode == 0, "\n".join(
        sorted(set(re.findall("(?:error|Bad machine|- instruction).*", done.stderr)))[:30]
    )
    parts = done.stdout.split("S_SLEEP")[:-1]
    return [sum(int(count) + 1 for count in re.findall(r"S_NOP (\d+)", part)) - 32 for part in parts]


def disagreements(arch):
    pairs = pairs_of(arch)
    code = machine_code(list({one.text for pair in pairs for one in pair}), arch)
    pairs = [pair for pair in pairs if pair[1].text in code]
    machine, isa = builtin_machine(arch), instruction_set(arch)
    ours = [isa.states_between(instruction(a, machine), instruction(b, machine)) for a, b in pairs]
    assert len(pairs) > 5_000 and len(set(ours)) > 10
    return [
        (a, b, our, their)
        for (a, b), our, their in zip(pairs, ours, llvm_states(pairs, code, arch), strict=True)
        if our != their
    ]


def is_meant(earlier, later, ours, theirs):
    """Where the ISA's manual asks for more than LLVM, the table follows the manual. It never asks for less."""
    adds_on_another_pipeline = earlier.shape and later.shape and earlier.traits != later.traits
    keeps_a_half = later.opcode == "v_mad_u16"
    return ours > theirs and bool(adds_on_another_pipeline or "dot" in earlier.traits or keeps_a_half)


@pytest.mark.parametrize("arch", ["gfx942", "gfx950"])
def test_the_table_asks_for_what_llvm_inserts(arch):
    assert [(a.text, b.text, *counts) for a, b, *counts in disagreements(arch) if not is_meant(a, b, *counts)] == []
