"""The reads, loads and incs that an iteration of a Subtile kernel performs, before anything is placed."""

from collections.abc import Collection
from dataclasses import dataclass, field

from synth.families.subtile.geometry import Geometry, Tensor, TileAtom
from synth.families.subtile.paths import Node, NodeKind, transfer

_NO_ATOM = TileAtom(range(0), range(0))


@dataclass(eq=False)
class Operation:
    """What stays together on a chain: one atom's read or load, or one inc."""

    kind: NodeKind
    tensor: Tensor
    # The first slot that needs it; for a read, also the last that uses its registers.
    first_slot: int
    last_slot: int = 0
    atom: TileAtom = _NO_ATOM
    uid: int = 0
    # Whether some legal schedule does without it.
    repeat: bool = False
    # Its instructions, as indices into the Loop's atoms.
    instructions: list[int] = field(default_factory=list)

    @property
    def is_inc(self) -> bool:
        return self.kind in (NodeKind.LR_INC, NodeKind.GR_INC)

    def node(self, geometry: Geometry, lead: int = 0) -> Node:
        """As a line of the text, issued `lead` iterations ahead."""
        if self.is_inc:
            return Node(self.kind, self.tensor.name, uid=self.uid if geometry.multi_du else None)
        return transfer(geometry, self.kind, self.tensor, lead, self.atom.steps, self.atom.tiles)


def reads(geometry: Geometry, tensor: Tensor, reread: bool) -> list[Operation]:
    """A tensor's reads in the order of first use. With `reread`, no tile stays in registers while it is idle."""
    found: list[Operation] = []
    resident: dict[TileAtom, Operation] = {}
    for index, slot in enumerate(geometry.slots):
        for atom in tensor.read_atoms(slot.tiles(tensor), range(slot.step, slot.step + 1)):
            held = resident.get(atom)
            if held is None or (reread and held.last_slot < index - 1):
                uid = tensor.uid(atom.steps.start)
                resident[atom] = Operation(NodeKind.LR, tensor, index, atom=atom, uid=uid, repeat=held is not None)
                found.append(resident[atom])
            resident[atom].last_slot = index
    return found


def with_read_incs(geometry: Geometry, tensor: Tensor, transfers: list[Operation]) -> list[Operation]:
    """The reads, each after the incs that turn the read half to its slice. The first inc leaves the last iteration."""
    chain: list[Operation] = []
    uid = transfers[-1].uid - tensor.unroll
    for read in transfers:
        for _ in range((read.uid - uid) % geometry.buffers):
            uid += 1
            chain.append(Operation(NodeKind.LR_INC, tensor, read.first_slot, uid=read.uid, repeat=bool(chain)))
        uid = read.uid
        chain.append(read)
    return chain


def loads(geometry: Geometry, tensor: Tensor, its_reads: list[Operation]) -> list[Operation]:
    """A tensor's loads, slice by slice, each slice after the inc that leaves the one before."""
    needed: dict[TileAtom, int] = {}
    for read in its_reads:
        for atom in sources(geometry, tensor, read.atom):
            needed.setdefault(atom, read.first_slot)
    chain: list[Operation] = []
    for uid in range(tensor.unroll):
        atoms = [atom for atom in needed if tensor.uid(atom.steps.start) == uid]
        chain.append(Operation(NodeKind.GR_INC, tensor, needed[atoms[0]], uid=(uid - 1) % tensor.unroll))
        chain += [Operation(NodeKind.GR, tensor, needed[atom], atom=atom, uid=uid) for atom in atoms]
    return chain


def sources(geometry: Geometry, tensor: Tensor, block: TileAtom) -> list[TileAtom]:
    """The loads that write a block of LDS. Under TDM one instruction loads a whole slice."""
    if not geometry.tdm:
        return tensor.load_atoms(*block)
    first = tensor.uid(block.steps.start) * tensor.slice_steps
    return [TileAtom(range(tensor.loaded_tiles), range(first, first + tensor.slice_steps))]


def least_tiles(geometry: Geometry, tensor: Tensor, reread: Collection[str]) -> int:
    """The register tiles that a tensor needs if every read comes just in time: one slot ahead under PGR 1 and 2."""
    count, ahead = len(geometry.slots), min(geometry.pgr, 1)
    live = [0] * count
    for read in reads(geometry, tensor, tensor.name in reread):
        for slot in range(read.first_slot - ahead, read.last_slot + 1):
            live[slot % count] += 1
    return max(live)
