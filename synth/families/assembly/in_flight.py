"""Which memory accesses may be in flight at each statement, and the registers that are touched too soon."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from synth.families.assembly.flow import Flow
from synth.families.assembly.statement import MOST_LOADS_LEFT, MOST_READS_LEFT, Statement
from synth.loop.instruction import Unit

COUNTER_NAMES = {Unit.READ: "lgkmcnt", Unit.LOAD: "vmcnt"}
MOST_LEFT = {Unit.READ: MOST_READS_LEFT, Unit.LOAD: MOST_LOADS_LEFT}


class Access(NamedTuple):
    statement: int
    counter: Unit


class Age(NamedTuple):
    """`younger` is the largest count that awaits an access: the fewest that follow it on its counter, in order."""

    younger: int
    # The latest wait that names its counter and let it pass, or -1, and `younger` at that wait.
    wait: int = -1
    younger_at_wait: int = 0


InFlight = Mapping[Access, Age]


class EarlyUse(NamedTuple):
    statement: int
    access: Access
    age: Age


def counters(statement: Statement) -> tuple[Unit, ...]:
    if "flat" in statement.traits:
        return Unit.READ, Unit.LOAD
    if "scalar-load" in statement.traits:
        return (Unit.READ,)
    return (statement.unit,) if statement.known and statement.unit in COUNTER_NAMES else ()


def returns_in_order(statement: Statement) -> bool:
    """If not, only a count of 0 awaits it, and it says nothing of how far the others are."""
    return statement.traits.isdisjoint({"flat", "scalar-load"})


class Accesses:
    """The dataflow of a function. A register that is touched too soon is taken as awaited there, to be found once."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        nothing: InFlight = {}
        self._at_start = flow.forward(nothing, self._through, _on_either_way)

    def before(self, index: int) -> InFlight:
        """On any way that leads to the statement."""
        block = next(block for block in self._flow.blocks.values() if index in block)
        return self._through(range(block.start, index), self._at_start[block.start])

    def after(self, index: int) -> InFlight:
        return self._through(range(index, index + 1), self.before(index))

    def early_uses(self) -> Iterator[EarlyUse]:
        for start, block in self._flow.blocks.items():
            state = dict(self._at_start[start])
            for index in block:
                yield from self._step(index, state)

    def _through(self, run: range, before: InFlight) -> InFlight:
        state = dict(before)
        for index in run:
            self._step(index, state)
        return state

    def _step(self, index: int, state: dict[Access, Age]) -> list[EarlyUse]:
        statements = self._flow.statements
        statement = statements[index]
        if statement.unit is Unit.WAIT or statement.loads_left is not None:
            _wait(state, Unit.READ, statement.reads_left, MOST_READS_LEFT, index)
            _wait(state, Unit.LOAD, statement.loads_left, MOST_LOADS_LEFT, index)
            return []
        touched = {*statement.uses, *statement.writes}
        early = {
            access.counter: EarlyUse(index, access, age)
            for access, age in sorted(
                (item for item in state.items() if not touched.isdisjoint(statements[item[0].statement].writes)),
                key=lambda item: -item[1].younger,
            )
            if _must_await(statement, statements[access.statement])
        }
        for counter, use in early.items():
            _wait(state, counter, None, use.age.younger, index)
        for counter in counters(statement):
            if returns_in_order(statement):
                for access, age in state.items():
                    if access.counter is counter and returns_in_order(statements[access.statement]):
                        state[access] = Age(age.younger + 1, age.wait, age.younger_at_wait)
            state[Access(index, counter)] = Age(0)
        return list(early.values())


accesses_of = lru_cache(maxsize=4)(Accesses)


def _must_await(later: Statement, access: Statement) -> bool:
    """Of two that return in order into one register, the later wins without a wait."""
    is_queued_behind = later.unit is access.unit and returns_in_order(later) and returns_in_order(access)
    if not (is_queued_behind and counters(later)):
        return True
    read = (operand for operand in later.operands if not operand.is_written or "atomic" in later.opcode)
    return any(register in access.writes for operand in read for register in operand.registers)


def _wait(state: dict[Access, Age], counter: Unit, named: int | None, otherwise: int, index: int) -> None:
    for access, age in list(state.items()):
        if access.counter is not counter:
            continue
        if age.younger >= (otherwise if named is None else named):
            del state[access]
        elif named is not None:
            state[access] = Age(age.younger, index, age.younger)


def _on_either_way(one: InFlight, other: InFlight) -> InFlight:
    return {**one, **{access: min(age, one.get(access, age)) for access, age in other.items()}}
