"""The rules on operands: every use finds the value that it means in its register, and wait states are kept."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from synth.checker.finding import Fault, Finding, Recount
from synth.checker.trace import Event, Trace
from synth.loop.instruction import MEMORY_UNITS
from synth.loop.wait_states import InstructionSet

# A register, the name of a value, and the iteration that it is for.
_Content = tuple[str, Hashable, int]


def operand_findings(trace: Trace, reuses_registers: bool) -> Iterator[Finding]:
    """A use of a value without a name takes whatever its register holds."""
    writers: dict[_Content, list[Event]] = defaultdict(list)
    for event in trace.events:
        for register, name, ahead in event.instruction.writes:
            writers[register, name, event.context.iteration + ahead].append(event)
    held: dict[str, tuple[_Content, Event]] = {}
    replaced: dict[_Content, tuple[Event, Event]] = {}
    # Per value, a use that found it ready. Later ones need no second look until the register is written again.
    ready: dict[_Content, Event] = {}
    for event in trace.events:
        iteration = event.context.iteration
        for register, name, ahead in event.instruction.uses:
            content = register, name, iteration + ahead
            if name is None or (content in ready and ready[content].precedes(event)):
                continue
            holds, writer = held.get(register, (None, event))
            if reuses_registers and holds != content and content in replaced:
                writer, intruder = replaced[content]
                yield Finding(Fault.OPERAND_OVERWRITTEN, intruder, event, writer, register=register)
            elif holds == content and writer.context is event.context and writer.instruction.counter is None:
                continue
            elif finding := _unready(writers.get(content, ()), event, register):
                yield finding
            else:
                ready[content] = event
        for register, name, ahead in event.instruction.writes:
            if old := held.get(register):
                replaced[old[0]] = old[1], event
                ready.pop(old[0], None)
            held[register] = (content := (register, name, iteration + ahead)), event
            ready.pop(content, None)


def _unready(writers: Sequence[Event], user: Event, register: str) -> Finding | None:
    """Of several writes of one value, a use takes the latest before it, so all those before it must be done."""
    before = [writer for writer in writers if writer.precedes(user)]
    for writer in reversed(before):
        if writer.instruction.cost.unit in MEMORY_UNITS and not writer.is_retired_before(user):
            return Finding(Fault.OPERAND_NOT_AWAITED, user, writer, None, Recount.of(writer, user), register)
    if before:
        return None
    if writers:
        return Finding(Fault.OPERAND_NOT_ISSUED, user, writers[0], register=register)
    return Finding(Fault.NEVER_WRITTEN, user, register=register)


class WaitStates:
    """Every iteration and code path has the same Instructions, so the table is asked once about each pair."""

    def __init__(self, table: InstructionSet) -> None:
        self._table = table
        self._reaches: dict[Hashable, int] = {}
        self._needs: dict[tuple[int, int], int] = {}

    def findings(self, trace: Trace) -> Iterator[Finding]:
        events = trace.events
        for event in events:
            earlier = event.instruction
            if (reach := self._reaches.get(classes := (earlier.cost.unit, earlier.traits))) is None:
                reach = self._reaches[classes] = self._table.reach(earlier)
            between, time = 0, event.time + 1
            while between < reach and time < len(events):
                later = events[time].instruction
                if (need := self._needs.get(pair := (id(earlier), id(later)))) is None:
                    need = self._needs[pair] = self._table.states_between(earlier, later)
                if need > between:
                    yield Finding(Fault.WAIT_STATES, events[time], event, number=need - between)
                between, time = between + later.states, time + 1
