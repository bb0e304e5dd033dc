"""Tells a misspelt parameter, whose default would silently apply, from one that does not shape the loop."""

from synth.errors import refuse_misspelt
from synth.families.tensile.parameters import table
from synth.families.tensile.values import Parameters

# Tensile repeats many parameters for these tensors.
_OTHER_TENSORS = ("Metadata", "MXS", "MXSA", "MXSB")


def require_spelling(given: Parameters, read: frozenset[str]) -> None:
    """`read` are the keys that shape the loop. What Tensile itself wrote has many like them, and no slips."""
    names = set(given.names())
    if "AssignedDerivedParameters" not in names:
        unknown = names - table().solution.keys() - table().problem.keys()
        suspects = {name for name in unknown if not (name.startswith("_") or name.endswith(_OTHER_TENSORS))}
        refuse_misspelt(suspects | (names & read), read, "the kernel")
