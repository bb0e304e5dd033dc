"""A plain GEMM in Triton. gemm.s is what this prints: `TRITON_DISABLE_LINE_INFO=1 python triton_gemm.py`."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def gemm(a, b, c, columns, depth, TILE: tl.constexpr, TILE_K: tl.constexpr):
    """c = a @ b.T, for sizes that are multiples of the tile."""
    m = tl.program_id(0) * TILE + tl.arange(0, TILE)
    n = tl.program_id(1) * TILE + tl.arange(0, TILE)
    k = tl.arange(0, TILE_K)
    a_tile, b_tile = a + (m[:, None] * depth + k[None, :]), b + (n[None, :] * depth + k[:, None])
    total = tl.zeros((TILE, TILE), tl.float32)
    for _ in range(depth // TILE_K):
        total = tl.dot(tl.load(a_tile), tl.load(b_tile), total)
        a_tile += TILE_K
        b_tile += TILE_K
    tl.store(c + (m[:, None] * columns + n[None, :]), total.to(tl.bfloat16))


def compiled(tile=256, tile_k=64, arch="gfx950"):
    """As a launch on aligned tensors of under 2 GiB would compile it. This needs no GPU."""
    types = ["*bf16", "*bf16", "*bf16", "i32", "i32", "constexpr", "constexpr"]
    marks = {(index,): [["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * (index < 3) for index in range(5)}
    source = ASTSource(gemm, dict(zip(gemm.arg_names, types, strict=True)), {"TILE": tile, "TILE_K": tile_k}, marks)
    options = {"num_warps": 4, "num_stages": 2, "matrix_instr_nonkdim": 16}
    return triton.compile(source, target=GPUTarget("hip", arch, 64), options=options)


if __name__ == "__main__":
    print(compiled().asm["amdgcn"], end="")
