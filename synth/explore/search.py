"""Finds a tile's best configuration: bound every candidate, then solve those that can still win."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from math import prod

from synth.checker.waves import busiest_pipe, shared_cycles
from synth.errors import InputError
from synth.explore.candidates import Candidate, Outcome, SearchResult
from synth.explore.space import variants
from synth.families import Kernel, Schedule, bodies, problem_of
from synth.families.choices import Choices
from synth.families.tiled import tiled_family_of
from synth.inputs.options import parse_wave_group
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.occupancy import MOST_WAVES, SIMDS, Occupancy, occupancy
from synth.proof.argument import sentences
from synth.proof.arithmetic import lower_bound, strongest_arguments
from synth.proof.premises import stated
from synth.report.summary import number
from synth.result import Result
from synth.solving.requests import machine_for
from synth.solving.solve import solve_problem

_TIES = (
    "TensileLite cannot build it",
    "it relies more on other workgroups",
    "it needs more LDS",
    "it needs more VGPRs",
    "it is a less usual choice",
)


@dataclass
class _Entry:
    kernel: Kernel
    machine: Machine
    candidate: Candidate
    occupancy: Occupancy
    # What decides between equal cycles per K. It is known before solving, so pruning can apply it too.
    tie_break: tuple[int, ...]
    # Why it may not get built. Such a candidate wins only where all are so.
    doubt: str | None
    result: Result | None = None

    @property
    def per_k(self) -> Fraction:
        return self.candidate.shared_per_k or Fraction(0)

    @property
    def rank(self) -> tuple[bool, Fraction, tuple[int, ...]]:
        """Lower is better."""
        return bool(self.doubt), self.per_k, self.tie_break

    def solve(self, seconds: float) -> Result:
        self.result = solve_problem(problem_of(self.kernel, self.machine, Limits()), seconds)
        return self.result

    def time(self, schedule: Schedule, cycles: Fraction | None) -> None:
        shared, groups = cycles, self.candidate.workgroups
        if groups > 1:
            paths = bodies(schedule, self.machine)
            shared = max(shared_cycles(body, self.machine, self.occupancy) for body in paths) / groups
        self.candidate = replace(self.candidate, cycles=cycles, shared_cycles=shared)

    def settle(self, outcome: Outcome, reason: str) -> None:
        self.candidate = replace(self.candidate, outcome=outcome, reason=reason)


def search_tile(
    tile: tuple[int, ...],
    choices: Choices,
    seconds: float,
    *,
    beyond_tensile: bool = False,
    prune: bool = True,
    most_waves: int | None = None,
    on_solving: Callable[[Candidate], object] = lambda _: None,
) -> SearchResult:
    """`seconds` is each candidate's time limit. Pruning never changes the winner."""
    kernels, refused = variants(tile, choices, beyond_tensile)
    if not kernels:
        raise InputError(refused[0].reason)
    entries = [
        _bounded(kernel, machine_for(kernel, choices.machine), position, beyond_tensile, most_waves or MOST_WAVES)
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


def _bounded(kernel: Kernel, machine: Machine, position: int, beyond_tensile: bool, most_waves: int) -> _Entry:
    problem, kernels = problem_of(kernel, machine, Limits()), tiled_family_of(kernel).kernels
    arguments = strongest_arguments(problem, frozenset(stated(problem)))
    bound, vgprs, lds_bytes = lower_bound(arguments), kernels.vgprs(kernel, machine), problem.cases[0].lds_bytes.total
    obstacle = bound and kernels.obstacle(kernel, machine)
    candidate = Candidate(kernels.configuration(kernel), Outcome.UNDECIDED, "", None, bound, vgprs, lds_bytes)
    sharing, workgroups = _sharing(candidate, machine, most_waves)
    # By how many tenths it slows down without the other workgroups.
    reliance = 0
    if bound:
        busy = min(busiest_pipe([atom.cost for atom in case.atoms]) for case in problem.cases)
        shared_bound = max(bound, Fraction(busy * sharing.waves)) / workgroups if workgroups > 1 else bound
        candidate = replace(candidate, workgroups=workgroups, shared_bound=shared_bound)
        reliance = int(10 * (bound / shared_bound - 1))
    doubt = kernels.doubt(kernel, machine)
    tie_break = bool(obstacle or doubt), reliance, lds_bytes, vgprs, position
    entry = _Entry(kernel, machine, candidate, sharing, tie_break, None if beyond_tensile else doubt)
    if bound is None:
        entry.candidate = replace(candidate, exceeds=arguments[0].subject or None)
        entry.settle(Outcome.IMPOSSIBLE, "; ".join(sentences(arguments, None)))
    elif obstacle and not beyond_tensile:
        entry.settle(Outcome.EXCLUDED, obstacle)
    else:
        entry.settle(Outcome.UNDECIDED, "the search was cut short before its turn")
    return entry


def _sharing(candidate: Candidate, machine: Machine, most_waves: int) -> tuple[Occupancy, int]:
    """The waves on a SIMD, and the workgroups on a compute unit, that its registers and LDS leave room for."""
    tile = candidate.configuration
    waves = prod(parse_wave_group(tile.wave_group or ""))
    accumulators = min(tile.macro_tile_0 * tile.macro_tile_1 // (waves * machine.wave_size), machine.registers.agprs)
    room = occupancy(machine, waves, (candidate.vgprs or 0) + accumulators, candidate.lds_bytes or 0)
    groups = min(room.workgroups, most_waves)
    return room._replace(workgroups=groups), groups * SIMDS // min(waves, SIMDS) if groups > 1 else 1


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
            entry.time(result.schedule, result.cycles)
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
    return next(text for text, a, b in zip(_TIES, loser.tie_break, winner.tie_break, strict=True) if a != b)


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
