"""What each entry of a pack stream follows and precedes, by the validator's formulas."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from synth.families.cms.validator.subject import Abort

CONVERSION_GAP = 2
PACK_MFMA_GAP = 5
GROUP_REGISTERS = 8
# In a group of 24: the entries that convert, and those that share the scratch register in pairs.
CONVERSIONS = (0, 1, 2, 3, 20, 21, 22, 23)
SCRATCH_ENTRIES = range(4, 20)

LOW_PARTS_OF_24 = {20: (17, 19), 21: (13, 15, 20), 22: (9, 11, 21), 23: (5, 7, 22)}
FOLLOWS_OF_10 = {4: (0, 1), 5: (2, 3), 6: (5,), 7: (5, 6), 8: (4, 7), 9: (4, 8)}
_FOLLOWS_OF_SCRATCH = {entry: (entry - 1 if entry % 2 else (entry - 4) // 4,) for entry in SCRATCH_ENTRIES}
# Per size of a TF32 group, the earlier entries that each later one needs. The last four yield the low parts.
NEEDS: dict[int, Mapping[int, tuple[int, ...]]] = {10: FOLLOWS_OF_10, 24: {**_FOLLOWS_OF_SCRATCH, **LOW_PARTS_OF_24}}
_FEEDS_OF_10 = {0: 4, 1: 4, 2: 5, 3: 5, 4: 8, 5: 6}
SWAPPED_REGISTERS = {
    1: (),
    2: ((1, 8), (3, 10), (5, 12), (7, 14)),
    4: (
        *((1, 8), (2, 16), (3, 24), (5, 12), (6, 20), (7, 28)),
        *((10, 17), (11, 25), (14, 21), (15, 29), (19, 26), (23, 30)),
    ),
}


class Use(NamedTuple):
    """The first MFMA to take a tile's high part, or its low part."""

    tile: int
    low: bool = False


class Rule(NamedTuple):
    # Indices into the stream's packs followed by its source reads.
    follows: tuple[int, ...]
    # The consumer is the earlier of these two: an MFMA, and an entry of the same stream.
    use: Use | None = None
    feeds: int | None = None
    gap: int = 0


@lru_cache(maxsize=256)
def plain_rules(key: str, packs: int, reads: int, tiles: int) -> tuple[Rule, ...]:
    if reads < 2 or packs < tiles:
        raise Abort(f"{key} needs at least 2 source reads, and an entry for each of its {tiles} tiles")
    firsts = [packs + 2 * (index % (reads // 2)) for index in range(packs)]
    return tuple(Rule((first, first + 1), Use(index // (packs // tiles))) for index, first in enumerate(firsts))


@lru_cache(maxsize=256)
def rules_of_24(key: str, packs: int, reads: int) -> tuple[Rule, ...]:
    groups, rest = divmod(packs, 24)
    if rest or reads % groups or reads // groups > GROUP_REGISTERS:
        raise Abort(f"{key} must be whole groups of 24 that share its {reads} source reads equally, at most 8 each")
    per_group = reads // groups
    registers_per_read = GROUP_REGISTERS // per_group
    rules = []
    for group in range(groups):
        start, first_read = 24 * group, packs + group * per_group
        for entry in range(4):
            low, high = (first_read + register // registers_per_read for register in (2 * entry, 2 * entry + 1))
            rules.append(Rule(tuple(range(low, high + 1)), Use(group), gap=CONVERSION_GAP))
        rules += [Rule((start + earlier,)) for (earlier,) in _FOLLOWS_OF_SCRATCH.values()]
        for follows in LOW_PARTS_OF_24.values():
            rules.append(Rule(tuple(start + entry for entry in follows), Use(group, True), gap=CONVERSION_GAP))
    return _within(key, rules, reads)


def swap_count(vector_width: int) -> int:
    if vector_width not in SWAPPED_REGISTERS:
        raise Abort(f"the register swaps for VectorWidth {vector_width} are unknown: it must be 1, 2 or 4")
    return len(SWAPPED_REGISTERS[vector_width])


@lru_cache(maxsize=256)
def rules_of_10(key: str, packs: int, reads: int, vector_width: int) -> tuple[Rule, ...]:
    swaps = swap_count(vector_width)
    groups, rest = divmod(packs - swaps, 10)
    if rest or groups < 0:
        raise Abort(f"{key} must be {swaps} swaps and then whole groups of 10")
    producers = [packs + read for read in _register_sources(key, groups, reads, vector_width)]
    rules = []
    for index, (first, second) in enumerate(SWAPPED_REGISTERS[vector_width]):
        rules.append(Rule((producers[first], producers[second])))
        producers[first] = producers[second] = index
    for group in range(groups):
        start = swaps + 10 * group
        for entry in range(10):
            feeds = start + _FEEDS_OF_10[entry] if entry in _FEEDS_OF_10 else None
            if entry < 4:
                register = GROUP_REGISTERS * group + 2 * entry
                rules.append(Rule(tuple(producers[register : register + 2]), Use(group), feeds, CONVERSION_GAP))
                continue
            follows = tuple(start + earlier for earlier in FOLLOWS_OF_10[entry])
            if feeds is None:
                rules.append(Rule(follows, Use(group, True), gap=CONVERSION_GAP))
            else:
                rules.append(Rule(follows, None, feeds, PACK_MFMA_GAP))
    return _within(key, rules, reads)


def _register_sources(key: str, groups: int, reads: int, width: int) -> list[int]:
    """The read that fills each register."""
    if width > 1:
        if reads != GROUP_REGISTERS or groups > width:
            raise Abort(f"{key} has swaps, so it needs 8 source reads and at most {width} groups")
        return [width * (x % 8 // width) + x // 8 for x in range(GROUP_REGISTERS * width)]
    registers = GROUP_REGISTERS * groups
    if registers < reads:
        raise Abort(f"{key} has fewer registers than source reads")
    return [x // (registers // reads) for x in range(registers)]


def _within(key: str, rules: list[Rule], reads: int) -> tuple[Rule, ...]:
    if any(max(rule.follows) >= len(rules) + reads for rule in rules):
        raise Abort(f"{key} needs more than its {reads} source reads")
    return tuple(rules)
