"""The cases transcribed from TileLang's tests of its CuTe layouts (tile-ai/tilelang, MIT)."""

import pytest
import sympy

from synth import layout as algebra
from synth.errors import InputError
from synth.layout import AddressExpression, ComposedLayout, Layout, ScaledBasis
from synth.layout.tuples import int_tuple, leaves
from tests.reference import needs_reference, records

CASES = [case for record in records("layout/cases.json") for case in record["cases"]]
SYMBOLS = {name: sympy.Symbol(name, integer=True) for name in ("n", "j", "s", "s_m", "s_n")}

pytestmark = needs_reference


def recover(function, bits=None):
    found = algebra.recover(*function)
    return algebra.recast(found, bits, 8) if bits else found


OPERATIONS = {
    "int_tuple": int_tuple,
    "make_layout": Layout,
    "column_major": Layout,
    "row_major": Layout.row_major,
    "identity": Layout.identity,
    "size": lambda layout: layout.size,
    "cosize": lambda layout: layout.cosize,
    "rank": lambda layout: layout.rank,
    "shape": lambda layout: layout.shape,
    "mode": lambda layout, index: layout.modes[index],
    "eval": lambda layout, coordinate: layout(coordinate),
    "filter": algebra.filter_zeros,
    "recover": recover,
    "recover_affine": lambda function: algebra.recover_affine(*function),
}


def decoded(value):
    match value:
        case list():
            return tuple(map(decoded, value))
        case str():
            return sympy.sympify(value, SYMBOLS)
        case {"operation": name, "arguments": arguments}:
            return (OPERATIONS.get(name) or getattr(algebra, name))(*decoded(arguments))
        case {"basis": path, "scale": scale}:
            return ScaledBasis(tuple(path), decoded(scale))
        case {"address": address, "variables": variables, "extents": extents}:
            return AddressExpression(address, variables), decoded(extents)
        case {"shape": shape, "stride": stride}:
            return Layout(decoded(shape), decoded(stride))
    return value


def observed(key, wanted, result, arguments):
    """What the result shows for one key of a case, in the form of `wanted`."""
    offset, function = result if key != "value" and isinstance(result, tuple) else (None, result)
    layout = function.layout if isinstance(function, ComposedLayout) else function
    part = key.removeprefix("flat_").split("_")[0]
    return {
        "value": lambda: result,
        "offset": lambda: function.offset if offset is None else offset,
        "swizzle": lambda: (result.swizzle.bits, result.swizzle.base, result.swizzle.shift),
        "swizzled": lambda: result.swizzle.bits > 0,
        part if part in ("shape", "stride") else None: lambda: getattr(layout, part),
        f"flat_{part}": lambda: leaves(getattr(layout, part)),
        f"{part}_at": lambda: tuple((index, getattr(layout, part)[index]) for index, _ in wanted),
        f"{part}_contains": lambda: tuple(value for value in wanted if value in getattr(layout, part)),
        "table": lambda: tuple(map(function, range(layout.size))),
        "points": lambda: tuple((point, function(point)) for point, _ in wanted),
        "points_with_offset": lambda: tuple((point, offset + function(point)) for point, _ in wanted),
        "substitutions": lambda: tuple((at, result.subs({SYMBOLS[s]: at[s] for s in at})) for at, _ in wanted),
        "right_inverse_of_argument": lambda: all(decoded(arguments[0])(result(i)) == i for i in range(result.size)),
        "leaves_match_argument": lambda: result.shape == leaves(decoded(arguments[0]).shape),
        "first_stride_is_one": lambda: result.modes[0].stride == 1,
    }[key]()


def test_every_case_is_read():
    assert len(CASES) == 204


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    expected = case["expected"]
    if "error" in expected:
        with pytest.raises(InputError, match=expected["error"] or None):
            decoded(case)
        return
    result = decoded(case)
    for key, value in expected.items():
        wanted = decoded(value)
        assert observed(key, wanted, result, case["arguments"]) == wanted, key
