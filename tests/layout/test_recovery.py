import itertools
import random

import pytest

from synth.errors import InputError
from synth.layout import AddressExpression, ComposedLayout, Layout, Swizzle, concat, recover, recover_affine


def random_layout(rng):
    modes = [
        Layout(rng.choices([1, 2, 3, 4], k=2), rng.choices([0, 1, 2, 4, 8, 9, 32, 64], k=2))
        for _ in range(rng.randint(1, 2))
    ]
    bits = rng.randint(0, 3)
    swizzle = Swizzle(bits, rng.randint(0, 3), bits + rng.randint(0, 2))
    return ComposedLayout(swizzle, rng.choice([0, 5, 256]), concat(*modes))


def tabulated(source):
    extents = [mode.size for mode in source.layout.modes]
    return extents, {point: source(point) for point in itertools.product(*map(range, extents))}


def looked_up(table):
    return lambda *point: table[point]


def test_every_composed_layout_is_recovered():
    rng = random.Random(2)
    for _ in range(120):
        source = random_layout(rng)
        extents, table = tabulated(source)
        found = recover(looked_up(table), extents)
        assert tabulated(found) == (extents, table)
        assert found.swizzle.bits <= source.swizzle.bits


def test_one_changed_point_never_gives_a_wrong_answer():
    rng = random.Random(3)
    refused = 0
    for _ in range(80):
        extents, table = tabulated(random_layout(rng))
        table[rng.choice(list(table))] += 1
        found = recover(looked_up(table), extents)
        refused += found is None
        assert found is None or tabulated(found) == (extents, table)
    assert refused > 40


def test_a_single_stray_point_in_a_large_tile_is_seen():
    assert recover(lambda i, j: i * 64 + j + ((i, j) == (77, 31)), (128, 64)) is None


def test_a_swizzle_is_told_from_strides():
    address = AddressExpression("row*64 + (col ^ row%8*8)")
    assert str(recover(address, (8, 64))) == "Swizzle(3,3,3) o (8,64):(64,1)"
    assert recover_affine(address, (8, 64)) is None


def test_an_affine_layout_has_no_offset():
    assert recover_affine(lambda i, j: 9 * i - j, (3, 8)) == Layout((3, 8), (9, -1))
    assert recover_affine(lambda i, j: 9 * i + j + 1, (3, 8)) is None


@pytest.mark.parametrize(("extents", "cause"), [((0, 4), "positive"), ((), "positive"), ((10**6, 10**6), "limit")])
def test_bad_extents_are_refused(extents, cause):
    with pytest.raises(InputError, match=cause):
        recover(AddressExpression("row"), extents)
