"""A loop body as instructions in issue order: as its `order` says, or else as TensileLite's interleaver merges it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from synth.families.subtile.geometry import Geometry, SlotShape
from synth.families.subtile.instructions import load_wait, loop_branch, mfma_instructions, node_instructions
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import MFMA_NODE, Body, Chain, Merge, Node, NodeKind, Order, Slot, tolerated_loads
from synth.families.subtile.positions import Positions, Role
from synth.loop.instruction import Instruction, Kind, Unit
from synth.loop.machine import Machine, Ways

_ROLES = {Unit.READ: Role.READ, Unit.LOAD: Role.LOAD, Unit.WAIT: Role.WAIT, Unit.BARRIER: Role.BARRIER}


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


def interleave(
    kernel: SubtileKernel, body: Body, machine: Machine, ways: Ways | None = None, order: Order | None = None
) -> list[Instruction]:
    return Interleaver(kernel, machine, ways).body(body, order)


class Interleaver:
    """Merges the slots of one kernel. It remembers recent slots and nodes, so keep one for a whole search."""

    def __init__(self, kernel: SubtileKernel, machine: Machine, ways: Ways | None = None) -> None:
        self._geometry = kernel.geometry
        self._machine = machine
        self._ways = dict(ways or {})
        self._expanded = lru_cache(maxsize=16384)(self._expand)
        self._mfmas = lru_cache(maxsize=1024)(self._expand_mfmas)
        self._remembered = lru_cache(maxsize=4096)(self._merged)

    def body(self, body: Body, order: Order | None = None) -> list[Instruction]:
        """Every instruction in issue order, ending with the loop's branch."""
        merges = [None] * len(body) if order is None else order
        slots = (self.slot(slot, merge) for slot, merge in zip(body, merges, strict=True))
        return [*(emitted.instruction for slot in slots for emitted in slot), loop_branch(self._machine)]

    def slot(self, slot: Slot, merge: Merge | None = None) -> tuple[Emitted, ...]:
        """One slot in issue order. It does not depend on the slots around it."""
        return self._remembered(slot, merge)

    def _merged(self, slot: Slot, merge: Merge | None) -> tuple[Emitted, ...]:
        mfmas = self._mfmas(slot.shape, slot.place(MFMA_NODE))
        if merge is None:
            beside = self._as_tensile_merges(slot, mfmas)
        else:
            pending = {node.number: iter(self._expanded(node, slot.place(node.number))) for node in slot.nodes()}
            pending[MFMA_NODE] = iter(mfmas)
            beside = [next(pending[number]) for number in merge]
        issued, flags = self._chain(slot, slot.pre) + beside, wait_flags(self._geometry, slot)
        return tuple(self._with_counts(issued, flags) if flags else issued)

    def _as_tensile_merges(self, slot: Slot, mfmas: tuple[Emitted, ...]) -> list[Emitted]:
        gaps = [[mfma] for mfma in mfmas]
        if len(mfmas) == 1:
            gaps[0] += [emitted for path in slot.paths for emitted in self._chain(slot, path)]
        else:
            positions = Positions(len(mfmas), self._machine.read_to_wait_mfmas, multi_du=self._geometry.multi_du)
            spots: list[tuple[int, Emitted]] = []
            for path in sorted(filter(None, slot.paths), key=lambda path: (not _waits(path), path[0].number)):
                chain = self._chain(slot, path)
                roles = [emitted.role for emitted in chain]
                spots += zip(positions.place(roles, waits=_waits(path)), chain, strict=True)
            for position, emitted in sorted(spots, key=lambda spot: spot[0]):
                gaps[position // 2].append(emitted)
        return [emitted for gap in gaps for emitted in gap]

    def _with_counts(self, issued: list[Emitted], flags: dict[int, WaitFlags]) -> Iterator[Emitted]:
        buffer_loads = 0
        for emitted in issued:
            buffer_loads += emitted.role is Role.LOAD
            if emitted.node is None or emitted.node.kind is not NodeKind.WAIT_GR:
                yield emitted
                continue
            adjust, drain = flags[emitted.node.number]
            count = (0 if drain else tolerated_loads(self._geometry, emitted.node)) + (buffer_loads if adjust else 0)
            wait = load_wait(self._geometry, self._machine, count, emitted.instruction.place)
            yield emitted._replace(instruction=wait)

    def _chain(self, slot: Slot, chain: Chain) -> list[Emitted]:
        return [emitted for node in chain for emitted in self._expanded(node, slot.place(node.number))]

    def _expand_mfmas(self, shape: SlotShape, place: str) -> tuple[Emitted, ...]:
        mfmas = mfma_instructions(self._geometry, self._machine, shape, place)
        return tuple(Emitted(mfma, None, offset) for offset, mfma in enumerate(mfmas))

    def _expand(self, node: Node, place: str) -> tuple[Emitted, ...]:
        made = node_instructions(self._geometry, self._machine, node, place, self._ways)
        return tuple(Emitted(each, node, offset, self._role(each)) for offset, each in enumerate(made))

    def _role(self, instruction: Instruction) -> Role:
        if instruction.kind is Kind.GR and self._geometry.tdm:
            return Role.TENSOR_LOAD
        return Role.M0 if instruction.kind is Kind.M0 else _ROLES.get(instruction.cost.unit, Role.OTHER)


def _waits(path: Chain) -> bool:
    return any(node.kind is NodeKind.WAIT_GR for node in path)
