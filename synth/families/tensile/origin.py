"""A kernel as the user's file or name gave it, with the many parameters that do not shape its main loop."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from math import isfinite
from typing import Any, NamedTuple, Self

from synth.families.tensile.parameters import table, typed
from synth.families.tensile.values import Parameters

ORIGIN_KEY = "origin"
# How many of the problems that a kernel was run on are kept for its benchmark.
SIZES_KEPT = 8


class Solution(NamedTuple):
    """Tensile's word for one kernel's parameters, which hold its ProblemType."""

    # What messages call the place that it comes from, such as "the name".
    source: str
    parameters: Any
    assumptions: tuple[str, ...] = ()
    # Problems that it was run on, as M, N, batch and K.
    sizes: tuple[tuple[int, ...], ...] = ()
    # What a benchmark file sets of parameters that another revision of Tensile has.
    others: Mapping[str, Any] = {}
    other_problem_keys: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Origin:
    """Spelt and typed as a benchmark file needs it; empty for a bare tile. It has no part in a kernel's equality."""

    problem: dict[str, Any] = field(default_factory=dict, compare=False)
    parameters: dict[str, Any] = field(default_factory=dict, compare=False)
    sizes: tuple[tuple[int, ...], ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, solution: Solution, instruction: Sequence[int], depth_u: int) -> Self:
        """`instruction` is the nine-item MatrixInstruction, the only form in which a benchmark file gives a tile."""
        given = Parameters(solution.parameters)
        problem = _values(given.problem_type(), table().problem) | _plain_items(solution.other_problem_keys)
        parameters = _values(given, table().solution) | _plain_items(solution.others)
        return cls(problem, parameters | {"MatrixInstruction": list(instruction), "DepthU": depth_u}, solution.sizes)

    def __bool__(self) -> bool:
        return bool(self.problem or self.parameters)

    def record(self) -> dict[str, Any]:
        """What it adds to a kernel's record."""
        return {ORIGIN_KEY: asdict(self) | {"sizes": list(map(list, self.sizes))}} if self else {}


def _values(given: Parameters, keys: Iterable[str]) -> dict[str, Any]:
    return _plain_items({key: typed(key, given.raw(key)) for key in sorted(keys)})


def _plain_items(values: Mapping[str, Any]) -> dict[str, Any]:
    return {str(key): value for key, value in values.items() if _is_plain(value)}


def _is_plain(value: Any) -> bool:
    """Whether JSON and YAML can both hold it."""
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return type(value) in (bool, int, str) or (type(value) is float and isfinite(value))
