"""XOR swizzles, layouts composed with one, and the change of element width."""

from dataclasses import dataclass

from synth.errors import InputError
from synth.layout.affine import Layout, Leaf, scalar_leaves
from synth.layout.scalars import Scalar, exact_quotient
from synth.layout.tuples import IntTuple, multiply, nested_like

ADDRESS_BITS = 62


@dataclass(frozen=True)
class Swizzle:
    """XORs the `bits` bits that start at bit `base` with those `shift` places above. It is its own inverse."""

    bits: int = 0
    base: int = 0
    shift: int = 0

    def __post_init__(self) -> None:
        if min(self.bits, self.base) < 0 or self.bits + self.base + self.shift > ADDRESS_BITS:
            raise InputError(f"{self} is out of range: use numbers from 0 that add up to at most {ADDRESS_BITS}")
        if self.shift < self.bits:
            raise InputError(f"{self} reads bits that it changes: use a shift of at least {self.bits}")

    def __str__(self) -> str:
        return f"Swizzle({self.bits},{self.base},{self.shift})"

    def __call__(self, address: int) -> int:
        return address ^ ((address >> self.shift) & self.mask)

    @property
    def mask(self) -> int:
        """The bits that may change."""
        return ((1 << self.bits) - 1) << self.base


@dataclass(frozen=True)
class ComposedLayout:
    """Maps a coordinate c to swizzle(offset + layout(c))."""

    swizzle: Swizzle
    offset: Scalar
    layout: Layout

    def __str__(self) -> str:
        affine = f"{self.offset} + {self.layout}" if self.offset else str(self.layout)
        return f"{self.swizzle} o {affine}" if self.swizzle.bits else affine

    def __call__(self, coordinate: IntTuple) -> Scalar:
        address = self.offset + self.layout(coordinate)
        if not self.swizzle.bits:
            return address
        if not isinstance(address, int):
            raise InputError(f"cannot swizzle the symbolic address {address}: substitute integers first")
        return self.swizzle(address)


def recast(layout: Layout | ComposedLayout, old_bits: int, new_bits: int) -> ComposedLayout:
    """The same memory counted in elements of `new_bits`. The leaf of stride 1 grows or shrinks."""
    if isinstance(layout, Layout):
        layout = ComposedLayout(Swizzle(), 0, layout)
    narrow, wide = sorted((old_bits, new_bits))
    if narrow < 1 or wide % narrow or (wide // narrow).bit_count() != 1:
        raise InputError(f"cannot recast {old_bits} bits to {new_bits}: use widths a power of two apart")
    if narrow == wide:
        return layout
    factor = wide // narrow
    parts = scalar_leaves(layout.layout, "recast")
    units = [place for place, leaf in enumerate(parts) if leaf.stride == 1]
    if not units:
        raise InputError(f"cannot recast {layout}: give it a leaf of stride 1")
    unit = next((place for place in units if parts[place].extent != 1), units[0])

    def scaled(value: Scalar) -> Scalar:
        result = multiply(value, factor) if new_bits < old_bits else exact_quotient(value, factor)
        if result is None:
            raise InputError(f"{layout} splits elements of {new_bits} bits: make {value} a multiple of {factor}")
        return result

    swizzle = layout.swizzle
    if swizzle.bits:
        swizzle = Swizzle(swizzle.bits, scaled(1 << swizzle.base).bit_length() - 1, swizzle.shift)
    parts = [
        Leaf(scaled(extent), 1) if place == unit else Leaf(extent, 0 if extent == 1 else scaled(stride))
        for place, (extent, stride) in enumerate(parts)
    ]
    shape, stride = (nested_like(layout.layout.shape, column) for column in zip(*parts, strict=True))
    return ComposedLayout(swizzle, scaled(layout.offset), Layout(shape, stride))
