"""What each wait of a main loop retires, and for whom. It follows the checker's dataflow, and needs no comments."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from enum import StrEnum
from itertools import product
from typing import NamedTuple

from synth.checker.lds import Accesses
from synth.checker.program import MAIN, Program
from synth.checker.trace import Event, Trace
from synth.families import Schedule, family_of
from synth.loop.instruction import MEMORY_UNITS, Fill, Instruction, Unit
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
) -> dict[int, dict[Role, list[Link]]]:
    """Per wait, by its index in `body`."""
    program = family_of(schedule.kernel).program(schedule, machine)
    found: dict[int, dict[Role, set[Link]]] = {
        step: defaultdict(set) for step, instruction in enumerate(body) if instruction.cost.unit is Unit.WAIT
    }
    for wait, role, link in _by_dataflow(program, code_path) if program else _by_operands(body):
        found[wait][role].add(link)
    return {step: {role: sorted(links[role]) for role in Role if role in links} for step, links in found.items()}


def _by_operands(body: Sequence[Instruction]) -> Iterator[tuple[int, Role, Link]]:
    """Where the data in LDS is unknown: what the counts retire, and the first use of each register that it writes."""
    queues: dict[Unit, deque[tuple[Link, Instruction]]] = {unit: deque() for unit in MEMORY_UNITS}
    retired_by: dict[str, int] = {}
    for laps, (step, instruction) in product(range(-_REACH, 2), enumerate(body)):
        for register in {value.register for value in instruction.uses} & retired_by.keys():
            yield retired_by.pop(register), Role.OPERAND, Link(laps, step)
        if instruction.counter:
            queues[instruction.counter].append((Link(laps, step), instruction))
        counts = (Unit.READ, Role.READ, instruction.reads_left), (Unit.LOAD, Role.LOAD, instruction.loads_left)
        for unit, role, left in counts:
            while left is not None and len(queues[unit]) > left:
                link, access = queues[unit].popleft()
                if laps == 0:
                    yield step, role, link
                    retired_by |= {value.register: step for value in access.writes}


def _by_dataflow(program: Program, code_path: int) -> Iterator[tuple[int, Role, Link]]:
    trace = Trace(program, code_path, 2 * _REACH + 1 + len(program.code_paths[code_path].drains))
    steps, needs = _steps(trace), _needs(program, trace)
    for wait, access in _retirements(trace):
        if wait.context.iteration == _REACH:
            own = Role.READ if access.instruction.counter is Unit.READ else Role.LOAD
            for role, event in [(own, access), *needs[access]]:
                # A load that the loop never awaited may still date from the preloop.
                if event in steps:
                    yield steps[wait], role, Link(event.context.iteration - _REACH, steps[event])


def _steps(trace: Trace) -> dict[Event, int]:
    """Each event of the main loop, by its instruction's index in the body."""
    seen: Counter[int] = Counter()
    steps = {}
    for event in trace.events:
        if event.context.block == MAIN:
            steps[event] = seen[event.context.iteration]
            seen[event.context.iteration] += 1
    return steps


def _retirements(trace: Trace) -> Iterator[tuple[Event, Event]]:
    """Each wait, with each access that it is the first to retire."""
    queues = {unit: deque(each for each in trace.events if each.instruction.counter is unit) for unit in MEMORY_UNITS}
    for wait in trace.waits:
        queue = queues[wait.counter]
        while queue and queue[0].rank <= wait.issued - wait.left:
            yield wait.event, queue.popleft()


def _needs(program: Program, trace: Trace) -> dict[Event, list[tuple[Role, Event]]]:
    """Per access, the first events that need its registers, its data or its room."""
    accesses = Accesses(program, trace)
    first: dict[tuple[Role, Hashable], Event] = {}
    offers: list[tuple[Event, Role, Hashable]] = []
    for event in trace.events:
        instruction, iteration = event.instruction, event.context.iteration
        for register, name, ahead in instruction.uses:
            first.setdefault((Role.OPERAND, (register, name, iteration + ahead)), event)
        if instruction.counter:
            offers += [(event, Role.OPERAND, (*value[:2], iteration + value.ahead)) for value in instruction.writes]
        if isinstance(fill := instruction.effect, Fill) and not fill.delivers:
            # A load that completes no cell by itself serves the first read of its tensor.
            offers.append((event, Role.READER, (fill.tensor, iteration * program.versions[fill.tensor] + fill.version)))
    for read, data in accesses.reads:
        first.setdefault((Role.READER, data), read)
        first.setdefault((Role.READER, data[:2]), read)
        offers.append((read, Role.OVERWRITE, data))
    for load, data in accesses.overwrites:
        first.setdefault((Role.OVERWRITE, data), load)
    offers += [(load, Role.READER, data) for load, data in accesses.deliveries]
    needs = defaultdict(list)
    for access, role, what in offers:
        if (role, what) in first:
            needs[access].append((role, first[role, what]))
    return needs
