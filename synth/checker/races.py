"""The abstract machine's rules: every access finds the data that it means, on every wave and under every merge."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product

from synth.checker.finding import Fault, Finding
from synth.checker.program import Advance, Compute, Load, Op, Pointer, Program, Read
from synth.checker.trace import Event, Trace

# A tensor, a version of it, and a cell.
_Cell = tuple[str, int, Hashable]
# A register, and the iteration that its value is for.
_Value = tuple[Hashable, int]


def find_races(program: Program, trip_counts: Iterable[int] | None = None) -> list[Finding]:
    """Each distinct fault, once. The longest run comes first, so a fault of the main loop is cited there."""
    found: dict[Hashable, Finding] = {}
    for trips in sorted(trip_counts or program.trip_counts, reverse=True):
        for finding in _findings(program, trips):
            found.setdefault(finding.identity, finding)
    # A pair that races within one code path races across them too, which would be no news.
    within = {finding.groups for finding in found.values() if not finding.crosses_paths}
    return [finding for finding in found.values() if not (finding.crosses_paths and finding.groups in within)]


def is_race_free(program: Program) -> bool:
    """Stops at the first fault."""
    return not any(finding for trips in program.trip_counts for finding in _findings(program, trips))


def _findings(program: Program, trips: int) -> Iterator[Finding]:
    traces = [Trace(program, index, trips) for index in range(len(program.code_paths))]
    if traces[0].iterations != trips:
        yield Finding(Fault.TRIP_COUNT, trips=trips)
        return
    for trace in traces:
        yield from _pointers(program, trace)
        yield from _operands(trace, program.reuses_registers)
    for loader, reader in product(traces, traces):
        yield from _loads_land_first(program, loader, reader)
        yield from _reads_finish_first(program, loader, reader)


def _version(program: Program, access: Event[Load | Read]) -> int:
    return access.context.iteration * program.versions[access.op.tensor] + access.op.version


def _pointers(program: Program, trace: Trace) -> Iterator[Finding]:
    """A load's pointer stands at its version, and a read's at the buffer that holds its version."""
    advances: dict[tuple[str, Pointer], list[Event[Advance]]] = defaultdict(list)
    for advance in trace.advances:
        advances[advance.op.tensor, advance.op.pointer].append(advance)
    for load in trace.loads:
        if load.op.overwrites:
            moves = advances[load.op.tensor, Pointer.GLOBAL]
            steps, unordered = _steps_before(load, moves)
            if unordered:
                yield Finding(Fault.LOAD_BESIDE_ADVANCE, load, unordered)
            elif steps != _version(program, load):
                yield Finding(Fault.WRONG_VERSION, load, _of_same_body(load, moves))
    for read in trace.reads:
        moves = advances[read.op.tensor, Pointer.READ]
        steps, unordered = _steps_before(read, moves)
        if unordered:
            yield Finding(Fault.READ_BESIDE_ADVANCE, read, unordered)
        elif (steps - _version(program, read)) % program.buffers:
            yield Finding(Fault.WRONG_BUFFER, read, _of_same_body(read, moves))


def _of_same_body(access: Event[Op], advances: Sequence[Event[Advance]]) -> Event[Advance] | None:
    body = access.context.block, access.context.iteration
    return next((move for move in advances if (move.context.block, move.context.iteration) == body), None)


def _steps_before(access: Event[Op], advances: Sequence[Event[Advance]]) -> tuple[int, Event[Advance] | None]:
    """How many of `advances` precede `access`, and one that may fall on either side of it."""
    for steps, advance in enumerate(advances):
        if not advance.precedes(access):
            stage = access.context.stage_start
            beside = (other for other in advances[steps:] if other.context.stage_start == stage)
            return steps, next((other for other in beside if other.context is not access.context), None)
    return len(advances), None


def _loads_land_first(program: Program, loader: Trace, reader: Trace) -> Iterator[Finding]:
    """Load, wait, barrier, read. Where the same data is loaded twice, either load will do."""
    sources: dict[_Cell, list[Event[Load]]] = defaultdict(list)
    for load in loader.loads:
        version = _version(program, load)
        for cell in load.op.delivers:
            sources[load.op.tensor, version, cell].append(load)
    for read in reader.reads:
        version = _version(program, read)
        for cell in read.op.cells:
            loads = sources[read.op.tensor, version, cell]
            for load in loads:
                if load.is_fenced_from(read):
                    break
            else:
                yield _unlanded(loads[0], read) if loads else Finding(Fault.NEVER_LOADED, read)


def _unlanded(load: Event[Load], read: Event[Read]) -> Finding:
    if load.context.code_path != read.context.code_path:
        return Finding(Fault.LOAD_ON_OTHER_PATH, read, load)
    if not load.precedes(read):
        return Finding(Fault.LOAD_NOT_ISSUED, read, load)
    wait = load.settled_before(read)
    return Finding(Fault.LOAD_NOT_FENCED if wait else Fault.LOAD_NOT_AWAITED, read, load, wait)


def _reads_finish_first(program: Program, loader: Trace, reader: Trace) -> Iterator[Finding]:
    """Read, wait, barrier, then the load that takes the buffer over."""
    readers: dict[_Cell, list[Event[Read]]] = defaultdict(list)
    for read in reader.reads:
        version = _version(program, read)
        for cell in read.op.cells:
            readers[read.op.tensor, version, cell].append(read)
    for load in loader.loads:
        replaced = _version(program, load) - program.buffers
        for cell in load.op.overwrites:
            for read in reversed(readers[load.op.tensor, replaced, cell]):
                if not read.is_fenced_from(load):
                    yield _unfinished(read, load)


def _unfinished(read: Event[Read], load: Event[Load]) -> Finding:
    if load.context.code_path != read.context.code_path:
        return Finding(Fault.READ_ON_OTHER_PATH, load, read)
    if not read.precedes(load):
        return Finding(Fault.READ_NOT_ISSUED, load, read)
    wait = read.settled_before(load)
    return Finding(Fault.READ_NOT_FENCED if wait else Fault.READ_NOT_AWAITED, load, read, wait)


def _operands(trace: Trace, reuses_registers: bool) -> Iterator[Finding]:
    """A value is written, and a read of it awaited, before its use; it is not replaced until its last use."""
    writers: dict[_Value, list[Event[Read | Compute]]] = defaultdict(list)
    producers: list[Event[Read | Compute]] = [*trace.reads, *trace.computes]
    for producer in producers:
        for register, ahead in producer.op.writes:
            writers[register, producer.context.iteration + ahead].append(producer)
    last_uses: dict[_Value, Event[Compute]] = {}
    for user in trace.computes:
        for register, ahead in user.op.uses:
            value = register, user.context.iteration + ahead
            last_uses[value] = user
            if finding := _unready(writers.get(value, ()), user):
                yield finding
    if not reuses_registers:
        return
    for (register, iteration), user in last_uses.items():
        for writer in writers.get((register, iteration + 1), ()):
            if not user.precedes(writer):
                yield Finding(Fault.OPERAND_OVERWRITTEN, writer, user)


def _unready(writers: Sequence[Event[Read | Compute]], user: Event[Compute]) -> Finding | None:
    """Of several reads of one value, a use takes the latest before it, so all those before it must be done."""
    written = False
    for writer in writers:
        if writer.precedes(user):
            if isinstance(writer.op, Read) and not writer.settled_before(user):
                return Finding(Fault.OPERAND_NOT_AWAITED, user, writer)
            written = True
    if written:
        return None
    return Finding(Fault.OPERAND_NOT_ISSUED, user, writers[0]) if writers else Finding(Fault.NEVER_READ, user)
