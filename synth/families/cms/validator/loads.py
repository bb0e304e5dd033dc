"""Passes 6 and 7: a load neither overwrites what is still being read, nor is read before it has landed."""

from collections.abc import Iterator

from synth.families.cms.validator.subject import Abort, Objection
from synth.families.cms.validator.unrolled import NEVER, NGL, Unrolled


def _load_streams(loop: Unrolled) -> Iterator[tuple[str, str, str]]:
    """Each stream of loads that the schedule has: its key, its operand and its name in messages."""
    for key, own, other in (("GRA", "A", "B"), ("GRB", "B", "A")):
        if loop.streams.get(key):
            yield (key, other, f"{key} (Swapped, loading {other})") if loop.traits.swapped_loads else (key, own, key)


def loads_are_not_early(loop: Unrolled) -> Iterator[Objection]:
    for key, side, name in _load_streams(loop):
        for copy in range(NGL):
            read_copy = copy - loop.traits.three_buffers
            reads = sorted(loop.in_copy(f"LR{side}0", read_copy)) if read_copy >= 0 else []
            read = max(reads, key=loop.done.__getitem__, default=-1)
            done = loop.done[read] if reads else -1
            barrier = loop.next_barrier(done) if reads else -1
            increment = max(loop.in_copy(f"GRInc{side}", copy), default=-1)
            for load in loop.in_copy(key, copy):
                if load < done:
                    yield _early(loop, name, load, read, done)
                elif load < barrier:
                    yield _unguarded(loop, name, load, read)
                elif load < increment:
                    yield _early(loop, name, load, increment, increment)


def _early(loop: Unrolled, name: str, load: int, awaited: int, done: int) -> Objection:
    text = (
        f"{name} @ idx={loop.slot(load)} is issued too early. Must be issued after idx={loop.slot(done)}"
        f"{loop.next_iteration(done, load)}, which is when {loop.key(awaited)} is guaranteed done."
    )
    return loop.objection(text, load, *dict.fromkeys((awaited, done)), due=(awaited, loop.last_barrier(load)))


def _unguarded(loop: Unrolled, name: str, load: int, read: int) -> Objection:
    key, done = loop.key(read), loop.done[read]
    text = (
        f"There is an SBarrier missing between the SWaitCnt @ idx={loop.slot(done)} (which guarantees {key} "
        f"from idx={loop.slot(read)} to done) and the {name} @ idx={loop.slot(load)}. "
        f"Order must be {key} -> SWait -> SBarrier -> {name}."
    )
    return loop.objection(text, load, read, done, due=(read, loop.last_barrier(load)))


def loads_land_before_reads(loop: Unrolled) -> Iterator[Objection]:
    suffix = 1 if loop.streams.get("LRA1") else 3
    if not loop.streams.get(f"LRA{suffix}"):
        raise Abort("the schedule has neither LRA1 nor LRA3")
    for key, side, name in _load_streams(loop):
        reads = loop.streams.get(f"LR{side}{suffix}")
        if not reads:
            raise Abort(f"the schedule has no LR{side}{suffix} to read what {key} loads")
        for copy in range(NGL):
            read = min(reads) + (copy + 1) * loop.span
            for load in loop.in_copy(key, copy):
                if loop.next_barrier(loop.done[load]) > read:
                    text = f"{name} @ idx={loop.slot(load)} is not valid. {_why_not_landed(loop, name, load, read)}"
                    yield loop.objection(text, load, read, loop.done[load], due=(load, loop.last_barrier(read)))


def _why_not_landed(loop: Unrolled, name: str, load: int, read: int) -> str:
    done = loop.done[load]
    if done == NEVER:
        return "There are no guarantees on when it will be done."
    if loop.next_barrier(load) == NEVER:
        return "There is no SBarrier acting on it."
    wait, reader = f"SWait @ idx={loop.slot(done)}", f"{loop.key(read)} @ idx={loop.slot(read)}"
    order = f"Order must be {name} -> SWait -> SBarrier -> {loop.key(read)}."
    if done > read:
        return f"It is guaranteed by the {wait} which is after the first corresponding {reader}. {order}"
    return f"No SBarrier between {wait} and {reader}. {order}"
