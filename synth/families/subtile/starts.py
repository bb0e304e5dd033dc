"""A given paths schedule as a plan, for the solver to go on from."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from synth.families.subtile.conformance import malformed_body
from synth.families.subtile.form import PathsForm
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.interleave import Emitted, Interleaver
from synth.families.subtile.loop import SubtileLoop
from synth.families.subtile.operations import Operation
from synth.families.subtile.order import misfits
from synth.families.subtile.paths import Node, NodeKind, PathsSchedule, nodes_of
from synth.families.tiled import LdsUse
from synth.loop.instruction import Kind
from synth.loop.limits import Limits
from synth.loop.lowering import lowered
from synth.loop.machine import Machine
from synth.loop.plan import Plan

# In the order that they have in one station's fence.
_FENCE = (NodeKind.WAIT_LR, NodeKind.WAIT_GR, NodeKind.SYNC)

# A node's kind and tensor and, for a transfer, the first tile and step of one of its atoms.
_Key = tuple[NodeKind, str, tuple[int, ...]]


class _Issue(NamedTuple):
    """Where the schedule has an operation: its place in the body's order, and the station of each instruction."""

    position: int
    stations: list[int]


def paths_starts(
    schedule: PathsSchedule, machine: Machine, lds: LdsUse, limits: Limits
) -> Iterator[tuple[PathsForm, Plan]]:
    """One plan, unless an operation is missing. What the form cannot say exactly comes a little later in it."""
    kernel, main, order = schedule.kernel, schedule.main, schedule.order
    if any(malformed_body(kernel.geometry, main)) or (order is not None and any(misfits(kernel.geometry, main, order))):
        return
    interleaver = Interleaver(kernel, machine)
    slots = [interleaver.slot(slot, order[index] if order else None) for index, slot in enumerate(main)]
    kinds = [each.instruction.kind for slot in slots for each in slot]
    is_spaced = kernel.geometry.pgr > 0 and (Kind.M0, Kind.GR) not in pairwise(kinds)
    reads = [key for node in nodes_of(main) if node.kind is NodeKind.LR for key in _keys(kernel.geometry, node)]
    reread = {key[1] for key, following in pairwise(sorted(reads)) if key == following}
    options = []
    for spaced, in_order in dict.fromkeys([(is_spaced, True), (False, True), (False, False)]):
        built = SubtileLoop(kernel, machine, lds, limits.pins, reread, spaced=spaced, in_order=in_order)
        form = PathsForm(built, machine, limits.vgpr_budget(machine))
        if (wish := _plan(form, slots)) is None:
            return
        room = form.tightened([(at, last) for at, (_, last) in zip(wish.stations, form.windows, strict=True)])
        plan = replace(wish, stations=tuple(first for first, _ in room)) if room else wish
        is_safe = lowered(form, plan) is not None
        options.append(((not is_safe, sum(plan.stations) - sum(wish.stations)), form, plan))
        if is_safe and plan == wish:
            break
    yield min(options, key=lambda option: option[0])[1:]


def _keys(geometry: Geometry, node: Node) -> list[_Key]:
    """One for each operation of a node."""
    if not node.tiles:
        return [(node.kind, node.tensor, ())]
    tensor = geometry.tensors[node.tensor]
    if node.kind is NodeKind.LR:
        atoms = tensor.read_atoms(node.tiles, node.steps)
    else:
        atoms = [atom for atom in tensor.load_atoms(node.tiles, node.steps) if geometry.loads_of(tensor, atom)]
    return [(node.kind, node.tensor, (atom.tiles.start, atom.steps.start)) for atom in atoms]


def _stations(form: PathsForm, slots: list[tuple[Emitted, ...]]) -> Iterator[tuple[Emitted, Node, int]]:
    """All but the MFMAs. A fence opens its station, so one that follows anything else takes the next."""
    for index, slot in enumerate(slots):
        gaps = (form.windows[mfma][0] + 1 for mfma in form.built.mfmas[index])
        station, last, passed = form.start_of(index), form.start_of(index + 1) - 1, -1
        for emitted in slot:
            if emitted.node is None:
                station, passed = max(station, gap := next(gaps)), -1 if gap > station else passed
                continue
            turn = _FENCE.index(emitted.node.kind) if emitted.node.kind in _FENCE else len(_FENCE)
            station, passed = min(last, station + (turn < passed)), turn
            yield emitted, emitted.node, station


def _plan(form: PathsForm, slots: list[tuple[Emitted, ...]]) -> Plan | None:
    geometry, count = form.geometry, form.station_count
    chains = [*form.built.read_chains.values(), *form.built.load_chains.values()]
    lengths = {(one.kind, one.tensor.name): len(one.instructions) for one in form.built.operations}
    located = list(_stations(form, slots))
    issues: dict[_Key, list[_Issue]] = defaultdict(list)
    issued: Counter[str] = Counter()
    for position, (emitted, node, station) in enumerate(located):
        if node.kind not in _FENCE:
            index, offset = divmod(issued[emitted.instruction.place], lengths[node.kind, node.tensor])
            issued[emitted.instruction.place] += 1
            own = issues[_keys(geometry, node)[index]]
            if not offset:
                own.append(_Issue(position - node.mt * len(located), []))
            own[-1].stations.append(station - node.mt * count)

    stations = [first for first, _ in form.windows]
    for chain in chains:
        following = 2 * len(located)
        for operation in reversed(chain):
            if not (own := issues[_keys(geometry, operation.node(geometry))[0]]):
                return None
            issue = (
                _last_inc(own, following, len(located), count) if operation.is_inc else _serving(form, operation, own)
            )
            following = min(following, issue.position)
            for atom, station in zip(operation.instructions, issue.stations, strict=False):
                stations[atom] = min(max(station, form.windows[atom][0]), form.windows[atom][1])
    fences = (frozenset(station for _, node, station in located if node.kind is kind) for kind in _FENCE)
    return Plan(tuple(stations), *fences)


def _serving(form: PathsForm, transfer: Operation, issues: list[_Issue]) -> _Issue:
    """Of several transfers of one atom, the last that is in time."""
    due = form.windows[form.built.mfmas[transfer.first_slot][0]][0]
    timely = [issue for issue in issues if issue.stations[0] <= due]
    return max(timely or issues)


def _last_inc(issues: list[_Issue], following: int, length: int, stations: int) -> _Issue:
    """An inc names no iteration, so it belongs to the one of the transfer that follows it."""
    laps = [(following - 1 - issue.position) // length for issue in issues]
    return max(
        _Issue(issue.position + lap * length, [station + lap * stations for station in issue.stations])
        for issue, lap in zip(issues, laps, strict=True)
    )
