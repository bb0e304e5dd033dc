"""The edits between two loop bodies, or two preloops, of the paths form."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import product, zip_longest
from typing import NamedTuple

from synth.families.editor import Edit, common
from synth.families.subtile.editing.copies import Spot, chain_at, chains_of
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, Slot
from synth.families.subtile.text import describe


class _Loose(NamedTuple):
    """A node that is not the same in both bodies."""

    node: Node
    spot: Spot
    # The gap of the new body that it has left, or stands in.
    gap: Spot


def body_edits(before: Body, after: Body, *, is_preloop: bool = False) -> Iterator[Edit]:
    gone: list[_Loose] = []
    fresh: list[_Loose] = []
    for index, (old_slot, new_slot) in enumerate(zip_longest(before, after)):
        if old_slot == new_slot:
            continue
        if old_slot is None or new_slot is None or old_slot.shape != new_slot.shape:
            yield _other_mfmas(old_slot, new_slot)
        blank = replace(old_slot or new_slot, pre=(), paths=())
        _compare_slots(index, old_slot or blank, new_slot or blank, gone, fresh)
    for old, new in _paired(gone, fresh):
        if old and new and _meaning(old.node) != _meaning(new.node):
            place = _place(before, old, is_preloop)
            text = f"change {_text(old.node)} at {place} to {_text(new.node)}"
            yield Edit("recount" if old.node.kind is NodeKind.WAIT_GR else "relabel", place, text)
        else:
            yield _displacement(before, after, old, new, is_preloop)


def _place(body: Body, loose: _Loose, is_preloop: bool) -> str:
    number = loose.node.number
    return f"preloop node {number}" if is_preloop else body[loose.spot.slot].place(number)


def _meaning(node: Node) -> Hashable:
    return replace(node, number=0)


def _text(node: Node) -> str:
    return " ".join(describe(node).split())


def _other_mfmas(old: Slot | None, new: Slot | None) -> Edit:
    if old and new:
        tiles = f"A [{new.tiles_a[0]}-{new.tiles_a[-1]}] and B [{new.tiles_b[0]}-{new.tiles_b[-1]}]"
        return Edit("relabel", old.place(0), f"make {old.place(0)} the MFMAs of P{new.partition} k{new.step}, {tiles}")
    place = "".join(slot.place(0) for slot in (old, new) if slot)
    return Edit("delete", place, f"delete the slot of {place}") if old else Edit("insert", place, f"insert {place}")


def _displacement(before: Body, after: Body, old: _Loose | None, new: _Loose | None, is_preloop: bool) -> Edit:
    place = _place(before, old, is_preloop) if old else ""
    if new is None:
        return Edit("delete", place, f"delete {_text(old.node) if old else ''} at {place}")
    target, chain = _place(after, new, is_preloop), chain_at(after, new.spot)
    if new.spot.offset:
        where = f"after node {chain[new.spot.offset - 1].number}"
    elif new.spot.chain == 0:
        where = "first" if is_preloop else "first on the preMFMA path"
    else:
        where = f"before node {chain[1].number}" if chain[1:] else "on a path of its own"
    if old is None:
        return Edit("insert", target, f"insert {_text(new.node)} as {target}, {where}")
    whither = "" if is_preloop else " within its slot" if old.spot.slot == new.spot.slot else f" to {target}"
    return Edit("move", place, f"move {_text(new.node)} from {place}{whither}, {where}")


def _compare_slots(index: int, old: Slot, new: Slot, gone: list[_Loose], fresh: list[_Loose]) -> None:
    """Each old path goes on in the new one that has the most of it."""
    olds, news = chains_of(old), chains_of(new)
    same = {chain: b for b, chain in enumerate(news[1:-1], 1)}
    successors = {
        a: (same.pop(chain), {offset: offset for offset in range(len(chain))})
        for a, chain in enumerate(olds[1:-1], 1)
        if chain in same
    }
    options = []
    for a, b in [(0, 0), *product((a for a in range(1, len(olds) - 1) if a not in successors), same.values())]:
        kept = _kept(olds[a], news[b])
        same_numbers = len({node.number for node in olds[a]} & {node.number for node in news[b]})
        options.append((-len(kept), -same_numbers, a, b, kept))
    taken = set()
    for _, _, a, b, kept in sorted(options, key=lambda option: option[:4]):
        if a not in successors and b not in taken:
            successors[a] = b, kept
            taken.add(b)
    for a, chain in enumerate(olds):
        b, kept = successors.get(a, (len(news) - 1, {}))
        for offset in (offset for offset in range(len(chain)) if offset not in kept):
            start = max((now + 1 for was, now in kept.items() if was < offset), default=0)
            gone.append(_Loose(chain[offset], Spot(index, a, offset), Spot(index, b, start)))
    kept_in = dict(successors.values())
    for b, chain in enumerate(news):
        kept = kept_in.get(b, {})
        for offset in (offset for offset in range(len(chain)) if offset not in kept.values()):
            start = max((other + 1 for other in kept.values() if other < offset), default=0)
            fresh.append(_Loose(chain[offset], Spot(index, b, offset), Spot(index, b, start)))


def _kept(old: Chain, new: Chain) -> dict[int, int]:
    """Equal nodes are told apart by their numbers where that loses no match."""
    return max(common(old, new), common(list(map(_meaning, old)), list(map(_meaning, new))), key=len)


def _paired(gone: list[_Loose], fresh: list[_Loose]) -> Iterator[tuple[_Loose | None, _Loose | None]]:
    """Nodes that moved, then those rewritten where they stand, then the deleted and the inserted."""
    unmoved = []
    for old in gone:
        twins = [new for new in fresh if _meaning(new.node) == _meaning(old.node)]
        if twins:
            fresh.remove(twin := min(twins, key=lambda new: abs(new.spot.slot - old.spot.slot)))
            yield old, twin
        else:
            unmoved.append(old)
    for old in unmoved:
        heir = next((new for new in fresh if new.gap == old.gap and new.node.kind is old.node.kind), None)
        if heir:
            fresh.remove(heir)
        yield old, heir
    yield from ((None, new) for new in fresh)
