"""What `solve` and `repair` answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Any

from pydantic import BaseModel, Field

from synth.errors import InputError, validated
from synth.families import (
    kernel_from_record,
    schedule_from_record,
)
from synth.families.answer import FORMAT_VERSION, Answer, Status
from synth.loop.limits import Limits, exact_cycles
from synth.loop.machine import Machine
from synth.report.page import embedded
from synth.report.render import render
from synth.report.summary import summary


@dataclass(frozen=True)
class Result(Answer):
    """Cycles are shader cycles per iteration in the machine's model. `optimal` and `infeasible` are proved."""

    def text(self, format: str | None = None, *, part: str = "main", against: str | PathLike[str] | None = None) -> str:
        """What `synth solve` prints with --format, --part and --against. The default is the family's own form."""
        return render(self, format, part, against)

    def __str__(self) -> str:
        return summary(self)

    def _repr_html_(self) -> str:
        return embedded(self)

    @classmethod
    def from_record(cls, record: Any) -> "Result":
        """Reads `record()` back. The certificate is a file of its own, and is not part of it."""
        if not isinstance(record, Mapping) or record.get("format_version") != FORMAT_VERSION or "status" not in record:
            raise InputError(f"this is no result of format_version {FORMAT_VERSION}: make one with `--format json`")
        stored = validated(_Stored, record, "result")
        cycles, lower_bound, baseline_cycles, given_cycles = (
            None if value is None else exact_cycles(value)
            for value in (stored.cycles, stored.lower_bound, stored.baseline_cycles, stored.given_cycles)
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
            given_cycles=given_cycles,
            corners={name: exact_cycles(value) for name, value in stored.corners.items()},
            rival_corners={name: exact_cycles(value) for name, value in stored.rival_corners.items()},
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
    given_cycles: float | None = None
    corners: dict[str, float] = {}
    rival_corners: dict[str, Annotated[float, Field(gt=0)]] = {}
    mfma_cycles: int
    reproducible: bool = True
    reasons: tuple[str, ...] = ()
    conflict: dict[str, str] = {}
    remedies: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    schedule: dict[str, Any] | None
    problem: _StoredProblem
