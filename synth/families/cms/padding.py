"""Where TensileLite puts a side's elements in LDS under DirectToLds, for each LdsPad that it can be given."""

from synth.families.cms import streams
from synth.families.cms.defaults import LANES, WIDE_BYTES
from synth.families.cms.kernel import CmsKernel
from synth.families.kernels import Padding
from synth.families.tensile.values import Parameters

# The values that Tensile accepts, without those that would misalign every read.
_PADS = (0, 4, 8, 16, 32, 48, 64)
_MOST_INTERLEAVED = 8


def paddings(kernel: CmsKernel, side: str) -> list[Padding]:
    """The kernel's own first."""
    given = Parameters(kernel.origin.parameters)
    asked = given.integer_or(f"LdsPad{side}", _default_pad(kernel, side))
    pads = (asked, *_PADS) if _takes_a_pad(kernel, side) else (0,)
    own, *others = (_padding(kernel, side, pad) for pad in dict.fromkeys(pads))
    stated = {key: given.integer_or(key, value) for key, value in own.parameters.items()}
    # Without a pad, the size of its block means nothing.
    overridden = dict(stated.items() - own.parameters.items()) if stated[f"LdsPad{side}"] else {}
    return [own._replace(overridden=dict(sorted(overridden.items()))), *others]


def _takes_a_pad(kernel: CmsKernel, side: str) -> bool:
    operand = kernel.side(side)
    return not operand.tlu or (streams.has_transposing_reads(kernel, side) and operand.tiles.bit_count() == 1)


def _default_pad(kernel: CmsKernel, side: str) -> int:
    m, _, k = kernel.matrix_instruction
    if kernel.side(side).tlu:
        return m
    return k if kernel.element_bytes == 2 and _lanes_share_blocks(kernel, side) else 2 * kernel.local_read_vector_width


def _block(kernel: CmsKernel, side: str) -> int:
    """Elements between pads. One wave's load lands in one piece, so Tensile overrides any other value."""
    return kernel.side(side).global_read_vector_width * LANES


def _lanes_share_blocks(kernel: CmsKernel, side: str) -> bool:
    return kernel.side(side).vector_width * kernel.depth_u < _block(kernel, side)


def _padding(kernel: CmsKernel, side: str, pad: int) -> Padding:
    block = _block(kernel, side)
    position = _position_along_rows(kernel, side) if kernel.side(side).tlu else _position_along_k(kernel, side)
    parameters = {f"LdsPad{side}": pad, f"LdsBlockSizePerPad{side}": block * kernel.element_bytes if pad else 0}
    return Padding(parameters, f"{position} + ({position})//{block}*{pad}" if pad else position)


def _position_along_k(kernel: CmsKernel, side: str) -> str:
    """Neighbouring lanes read rows that lie VectorWidth apart. Where a pad cannot part them, Tensile shuffles them."""
    operand, (m, _, k) = kernel.side(side), kernel.matrix_instruction
    width, column = operand.vector_width, "col"
    within = f"(row%{m}*{width} + row//{m}%{width})"
    if kernel.element_bytes != 2 and width <= 2:
        within = _interleaved(within, m * width, streams.load_count(kernel, side))
    wide_loads = operand.global_read_vector_width * kernel.element_bytes == WIDE_BYTES
    if kernel.element_bytes == 2 and wide_loads and _lanes_share_blocks(kernel, side):
        column = f"col//{k}*{k} + (col + row%{m}*{kernel.local_read_vector_width})%{k}"
    return f"(row//{m * width}*{m * width} + {within})*{kernel.depth_u} + {column}"


def _position_along_rows(kernel: CmsKernel, side: str) -> str:
    k, loads, line = kernel.matrix_instruction[2], streams.load_count(kernel, side), "col"
    if streams.has_transposing_reads(kernel, side) and loads.bit_count() == 1:
        line = f"(col//{k}*{k} + {_interleaved(f'(col%{k})', k, loads)})"
    return f"{line}*{kernel.side(side).macro_tile} + row"


def _interleaved(index: str, size: int, loads: int) -> str:
    """Deals `size` lines out over as many loads as the largest power of two allows."""
    hands = min(_MOST_INTERLEAVED, 1 << loads.bit_length() - 1, size)
    return f"({index}%{hands}*{size // hands} + {index}//{hands})" if hands > 1 else index
