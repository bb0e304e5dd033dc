"""A loop body as the instructions that TensileLite's interleaver would emit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from synth.families.subtile.geometry import Geometry
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, Slot, tolerated_loads
from synth.families.subtile.positions import Positions, Role
from synth.families.subtile.text import describe
from synth.loop.instruction import Instruction, Unit
from synth.loop.machine import Machine, Ways


class WaitFlags(NamedTuple):
    """What the text does not print about a wait_gr."""

    adjust_vmcnt: bool
    force_drain: bool


class Emitted(NamedTuple):
    """An instruction, the node it came from (None for the MFMAs), and which of that node's instructions it is."""

    instruction: Instruction
    node: Node | None
    offset: int
    role: Role = Role.OTHER


def wait_flags(geometry: Geometry, slot: Slot) -> dict[int, WaitFlags]:
    """The flags of each wait_gr in a slot, by node number."""
    flags = {}
    for chain in (slot.pre, *slot.paths):
        loaded = False
        for node in chain:
            loaded |= node.kind is NodeKind.GR
            if node.kind is NodeKind.WAIT_GR:
                own_load_needed = loaded and not node.counts
                flags[node.number] = WaitFlags(not own_load_needed, geometry.drains_at_every_wait)
    return flags


def interleave(kernel: SubtileKernel, body: Body, machine: Machine, ways: Ways | None = None) -> list[Instruction]:
    return Interleaver(kernel, machine, ways).body(body)


