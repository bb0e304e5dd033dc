"""The algebra against its laws and against tensor-layouts, on seeded random layouts."""

import random
import subprocess
import sys

import pytest
import sympy
import tensor_layouts as oracle

from synth import layout as algebra
from synth.errors import InputError
from synth.layout import ComposedLayout, Layout, ScaledBasis, Swizzle, concat

N, S = sympy.symbols("n s", integer=True)


def table(layout):
    return [layout(index) for index in range(layout.size)]


def foreign(layout):
    return oracle.Layout(layout.shape, layout.stride)


def foreign_table(layout):
    return [layout(index) for index in range(oracle.size(layout))]


def nested(rng, extents, strides):
    parts = list(map(Layout, extents, strides))
    if len(parts) > 2 and rng.random() < 0.5:
        parts[:2] = [concat(*parts[:2])]
    return concat(*parts)


def arbitrary(rng):
    rank = rng.randint(1, 3)
    return nested(rng, rng.choices([1, 2, 3, 4, 6], k=rank), rng.choices([0, 1, 2, 3, 4, 6, 8, 12, 24], k=rank))


def injective(rng, extents=(2, 3, 4), gaps=(1, 1, 2)):
    parts, stride = [], 1
    for _ in range(rng.randint(1, 3)):
        stride *= rng.choice(gaps)
        parts.append((rng.choice(extents), stride))
        stride *= parts[-1][0]
    rng.shuffle(parts)
    return nested(rng, *zip(*parts, strict=True))


@pytest.fixture
def rng():
    return random.Random(1)


def test_evaluation_cosize_and_coalesce_agree_with_the_oracle(rng):
    for _ in range(150):
        layout = arbitrary(rng)
        addresses = table(layout)
        short = algebra.coalesce(layout)
        assert addresses == foreign_table(foreign(layout)) == table(short) == table(algebra.flatten(layout))
        assert layout.cosize == oracle.cosize(foreign(layout)) == max(addresses) + 1
        assert foreign(short) == oracle.coalesce(foreign(layout))
        assert algebra.coalesce(short) == short
        assert set(table(algebra.filter_zeros(layout))) == set(addresses)


def test_identity_gives_the_coordinate_of_an_index(rng):
    for _ in range(40):
        layout = arbitrary(rng)
        identity = Layout.identity(layout.shape)
        assert list(map(layout, table(identity))) == table(layout) == table(algebra.composition(layout, identity))


def test_composition_is_exact_or_refused(rng):
    composed = 0
    for _ in range(500):
        outer, inner = arbitrary(rng), arbitrary(rng)
        try:
            result = algebra.composition(outer, inner)
        except InputError:
            continue
        composed += 1
        assert table(result) == list(map(outer, table(inner)))
        assert [mode.size for mode in result.modes] == [mode.size for mode in inner.modes]
    assert 200 < composed < 500


def test_composition_and_division_agree_with_the_oracle(rng):
    for _ in range(60):
        outer, inner = concat(injective(rng, (2, 4)), Layout(2, 1000)), injective(rng, (2,))
        if 2 * inner.cosize > outer.size:
            continue
        assert table(algebra.composition(outer, inner)) == foreign_table(oracle.compose(foreign(outer), foreign(inner)))
        divided = algebra.logical_divide(outer, inner)
        assert table(divided) == foreign_table(oracle.logical_divide(foreign(outer), foreign(inner)))
        assert sorted(table(divided)) == sorted(table(outer))


def test_right_inverse_undoes_the_layout(rng):
    for _ in range(150):
        layout = arbitrary(rng)
        inverse = algebra.right_inverse(layout)
        assert list(map(layout, table(inverse))) == list(range(inverse.size))
        layout = injective(rng)
        assert table(algebra.right_inverse(layout)) == foreign_table(oracle.right_inverse(foreign(layout)))


