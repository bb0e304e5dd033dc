"""Nested tuples of scalars, and the scaled bases that let a stride point along one axis of a tuple."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from math import prod
from operator import index
from typing import Any, TypeAlias

from synth.errors import InputError
from synth.layout.scalars import Scalar, is_symbolic, simplest

# A scalar, a ScaledBasis, or a tuple of IntTuples.
IntTuple: TypeAlias = Any


@dataclass(frozen=True)
class ScaledBasis:
    """`scale` times the unit vector at `path`: path (1, 0) stands for the tuple (0, (scale,))."""

    path: tuple[int, ...]
    scale: Scalar = 1

    def __str__(self) -> str:
        return "@".join(map(str, (self.scale, *reversed(self.path))))

    def as_tuple(self) -> IntTuple:
        value: IntTuple = self.scale
        for position in reversed(self.path):
            value = (*[0] * position, value)
        return value


def int_tuple(value: Any) -> IntTuple:
    """`value` with its lists turned into tuples and its leaves checked."""
    if isinstance(value, list | tuple):
        return tuple(map(int_tuple, value))
    if isinstance(value, ScaledBasis) or is_symbolic(value):
        return value
    try:
        return index(value)
    except TypeError:
        raise InputError(f"{value!r} cannot stand in a layout: use integers or SymPy symbols") from None


def leaves(value: IntTuple) -> tuple[IntTuple, ...]:
    return tuple(leaf for part in value for leaf in leaves(part)) if isinstance(value, tuple) else (value,)


def nested_like(profile: IntTuple, values: Iterable[IntTuple]) -> IntTuple:
    """`profile` with its leaves replaced by `values`, in order."""
    remaining = iter(values)
    if isinstance(profile, tuple):
        return tuple(nested_like(part, remaining) for part in profile)
    return next(remaining)


def leaf_paths(value: IntTuple) -> Iterator[tuple[int, ...]]:
    if isinstance(value, tuple):
        yield from ((position, *path) for position, part in enumerate(value) for path in leaf_paths(part))
    else:
        yield ()


def product(value: IntTuple) -> Scalar:
    return simplest(prod(leaves(value)))


def congruent(left: IntTuple, right: IntTuple) -> bool:
    """Whether both are nested alike."""
    if isinstance(left, tuple) and isinstance(right, tuple):
        return len(left) == len(right) and all(map(congruent, left, right))
    return not isinstance(left, tuple) and not isinstance(right, tuple)


def add(left: IntTuple, right: IntTuple) -> IntTuple:
    """The sum by components; the shorter tuple is padded with zeros."""
    left, right = (term.as_tuple() if isinstance(term, ScaledBasis) else term for term in (left, right))
    if isinstance(left, tuple) and isinstance(right, tuple):
        return tuple(add(*pair) for pair in zip_longest(left, right, fillvalue=0))
    if not isinstance(left, tuple) and not isinstance(right, tuple):
        return simplest(left + right)
    if left == 0 or right == 0:
        return right if left == 0 else left
    raise InputError(f"cannot add {spelled(left)} and {spelled(right)}: add a tuple to a tuple")


def multiply(value: IntTuple, factor: Scalar) -> IntTuple:
    """Every leaf of `value` times `factor`."""
    if isinstance(value, tuple):
        return tuple(multiply(part, factor) for part in value)
    if isinstance(value, ScaledBasis):
        return ScaledBasis(value.path, multiply(value.scale, factor))
    return simplest(value * factor)


def spelled(value: IntTuple) -> str:
    return f"({','.join(map(spelled, value))})" if isinstance(value, tuple) else str(value)
