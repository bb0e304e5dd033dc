"""Ranges of tiles, such as 64:256:32x64:256:32x64."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, product
from math import prod

from synth.errors import InputError
from synth.inputs.options import TIMES

MAX_TILES = 10_000
DEFAULT_STEP = 32

_PART = re.compile(r"([0-9]{1,7})(?::([0-9]{1,7})(?::([0-9]{1,7}))?)?")


def is_range(text: str) -> bool:
    """Whether the text is meant as one: a single tile is not."""
    return bool(re.fullmatch(rf"(?:[0-9:,\s-]|{TIMES})+", text.lower()) and re.search("[:,-]", text))


def tiles_in(text: str) -> Iterator[tuple[int, ...]]:
    """Each axis is a list of sizes and of FIRST:LAST:STEP, which includes LAST. DepthU may be left out."""
    axes = [[_sizes(part, text) for part in axis.split(",")] for axis in re.split(TIMES, text.lower())]
    if len(axes) not in (2, 3):
        raise _unreadable(text)
    if (count := prod(sum(map(len, axis)) for axis in axes)) > MAX_TILES:
        raise InputError(f"{text[:60]} holds {count:,} tiles, above the limit of {MAX_TILES:,}: use larger steps")
    return product(*map(chain.from_iterable, axes))


def _sizes(part: str, text: str) -> Sequence[int]:
    if not (found := _PART.fullmatch(re.sub(r"\s*:\s*", ":", part.strip()))):
        raise _unreadable(text)
    first, last, step = int(found[1]), int(found[2] or found[1]), int(found[3] or DEFAULT_STEP)
    if not (0 < first <= last and step):
        raise InputError(f"{found[0]} holds no size: write FIRST:LAST:STEP with 0 < FIRST <= LAST, as in 64:256:32")
    return range(first, last + 1, step)


def _unreadable(text: str) -> InputError:
    return InputError(f"cannot read {text[:60]!r} as a range of tiles: write it like 64:256:32x128,256x64")
