"""Runs one wave, and records what is ordered under every merge of each stage's chains."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from synth.checker.program import Advance, Barrier, Compute, Load, Op, Program, Read, Stage, Wait

AnyOp = TypeVar("AnyOp", bound=Op, covariant=True)


@dataclass(frozen=True, slots=True)
class Context:
    """What the events of one run of one chain have in common."""

    code_path: int
    block: str
    iteration: int
    stage_start: int
    chain_start: int


@dataclass(slots=True, eq=False)
class Event(Generic[AnyOp]):
    """One execution of an operation. Times number the events stage by stage, and in a stage chain by chain."""

    op: AnyOp
    context: Context
    time: int
    barriers_passed: int
    # The latest position that it can have in its queue.
    rank: int = 0
    # The first waits that are sure to retire this access or, for a wait, the first barriers sure to follow it.
    # There are several only if they are on parallel chains.
    settled_by: "tuple[Event[Op], ...]" = ()

    def precedes(self, other: "Event[Op]") -> bool:
        """Whether this comes first in every merge."""
        return self.time < other.context.stage_start or other.context.chain_start <= self.time < other.time

    def settled_before(self, other: "Event[Op]") -> "Event[Op] | None":
        """The wait or barrier that settles this before the same wave gets to `other`, if there is one."""
        for event in self.settled_by:
            if event.precedes(other):
                return event
        return None

    def is_fenced_from(self, other: "Event[Op]") -> bool:
        """Whether this access is retired, and a barrier then passed, before any wave gets to `other`."""
        for wait in self.settled_by:
            if self.context.code_path != other.context.code_path:
                if wait.barriers_passed < other.barriers_passed:
                    return True
            elif wait.settled_before(other):
                return True
        return False


@dataclass(slots=True)
class _Queue:
    """An in-order counter: the events not yet settled, oldest first."""

    issued: int = 0
    pending: deque[Event[Op]] = field(default_factory=deque)

    def push(self, event: Event[Op], instructions: int) -> None:
        self.issued += instructions
        event.rank = self.issued
        self.pending.append(event)

    def settle(self, left: int, by: Event[Op]) -> None:
        while self.pending and self.pending[0].rank <= self.issued - left:
            self.pending.popleft().settled_by += (by,)

    def fork(self) -> "_Queue":
        """The queue as one chain sees it: what the other chains issue may all come too late to be counted."""
        return _Queue(self.issued, self.pending.copy())

    def join(self, forks: Sequence["_Queue"]) -> None:
        """End a stage. Any of its chains may have run last, so each is ranked as if it had."""
        total = self.issued + sum(fork.issued - self.issued for fork in forks)
        fresh = []
        for fork in forks:
            own = [event for event in fork.pending if event.rank > self.issued]
            for event in own:
                event.rank += total - fork.issued
            fresh += own
        self.pending = deque(event for event in self.pending if not event.settled_by)
        self.pending.extend(sorted(fresh, key=lambda event: event.rank))
        self.issued = total


class Trace:
    """The events of one code path at one trip count."""

    def __init__(self, program: Program, code_path: int, trips: int) -> None:
        self.loads: list[Event[Load]] = []
        self.reads: list[Event[Read]] = []
        self.computes: list[Event[Compute]] = []
        self.advances: list[Event[Advance]] = []
        self.iterations = 0
        self._program = program
        self._time = 0
        self._barriers = 0
        self._queues = (_Queue(), _Queue(), _Queue())
        for block, iteration in program.code_paths[code_path].unrolled(trips):
            self.iterations = iteration + 1
            for stage in block.stages:
                self._run_stage(stage, code_path, block.name, iteration)

    def _run_stage(self, stage: Stage, code_path: int, block: str, iteration: int) -> None:
        start = self._time
        if len(stage) == 1:
            self._run_chain(stage[0], Context(code_path, block, iteration, start, start), self._queues)
            return
        forks = [[queue.fork() for queue in self._queues] for _ in stage]
        for chain, queues in zip(stage, forks, strict=True):
            self._run_chain(chain, Context(code_path, block, iteration, start, self._time), queues)
        for index, queue in enumerate(self._queues):
            queue.join([queues[index] for queues in forks])

    def _run_chain(self, chain: Sequence[Op], context: Context, queues: Sequence[_Queue]) -> None:
        reads, loads, waits = queues
        for time, op in enumerate(chain, self._time):
            if isinstance(op, Compute):
                self.computes.append(Event(op, context, time, self._barriers))
            elif isinstance(op, Read):
                self.reads.append(Event(op, context, time, self._barriers))
                reads.push(self.reads[-1], op.instructions)
            elif isinstance(op, Load):
                self.loads.append(Event(op, context, time, self._barriers))
                loads.push(self.loads[-1], op.instructions)
            elif isinstance(op, Wait):
                wait = Event(op, context, time, self._barriers)
                waits.push(wait, 1)
                if op.reads_left is not None:
                    reads.settle(min(op.reads_left, self._program.max_reads_left), wait)
                if op.loads_left is not None:
                    loads.settle(min(op.loads_left, self._program.max_loads_left), wait)
            elif isinstance(op, Barrier):
                waits.settle(0, Event(op, context, time, self._barriers))
                self._barriers += 1
            else:
                self.advances.append(Event(op, context, time, self._barriers))
        self._time += len(chain)
