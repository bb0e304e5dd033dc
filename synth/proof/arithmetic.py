"""Finds arguments by counting, and retraces the ones that a certificate holds.

Each `_kind` function computes an argument from its witness alone; finding one is a search for the best witness.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, groupby
from typing import NamedTuple

from synth.loop.circuits import Arc, critical_circuit
from synth.loop.graph import Guard, Loop
from synth.loop.instruction import MATRIX_UNITS, SCALAR_UNITS, Unit
from synth.problem import Problem
from synth.proof.argument import Argument
from synth.proof.necessities import Necessities, Reason
from synth.proof.premises import PIPES, Premise, Premises, of_rule

_RESOURCES = (Premise.MATRIX_PIPE, Premise.LOAD_PIPE, Premise.LDS_PIPE, Premise.ISSUE_PORT)
_NOUNS = {Unit.MFMA: "MFMAs", Unit.PACK_MFMA: "4x4 MFMAs", Unit.READ: "LDS reads", Unit.LOAD: "loads"}


class _Reach(NamedTuple):
    """A longest path's cycles and the premises along it."""

    cycles: int
    premises: Premises


class Arithmetic:
    def __init__(self, problem: Problem, loop: Loop, premises: Premises) -> None:
        self.problem, self.loop, self.premises = problem, loop, premises
        self.facts = Necessities(loop, problem.machine, premises)

    def strongest(self) -> Argument:
        """One that rules out every schedule if there is one, or else the best bound; the simplest among equals."""
        if impossible := next(self._impossibilities(), None):
            return impossible
        arguments = [self._total(resource) for resource in _RESOURCES if resource in self.premises]
        arguments += self._best_windows()
        arguments.append(self._circuit(critical_circuit(self.facts.size, self.facts.arcs, self.facts.branch)))
        return max(arguments, key=lambda argument: float("inf") if argument.bound is None else argument.bound)

    def retrace(self, argument: Argument) -> Argument | None:
        """The argument with the same witness as this Loop gives it, or None if the witness is not one."""
        if argument.kind in ("capacity", "barrier"):
            return next((found for found in self._impossibilities() if found.subject == argument.subject), None)
        events = {self.facts.name(event): event for event in range(self.facts.size)}
        if any(name not in events for name, _ in argument.witness):
            return None
        steps = [(events[name], laps) for name, laps in argument.witness]
        if argument.kind == "circuit":
            arcs = {arc[:2] + arc[3:4]: arc for arc in sorted(self.facts.arcs, key=lambda arc: arc[2])}
            keys = [
                (event, after, laps) for (event, laps), (after, _) in zip(steps, steps[1:] + steps[:1], strict=True)
            ]
            return self._circuit([arcs[key] for key in keys]) if keys and all(key in arcs for key in keys) else None
        if argument.subject not in _RESOURCES or argument.subject not in self.premises:
            return None
        resource = Premise(argument.subject)
        if argument.kind == "total":
            return self._total(resource)
        members, heads = list(dict.fromkeys(event for event, _ in steps)), self._heads(argument.iterations)
        tails = self._tails()
        if members and set(members) <= heads.keys() & self._releases(resource, tails).keys():
            return self._window(resource, members, argument.iterations, heads, tails)
        return None

    def _argument(self, premises: Premises, **fields: object) -> Argument:
        return Argument.model_validate(fields | {"case": self.loop.case, "premises": sorted(map(str, premises))})

    def _impossibilities(self) -> Iterator[Argument]:
        loop, machine, limits = self.loop, self.problem.machine, self.problem.limits
        for limit, need, demand, allowed in (
            (Premise.LDS_SIZE, Premise.LDS_DEMAND, loop.lds_bytes, machine.lds.bytes),
            (Premise.VGPR_FILE, Premise.VGPR_DEMAND, loop.vgprs, machine.registers.vgprs),
            (Premise.MAX_VGPRS, Premise.VGPR_DEMAND, loop.vgprs, limits.max_vgprs or 0),
        ):
            doubt = loop.vgpr_doubt if limit is Premise.VGPR_FILE else 0
            if {limit, need} <= self.premises and demand.total > allowed + doubt:
                fields = {"kind": "capacity", "subject": limit.value, "terms": demand.terms, "allowed": allowed}
                yield self._argument(frozenset({limit, need}), **fields)
        if Premise.MAX_BARRIERS in self.premises and limits.max_barriers == 0 and (rule := self._barrier_rule()):
            premises = frozenset({Premise.MAX_BARRIERS, rule[0]})
            yield self._argument(premises, kind="barrier", subject=Premise.MAX_BARRIERS.value, terms=((rule[1], 1),))

    def _barrier_rule(self) -> tuple[str, str] | None:
        rules = (edge.rule for edge in self.facts.edges if edge.guard is Guard.WAIT_BARRIER)
        return next(((of_rule(rule), str(rule)) for rule in rules), None)

    def _occupancy(self, resource: Premise) -> dict[int, int]:
        """For how long each atom holds a resource. The issue port here is its part that takes more than scalars."""
        atoms, machine = self.loop.atoms, self.problem.machine
        if resource is Premise.ISSUE_PORT:
            hold = machine.issue.slot + machine.matrix.scalar_only
            costs = {atom: atoms[atom].cost for atom in self.facts.atoms if atoms[atom].cost.unit not in SCALAR_UNITS}
            return {atom: max(cost.issue, hold if cost.unit in MATRIX_UNITS else 0) for atom, cost in costs.items()}
        units = (
            MATRIX_UNITS if resource is Premise.MATRIX_PIPE else [u for u, pipe in PIPES.items() if pipe is resource]
        )
        return {atom: atoms[atom].cost.service for atom in self.facts.on_unit(*units)}

    def _work(self, resource: Premise, members: Sequence[int]) -> list[tuple[str, int]]:
        occupancy, atoms = self._occupancy(resource), self.loop.atoms
        kinds = Counter((_NOUNS.get(atoms[atom].cost.unit, "vector instructions"), occupancy[atom]) for atom in members)
        verb = "issue " if resource is Premise.ISSUE_PORT else ""
        terms = [(f"{count} {noun} of {each} {verb}cycles each", count * each) for (noun, each), count in kinds.items()]
        if resource is Premise.MATRIX_PIPE and len({atoms[atom].cost.unit for atom in members}) > 1:
            terms.append(("a change of MFMA shape", self.problem.machine.matrix.shape_change))
        return terms

    def _total(self, resource: Premise) -> Argument:
        """A resource's work in one iteration."""
        terms, premises = self._work(resource, list(self._occupancy(resource))), {resource.value}
        if resource is Premise.ISSUE_PORT:
            # A scalar instruction can hide only in the slot after an MFMA.
            machine, hidden = self.problem.machine, self.problem.machine.matrix.scalar_only
            terms.append(("the loop branch", max(0, self.loop.atoms[-1].cost.issue - hidden)))
            if rule := self._barrier_rule():
                terms.append(("a barrier", max(0, machine.issue.barrier - hidden)))
                premises.add(rule[0])
            opening = self._heads(1).get(self.facts.on_unit(Unit.MFMA)[0])
            if self.loop.opens_with_wait and opening and opening.cycles:
                terms.append(("the wait for the first operands", min(opening.cycles, machine.issue.slot)))
                premises |= opening.premises
        return self._argument(frozenset(premises), kind="total", subject=resource.value, terms=terms, iterations=1)

    def _heads(self, iterations: int) -> dict[int, _Reach]:
        """The least time to each event from the top of the body that lies `iterations` - 1 before its own."""
        branch = self.facts.branch
        heads: dict[int, _Reach] = {}
        for source, target, cycles, laps, reason in self.facts.arcs:
            origin = heads.get(source) if laps == 0 else None
            if source == branch and 0 < laps <= iterations:
                origin = _Reach(-self.loop.atoms[branch].cost.issue, frozenset())
            if origin and target != branch and (target not in heads or origin.cycles + cycles > heads[target].cycles):
                heads[target] = _Reach(origin.cycles + cycles, origin.premises | reason.premises)
        return heads

    def _tails(self) -> dict[int, _Reach]:
        """The least time from each event to the end of its own iteration."""
        tails = {self.facts.branch: _Reach(self.loop.atoms[-1].cost.issue, frozenset())}
        within = [arc for arc in reversed(self.facts.arcs) if arc[3] == 0]
        for source, target, cycles, _, reason in sorted(within, key=lambda arc: arc[1] != self.facts.branch):
            if (end := tails.get(target)) and (source not in tails or end.cycles + cycles > tails[source].cycles):
                tails[source] = _Reach(end.cycles + cycles, end.premises | reason.premises)
        return tails

    def _releases(self, resource: Premise, tails: dict[int, _Reach]) -> dict[int, _Reach]:
        """Each atom's tail from the moment that it lets go of the resource.

        An access may be served after its iteration has ended, so it has a tail only if that iteration awaits it.
        """
        occupancy = self._occupancy(resource)
        if resource in PIPES.values():
            return {atom: tails[self.facts.served(atom)] for atom in occupancy if self.facts.served(atom) in tails}
        return {atom: _Reach(tails[atom].cycles - held, tails[atom].premises) for atom, held in occupancy.items()}

    def _best_windows(self) -> Iterator[Argument]:
        tails = self._tails()
        for iterations in range(1, 2 + max(atom.max_lead for atom in self.loop.atoms)):
            heads = self._heads(iterations)
            for resource in (resource for resource in _RESOURCES if resource in self.premises):
                occupancy, releases = self._occupancy(resource), self._releases(resource, tails)
                atoms = sorted((atom for atom in releases if atom in heads), key=lambda atom: -releases[atom].cycles)
                starts = sorted({heads[atom].cycles for atom in atoms})
                best: tuple[int, list[int]] = (0, [])
                # A sample of the heads keeps this linear; any subset gives a true bound.
                for start in starts[:: max(1, len(starts) // 12)]:
                    later = [atom for atom in atoms if heads[atom].cycles >= start]
                    work = accumulate(occupancy[atom] for atom in later)
                    length, count = max(
                        (w + releases[a].cycles, n) for n, (a, w) in enumerate(zip(later, work, strict=True), 1)
                    )
                    best = max(best, (start + length, later[:count]), key=lambda window: window[0])
                if best[1]:
                    yield self._window(resource, sorted(best[1]), iterations, heads, tails)

    def _window(
        self, resource: Premise, members: list[int], iterations: int, heads: dict[int, _Reach], tails: dict[int, _Reach]
    ) -> Argument:
        """Work that can neither start before its earliest head nor end after its shortest tail."""
        releases = self._releases(resource, tails)
        before, after = min(heads[a].cycles for a in members), min(releases[a].cycles for a in members)
        premises = {resource.value}.union(*(reach[atom].premises for atom in members for reach in (heads, releases)))
        return self._argument(
            frozenset(premises),
            kind="window",
            subject=resource.value,
            witness=[(self.facts.name(atom), 0) for atom in members],
            terms=[
                ("before the first can start", before),
                *self._work(resource, members),
                ("after the last, to the end of the loop branch", after),
            ],
            iterations=iterations,
        )

    def _circuit(self, arcs: Sequence[Arc[Reason]]) -> Argument:
        """A chain of dependences that returns to its start some iterations later."""
        return self._argument(
            frozenset().union(*(arc[4].premises for arc in arcs)),
            kind="circuit",
            witness=[(self.facts.name(arc[0]), arc[3]) for arc in arcs],
            terms=[(text, sum(arc[2] for arc in run)) for text, run in groupby(arcs, key=lambda arc: arc[4].text)],
            iterations=sum(arc[3] for arc in arcs),
        )


def strongest_arguments(problem: Problem, premises: Premises) -> list[Argument]:
    """One for each of the problem's cases."""
    return [Arithmetic(problem, loop, premises).strongest() for loop in problem.cases]


def lower_bound(arguments: Sequence[Argument]) -> Fraction | None:
    """The bound that holds whichever case a schedule falls in; None if every case is impossible."""
    return min((argument.bound for argument in arguments if argument.bound is not None), default=None)


def refutes(argument: Argument, problem: Problem, premises: Premises) -> bool:
    budget = problem.limits.cycle_budget if Premise.MAX_CYCLES in premises else None
    return argument.bound is None or (budget is not None and argument.bound > budget)