def test_complement_fills_the_gaps_once(rng):
    for _ in range(60):
        layout = injective(rng)
        size = rng.randint(1, 200)
        rest = algebra.complement(layout, size)
        covered = sorted(table(concat(layout, rest)))
        assert covered == list(range(len(covered))) and len(covered) >= size
        assert table(rest) == sorted(table(rest)) == foreign_table(oracle.complement(foreign(layout), size))


def test_restrict_is_exact_or_refused(rng):
    restricted = 0
    for _ in range(300):
        layout = concat(arbitrary(rng))
        start = rng.randrange(layout.size)
        extent = rng.randint(1, layout.size - start)
        try:
            offset, window = algebra.restrict(layout, [(start, extent)])
        except InputError:
            continue
        restricted += 1
        assert [offset + address for address in table(window)] == table(layout)[start : start + extent]
    assert 100 < restricted < 300


def test_swizzles_agree_with_the_oracle_and_undo_themselves(rng):
    for _ in range(200):
        bits, base, address = rng.randint(0, 3), rng.randint(0, 4), rng.randrange(4096)
        swizzle = Swizzle(bits, base, bits + rng.randint(0, 3))
        assert swizzle(address) == oracle.Swizzle(bits, base, swizzle.shift)(address)
        assert swizzle(swizzle(address)) == address


def test_recast_names_the_same_bytes():
    halves = ComposedLayout(Swizzle(2, 2, 3), 64, Layout((8, 16), (16, 1)))
    octets = algebra.recast(halves, 16, 8)
    assert all(octets((i, j)) == 2 * halves((i, j // 2)) + j % 2 for i in range(8) for j in range(32))
    assert algebra.recast(octets, 8, 16) == halves


def test_symbolic_results_hold_for_every_substitution():
    divided = algebra.logical_divide(Layout(4 * N, S), Layout(4, 1))
    assert divided == Layout((4, N), (S, 4 * S))
    assert algebra.coalesce(Layout((N, 4), (S, N * S))) == Layout(4 * N, S)
    assert algebra.with_shape(Layout((N, 4), (4, 1)), (N, 2, 2)) == Layout((N, 2, 2), (4, 1, 2))
    address = Layout((N, 4), (4, 1))(7)
    assert [address.subs(N, n) for n in (2, 3, 8)] == [Layout((n, 4), (4, 1))(7) for n in (2, 3, 8)]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Layout((2, 0)), "positive extents"),
        (lambda: Layout((2, 2), (1,)), "nest them alike"),
        (lambda: Layout(2.5), "integers or SymPy"),
        (lambda: Layout((2, 2))((1, 1, 1)), "give 2 entries"),
        (lambda: Layout(2, ScaledBasis((0,))).cosize, "scalar strides"),
        (lambda: algebra.add(1, (1, 2)), "cannot add"),
        (lambda: algebra.composition(Layout((4, 2), (1, 10)), Layout((3, 3), (1, 1))), "carry"),
        (lambda: algebra.composition(Layout((4, 2), (1, 10)), Layout(3, 3)), "form no layout"),
        (lambda: algebra.composition(Layout(4), Layout(2, ScaledBasis((3,)))), "no mode"),
        (lambda: algebra.complement(Layout((2, 2), (1, 3)), 12), "no complement"),
        (lambda: algebra.restrict(Layout((8,)), [(6, 4)]), "do not lie in"),
        (lambda: algebra.restrict(Layout(((4, 2),), ((1, 10),)), [(N, 2)]), "straddle"),
        (lambda: algebra.recast(Layout((4, 4), (5, 1)), 8, 16), "splits elements"),
        (lambda: algebra.recast(Layout(4), 8, 24), "power of two"),
        (lambda: Swizzle(3, 0, 2), "shift of at least 3"),
    ],
)
def test_refusals_name_their_cause(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_integer_layouts_import_nothing_heavy():
    program = (
        "import sys; from synth.layout import *; logical_divide(Layout((4, 6), (6, 1)), Layout(2));"
        "print(sorted({'sympy', 'numpy', 'ortools', 'matplotlib', 'tensor_layouts'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
