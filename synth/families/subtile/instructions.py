"""The instructions that TensileLite emits for a node and for a slot's MFMAs, with symbolic registers.

A value without a name is whatever its register holds: pointers are updated in place, and an effect says what they
mean. Accumulators are left out, since only the MFMAs touch them and their order is fixed.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from synth.families.subtile.geometry import Geometry, SlotShape, Tensor, TileAtom
from synth.families.subtile.paths import Node, NodeKind, tolerated_loads, version_of
from synth.loop.instruction import M0, SCC, Advance, Fetch, Fill, Instruction, Kind, Pointer, Unit, Value
from synth.loop.machine import Machine, Ways

_OPERAND = "operand"


def node_instructions(
    geometry: Geometry, machine: Machine, node: Node, place: str = "", ways: Ways | None = None
) -> list[Instruction]:
    """A node's instructions in order. A wait_gr has its printed count, which `load_wait` replaces."""
    match node.kind:
        case NodeKind.LR:
            return list(_reads(geometry, machine, node, place, ways))
        case NodeKind.GR:
            return list(_loads(geometry, machine, node, place))
        case NodeKind.LR_INC:
            return _read_inc(geometry.tensors[node.tensor], machine, place)
        case NodeKind.GR_INC:
            return _load_inc(geometry, machine, node, place)
        case NodeKind.WAIT_GR:
            return [load_wait(geometry, machine, tolerated_loads(geometry, node), place)]
        case NodeKind.WAIT_LR:
            text = "s_waitcnt lgkmcnt(0)"
            return [Instruction(machine.plain(Unit.WAIT), text, place, reads_left=0, kind=Kind.SYNC, stream=node.kind)]
        case NodeKind.SYNC:
            return [Instruction(machine.plain(Unit.BARRIER), "s_barrier", place, kind=Kind.SYNC, stream=node.kind)]
    return []


def instruction_count(geometry: Geometry, node: Node) -> int:
    """How many instructions `node_instructions` gives."""
    match node.kind:
        case NodeKind.LR:
            tensor = geometry.tensors[node.tensor]
            return len(tensor.read_atoms(node.tiles, node.steps)) * tensor.reads_per_atom
        case NodeKind.GR:
            return load_count(geometry, node) * (1 if geometry.tdm else 2)
        case NodeKind.LR_INC:
            return geometry.tensors[node.tensor].read_inc_instructions
        case NodeKind.GR_INC:
            return geometry.tensors[node.tensor].load_inc_instructions
    return int(node.kind not in (NodeKind.SKIP, NodeKind.INLINE))


def load_count(geometry: Geometry, node: Node) -> int:
    """How far a node raises the load counter."""
    if node.kind is not NodeKind.GR:
        return 0
    tensor = geometry.tensors[node.tensor]
    return sum(geometry.loads_of(tensor, atom) for atom in tensor.load_atoms(node.tiles, node.steps))


def mfma_instructions(geometry: Geometry, machine: Machine, slot: SlotShape, place: str = "") -> list[Instruction]:
    cost, steps = geometry.mfma_cost(machine), range(slot.step, slot.step + 1)
    operands: tuple[dict[int, tuple[Value, ...]], ...] = ({}, {})
    for tensor in geometry.tensors.values():
        for tile in slot.tiles(tensor):
            (atom,) = tensor.read_atoms(range(tile, tile + 1), steps)
            operands[tensor.axis][tile] = (*operands[tensor.axis].get(tile, ()), *_operand_values(tensor, atom, 0))
    mfma = partial(Instruction, cost, place=place, kind=Kind.MFMA, stream="MFMA")
    return [
        mfma(f"mfma A[{a}] x B[{b}] k{slot.step}", uses=operands[0][a] + operands[1][b])
        for row, a in enumerate(slot.tiles_a)
        for b in (slot.tiles_b[::-1] if geometry.target.snakes and row % 2 else slot.tiles_b)
    ]


def load_wait(geometry: Geometry, machine: Machine, loads_left: int, place: str = "") -> Instruction:
    """A count past the counter's width saturates."""
    count = min(loads_left, machine.loads.max_count)
    text = f"s_wait_tensorcnt {count}" if geometry.tdm else f"s_waitcnt vmcnt({count})"
    return Instruction(machine.plain(Unit.WAIT), text, place, loads_left=count, kind=Kind.SYNC, stream=NodeKind.WAIT_GR)


def loop_branch(machine: Machine) -> Instruction:
    text = "s_cbranch to the loop's start"
    return Instruction(machine.plain(Unit.BRANCH), text, "loop end", kind=Kind.BRANCH, stream="branch")


def _operand_values(tensor: Tensor, atom: TileAtom, ahead: int) -> list[Value]:
    """One value per read instruction of an atom. Each has registers of its own until they are assigned."""
    register = f"v{tensor.name}{atom.tiles.start}k{atom.steps.start}"
    parts = [""] if tensor.reads_per_atom == 1 else [f".{part}" for part in range(tensor.reads_per_atom)]
    return [Value(register + part, _OPERAND, ahead) for part in parts]


