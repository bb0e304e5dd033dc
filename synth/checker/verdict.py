"""What a check of one schedule finds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import Any


class RaceWarning(str):
    """A warning of a possible race: `check` lets it pass, and `solve` never delivers one."""


@dataclass(frozen=True, slots=True)
class Violation:
    """One broken rule. The message names the instructions, the rule and the remedy."""

    kind: str
    message: str
    # The `Instruction.place` of each instruction involved, the offender first.
    places: tuple[str, ...] = ()
    # Where the offender runs, as far as its family has these: the body is "main loop", "NLL" and the like.
    code_path: int | None = None
    body: str | None = None
    slot: int | None = None
    # If one wait allows too much in flight: its place, the counter as its family spells it, and the largest safe count.
    wait: str | None = None
    counter: str | None = None
    safe_count: int | None = None
    # The code path of the second of `places`, if it races from another than the offender's.
    other_code_path: int | None = None

    def as_race_warning(self, when: str) -> RaceWarning:
        """This finding as a warning, where the rule behind it is unconfirmed."""
        return RaceWarning(f"possible race {when} ({self.kind}): {self.message}")


@dataclass(frozen=True, slots=True)
class Verdict:
    """A schedule's violations and warnings, and its cycles per iteration in the model where they can be had."""

    name: str
    violations: tuple[Violation, ...] = ()
    warnings: tuple[str, ...] = ()
    cycles: Fraction | None = None
    mfma_cycles: int | None = None
    # The rules that did not run, in words.
    skipped: tuple[str, ...] = ()
    # False if rules that were asked for could not run.
    decided: bool = True
    # The cycles at each corner of the machine, where those were asked for.
    corners: Mapping[str, Fraction] = field(default_factory=dict, hash=False)
    # What else its family has to tell, as lines for a person and as more keys of the record.
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def valid(self) -> bool:
        return self.decided and not self.violations

    @property
    def race_warnings(self) -> tuple[str, ...]:
        """The warnings of a race on entering or leaving the loop."""
        return tuple(warning for warning in self.warnings if isinstance(warning, RaceWarning))

    @property
    def efficiency(self) -> float | None:
        """The fraction of the cycles in which the matrix pipe is busy."""
        if not self.cycles or self.mfma_cycles is None:
            return None
        return float(self.mfma_cycles / self.cycles)

    def record(self) -> dict[str, Any]:
        """The line that `check --json` prints."""
        return {
            "name": self.name,
            "valid": self.valid,
            "violations": [asdict(each) | {"places": list(each.places)} for each in self.violations],
            "warnings": list(self.warnings),
            "skipped": list(self.skipped),
            "cycles": None if self.cycles is None else json_cycles(self.cycles),
            "efficiency": self.efficiency,
            **({"notes": list(self.notes)} if self.notes else {}),
            **({"corners": {name: json_cycles(one) for name, one in self.corners.items()}} if self.corners else {}),
            **self.details,
        }


def json_cycles(cycles: Fraction) -> int | float:
    return int(cycles) if cycles.denominator == 1 else float(cycles)
