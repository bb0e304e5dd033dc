"""LDS layouts: a CuTe-style algebra, recovery from address functions, and the price of bank conflicts."""

from synth.layout.affine import Layout, concat
from synth.layout.algebra import (
    coalesce,
    complement,
    composition,
    filter_zeros,
    flatten,
    logical_divide,
    restrict,
    right_inverse,
    with_shape,
)
from synth.layout.expression import AddressExpression
from synth.layout.operand import OperandTile, Storage
from synth.layout.picture import svg_picture, text_picture
from synth.layout.pricing import PricedLayout, price
from synth.layout.recovery import recover, recover_affine
from synth.layout.search import best_layout
from synth.layout.swizzle import ComposedLayout, Swizzle, recast
from synth.layout.tuples import ScaledBasis, add, congruent, multiply, product

__all__ = [
    "AddressExpression",
    "ComposedLayout",
    "Layout",
    "OperandTile",
    "PricedLayout",
    "ScaledBasis",
    "Storage",
    "Swizzle",
    "add",
    "best_layout",
    "coalesce",
    "complement",
    "composition",
    "concat",
    "congruent",
    "filter_zeros",
    "flatten",
    "logical_divide",
    "multiply",
    "price",
    "product",
    "recast",
    "recover",
    "recover_affine",
    "restrict",
    "right_inverse",
    "svg_picture",
    "text_picture",
    "with_shape",
]
