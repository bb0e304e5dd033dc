"""What a kernel's LDS layouts cost: each side's bank conflicts, and the bytes of all buffers."""

from typing import TYPE_CHECKING, NamedTuple

from synth.cms import streams
from synth.cms.kernel import CmsKernel
from synth.errors import InputError
from synth.loop.graph import Demand
from synth.loop.machine import Machine
from synth.subtile.config import MI_SIZE
from synth.subtile.kernel import SubtileKernel

if TYPE_CHECKING:
    from synth.layout import OperandTile, PricedLayout


class LdsUse(NamedTuple):
    # Only for a side whose layout the kernel states. The others are taken as conflict-free.
    ways: dict[str, int]
    bytes: Demand


def stated_layouts(kernel: CmsKernel | SubtileKernel) -> dict[str, str]:
    if isinstance(kernel, CmsKernel):
        layouts = (kernel.lds_layout_a, kernel.lds_layout_b)
    else:
        layouts = (kernel.kernel.LdsLayoutA, kernel.kernel.LdsLayoutB)
    return {side: text for side, text in zip(streams.SIDES, layouts, strict=True) if text}


def with_layouts(kernel: CmsKernel | SubtileKernel, a: str | None, b: str | None) -> CmsKernel | SubtileKernel:
    if isinstance(kernel, CmsKernel):
        return kernel.replace(lds_layout_a=a, lds_layout_b=b)
    record = kernel.record()
    return SubtileKernel.from_record(record | {"kernel": record["kernel"] | {"LdsLayoutA": a, "LdsLayoutB": b}})


def lds_use(kernel: CmsKernel | SubtileKernel, machine: Machine) -> LdsUse:
    if isinstance(kernel, CmsKernel):
        buffers = kernel.lds_buffers
        sizes = {side: kernel.side(side).macro_tile * kernel.depth_u * kernel.element_bytes for side in streams.SIDES}
    else:
        buffers = kernel.geometry.buffers
        sizes = {name: tensor.buffer_bytes for name, tensor in kernel.geometry.tensors.items()}
    ways = {}
    for side, text in stated_layouts(kernel).items():
        priced = priced_side(kernel, side, text, machine)
        ways[side], sizes[side] = priced.ways, max(sizes[side], priced.bytes)
    terms = tuple((f"{buffers} buffers of {name}, {size:,} bytes each", buffers * size) for name, size in sizes.items())
    return LdsUse(ways, Demand(terms))


def priced_side(kernel: CmsKernel | SubtileKernel, side: str, text: str, machine: Machine) -> "PricedLayout":
    from synth.layout import price

    tile = operand_tile(kernel, side)
    try:
        return price(tile, text, machine)
    except InputError as error:
        if tile.k_contiguous or "row" not in text.lower():
            raise InputError(f"side {side}: {error}") from None
        raise InputError(
            f"side {side} is stored transposed (TLU{side}), with its rows adjacent and not its K, and {error}. Since "
            "--lds-layout sets both sides, use a pad or a swizzle, or put LdsLayoutA and LdsLayoutB in a kernel file"
        ) from None


def operand_tile(kernel: CmsKernel | SubtileKernel, side: str) -> "OperandTile":
    """One side's share of one buffer, and how the MFMAs' operands are read from it."""
    from synth.layout import OperandTile, Storage

    if isinstance(kernel, SubtileKernel):
        geometry, parameters = kernel.geometry, kernel.kernel
        return OperandTile(
            rows=parameters.MacroTile0 if side == "A" else parameters.MacroTile1,
            depth=geometry.tensors[side].slice_steps * geometry.dtype.inst_k,
            element_bits=geometry.dtype.bits,
            mfma_m=MI_SIZE,
            mfma_k=geometry.dtype.inst_k,
            wave_size=parameters.WavefrontSize,
        )
    storage = Storage.TRANSPOSED if kernel.side(side).tlu else Storage.K_CONTIGUOUS
    return OperandTile(
        rows=kernel.side(side).macro_tile,
        depth=kernel.depth_u,
        element_bits=8 * kernel.element_bytes,
        mfma_m=kernel.matrix_instruction[0],
        mfma_k=kernel.matrix_instruction[2],
        read_bytes=streams.read_bytes(kernel, side),
        storage=Storage.TRANSPOSING_READS if streams.has_transposing_reads(kernel, side) else storage,
    )
