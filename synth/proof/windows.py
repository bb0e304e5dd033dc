"""Bounds from work on one resource that can neither start early nor end late."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from synth.proof.argument import Argument
from synth.proof.delays import Delays
from synth.proof.premises import PIPES, Premise, Premises
from synth.proof.resources import RESOURCES, occupancy, work

# Trying a sample of the possible starts keeps the search linear. Every choice gives a true bound.
_STARTS_TRIED = 12


class _Reach(NamedTuple):
    """A least time, and the premises that it rests on."""

    cycles: int
    premises: Premises


class Windows:
    def __init__(self, facts: Delays) -> None:
        self.facts = facts
        self.resources = [resource for resource in RESOURCES if resource in facts.premises]
        self.longest_span = 1 + max(atom.max_lead for atom in facts.loop.atoms)

    def best(self) -> Iterator[Argument]:
        """The fullest window of each resource, for each number of iterations that one can span."""
        for iterations in range(1, self.longest_span + 1):
            heads = self._heads(iterations)
            for resource in self.resources:
                if members := self._fullest(resource, heads):
                    yield self._argument(resource, members, iterations, heads)

    def over(self, resource: Premise, members: Sequence[int], iterations: int) -> Argument | None:
        """The window of these atoms, or None if they do not make one."""
        heads = self._heads(iterations)
        if not members or not set(members) <= heads.keys() & self._releases(resource).keys():
            return None
        return self._argument(resource, sorted(set(members)), iterations, heads)

    def _heads(self, iterations: int) -> dict[int, _Reach]:
        """The least time to each event from the top of the body that lies `iterations` - 1 before its own."""
        branch = self.facts.branch
        top = _Reach(-self.facts.loop.atoms[branch].cost.issue, frozenset())
        heads: dict[int, _Reach] = {}
        for source, target, cycles, laps, reason in self.facts.arcs:
            if laps and (source != branch or laps > iterations):
                continue
            origin = top if laps else heads.get(source)
            if origin and target != branch and (target not in heads or origin.cycles + cycles > heads[target].cycles):
                heads[target] = _Reach(origin.cycles + cycles, origin.premises | reason.premises)
        return heads

    @cached_property
    def _tails(self) -> dict[int, _Reach]:
        """The least time from each event to the end of its own iteration."""
        branch = self.facts.branch
        tails = {branch: _Reach(self.facts.loop.atoms[branch].cost.issue, frozenset())}
        within = [arc for arc in reversed(self.facts.arcs) if arc[3] == 0]
        for source, target, cycles, _, reason in sorted(within, key=lambda arc: arc[1] != branch):
            if (end := tails.get(target)) and (source not in tails or end.cycles + cycles > tails[source].cycles):
                tails[source] = _Reach(end.cycles + cycles, end.premises | reason.premises)
        return tails

    def _releases(self, resource: Premise) -> dict[int, _Reach]:
        """Each atom's tail from the moment that it lets go of the resource.

        An access may be served after its iteration has ended, so it has a tail only if that iteration awaits it.
        """
        held, tails, served = occupancy(self.facts, resource), self._tails, self.facts.served
        if resource in PIPES.values():
            return {atom: tails[served(atom)] for atom in held if served(atom) in tails}
        return {atom: _Reach(tails[atom].cycles - cycles, tails[atom].premises) for atom, cycles in held.items()}

    def _fullest(self, resource: Premise, heads: dict[int, _Reach]) -> list[int]:
        held, releases = occupancy(self.facts, resource), self._releases(resource)
        atoms = sorted((atom for atom in releases if atom in heads), key=lambda atom: -releases[atom].cycles)
        starts = sorted({heads[atom].cycles for atom in atoms})
        longest, members = 0, []
        for start in starts[:: max(1, len(starts) // _STARTS_TRIED)]:
            later = [atom for atom in atoms if heads[atom].cycles >= start]
            busy = accumulate(held[atom] for atom in later)
            lengths = [start + cycles + releases[atom].cycles for atom, cycles in zip(later, busy, strict=True)]
            # Among equals the largest reads best: all the MFMAs, rather than the first and the path behind it.
            length, count = max((length, count) for count, length in enumerate(lengths, 1))
            if length > longest:
                longest, members = length, later[:count]
        return sorted(members)

    def _argument(self, resource: Premise, members: list[int], iterations: int, heads: dict[int, _Reach]) -> Argument:
        releases, name = self._releases(resource), self.facts.name
        first, last = (min(members, key=lambda atom: reach[atom].cycles) for reach in (heads, releases))
        premises = {resource.value}.union(*(reach[atom].premises for atom in members for reach in (heads, releases)))
        return Argument(
            kind="window",
            case=self.facts.loop.case,
            subject=resource.value,
            witness=tuple((name(atom), 0) for atom in members),
            terms=(
                (f"before {name(first)} can issue", heads[first].cycles),
                *work(self.facts, resource, members),
                (f"after {name(last)}, up to the end of the loop branch", releases[last].cycles),
            ),
            iterations=iterations,
            premises=tuple(sorted(premises)),
        )
