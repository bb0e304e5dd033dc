"""Finds a tile's best configuration: bound every candidate, then solve those that can still win."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from synth.errors import InputError
from synth.explore.candidates import Candidate, Outcome, SearchResult
from synth.explore.space import variants
from synth.families import Kernel, problem_of
from synth.families.choices import Choices
from synth.families.tiled import tiled_family_of
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.proof.argument import sentences
from synth.proof.arithmetic import lower_bound, strongest_arguments
from synth.proof.premises import stated
from synth.report.summary import number
from synth.result import Result
from synth.solving.requests import machine_for
from synth.solving.solve import solve_problem


@dataclass
class _Entry:
    kernel: Kernel
    machine: Machine
    candidate: Candidate
    # What decides between equal cycles per K. It is known before solving, so pruning can apply it too.
    tie_break: tuple[int, ...]
    # Why it may not get built. Such a candidate wins only where all are so.
    doubt: str | None
    result: Result | None = None

    @property
    def per_k(self) -> Fraction:
        """Before solving, it is the best that solving can give."""
        return self.candidate.cycles_per_k or self.candidate.bound_per_k or Fraction(0)

    @property
    def rank(self) -> tuple[bool, Fraction, tuple[int, ...]]:
        """Lower is better."""
        return bool(self.doubt), self.per_k, self.tie_break

    def solve(self, seconds: float) -> Result:
        self.result = solve_problem(problem_of(self.kernel, self.machine, Limits()), seconds)
        return self.result

    def settle(self, outcome: Outcome, reason: str) -> None:
        self.candidate = replace(self.candidate, outcome=outcome, reason=reason)


def search_tile(
    tile: tuple[int, ...],
    choices: Choices,
    seconds: float,
    *,
    beyond_tensile: bool = False,
    prune: bool = True,
    on_solving: Callable[[Candidate], object] = lambda _: None,
) -> SearchResult:
    """`seconds` is each candidate's time limit. Pruning never changes the winner."""
    kernels, refused = variants(tile, choices, beyond_tensile)
    if not kernels:
        raise InputError(refused[0].reason)
    entries = [
        _bounded(kernel, machine_for(kernel, choices.machine), position, beyond_tensile)
        for position, kernel in enumerate(kernels)
    ]
    contenders = sorted((e for e in entries if e.candidate.outcome is Outcome.UNDECIDED), key=lambda e: e.rank)
    winner, finished = _race(contenders, seconds, prune, on_solving)
    if winner:
        _settle_against(winner, contenders)
    result = (winner and winner.result) or _without_winner(entries, seconds)
    entries.sort(key=lambda entry: (list(Outcome).index(entry.candidate.outcome), entry.rank))
    return SearchResult(
        **vars(replace(result, reproducible=finished and result.reproducible)),
        candidates=(*(entry.candidate for entry in entries), *refused),
    )


def _bounded(kernel: Kernel, machine: Machine, position: int, beyond_tensile: bool) -> _Entry:
    problem, kernels = problem_of(kernel, machine, Limits()), tiled_family_of(kernel).kernels
    arguments = strongest_arguments(problem, frozenset(stated(problem)))
    bound, vgprs, lds_bytes = lower_bound(arguments), kernels.vgprs(kernel, machine), problem.cases[0].lds_bytes.total
    obstacle = bound and kernels.obstacle(kernel, machine)
    candidate = Candidate(kernels.configuration(kernel), Outcome.UNDECIDED, "", None, bound, vgprs, lds_bytes)
    doubt = kernels.doubt(kernel, machine)
    tie_break = bool(obstacle or doubt), lds_bytes, vgprs, position
    entry = _Entry(kernel, machine, candidate, tie_break, None if beyond_tensile else doubt)
    if bound is None:
        entry.candidate = replace(candidate, exceeds=arguments[0].subject or None)
        entry.settle(Outcome.IMPOSSIBLE, "; ".join(sentences(arguments, None)))
    elif obstacle and not beyond_tensile:
        entry.settle(Outcome.EXCLUDED, obstacle)
    else:
        entry.settle(Outcome.UNDECIDED, "the search was cut short before its turn")
    return entry


def _race(
    contenders: list[_Entry], seconds: float, prune: bool, on_solving: Callable[[Candidate], object]
) -> tuple[_Entry | None, bool]:
    """The winner, and whether the search ran to its end. Contenders come in the order of their bounds."""
    best = None
    for entry in contenders:
        if prune and best and entry.rank > best.rank:
            break
        try:
            on_solving(entry.candidate)
            result = entry.solve(seconds)
        except KeyboardInterrupt:
            return best, False
        if result.schedule:
            entry.candidate = replace(entry.candidate, cycles=result.cycles)
            best = entry if best is None or entry.rank < best.rank else best
        elif result.status == "infeasible":
            entry.settle(Outcome.IMPOSSIBLE, "; ".join(result.reasons or result.conflict.values()))
        else:
            entry.settle(Outcome.UNDECIDED, "no schedule was found within the time limit")
        if not result.reproducible:
            return best, False
    return best, True


def _settle_against(winner: _Entry, contenders: list[_Entry]) -> None:
    for entry in contenders:
        margin = float(entry.per_k / winner.per_k - 1)
        if entry is winner:
            entry.settle(Outcome.WINNER, "the fewest cycles per unit of K" + f", but {entry.doubt}" * bool(entry.doubt))
        elif entry.doubt and not winner.doubt:
            entry.settle(Outcome.EXCLUDED, entry.doubt)
        elif entry.candidate.cycles:
            entry.settle(Outcome.LOST, f"{margin:.1%} slower" if margin else f"as fast, but {_tie(entry, winner)}")
        elif entry.result is None and entry.rank > winner.rank:
            above = f"its lower bound of {number(entry.per_k)} per K is {margin:.1%} above the winner's cycles"
            entry.settle(Outcome.PRUNED, above if margin else f"at best as fast, and {_tie(entry, winner)}")


def _tie(loser: _Entry, winner: _Entry) -> str:
    reasons = ("TensileLite cannot build it", "it needs more LDS", "it needs more VGPRs", "it is a less usual choice")
    return next(text for text, a, b in zip(reasons, loser.tie_break, winner.tie_break, strict=True) if a != b)


def _without_winner(entries: list[_Entry], seconds: float) -> Result:
    """`infeasible` only if every candidate is proved to be."""
    first = {entry.candidate.outcome: entry for entry in reversed(entries)}
    if entry := first.get(Outcome.UNDECIDED):
        mfma_cycles = problem_of(entry.kernel, entry.machine, Limits()).cases[0].mfma_cycles
        reason = "no candidate was given a schedule: raise --time-limit"
        return Result("unknown", entry.kernel, entry.machine, Limits(), mfma_cycles, reasons=(reason,))
    if entry := first.get(Outcome.EXCLUDED):
        raise InputError(f"no candidate that fits can take part, since {entry.candidate.reason}: add --beyond-tensile")
    return entries[0].result or entries[0].solve(seconds)
