"""The combinations of parameters whose loop we can model. Any other is refused, naming its cause."""

from __future__ import annotations

from typing import TYPE_CHECKING

from synth.errors import InputError
from synth.families.cms import streams
from synth.families.cms.defaults import NARROW_LOAD_BYTES, THREADS, WIDE_BYTES
from synth.loop.instruction import MAX_INSTRUCTIONS

if TYPE_CHECKING:
    from synth.families.cms.kernel import CmsKernel


def require_modelled(kernel: CmsKernel) -> None:
    _require_two_halves(kernel)
    _require_known_prefetch(kernel)
    for side in streams.SIDES:
        _require_whole_loads(kernel, side)
        _require_known_reads(kernel, side)
    total = kernel.num_mfma + sum(streams.stream_lengths(kernel).values())
    if total > MAX_INSTRUCTIONS:
        raise InputError(
            f"MacroTile {kernel.macro_tile_0}x{kernel.macro_tile_1} makes a loop of {total:,} instructions, "
            f"above the limit of {MAX_INSTRUCTIONS:,}: use a smaller tile, such as 256x256x{kernel.depth_u}"
        )


def _require_two_halves(kernel: CmsKernel) -> None:
    """One half of an iteration computes while the other's operands are read: two K steps, or sub-iterations."""
    depth, k = kernel.depth_u, kernel.matrix_instruction[2]
    if depth not in (k, 2 * k):
        problem = "is no whole number of K steps" if depth % k else f"makes {depth // k} K steps"
        raise InputError(f"DepthU {depth} {problem} of {k}, and at most two are modelled: use DepthU {2 * k}")
    if depth == k and not kernel.force_unroll_sub_iter:
        raise InputError(
            f"DepthU {depth} is one K step, which needs ForceUnrollSubIter (even wave tiles above 2, "
            f"and LDSTrInst or TF32 unless the layout is TN): use DepthU {2 * k}"
        )
    if kernel.force_unroll_sub_iter and depth != k:
        raise InputError(f"ForceUnrollSubIter needs DepthU {k}, not {depth}: switch it off")
    if kernel.force_unroll_sub_iter and (kernel.wave_tile_a % 2 or kernel.wave_tile_b % 2):
        raise InputError(
            f"ForceUnrollSubIter needs even wave tiles, not {kernel.wave_tile_a}x{kernel.wave_tile_b}: "
            f"switch it off and use DepthU {2 * k}"
        )


def _require_known_prefetch(kernel: CmsKernel) -> None:
    if kernel.prefetch_local_read not in ((0, 1) if kernel.force_unroll_sub_iter else (1,)):
        raise InputError(f"PrefetchLocalRead {kernel.prefetch_local_read} is not modelled for this kernel: use 1")
    # A direct load cannot transpose, so LDS must hold each side as memory does.
    allowed = {"TN": (1, 2), "NT": (0, 1)}.get(kernel.layout, (1,))
    if kernel.transpose_lds not in allowed:
        raise InputError(f"TransposeLDS {kernel.transpose_lds} is not modelled for {kernel.layout}: use {allowed[0]}")


def _require_whole_loads(kernel: CmsKernel, side: str) -> None:
    operand = kernel.side(side)
    elements = operand.macro_tile * kernel.depth_u
    widths = [size // kernel.element_bytes for size in (WIDE_BYTES, NARROW_LOAD_BYTES)]
    whole = [width for width in widths if elements % (THREADS * width) == 0]
    if operand.global_read_vector_width not in whole:
        raise InputError(
            f"GlobalReadVectorWidth{side} {operand.global_read_vector_width} makes no whole number of direct loads "
            f"of 4 or 16 bytes: use {' or '.join(map(str, whole)) or 'a larger tile'}"
        )


def _require_known_reads(kernel: CmsKernel, side: str) -> None:
    if not streams.vector_width_matters(kernel, side):
        return
    operand = kernel.side(side)
    width = operand.vector_width
    if width & (width - 1) or operand.tiles % width or width * kernel.element_bytes > WIDE_BYTES:
        raise InputError(
            f"VectorWidth{side} {width} must be a power of two of at most 16 bytes that divides "
            f"MIWaveTile{side} {operand.tiles}: leave it out, or use 1"
        )
    if kernel.force_unroll_sub_iter and not (kernel.is_tf32 or kernel.lds_tr_inst):
        raise InputError(f"ForceUnrollSubIter needs LDSTrInst in layout {kernel.layout}: switch LDSTrInst on")
    packs = streams.packs(kernel, side)
    if packs.swaps and packs.groups != width:
        raise InputError(
            f"VectorWidth{side} {width} with UseMFMAF32XEmulation needs register swaps that are not modelled "
            f"for MIWaveTile{side} {operand.tiles}: use VectorWidth{side} 1, or switch UseMFMAF32XEmulation off"
        )
