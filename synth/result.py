"""What `solve` and `repair` answer, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from synth.checker.verdict import json_cycles
from synth.errors import InputError, validated
from synth.families import (
    Kernel,
    Schedule,
    family_of,
    kernel_from_record,
    kernel_record,
    schedule_from_record,
    schedule_record,
)
from synth.families.problem import Problem
from synth.loop.limits import Limits, exact_cycles
from synth.loop.machine import Machine

if TYPE_CHECKING:
    import networkx as nx

FORMAT_VERSION = 1

Status = Literal["optimal", "feasible", "infeasible", "unknown"]


@dataclass(frozen=True)
class Result:
    """Cycles are shader cycles per iteration in the machine's model. `optimal` and `infeasible` are proved."""

    status: Status
    kernel: Kernel = field(repr=False)
    machine: Machine = field(repr=False)
    limits: Limits = field(repr=False)
    mfma_cycles: int
    schedule: Schedule | None = field(default=None, repr=False)
    cycles: Fraction | None = None
    lower_bound: Fraction | None = None
    # TensileLite's own placement under the same clock, for a Subtile kernel that has one.
    baseline_cycles: Fraction | None = None
    # Why the lower bound holds, or why there is no schedule.
    reasons: tuple[str, ...] = ()
    # For `infeasible`: the rules and limits that cannot all hold, by name, and changes that were found to work.
    conflict: Mapping[str, str] = field(default_factory=dict)
    remedies: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # What was filled in for an input that left it open.
    assumptions: tuple[str, ...] = ()
    # False if Ctrl-C or the wall clock ended the search, so that another run may answer differently.
    reproducible: bool = True
    # The proof of infeasibility or of the lower bound, as `verify` reads it.
    certificate: Mapping[str, Any] | None = field(default=None, repr=False)

    @property
    def graph(self) -> "nx.MultiDiGraph[str]":
        """The kernel's dependency graph: a node per instruction, and edges with `rule`, `guard` and `distance`."""
        return Problem(self.kernel, self.machine, self.limits).graph

    def text(self, format: str | None = None, *, part: str = "main", against: str | PathLike[str] | None = None) -> str:
        """What `synth solve` prints with --format, --part and --against. The default is the family's own form."""
        from synth.report.formats import render

        return render(self, format, part, against)

    def __str__(self) -> str:
        from synth.report.summary import summary

        return summary(self)

    def _repr_html_(self) -> str:
        from synth.report.page import embedded

        return embedded(self)

    def record(self) -> dict[str, Any]:
        """What `--format json` prints."""
        figures = {name: getattr(self, name) for name in ("cycles", "lower_bound", "baseline_cycles")}
        record = {
            "format_version": FORMAT_VERSION,
            "status": self.status,
            **{name: None if value is None else json_cycles(value) for name, value in figures.items()},
            "mfma_cycles": self.mfma_cycles,
            "efficiency": float(self.mfma_cycles / self.cycles) if self.cycles else None,
            "name": self.kernel.name,
            "family": self.kernel.family,
            "reproducible": self.reproducible,
            "proof": self.certificate["kind"] if self.certificate else None,
            "reasons": list(self.reasons),
            "conflict": dict(self.conflict),
            "remedies": list(self.remedies),
            "warnings": list(self.warnings),
            "assumptions": list(self.assumptions),
            "schedule": schedule_record(self.schedule) if self.schedule else None,
        }
        if self.schedule:
            record |= family_of(self.kernel).result_fields(self.schedule)
        problem = {"limits": self.limits.model_dump(mode="json"), "machine": self.machine.model_dump(mode="json")}
        return record | {"problem": kernel_record(self.kernel) | problem}

    @classmethod
    def from_record(cls, record: Any) -> "Result":
        """Reads `record()` back. The certificate is a file of its own, and is not part of it."""
        if not isinstance(record, Mapping) or record.get("format_version") != FORMAT_VERSION or "status" not in record:
            raise InputError(f"this is no result of format_version {FORMAT_VERSION}: make one with `--format json`")
        stored = validated(_Stored, record, "result")
        cycles, lower_bound, baseline_cycles = (
            None if value is None else exact_cycles(value)
            for value in (stored.cycles, stored.lower_bound, stored.baseline_cycles)
        )
        return cls(
            status=stored.status,
            kernel=kernel_from_record(record["problem"]),
            machine=stored.problem.machine,
            limits=stored.problem.limits,
            mfma_cycles=stored.mfma_cycles,
            schedule=schedule_from_record(stored.schedule) if stored.schedule else None,
            cycles=cycles,
            lower_bound=lower_bound,
            baseline_cycles=baseline_cycles,
            reasons=stored.reasons,
            conflict=stored.conflict,
            remedies=stored.remedies,
            warnings=stored.warnings,
            assumptions=stored.assumptions,
            reproducible=stored.reproducible,
        )


class _StoredProblem(BaseModel):
    limits: Limits
    machine: Machine


class _Stored(BaseModel, allow_inf_nan=False):
    status: Status
    cycles: float | None
    lower_bound: float | None
    baseline_cycles: float | None = None
    mfma_cycles: int
    reproducible: bool = True
    reasons: tuple[str, ...] = ()
    conflict: dict[str, str] = {}
    remedies: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    schedule: dict[str, Any] | None
    problem: _StoredProblem
