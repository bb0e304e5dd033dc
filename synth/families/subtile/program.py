"""A paths schedule as a program for the abstract machine."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from synth.checker import program as ops
from synth.checker.program import Block, CodePath, Op, Pointer, Program, Site, Skip, Stage, Value
from synth.families.subtile.geometry import Geometry, Tensor, TileAtom
from synth.families.subtile.interleave import Emitted, Interleaver
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, PathsSchedule, Slot, tolerated_loads, version_of
from synth.families.subtile.text import describe
from synth.loop.instruction import Unit
from synth.loop.machine import Machine

PRELOOP, MAIN, NGLL, NLL = "preloop", "main loop", "NGLL", "NLL"


def bodies(schedule: PathsSchedule) -> dict[str, Body]:
    """The main loop, then the drain loops that this prefetch depth has."""
    drains = [(NGLL, schedule.ngll), (NLL, schedule.nll)][2 - schedule.kernel.geometry.pgr :]
    return {MAIN: schedule.main} | {name: body for name, body in drains if body is not None}


def site(slot: Slot | None, node: Node) -> Site:
    """Where a node of a slot stands, or else a node of the preloop."""
    place = slot.place(node.number) if slot else f"{PRELOOP} node {node.number}"
    return Site(place, f"{' '.join(describe(node).split())} at {place}", place)


def under_every_merge(schedule: PathsSchedule, machine: Machine) -> Program:
    """Nothing orders a slot's regular paths against each other, or against its MFMAs."""
    geometry = schedule.kernel.geometry

    def stages(body: Body) -> Iterator[Stage]:
        for slot in body:
            pre = _chain(geometry, slot, slot.pre, 0)
            loads = sum(isinstance(op, ops.Load) for op in pre)
            yield [pre]
            yield [[_mfmas(geometry, slot)], *(_chain(geometry, slot, path, loads) for path in slot.paths)]

    return _program(schedule, machine, stages)


def as_interleaved(schedule: PathsSchedule, machine: Machine) -> Program:
    """One merge alone: the one that TensileLite's interleaver makes."""
    geometry = schedule.kernel.geometry
    interleaver = Interleaver(schedule.kernel, machine)

    def stages(body: Body) -> Iterator[Stage]:
        return ([list(_in_issue_order(geometry, slot, interleaver.slot(slot)))] for slot in body)

    return _program(schedule, machine, stages)


def _program(schedule: PathsSchedule, machine: Machine, stages: Callable[[Body], Iterable[Stage]]) -> Program:
    geometry = schedule.kernel.geometry
    loop, *drains = (Block(name, list(stages(body))) for name, body in bodies(schedule).items())
    return Program(
        code_paths=[CodePath(list(_preloop(geometry, schedule.preloop or ())), loop, drains)],
        buffers=geometry.buffers,
        versions={name: tensor.unroll for name, tensor in geometry.tensors.items()},
        max_reads_left=machine.lds.max_count,
        max_loads_left=machine.loads.max_count,
        reuses_registers=False,
    )


def _preloop(geometry: Geometry, preloop: Chain) -> Iterator[Block | Skip]:
    loads = 0
    for node in preloop:
        if node.kind is NodeKind.SKIP:
            yield Skip(node.remaining, node.target)
        else:
            chain = _operations(geometry, site(None, node), node, loads, loads)
            if node.kind is NodeKind.GR:
                loads += len(chain)
            yield Block(PRELOOP, [[chain]])


def _chain(geometry: Geometry, slot: Slot, nodes: Chain, loads_before: int) -> list[Op]:
    chain: list[Op] = []
    own_loads = 0
    for node in nodes:
        operations = _operations(geometry, site(slot, node), node, loads_before + own_loads, own_loads)
        if node.kind is NodeKind.GR:
            own_loads += len(operations)
        chain += operations
    return chain


