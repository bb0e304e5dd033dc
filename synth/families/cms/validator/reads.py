"""Pass 4: every LDS read is retired before the first MFMA that needs it."""

from collections.abc import Iterator

from synth.families.cms.mfma_order import pair_index
from synth.families.cms.streams import KEYS, SIDES, StreamKind
from synth.families.cms.validator.first_use import FirstUse
from synth.families.cms.validator.subject import Abort, Objection
from synth.families.cms.validator.unrolled import NEVER, Unrolled


def reads_are_in_time(loop: Unrolled) -> Iterator[Objection]:
    keys = [key for key, positions in loop.streams.items() if positions and KEYS[key].kind is StreamKind.READ]
    if not keys:
        return
    if not (loop.streams.get("LRA0") and loop.streams.get("LRB0")):
        raise Abort("the schedule has local reads, so LRA0 and LRB0 must not be empty")
    if loop.traits.sub_iterations and min(loop.traits.tiles) < 2:
        raise Abort("ForceUnrollSubIter needs wave tiles of at least 2")
    first_use, done = FirstUse(loop.schedule), loop.done
    for key in keys:
        pairs = list(zip(loop.streams[key], _consumers(loop, key, first_use), strict=True))
        for offset in range(0, loop.copies(key) * loop.span, loop.span):
            for read, consumer in pairs:
                if done[offset + read] > offset + consumer:
                    yield _late(loop, key, offset + read, offset + consumer)


def _consumers(loop: Unrolled, key: str, first_use: FirstUse) -> list[int]:
    """The position of each read's first consumer, for the reads of the first copy."""
    _, side, suffix = KEYS[key]
    traits, mfmas = loop.traits, loop.schedule.num_mfma
    tiles_a, tiles_b = traits.tiles
    own_tiles = traits.tiles[SIDES.index(side)]
    # Floating point on purpose: the product sometimes falls just below the exact one, in TensileLite too.
    tiles_per_read = own_tiles / len(loop.streams[f"LR{side}0"])
    if traits.sub_iterations or mfmas == traits.terms * tiles_a * tiles_b:
        tiles_per_read /= 2
    first_tile = own_tiles // 2 if traits.sub_iterations and not suffix else 0
    base = 0 if traits.sub_iterations or suffix else mfmas // 2

    def logical(a: int, b: int) -> int:
        return base + traits.terms * pair_index(a, b, tiles_a, tiles_b, traits.sub_iterations)

    tiles = [first_tile + int(index * tiles_per_read) for index in range(len(loop.streams[key]))]
    indices = {
        tile: first_use.slot(side, tile, traits.tiles, logical) + (mfmas if suffix else 0)
        for tile in dict.fromkeys(tiles)
    }
    # Aborts if the last copy's consumer does not exist.
    loop.mfma(max(indices.values()) + (loop.copies(key) - 1) * mfmas)
    positions = {tile: loop.mfma(index) for tile, index in indices.items()}
    return [positions[tile] for tile in tiles]


def _late(loop: Unrolled, key: str, read: int, consumer: int) -> Objection:
    done = loop.done[read]
    if done == NEVER:
        problem = "is not valid. There are no guarantees on when it will be done."
    else:
        problem = (
            f"issued too late, must be guaranteed before MFMA @ idx={loop.slot(consumer)}"
            f"{loop.next_iteration(consumer, read)} but only guaranteed @ idx={loop.slot(done)}."
        )
    return loop.objection(f"{key} @ idx={loop.slot(read)} {problem}", read, consumer, done, due=(read, consumer))
