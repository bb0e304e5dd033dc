"""A loop body as instructions in issue order: as its `order` says, or else as TensileLite's interleaver merges it."""

from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from synth.families.subtile.geometry import SlotShape
from synth.families.subtile.instructions import load_wait, loop_branch, mfma_instructions, node_instructions
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import (
    MFMA_NODE,
    Body,
    Chain,
    Merge,
    Node,
    NodeKind,
    Order,
    Slot,
    WaitFlags,
    wait_flags,
)
from synth.families.subtile.positions import POSITIONS_PER_GAP, Positions, Role
from synth.loop.instruction import Instruction, Kind, Unit
from synth.loop.machine import Machine, Ways

_ROLES = {Kind.LR: Role.READ, Kind.GR: Role.LOAD, Kind.M0: Role.M0, Kind.SYNC: Role.BARRIER}


class Emitted(NamedTuple):
    """An instruction, and the node that it came from: None for the MFMAs."""

    instruction: Instruction
    node: Node | None
    role: Role = Role.OTHER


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

    def order(self, body: Body) -> Order:
        """The order that TensileLite's interleaver gives."""
        merges = (self._as_tensile_merges(slot, self._mfmas(slot.shape, slot.place(MFMA_NODE))) for slot in body)
        return tuple(tuple(each.node.number if each.node else MFMA_NODE for each in merge) for merge in merges)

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
        if len(mfmas) == 1:
            return [*mfmas, *(emitted for path in slot.paths for emitted in self._chain(slot, path))]
        positions = Positions(len(mfmas), self._machine.read_to_wait_mfmas, multi_du=self._geometry.multi_du)
        # Each instruction's position, and its turn there: a path that runs backwards goes in front.
        spots = [((POSITIONS_PER_GAP * index, -len(slot.paths) - 1), mfma) for index, mfma in enumerate(mfmas)]
        for turn, path in enumerate(sorted(filter(None, slot.paths), key=_placing_order), 1):
            chain = self._chain(slot, path)
            roles = [emitted.role for emitted in chain]
            rank = -turn if positions.runs_backwards(roles) else turn
            spots += zip(((position, rank) for position in positions.place(roles)), chain, strict=True)
        return [emitted for _, emitted in sorted(spots, key=itemgetter(0))]

    def _with_counts(self, issued: list[Emitted], flags: dict[int, WaitFlags]) -> Iterator[Emitted]:
        buffer_loads = 0
        for emitted in issued:
            buffer_loads += emitted.role is Role.LOAD
            if emitted.node is None or emitted.node.kind is not NodeKind.WAIT_GR:
                yield emitted
                continue
            count = flags[emitted.node.number].issued(self._geometry, emitted.node, buffer_loads)
            wait = load_wait(self._geometry, self._machine, count, emitted.instruction.place)
            yield emitted._replace(instruction=wait)

    def _chain(self, slot: Slot, chain: Chain) -> list[Emitted]:
        return [emitted for node in chain for emitted in self._expanded(node, slot.place(node.number))]

    def _expand_mfmas(self, shape: SlotShape, place: str) -> tuple[Emitted, ...]:
        mfmas = mfma_instructions(self._geometry, self._machine, shape, place)
        return tuple(Emitted(mfma, None) for mfma in mfmas)

    def _expand(self, node: Node, place: str) -> tuple[Emitted, ...]:
        made = node_instructions(self._geometry, self._machine, node, place, self._ways)
        return tuple(Emitted(each, node, self._role(each)) for each in made)

    def _role(self, instruction: Instruction) -> Role:
        if instruction.cost.unit is Unit.WAIT:
            return Role.READ_WAIT if instruction.loads_left is None else Role.LOAD_WAIT
        if instruction.kind is Kind.GR and self._geometry.tdm:
            return Role.OTHER
        return _ROLES.get(instruction.kind, Role.OTHER)


def _placing_order(path: Chain) -> tuple[bool, int]:
    return all(node.kind is not NodeKind.WAIT_GR for node in path), path[0].number
