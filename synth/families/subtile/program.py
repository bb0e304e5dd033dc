"""A paths schedule as a program for the abstract machine."""

from collections.abc import Callable, Iterable, Iterator

from synth.checker.program import MAIN, Block, CodePath, Program, Skip, Stage
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.instructions import load_count, load_wait, mfma_instructions, node_instructions
from synth.families.subtile.interleave import Interleaver
from synth.families.subtile.paths import MFMA_NODE, Body, Chain, Node, NodeKind, PathsSchedule, Slot, tolerated_loads
from synth.families.subtile.text import describe
from synth.loop.instruction import Instruction
from synth.loop.machine import Machine

__all__ = ["MAIN"]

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
            loads = sum(load_count(geometry, node) for node in slot.pre)
            yield [list(_strand(geometry, machine, slot, slot.pre, 0))]
            yield [mfmas[slot.shape], *(list(_strand(geometry, machine, slot, path, loads)) for path in slot.paths)]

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


def _strand(geometry: Geometry, machine: Machine, slot: Slot, nodes: Chain, loads_before: int) -> Iterator[Instruction]:
    """A parallel load that is merged in first raises a count and the loads in flight alike, so it is left out."""
    own_loads = 0
    for node in nodes:
        place = slot.place(node.number)
        if node.kind is NodeKind.WAIT_GR:
            printed = tolerated_loads(geometry, node)
            is_adjusted = not geometry.tdm and not (own_loads and printed == 0)
            left = (0 if geometry.drains_at_every_wait else printed) + is_adjusted * (loads_before + own_loads)
            yield load_wait(geometry, machine, left, place)
        else:
            own_loads += load_count(geometry, node)
            yield from node_instructions(geometry, machine, node, place)
