"""Changed copies of a loop body. Every node keeps its number, unless that is taken in the slot that it moves to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from synth.families.editor import spliced
from synth.families.subtile.paths import Body, Chain, Node, Slot, in_print_order


class Spot(NamedTuple):
    """A node, or the gap before it. Chain 0 is the preMFMA path, and the chain after the last is a new path."""

    slot: int
    chain: int
    offset: int


def chains_of(slot: Slot) -> tuple[Chain, ...]:
    return slot.pre, *slot.paths, ()


def chain_at(body: Body, spot: Spot) -> Chain:
    return chains_of(body[spot.slot])[spot.chain]


def spots_of(body: Body) -> dict[Spot, Node]:
    return {
        Spot(index, chain, offset): node
        for index, slot in enumerate(body)
        for chain, nodes in enumerate(chains_of(slot))
        for offset, node in enumerate(nodes)
    }


def end_of(body: Body, spot: Spot) -> Spot:
    return spot._replace(offset=len(chain_at(body, spot)))


def behind(spot: Spot) -> Spot:
    return spot._replace(offset=spot.offset + 1)


def edited(body: Body, gone: Sequence[Spot] = (), gap: Spot | None = None, new: Sequence[Node] = ()) -> Body:
    """Without the nodes at `gone`, and with `new` in a gap. All spots are those of `body`."""
    slots = list(body)
    for index in {spot.slot for spot in (*gone, *([gap] if gap else ()))}:
        chains = [
            [node for offset, node in enumerate(nodes) if (index, chain, offset) not in gone]
            for chain, nodes in enumerate(chains_of(body[index]))
        ]
        if gap and gap.slot == index:
            at = gap.offset - sum(spot[:2] == gap[:2] and spot.offset < gap.offset for spot in gone)
            chains[gap.chain][at:at] = _numbered(new, {node.number for nodes in chains for node in nodes})
        pre, *paths = map(tuple, chains)
        slots[index] = replace(body[index], pre=pre, paths=in_print_order(paths))
    return tuple(slots)


def _numbered(nodes: Sequence[Node], taken: set[int]) -> Iterator[Node]:
    for node in nodes:
        number = next(n for n in count(1) if n not in taken) if node.number in (0, *taken) else node.number
        taken.add(number)
        yield replace(node, number=number)


def moved(body: Body, spot: Spot, gap: Spot) -> Body:
    return edited(body, [spot], gap, [chain_at(body, spot)[spot.offset]])


def replaced(body: Body, spot: Spot, node: Node) -> Body:
    slot, chain = body[spot.slot], chain_at(body, spot)
    chain = spliced(chain, spot.offset, spot.offset + 1, replace(node, number=chain[spot.offset].number))
    pre, *paths, _ = spliced(chains_of(slot), spot.chain, spot.chain + 1, chain)
    return spliced(body, spot.slot, spot.slot + 1, replace(slot, pre=pre, paths=tuple(paths)))
