"""What each wait of a main loop retires, and for whom. It follows the checker's dataflow, and needs no comments."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from synth.checker.program import Load, Op, Program, Read
from synth.checker.trace import Event, Trace
from synth.families import Schedule
from synth.families.cms.completeness import stream_faults
from synth.families.cms.program import CmsPrograms
from synth.families.cms.timeline import entries
from synth.families.subtile.paths import PathsSchedule
from synth.families.subtile.program import as_interleaved
from synth.families.subtile.verdict import completed
from synth.loop.instruction import Instruction, Unit
from synth.loop.machine import Machine

# No load is further than this many iterations from its wait or its readers.
_REACH = 4


class Role(StrEnum):
    READ = "Awaits LDS reads"
    OPERAND = "For the first use of their registers"
    OVERWRITE = "For loads that overwrite what they read"
    LOAD = "Awaits loads"
    READER = "For the first reads of their data"


class Link(NamedTuple):
    """An instruction of the body, `laps` iterations after the wait's own."""

    laps: int
    step: int


def awaits(
    schedule: Schedule, code_path: int, body: Sequence[Instruction], machine: Machine
) -> dict[int, dict[Role, list[Link]]] | None:
    """Per wait, by its index in `body`. None if streams are incomplete, so that there is no dataflow to follow."""
    program = _program(schedule, machine)
    if program is None:
        return None
    trace = Trace(program, code_path, 2 * _REACH + 1 + len(program.code_paths[code_path].drains))
    first_step = {instruction.place: step for step, instruction in reversed(list(enumerate(body)))}
    steps = _access_steps(trace, body)
    found: dict[int, dict[Role, set[Link]]] = {
        step: defaultdict(set) for step, instruction in enumerate(body) if instruction.cost.unit is Unit.WAIT
    }
    for wait, role, event in _Dataflow(program, trace).served():
        # A load that the loop never awaited may still date from the preloop.
        if (step := steps.get(event, first_step.get(event.op.site.place))) is not None:
            found[first_step[wait.op.site.place]][role].add(Link(event.context.iteration - _REACH, step))
    return {step: {role: sorted(links[role]) for role in Role if role in links} for step, links in found.items()}


def _program(schedule: Schedule, machine: Machine) -> Program | None:
    if isinstance(schedule, PathsSchedule):
        return as_interleaved(completed(schedule), machine)
    paths = range(schedule.num_code_paths)
    if any(fault for path in paths for fault in stream_faults(schedule, schedule.slots(path))):
        return None
    return CmsPrograms(schedule, [entries(schedule, path) for path in paths], machine).settled()


def _access_steps(trace: Trace, body: Sequence[Instruction]) -> dict[Event[Op], int]:
    """Where several reads or loads share a place, its nth event of an iteration is its nth such instruction."""
    at_place = defaultdict(list)
    for step, instruction in enumerate(body):
        if instruction.cost.unit in (Unit.READ, Unit.LOAD):
            at_place[instruction.place].append(step)
    seen: Counter[Hashable] = Counter()
    steps = {}
    accesses: list[Event[Op]] = [*trace.reads, *trace.loads]
    for event in accesses:
        place = event.op.site.place
        run = event.context.block, event.context.iteration, place
        if seen[run] < len(at_place[place]):
            steps[event] = at_place[place][seen[run]]
        seen[run] += 1
    return steps


class _Dataflow:
    """The first event that needs each register value, each cell's data, and each cell's room."""

    def __init__(self, program: Program, trace: Trace) -> None:
        self._program, self._trace = program, trace
        self._first: dict[tuple[Hashable, ...], Event[Op]] = {}
        for user in trace.computes:
            for register, ahead in user.op.uses:
                self._first.setdefault((Role.OPERAND, register, user.context.iteration + ahead), user)
        for read in trace.reads:
            for cell in (*read.op.cells, None):
                self._first.setdefault((Role.READER, *self._data(read), cell), read)
        for load in trace.loads:
            for cell in load.op.overwrites:
                self._first.setdefault((Role.OVERWRITE, *self._data(load, -program.buffers), cell), load)

    def served(self) -> Iterator[tuple[Event[Op], Role, Event[Op]]]:
        """Each wait of the middle iteration, with an access that it retires or an event that needs one."""
        for read in self._trace.reads:
            values = [(Role.OPERAND, name, read.context.iteration + ahead) for name, ahead in read.op.writes]
            rooms = [(Role.OVERWRITE, *self._data(read), cell) for cell in read.op.cells]
            yield from self._through_wait(read, Role.READ, [*values, *rooms])
        for load in self._trace.loads:
            # A load that completes no cell by itself serves the first read of its tensor.
            cells = [(Role.READER, *self._data(load), cell) for cell in load.op.delivers or [None]]
            yield from self._through_wait(load, Role.LOAD, cells)

    def _through_wait(
        self, access: Event[Op], role: Role, needs: Sequence[tuple[Role, *tuple[Hashable, ...]]]
    ) -> Iterator[tuple[Event[Op], Role, Event[Op]]]:
        for wait in access.settled_by:
            if wait.context.iteration == _REACH:
                yield wait, role, access
                yield from ((wait, need[0], self._first[need]) for need in needs if need in self._first)

    def _data(self, access: Event[Load | Read], later: int = 0) -> tuple[str, int]:
        tensor = access.op.tensor
        return tensor, access.context.iteration * self._program.versions[tensor] + access.op.version + later
