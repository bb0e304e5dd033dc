"""A Subtile kernel as a Loop."""

from collections.abc import Collection, Mapping
from itertools import pairwise

from synth.families.subtile import operations, paths
from synth.families.subtile.demand import register_demand
from synth.families.subtile.geometry import Tensor, TileAtom
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.operations import Operation
from synth.families.subtile.registers import other_vgprs
from synth.loop.builder import LoopBuilder
from synth.loop.graph import Atom, Demand, Edge, Guard, Lifetime, Loop, Rule
from synth.loop.instruction import Cost, Kind, Unit
from synth.loop.machine import Machine, Ways

_LOAD_SIDE = (paths.NodeKind.GR, paths.NodeKind.GR_INC)


class SubtileLoop(LoopBuilder):
    """The Loop, with the operations that its instructions belong to. An atom's index is its rank in a station."""

    def __init__(
        self,
        kernel: SubtileKernel,
        machine: Machine,
        ways: Ways,
        lds_bytes: Demand,
        pins: Mapping[str, tuple[int, int]],
        reread: Collection[str] = (),
    ) -> None:
        super().__init__()
        self.geometry = geometry = kernel.geometry
        self._machine, self._ways = machine, ways
        self.read_chains: dict[str, list[Operation]] = {}
        self.load_chains: dict[str, list[Operation]] = {}
        for name, tensor in geometry.tensors.items():
            reads = operations.reads(geometry, tensor, name in reread)
            self.read_chains[name] = operations.with_read_incs(geometry, tensor, reads)
            self.load_chains[name] = operations.loads(geometry, tensor, reads)
        self.operations = _in_order_of_need([*self.read_chains.values(), *self.load_chains.values()])
        self._named: dict[str, int] = {}
        for operation in self.operations:
            self._add_instructions(operation)
        cost = geometry.mfma_cost(machine)
        self.mfmas = [[self._add(Kind.MFMA, "MFMA", cost) for _ in range(slot.mfmas)] for slot in geometry.slots]
        branch = self.add(Atom("branch", Kind.BRANCH, "branch", machine.plain(Unit.BRANCH)))

        self.chain([*(mfma for slot in self.mfmas for mfma in slot), branch], Rule.STREAM_ORDER)
        for name, tensor in geometry.tensors.items():
            self._order(self.read_chains[name], Rule.BUFFER_SWAP)
            self._order(self.load_chains[name], Rule.STREAM_ORDER)
            self._pointer(self.load_chains[name])
            self._data(tensor)
        self.loop = self._finished(kernel, lds_bytes, pins)

    def _finished(self, kernel: SubtileKernel, lds_bytes: Demand, pins: Mapping[str, tuple[int, int]]) -> Loop:
        geometry, machine = self.geometry, self._machine
        count = len(geometry.slots)
        return Loop(
            name=kernel.name,
            atoms=tuple(self.atoms),
            edges=tuple(self.edges),
            vgprs=register_demand(kernel, machine, tuple(geometry.tensors)),
            lds_bytes=lds_bytes,
            slot_bounds={
                s: (self.mfmas[s - 1][-1] if s else None, self.mfmas[s + 1][0] if s + 1 < count else None)
                for s in range(count)
            },
            pins=self.pins(pins, range(count)),
            lifetimes=tuple(
                Lifetime(read.instructions[0], self.mfmas[read.last_slot][-1], read.tensor.vgprs)
                for read in self.operations
                if read.kind is paths.NodeKind.LR
            ),
            fixed_vgprs=other_vgprs(kernel, machine),
        )

    def _add(self, kind: Kind, stream: str, cost: Cost, lead: int = 0, required: bool = True, part: str = "") -> int:
        index = self._named[part + stream] = self._named.get(part + stream, -1) + 1
        return self.add(Atom(f"{part}{stream}[{index}]", kind, stream, cost, lead, required))

    def _add_instructions(self, operation: Operation) -> None:
        geometry, machine, tensor = self.geometry, self._machine, operation.tensor
        added, required = operation.instructions, not operation.repeat
        match operation.kind:
            case paths.NodeKind.LR:
                cost, lead = geometry.read_cost(tensor, machine, self._ways), min(geometry.pgr, 1)
                added += [
                    self._add(Kind.LR, f"LR {tensor.name}", cost, lead, required) for _ in range(tensor.reads_per_atom)
                ]
            case paths.NodeKind.GR:
                for _ in range(tensor.loads_per_atom):
                    stream = f"GR {tensor.name}"
                    if not geometry.tdm:
                        added.append(self._add(Kind.M0, stream, machine.plain(Unit.SCALAR), geometry.pgr, part="m0 "))
                    added.append(self._add(Kind.GR, stream, geometry.load_cost(tensor, machine), geometry.pgr))
            case paths.NodeKind.LR_INC:
                stream, cost = f"lr_inc({tensor.name})", machine.plain(Unit.VECTOR)
                added += [self._add(Kind.SWAP, stream, cost, 2, required) for _ in range(tensor.read_inc_instructions)]
            case _:
                stream, cost, lead = f"gr_inc({tensor.name})", machine.plain(Unit.SCALAR), geometry.pgr + 1
                added += [self._add(Kind.GR_INC, stream, cost, lead) for _ in range(tensor.load_inc_instructions)]
        for source, target in pairwise(added):
            self.edges.append(Edge(source, target, Rule.STREAM_ORDER, together=True))

    def _order(self, chain: list[Operation], rule: Rule) -> None:
        """The search keeps each tensor's operations in the order of need. Any other order would be legal too."""
        for earlier, later in pairwise([*chain, chain[0]]):
            laps = int(later is chain[0])
            self.edges.append(
                Edge(earlier.instructions[-1], later.instructions[0], rule, distance=laps, required=False)
            )

    def _pointer(self, chain: list[Operation]) -> None:
        incs = [operation for operation in chain if operation.kind is paths.NodeKind.GR_INC]
        for load in chain:
            if load.kind is paths.NodeKind.GR:
                laps, following = divmod(load.uid + 1, len(incs))
                self.edges.append(Edge(incs[load.uid].instructions[-1], load.instructions[0], Rule.POINTER))
                self.edges.append(
                    Edge(load.instructions[-1], incs[following].instructions[0], Rule.POINTER, distance=laps)
                )

    def _data(self, tensor: Tensor) -> None:
        geometry = self.geometry
        loads = {load.atom: load for load in self.load_chains[tensor.name] if load.kind is paths.NodeKind.GR}
        rule = Rule.THIRD_BUFFER if geometry.buffers > 2 else Rule.LOAD_AFTER_READ
        for read in self.read_chains[tensor.name]:
            if read.kind is not paths.NodeKind.LR:
                continue
            first, last = read.instructions[0], read.instructions[-1]
            self.edges.append(Edge(last, self.mfmas[read.first_slot][0], Rule.OPERAND, Guard.WAIT))
            for atom in operations.sources(geometry, tensor, read.atom):
                self.edges.append(Edge(loads[atom].instructions[-1], first, Rule.READ_AFTER_LOAD, Guard.WAIT_BARRIER))
            # The slice that is as many ahead as there are buffers lands on this one.
            laps, uid = divmod(read.uid + geometry.buffers, tensor.unroll)
            shift = (uid - read.uid) * tensor.slice_steps
            steps = range(read.atom.steps.start + shift, read.atom.steps.stop + shift)
            for atom in operations.sources(geometry, tensor, TileAtom(read.atom.tiles, steps)):
                load = next(i for i in loads[atom].instructions if self.atoms[i].kind is Kind.GR)
                self.edges.append(Edge(last, load, rule, Guard.WAIT_BARRIER, laps))


def is_load_side(operation: Operation) -> bool:
    """Loads and their incs share m0 and the scalar carry, so they must share a chain."""
    return operation.kind in _LOAD_SIDE


def _in_order_of_need(chains: list[list[Operation]]) -> list[Operation]:
    """All operations by the slot that needs them, without disturbing any chain."""
    keyed = []
    for chain in chains:
        need = len(chain) + max(operation.first_slot for operation in chain)
        for position, operation in reversed(list(enumerate(chain))):
            need = min(need, operation.first_slot)
            keyed.append(((need, chains.index(chain), position), operation))
    return [operation for _, operation in sorted(keyed, key=lambda pair: pair[0])]
