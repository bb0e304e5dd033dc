"""The Tensile benchmark file that validates a schedule on a GPU, and times it against the user's own kernel."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from synth.families.tensile.origin import Origin
from synth.families.tensile.parameters import typed
from synth.families.tensile.values import CHOOSE
from synth.patches.checkout import WRITTEN_FOR

# The timed problem: one workgroup for each of 256 compute units, and enough iterations for the loop to dominate.
TIMED_TILES = 16
TIMED_K = 8192
_USUAL_PROBLEM = {"OperationType": "GEMM", "ComputeDataType": "S", "UseBeta": True, "Batched": True}


@dataclass(frozen=True)
class Benchmark:
    """What the user gave goes before all else in the control."""

    origin: Origin
    tile: tuple[int, int, int]
    problem: Mapping[str, Any]
    # The parameters that the schedule assumes.
    needed: Mapping[str, Any]
    # Others to pin, where the user gave none.
    usual: Mapping[str, Any] = field(default_factory=dict)
    # The parameter that is 1 with the schedule and 0 without it, if there is one.
    switch: str | None = None
    global_parameters: Mapping[str, Any] = field(default_factory=dict)

    def file(self, remarks: Iterable[str]) -> str:
        changed = [f"The second group has {key} {value}, which the schedule needs." for key, value in self._changes()]
        comments = [*remarks, *changed, WRITTEN_FOR]
        settings = {"NumElementsToValidate": -1, "PrintSolutionRejectionReason": True, **self.global_parameters}
        groups = [self._group(forks, [*self._sizes_to_validate(), *self._sizes_to_time()]) for forks in self._forks()]
        document = {"GlobalParameters": settings, "BenchmarkProblems": [[self._problem_type(), *groups]]}
        return "".join(f"# {comment}\n" for comment in comments) + _dumped(document)

    def validation(self) -> str:
        """One item for the `BenchmarkProblems` of a test file: the schedule's kernel alone, at small sizes."""
        return _dumped([[self._problem_type(), self._group(self._pinned(1), self._sizes_to_validate())]])

    def _problem_type(self) -> dict[str, Any]:
        values = {**_USUAL_PROBLEM, **self.problem, **self.origin.problem}
        return {key: typed(key, value) for key, value in values.items()}

    def _changes(self) -> list[tuple[str, Any]]:
        given = self.origin.parameters
        needed = ((key, typed(key, value)) for key, value in self.needed.items())
        return [(key, value) for key, value in needed if given.get(key, CHOOSE) not in (CHOOSE, value)]

    def _pinned(self, is_on: int) -> dict[str, list[Any]]:
        values = {**self.needed, **self.usual, **self.origin.parameters, **dict(self._changes() if is_on else ())}
        values |= {self.switch: is_on} if self.switch else {}
        return {key: [typed(key, value)] for key, value in values.items()}

    def _forks(self) -> list[dict[str, list[Any]]]:
        """The control and the schedule's kernel: in one group, unless they differ in more than the switch."""
        if self._changes():
            return [self._pinned(0), self._pinned(1)]
        return [self._pinned(0) | ({self.switch: [0, 1]} if self.switch else {})]

    def _group(self, forks: Mapping[str, list[Any]], sizes: Iterable[tuple[int, ...]]) -> dict[str, Any]:
        problem = self._problem_type()
        exact = ([m, n, batch, k] if problem["Batched"] else [m, n, k] for m, n, batch, k in dict.fromkeys(sizes))
        final: list[dict[str, Any]] = [{"ProblemSizes": [{"Exact": size} for size in exact]}]
        if problem.get("UseBias"):
            # Tensile stops without one.
            final.append({"BiasTypeArgs": (problem.get("BiasDataTypeList") or [problem["ComputeDataType"]])[:1]})
        return {
            "BenchmarkCommonParameters": [{"KernelLanguage": ["Assembly"]}],
            "ForkParameters": [{key: values} for key, values in forks.items() if key != "KernelLanguage"],
            "BenchmarkFinalParameters": final,
        }

    def _sizes_to_validate(self) -> list[tuple[int, ...]]:
        """One to four iterations reach the two drain loops, the loop's entry and its back edge. Then comes a tail."""
        m, n, depth = self.tile
        return [(m, n, 1, k) for k in (*range(depth, 5 * depth, depth), 4 * depth + depth // 2)]

    def _sizes_to_time(self) -> list[tuple[int, ...]]:
        m, n, _ = self.tile
        return [(TIMED_TILES * m, TIMED_TILES * n, 1, TIMED_K), *self.origin.sizes]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _dumped(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=116)