class Interleaver:
    """Interleaves the slots of one kernel. It remembers recent slots and nodes, so keep one for a whole search."""

    def __init__(self, kernel: SubtileKernel, machine: Machine, ways: Ways | None = None) -> None:
        self._geometry = kernel.geometry
        self._machine = machine
        self._ways = dict(ways or {})
        self._expanded = lru_cache(maxsize=16384)(self._expand)
        self._mfmas = lru_cache(maxsize=1024)(self._expand_mfmas)
        self._remembered = lru_cache(maxsize=4096)(self._interleave)

    def body(self, body: Body) -> list[Instruction]:
        """Every instruction in issue order, ending with the loop's branch."""
        instructions = [emitted.instruction for slot in body for emitted in self.slot(slot)]
        return [
            *instructions,
            Instruction(self._machine.plain(Unit.BRANCH), "s_cbranch to the loop's start", "loop end"),
        ]

    def slot(self, slot: Slot) -> tuple[Emitted, ...]:
        """One slot in issue order. It does not depend on the slots around it."""
        return self._remembered(slot)

    def _interleave(self, slot: Slot) -> tuple[Emitted, ...]:
        mfmas = self._mfmas(slot.place(0), slot.step, slot.tiles_a, slot.tiles_b)
        gaps: list[list[Emitted]] = [[] for _ in mfmas]
        if len(mfmas) == 1:
            gaps[0] = [emitted for path in slot.paths for emitted in self._chain(slot, path)]
        else:
            positions = Positions(len(mfmas), self._machine.read_to_wait_mfmas, multi_du=self._geometry.multi_du)
            spots: list[tuple[int, Emitted]] = []
            for path in sorted(filter(None, slot.paths), key=lambda path: (not _waits(path), path[0].number)):
                chain = self._chain(slot, path)
                roles = [emitted.role for emitted in chain]
                spots += zip(positions.place(roles, waits=_waits(path)), chain, strict=True)
            for position, emitted in sorted(spots, key=lambda spot: spot[0]):
                gaps[position // 2].append(emitted)
        order = self._chain(slot, slot.pre)
        for mfma, gap in zip(mfmas, gaps, strict=True):
            order.append(mfma)
            order += gap
        flags = wait_flags(self._geometry, slot)
        return tuple(self._with_counts(order, flags) if flags else order)

    def _with_counts(self, order: list[Emitted], flags: dict[int, WaitFlags]) -> Iterator[Emitted]:
        buffer_loads = 0
        for emitted in order:
            buffer_loads += emitted.role is Role.LOAD
            if emitted.node is None or emitted.node.kind is not NodeKind.WAIT_GR:
                yield emitted
                continue
            adjust, drain = flags[emitted.node.number]
            printed = tolerated_loads(self._geometry, emitted.node)
            count = min((0 if drain else printed) + (buffer_loads if adjust else 0), self._machine.loads.max_count)
            text = f"s_wait_tensorcnt {count}" if self._geometry.tdm else f"s_waitcnt vmcnt({count})"
            yield emitted._replace(instruction=replace(emitted.instruction, text=text, loads_left=count))

    def _chain(self, slot: Slot, chain: Chain) -> list[Emitted]:
        return [emitted for node in chain for emitted in self._expanded(node, slot.place(node.number))]

    def _expand_mfmas(self, place: str, step: int, tiles_a: range, tiles_b: range) -> tuple[Emitted, ...]:
        cost, snakes = self._geometry.mfma_cost(self._machine), self._geometry.snakes
        pairs = [(a, b) for row, a in enumerate(tiles_a) for b in (tiles_b[::-1] if snakes and row % 2 else tiles_b)]
        return tuple(
            Emitted(Instruction(cost, f"mfma A[{a}] x B[{b}] k{step}", place), None, offset)
            for offset, (a, b) in enumerate(pairs)
        )

    def _expand(self, node: Node, place: str) -> tuple[Emitted, ...]:
        made = enumerate(self._instructions(node, place))
        return tuple(Emitted(instruction, node, offset, role) for offset, (role, instruction) in made)

    def _instructions(self, node: Node, place: str) -> Iterator[tuple[Role, Instruction]]:
        plain = self._machine.plain
        match node.kind:
            case NodeKind.LR:
                yield from self._reads(node, place)
            case NodeKind.GR:
                yield from self._loads(node, place)
            case NodeKind.WAIT_LR:
                yield Role.WAIT, Instruction(plain(Unit.WAIT), "s_waitcnt lgkmcnt(0)", place, reads_left=0)
            case NodeKind.WAIT_GR:
                yield Role.WAIT, Instruction(plain(Unit.WAIT), describe(node), place)
            case NodeKind.SYNC:
                yield Role.BARRIER, Instruction(plain(Unit.BARRIER), "s_barrier", place)
            case NodeKind.LR_INC | NodeKind.GR_INC:
                tensor, reading = self._geometry.tensors[node.tensor], node.kind is NodeKind.LR_INC
                count = tensor.read_inc_instructions if reading else tensor.load_inc_instructions
                cost = plain(Unit.VECTOR if reading else Unit.SCALAR)
                for part in range(count):
                    yield Role.OTHER, Instruction(cost, f"{node.kind}({node.tensor}) {part + 1}/{count}", place)

    def _reads(self, node: Node, place: str) -> Iterator[tuple[Role, Instruction]]:
        tensor = self._geometry.tensors[node.tensor]
        cost = self._geometry.read_cost(tensor, self._machine, self._ways)
        for tiles, steps in tensor.read_atoms(node.tiles, node.steps):
            text = f"ds_read_b{32 if tensor.is_scale else 128} {_operand(node, tiles, steps)}"
            yield from [(Role.READ, Instruction(cost, text, place))] * tensor.reads_per_atom

    def _loads(self, node: Node, place: str) -> Iterator[tuple[Role, Instruction]]:
        geometry, tensor = self._geometry, self._geometry.tensors[node.tensor]
        cost = geometry.load_cost(tensor, self._machine)
        for atom in tensor.load_atoms(node.tiles, node.steps):
            for _ in range(geometry.loads_of(tensor, atom)):
                if geometry.tdm:
                    steps = range(atom.steps.start, atom.steps.start + tensor.slice_steps)
                    text = f"tensor_load {_operand(node, range(tensor.tiles), steps)}"
                    yield Role.TENSOR_LOAD, Instruction(cost, text, place)
                else:
                    yield Role.M0, Instruction(self._machine.plain(Unit.SCALAR), f"m0 for {node.tensor}", place)
                    yield Role.LOAD, Instruction(cost, f"buffer_load {_operand(node, *atom)}", place)


def _waits(path: Chain) -> bool:
    return any(node.kind is NodeKind.WAIT_GR for node in path)


def _operand(node: Node, tiles: range, steps: range) -> str:
    tile_text, step_text = (f"{span[0]}-{span[-1]}" if len(span) > 1 else span[0] for span in (tiles, steps))
    return f"{node.tensor}[{tile_text}] k{step_text} of n{f'+{node.mt}' if node.mt else ''}"
