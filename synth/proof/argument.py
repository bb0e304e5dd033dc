"""An arithmetic argument: some amounts that add up to more than is allowed."""

from fractions import Fraction
from typing import Literal

from pydantic import BaseModel, ConfigDict

from synth.checker.verdict import json_cycles


class Argument(BaseModel):
    """For cycles, `iterations` periods take at least the sum of `terms`. With none, no period is long enough."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["capacity", "barrier", "total", "window", "circuit"]
    case: str
    # The resource counted, as the name of its premise.
    subject: str = ""
    # What a verifier needs to retrace it: a window's atoms, or a circuit's events with the iterations to the next.
    witness: tuple[tuple[str, int], ...] = ()
    terms: tuple[tuple[str, int], ...]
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
        parts = " + ".join(f"{amount:,} ({label})" for label, amount in self.terms if amount)
        if self.kind == "barrier":
            return f"{self.terms[0][0]} needs a barrier, and you allowed none"
        if self.kind == "capacity":
            unit = "bytes of LDS" if self.subject == "lds-size" else "VGPRs"
            return f"{parts} = {self.total:,} {unit}, and the limit is {self.allowed:,}"
        if self.bound is None:
            ends = dict.fromkeys(name for name, _ in self.witness if not name.endswith(" served"))
            path = [*ends][:2] + ["..."] * (len(ends) > 4) + [*ends][2:][-2:]
            return f"{' -> '.join(path)} -> {path[0]}: each must come before the next, which is a circle"
        text = f"{parts} = {self.total:,} cycles"
        if len(self.terms) == 1:
            text = f"{self.terms[0][0]} need {self.total:,} cycles"
        if self.iterations > 1:
            text += f" within {self.iterations} iterations, or {json_cycles(self.bound):,} for each"
        return text if budget is None else f"{text}, and you allowed {json_cycles(budget):,}"
