"""What holds of a CMS loop under every mfmaReorder. Here MFMA[n] is whichever MFMA runs n-th.

An instruction that k MFMAs depend on precedes the k-th from the end. One that overwrites operands of k MFMAs follows
the k-th from the start.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.streams import SIDES
from synth.loop.graph import Demand, Edge, Guard, Loop, Rule
from synth.loop.instruction import Kind, Unit
from synth.loop.machine import Machine


def in_any_mfma_order(loop: Loop, kernel: CmsKernel, machine: Machine) -> Loop:
    """A Loop of the natural order, with the required edges and head starts that stand in for those of its MFMAs."""
    graph, mfmas = loop.graph.copy(), loop.on_unit(Unit.MFMA)
    for edge in _edges_by_count(loop, mfmas):
        graph.add_edge(edge.source, edge.target, edge=edge)
    exclusions = tuple(one for one in loop.exclusions if set(one[:3]).isdisjoint(mfmas))
    return replace(loop, graph=graph, exclusions=exclusions, head_starts=_first_packs(loop, kernel, machine, mfmas))


def _users(loop: Loop) -> dict[int, list[tuple[int, int]]]:
    """Per read, pack and MFMA: who uses its result, and how many iterations later."""
    writers = {
        (register, name): (index, ahead)
        for index, atom in enumerate(loop.atoms)
        for register, name, ahead in atom.instruction.writes
        if atom.kind in (Kind.LR, Kind.PACK, Kind.MFMA)
    }
    users = defaultdict(list)
    for index, atom in enumerate(loop.atoms):
        for register, name, ahead in atom.instruction.uses:
            if written := writers.get((register, name)):
                users[written[0]].append((index, written[1] - ahead))
    return users


def _edges_by_count(loop: Loop, mfmas: list[int]) -> Iterator[Edge]:
    """Sets of MFMAs are bits. A writer's index is below its users', and a stream's reads keep their order."""
    users, atoms = _users(loop), loop.atoms
    later, earlier = ({mfma: 1 << mfma for mfma in mfmas} for _ in range(2))
    sums = [(mfma, user) for mfma in mfmas for user, laps in users[mfma] if not laps]
    for mfma, user in sums:
        earlier[user] |= earlier[mfma]
    for mfma, user in reversed(sums):
        later[mfma] |= later[user]

    distance = dict.fromkeys(mfmas, 0)
    of_younger_reads: dict[str, int] = defaultdict(int)
    suppliers = [atom for atom in sorted(users) if atom not in distance]
    for atom in reversed(suppliers):
        later[atom] = of_younger_reads[atoms[atom].stream]
        for user, laps in users[atom]:
            later[atom] |= later[user]
            distance[atom] = laps + distance[user]
        deadline = mfmas[-later[atom].bit_count()]
        if atoms[atom].kind is Kind.LR:
            of_younger_reads[atoms[atom].stream] = later[atom]
            yield Edge(atom, deadline, Rule.OPERAND, Guard.WAIT, distance[atom])
        else:
            yield Edge(atom, deadline, Rule.PACK, distance=distance[atom])

    of_older_reads: dict[str, int] = defaultdict(int)
    for atom in suppliers:
        finished = of_older_reads[atoms[atom].stream]
        for user, laps in users[atom]:
            finished |= earlier.get(user, 0) if laps else 0
        if atoms[atom].kind is Kind.LR:
            of_older_reads[atoms[atom].stream] = finished
        if finished:
            yield Edge(mfmas[finished.bit_count() - 1], atom, Rule.REGISTER_REUSE)


def _first_packs(loop: Loop, kernel: CmsKernel, machine: Machine, mfmas: list[int]) -> dict[int, Demand]:
    """Without UsePLRPack an iteration packs its own first operands, and a tiles of A and b of B make a * b MFMAs."""
    per_a, per_b = (shape.group_size if shape.length else 0 for shape in (streams.packs(kernel, s) for s in SIDES))
    if kernel.use_plr_pack or kernel.is_tf32 or not per_a + per_b:
        return {}
    slot, (_, issue, service) = machine.issue.slot, loop.atoms[mfmas[0]].cost
    hold = max(issue, machine.mfma_hold)
    states = min(edge.states for edge in loop.edges if edge.rule is Rule.PACK and edge.states)
    starts = {}
    for done in range(kernel.wave_tile_a * kernel.wave_tile_b):
        tiles = ((a, done // a + 1) for a in range(1, kernel.wave_tile_a + 1))
        packs = min(a * per_a + b * per_b for a, b in tiles if b <= kernel.wave_tile_b)
        # An earlier MFMA may serve as a wait state, but then this one waits for the matrix pipe.
        pause = min(states * slot, max(0, service - hold)) if done else states * slot
        starts[mfmas[done]] = Demand(
            (
                ("the wait for the first operands", slot),
                (f"{packs} packs, the fewest that {done + 1} MFMAs need" if done else f"{packs} packs", packs * slot),
                ("the MFMAs between them", done * hold),
                ("wait states after the last pack", pause),
            )
        )
    latest = max(starts, key=lambda mfma: starts[mfma].total - mfmas.index(mfma) * service)
    return {mfma: starts[mfma] for mfma in (mfmas[0], latest)}
