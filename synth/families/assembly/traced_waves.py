"""How many waves shared a SIMD in a trace, from the files of its single waves."""

import json
import re
from bisect import bisect_left
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

from synth.errors import InputError
from synth.files import read_text
from synth.loop.occupancy import MOST_WAVES, Occupancy

_WAVE_FILE = re.compile(r"(se[0-9]+_sm[0-9]+)_sl[0-9]+_wv0\.json")
# Waves of one workgroup leave a barrier within this many cycles of each other.
_TOGETHER = 16


class _Wave(NamedTuple):
    begin: int
    end: int
    # When it left each barrier, and which one that was.
    barriers: list[tuple[int, int]]


def traced_occupancy(folder: Path, barriers: Container[int | None]) -> Occupancy | None:
    """Of one SIMD's first wave in each slot. `barriers` are the numbers of their rows. None without such files."""
    named = [(found[1], path) for path in sorted(folder.glob("se*.json")) if (found := _WAVE_FILE.fullmatch(path.name))]
    waves = [_wave(path, barriers) for simd, path in named if simd == named[0][0]]
    if not waves:
        return None
    first = min(waves)
    others = [wave for wave in waves if wave is not first and 2 * wave.begin < first.begin + first.end]
    meetings = [met for wave in others[: MOST_WAVES - 1] if (met := _meetings(first, wave))]
    each = 1 + len(meetings)
    staggered = any(2 * met.count(False) > len(met) for met in meetings)
    return Occupancy(max(min(1 + len(others), MOST_WAVES) // each, 1), each, staggered)


def _wave(path: Path, barriers: Container[int | None]) -> _Wave:
    text = read_text(path)
    try:
        wave = json.loads(text)["wave"]
        left = [(int(time + length), row) for time, _, _, length, row, *_ in wave["instructions"] if row in barriers]
        return _Wave(int(wave["begin"]), int(wave["end"]), left)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise InputError(f"{path.name} is cut short, or is no wave of a thread trace") from None


def _meetings(one: _Wave, other: _Wave) -> Sequence[bool]:
    """Per barrier that the two leave together, whether it is the same one. Empty unless they leave most so."""
    met = []
    for time, row in one.barriers:
        index = bisect_left(other.barriers, (time - _TOGETHER, 0))
        if index < len(other.barriers) and other.barriers[index][0] <= time + _TOGETHER:
            met.append(other.barriers[index][1] == row)
    return met if 2 * len(met) > len(one.barriers) else []
