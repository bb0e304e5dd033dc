"""The kernels of a Tensile benchmark file: every combination of its forks."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from math import prod
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.families.tensile.origin import SIZES_KEPT, Solution
from synth.families.tensile.parameters import table
from synth.families.tiled import tiled_families

MAX_FORKS = 10_000
# Tensile's default, where synth's own would differ. What else a file leaves open is named among the assumptions.
_DEFAULTS = {"PrefetchLocalRead": 1}

# The alternatives of one fork. Each sets one parameter or, under Groups, several.
Axis = list[dict[str, Any]]


class _Group(NamedTuple):
    place: str
    fixed: dict[str, Any]
    axes: list[Axis]
    assumptions: tuple[str, ...]
    sizes: tuple[tuple[int, ...], ...]


def expand_forks(document: Mapping[str, Any]) -> Iterator[tuple[str, Solution]]:
    """Each kernel, with its place. A fork that does not shape the main loop keeps just its first value."""
    groups, count = [], 0
    for group in _groups(document):
        groups.append(group)
        count += prod(map(len, group.axes))
        if count > MAX_FORKS:
            raise InputError(f"the file forks into more than the limit of {MAX_FORKS:,} kernels: split it")
    if not groups:
        raise InputError("BenchmarkProblems holds no kernel: add a group with ForkParameters after the problem type")
    known = {*table().solution, *_loop_parameters()}
    for group in groups:
        for combination in product(*group.axes):
            chosen = {key: value for alternative in combination for key, value in alternative.items()}
            varying = [_shaping(one) for one, axis in zip(combination, group.axes, strict=True) if axis[1:]]
            labels = [f"{key} {value!s:.60}" for alternative in varying for key, value in alternative.items()]
            others = {key: value for key, value in chosen.items() if key not in known}
            problem = {key: value for key, value in group.fixed["ProblemType"].items() if key not in table().problem}
            # A benchmark file switches custom schedules on to try them: that does not say that one exists.
            parameters = _DEFAULTS | chosen | group.fixed | {"UseCustomMainLoopSchedule": None}
            solution = Solution("the benchmark file", parameters, group.assumptions, group.sizes, others, problem)
            yield ", ".join([group.place, *labels]), solution


@cache
def _loop_parameters() -> frozenset[str]:
    return frozenset(key for family in tiled_families() for key in family.kernels.loop_parameters)


def _groups(document: Mapping[str, Any]) -> Iterator[_Group]:
    arch = _architecture(document)
    for number, problem in enumerate(_list(document["BenchmarkProblems"], "BenchmarkProblems"), 1):
        if not isinstance(problem, list) or not problem or not all(isinstance(part, Mapping) for part in problem):
            raise InputError(f"BenchmarkProblems item {number} must be a list: a problem type, then groups of forks")
        fixed = {"ProblemType": problem[0]} | ({"ISA": arch} if arch else {})
        for index, group in enumerate(problem[1:], 1):
            place, sizes = f"problem {number}, group {index}", _sizes(group)
            if group.get("ForkParameters") or not group.get("CustomKernels"):
                yield _Group(place, fixed, *_axes(group), sizes)
            if custom := _list(group.get("CustomKernels"), "CustomKernels"):
                yield _Group(place, fixed, [[{"CustomKernelName": str(name)} for name in custom]], (), sizes)


def _architecture(document: Mapping[str, Any]) -> Any:
    match document:
        case {"LibraryLogic": {"ArchitectureName": arch}} | {"GlobalParameters": {"ISA": [[*arch]]}}:
            return arch
        case {"GlobalParameters": {"Architecture": str(arch)}} if arch != "all" and ";" not in arch:
            return arch
    return None


def _sizes(group: Mapping[str, Any]) -> tuple[tuple[int, ...], ...]:
    sizes: list[tuple[int, ...]] = []
    for entry in _list(group.get("BenchmarkFinalParameters"), "BenchmarkFinalParameters"):
        for size in _list(_map(entry, "BenchmarkFinalParameters").get("ProblemSizes"), "ProblemSizes"):
            match size:
                case {"Exact": [int(m), int(n), int(batch), int(k), *_]}:
                    sizes.append((m, n, batch, k))
                case {"Exact": [int(m), int(n), int(k)]}:
                    sizes.append((m, n, 1, k))
    return tuple(sizes[:SIZES_KEPT])


def _axes(group: Mapping[str, Any]) -> tuple[list[Axis], tuple[str, ...]]:
    axes: dict[str, Axis] = {}
    grouped: list[Axis] = []
    assumptions = []
    for section in ("BenchmarkCommonParameters", "ForkParameters"):
        for entry in _list(group.get(section), section):
            for key, values in _map(entry, section).items():
                if key == "Groups":
                    grouped += [_alternatives(_list(members, key), key) for members in _list(values, key)]
                    continue
                candidates = values if isinstance(values, list) else [values]
                axis = _alternatives([{key: value} for value in candidates], key)
                if axes.get(key, axis) != axis:
                    assumptions.append(f"{key} is listed more than once: its last list counts")
                axes[key] = axis
    listed = [*axes.values(), *grouped]
    distinct = [_distinct(axis) for axis in listed]
    narrowed = (key for axis, kept in zip(listed, distinct, strict=True) if len(kept) < len(axis) for key in axis[0])
    if keys := [key for key in narrowed if key not in (*_loop_parameters(), "UseCustomMainLoopSchedule")]:
        assumptions.append(
            f"these forks do not shape the loop, so each keeps its first value: {', '.join(map(str, keys))}"
        )
    return distinct, tuple(dict.fromkeys(assumptions))


def _alternatives(alternatives: list[Any], what: str) -> Axis:
    if not alternatives:
        raise InputError(f"{what} has no candidate values: list at least one")
    return [dict(_map(alternative, what)) for alternative in alternatives]


def _distinct(axis: Axis) -> Axis:
    """The first of the alternatives that give each loop."""
    firsts: dict[str, dict[str, Any]] = {}
    for alternative in axis:
        firsts.setdefault(repr(_shaping(alternative)), alternative)
    return list(firsts.values())


def _shaping(alternative: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in alternative.items() if key in _loop_parameters()}


def _list(value: Any, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise InputError(f"{what} must be a list: start each item with a dash")
    return value or []


def _map(value: Any, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"each item of {what} must map a parameter to its values, as in `- DepthU: [64]`")
    return value
