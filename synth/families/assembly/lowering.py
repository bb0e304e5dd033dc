"""A lowered plan as the statements of each block of its loop."""

from collections.abc import Sequence
from dataclasses import replace

from synth.families.assembly.body import Body
from synth.families.assembly.in_flight import COUNTER_NAMES
from synth.families.assembly.kernel import Blocks
from synth.families.assembly.spacing import unrepeatable
from synth.families.assembly.statement import Place, Statement, decode
from synth.loop.instruction import Unit
from synth.loop.lowering import Lowered, Step

_LONGEST_NOP = 16


def blocks_of(body: Body, statements: Sequence[Statement], safe: Lowered) -> Blocks:
    """`statements` are the atoms'. Each comes with its number in the original, which a new wait or nop lacks."""
    arch, blocks = body.kernel.arch, []
    block: list[tuple[int | None, Statement]] = []
    for step in safe.steps:
        if step.atom is not None:
            block.append((body.numbers[step.atom], statements[step.atom]))
        elif step.instruction.cost.unit is Unit.WAIT:
            block.append((None, _wait(step, statements, safe, arch)))
        else:
            lengths = (min(left, _LONGEST_NOP) for left in range(step.instruction.states, 0, -_LONGEST_NOP))
            block += [(None, _made(f"s_nop {length - 1}", "wait states", arch)) for length in lengths]
        if step.atom in body.block_ends:
            # Unless XNACK is known to be off, a page fault may have a run of accesses replayed.
            while body.kernel.listing.replays is not False and (
                at := next(unrepeatable([statement for _, statement in block]), None)
            ):
                block.insert(at, (None, _made("s_nop 0", "parts accesses that cannot be replayed together", arch)))
            blocks.append(tuple(block))
            block = []
    return dict(zip(body.loop.blocks, blocks, strict=True))


def _made(text: str, comment: str, arch: str) -> Statement:
    return replace(decode(text, arch), place=Place(comment=f"; {comment}"))


def _wait(step: Step, statements: Sequence[Statement], safe: Lowered, arch: str) -> Statement:
    counts = {Unit.LOAD: step.instruction.loads_left, Unit.READ: step.instruction.reads_left}
    named = [unit for unit, count in counts.items() if count is not None]
    text = " ".join(f"{COUNTER_NAMES[unit]}({counts[unit]})" for unit in named)
    purposes = (_purpose(step, unit, statements, safe) for unit in named)
    return _made(f"s_waitcnt {text}", f"awaits {'; '.join(purposes)}", arch)


def _purpose(wait: Step, unit: Unit, statements: Sequence[Statement], safe: Lowered) -> str:
    """The youngest access that the wait is there for, and the first instruction that needs it."""
    position = {step.atom: index for index, step in enumerate(safe.steps)}
    count = safe.steps[-1].station + 1
    covers = [
        (-(cover.wait // count), position[edge.source], -edge.distance, -position[edge.target], edge)
        for cover in safe.covers
        if cover.wait % count == wait.station and statements[(edge := cover.edge).source].unit is unit
    ]
    laps, *_, edge = max(covers)
    source, target = statements[edge.source], statements[edge.target]
    result = " into LDS" if "into-lds" in source.traits else f" {source.operand_text(0)}" if source.writes else ""
    age = {0: "", -1: " of the previous iteration"}.get(laps, f" of {-laps} iterations ago")
    return f"{source.opcode}{result}{age}, for {target.opcode}"
