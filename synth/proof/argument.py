"""An arithmetic argument: some amounts that add up to more than is allowed."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from pydantic import BaseModel, ConfigDict

from synth.checker.verdict import json_cycles
from synth.proof.premises import Premise

Term = tuple[str, int]


class Argument(BaseModel):
    """For cycles, `iterations` periods take at least the sum of `terms`. With none, no period is long enough."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["capacity", "barrier", "total", "window", "circuit", "round"]
    case: str
    # The resource counted, as the name of its premise.
    subject: str = ""
    # What a verifier needs to retrace it: a window's atoms, or a circuit's events with the iterations to the next.
    witness: tuple[tuple[str, int], ...] = ()
    terms: tuple[Term, ...]
    iterations: int = 0
    # For a capacity or the barriers: the most that is allowed.
    allowed: int = 0
    premises: tuple[str, ...]

    @property
    def total(self) -> int:
        return sum(amount for _, amount in self.terms)

    @property
    def bound(self) -> Fraction | None:
        """The fewest cycles per iteration, or None if it rules out every schedule."""
        return Fraction(self.total, self.iterations) if self.iterations else None

    def sentence(self, budget: Fraction | None = None) -> str:
        if self.kind == "barrier":
            return f"{self.terms[0][0]}, and you allowed {self.allowed or 'none'}"
        if self.kind == "capacity":
            unit = "bytes of LDS" if self.subject == Premise.LDS_SIZE else "VGPRs"
            limit = "you allowed" if self.subject == Premise.MAX_VGPRS else "the machine has"
            parts = self._parts if self.terms[1:] else self.terms[0][0]
            return f"the kernel needs {self.total:,} {unit}, and {limit} {self.allowed:,}: {parts}"
        if self.bound is None:
            return "no order is possible: " + "; ".join(label for label, _ in self.terms)
        allowed = "" if budget is None else f", and you allowed {json_cycles(budget):,}"
        if len(self.terms) == self.iterations == 1:
            return f"{self.terms[0][0]} need {self.total:,} cycles{allowed}"
        span = f", since {self.iterations} of them take {self.total:,}" if self.iterations > 1 else ""
        return f"an iteration needs {round(json_cycles(self.bound), 2):,} cycles{allowed}{span}: {self._parts}"

    @property
    def _parts(self) -> str:
        signed = (f"{'+' if amount > 0 else '-'} {abs(amount):,} ({label})" for label, amount in self.terms if amount)
        return " ".join(signed).removeprefix("+ ")


def sentences(arguments: Sequence[Argument], budget: Fraction | None) -> list[str]:
    """One per case, or a single one where the cases agree."""
    return by_case([argument.case for argument in arguments], [[argument.sentence(budget)] for argument in arguments])


def by_case(cases: Sequence[str], lines: Sequence[list[str]]) -> list[str]:
    """What all cases share is said once."""
    told = [
        line if all(line in other for other in lines) else f"with {case}: {line}"
        for case, own in zip(cases, lines, strict=True)
        for line in own
    ]
    return list(dict.fromkeys(reversed(told)))[::-1]
