"""GEMMs in Triton, compiled for AMD GPUs without one. Importing this needs Triton."""

from typing import NamedTuple

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def gemm(
    a,
    b,
    c,
    rows,
    columns,
    depth,
    a_stride,
    b_stride,
    c_stride,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
    A_ALONG_K: tl.constexpr,
    B_ALONG_K: tl.constexpr,
    MASKED: tl.constexpr,
    SUM: tl.constexpr,
):
    m = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)
    n = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)
    k = tl.arange(0, TILE_K)
    if A_ALONG_K:
        a_tile, a_step = a + (m[:, None] * a_stride + k[None, :]), TILE_K
    else:
        a_tile, a_step = a + (m[:, None] + k[None, :] * a_stride), TILE_K * a_stride
    if B_ALONG_K:
        b_tile, b_step = b + (n[None, :] * b_stride + k[:, None]), TILE_K
    else:
        b_tile, b_step = b + (n[None, :] + k[:, None] * b_stride), TILE_K * b_stride
    total = tl.zeros((TILE_M, TILE_N), SUM)
    for step in range(tl.cdiv(depth, TILE_K)):
        if MASKED:
            left = depth - step * TILE_K
            x = tl.load(a_tile, mask=(m[:, None] < rows) & (k[None, :] < left), other=0.0)
            y = tl.load(b_tile, mask=(n[None, :] < columns) & (k[:, None] < left), other=0.0)
        else:
            x, y = tl.load(a_tile), tl.load(b_tile)
        total = tl.dot(x, y, total, out_dtype=SUM)
        a_tile += a_step
        b_tile += b_step
    inside = (m[:, None] < rows) & (n[None, :] < columns)
    tl.store(c + (m[:, None] * c_stride + n[None, :]), total.to(c.dtype.element_ty), mask=inside)


class Case(NamedTuple):
    arch: str
    tile: str
    dtype: str
    layout: str
    waves: int = 4
    masked: bool = False
    stages: int = 2
    mfma_size: int = 16

    @property
    def name(self):
        extras = "_masked" * self.masked + f"_stages{self.stages}" * (self.stages != 2)
        return f"{self.arch}_{self.tile}_{self.dtype}_{self.layout}_w{self.waves}_mfma{self.mfma_size}{extras}"


CASES = [
    Case("gfx950", "256x256x64", "bf16", "TN"),
    Case("gfx950", "256x256x64", "fp16", "NN"),
    Case("gfx950", "256x256x64", "bf16", "TN", waves=8),
    Case("gfx950", "256x256x64", "bf16", "NT", mfma_size=32),
    Case("gfx950", "256x256x128", "fp8e4nv", "TN"),
    Case("gfx950", "256x128x64", "bf16", "TN"),
    Case("gfx950", "256x128x64", "fp16", "TN", masked=True),
    Case("gfx950", "128x128x64", "bf16", "TT", stages=3),
    Case("gfx950", "128x128x128", "i8", "TN", waves=8),
    Case("gfx950", "128x64x32", "fp32", "NN"),
    Case("gfx950", "64x64x64", "fp16", "NT", masked=True, mfma_size=32),
    Case("gfx950", "128x128x64", "bf16", "TN", stages=1),
    Case("gfx942", "256x256x64", "bf16", "TN"),
    Case("gfx942", "256x256x64", "fp16", "TN", waves=8),
    Case("gfx942", "256x128x64", "bf16", "TN"),
    Case("gfx942", "256x128x64", "fp16", "NN", mfma_size=32),
    Case("gfx942", "256x128x128", "fp8e4b8", "TN"),
    Case("gfx942", "128x128x64", "bf16", "NT", masked=True),
    Case("gfx942", "128x128x64", "i8", "TN", mfma_size=32),
    Case("gfx942", "128x64x32", "fp32", "TT", waves=8),
    Case("gfx942", "64x64x16", "fp64", "TN"),
    Case("gfx942", "32x64x128", "fp16", "TN", masked=True, stages=1),
]

_SUMS = {"i8": (tl.int32, "i32"), "fp64": (tl.float64, "fp64")}


def compiled(case):
    """The case as a launch on aligned tensors of under 2 GiB would compile it."""
    sum_type, result = _SUMS.get(case.dtype, (tl.float32, "fp16"))
    constants = dict(zip(("TILE_M", "TILE_N", "TILE_K"), map(int, case.tile.split("x")), strict=True))
    constants |= {"A_ALONG_K": case.layout[0] == "T", "B_ALONG_K": case.layout[1] == "N"}
    constants |= {"MASKED": case.masked, "SUM": sum_type}
    types = [f"*{case.dtype}", f"*{case.dtype}", f"*{result}", *["i32"] * 6, *["constexpr"] * len(constants)]
    marks = {(index,): [["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * (index < 3) for index in range(9)}
    source = ASTSource(gemm, dict(zip(gemm.arg_names, types, strict=True)), constants, marks)
    options = {"num_warps": case.waves, "num_stages": case.stages, "matrix_instr_nonkdim": case.mfma_size}
    return triton.compile(source, target=GPUTarget("hip", case.arch, 64), options=options)


def assembly(case):
    return compiled(case).asm["amdgcn"]
