"""The kernels of a library-logic file, which is a list of fields or, in newer revisions, a map of them."""

from collections.abc import Iterator, Mapping
from typing import Any

from synth.errors import InputError
from synth.families.tensile.origin import SIZES_KEPT, Solution

_FIELDS = {2: "ArchitectureName", 4: "ProblemType", 5: "Solutions", 7: "ExactLogic", 12: "DefaultSolution"}
# Tensile's, for those keys whose absence synth would otherwise fill in another way.
_DEFAULTS = {"PrefetchGlobalRead": 1, "PrefetchLocalRead": 1, "DirectToLds": 0, "LDSTrInst": False}


def is_logic(document: Any) -> bool:
    if isinstance(document, list):
        return any(isinstance(first, Mapping) and "MinimumRequiredVersion" in first for first in document[:1])
    return isinstance(document, Mapping) and "Solutions" in document


def logic_solutions(document: Any) -> Iterator[tuple[str, Solution]]:
    """Each solution, with its place."""
    if isinstance(document, list):
        document = {name: document[index] for index, name in _FIELDS.items() if index < len(document)}
    solutions, defaults = document.get("Solutions"), document.get("DefaultSolution") or {}
    if not isinstance(solutions, list) or not all(isinstance(part, Mapping) for part in (defaults, *solutions)):
        raise InputError("the logic file's solutions (its sixth item) must be a list of maps: give the whole file")
    arch = document.get("ArchitectureName")
    fixed = {"ISA": arch.get("Architecture") if isinstance(arch, Mapping) else arch}
    fixed["ProblemType"] = document.get("ProblemType")
    sizes = _sizes(document.get("ExactLogic"))
    for position, solution in enumerate(solutions):
        index = solution.get("SolutionIndex")
        index = index if isinstance(index, int) else position
        direct = {"DirectToLds": 1} if solution.get("DirectToLdsA") and solution.get("DirectToLdsB") else {}
        parameters = _DEFAULTS | direct | defaults | solution | {key: value for key, value in fixed.items() if value}
        yield f"solution {index}", Solution("the logic file", parameters, sizes=tuple(sizes.get(index, ())))


def _sizes(table: Any) -> dict[int, list[tuple[int, ...]]]:
    """For each solution, the first few problems that choose it."""
    sizes: dict[int, list[tuple[int, ...]]] = {}
    for row in table if isinstance(table, list) else ():
        match row:
            case [[int(m), int(n), int(batch), int(k), *_], [int(index), *_]]:
                if len(sizes.setdefault(index, [])) < SIZES_KEPT:
                    sizes[index].append((m, n, batch, k))
    return sizes
