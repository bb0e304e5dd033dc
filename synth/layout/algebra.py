"""CuTe's operations on layouts. Where no layout is sure to be the answer, they raise rather than approximate."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import TypeAlias

from synth.errors import InputError
from synth.layout.affine import Layout, Leaf, concat, digits, from_leaves, leaves_of, running_products, scalar_leaves
from synth.layout.scalars import Scalar, ceil_div, exact_quotient, is_symbolic, surely_less
from synth.layout.tuples import IntTuple, ScaledBasis, add, leaves, multiply

# Per leaf of an outer layout, the largest digit that an inner layout feeds it.
Reach: TypeAlias = "defaultdict[int, Scalar]"


def flatten(layout: Layout) -> Layout:
    return Layout(leaves(layout.shape), leaves(layout.stride)) if isinstance(layout.shape, tuple) else layout


def coalesce(layout: Layout) -> Layout:
    """The same function on the fewest leaves."""
    return from_leaves(_merged_leaves(layout))


def filter_zeros(layout: Layout) -> Layout:
    """The coalesced layout of the leaves that move the address."""
    return coalesce(from_leaves(leaf for leaf in leaves_of(layout) if leaf.stride != 0))


def right_inverse(layout: Layout) -> Layout:
    """A layout R with layout(R(i)) == i, as long as the chain of strides that starts at 1."""
    parts = scalar_leaves(coalesce(layout), "right inverse")
    steps = running_products(tuple(leaf.extent for leaf in parts))
    by_stride = {leaf.stride: Leaf(leaf.extent, step) for leaf, step in zip(parts, steps, strict=True)}
    chain = []
    covered: Scalar = 1
    while covered in by_stride:
        chain.append(by_stride.pop(covered))
        covered *= chain[-1].extent
    return coalesce(from_leaves(chain))


def composition(outer: Layout, inner: Layout) -> Layout:
    """The layout R with R(c) == outer(inner(c)), whose modes are those of `inner`."""
    reaches: dict[tuple[int, ...], Reach] = {}

    def compose(part: Layout) -> Layout:
        if isinstance(part.shape, tuple):
            return concat(*map(compose, part.modes))
        basis = part.stride if isinstance(part.stride, ScaledBasis) else ScaledBasis((), part.stride)
        reach = reaches.setdefault(basis.path, defaultdict(int))
        return _sampled(_mode_at(outer, basis.path), part.shape, basis.scale, reach)

    result = compose(inner)
    for path, reach in reaches.items():
        wrapping = _merged_leaves(_mode_at(outer, path))[:-1]
        if not all(surely_less(reach[place], leaf.extent) for place, leaf in enumerate(wrapping) if place in reach):
            raise InputError(f"cannot compose {outer} with {inner}, whose modes carry into each other: separate them")
    return result


def with_shape(layout: Layout, shape: IntTuple) -> Layout:
    """The same addresses in the same order, under coordinates of `shape`."""
    return composition(layout, Layout(shape))


def complement(layout: Layout, size: Scalar) -> Layout:
    """The increasing layout of the origins at which copies of `layout` tile the addresses below `size`."""
    parts = scalar_leaves(filter_zeros(layout), "complement")
    if len(parts) > 1 and any(is_symbolic(leaf.stride) for leaf in parts):
        raise InputError(f"cannot order the strides of {layout}: a symbolic complement needs a rank-1 layout")
    gaps = []
    covered: Scalar = 1
    for extent, stride in sorted((leaf for leaf in parts if leaf.stride != 0), key=lambda leaf: leaf.stride):
        gap = exact_quotient(stride, covered)
        if gap is None or surely_less(gap, 1):
            raise InputError(f"{layout} has no complement: make stride {stride} a positive multiple of {covered}")
        gaps.append(Leaf(gap, covered))
        covered = extent * stride
    return coalesce(from_leaves([*gaps, Leaf(ceil_div(size, covered), covered)]))


def logical_divide(layout: Layout, tiler: Layout) -> Layout:
    """`layout` as two modes: the position within a tile, and the tile."""
    return composition(layout, concat(tiler, complement(tiler, layout.size)))


def restrict(layout: Layout, ranges: Sequence[tuple[Scalar, Scalar]]) -> tuple[IntTuple, Layout]:
    """The offset and the layout of a window, given as one (start, extent) per mode."""
    if len(ranges) != layout.rank:
        raise InputError(f"{layout} has {layout.rank} modes, not {len(ranges)}: give one (start, extent) for each")
    windows = [_window(mode, *bounds) for mode, bounds in zip(layout.modes, ranges, strict=True)]
    offset = layout(tuple(start for start, _ in ranges))
    return offset, concat(*windows) if isinstance(layout.shape, tuple) else windows[0]


def _window(mode: Layout, start: Scalar, extent: Scalar) -> Layout:
    if surely_less(start, 0) or surely_less(extent, 1) or surely_less(mode.size, start + extent):
        raise InputError(f"{extent} elements from {start} do not lie in {mode}: stay within 0 to {mode.size}")
    reach: Reach = defaultdict(int)
    window = _sampled(mode, extent, 1, reach)
    extents = [leaf.extent for leaf in _merged_leaves(mode)]
    for place, digit in enumerate(digits(start, extents)[:-1]):
        span = add(reach[place], 1)
        aligned = all(exact_quotient(value, span) is not None for value in (digit, extents[place]))
        if not aligned and not surely_less(digit + reach[place], extents[place]):
            raise InputError(f"{extent} elements from {start} straddle a leaf of {mode}: align the start to the extent")
    return window


def _merged_leaves(layout: Layout) -> list[Leaf]:
    """Coalesced leaves. The last stays even at extent 1, since it says how the layout goes on past its size."""
    *wrapping, last = leaves_of(layout)
    merged: list[Leaf] = []
    for leaf in [*(leaf for leaf in wrapping if leaf.extent != 1), last]:
        if merged and multiply(merged[-1].stride, merged[-1].extent) == leaf.stride:
            merged[-1] = Leaf(merged[-1].extent * leaf.extent, merged[-1].stride)
        else:
            merged.append(leaf)
    return merged


def _mode_at(layout: Layout, path: tuple[int, ...]) -> Layout:
    try:
        return reduce(lambda part, position: part.modes[position], path, layout)
    except IndexError:
        raise InputError(f"{layout} has no mode at {path}: give bases that fit its shape") from None


def _sampled(layout: Layout, count: Scalar, step: Scalar, reach: Reach) -> Layout:
    """The layout of every `step`-th address, `count` times over. Adds the digits it uses to `reach`."""
    if count == 1 or step == 0:
        return Layout(count, 0)
    refusal = InputError(f"{count} steps of {step} through {layout} form no layout: use divisors of its extents")
    *wrapping, last = _merged_leaves(layout)
    taken: list[Leaf] = []
    for place, (extent, stride) in enumerate(wrapping):
        if (skipped := exact_quotient(step, extent)) is not None:
            step = skipped
            continue
        if surely_less(step, 0):
            raise refusal
        if surely_less((count - 1) * step, extent):
            reach[place] += (count - 1) * step
            return from_leaves([*taken, Leaf(count, multiply(stride, step))])
        fitting = exact_quotient(extent, step)
        rounds = None if fitting is None else exact_quotient(count, fitting)
        if rounds is None:
            raise refusal
        reach[place] += extent - step
        taken.append(Leaf(fitting, multiply(stride, step)))
        if rounds == 1:
            return from_leaves(taken)
        count, step = rounds, 1
    return from_leaves([*taken, Leaf(count, multiply(last.stride, step))])
