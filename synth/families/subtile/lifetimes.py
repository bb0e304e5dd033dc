"""How long each operand stays in registers, and an assignment that needs no more than the peak."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import lcm
from typing import Any, NamedTuple

from synth.families.subtile.geometry import Geometry, TileAtom
from synth.families.subtile.paths import Body, Node, NodeKind


@dataclass(eq=False)
class Lifetime:
    """One read atom. Times are slots, counted from the start of the iteration that uses it."""

    slot: int
    node: Node
    atom: TileAtom
    start: int
    ready: int  # the first slot whose MFMAs can use it
    uses: list[int] = field(default_factory=list)

    @property
    def end(self) -> int:
        return max(self.uses, default=self.start)


class Colouring(NamedTuple):
    """One tensor's register tiles in an iteration: those held on entry, those written, and the next iteration's."""

    entry: dict[Lifetime, int]
    written: dict[Lifetime, int]
    rotation: list[int]

    @property
    def period(self) -> int:
        """The iterations after which it repeats."""
        period, unseen = 1, set(self.rotation)
        while unseen:
            tile, length = unseen.pop(), 1
            while (tile := self.rotation[tile]) in unseen:
                unseen.remove(tile)
                length += 1
            period = lcm(period, length)
        return period


def lifetimes(geometry: Geometry, body: Body) -> dict[str, list[Lifetime]]:
    """Per tensor, every atom that the body reads. An MFMA uses the latest read of its operand."""
    found: dict[str, list[Lifetime]] = {name: [] for name in geometry.tensors}
    reads: dict[tuple[str, TileAtom], list[Lifetime]] = defaultdict(list)
    for index, slot in enumerate(body):
        for offset, node in enumerate(slot.nodes()):
            if node.kind is NodeKind.LR:
                start = index - node.mt * len(body)
                for atom in geometry.tensors[node.tensor].read_atoms(node.tiles, node.steps):
                    life = Lifetime(index, node, atom, start, start + (offset >= len(slot.pre)))
                    found[node.tensor].append(life)
                    reads[node.tensor, atom].append(life)
    for index, slot in enumerate(body):
        for name, tensor in geometry.tensors.items():
            for atom in tensor.read_atoms(slot.shape.tiles(tensor), range(slot.step, slot.step + 1)):
                if ready := [life for life in reads[name, atom] if life.ready <= index]:
                    max(ready, key=lambda life: life.ready).uses.append(index)
    return found


def live_tile_peaks(geometry: Geometry, body: Body) -> dict[str, int]:
    """Per tensor, the most register tiles in use during any slot."""
    peaks = {}
    for name, lives in lifetimes(geometry, body).items():
        live = [0] * len(body)
        for life in lives:
            for time in range(life.start, life.end + 1):
                live[time % len(body)] += 1
        peaks[name] = max(live)
    return peaks


def assign_registers(geometry: Geometry, body: Body) -> dict[str, Any]:
    """Registers by lifetime, as JSON.

    Register tile `t` of a tensor starts at VGPR `firstVgpr + t * vgprsPerTile`. `reads` holds for the first copy of
    the unrolled body, and each further copy replaces `t` by `rotation[t]`. The preloop fills each `entryTile`.
    """
    tensors: dict[str, Any] = {}
    first_vgpr, unroll = 0, 1
    for name, lives in lifetimes(geometry, body).items():
        entry, written, rotation = colouring = colour_by_lifetime(lives, len(body))
        reads = [
            {
                "place": body[life.slot].place(life.node.number),
                "tile": life.atom.tiles.start,
                "subIterK": life.atom.steps.start,
                "registerTile": written[life],
                "entryTile": entry.get(life),
            }
            for life in lives
        ]
        size = geometry.tensors[name].vgprs
        tensors[name] = {"firstVgpr": first_vgpr, "vgprsPerTile": size, "rotation": rotation, "reads": reads}
        first_vgpr += size * len(rotation)
        unroll = lcm(unroll, colouring.period)
    return {"operandVgprs": first_vgpr, "unrollFactor": unroll, "tensors": tensors}


def colour_by_lifetime(lives: list[Lifetime], period: int) -> Colouring:
    """Colours one iteration of `period` slots as a straight line."""
    entry = {life: tile for tile, life in enumerate(life for life in lives if life.start < 0 <= life.end)}
    busy_until = [life.end for life in entry]
    written = {}
    for life in lives:
        free = [tile for tile, end in enumerate(busy_until) if end < life.slot]
        if not free:
            free = [len(busy_until)]
            busy_until.append(0)
        written[life] = entry[life] if entry.get(life) in free else free[0]
        busy_until[written[life]] = life.end + life.node.mt * period
    moves = {tile: written[life] for life, tile in entry.items()}
    sources = {after: before for before, after in moves.items()}
    rotation = []
    for tile in range(len(busy_until)):
        # A tile that is free on entry closes the chain of moves that ends in it.
        head = tile
        while tile not in moves and head in sources:
            head = sources[head]
        rotation.append(moves.get(tile, head))
    return Colouring(entry, written, rotation)