def _read_addresses(tensor: Tensor) -> tuple[Value, ...]:
    return tuple(Value(f"vReadAddr{tensor.name}{index}") for index in range(tensor.read_inc_instructions))


def _cell(geometry: Geometry, tensor: Tensor, atom: TileAtom) -> Hashable:
    """A load atom's place in its buffer. A tensor load fills the buffer in one go."""
    return (0, 0) if geometry.tdm else (atom.tiles.start, atom.steps.start % tensor.slice_steps)


def _block_text(node: Node, tiles: range, steps: range) -> str:
    tile_text, step_text = (f"{span[0]}-{span[-1]}" if len(span) > 1 else span[0] for span in (tiles, steps))
    return f"{node.tensor}[{tile_text}] k{step_text} of n{f'+{node.mt}' if node.mt else ''}"


def _reads(geometry: Geometry, machine: Machine, node: Node, place: str, ways: Ways | None) -> Iterator[Instruction]:
    tensor = geometry.tensors[node.tensor]
    cost, addresses = geometry.read_cost(tensor, machine, ways), _read_addresses(tensor)
    read = partial(Instruction, cost, place=place, kind=Kind.LR, stream=f"LR {tensor.name}", uses=addresses)
    for atom in tensor.read_atoms(node.tiles, node.steps):
        text = f"ds_read_b{8 * tensor.read_bytes} {_block_text(node, *atom)}"
        cells = tuple(dict.fromkeys(_cell(geometry, tensor, source) for source in tensor.load_atoms(*atom)))
        fetch = Fetch(tensor.name, version_of(tensor, node), cells)
        yield from (read(text, writes=(value,), effect=fetch) for value in _operand_values(tensor, atom, node.mt))


def _loads(geometry: Geometry, machine: Machine, node: Node, place: str) -> Iterator[Instruction]:
    tensor = geometry.tensors[node.tensor]
    name, version = tensor.name, version_of(tensor, node)
    part = partial(Instruction, place=place, stream=f"GR {name}")
    load = partial(part, geometry.load_cost(tensor, machine), kind=Kind.GR)
    source = (Value(f"sSrd{name}0"), Value(f"sSrd{name}1"))
    for atom in tensor.load_atoms(node.tiles, node.steps):
        cell, count = _cell(geometry, tensor, atom), geometry.loads_of(tensor, atom)
        for index in range(count):
            fill = Fill(name, version, (cell,) * (index == 0), (cell,) * (index == count - 1))
            if geometry.tdm:
                steps = range(atom.steps.start, atom.steps.start + tensor.slice_steps)
                text = f"tensor_load {_block_text(node, range(tensor.tiles), steps)}"
                yield load(text, uses=(Value(f"sTdmSource{name}"), Value(f"sTdmTarget{name}")), effect=fill)
                continue
            target = Value(M0, (name, version, cell, index))
            # A scale's m0 is a move. The data's is an add, which sets the carry.
            writes = (target,) if tensor.is_scale else (target, Value(SCC))
            base = (Value(f"sWriteBase{name}"),)
            yield part(machine.plain(Unit.SCALAR), f"m0 for {name}", kind=Kind.M0, uses=base, writes=writes)
            yield load(f"buffer_load {_block_text(node, *atom)}", uses=(target, *source), effect=fill)


def _read_inc(tensor: Tensor, machine: Machine, place: str) -> list[Instruction]:
    operands = [((address,), (address,)) for address in _read_addresses(tensor)]
    return _inc(machine, Advance(tensor.name, Pointer.READ), operands, place)


def _load_inc(geometry: Geometry, machine: Machine, node: Node, place: str) -> list[Instruction]:
    name, flag = node.tensor, Value(SCC)
    base = Value(f"sWriteBase{name}")
    swap = ((base, Value(f"sSwap{name}")), (base, flag))
    if geometry.tdm:
        address, source, target = (Value(f"s{role}{name}") for role in ("Address", "TdmSource", "TdmTarget"))
        add = ((address,), (address,))
        operands = [add, ((address,), (source,)), ((source,), (source, flag)), swap, ((base,), (target,))]
    else:
        low, high, carry = Value(f"sSrd{name}0"), Value(f"sSrd{name}1"), Value(SCC, ("carry", name, node.uid))
        operands = [((low,), (low, carry)), ((high, carry), (high, flag)), swap]
    return _inc(machine, Advance(name, Pointer.GLOBAL), operands, place)


def _inc(
    machine: Machine, advance: Advance, operands: Sequence[tuple[tuple[Value, ...], tuple[Value, ...]]], place: str
) -> list[Instruction]:
    """An instruction per pair of uses and writes. The pointer has moved once the last is issued."""
    reading = advance.pointer is Pointer.READ
    stream = f"{NodeKind.LR_INC if reading else NodeKind.GR_INC}({advance.tensor})"
    return [
        Instruction(
            machine.plain(Unit.VECTOR if reading else Unit.SCALAR),
            f"{stream} {number}/{len(operands)}",
            place,
            kind=Kind.SWAP if reading else Kind.GR_INC,
            stream=stream,
            uses=uses,
            writes=writes,
            effect=advance if number == len(operands) else None,
        )
        for number, (uses, writes) in enumerate(operands, 1)
    ]
