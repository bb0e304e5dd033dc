"""From an address function back to a layout. An answer has been compared with the function at every point."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from math import prod
from operator import or_

from synth.errors import InputError
from synth.layout.affine import Layout, Leaf, concat, digits, from_leaves, leaves_of, running_products
from synth.layout.expression import AddressExpression
from synth.layout.swizzle import ADDRESS_BITS, ComposedLayout, Swizzle
from synth.layout.tuples import int_tuple, spelled

MAX_POINTS = 2**20
PROBES = 24
# A prime above MAX_POINTS, so that its multiples scatter over a table of any size.
PROBE_STEP = 2_654_435_761


def recover(address: Callable[..., int], extents: Sequence[int]) -> ComposedLayout | None:
    """The composed layout equal to `address` on `extents`, with the fewest swizzled bits; None if there is none."""
    return recover_table(tabulate(address, extents), extents)


def recover_affine(address: Callable[..., int], extents: Sequence[int]) -> Layout | None:
    """The plain layout, without swizzle or offset, equal to `address` on `extents`; None if there is none."""
    table = tabulate(address, extents)
    return None if table[0] else _confirmed_layout(table, extents)


def tabulate(address: Callable[..., int], extents: Sequence[int]) -> list[int]:
    """The address of every coordinate, mode 0 varying fastest."""
    extents = int_tuple(extents)
    if not extents or not all(isinstance(extent, int) and extent > 0 for extent in extents):
        raise InputError(f"extents {spelled(extents)} must be constant: give positive integers")
    if prod(extents) > MAX_POINTS:
        raise InputError(f"extents {spelled(extents)} pass the limit of {MAX_POINTS} points: use a smaller tile")
    if isinstance(address, AddressExpression):
        return address.table(extents)
    return [int(int_tuple(address(*point[::-1]))) for point in itertools.product(*map(range, extents[::-1]))]


def recover_table(table: list[int], extents: Sequence[int]) -> ComposedLayout | None:
    probes = _probes(table, extents)
    for swizzle in _swizzles(table):
        # In a layout the modes add up independently. A few points show cheaply that most swizzles are wrong.
        origin = swizzle(table[0])
        if any(swizzle(table[sum(axes)]) - origin != sum(swizzle(table[i]) - origin for i in axes) for axes in probes):
            continue
        if _fitted_layout(table, extents, swizzle) is None:
            continue
        layout = _confirmed_layout(_unswizzled(table, swizzle), extents)
        if layout is not None:
            return ComposedLayout(swizzle, origin, layout)
    return None


def _probes(table: list[int], extents: Sequence[int]) -> list[list[int]]:
    """The highest point and scattered others, each as the table indices of its projections on the axes."""
    steps = running_products(tuple(extents))
    indices = [table.index(max(table)), *(number * PROBE_STEP % len(table) for number in range(1, PROBES))]
    return [[digit * step for digit, step in zip(digits(index, extents), steps, strict=True)] for index in indices]


def _swizzles(table: list[int]) -> Iterator[Swizzle]:
    """Narrowest first. One whose lowest or highest source bit is never set equals a narrower one, and is left out."""
    yield Swizzle()
    ever_set = reduce(or_, table)
    sources = [bit for bit in range(ADDRESS_BITS) if ever_set >> bit & 1]
    for bits in range(1, ADDRESS_BITS // 2 + 1):
        for source in sources:
            if source + bits - 1 in sources:
                yield from (Swizzle(bits, base, source - base) for base in range(source - bits + 1))


def _unswizzled(table: list[int], swizzle: Swizzle) -> list[int]:
    shift, mask = swizzle.shift, swizzle.mask
    return [address ^ ((address >> shift) & mask) for address in table] if mask else table


def _confirmed_layout(table: list[int], extents: Sequence[int]) -> Layout | None:
    layout = _fitted_layout(table, extents, Swizzle())
    if layout is None:
        return None
    addresses = table[:1]
    for extent, stride in leaves_of(layout):
        addresses = [address + move for move in [digit * stride for digit in range(extent)] for address in addresses]
    return layout if addresses == table else None


def _fitted_layout(table: list[int], extents: Sequence[int], swizzle: Swizzle) -> Layout | None:
    """The only layout that could match under `swizzle`: along each axis, a leaf ends where the even steps do."""
    origin = swizzle(table[0])
    modes = []
    step = 1
    for remaining in extents:
        parts = []
        while remaining > 1:
            stride = swizzle(table[step]) - origin
            run = next((n for n in range(2, remaining) if swizzle(table[n * step]) != origin + n * stride), remaining)
            if remaining % run:
                return None
            parts.append(Leaf(run, stride))
            remaining //= run
            step *= run
        modes.append(parts)
    return concat(*map(from_leaves, modes))
