"""How the waves of a workgroup share the loading of A or B, which sets the size of a load atom."""

from typing import NamedTuple

from synth.errors import InputError
from synth.families.subtile.config import Granularity

# The tiles that may lie side by side in one LDS strip of a transposed tensor. The tallest fills a cache line.
_STRIP_HEIGHTS = (16, 8, 4, 2)
# One wave needs two loads for a tile's share of a cache line.
_LOADS_PER_BLOCK = 2


class Share(NamedTuple):
    atom: Granularity
    loads_per_atom: int
    padding: int = 0  # unused tiles in LDS, which fill the last strip


def plain_share(wave_group: tuple[int, int], axis: int, load_steps: int) -> Share:
    """K is contiguous. The waves along the other axis need the same tiles, and load them together."""
    helpers = wave_group[1 - axis]
    atom = Granularity(mn=max(1, helpers // _LOADS_PER_BLOCK), k=load_steps)
    return Share(atom, max(1, _LOADS_PER_BLOCK // helpers))


def transposed_share(tiles: int, wave_group: tuple[int, int], axis: int, steps: int) -> Share:
    """M or N is contiguous, and fp4 is loaded in strips: one load instruction per tile and step."""
    waves = wave_group[axis]
    total = tiles * waves
    whole = min(_STRIP_HEIGHTS[0], 1 << (total - 1).bit_length())
    tallest = whole if whole >= total else next((h for h in _STRIP_HEIGHTS if total % h == 0), _STRIP_HEIGHTS[-1])
    for height in (height for height in _STRIP_HEIGHTS if height <= tallest):
        stored = -(-total // height) * height
        own = max(1, stored // waves)
        loaders = max(1, height // own) * wave_group[1 - axis]
        is_aligned = own % height == 0 or (height % own == 0 and height % tiles == 0)
        if is_aligned and stored in (total, height) and height * steps >= loaders:
            atom = Granularity(mn=min(height, tiles), k=max(1, loaders // height))
            return Share(atom, max(1, height // loaders), stored - total)
    raise InputError(
        f"{waves} waves of {tiles} tiles cannot share the LDS strips of a transposed {'AB'[axis]}: "
        "use a macro tile that is a power of two, or the layout TN"
    )
