"""The Loop of a body of assembly."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from synth.families.assembly.body import Body, count_of
from synth.families.assembly.distances import Distances
from synth.families.assembly.memory_edges import MemoryEdges
from synth.families.assembly.symbolic import is_filler, operation
from synth.loop.builder import LoopBuilder
from synth.loop.dependences import RegisterDependences, numbered
from synth.loop.graph import Atom, Demand, Edge, Exclusion, Guard, Loop, Rule, descendants_in, precedence_of
from synth.loop.instruction import SCC, Instruction, Kind, Unit, Value
from synth.loop.machine import Machine
from synth.loop.wait_states import InstructionSet

# Distances has the wait states, of these pairs and of others.
_WITHOUT_WAIT_STATES = InstructionSet(format_version=1, wait_states=())


def atoms_of(body: Body, machine: Machine) -> list[Instruction]:
    """Each with a name of its own, and a stream that a pin can name."""
    timed = dict(zip(body.loop.body, body.kernel.body(body.loop, machine), strict=True))
    seen, found = Counter[str](), []
    for atom, number in enumerate(body.numbers):
        one = timed[number]
        seen[one.place] += 1
        place = one.place if seen[one.place] == 1 else f"{one.place}, no. {seen[one.place]}"
        stream = one.cost.unit.value if one.kind in (Kind.OTHER, Kind.SYNC) else one.kind.value
        # The last write of SCC must stay the last, where the code after the block reads it.
        flag = (Value(SCC),) * (SCC in body.live_after.get(atom, ()) and Value(SCC) not in one.writes)
        roles = one.roles + ("",) * len(flag)
        found.append(replace(one, place=place, stream=stream, uses=one.uses + flag, roles=roles))
    return found


def build_loop(
    body: Body,
    atoms: Sequence[Instruction],
    order: Sequence[int],
    machine: Machine,
    pins: Mapping[str, tuple[int, int]],
    *,
    for_proofs: bool = False,
) -> Loop:
    """`atoms` are the body's in any registers, and do what the original does if they issue in `order`.

    A Loop `for_proofs` has the edges too that follow from keeping the order of the MFMAs and of the loads.
    """
    in_order, builder = numbered([atoms[atom] for atom in order]), LoopBuilder()
    instructions = dict(zip(order, in_order, strict=True))
    for atom, statement in enumerate(body.statements):
        builder.add(Atom(instructions[atom], required=atom == len(atoms) - 1 or not is_filler(statement)))
    mfmas = [atom for atom in order if atoms[atom].cost.unit is Unit.MFMA]
    builder.link(*(Edge(*pair, Rule.MFMA_ORDER, required=False, conventional=True) for pair in pairwise(mfmas)))
    ordered_streams = () if for_proofs else (Kind.MFMA.value,)
    registers = RegisterDependences(in_order, _WITHOUT_WAIT_STATES, ordered_streams, lambda register: register != SCC)
    twins = _twins(body, instructions) if for_proofs else set()
    edges = []
    for edge in registers.edges:
        source, target = order[edge.source], order[edge.target]
        required = twins.isdisjoint((source, target)) and _outlasts_renaming(edge, in_order)
        edges.append(edge._replace(source=source, target=target, required=required))
    edges += MemoryEdges(body, instructions, in_full=for_proofs).edges()
    builder.link(*(_unless_awaited_anyway(edge, body) for edge in edges), *_walls(body))
    exclusions = builder.unsettled(
        Exclusion(order[a], order[b], order[c], rule)
        for a, b, c, rule in registers.exclusions
        if twins.isdisjoint((order[a], order[c]))
    )
    precedence = precedence_of(builder.graph)
    later, earlier = descendants_in(precedence), descendants_in(precedence.reverse(copy=False))
    builder.link(*Distances(body, instructions, machine, later, earlier).edges())
    slots = dict(enumerate(zip([None, *mfmas], [*mfmas, None], strict=True), -1))
    return Loop(
        body.kernel.name,
        tuple(builder.atoms),
        builder.graph,
        Demand((("the kernel's allocation", body.allocation["v"]),)),
        Demand(()),
        slots,
        builder.pins(pins, list(slots)),
        exclusions,
        convention=Rule.MFMA_ORDER.value,
        scope=f"these instructions of the loop {body.loop.label}, and the rules of docs/assembly.md on what may move",
        waves=body.kernel.occupancy(machine).waves,
    )


def _twins(body: Body, instructions: Mapping[int, Instruction]) -> set[int]:
    """The atoms that compute what another does from the same values, so that either may serve the other's users."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    results: dict[Value, Hashable] = {}
    for atom, one in instructions.items():
        if one.counter is None:
            atoms = alike[operation(body.statements[atom]), tuple(results.get(value, value) for value in one.uses)]
            atoms.append(atom)
            results |= {value: (atoms[0], number) for number, value in enumerate(one.writes)}
    return {atom for atoms in alike.values() if len(atoms) > 1 for atom in atoms if instructions[atom].writes}


def _outlasts_renaming(edge: Edge, instructions: Sequence[Instruction]) -> bool:
    """A value must be written before it is read. One that is live at the branch must also stay in its register."""
    source, target = instructions[edge.source], instructions[edge.target]
    if any(value._replace(ahead=-edge.distance) in target.uses for value in source.writes):
        return True
    return not edge.distance and any(value._replace(ahead=-1) in source.uses for value in target.writes)


def _unless_awaited_anyway(edge: Edge, body: Body) -> Edge:
    """A wait that stays in its place needs no second one beside it."""
    if edge.guard is Guard.ORDER:
        return edge
    unit = body.statements[edge.source].unit
    if body.keeps_waits:
        serial = bisect_left(body.accesses[unit], edge.source)
        is_awaited = edge.distance > 0 or serial < body.awaited[edge.target][unit]
    else:
        first = -1 if edge.distance else edge.source
        is_awaited = any(
            count_of(body.statements[wall], unit) == 0 for wall in body.walls if first < wall < edge.target
        )
    return edge._replace(guard=Guard.ORDER, on_entry=False) if is_awaited else edge


def _walls(body: Body) -> Iterator[Edge]:
    """Of the walls, only a branch and a fixed instruction are so in every legal schedule."""
    is_firm = {wall: body.statements[wall].fixed or body.statements[wall].unit is Unit.BRANCH for wall in body.walls}
    for atom in range(len(body.statements)):
        index = bisect_left(body.walls, atom)
        if index:
            yield Edge(body.walls[index - 1], atom, Rule.WALL, required=is_firm[body.walls[index - 1]])
        if (wall := body.walls[index]) != atom:
            yield Edge(atom, wall, Rule.WALL, required=is_firm[wall])
