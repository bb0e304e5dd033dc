"""Runs one wave, and records what is ordered under every merge of each stage's strands.

A counter retires its accesses in order, so one rank per counter tells all that is done. Nothing is kept per pair of
events, and the run is linear in the number of instructions, however many are waits, barriers or strands.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from synth.checker.program import Program, Strand
from synth.loop.instruction import MEMORY_UNITS, Instruction, Unit

_Ranks = Mapping[Unit, int]
_NONE: _Ranks = dict.fromkeys(MEMORY_UNITS, 0)


class Wait(NamedTuple):
    """A wait on one counter, with the accesses that are sure to precede it, and those that it leaves in flight."""

    event: "Event"
    counter: Unit
    issued: int
    left: int


class Past(NamedTuple):
    """What is sure to have happened. Per counter: up to which rank accesses are retired, and also behind a barrier."""

    retired: _Ranks = _NONE
    fenced: _Ranks = _NONE
    last_waits: Mapping[Unit, Wait] = {}
    last_barrier: "Event | None" = None
    barriers: int = 0


@dataclass(slots=True, eq=False)
class Context:
    """What the events of one run of one strand have in common."""

    code_path: int
    block: str
    iteration: int
    stage_start: int
    strand_start: int
    # Every barrier of the code path.
    barriers: "Sequence[Event]"
    # The accesses of the stage's other strands, which may all come first.
    beside: _Ranks = field(default_factory=lambda: _NONE)
    end: Past = field(default_factory=Past)


@dataclass(slots=True, eq=False)
class Event:
    """One execution of an instruction. Times number the events stage by stage, and in a stage strand by strand."""

    instruction: Instruction
    context: Context
    time: int
    past: Past
    # For an access, its position in its counter's queue if its own strand runs first.
    rank: int = 0

    def precedes(self, other: "Event") -> bool:
        """Whether this comes first in every merge."""
        return self.time < other.context.stage_start or other.context.strand_start <= self.time < other.time

    def rank_for(self, other: "Event") -> int:
        """The latest position that this access can have in the queue that `other` counts."""
        return self.rank + (0 if other.context is self.context else self.context.beside[self.instruction.cost.unit])

    def is_retired_before(self, other: "Event") -> bool:
        """Whether this access is done before the same wave gets to `other`."""
        return self._is_within(other, other.past.retired, self.context.end.retired)

    def barrier_before(self, other: "Event") -> "Event | None":
        """The last barrier that this wave passes before any wave gets to `other`. Waves meet at their n-th barrier."""
        if self.context.code_path == other.context.code_path:
            return other.past.last_barrier
        met = min(other.past.barriers, len(self.context.barriers))
        return self.context.barriers[met - 1] if met else None

    def is_fenced_from(self, other: "Event") -> bool:
        """Whether this access is retired, and a barrier then passed, before any wave gets to `other`."""
        if (barrier := self.barrier_before(other)) and self.is_retired_before(barrier):
            return True
        same_wave = self.context.code_path == other.context.code_path
        return same_wave and self._is_within(other, other.past.fenced, self.context.end.fenced)

    def _is_within(self, other: "Event", seen_by_other: _Ranks, on_own_strand: _Ranks) -> bool:
        unit = self.instruction.cost.unit
        if self.rank_for(other) <= seen_by_other[unit]:
            return True
        return self.time < other.context.stage_start and self.rank <= on_own_strand[unit]


class Trace:
    """The events of one code path at one trip count."""

    def __init__(self, program: Program, code_path: int, trips: int) -> None:
        self.events: list[Event] = []
        self.waits: list[Wait] = []
        self.iterations = 0
        self._barriers: list[Event] = []
        issued, past = _NONE, Past()
        for block, iteration in program.code_paths[code_path].unrolled(trips):
            self.iterations = iteration + 1
            for stage in block.stages:
                start, ends = len(self.events), {}
                for strand in stage:
                    context = Context(code_path, block.name, iteration, start, len(self.events), self._barriers)
                    ends[context] = self._run(strand, context, issued, past)
                issued = {
                    unit: first + sum(end[unit] - first for end in ends.values()) for unit, first in issued.items()
                }
                for context, end in ends.items():
                    context.beside = {unit: issued[unit] - end[unit] for unit in MEMORY_UNITS}
                past = _joined([past, *(context.end for context in ends)])

    def _run(self, strand: Strand, context: Context, issued_before: _Ranks, past: Past) -> _Ranks:
        """What other strands issue may all come too late to be counted, so a strand's waits count only its own."""
        issued = dict(issued_before)
        for instruction in strand:
            event = Event(instruction, context, len(self.events), past)
            self.events.append(event)
            unit = instruction.cost.unit
            if unit in issued:
                event.rank = issued[unit] = issued[unit] + 1
            elif unit is Unit.WAIT:
                lefts = zip(MEMORY_UNITS, (instruction.reads_left, instruction.loads_left), strict=True)
                waits = {each: Wait(event, each, issued[each], left) for each, left in lefts if left is not None}
                self.waits += waits.values()
                retired = {each: max(past.retired[each], wait.issued - wait.left) for each, wait in waits.items()}
                past = past._replace(retired={**past.retired, **retired}, last_waits={**past.last_waits, **waits})
            elif unit is Unit.BARRIER:
                self._barriers.append(event)
                past = past._replace(fenced=past.retired, last_barrier=event, barriers=len(self._barriers))
        context.end = past
        return issued


def _joined(pasts: Sequence[Past]) -> Past:
    """What has happened once all these strands have ended."""

    def highest(ranks: Iterable[_Ranks]) -> _Ranks:
        return {unit: max(each) for unit, *each in zip(MEMORY_UNITS, *(one.values() for one in ranks), strict=True)}

    waits = sorted((wait for past in pasts for wait in past.last_waits.values()), key=lambda wait: wait.event.time)
    return max(pasts, key=lambda past: past.barriers)._replace(
        retired=highest(past.retired for past in pasts),
        fenced=highest(past.fenced for past in pasts),
        last_waits={wait.counter: wait for wait in waits},
    )
