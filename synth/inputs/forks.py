"""The kernels of a Tensile benchmark file: every combination of its forks."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from math import prod
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.families.cms.defaults import REQUIRED
from synth.families.cms.kernel import CmsKernel

MAX_FORKS = 10_000

# The alternatives of one fork. Each sets one parameter or, under Groups, several.
Axis = list[dict[str, Any]]


class Fork(NamedTuple):
    place: str
    parameters: dict[str, Any]
    assumptions: tuple[str, ...]


class _Group(NamedTuple):
    place: str
    fixed: dict[str, Any]
    axes: list[Axis]
    assumptions: tuple[str, ...]


def expand_forks(document: Mapping[str, Any]) -> Iterator[Fork]:
    """Forks on parameters that do not shape the main loop are neither expanded nor counted."""
    groups, count = [], 0
    for group in _groups(document):
        groups.append(group)
        count += prod(map(len, group.axes))
        if count > MAX_FORKS:
            raise InputError(f"the file forks into more than the limit of {MAX_FORKS:,} kernels: split it")
    if not groups:
        raise InputError("BenchmarkProblems holds no kernel: add a group with ForkParameters after the problem type")
    for group in groups:
        for combination in product(*group.axes):
            chosen = {key: value for alternative in combination for key, value in alternative.items()}
            varying = [alternative for alternative, axis in zip(combination, group.axes, strict=True) if axis[1:]]
            labels = [f"{key} {value!s:.60}" for alternative in varying for key, value in alternative.items()]
            if isinstance(work_group := chosen.get("WorkGroup"), list) and work_group[2:]:
                chosen.setdefault("LocalSplitU", work_group[2])
            yield Fork(", ".join([group.place, *labels]), chosen | group.fixed, group.assumptions)


def _groups(document: Mapping[str, Any]) -> Iterator[_Group]:
    logic = document.get("LibraryLogic")
    arch = logic.get("ArchitectureName") if isinstance(logic, Mapping) else None
    for number, problem in enumerate(_list(document["BenchmarkProblems"], "BenchmarkProblems"), 1):
        if not isinstance(problem, list) or not problem or not all(isinstance(part, Mapping) for part in problem):
            raise InputError(f"BenchmarkProblems item {number} must be a list: a problem type, then groups of forks")
        fixed = {"ProblemType": problem[0]} | ({"ISA": arch} if arch else {})
        for index, group in enumerate(problem[1:], 1):
            yield _Group(f"problem {number}, group {index}", fixed, *_axes(group))


def _axes(group: Mapping[str, Any]) -> tuple[list[Axis], tuple[str, ...]]:
    axes: dict[str, Axis] = {}
    grouped: list[Axis] = []
    assumptions = []
    for section in ("BenchmarkCommonParameters", "ForkParameters"):
        for entry in _list(group.get(section), section):
            for key, values in _map(entry, section).items():
                if key == "Groups":
                    grouped += [_distinct(_list(members, key), key) for members in _list(values, key)]
                elif key in _loop_parameters():
                    candidates = values if isinstance(values, list) else [values]
                    axis = _distinct([{key: value} for value in candidates], key)
                    if axes.get(key, axis) != axis:
                        assumptions.append(f"{key} is listed more than once: its last list counts")
                    axes[key] = axis
    return [*axes.values(), *grouped], tuple(dict.fromkeys(assumptions))


def _distinct(alternatives: list[Any], what: str) -> Axis:
    if not alternatives:
        raise InputError(f"{what} has no candidate values: list at least one")
    maps = (_map(alternative, what) for alternative in alternatives)
    relevant = ({key: value for key, value in entry.items() if key in _loop_parameters()} for entry in maps)
    return list({repr(alternative): alternative for alternative in relevant}.values())


@cache
def _loop_parameters() -> frozenset[str]:
    stored = CmsKernel.from_tile((128, 128, 32), "tf32").record()
    both_sides = ("VectorWidth", "GlobalReadVectorWidth", "LocalReadVectorWidth", "MIWaveTile")
    return frozenset((*stored, *REQUIRED, *both_sides, "WorkGroup", "UseSubtileImpl", "LdsLayoutA", "LdsLayoutB"))


def _list(value: Any, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise InputError(f"{what} must be a list: start each item with a dash")
    return value or []


def _map(value: Any, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"each item of {what} must map a parameter to its values, as in `- DepthU: [64]`")
    return value
