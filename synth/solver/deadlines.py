"""When each atom of a CMS loop is due, in stations, if the loop is to keep a given period."""

from collections.abc import Sequence

from synth.families.cms.form import GapForm
from synth.loop.graph import Edge, Guard
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, SCALAR_UNITS, Unit

_ROUNDS = 3


def deadlines(form: GapForm, lasts: Sequence[int], period: float, latencies: dict[Unit, int]) -> list[float]:
    """Works backwards from the MFMAs through the edges, then lets atoms that share a pipe or port queue up."""
    per_station = period / (form.station_count - 1)
    position = {atom: index for index, atom in enumerate(form.loop.topological_order)}
    edges = sorted(form.loop.edges, key=lambda edge: -position[edge.source])
    lags = [(edge, _lag(form, edge, per_station, latencies)) for edge in edges if edge.source < form.closers.start]
    queues = _queues(form, per_station)
    due = [float(last) for last in lasts]

    def follow_the_edges() -> None:
        for edge, lag in lags:
            due[edge.source] = min(due[edge.source], due[edge.target] - lag)

    follow_the_edges()
    for _ in range(_ROUNDS):
        for queue in queues:
            limit = float("inf")
            for atom in sorted(queue, key=lambda atom: (-due[atom], -position[atom])):
                due[atom] = min(due[atom], limit)
                limit = due[atom] - queue[atom]
        follow_the_edges()
    return due


def _lag(form: GapForm, edge: Edge, per_station: float, latencies: dict[Unit, int]) -> float:
    """By how many stations an edge's source is due before its target."""
    cost, issue, lag = form.loop.atoms[edge.source].cost, form.machine.issue, 0.0
    if edge.guard is not Guard.ORDER:
        barrier = issue.barrier if edge.guard is Guard.WAIT_BARRIER else 0
        lag = (cost.service + latencies[cost.unit] + issue.slot + barrier) / per_station + 1
    return max(lag, form.separation(edge)) - edge.distance * form.station_count


def _queues(form: GapForm, per_station: float) -> list[dict[int, float]]:
    """For each pipe, the vector work and the scalar work: the stations that each of its atoms takes up."""
    atoms, machine, count = form.loop.atoms, form.machine, form.station_count
    movable = range(form.closers.start)
    room = max(per_station - machine.mfma_hold, machine.issue.slot)
    pipes = [{atom: atoms[atom].cost.service / per_station for atom in form.accesses[unit]} for unit in MEMORY_UNITS]
    scalars = [atom for atom in movable if atoms[atom].cost.unit in SCALAR_UNITS]
    vectors = {
        atom: (machine.mfma_hold if atoms[atom].cost.unit in MATRIX_UNITS else atoms[atom].cost.issue) / room
        for atom in movable
        if atoms[atom].cost.unit not in SCALAR_UNITS
    }
    scalars_per_station = max(1, 1.5 * len(scalars) / count, (count - sum(vectors.values())) / count * room / 4)
    return [*pipes, vectors, dict.fromkeys(scalars, 1 / scalars_per_station)]
