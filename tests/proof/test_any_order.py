"""The edges that stand in for those of the MFMAs are the tightest that every order keeps."""

from itertools import permutations
from random import Random

import pytest

from synth.families.cms.family import FAMILY
from synth.families.cms.loop import Arrangement, build_loop
from synth.families.cms.mfma_order import logical_mfmas
from synth.loop.instruction import Kind
from tests.proof.samples import CMS, GFX950, cms_kernel, posed


def random_order(kernel, rng):
    """Each accumulator keeps the order of its additions."""
    logical = logical_mfmas(kernel)
    turns = {}
    for mfma in logical:
        turns.setdefault(mfma[:2], []).append(rng.random())
    keys = {pair: iter(sorted(own)) for pair, own in turns.items()}
    return tuple(index for _, index in sorted((next(keys[mfma[:2]]), index) for index, mfma in enumerate(logical)))


def stand_ins(problem):
    loop = problem.cases[0]
    kinds = [atom.kind for atom in loop.atoms]
    return [
        edge
        for edge in loop.edges
        if edge.required and {kinds[edge.source], kinds[edge.target]} in ({Kind.LR, Kind.MFMA}, {Kind.PACK, Kind.MFMA})
    ]


def slack(kernel, order, edges):
    """Per edge, by how many MFMAs the true dependences of this order are tighter."""
    loop = build_loop(kernel, GFX950, Arrangement(mfma_reorder=order), FAMILY.lds_use(kernel, GFX950), {})
    mfmas = [atom for atom, one in enumerate(loop.atoms) if one.kind is Kind.MFMA]
    found = []
    for edge in edges:
        if edge.source in mfmas:
            before = [mfma for mfma in mfmas if loop.descendants[mfma] >> edge.target & 1]
            found.append(max(before, default=-1) - edge.source)
            continue
        starts = [
            atom for atom in range(len(loop.atoms)) if atom == edge.source or loop.descendants[edge.source] >> atom & 1
        ]
        if edge.distance:
            starts = [onward.target for atom in starts for onward in loop.edges_from(atom) if onward.distance == 1]
        first = min(
            mfma for mfma in mfmas for atom in set(starts) if atom == mfma or loop.descendants[atom] >> mfma & 1
        )
        found.append(edge.target - first)
    return found


@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        ("64x96x64", CMS),
        ("128x128x128", CMS | {"dtype": "fp8"}),
        (cms_kernel("64x64x64", layout="NN", LDSTrInst=False, UsePLRPack=True), {}),
    ],
)
def test_every_order_keeps_them(kernel, options):
    problem, rng = posed(kernel, **options), Random(0)
    edges = stand_ins(problem)
    assert len(edges) > 8
    for order in ((), *(random_order(problem.kernel, rng) for _ in range(6))):
        assert min(slack(problem.kernel, order, edges)) >= 0


def test_each_is_tight_in_some_order():
    problem = posed("64x64x64", **CMS)
    pairs = list(permutations(range(4)))
    by_step = [(*order, *(4 + pair for pair in order)) for order in pairs]
    by_pair = [tuple(index for pair in order for index in (pair, 4 + pair)) for order in pairs]
    slacks = [slack(problem.kernel, order, stand_ins(problem)) for order in (*by_step, *by_pair)]
    assert set(map(min, zip(*slacks, strict=True))) == {0}