def _in_issue_order(geometry: Geometry, slot: Slot, issued: Sequence[Emitted]) -> Iterator[Op]:
    operations = {node: _operations(geometry, site(slot, node), node, 0, 0) for node in slot.nodes()}
    for instruction, node, offset, _ in issued:
        if node is None:
            if offset == 0:
                yield _mfmas(geometry, slot)
        elif instruction.cost.unit is Unit.WAIT:
            yield ops.Wait(site(slot, node), instruction.reads_left, instruction.loads_left)
        elif instruction.cost.unit is Unit.LOAD:
            # An m0 write precedes each load that is no tensor load.
            yield operations[node][offset if geometry.tdm else offset // 2]
        elif node.kind is NodeKind.LR or (offset == 0 and node.kind is not NodeKind.GR):
            # Each instruction of an LR stands for all of it, which errs on the safe side.
            yield operations[node][0]


def _operations(geometry: Geometry, where: Site, node: Node, slot_loads: int, chain_loads: int) -> list[Op]:
    """A node's operations, given the loads that are sure to precede it in its slot, and those on its own chain."""
    match node.kind:
        case NodeKind.LR:
            return [_read(geometry, where, node)]
        case NodeKind.GR:
            return list(_loads(geometry, where, node))
        case NodeKind.WAIT_LR:
            return [ops.Wait(where, reads_left=0)]
        case NodeKind.WAIT_GR:
            return [ops.Wait(where, loads_left=_loads_left(geometry, node, slot_loads, chain_loads))]
        case NodeKind.SYNC:
            return [ops.Barrier(where)]
        case NodeKind.LR_INC | NodeKind.GR_INC:
            return [ops.Advance(where, node.tensor, Pointer.READ if node.kind is NodeKind.LR_INC else Pointer.GLOBAL)]
    return []


def _loads_left(geometry: Geometry, wait: Node, slot_loads: int, chain_loads: int) -> int:
    """A parallel load that is merged in first raises the count and the loads in flight alike, so it is left out."""
    printed = tolerated_loads(geometry, wait)
    awaits_own_slot = chain_loads > 0 and printed == 0
    return (0 if geometry.drains_at_every_wait else printed) + (0 if geometry.tdm or awaits_own_slot else slot_loads)


def _cell(geometry: Geometry, tensor: Tensor, atom: TileAtom) -> tuple[int, int]:
    """A load atom's place in its buffer. A tensor load fills the buffer in one go."""
    return (0, 0) if geometry.tdm else (atom.tiles.start, atom.steps.start % tensor.slice_steps)


def _loads(geometry: Geometry, where: Site, node: Node) -> Iterator[Op]:
    tensor = geometry.tensors[node.tensor]
    version = version_of(tensor, node)
    for atom in tensor.load_atoms(node.tiles, node.steps):
        cells, count = [_cell(geometry, tensor, atom)], geometry.loads_of(tensor, atom)
        for index in range(count):
            yield ops.Load(
                where, tensor.name, version, cells if index == 0 else (), cells if index == count - 1 else ()
            )


def _registers(tensor: Tensor, tiles: range, steps: range, ahead: int) -> list[Value]:
    return [Value((tensor.name, atom.tiles.start, atom.steps.start), ahead) for atom in tensor.read_atoms(tiles, steps)]


def _read(geometry: Geometry, where: Site, node: Node) -> Op:
    tensor = geometry.tensors[node.tensor]
    cells = list(dict.fromkeys(_cell(geometry, tensor, atom) for atom in tensor.load_atoms(node.tiles, node.steps)))
    writes = _registers(tensor, node.tiles, node.steps, node.mt)
    return ops.Read(where, tensor.name, version_of(tensor, node), cells, writes, len(writes) * tensor.reads_per_atom)


def _mfmas(geometry: Geometry, slot: Slot) -> Op:
    step = range(slot.step, slot.step + 1)
    uses = [
        value for tensor in geometry.tensors.values() for value in _registers(tensor, slot.shape.tiles(tensor), step, 0)
    ]
    return ops.Compute(Site(slot.place(0), f"the MFMAs at {slot.place(0)}", slot.place(0)), uses)
