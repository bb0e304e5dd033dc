"""A function's control flow, and its loops of MFMAs."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, TypeVar

from synth.errors import InputError
from synth.families.assembly.lines import SYMBOL
from synth.families.assembly.listing import Function
from synth.families.assembly.statement import Statement
from synth.loop.instruction import Unit

if TYPE_CHECKING:
    import networkx as nx

State = TypeVar("State")
# How many statements may lie between s_getpc and the s_setpc of a long branch.
_LONG_BRANCH = 16


@dataclass(frozen=True)
class MatrixLoop:
    """A loop of MFMAs that holds no other. Numbers are those of the function's statements."""

    label: str
    # The way round that has the most MFMAs, and then the most statements, as blocks and as statements.
    blocks: tuple[range, ...]
    body: tuple[int, ...]
    # Every statement of the loop. Where it branches within itself, some are not in `body`.
    members: frozenset[int]
    # Those outside it that may run before or after it with no barrier between.
    neighbours: frozenset[int]


class Flow:
    """A block is a run of statements that is entered at its first alone, and branches at its last alone."""

    def __init__(self, function: Function) -> None:
        self.function, self.statements = function, function.statements
        size = len(self.statements)
        # Per branch, the statement that it may go to. One that goes where the function cannot be followed has none.
        self.targets = {
            index: target
            for index, statement in enumerate(self.statements)
            if statement.unit is Unit.BRANCH and (target := self._target(index)) is not None and target < size
        }
        after_branches = (index + 1 for index, one in enumerate(self.statements) if one.unit is Unit.BRANCH)
        starts = sorted({0, size, *self.targets.values(), *after_branches})
        # By their first statement, as are `successors` and `predecessors`.
        self.blocks = {start: range(start, stop) for start, stop in pairwise(starts)}
        self.successors = {start: self.after(block[-1]) for start, block in self.blocks.items()}
        self.predecessors: dict[int, list[int]] = {start: [] for start in self.blocks}
        for start, successors in self.successors.items():
            for successor in successors:
                self.predecessors[successor].append(start)

    def after(self, index: int) -> list[int]:
        """The statements that may run next."""
        goes_on = "always-taken" not in self.statements[index].traits and index + 1 < len(self.statements)
        return sorted({*[index + 1] * goes_on, *([self.targets[index]] if index in self.targets else [])})

    def escapes(self, index: int) -> bool:
        """Whether code that the function does not show may run next."""
        statement = self.statements[index]
        if statement.opcode == "s_endpgm":
            return False
        falls_out = index + 1 == len(self.statements) and "always-taken" not in statement.traits
        return falls_out or (statement.unit is Unit.BRANCH and index not in self.targets)

    def forward(
        self, start: State, through: Callable[[range, State], State], merge: Callable[[State, State], State]
    ) -> dict[int, State]:
        """A dataflow's fixed point: the state before each block. One that nothing leads to has `start`."""
        states: dict[int, State] = {}
        for root in self.blocks:
            if root in states:
                continue
            states[root], pending = start, [root]
            while pending:
                first = heappop(pending)
                state = through(self.blocks[first], states[first])
                for successor in self.successors[first]:
                    merged = merge(states[successor], state) if successor in states else state
                    if successor not in states or merged != states[successor]:
                        states[successor] = merged
                        if successor not in pending:
                            heappush(pending, successor)
        return states

    @cached_property
    def loops(self) -> tuple[MatrixLoop, ...]:
        """In the order of the file."""
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_edges_from((start, other) for start, others in self.successors.items() for other in others)
        return tuple(sorted(self._innermost(graph), key=lambda loop: loop.body[0]))

    def _innermost(self, graph: "nx.DiGraph[int]") -> Iterator[MatrixLoop]:
        import networkx as nx

        for starts in nx.strongly_connected_components(graph):
            inside = graph.subgraph(starts).copy()
            if not inside.number_of_edges() or not any(self._mfmas(start) for start in starts):
                continue
            entries = [start for start in starts if not starts.issuperset(self.predecessors[start])]
            head = entries[0] if len(entries) == 1 else min(starts)
            latches = list(inside.predecessors(head))
            inside.remove_edges_from((latch, head) for latch in latches)
            yield from list(self._innermost(inside)) or [self._loop(inside, head, latches)]

    def _loop(self, inside: "nx.DiGraph[int]", head: int, latches: Sequence[int]) -> MatrixLoop:
        import networkx as nx

        # An inner loop without MFMAs is passed through once, since this order puts its branch back last.
        order = list(nx.dfs_postorder_nodes(inside, head))[::-1]
        best: dict[int, tuple[int, int, tuple[range, ...]]] = {}
        for start in order:
            ways = (best[earlier] for earlier in inside.predecessors(start) if earlier in best)
            mfmas, size, blocks = max(ways, key=lambda way: way[:2], default=(0, 0, ()))
            best[start] = mfmas + self._mfmas(start), size + len(self.blocks[start]), (*blocks, self.blocks[start])
        blocks = max((best[latch] for latch in latches), key=lambda way: way[:2])[2]
        place = self.statements[head].place
        named = {self.statements[index].operand_text(0) for index, target in self.targets.items() if target == head}
        label = next((label for label in place.labels if label in named), (*place.labels, str(place))[0])
        members = frozenset(index for start in inside for index in self.blocks[start])
        neighbours = frozenset((*self._up_to_barriers(members, -1), *self._up_to_barriers(members, 1)))
        return MatrixLoop(label, blocks, tuple(index for block in blocks for index in block), members, neighbours)

    def _up_to_barriers(self, members: frozenset[int], direction: int) -> Iterator[int]:
        """From a loop's exits on, or from its entries back."""
        onward = self.successors if direction > 0 else self.predecessors
        pending = [start for start in self.blocks if start in members]
        seen = set(pending)
        while pending:
            for start in set(onward[pending.pop()]) - seen:
                seen.add(start)
                block = self.blocks[start][::direction]
                yield from (run := list(takewhile(lambda at: self.statements[at].unit is not Unit.BARRIER, block)))
                if len(run) == len(block):
                    pending.append(start)

    def _mfmas(self, start: int) -> int:
        return sum(self.statements[index].unit is Unit.MFMA for index in self.blocks[start])

    def _target(self, index: int) -> int | None:
        statement, labels = self.statements[index], self.function.labels
        if statement.opcode == "s_setpc_b64":
            return _long_target(self.statements[max(index - _LONG_BRANCH, 0) : index], labels)
        if not statement.operands:
            return None
        label = statement.operand_text(0)
        if label not in labels and self.function.is_whole:
            raise InputError(
                f"{statement.place}: {self.function.name[:60]} has no label {label[:60]}: is it cut short?"
            )
        return labels.get(label)


def _long_target(before: Sequence[Statement], labels: dict[str, int]) -> int | None:
    """The label whose distance is added to the program counter."""
    for offset in reversed(range(len(before))):
        if before[offset].opcode == "s_getpc_b64":
            words = (word for statement in before[offset:] for word in re.findall(SYMBOL, statement.text))
            return next((labels[word] for word in words if word in labels), None)
    return None
