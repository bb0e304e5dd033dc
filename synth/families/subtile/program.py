"""A paths schedule as a program for the abstract machine."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from synth.checker.program import MAIN, Block, CodePath, Program, Skip, Stage
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.instructions import load_count, load_wait, mfma_instructions, node_instructions
from synth.families.subtile.interleave import Interleaver
from synth.families.subtile.paths import (
    MFMA_NODE,
    Body,
    Chain,
    Node,
    NodeKind,
    PathsSchedule,
    Slot,
    WaitFlags,
    wait_flags,
)
from synth.families.subtile.text import describe
from synth.loop.instruction import Instruction
from synth.loop.machine import Machine

PRELOOP, NGLL, NLL = "preloop", "NGLL", "NLL"


def bodies(schedule: PathsSchedule) -> dict[str, Body]:
    """The main loop, then the drain loops that this prefetch depth has."""
    drains = [(NGLL, schedule.ngll), (NLL, schedule.nll)][2 - schedule.kernel.geometry.pgr :]
    return {MAIN: schedule.main} | {name: body for name, body in drains if body is not None}


def place_of(slot: Slot | None, node: Node) -> str:
    """Where a node of a slot stands, or else a node of the preloop."""
    return slot.place(node.number) if slot else f"{PRELOOP} node {node.number}"


def label_of(slot: Slot | None, node: Node) -> str:
    return f"{' '.join(describe(node).split())} at {place_of(slot, node)}"


def under_every_merge(schedule: PathsSchedule, machine: Machine) -> Program:
    """Nothing orders a slot's regular paths against each other, or against its MFMAs."""
    geometry = schedule.kernel.geometry
    mfmas = {
        slot.shape: mfma_instructions(geometry, machine, slot.shape, slot.place(MFMA_NODE)) for slot in schedule.main
    }

    def stages(name: str, body: Body) -> Iterator[Stage]:
        for slot in body:
            strand = partial(_strand, geometry, machine, slot, wait_flags(geometry, slot))
            loads = sum(load_count(geometry, node) for node in slot.pre)
            yield [list(strand(slot.pre, 0))]
            yield [mfmas[slot.shape], *(list(strand(path, loads)) for path in slot.paths)]

    return _program(schedule, machine, stages)


def as_interleaved(schedule: PathsSchedule, machine: Machine) -> Program:
    """One merge alone: the main loop's `order`, and otherwise the one that TensileLite's interleaver makes."""
    interleaver = Interleaver(schedule.kernel, machine)

    def stages(name: str, body: Body) -> list[Stage]:
        return [[interleaver.body(body, schedule.order if name == MAIN else None)]]

    return _program(schedule, machine, stages)


def _program(schedule: PathsSchedule, machine: Machine, stages: Callable[[str, Body], Iterable[Stage]]) -> Program:
    geometry = schedule.kernel.geometry
    loop, *drains = (Block(name, list(stages(name, body))) for name, body in bodies(schedule).items())
    # A preloop runs in order, and its counts stand as printed.
    preloop = [
        Skip(node.remaining, node.target)
        if node.kind is NodeKind.SKIP
        else Block(PRELOOP, [[node_instructions(geometry, machine, node, place_of(None, node))]])
        for node in schedule.preloop or ()
    ]
    versions = {name: tensor.unroll for name, tensor in geometry.tensors.items()}
    code_paths = [CodePath(preloop, loop, drains)]
    return Program(code_paths, geometry.buffers, versions, reuses_registers=False, has_advances=True)


def _strand(
    geometry: Geometry, machine: Machine, slot: Slot, flags: Mapping[int, WaitFlags], nodes: Chain, loads: int
) -> Iterator[Instruction]:
    """A parallel load that is merged in first raises a count and the loads in flight alike, so it is left out."""
    for node in nodes:
        place = slot.place(node.number)
        if node.kind is NodeKind.WAIT_GR:
            yield load_wait(geometry, machine, flags[node.number].issued(geometry, node, loads), place)
        else:
            loads += load_count(geometry, node)
            yield from node_instructions(geometry, machine, node, place)
