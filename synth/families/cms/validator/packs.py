"""Pass 5: every pack follows what it reads, and precedes its consumer by enough."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from synth.families.cms.streams import KEYS, SIDES, StreamKind
from synth.families.cms.validator.first_use import FirstUse
from synth.families.cms.validator.pack_rules import (
    CONVERSIONS,
    SCRATCH_ENTRIES,
    Rule,
    Use,
    plain_rules,
    rules_of_10,
    rules_of_24,
)
from synth.families.cms.validator.quad_cycles import start_times
from synth.families.cms.validator.subject import Abort, Objection
from synth.families.cms.validator.unrolled import NEVER, NLL, Unrolled


def packs_are_in_time(loop: Unrolled) -> Iterator[Objection]:
    traits = loop.traits
    keys = [key for key, positions in loop.streams.items() if positions and KEYS[key].kind is StreamKind.PACK]
    checked = [key for key in keys if loop.streams.get(_source(key))]
    if not checked or (traits.tf32 and not traits.direct_tf32):
        return
    starts = start_times(loop) if traits.tf32 else {}
    for key in checked:
        yield from _stream_objections(loop, key, starts)
    if traits.tf32 and not traits.pack_mfmas:
        # Copy 2 has the same packs as copy 1, in the same order.
        for copy in (0, 1, NLL):
            yield from _split_pairs(loop, keys, [key for key in checked if copy in _checked_copies(loop, key)], copy)


def _source(key: str) -> str:
    return key.replace("Pack", "LR")


def _checked_copies(loop: Unrolled, key: str) -> range:
    return range(1 if KEYS[key].suffix else 0, loop.copies(key))


def _rules(loop: Unrolled, key: str) -> Sequence[Rule]:
    side = SIDES.index(KEYS[key].side)
    packs, reads = loop.streams[key], len(loop.streams[_source(key)])
    if not loop.traits.tf32:
        return plain_rules(key, len(packs), reads, loop.traits.tiles[side])
    if loop.traits.pack_mfmas:
        return rules_of_10(key, len(packs), reads, loop.traits.swap_widths[side])
    rules = list(rules_of_24(key, len(packs), reads))
    # A quirk: a group's conversions get their consumers in order of time, not of index.
    for start in range(0, len(packs), 24):
        by_time = sorted((start + entry for entry in CONVERSIONS), key=packs.__getitem__)
        if by_time[3] > by_time[4]:
            raise Abort(f"{key}[{by_time[3]}] is placed before {key}[{by_time[4]}], so high and low parts mix")
        for rank, index in enumerate(by_time):
            if (rank < 4) != (index - start < 4):
                rules[index] = rules[index]._replace(use=Use(start // 24, rank >= 4))
    return rules


def _consumers(loop: Unrolled, key: str, rules: Sequence[Rule]) -> list[int]:
    """The position of each pack's consumer, for the packs of the first copy; NEVER where there is none."""
    _, side, suffix = KEYS[key]
    traits, mfmas = loop.traits, loop.schedule.num_mfma
    tiles = (traits.tiles[0] // 2, traits.tiles[1] // 2) if traits.tf32 else traits.tiles
    base = 0 if suffix else mfmas // (4 if side == "A" and traits.sub_iterations else 2)
    ahead = mfmas if suffix and traits.early_packs else 0
    first_use = FirstUse(loop.schedule)

    def position(use: Use) -> int:
        start = base + (1 + SIDES.index(side) if use.low else 0)
        index = ahead + first_use.slot(side, use.tile, tiles, lambda a, b: start + traits.terms * (a + tiles[0] * b))
        # Aborts if the last copy's consumer does not exist.
        loop.mfma(index + (loop.copies(key) - 1) * mfmas)
        return loop.mfma(index)

    uses = {use: position(use) if use else NEVER for use in dict.fromkeys(rule.use for rule in rules)}
    packs = loop.streams[key]
    return [uses[use] if feeds is None else min(uses[use], packs[feeds]) for _, use, feeds, _ in rules]


def _stream_objections(loop: Unrolled, key: str, starts: dict[int, int]) -> Iterator[Objection]:
    rules = _rules(loop, key)
    consumers = _consumers(loop, key, rules)
    lag = bool(KEYS[key].suffix) and not loop.traits.early_packs
    checks = [(rule.follows, rule.gap, consumer) for rule, consumer in zip(rules, consumers, strict=True)]
    for copy in _checked_copies(loop, key):
        offset = copy * loop.span
        packs, reads = loop.in_copy(key, copy), loop.in_copy(_source(key), copy - lag)
        finished = packs + [loop.done[read] for read in reads]
        for pack, (follows, gap, consumer) in zip(packs, checks, strict=True):
            for index in follows:
                if finished[index] > pack:
                    last = max(follows, key=finished.__getitem__)
                    yield _early(loop, pack, (packs + reads)[last], finished[last])
                    break
            else:
                if pack > offset + consumer:
                    problem = f"issued too late, must be issued before {_named(loop, offset + consumer)}."
                    yield loop.objection(f"{_named(loop, pack)} {problem}", pack, offset + consumer)
                elif gap and (passed := starts[offset + consumer] - starts[pack] - 1) < gap:
                    yield _close(loop, pack, offset + consumer, gap, passed)


def _split_pairs(loop: Unrolled, keys: list[str], checked: list[str], copy: int) -> Iterator[Objection]:
    """The two entries of a pair pass a value through the one scratch register, so no other pair may come between."""
    users: list[int] = []
    partners: dict[int, int] = {}
    for key in keys:
        packs = loop.in_copy(key, copy)
        for entry in SCRATCH_ENTRIES:
            users += packs[entry::24]
            if entry % 2 and key in checked:
                partners.update(zip(packs[entry - 1 :: 24], packs[entry::24], strict=True))
    users.sort()
    for pack, following in zip_longest(users, users[1:]):
        if pack in partners and following != partners[pack]:
            if following is None:
                raise Abort(f"{loop.place(pack)} is the last to use the scratch register, but opens a pair")
            text = (
                f"{_named(loop, pack)} has wrong interleaving. Should have been followed by "
                f"{_named(loop, partners[pack])} but was followed by {_named(loop, following)}."
            )
            yield loop.objection(text, pack, partners[pack], following)


def _named(loop: Unrolled, position: int) -> str:
    return f"{loop.key(position)} @ idx={loop.slot(position)}"


def _early(loop: Unrolled, pack: int, awaited: int, done: int) -> Objection:
    text = (
        f"{_named(loop, pack)} issued too early, must be issued after idx={loop.slot(done)} "
        f"(because of {loop.key(awaited)} issued @ idx={loop.slot(awaited)})."
    )
    return loop.objection(text, pack, *dict.fromkeys((awaited, done)), due=(awaited, pack))


def _close(loop: Unrolled, pack: int, consumer: int, gap: int, passed: int) -> Objection:
    text = (
        f"{_named(loop, pack)} has too little gap between it and {_named(loop, consumer)}. "
        f"Expected at least {gap} quad-cycles but only {passed} passed."
    )
    return loop.objection(text, pack, consumer)
