"""A layout: the map from coordinates to addresses that a nested shape and its strides define."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

from synth.errors import InputError
from synth.layout.scalars import Scalar, divide, simplest, surely_less
from synth.layout.tuples import (
    IntTuple,
    ScaledBasis,
    add,
    congruent,
    int_tuple,
    leaf_paths,
    leaves,
    multiply,
    nested_like,
    product,
    spelled,
)


class Leaf(NamedTuple):
    extent: Scalar
    stride: IntTuple


@dataclass(frozen=True, init=False)
class Layout:
    """Mode 0 varies fastest and the last leaf does not wrap. Without strides, the layout is compact column-major."""

    shape: IntTuple
    stride: IntTuple

    def __init__(self, shape: IntTuple, stride: IntTuple = None) -> None:
        shape = int_tuple(shape)
        extents = leaves(shape)
        if not extents or any(isinstance(extent, ScaledBasis) or surely_less(extent, 1) for extent in extents):
            raise InputError(f"{spelled(shape)} is no shape: give one or more positive extents")
        stride = nested_like(shape, running_products(extents)) if stride is None else int_tuple(stride)
        if not congruent(shape, stride):
            raise InputError(f"stride {spelled(stride)} does not fit shape {spelled(shape)}: nest them alike")
        object.__setattr__(self, "shape", shape)
        object.__setattr__(self, "stride", stride)

    @staticmethod
    def row_major(shape: IntTuple) -> "Layout":
        shape = int_tuple(shape)
        return Layout(shape, nested_like(shape, running_products(leaves(shape)[::-1])[::-1]))

    @staticmethod
    def identity(shape: IntTuple) -> "Layout":
        """The layout that maps an index to its coordinate in `shape`."""
        shape = int_tuple(shape)
        return Layout(shape, nested_like(shape, (ScaledBasis(path) if path else 1 for path in leaf_paths(shape))))

    def __str__(self) -> str:
        return f"{spelled(self.shape)}:{spelled(self.stride)}"

    def __call__(self, coordinate: IntTuple) -> IntTuple:
        """The address of a coordinate, in which one index may stand for any tuple."""
        coordinate = int_tuple(coordinate)
        if not isinstance(coordinate, tuple):
            terms = map(multiply, leaves(self.stride), digits(coordinate, leaves(self.shape)))
            return reduce(add, terms, 0)
        if len(coordinate) != self.rank:
            raise InputError(f"coordinate {spelled(coordinate)} does not fit {self}: give {self.rank} entries")
        return reduce(add, (mode(part) for mode, part in zip(self.modes, coordinate, strict=True)), 0)

    @property
    def modes(self) -> tuple["Layout", ...]:
        return tuple(map(Layout, self.shape, self.stride)) if isinstance(self.shape, tuple) else (self,)

    @property
    def rank(self) -> int:
        return len(self.shape) if isinstance(self.shape, tuple) else 1

    @property
    def size(self) -> Scalar:
        return product(self.shape)

    @property
    def cosize(self) -> Scalar:
        """The span from the lowest address to the highest, both included."""
        return simplest(1 + sum((extent - 1) * abs(stride) for extent, stride in scalar_leaves(self, "cosize")))


def running_products(extents: tuple[Scalar, ...]) -> list[Scalar]:
    """The strides of a compact column-major layout."""
    return list(accumulate(extents[:-1], multiply, initial=1))


def digits(index: Scalar, extents: Iterable[Scalar]) -> list[Scalar]:
    """`index` in the mixed radix of `extents`, lowest digit first; the last digit is unbounded."""
    found = []
    for extent in list(extents)[:-1]:
        index, digit = divide(index, extent)
        found.append(digit)
    return [*found, index]


def leaves_of(layout: Layout) -> list[Leaf]:
    return list(map(Leaf, leaves(layout.shape), leaves(layout.stride)))


def scalar_leaves(layout: Layout, operation: str) -> list[Leaf]:
    found = leaves_of(layout)
    if any(isinstance(leaf.stride, ScaledBasis) for leaf in found):
        raise InputError(f"{operation} is not defined for {layout}: give scalar strides, not bases")
    return found


def from_leaves(parts: Iterable[Leaf]) -> Layout:
    """The flat layout of `parts`, without those of extent 1."""
    kept = [leaf for leaf in parts if leaf.extent != 1] or [Leaf(1, 0)]
    return Layout(*kept[0]) if len(kept) == 1 else Layout(*zip(*kept, strict=True))


def concat(*layouts: Layout) -> Layout:
    """Each layout becomes one mode."""
    return Layout([layout.shape for layout in layouts], [layout.stride for layout in layouts])
