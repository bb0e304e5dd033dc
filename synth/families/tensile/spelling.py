"""Tells a misspelt parameter, whose default would silently apply, from one that does not shape the loop."""

from difflib import get_close_matches
from functools import lru_cache

from synth.errors import InputError
from synth.families.tensile.parameters import table
from synth.families.tensile.values import Parameters

_LIKENESS = 0.87


def require_spelling(given: Parameters, read: frozenset[str]) -> None:
    """`read` are the keys that shape the loop. What Tensile itself wrote has many like them, and no slips."""
    names = given.names()
    if "AssignedDerivedParameters" in names:
        return
    for name in names:
        if (meant := _meant(name, read)) and given.raw(meant) is None:
            raise InputError(f"unknown parameter {name[:60]!r}: did you mean {meant}?")


@lru_cache(maxsize=4096)
def _meant(name: str, read: frozenset[str]) -> str | None:
    if name in read or name in table().solution or name in table().problem or name.startswith("_"):
        return None
    spellings = {key.lower(): key for key in sorted(read)}
    nearest = get_close_matches(name[:60].lower(), spellings, n=1, cutoff=_LIKENESS)
    return spellings[nearest[0]] if nearest else None
