"""The rules on LDS: every read finds the data that it means, on every wave and under every merge."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from synth.checker.finding import Fault, Finding, Recount
from synth.checker.program import Program
from synth.checker.trace import Event, Trace
from synth.loop.instruction import Advance, Fetch, Fill, Pointer

# A tensor, a version of it, and a cell.
Data = tuple[str, int, Hashable]


class Accesses:
    """A trace's reads and loads, each with the data that it needs, replaces or delivers."""

    def __init__(self, program: Program, trace: Trace) -> None:
        self.reads: list[tuple[Event, Data]] = []
        self.overwrites: list[tuple[Event, Data]] = []
        self.deliveries: list[tuple[Event, Data]] = []
        for event in trace.events:
            if isinstance(effect := event.instruction.effect, Fetch | Fill):
                tensor, version = effect.tensor, _version(program, event, effect)
                if isinstance(effect, Fetch):
                    self.reads += [(event, (tensor, version, cell)) for cell in effect.cells]
                else:
                    old = version - program.buffers
                    self.overwrites += [(event, (tensor, old, cell)) for cell in effect.overwrites]
                    self.deliveries += [(event, (tensor, version, cell)) for cell in effect.delivers]


class _Faults(NamedTuple):
    """What can be missing between an access and the one that must follow it."""

    on_other_path: Fault
    not_issued: Fault
    not_awaited: Fault
    not_fenced: Fault


_LANDING = _Faults(Fault.LOAD_ON_OTHER_PATH, Fault.LOAD_NOT_ISSUED, Fault.LOAD_NOT_AWAITED, Fault.LOAD_NOT_FENCED)
_REUSE = _Faults(Fault.READ_ON_OTHER_PATH, Fault.READ_NOT_ISSUED, Fault.READ_NOT_AWAITED, Fault.READ_NOT_FENCED)


def _version(program: Program, event: Event, effect: Fetch | Fill) -> int:
    return event.context.iteration * program.versions[effect.tensor] + effect.version


def loads_land_first(loader: Accesses, reader: Accesses) -> Iterator[Finding]:
    """Load, wait, barrier, read. Where the same data is loaded twice, the earlier load will do."""
    earliest: dict[Data, list[Event]] = defaultdict(list)
    for load, data in loader.deliveries:
        loads = earliest[data]
        if not (loads and (loads[0].precedes(load) or loads[-1].precedes(load))):
            loads.append(load)
    for read, data in reader.reads:
        if not (loads := earliest[data]):
            yield Finding(Fault.NEVER_LOADED, read)
        elif not any(load.is_fenced_from(read) for load in loads):
            yield _unfenced(_LANDING, loads[0], read)


def reads_finish_first(loader: Accesses, reader: Accesses) -> Iterator[Finding]:
    """Read, wait, barrier, then the load that takes the buffer over. Once the latest reads are done, all are."""
    latest: dict[Data, list[Event]] = defaultdict(list)
    for read, data in reader.reads:
        reads = latest[data]
        while reads and reads[-1].precedes(read):
            reads.pop()
        reads.append(read)
    for load, data in loader.overwrites:
        if late := next((read for read in reversed(latest[data]) if not read.is_fenced_from(load)), None):
            yield _unfenced(_REUSE, late, load)


def _unfenced(faults: _Faults, access: Event, follower: Event) -> Finding:
    recount = Recount.of(access, access.barrier_before(follower))
    if access.context.code_path != follower.context.code_path:
        return Finding(faults.on_other_path, follower, access, None, recount)
    if not access.precedes(follower):
        return Finding(faults.not_issued, follower, access)
    if recount or not access.is_retired_before(follower):
        return Finding(faults.not_awaited, follower, access, None, recount)
    return Finding(faults.not_fenced, follower, access, follower.past.last_waits[access.instruction.cost.unit].event)


def pointer_findings(program: Program, trace: Trace) -> Iterator[Finding]:
    """A load's pointer stands at its version, and a read's at the buffer that holds its version."""
    advances: dict[Advance, list[Event]] = defaultdict(list)
    of_body: dict[tuple[Advance, str, int], Event] = {}
    for event in trace.events:
        if isinstance(effect := event.instruction.effect, Advance):
            advances[effect].append(event)
            of_body.setdefault((effect, event.context.block, event.context.iteration), event)
    for event in trace.events:
        effect = event.instruction.effect
        if not (isinstance(effect, Fetch) or (isinstance(effect, Fill) and effect.overwrites)):
            continue
        is_read = isinstance(effect, Fetch)
        advance = Advance(effect.tensor, Pointer.READ if is_read else Pointer.GLOBAL)
        if unordered := _beside(event, advances[advance]):
            yield Finding(Fault.READ_BESIDE_ADVANCE if is_read else Fault.LOAD_BESIDE_ADVANCE, event, unordered)
            continue
        error = bisect_left(advances[advance], event.time, key=lambda each: each.time) - _version(
            program, event, effect
        )
        if error % program.buffers if is_read else error:
            nearest = of_body.get((advance, event.context.block, event.context.iteration))
            yield Finding(Fault.WRONG_BUFFER if is_read else Fault.WRONG_VERSION, event, nearest)


def _beside(access: Event, advances: Sequence[Event]) -> Event | None:
    """An advance on another strand of the same stage, which may fall on either side of the access."""
    first, stop = (
        find(advances, access.context.stage_start, key=lambda each: each.context.stage_start)
        for find in (bisect_left, bisect_right)
    )
    ends = (advances[first], advances[stop - 1]) if first < stop else ()
    return next((advance for advance in ends if advance.context is not access.context), None)
