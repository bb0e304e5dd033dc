"""Which operands each MFMA of the loop multiplies."""

from typing import NamedTuple

from synth.families.cms.kernel import CmsKernel


class Mfma(NamedTuple):
    tile_a: int
    tile_b: int
    k_step: int = 0
    # Which of TF32's three products. Term 1 is the first to need A's low part, and term 2 B's.
    term: int = 0


def pair_index(a: int, b: int, tiles_a: int, tiles_b: int, sub_iterations: bool) -> int:
    """The rank of a tile pair in a K step. A varies fastest; sub-iterations go through the four quarters likewise."""
    if not sub_iterations:
        return a + tiles_a * b
    half_a, half_b = tiles_a // 2, tiles_b // 2
    quarter = 2 * (b // half_b) + a // half_a
    return quarter * half_a * half_b + b % half_b * half_a + a % half_a


def logical_index(kernel: CmsKernel, mfma: Mfma) -> int:
    """An MFMA's slot when there is no mfmaReorder."""
    tiles_a, tiles_b = kernel.wave_tile_a, kernel.wave_tile_b
    pair = pair_index(mfma.tile_a, mfma.tile_b, tiles_a, tiles_b, kernel.force_unroll_sub_iter)
    return (mfma.k_step * tiles_a * tiles_b + pair) * kernel.mfma_terms + mfma.term


def logical_mfmas(kernel: CmsKernel) -> list[Mfma]:
    """Every MFMA of an iteration, by logical index."""
    mfmas = [
        Mfma(a, b, step, term)
        for step in range(kernel.k_steps)
        for b in range(kernel.wave_tile_b)
        for a in range(kernel.wave_tile_a)
        for term in range(kernel.mfma_terms)
    ]
    return sorted(mfmas, key=lambda mfma: logical_index(kernel, mfma))
