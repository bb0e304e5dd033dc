"""Wait states as edges: inside the body, across its back edge, and to the code before and after it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product

from synth.families.assembly.body import Body
from synth.families.assembly.instructions import instruction
from synth.loop.graph import Edge, Rule
from synth.loop.instruction import SCC, Instruction
from synth.loop.machine import Machine
from synth.loop.wait_states import instruction_set


class Distances:
    """`instructions` has the atoms in an order that is a schedule.

    `later` and `earlier` hold a set of bits per atom: those that the other edges put after it, and before it.
    """

    def __init__(
        self,
        body: Body,
        instructions: Mapping[int, Instruction],
        machine: Machine,
        later: Sequence[int],
        earlier: Sequence[int],
    ) -> None:
        self._body, self._instructions, self._later, self._earlier = body, instructions, later, earlier
        self._isa, self._flow = instruction_set(body.kernel.arch), body.kernel.flow
        self._reach = {atom: self._isa.reach(one) for atom, one in instructions.items()}
        self._turn = {atom: turn for turn, atom in enumerate(instructions)}
        self._farthest = max(rule.states for rule in self._isa.wait_states)
        self._outside = cache(lambda number: instruction(body.kernel.statements[number], machine))

    def edges(self) -> Iterator[Edge]:
        for source, target, distance in sorted({*self._sharing_a_register()}):
            yield from self._edge(source, target, distance, self._states(source, target))
        yield from self._of_classes_alone()
        blocks = self._body.loop.blocks
        for end, following in zip(self._body.block_ends, (*blocks[1:], blocks[0]), strict=True):
            yield from self._on_leaving(end, following.start)
            yield from self._on_entering(end, following.start)

    def _laps(self, source: int, target: int) -> int:
        return int(self._turn[target] <= self._turn[source])

    def _states(self, source: int, target: int) -> int:
        if self._surely_between(source, target, self._laps(source, target)) >= self._reach[source]:
            return 0
        return self._isa.states_between(self._instructions[source], self._instructions[target])

    def _surely_between(self, source: int, target: int, distance: int) -> int:
        after, before = self._later[source], self._earlier[target]
        return after.bit_count() + before.bit_count() if distance else (after & before).bit_count()

    def _edge(self, source: int, target: int, distance: int, states: int) -> Iterator[Edge]:
        if states > self._surely_between(source, target, distance):
            yield Edge(source, target, Rule.WAIT_STATES, distance=distance, required=False, states=states)

    def _sharing_a_register(self) -> Iterator[tuple[int, int, int]]:
        """Each write that lies between two is a wait state, which limits how far to look."""
        touches: dict[str, dict[int, bool]] = defaultdict(dict)
        for atom, one in self._instructions.items():
            for values, writes in ((one.uses, False), (one.writes, True)):
                for value in values:
                    touches[value.register][atom] = writes
        touches.pop(SCC, None)
        for atoms in (list(each.items()) for each in touches.values() if any(each.values())):
            for position, (source, source_writes) in enumerate(atoms):
                left = self._reach[source]
                for target, writes in (*atoms[position + 1 :], *atoms[: position + 1]):
                    if left <= 0:
                        break
                    if writes or source_writes:
                        yield source, target, self._laps(source, target)
                    left -= writes

    def _of_classes_alone(self) -> Iterator[Edge]:
        """Two that need wait states without sharing a register keep their order, so that the distance can be stated."""
        for rule in (rule for rule in self._isa.wait_states if rule.meeting == "always"):
            sources, targets = (
                [atom for atom, one in self._instructions.items() if one.traits & classes]
                for classes in (rule.earlier, rule.later)
            )
            for source, target in product(sources, targets):
                yield from self._edge(source, target, self._laps(source, target), rule.states)
                if self._turn[target] < self._turn[source]:
                    yield Edge(target, source, Rule.WAIT_STATES, required=False)

    def _on_leaving(self, end: int, first: int) -> Iterator[Edge]:
        """An atom keeps its distance from a block's end if what follows on another way than the body's needs it."""
        starts = [after for after in self._flow.after(self._body.numbers[end]) if after != first]
        met = list(self._within_reach(starts, forwards=True))
        for atom, own in self._instructions.items() if met else ():
            if self._surely_between(atom, end, laps := self._laps(atom, end)) < self._reach[atom]:
                needed = max(self._isa.states_between(own, other) - gap for other, gap in met)
                yield from self._edge(atom, end, laps, needed - self._instructions[end].states)

    def _on_entering(self, end: int, first: int) -> Iterator[Edge]:
        """Likewise from the start of the next block, which is statement `first`."""
        starts = [before for before in self._before(first) if before != self._body.numbers[end]]
        met = list(self._within_reach(starts, forwards=False))
        for atom, own in self._instructions.items() if met else ():
            if self._surely_between(end, atom, laps := self._laps(end, atom)) < self._farthest:
                yield from self._edge(
                    end, atom, laps, max(self._isa.states_between(other, own) - gap for other, gap in met)
                )

    def _before(self, number: int) -> list[int]:
        flow = self._flow
        return (
            [flow.blocks[start][-1] for start in flow.predecessors[number]] if number in flow.blocks else [number - 1]
        )

    def _within_reach(self, starts: Iterable[int], *, forwards: bool) -> Iterator[tuple[Instruction, int]]:
        """The instructions along some ways, each with the fewest wait states before it is met.

        Where a way leads back into the body, any atom of that block may be the first that it meets.
        """
        body, nearest = self._body, dict[int, int]()
        steps = self._flow.after if forwards else self._before
        pending = [(start, 0) for start in starts]
        while pending:
            number, gap = pending.pop()
            if gap < nearest.get(number, self._farthest):
                nearest[number] = gap
                block = next((block for block in body.loop.blocks if number in block), None)
                if block is None:
                    met, last = [self._outside(number)], number
                else:
                    met = [self._instructions[body.atom_of[other]] for other in block if other in body.atom_of]
                    last = block[-1] if forwards else block[0]
                yield from ((one, gap) for one in met)
                pending += [(other, gap + sum(one.states for one in met)) for other in steps(last)]
