"""A plan as the instructions that it stands for, with its waits, barriers and nops."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from synth.loop.form import Form
from synth.loop.graph import Edge
from synth.loop.guards import covers, loosest_counts
from synth.loop.instruction import MEMORY_UNITS, Cost, Instruction, Kind, Unit
from synth.loop.plan import Cover, Plan


class Step(NamedTuple):
    """One instruction of the body. A wait, a barrier or a nop has no atom."""

    station: int
    atom: int | None
    instruction: Instruction


@dataclass(frozen=True)
class Lowered:
    # With the fences that it lacked, and without those that guard nothing.
    plan: Plan
    steps: Sequence[Step]
    covers: Sequence[Cover]

    @property
    def body(self) -> list[Instruction]:
        return [step.instruction for step in self.steps]


def lowered(form: Form[Any], plan: Plan) -> Lowered | None:
    """None if the plan's stations break a rule of the Loop or of the form, which no fence can mend."""
    if not (keeps_order(form, plan) and fits_registers(form, plan)) or (found := covers(form, plan)) is None:
        return None
    reads, loads = (form.counts(plan, found, unit, loosest_counts(form, plan, found, unit)) for unit in MEMORY_UNITS)
    if reads is None or loads is None:
        return None
    barriers = frozenset(cover.barrier % form.station_count for cover in found if cover.barrier is not None)
    plan = replace(plan, read_waits=frozenset(reads), load_waits=frozenset(loads), barriers=barriers)
    keyed = [
        (station, form.fence_rank, Step(station, None, instruction))
        for station in plan.fences_in_use
        for instruction in _fence(form, station, reads, loads, barriers)
    ]
    for atom, station in enumerate(plan.stations):
        station %= form.station_count
        keyed.append((station, form.ranks[atom], Step(station, atom, form.loop.atoms[atom].instruction)))
    steps = _with_wait_states(form, plan, [step for *_, step in sorted(keyed, key=lambda item: item[:2])])
    return None if steps is None else Lowered(plan, steps, found)


def keeps_order(form: Form[Any], plan: Plan) -> bool:
    stations, ranks = plan.stations, form.ranks
    return (
        all(stations[b] >= stations[a] + gap for a, b, gap in form.spacings)
        and all(form.allows(atom, stations[atom]) for atom in form.movable)
        and not any(
            (stations[first], ranks[first]) < (stations[intruder], ranks[intruder]) < (stations[last], ranks[last])
            for first, last, intruder, _ in form.loop.exclusions
        )
    )


def fits_registers(form: Form[Any], plan: Plan) -> bool:
    """A tile is live from the slot of its read to that of its last MFMA, and each stream has its own pool."""
    slots = len(form.slot_starts)
    pools: dict[str, list[int]] = {}
    for read, last_use, vgprs in form.loop.lifetimes:
        pool = pools.setdefault(form.loop.atoms[read].stream, [0] * slots)
        for slot in range(form.slot_of(plan.stations[read]), form.slot_of(plan.stations[last_use]) + 1):
            pool[slot % slots] += vgprs
    return sum(map(max, pools.values())) <= form.operand_budget


def _fence(
    form: Form[Any], station: int, reads: Mapping[int, int], loads: Mapping[int, int], barriers: frozenset[int]
) -> Iterator[Instruction]:
    both = reads.get(station), loads.get(station)
    for reads_left, loads_left in [both] if form.joint_waits else [(both[0], None), (None, both[1])]:
        if (reads_left, loads_left) != (None, None):
            yield Instruction(form.machine.plain(Unit.WAIT), "wait", "", reads_left, loads_left, Kind.SYNC)
    if station in barriers:
        yield Instruction(form.machine.plain(Unit.BARRIER), "barrier", kind=Kind.SYNC)


def _with_wait_states(form: Form[Any], plan: Plan, steps: list[Step]) -> list[Step] | None:
    """With a nop before each atom that lacks wait states. None if it cannot have one, or if neighbours are parted."""
    position = {step.atom: index for index, step in enumerate(steps)}
    nops: dict[int | None, int] = {}
    for edge in form.spaced_edges:
        laps = edge.distance + plan.stations[edge.target] // form.station_count
        laps -= plan.stations[edge.source] // form.station_count
        between = range(position[edge.source] + 1, position[edge.target] + laps * len(steps))
        if edge.adjacent:
            closer = form.closers[steps[position[edge.source]].station]
            if any(steps[index % len(steps)].atom != closer or closer is None for index in between[:2]):
                return None
        lacking = edge.states
        for index in between:
            if lacking <= 0:
                break
            _, atom, instruction = steps[index % len(steps)]
            if atom is None or form.provides_states(edge, atom, index // len(steps)):
                lacking -= instruction.states
        if lacking > 0:
            if not form.takes_nops(edge.target):
                return None
            nops[edge.target] = max(lacking, nops.get(edge.target, 0))
    padded = []
    for step in steps:
        if states := nops.get(step.atom):
            cost = Cost(Unit.SCALAR, states * form.machine.issue.slot)
            padded.append(
                Step(step.station, None, Instruction(cost, f"nop {states - 1}", kind=Kind.NOP, states=states))
            )
        padded.append(step)
    return padded


def purpose(form: Form[Any], safe: Lowered, fence: Step) -> str:
    """What a wait or a barrier is for: per stream, the youngest access that it guards and the first that needs it."""
    atoms, count, instruction = form.loop.atoms, form.station_count, fence.instruction
    counters = {Unit.READ: instruction.reads_left, Unit.LOAD: instruction.loads_left}
    is_wait = instruction.cost.unit is Unit.WAIT
    by_stream: dict[str, list[Edge]] = {}
    for edge, wait, barrier in safe.covers:
        station = wait if is_wait else barrier
        is_counted = not is_wait or counters[atoms[edge.source].cost.unit] is not None
        if is_counted and station is not None and station % count == fence.station:
            by_stream.setdefault(atoms[edge.source].stream, []).append(edge)
    parts = []
    for edges in by_stream.values():
        youngest = max(edges, key=lambda edge: (safe.plan.stations[edge.source] - edge.distance * count, edge.source))
        user = min((edge.target for edge in edges), key=lambda atom: (safe.plan.stations[atom], atom))
        earlier = " of the previous iteration" if youngest.distance else ""
        parts.append(f"{atoms[youngest.source].name}{earlier}, for {atoms[user].name}")
    return ("wait for " if is_wait else "all waves are done with ") + "; ".join(parts)
