"""Lanes against banks for a layout's worst read, as terminal text or as SVG."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from textwrap import shorten

from synth.layout.pricing import PricedLayout

BANKS_PER_LABEL = 8
CELL = 8
ROW = 10
MARGIN = 44
HEADER = 78
GROUP_GAP = 24
ALONE = "#2a78b5"
COLLIDING = "#d9531e"


def text_picture(priced: PricedLayout) -> str:
    """The worst lane group: a line per lane, a column per bank."""
    banks = priced.banks
    group = max(banks.lane_groups, key=lambda lanes: banks.group_ways(priced.worst_read, lanes))
    ruler = "".join(f"{bank:<{BANKS_PER_LABEL}}" for bank in range(0, banks.count, BANKS_PER_LABEL))
    lines = [f"{_verdict(priced)}; the worst group of lanes served together:", f"bank     {ruler}".rstrip()]
    for lane, depths in _touched_banks(priced, group):
        lines.append(f"lane {lane:>2}  " + "".join(_mark(depths.get(bank, 0)) for bank in range(banks.count)))
    return "\n".join([*lines, "# alone on its bank; 2-9 words wanted from that bank; + ten or more"])


def svg_picture(sides: Mapping[str, PricedLayout]) -> str:
    """One panel per title, side by side, each with all the lane groups."""
    panels = []
    width = height = 0
    for title, priced in sides.items():
        banks = priced.banks
        panels.append(f'<g transform="translate({width + MARGIN})">{"".join(_panel(title, priced))}</g>')
        width += MARGIN + max(banks.count, 64) * CELL
        height = max(height, HEADER + len(priced.worst_read) * ROW + len(banks.lane_groups) * GROUP_GAP)
    width += MARGIN // 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="9" fill="#222" role="img"><title>Lanes against LDS banks</title>'
        f'<rect width="{width}" height="{height}" fill="#fff"/>{"".join(panels)}</svg>\n'
    )


def _verdict(priced: PricedLayout) -> str:
    if not priced.aligned:
        return f"misaligned reads, priced as {priced.ways} ways"
    return "conflict-free" if priced.ways == 1 else f"{priced.ways}-way conflicts"


def _mark(depth: int) -> str:
    return ".#23456789+"[min(depth, 10)]


def _touched_banks(priced: PricedLayout, group: Sequence[int]) -> Iterator[tuple[int, dict[int, int]]]:
    """Each lane, with the banks it touches and the number of words that its group wants from them."""
    banks = priced.banks
    depths = banks.depths(priced.worst_read, group)
    for lane in group:
        touched = (word % banks.count for word in banks.words(priced.worst_read[lane]))
        yield lane, {bank: depths[bank] for bank in touched}


def _panel(title: str, priced: PricedLayout) -> Iterator[str]:
    heading = shorten(f"{title}: {priced.text}", 64, placeholder=" ...")
    yield f'<text y="20" font-size="13" font-weight="bold">{escape(heading)}</text>'
    yield f'<text y="37" font-size="11">{_verdict(priced)}, {priced.bytes:,} bytes per buffer</text>'
    for x, colour, meaning in ((0, ALONE, "alone on its bank"), (120, COLLIDING, "collides with another word")):
        yield f'<rect x="{x}" y="45" width="{CELL}" height="{CELL}" fill="{colour}"/>'
        yield f'<text x="{x + 12}" y="53">{meaning}</text>'
    top = HEADER
    for group in priced.banks.lane_groups:
        yield f'<g transform="translate(0 {top})">{"".join(_group(priced, group))}</g>'
        top += len(group) * ROW + GROUP_GAP


def _group(priced: PricedLayout, group: Sequence[int]) -> Iterator[str]:
    height = len(group) * ROW
    yield f'<rect width="{priced.banks.count * CELL}" height="{height}" fill="#f0f0f0"/>'
    yield f'<text transform="translate(-24 {height // 2}) rotate(-90)" text-anchor="middle">lane group</text>'
    for bank in range(0, priced.banks.count, BANKS_PER_LABEL):
        yield f'<text x="{bank * CELL}" y="-4">{bank or "bank 0"}</text>'
        yield f'<path d="M{bank * CELL} 0v{height}" stroke="#ccc"/>'
    for place, (lane, depths) in enumerate(_touched_banks(priced, group)):
        yield f'<text x="-4" y="{(place + 1) * ROW - 2}" text-anchor="end">{lane}</text>'
        for bank, depth in depths.items():
            colour = ALONE if depth == 1 else COLLIDING
            yield f'<rect x="{bank * CELL}" y="{place * ROW}" width="{CELL - 1}" height="{ROW - 1}" fill="{colour}"/>'
