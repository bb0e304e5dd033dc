"""The fields of a Result, and their JSON form. Reports work on these; a Result adds the ways to print itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

from synth.checker.verdict import json_cycles
from synth.families import (
    Kernel,
    Schedule,
    exporter_of,
    kernel_record,
    problem_of,
    schedule_record,
)
from synth.loop.limits import Limits
from synth.loop.machine import Machine

if TYPE_CHECKING:
    import networkx as nx

FORMAT_VERSION = 1

Status = Literal["optimal", "feasible", "infeasible", "unknown"]


@dataclass(frozen=True)
class Answer:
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
    # The cycles of the schedule that the search was to start from.
    given_cycles: Fraction | None = None
    # The cycles at each corner of the machine, and those of the given schedule or else of the baseline.
    corners: Mapping[str, Fraction] = field(default_factory=dict)
    rival_corners: Mapping[str, Fraction] = field(default_factory=dict)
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
        return problem_of(self.kernel, self.machine, self.limits).cases[0].named_graph()

    def record(self) -> dict[str, Any]:
        """What `--format json` prints."""
        figures = {name: getattr(self, name) for name in ("cycles", "lower_bound", "baseline_cycles", "given_cycles")}
        record = {
            "format_version": FORMAT_VERSION,
            "status": self.status,
            **{name: None if value is None else json_cycles(value) for name, value in figures.items()},
            "corners": {name: json_cycles(cycles) for name, cycles in self.corners.items()},
            "rival_corners": {name: json_cycles(cycles) for name, cycles in self.rival_corners.items()},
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
            record |= exporter_of(self.kernel).result_fields(self.schedule)
        problem = {"limits": self.limits.model_dump(mode="json"), "machine": self.machine.model_dump(mode="json")}
        return record | {"problem": kernel_record(self.kernel) | problem}
