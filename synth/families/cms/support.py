"""The combinations of parameters whose loop we can model. Any other is refused, naming its cause."""

from synth.families.cms import streams
from synth.families.cms.data_types import FLOAT_SHAPES_8
from synth.families.cms.defaults import NARROW_LOAD_BYTES, THREADS, WIDE_BYTES, suits_sub_iterations
from synth.families.cms.parameters import LoopParameters
from synth.families.tensile.refusal import UnmodelledError
from synth.loop.instruction import MAX_INSTRUCTIONS


def require_modelled(kernel: LoopParameters) -> None:
    _require_two_halves(kernel)
    _require_known_prefetch(kernel)
    for side in streams.SIDES:
        _require_whole_loads(kernel, side)
        _require_known_reads(kernel, side)
    total = kernel.num_mfma + sum(streams.stream_lengths(kernel).values())
    if total > MAX_INSTRUCTIONS:
        raise UnmodelledError(
            f"MacroTile {kernel.macro_tile_0}x{kernel.macro_tile_1} makes a loop of {total:,} instructions, "
            f"above the limit of {MAX_INSTRUCTIONS:,}: use a smaller tile, such as 256x256x{kernel.depth_u}",
            "MacroTile",
        )


def require_known_packs(kernel: LoopParameters) -> None:
    """A stored result may hold such a kernel, but it has no Loop to solve or to prove anything of."""
    if kernel.element_bytes == 1 and kernel.layout != "TN":
        raise UnmodelledError(
            f"8-bit data in layout {kernel.layout} needs packs that share a temporary register, which neither "
            "TensileLite's validator nor synth's CMS loop models: use layout TN, or give the kernel's assembly",
            "8-bit packs",
        )


def require_buildable(kernel: LoopParameters) -> None:
    """Refuses kernels that a stored result may hold, but for which no schedule of ours would be right."""
    require_known_packs(kernel)
    if kernel.data_type == "I8" and kernel.matrix_instruction in FLOAT_SHAPES_8:
        k = kernel.matrix_instruction[2]
        raise UnmodelledError(
            f"no int8 MFMA has a K of {k}, and at most two K steps of {k // 2} are modelled: use DepthU {k}", "K steps"
        )


def _require_two_halves(kernel: LoopParameters) -> None:
    """One half of an iteration computes while the other's operands are read: two K steps, or two halves of one."""
    depth, k = kernel.depth_u, kernel.matrix_instruction[2]
    if depth % k:
        raise UnmodelledError(f"DepthU {depth} is no whole number of K steps of {k}: use DepthU {2 * k}", "K steps")
    if depth > 2 * k:
        raise UnmodelledError(
            f"DepthU {depth} makes {depth // k} K steps of {k}, and TensileLite's validator stops the build of a "
            f"custom schedule with more than two: use DepthU {2 * k}",
            "K steps",
        )
    if kernel.splits_reads:
        _require_plain_split(kernel)
    if kernel.force_unroll_sub_iter and depth != k:
        raise UnmodelledError(f"ForceUnrollSubIter needs DepthU {k}, not {depth}: switch it off", "ForceUnrollSubIter")
    if kernel.force_unroll_sub_iter and (kernel.wave_tile_a % 2 or kernel.wave_tile_b % 2):
        raise UnmodelledError(
            f"ForceUnrollSubIter needs even wave tiles, not {kernel.wave_tile_a}x{kernel.wave_tile_b}: "
            f"switch it off and use DepthU {2 * k}",
            "ForceUnrollSubIter",
        )


def _require_plain_split(kernel: LoopParameters) -> None:
    depth, tiles = kernel.depth_u, (kernel.wave_tile_a, kernel.wave_tile_b)
    if kernel.is_tf32 or any(streams.vector_width_matters(kernel, side) for side in streams.SIDES):
        fault = "with packs needs ForceUnrollSubIter (even wave tiles above 2, and LDSTrInst or TF32 unless TN)"
    elif suits_sub_iterations(tiles):
        fault = "needs ForceUnrollSubIter where both wave tiles are even and above 2"
    elif min(tiles) < 2:
        fault = "is modelled only for wave tiles of at least 2"
    else:
        return
    raise UnmodelledError(f"DepthU {depth} is one K step, which {fault}: use DepthU {2 * depth}", "K steps")


def _require_known_prefetch(kernel: LoopParameters) -> None:
    if kernel.prefetch_local_read not in ((0, 1) if kernel.k_steps == 1 else (1,)):
        raise UnmodelledError(
            f"PrefetchLocalRead {kernel.prefetch_local_read} is not modelled for this kernel: use 1",
            "PrefetchLocalRead",
        )
    # A direct load cannot transpose, so LDS must hold each side as memory does.
    allowed = {"TN": (1, 2), "NT": (0, 1)}.get(kernel.layout, (1,))
    if kernel.transpose_lds not in allowed:
        raise UnmodelledError(
            f"TransposeLDS {kernel.transpose_lds} is not modelled for {kernel.layout}: use {allowed[0]}", "TransposeLDS"
        )


def _require_whole_loads(kernel: LoopParameters, side: str) -> None:
    operand = kernel.side(side)
    elements = operand.macro_tile * kernel.depth_u
    widths = [size // kernel.element_bytes for size in (WIDE_BYTES, NARROW_LOAD_BYTES)]
    whole = [width for width in widths if elements % (THREADS * width) == 0]
    if operand.global_read_vector_width not in whole:
        raise UnmodelledError(
            f"GlobalReadVectorWidth{side} {operand.global_read_vector_width} makes no whole number of direct loads "
            f"of 4 or 16 bytes: use {' or '.join(map(str, whole)) or 'a larger tile'}",
            "GlobalReadVectorWidth",
        )


def _require_known_reads(kernel: LoopParameters, side: str) -> None:
    if not streams.vector_width_matters(kernel, side):
        return
    operand = kernel.side(side)
    width = operand.vector_width
    if width & (width - 1) or operand.tiles % width or width * kernel.element_bytes > WIDE_BYTES:
        raise UnmodelledError(
            f"VectorWidth{side} {width} must be a power of two of at most 16 bytes that divides "
            f"MIWaveTile{side} {operand.tiles}: leave it out, or use 1",
            "VectorWidth",
        )
    if kernel.force_unroll_sub_iter and not (kernel.is_tf32 or kernel.lds_tr_inst):
        raise UnmodelledError(
            f"ForceUnrollSubIter needs LDSTrInst in layout {kernel.layout}: switch LDSTrInst on", "ForceUnrollSubIter"
        )
    packs = streams.packs(kernel, side)
    if packs.swaps and packs.groups != width:
        raise UnmodelledError(
            f"VectorWidth{side} {width} with UseMFMAF32XEmulation needs register swaps that are not modelled "
            f"for MIWaveTile{side} {operand.tiles}: use VectorWidth{side} 1, or switch UseMFMAF32XEmulation off",
            "VectorWidth",
        )
