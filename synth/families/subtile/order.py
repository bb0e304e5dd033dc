"""A schedule's `order`: how each slot's regular paths merge with its MFMAs, instruction by instruction.

In a record it is one string per slot, such as "3 M 1 M 1 5 M*6". M is the next MFMA, a number is the next instruction
of that node, and *n repeats. The preMFMA path runs before all of them, and is not listed.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from synth.checker.verdict import Violation
from synth.errors import InputError
from synth.families.subtile.geometry import Geometry, SlotShape
from synth.families.subtile.instructions import instruction_count
from synth.families.subtile.paths import (
    MFMA_NODE,
    Body,
    Chain,
    Merge,
    Node,
    Order,
    Slot,
    in_print_order,
    numbered_chains,
)
from synth.loop.instruction import MAX_INSTRUCTIONS

_RUN = re.compile(r"(M|[1-9][0-9]{0,5})(?:\*([1-9][0-9]{0,5}))?")


def ordered_slot(
    geometry: Geometry,
    shape: SlotShape,
    pre: Sequence[Node],
    paths: Sequence[Sequence[Node]],
    turns: Sequence[int | None],
) -> tuple[Slot, Merge]:
    """A numbered slot and its merge. Per instruction, `turns` has an index into `paths`, or None for an MFMA."""
    before, *beside = numbered_chains(geometry, [pre, *paths])
    pending = [iter(_numbers(geometry, path)) for path in beside]
    merge = tuple(MFMA_NODE if turn is None else next(pending[turn]) for turn in turns)
    return Slot(*shape, before, in_print_order(beside)), merge


def carried_order(geometry: Geometry, main: Body, order: Order, body: Body) -> Order:
    """The order of a drain loop, or of an edited loop, that is nearest to the main loop's.

    A node keeps the places of the main loop's node of its number, as far as its path allows. Any other follows
    its predecessor at once.
    """
    return tuple(_carried(geometry, old, merge, new) for old, merge, new in zip(main, order, body, strict=True))


def _carried(geometry: Geometry, old: Slot, merge: Merge, new: Slot) -> Merge:
    kinds = {node.number: (node.kind, node.tensor) for node in old.nodes()}
    places = defaultdict(list)
    for place, number in enumerate(merge):
        places[number].append(place)
    placed = [(place, MFMA_NODE) for place in places[MFMA_NODE]]
    for path in new.paths:
        latest = -1
        for node in path:
            own = iter(places[node.number] if kinds.get(node.number) == (node.kind, node.tensor) else ())
            for _ in range(instruction_count(geometry, node)):
                latest = max(latest, next(own, latest))
                placed.append((latest, node.number))
    return tuple(number for _, number in sorted(placed, key=lambda pair: pair[0]))


def _numbers(geometry: Geometry, path: Chain) -> list[int]:
    return [node.number for node in path for _ in range(instruction_count(geometry, node))]


def misfits(geometry: Geometry, body: Body, order: Order) -> Iterator[Violation]:
    """Where `order` is no merge of the body's paths and MFMAs."""
    remedy = "Correct it, or remove `order` to leave the merge to TensileLite's interleaver."
    if len(order) != len(body):
        yield Violation("order-mismatch", f"`order` has {len(order)} slots, and the loop has {len(body)}. {remedy}")
        return
    for slot, merge in zip(body, order, strict=True):
        if found := _misfit(geometry, slot, merge):
            number, problem = found
            place = slot.place(number)
            yield Violation("order-mismatch", f"`order` {problem.format(place)}. {remedy}", (place,))


def _misfit(geometry: Geometry, slot: Slot, merge: Merge) -> tuple[int, str] | None:
    """The first node at fault, and what is wrong with it."""
    paths = [_numbers(geometry, path) for path in slot.paths]
    path_of = {number: index for index, path in enumerate(paths) for number in path}
    wanted = Counter(number for path in paths for number in path) + Counter({MFMA_NODE: slot.shape.mfmas})
    given = Counter(merge)
    for number in sorted(wanted.keys() | given.keys()):
        if number not in wanted:
            return number, "lists {}, which is no instruction of a regular path"
        if given[number] != wanted[number]:
            return number, f"lists {given[number]} instructions of {{}}, which has {wanted[number]}"
    pending = [iter(path) for path in paths]
    for number in merge:
        if number != MFMA_NODE and (due := next(pending[path_of[number]])) != number:
            return number, f"puts {{}} ahead of node {due}, which precedes it on its path"
    return None


def print_order(order: Order) -> list[str]:
    def run(number: int, length: int) -> str:
        return f"{number or 'M'}{f'*{length}' if length > 1 else ''}"

    return [" ".join(run(number, len(list(same))) for number, same in groupby(merge)) for merge in order]


def parse_order(record: object) -> Order:
    if not isinstance(record, list) or not all(isinstance(line, str) for line in record):
        raise InputError('`order` must be a list with one string per slot, such as ["M 1 M 1 M*6", "M*8"]')
    order, total = [], 0
    for index, line in enumerate(record):
        merge: list[int] = []
        for word in line.split():
            if not (run := _RUN.fullmatch(word)):
                raise InputError(f"order[{index}]: cannot read {word[:30]!r}: write M, a node's number, or M*4")
            length = int(run[2] or 1)
            if (total := total + length) > 2 * MAX_INSTRUCTIONS:
                raise InputError(f"`order` is longer than any loop: the limit of instructions is {MAX_INSTRUCTIONS:,}")
            merge += [MFMA_NODE if run[1] == "M" else int(run[1])] * length
        order.append(tuple(merge))
    return tuple(order)
