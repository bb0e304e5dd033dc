"""What a stated layout costs: bank conflicts and bytes of LDS."""

from dataclasses import dataclass, field
from functools import lru_cache

from synth.errors import InputError
from synth.layout.affine import concat, leaves_of
from synth.layout.banks import Banks, banks_for
from synth.layout.notation import address_expression
from synth.layout.operand import OperandTile
from synth.layout.recovery import recover_table
from synth.layout.swizzle import ComposedLayout
from synth.loop.machine import Machine

# Measured on gfx950: a misaligned ds_read_b128 takes 256 cycles, against 16. Assumed for narrower reads.
MISALIGNED_WAYS = 16


@dataclass(frozen=True)
class PricedLayout:
    text: str
    # The same layout as an address expression in `row` and `col`.
    expression: str
    # The factor on a read's service time, for the tile's worst read.
    ways: int
    # One buffer, with its padding.
    bytes: int
    aligned: bool
    # Over (row, col); None if no swizzle, offset and strides give these addresses.
    layout: ComposedLayout | None
    banks: Banks = field(repr=False)
    # Each lane's byte address in the worst read.
    worst_read: tuple[int, ...] = field(repr=False)


def price(tile: OperandTile, text: str, machine: Machine | None = None) -> PricedLayout:
    """The cost of storing `tile` under a pad, a swizzle or an address expression. The default machine is gfx950."""
    return price_on_banks(tile, text, banks_for(tile, machine))


@lru_cache(maxsize=256)
def price_on_banks(tile: OperandTile, text: str, banks: Banks) -> PricedLayout:
    expression = address_expression(tile, text)
    extents = (tile.line, tile.elements // tile.line)
    table = expression.table(extents)
    text = " ".join(text.split())
    if fault := _negative_address(tile, table) or _overlap(tile, table) or _split_read(tile, table):
        raise InputError(f"LDS layout {text[:60]!r} {fault}")

    bits = tile.element_bits
    reads = [[table[position] * bits // 8 for position in read] for read in tile.reads()]
    misaligned = [read for read in reads if any(address % tile.read_bytes for address in read)]
    worst = banks.worst(reads)
    ways = banks.ways(worst)
    if misaligned and ways <= MISALIGNED_WAYS:
        worst, ways = banks.worst(misaligned), MISALIGNED_WAYS

    layout = recover_table(table, extents)
    if layout and tile.k_contiguous:
        layout = ComposedLayout(layout.swizzle, layout.offset, concat(*reversed(layout.layout.modes)))
    size = -(-_footprint(table, layout) * bits // 8)
    return PricedLayout(text, expression.text, ways, size, not misaligned, layout, banks, tuple(worst))


def _footprint(table: list[int], layout: ComposedLayout | None) -> int:
    """Elements from address 0 to the end. The last line keeps its pad, as in TensileLite."""
    end = max(table) + 1
    if layout is None or layout.swizzle.bits:
        return end
    return max(end, *(layout.offset + extent * stride for extent, stride in leaves_of(layout.layout)))


def _element(tile: OperandTile, position: int) -> str:
    return "(row {}, col {})".format(*tile.coordinate(position))


def _negative_address(tile: OperandTile, table: list[int]) -> str | None:
    lowest = min(table)
    if lowest >= 0:
        return None
    return f"puts {_element(tile, table.index(lowest))} at the negative address {lowest}: add {-lowest}"


def _overlap(tile: OperandTile, table: list[int]) -> str | None:
    if len(set(table)) == len(table):
        return None
    owners: dict[int, int] = {}
    second = next(place for place, address in enumerate(table) if owners.setdefault(address, place) != place)
    return (
        f"overlaps itself: {_element(tile, owners[table[second]])} and {_element(tile, second)} share address "
        f"{table[second]}; the tile has {tile.rows} rows of {tile.depth}, as in {_plain(tile)}"
    )


def _split_read(tile: OperandTile, table: list[int]) -> str | None:
    """Every run of `vector` elements along a line is some lane's read."""
    starts = table[:: tile.vector]
    for within in range(1, tile.vector):
        if table[within :: tile.vector] != [start + within for start in starts]:
            first = next(p for p in range(0, len(table), tile.vector) if table[p + within] != table[p] + within)
            return (
                f"splits a lane's {tile.read_bytes}-byte read: {_element(tile, first + within)} does not follow "
                f"{_element(tile, first + within - 1)}; keep runs of {tile.vector} together, as in {_plain(tile)}"
            )
    if tile.element_bits < 8 and any(start * tile.element_bits % 8 for start in starts):
        return "starts a read in the middle of a byte: use even pads and offsets"
    return None


def _plain(tile: OperandTile) -> str:
    return address_expression(tile, "pad:0").text
