"""A Subtile kernel as a Loop."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise

from synth.families.subtile import operations
from synth.families.subtile.demand import least_demand
from synth.families.subtile.instructions import loop_branch, mfma_instructions, node_instructions
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.operations import Operation
from synth.families.subtile.paths import NodeKind
from synth.families.subtile.registers import address_vgprs, other_vgprs
from synth.families.tiled import LdsUse
from synth.loop.builder import LoopBuilder
from synth.loop.dependences import lds_edges
from synth.loop.graph import Atom, Demand, Edge, Guard, Lifetime, Loop, Rule
from synth.loop.instruction import Instruction, Kind, Unit
from synth.loop.machine import Machine


class SubtileLoop(LoopBuilder):
    """The Loop, with the operations that its instructions belong to.

    With `spaced`, an MFMA lies between each m0 write and its load. With `in_order`, each tensor's operations keep the
    order of need; without it, only those on either side of an inc do. With `spare_load`, a small load is issued
    again after all the others.
    """

    def __init__(
        self,
        kernel: SubtileKernel,
        machine: Machine,
        lds: LdsUse,
        pins: Mapping[str, tuple[int, int]],
        reread: Collection[str] = (),
        *,
        spaced: bool = False,
        in_order: bool = True,
        spare_load: bool = False,
    ) -> None:
        super().__init__()
        self.kernel, self.geometry = kernel, kernel.geometry
        self._machine, self._lds, self._spaced = machine, lds, spaced
        self._named: Counter[str] = Counter()
        geometry = self.geometry
        self.read_chains: dict[str, list[Operation]] = {}
        self.load_chains: dict[str, list[Operation]] = {}
        for name, tensor in geometry.tensors.items():
            reads = operations.reads(geometry, tensor, name in reread)
            self.read_chains[name] = operations.with_read_incs(geometry, tensor, reads)
            self.load_chains[name] = operations.loads(geometry, tensor, reads)
        # Loads go first, since the slot after an MFMA takes only scalars such as their m0 writes.
        self.operations = [*_in_order_of_need(self.load_chains), *_in_order_of_need(self.read_chains)]
        spare = self._spare_load() if spare_load else None
        for operation in self.operations:
            self._add_instructions(operation)
        for chain in self.load_chains.values():
            if spare and chain[-1] is not spare:
                self.link(Edge(chain[-1].instructions[-1], spare.instructions[0], Rule.STREAM_ORDER, required=False))
        self.mfmas = [[*map(self._add, mfma_instructions(geometry, machine, slot))] for slot in geometry.slots]
        branch = self.add(Atom(replace(loop_branch(machine), place="branch")))

        self.chain([*(mfma for slot in self.mfmas for mfma in slot), branch], Rule.STREAM_ORDER)
        versions = {name: tensor.unroll for name, tensor in geometry.tensors.items()}
        self.link(*lds_edges([atom.instruction for atom in self.atoms], geometry.buffers, versions))
        for name in geometry.tensors:
            self._order(self.read_chains[name], Rule.BUFFER_SWAP, in_order)
            self._order(self.load_chains[name], Rule.STREAM_ORDER, in_order)
            self._pointer(self.load_chains[name])
        reads = [operation for operation in self.operations if operation.kind is NodeKind.LR]
        # A slot's MFMAs are one node of the text, so all of their operands are awaited before the first.
        for read in reads:
            self.link(Edge(read.instructions[-1], self.mfmas[read.first_slot][0], Rule.OPERAND, Guard.WAIT))
        count = len(geometry.slots)
        self.loop = Loop(
            name=kernel.name,
            atoms=tuple(self.atoms),
            graph=self.graph,
            vgprs=least_demand(kernel, machine),
            vgpr_doubt=address_vgprs(geometry),
            lds_bytes=lds.bytes,
            slot_bounds={
                s: (self.mfmas[s - 1][-1] if s else None, self.mfmas[s + 1][0] if s + 1 < count else None)
                for s in range(count)
            },
            pins=self.pins(pins, range(count)),
            lifetimes=tuple(
                Lifetime(read.instructions[0], self.mfmas[read.last_slot][-1], read.tensor.vgprs) for read in reads
            ),
            fixed_vgprs=other_vgprs(kernel, machine),
            head_starts={} if geometry.pgr or geometry.tdm else self._without_prefetch(),
        )

    def _spare_load(self) -> Operation:
        last = min((chain[-1] for chain in self.load_chains.values()), key=lambda load: load.tensor.loads_per_atom)
        spare = replace(last, repeat=True, instructions=[])
        self.operations.insert(sum(map(len, self.load_chains.values())), spare)
        self.load_chains[last.tensor.name].append(spare)
        return spare

    def _without_prefetch(self) -> dict[int, Demand]:
        """Slot 0 loads its own operands, and a wait_gr can only leave all of its slot's loads in flight, or none.

        So the first wait awaits every load of the iteration, or another round of loads follows it.
        """
        port, pipe, mfmas = self._machine.issue, self._machine.loads, [mfma for slot in self.mfmas for mfma in slot]

        def services(unit: Unit, last_slot: int) -> list[int]:
            needed = (operation for operation in self.operations if operation.first_slot <= last_slot)
            costs = (self.atoms[atom].cost for operation in needed for atom in operation.instructions)
            return [cost.service for cost in costs if cost.unit is unit]

        def before_last_mfma(round_end: int) -> Demand:
            """Counting the loads that the slots up to `round_end` need."""
            loads, reads = services(Unit.LOAD, round_end), services(Unit.READ, 0)
            each, late = self.atoms[mfmas[0]].cost.service, sum(map(len, self.mfmas[round_end:]))
            opening = ("the first m0 write", port.slot), (f"serving {len(loads)} loads", sum(loads))
            landing = "their latency, then a wait and a barrier", pipe.latency + port.slot + port.barrier
            arrival = "the latency of the last read, then a wait", self._machine.lds.latency + port.slot
            at_once = (f"serving {len(reads)} reads, none of which can start before that", sum(reads)), arrival
            in_two = ("a second round of loads, and its read", pipe.latency + port.slot + min(reads)), arrival
            ways = (*at_once, ("MFMAs", each * (len(mfmas) - 1))), (*in_two, ("MFMAs", each * (late - 1)))
            return min((Demand((*opening, landing, *way)) for way in ways), key=lambda demand: demand.total)

        loads = services(Unit.LOAD, len(self.mfmas))
        if (pipe.max_count + 1 - pipe.queue) * min(loads) < sum(loads) + pipe.latency:
            # A count that saturates retires some of them after all.
            return {}
        round_ends = sorted({operation.first_slot for operation in self.operations if operation.kind is NodeKind.GR})
        return {mfmas[-1]: max(map(before_last_mfma, round_ends), key=lambda demand: demand.total)}

    def _add(self, instruction: Instruction, lead: int = 0, required: bool = True) -> int:
        name = ("m0 " if instruction.kind is Kind.M0 else "") + instruction.stream
        self._named[name] += 1
        return self.add(Atom(replace(instruction, place=f"{name}[{self._named[name] - 1}]"), lead, required))

    def _add_instructions(self, operation: Operation) -> None:
        geometry, machine, pgr = self.geometry, self._machine, self.geometry.pgr
        lead = {NodeKind.LR: min(pgr, 1), NodeKind.GR: pgr, NodeKind.LR_INC: 2, NodeKind.GR_INC: pgr + 1}[
            operation.kind
        ]
        made = node_instructions(geometry, machine, operation.node(geometry), ways=self._lds.ways)
        if operation.repeat and operation.kind is NodeKind.GR:
            # No read awaits a spare load, and the load before it has taken the buffer over.
            made = [replace(instruction, effect=None) for instruction in made]
        operation.instructions += [self._add(instruction, lead, not operation.repeat) for instruction in made]
        mfma = geometry.mfma_cost(machine)
        is_long = sum(instruction.cost.issue for instruction in made) > mfma.service - mfma.issue
        for source, target in pairwise(operation.instructions):
            # A path issues one node after another, so nothing but an MFMA can part a node's instructions.
            is_m0 = self.atoms[source].kind is Kind.M0
            apart = self._spaced and (is_long or is_m0)
            separation = int(apart and is_m0)
            self.link(
                Edge(source, target, Rule.STREAM_ORDER, separation=separation, together=not apart, adjacent=apart)
            )

    def _order(self, chain: list[Operation], rule: Rule, in_order: bool) -> None:
        """Any order of a slice's transfers would be legal too, so no proof rests on these edges."""
        groups: list[list[Operation]] = []
        for operation in chain:
            if groups and not in_order and not operation.is_inc and not groups[-1][0].is_inc:
                groups[-1].append(operation)
            else:
                groups.append([operation])
        for earlier, later in pairwise([*groups, groups[0]]):
            laps = int(later is groups[0])
            self.link(
                *(
                    Edge(a.instructions[-1], b.instructions[0], rule, distance=laps, required=False)
                    for a in earlier
                    for b in later
                )
            )

    def _pointer(self, chain: list[Operation]) -> None:
        incs = [operation for operation in chain if operation.is_inc]
        for load in (operation for operation in chain if not operation.is_inc):
            laps, following = divmod(load.uid + 1, len(incs))
            self.link(
                Edge(incs[load.uid].instructions[-1], load.instructions[0], Rule.POINTER),
                Edge(load.instructions[-1], incs[following].instructions[0], Rule.POINTER, distance=laps),
            )


def _in_order_of_need(chains: Mapping[str, list[Operation]]) -> list[Operation]:
    """The chains' operations by the slot that needs them, without disturbing any chain."""
    keyed = []
    for index, chain in enumerate(chains.values()):
        need = len(chain) + max(operation.first_slot for operation in chain)
        for position, operation in reversed(list(enumerate(chain))):
            need = min(need, operation.first_slot)
            keyed.append(((need, index, position), operation))
    return [operation for _, operation in sorted(keyed, key=lambda pair: pair[0])]
