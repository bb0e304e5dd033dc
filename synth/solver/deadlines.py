"""When each atom of a CMS loop is due, in stations, if the loop is to keep a given period."""

from collections.abc import Sequence

from synth.cms.form import GapForm
from synth.loop.graph import Guard
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, SCALAR_UNITS, Unit

_ROUNDS = 3


def deadlines(form: GapForm, lasts: Sequence[int], period: float, latencies: dict[Unit, int]) -> list[float]:
    """Works backwards from the MFMAs through the edges, then lets atoms that share a pipe or port queue up."""
    atoms, machine, count = form.loop.atoms, form.machine, form.station_count
    per_station = period / (count - 1)
    due = [float(last) for last in lasts]
    movable = range(form.closers.start)
    position = {atom: index for index, atom in enumerate(form.loop.topological_order)}
    arcs = []
    for edge in sorted(form.loop.edges, key=lambda edge: -position[edge.source]):
        if edge.source in movable:
            cost, lag = atoms[edge.source].cost, 0.0
            if edge.guard is not Guard.ORDER:
                barrier = machine.issue.barrier if edge.guard is Guard.WAIT_BARRIER else 0
                lag = (cost.service + latencies[cost.unit] + machine.issue.slot + barrier) / per_station + 1
            arcs.append((edge.source, edge.target, max(lag, form.separation(edge)) - edge.distance * count))

    room = max(per_station - machine.mfma_hold, machine.issue.slot)
    queues = [{atom: atoms[atom].cost.service / per_station for atom in form.accesses[unit]} for unit in MEMORY_UNITS]
    scalars = [atom for atom in movable if atoms[atom].cost.unit in SCALAR_UNITS]
    vectors = {
        atom: (machine.mfma_hold if atoms[atom].cost.unit in MATRIX_UNITS else atoms[atom].cost.issue) / room
        for atom in movable
        if atoms[atom].cost.unit not in SCALAR_UNITS
    }
    scalars_per_station = max(1, 1.5 * len(scalars) / count, (count - sum(vectors.values())) / count * room / 4)
    queues += [vectors, dict.fromkeys(scalars, 1 / scalars_per_station)]

    for remaining in reversed(range(_ROUNDS + 1)):
        for source, target, lag in arcs:
            due[source] = min(due[source], due[target] - lag)
        for queue in queues if remaining else ():
            limit = float("inf")
            for atom in sorted(queue, key=lambda atom: (-due[atom], -position[atom])):
                due[atom] = min(due[atom], limit)
                limit = due[atom] - queue[atom]
    return due
