"""What a search answers: the winner's result, and what became of every candidate."""

from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import Any

from synth.checker.verdict import json_cycles
from synth.families.choices import Configuration
from synth.result import Result

# Seconds for each candidate. Bounds leave some twenty to solve.
SEARCH_TIME_LIMIT = 1.5
_FIGURES = ("cycles", "lower_bound", "cycles_per_k", "bound_per_k", "shared_per_k")


class Outcome(StrEnum):
    WINNER = "winner"
    LOST = "lost"  # solved, and no better
    PRUNED = "pruned"  # its lower bound cannot beat the winner
    UNDECIDED = "undecided"
    EXCLUDED = "excluded"  # TensileLite cannot run it, or may not build it
    IMPOSSIBLE = "impossible"  # proved to have no schedule
    REFUSED = "refused"  # no such kernel exists, or none that we model


@dataclass(frozen=True)
class Candidate:
    configuration: Configuration
    outcome: Outcome
    reason: str = ""
    cycles: Fraction | None = None
    lower_bound: Fraction | None = None
    vgprs: int | None = None
    lds_bytes: int | None = None
    # For an impossible one, the limit that it exceeds, by the name that `Result.conflict` uses.
    exceeds: str | None = None
    # How many fit a compute unit at once, and its cycles for each one's iteration if they do, with a bound on those.
    workgroups: int = 1
    shared_cycles: Fraction | None = None
    shared_bound: Fraction | None = None

    @property
    def cycles_per_k(self) -> Fraction | None:
        return self._per_k(self.cycles)

    @property
    def bound_per_k(self) -> Fraction | None:
        return self._per_k(self.lower_bound)

    @property
    def shared_per_k(self) -> Fraction | None:
        """What a search ranks by. Until the candidate is solved, it is the best that solving can give."""
        return self._per_k(self.shared_cycles or self.shared_bound)

    def _per_k(self, cycles: Fraction | None) -> Fraction | None:
        return cycles and cycles / (self.configuration.depth_u or 1)

    def record(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in _FIGURES}
        return {
            **self.configuration._asdict(),
            "outcome": self.outcome.value,
            "reason": self.reason,
            "exceeds": self.exceeds,
            **{name: value and json_cycles(value) for name, value in figures.items()},
            "vgprs": self.vgprs,
            "lds_bytes": self.lds_bytes,
            "workgroups": self.workgroups,
        }


@dataclass(frozen=True)
class SearchResult(Result):
    """The winner's Result, whose status and bound speak of its own kernel, with all candidates, the best first."""

    candidates: tuple[Candidate, ...] = field(default=(), repr=False)

    @property
    def trade_off(self) -> list[Candidate]:
        """The candidates that none matches in cycles per K, VGPRs and LDS at once. A pruned one counts by its bound."""
        costs = [
            ((one.shared_per_k or 0, one.vgprs or 0, one.lds_bytes or 0), one)
            for one in self.candidates
            if one.outcome in (Outcome.WINNER, Outcome.LOST, Outcome.PRUNED)
        ]
        front: dict[tuple[Fraction | int, int, int], Candidate] = {}
        for cost, one in sorted(costs, key=lambda pair: (pair[1].outcome is not Outcome.WINNER, pair[0])):
            if not any(vgprs <= cost[1] and lds <= cost[2] for _, vgprs, lds in front):
                front[cost] = one
        return list(front.values())

    def record(self) -> dict[str, Any]:
        front = self.trade_off
        return super().record() | {
            "candidates": [one.record() | {"on_trade_off": one in front} for one in self.candidates]
        }
