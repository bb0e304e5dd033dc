"""Plans to start a search from: a given loop's placement, and simple placements that are always safe."""

from collections.abc import Iterator

from synth.families.subtile.chains import Phase
from synth.families.subtile.form import PHASES, SlotForm
from synth.families.subtile.operations import Operation
from synth.families.subtile.paths import Body, NodeKind
from synth.loop.graph import Rule
from synth.loop.guards import made_safe
from synth.loop.plan import Plan


def plan_of(form: SlotForm, main: Body) -> Plan | None:
    """The safe plan nearest to a loop's placement of reads and loads, even if that loop races."""
    count = form.station_count
    cells: dict[tuple[NodeKind, str, int, int], list[int]] = {}
    for index, slot in enumerate(main):
        for chain in (slot.pre, *slot.paths):
            phase = Phase.PRE_OPENING if chain is slot.pre else Phase.EARLY
            for node in chain:
                if node.kind is NodeKind.SYNC:
                    phase = Phase.PRE_CLOSING if chain is slot.pre else Phase.LATE
                for tile, step in ((tile, step) for tile in node.tiles for step in node.steps):
                    station = PHASES * index + phase - node.mt * count
                    cells.setdefault((node.kind, node.tensor, tile, step), []).append(station)
    wanted = {}
    for operation in form.built.operations:
        if operation.kind in (NodeKind.LR, NodeKind.GR):
            tiles, steps = operation.atom
            given = cells.get((operation.kind, operation.tensor.name, tiles.start, steps.start), [])
            if in_time := [station for station in given if station < PHASES * operation.first_slot + Phase.EARLY]:
                wanted[operation] = max(in_time)
    return _nearest(form, wanted)


def simple_plans(form: SlotForm) -> Iterator[Plan]:
    """Reads one slot ahead or just in time, with the loads as early as they can go or spread out behind that."""
    count, pgr = form.station_count, form.geometry.pgr
    loads = [operation for operation in form.built.operations if operation.kind is NodeKind.GR]
    for ahead in (PHASES - Phase.EARLY, -Phase.PRE_CLOSING):
        reads = {op: PHASES * op.first_slot - ahead for op in form.built.operations if op.kind is NodeKind.LR}
        for spread in (0, len(form.geometry.slots)):
            first = -pgr * count + (Phase.EARLY if pgr else Phase.PRE_OPENING)
            wanted = {load: first + PHASES * (index * spread // len(loads)) for index, load in enumerate(loads)}
            if plan := _nearest(form, reads | wanted):
                yield plan


def _pinned_windows(form: SlotForm, wanted: dict[Operation, int]) -> list[tuple[int, int]] | None:
    """A pin names slots of the body. Each pinned atom takes them in the iteration nearest to its wish that has room."""
    windows, count = form.tightened(form.windows), form.station_count
    wishes = {atom: station for operation, station in wanted.items() for atom in operation.instructions}
    # Incs have no wish. They come last, and take what room is left.
    for atom in sorted(form.pinned, key=lambda atom: atom not in wishes):
        if windows is None:
            return None
        (first, last), allowed = windows[atom], form.pinned[atom]
        laps = range(first // count, last // count + 1)
        spans = [(max(first, allowed.start + lap * count), min(last, allowed.stop - 1 + lap * count)) for lap in laps]
        wish = wishes.get(atom, last)
        spans = sorted((span for span in spans if span[0] <= span[1]), key=lambda s: max(s[0] - wish, wish - s[1]))
        if spans != [(first, last)]:
            options = [[*windows[:atom], span, *windows[atom + 1 :]] for span in spans]
            windows = next(filter(None, map(form.tightened, options)), None)
    return windows


def _nearest(form: SlotForm, wanted: dict[Operation, int]) -> Plan | None:
    """Fixes the reads, then the loads, each as near to its wish as the rest allows. An inc leads what follows it."""
    windows = _pinned_windows(form, wanted)
    operations = form.built.operations
    for kinds in ((NodeKind.LR,), (NodeKind.GR,), (NodeKind.LR_INC, NodeKind.GR_INC)):
        if windows is None:
            return None
        group = [operation for operation in operations if operation.kind in kinds]
        raised = list(windows)
        for operation in group:
            first, last = windows[operation.instructions[0]]
            raised[operation.instructions[0]] = (max(first, min(last, wanted.get(operation, last))), last)
        # Every window is tight, so starting each one later leaves them consistent with each other.
        windows = form.tightened(raised)
        if windows is not None:
            for atom in (atom for operation in group for atom in operation.instructions):
                windows[atom] = (windows[atom][0],) * 2
            windows = form.tightened(windows)
    if windows is None:
        return None
    stations = tuple(first for first, _ in windows)
    # Await each load just before its first reader. An earlier fence would also be safe, but would stall.
    first_reader: dict[int, int] = {}
    for edge in form.guarded_edges:
        if edge.rule is Rule.READ_AFTER_LOAD:
            first_reader[edge.source] = min(stations[edge.target], first_reader.get(edge.source, form.station_count))
    fences = frozenset(station % form.station_count for station in first_reader.values()) & form.fences
    operands = frozenset(stations[mfmas[0]] for mfmas in form.built.mfmas)
    return made_safe(form, Plan(stations, operands, fences, fences, styles=(0,) * form.style_count))
