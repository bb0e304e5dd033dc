"""The dependency-path form: nodes on chains, chains in slots, slots in a loop body."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from synth.families.subtile.geometry import TENSOR_ORDER, Geometry, SlotShape, Tensor
from synth.families.subtile.kernel import SubtileKernel


class NodeKind(StrEnum):
    LR = "lr"
    GR = "gr"
    WAIT_GR = "wait_gr"
    WAIT_LR = "wait_lr"
    SYNC = "sync"
    LR_INC = "lr_inc"
    GR_INC = "gr_inc"
    SKIP = "skip"
    INLINE = "inline"


@dataclass(frozen=True, slots=True)
class Node:
    """One line of a path. Each kind leaves the fields that it does not print at their defaults."""

    kind: NodeKind
    tensor: str = ""
    mt: int = 0  # iterations ahead of the current one
    steps: range = range(0)
    tiles: range = range(0)
    uid: int | None = None  # set under multi-DU only, and never in a preloop
    counts: tuple[tuple[str, int], ...] = ()  # wait_gr: atoms that may stay in flight, per tensor, without zeros
    remaining: int = 0  # skip: jump if at most this many iterations remain
    target: str = ""  # skip: NLL or NGLL
    number: int = 0


Chain = tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Slot:
    """The MFMAs of one step of one partition (node 0), the path before them, and the paths beside them."""

    partition: int
    step: int
    tiles_a: range
    tiles_b: range
    pre: Chain = ()
    paths: tuple[Chain, ...] = ()

    @property
    def shape(self) -> SlotShape:
        return SlotShape(self.partition, self.step, self.tiles_a, self.tiles_b)

    def nodes(self) -> Iterator[Node]:
        """Every node but the MFMA, in printed order."""
        yield from self.pre
        for path in self.paths:
            yield from path

    def place(self, number: int) -> str:
        """How listings and violations cite a node of this slot."""
        return f"P{self.partition} k{self.step} node {number}"


Body = tuple[Slot, ...]

MFMA_NODE = 0
# The node number of each instruction of a slot's MFMAs and regular paths, in issue order.
Merge = tuple[int, ...]
Order = tuple[Merge, ...]


@dataclass(frozen=True, slots=True)
class PathsSchedule:
    """A main loop and, where they are known, the parts around it. A preloop is a single chain."""

    kernel: SubtileKernel
    main: Body
    preloop: Chain | None = None
    ngll: Body | None = None
    nll: Body | None = None
    # How each slot of the main loop is merged. Without it, TensileLite's interleaver decides.
    order: Order | None = None


def nodes_of(body: Body) -> Iterator[Node]:
    return (node for slot in body for node in slot.nodes())


def transfer(geometry: Geometry, kind: NodeKind, tensor: Tensor, mt: int, steps: range, tiles: range) -> Node:
    """An LR or GR of a loop body, labelled with its slice under multi-DU."""
    return Node(kind, tensor.name, mt, steps, tiles, tensor.uid(steps.start) if geometry.multi_du else None)


def version_of(tensor: Tensor, node: Node) -> int:
    """The slice that an LR or GR moves, counted from the running iteration's first."""
    return node.mt * tensor.unroll + tensor.uid(node.steps.start)


def wait_gr(counts: dict[str, int]) -> Node:
    """The wait that lets `counts` atoms of each tensor stay in flight."""
    return Node(NodeKind.WAIT_GR, counts=tuple((name, counts[name]) for name in TENSOR_ORDER if counts.get(name)))


def tolerated_loads(geometry: Geometry, wait: Node) -> int:
    """A wait_gr's printed counts, in load instructions."""
    counts = dict(wait.counts)
    return sum(counts.get(name, 0) * tensor.loads_per_atom for name, tensor in geometry.tensors.items())


class WaitFlags(NamedTuple):
    """What the text does not print about a wait_gr."""

    adjust_vmcnt: bool
    force_drain: bool

    def issued(self, geometry: Geometry, wait: Node, loads_in_slot: int) -> int:
        """The count that is issued behind so many loads of the wait's own slot. A tensor wait is never adjusted."""
        printed = 0 if self.force_drain else tolerated_loads(geometry, wait)
        return printed + (loads_in_slot if self.adjust_vmcnt and not geometry.tdm else 0)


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


def in_print_order(paths: Sequence[Chain]) -> tuple[Chain, ...]:
    """The paths that are not empty, by their smallest node number."""
    return tuple(sorted(filter(None, paths), key=lambda path: min(node.number for node in path)))


class _Position(NamedTuple):
    chain: int  # 0 is the preMFMA path
    offset: int


def numbered_slot(geometry: Geometry, shape: SlotShape, pre: Sequence[Node], paths: Sequence[Sequence[Node]]) -> Slot:
    """A slot of these chains, numbered and ordered as the form prescribes."""
    before, *beside = numbered_chains(geometry, [pre, *paths])
    return Slot(*shape, before, in_print_order(beside))


def numbered_chains(geometry: Geometry, chains: Sequence[Sequence[Node]]) -> list[Chain]:
    """A slot's chains, the preMFMA path first, with their nodes numbered.

    GRs are numbered by uid, then by the `number` that they arrive with, and so in chain order if they have none.
    """
    nodes = {_Position(c, offset): node for c, chain in enumerate(chains) for offset, node in enumerate(chain)}
    reads = [at for at, node in nodes.items() if node.kind is NodeKind.LR]
    loads = [at for at, node in nodes.items() if node.kind is NodeKind.GR]
    reads.sort(key=lambda at: TENSOR_ORDER.index(nodes[at].tensor))
    loads.sort(key=lambda at: (nodes[at].uid or 0, nodes[at].number))
    numbers = {at: number for number, at in enumerate(reads + loads, 1)}
    for _, _, at in sorted(_owned_ops(geometry, chains, numbers)):
        numbers[at] = len(numbers) + 1
    return [
        tuple(replace(node, number=numbers[_Position(c, offset)]) for offset, node in enumerate(chain))
        for c, chain in enumerate(chains)
    ]


def _owned_ops(
    geometry: Geometry, chains: Sequence[Sequence[Node]], owners: dict[_Position, int]
) -> Iterator[tuple[int, int, _Position]]:
    """Each small op as (class, its owner's number, position). The classes are trailing, leading and ownerless."""
    trailing: tuple[NodeKind, ...] = ()
    if geometry.pgr == 0:
        trailing = (NodeKind.LR_INC, NodeKind.GR_INC)
    elif geometry.pgr == 1 and geometry.multi_du:
        trailing = (NodeKind.GR_INC,)
    for c, chain in enumerate(chains):
        previous = None
        leading: list[_Position] = []
        for offset, node in enumerate(chain):
            at = _Position(c, offset)
            if at in owners:
                previous = owners[at]
                yield from ((1, previous, op) for op in leading)
                leading = []
            elif node.kind in trailing and previous is not None:
                yield 0, previous, at
            else:
                leading.append(at)
        # What ends the preMFMA path leads the MFMA, which is node 0.
        yield from ((2 if c else 1, 0, op) for op in leading)
