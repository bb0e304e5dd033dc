"""Small kernels of assembly, written inline."""

import os
import re
import subprocess
from pathlib import Path

from synth.families.assembly.kernel import kernels_in
from synth.families.assembly.listing import read_listing
from synth.families.assembly.llvm import find_tool

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[2] / "examples" / "gemm.s"
MFMA = "v_mfma_f32_16x16x16_f16 a[0:3], v[60:61], v[62:63], a[0:3]"


def looped(body, before="", after="", arch="gfx950"):
    """A kernel whose parts are statements apart by `;`. With nothing `before`, the body starts at line 3."""
    parts = [f'.amdgcn_target "amdgcn-amd-amdhsa--{arch}"', before, "loop:", body, MFMA]
    parts += ["s_cmp_lg_u32 s40, 0", "s_cbranch_scc1 loop", after, "s_endpgm"]
    return "".join(f"{line.strip()}\n" for part in parts for line in part.split(";") if line.strip())


def kernel_of(text, name="kernel.s", kernel=None):
    return next(kernels_in(read_listing(text, name), kernel))


def assembles(text, arch):
    """Whether llvm-mc takes the text. LLVM's builds disagree on how the target is spelled."""
    text = re.sub(r"^\s*\.amdgcn_target.*", "", text, flags=re.MULTILINE)
    command = [find_tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-filetype=obj", "-o", os.devnull]
    return subprocess.run(command, input=text, text=True, capture_output=True).returncode == 0
