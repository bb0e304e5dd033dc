"""The order that an original gives its memory accesses, by their places and by its waits, and where it is lost."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from synth.families.assembly.flow import Flow
from synth.families.assembly.in_flight import MOST_LEFT, counters, returns_in_order
from synth.families.assembly.statement import Statement
from synth.loop.instruction import Kind, Unit


class Role(Enum):
    READ = auto()  # from LDS
    WRITE = auto()  # to LDS
    FILL = auto()  # from global memory into LDS
    LOAD = auto()
    STORE = auto()
    SPILL = auto()  # a store that no other wave sees
    FENCE = auto()  # a barrier, or what may be one


def _both_ways(one: Role, *others: Role) -> set[tuple[Role, Role]]:
    return {pair for other in others for pair in ((one, other), (other, one))}


_GLOBAL = (Role.FILL, Role.LOAD, Role.STORE, Role.SPILL)
# As (earlier, later): the pairs that keep their order, and those between which a wait for the earlier stays.
_ORDERED = {
    (Role.READ, Role.FILL),
    *_both_ways(Role.WRITE, Role.READ, Role.WRITE, Role.FILL),
    *_both_ways(Role.STORE, *_GLOBAL),
    *_both_ways(Role.SPILL, *_GLOBAL),
    *_both_ways(Role.FENCE, *Role),
}
_AWAITED = {
    *_both_ways(Role.FILL, Role.READ, Role.WRITE, Role.FILL),
    *_both_ways(Role.STORE, Role.FILL, Role.LOAD, Role.STORE),
    *_both_ways(Role.FENCE, *Role),
}


def role_of(statement: Statement) -> Role | None:
    if statement.unit is Unit.BARRIER or not statement.known or (statement.fixed and counters(statement)):
        return Role.FENCE
    if "into-lds" in statement.traits:
        return Role.FILL
    if "scalar-load" in statement.traits:
        return Role.LOAD
    if statement.opcode.startswith("scratch_store"):
        return Role.SPILL
    return {Kind.LR: Role.READ, Kind.LW: Role.WRITE, Kind.GR: Role.LOAD, Kind.GW: Role.STORE}.get(statement.kind)


def _ignores_barrier(flow: Flow, access: int, other: int) -> bool:
    """A loop's barriers order LDS. They order a load into registers too if it is coherent, or may meet a store."""
    statements = flow.statements
    load = statements[access]
    if statements[other].unit is not Unit.BARRIER or load.unit is not Unit.LOAD or role_of(load) is not Role.LOAD:
        return False
    return other in _far_from_stores(flow) and not re.search(r"\b(sc[01]|glc)\b", load.text)


@lru_cache(maxsize=2)
def _far_from_stores(flow: Flow) -> frozenset[int]:
    """The statements of the loops that store nothing, and that other barriers part from every store of another wave."""
    stores = {index for index, one in enumerate(flow.statements) if one.kind is Kind.GW or not one.known}
    shared = {index for index in stores if role_of(flow.statements[index]) is not Role.SPILL}
    quiet = (loop for loop in flow.loops if stores.isdisjoint(loop.members) and shared.isdisjoint(loop.neighbours))
    return frozenset[int]().union(*(loop.members for loop in quiet))


def swapped(original: Flow, block: range, pairs: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """The statements of a block of the original, as (earlier, later), that had to keep their order and have not."""
    statements = original.statements
    roles = [(index, role) for index in block if (role := role_of(statements[index]))]
    for (earlier, first), (later, second) in combinations(roles, 2):
        is_swapped = pairs[later] < pairs[earlier] and (first, second) in _ORDERED
        if is_swapped and not (
            _ignores_barrier(original, earlier, later) or _ignores_barrier(original, later, earlier)
        ):
            yield earlier, later
    kept = [index for index in block if index in pairs]
    for fixed in (index for index in kept if statements[index].fixed):
        crossed = (index for index in kept if (index < fixed) != (pairs[index] < pairs[fixed]))
        yield from ((min(index, fixed), max(index, fixed)) for index in crossed)


class Unawaited(NamedTuple):
    """An access that the original has awaited at `later` and the new kernel has not. Numbers are the original's."""

    access: int
    later: int
    counter: Unit
    wait: int


class _Progress(NamedTuple):
    """An access as one kernel sees it: how many have followed it in order, or the wait that has awaited it."""

    younger: int = 0
    wait: int | None = None


class Waits:
    """Follows each access through both kernels at once, on every way, until the new one has awaited it."""

    def __init__(self, new: Flow, original: Flow, pairs: Mapping[int, int]) -> None:
        self._new, self._original, self._pairs = new, original, pairs
        self._blocks = dict(zip(original.blocks, new.blocks.values(), strict=True))
        self._roles = {
            start: [(index, role) for index in block if (role := self._role(index))]
            for start, block in original.blocks.items()
        }

    def _role(self, index: int) -> Role | None:
        leaves = self._original.escapes(index) and index in self._pairs
        return Role.FENCE if leaves else role_of(self._original.statements[index])

    def lost(self, changed: frozenset[int]) -> Iterator[Unawaited]:
        """At most one for each access. Only one that can meet a `changed` block can have lost a wait."""
        leading = {start for start in self._original.blocks if start in changed}
        pending = list(leading)
        while pending:
            earlier = set(self._original.predecessors[pending.pop()]) - leading
            leading |= earlier
            pending += earlier
        for start in sorted(leading):
            for access, role in self._roles[start]:
                for counter in counters(self._original.statements[access]):
                    if found := self._follow(access, role, counter, start):
                        yield found

    def _follow(self, access: int, role: Role, counter: Unit, home: int) -> Unawaited | None:
        in_order = returns_in_order(self._original.statements[access])
        rest = range(access + 1, self._original.blocks[home].stop)
        new_rest = range(self._pairs[access] + 1, self._blocks[home].stop)
        pending = [(home, rest, new_rest, _Progress(), _Progress())]
        seen = set()
        while pending:
            start, run, new_run, before, new_before = pending.pop()
            after = _through(self._original, run, before, counter, in_order, None)
            # A wait that does not name the counter still leaves no more in flight than it can count.
            new_after = _through(self._new, new_run, new_before, counter, in_order, MOST_LEFT[counter])
            if after.wait is not None:
                for later, later_role in self._roles[start]:
                    was_awaited = before.wait is not None or after.wait < later
                    is_awaited = new_after.wait is not None and new_after.wait < self._pairs[later]
                    is_lost = was_awaited and not is_awaited and (role, later_role) in _AWAITED
                    if is_lost and not _ignores_barrier(self._original, access, later):
                        return Unawaited(access, later, counter, after.wait)
            for successor in self._original.successors[start] if new_after.wait is None else ():
                if (successor, after, new_after) not in seen:
                    seen.add((successor, after, new_after))
                    blocks = self._original.blocks[successor], self._blocks[successor]
                    pending.append((successor, *blocks, after, new_after))
        return None


def _through(
    flow: Flow, run: range, before: _Progress, counter: Unit, in_order: bool, unnamed: int | None
) -> _Progress:
    if before.wait is not None:
        return before
    younger = before.younger
    for index in run:
        statement = flow.statements[index]
        if statement.unit is Unit.WAIT:
            named = statement.reads_left if counter is Unit.READ else statement.loads_left
            if (left := unnamed if named is None else named) is not None and younger >= left:
                return _Progress(wait=index)
        elif statement.unit is counter and in_order and statement.known and returns_in_order(statement):
            younger = min(younger + 1, MOST_LEFT[counter])
    return _Progress(younger)
