"""The pad or swizzle with the fewest bank conflicts, and among those the least LDS."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from synth.layout.banks import Banks, banks_for
from synth.layout.operand import OperandTile
from synth.layout.pricing import PricedLayout, price_on_banks
from synth.layout.swizzle import Swizzle
from synth.loop.machine import Machine

# Pads are tried up to one turn of the banks, since longer ones repeat the same conflicts. This bounds odd machines.
MAX_PADS = 128


class _Trial(NamedTuple):
    extra_elements: int
    text: str
    # From an element's position in the plain tile to its address.
    address: Callable[[int], int]


def best_layout(tile: OperandTile, machine: Machine | None = None) -> PricedLayout:
    """The smallest conflict-free pad or swizzle or, if there is none, the smallest with the fewest ways."""
    return _best_on_banks(tile, banks_for(tile, machine))


@lru_cache(maxsize=64)
def _best_on_banks(tile: OperandTile, banks: Banks) -> PricedLayout:
    plain = price_on_banks(tile, "pad:0", banks)
    singles = list(_swizzles(tile, banks))
    best = _improved(tile, plain, singles)
    # Transposing reads spread their lanes over K bits that are not adjacent, which takes a second swizzle.
    if first := next((single for single in singles if single.text == best.text), None):
        best = _improved(tile, best, (_joined(first, second) for second in singles))
    return _improved(tile, best, sorted(_pads(tile, banks), key=lambda pad: pad.extra_elements))


def _improved(tile: OperandTile, best: PricedLayout, trials: Iterable[_Trial]) -> PricedLayout:
    """The first trial with the fewest ways, if it has fewer than `best`."""
    banks = best.banks
    reads = tile.reads()
    for trial in trials:
        if best.ways == 1:
            break
        # Most trials fail on their first read, long before a whole tile is worth pricing.
        placed = ([trial.address(position) * tile.element_bits // 8 for position in read] for read in reads)
        if all(banks.group_ways(read, group) < best.ways for read in placed for group in banks.lane_groups):
            best = price_on_banks(tile, trial.text, banks)
    return best


def _joined(first: _Trial, second: _Trial) -> _Trial:
    text = f"{first.text}+{second.text.removeprefix('swizzle:')}"
    return _Trial(0, text, lambda position: first.address(position) ^ second.address(position) ^ position)


def _turn(tile: OperandTile, banks: Banks) -> int:
    """Elements in one turn of the banks."""
    return 8 * banks.count * banks.word_bytes // tile.element_bits


def _swizzles(tile: OperandTile, banks: Banks) -> Iterator[_Trial]:
    """Those that keep reads whole and stay inside the tile: fewest bits first, then the longest unbroken runs."""
    width = (tile.elements - 1).bit_length()
    bank_bits = (_turn(tile, banks) - 1).bit_length()
    for bits in range(1, bank_bits + 1):
        for base in reversed(range(tile.vector.bit_length() - 1, bank_bits - bits + 1)):
            if tile.elements % (1 << (base + bits)) == 0:
                for shift in range(bits, width - base - bits + 1):
                    yield _Trial(0, f"swizzle:{bits},{base},{shift}", Swizzle(bits, base, shift))


def _pads(tile: OperandTile, banks: Banks) -> Iterator[_Trial]:
    """Aligned pads after each line, after 2, 4, 8... lines, or after a power of two that divides the line."""
    powers = [1 << exponent for exponent in range(tile.elements.bit_length())]
    blocks = [tile.line * power for power in powers if tile.elements % (tile.line * power) == 0]
    blocks += [power for power in powers if _turn(tile, banks) <= power < tile.line and tile.line % power == 0]
    for block in blocks:
        suffix = "" if block == tile.line else f"/{block * tile.element_bits // 8}"
        if block % tile.vector == 0:
            for pad in range(tile.vector, _turn(tile, banks), tile.vector)[:MAX_PADS]:
                yield _Trial(tile.elements // block * pad, f"pad:{pad}{suffix}", partial(_padded, pad, block))


def _padded(pad: int, block: int, position: int) -> int:
    return position + position // block * pad
