"""Where each tensor's load pointer and read half stand: on entering the main loop, and on leaving for the tail."""

from collections import Counter
from collections.abc import Iterable, Iterator

from synth.checker.verdict import Violation
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.paths import Body, Node, NodeKind, PathsSchedule, nodes_of, version_of

_INC_OF = {NodeKind.GR: NodeKind.GR_INC, NodeKind.LR: NodeKind.LR_INC}


def entry_versions(geometry: Geometry, main: Body, transfer: NodeKind) -> dict[str, int]:
    """Per tensor, the slice at which its pointer must stand on entry for the loop's first GR, or LR, to be right."""
    incs: Counter[str] = Counter()
    versions: dict[str, int] = {}
    for node in nodes_of(main):
        if node.kind is _INC_OF[transfer]:
            incs[node.tensor] += 1
        elif node.kind is transfer:
            versions.setdefault(node.tensor, version_of(geometry.tensors[node.tensor], node) - incs[node.tensor])
    return versions


def wrong_for_the_tail(schedule: PathsSchedule) -> Iterator[tuple[tuple[NodeKind, str], Violation]]:
    """The tail loop moves no pointer, so n iterations must leave each at slice n. Multi-DU has no known rule."""
    geometry = schedule.kernel.geometry
    if geometry.multi_du:
        return
    ways_out = [(trips, incs) for trips in range(1, geometry.pgr + 2) if (incs := _incs(schedule, trips)) is not None]
    for name in geometry.tensors:
        for kind in _INC_OF.values():
            surplus = {trips: incs[kind, name] - trips for trips, incs in ways_out}
            if kind is NodeKind.LR_INC:
                surplus = {trips: (count + 1) % geometry.buffers - 1 for trips, count in surplus.items()}
            if wrong := [(trips, count) for trips, count in surplus.items() if count]:
                yield (kind, name), _violation(geometry, kind, name, *wrong[0])


def _incs(schedule: PathsSchedule, trips: int) -> Counter[tuple[NodeKind, str]] | None:
    """The nodes that run at this trip count. None if the skips run another number of iterations."""
    drains = {"NGLL": [schedule.ngll, schedule.nll], "NLL": [schedule.nll]}
    pgr = schedule.kernel.geometry.pgr
    bodies = [schedule.main] * (trips - pgr) + drains["NGLL"][2 - pgr :]
    ran: list[Node] = []
    for node in schedule.preloop or ():
        if node.kind is NodeKind.SKIP and trips <= node.remaining:
            bodies = drains[node.target]
            break
        ran.append(node)
    parts: list[Iterable[Node]] = [ran, *(nodes_of(body or ()) for body in bodies)]
    return Counter((node.kind, node.tensor) for part in parts for node in part) if len(bodies) == trips else None


def _violation(geometry: Geometry, kind: NodeKind, tensor: str, trips: int, surplus: int) -> Violation:
    inc, amount = f"{kind}({tensor})", "one" if abs(surplus) == 1 else abs(surplus)
    if kind is NodeKind.GR_INC:
        fault = f"pointer is {amount} too {'far' if surplus > 0 else 'short'} for the tail loop"
    else:
        fault = "read half is the wrong one for the tail loop"
    remedy = f"Make the preloop and the drain loops run one {inc} per iteration, or leave them out to have them derived"
    if geometry.pgr == 0:
        remedy = f"Under PGR 0, put the loop's {inc} behind the transfers of {tensor}, and none in the preloop"
    message = (
        f"After {trips} iteration{'s' * (trips > 1)}, {tensor}'s {fault}, which gives wrong results when K is no "
        f"multiple of DepthU. {remedy}."
    )
    return Violation("tail-state", message)
