"""When each atom is due if the loop is to keep a given period. Times count gaps between MFMAs."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from math import floor
from typing import Any

from synth.loop.form import Form, Windows
from synth.loop.graph import Edge, Guard
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, SCALAR_UNITS, Unit
from synth.loop.machine import Machine

_ROUNDS = 3


class Deadlines:
    def __init__(self, form: Form[Any], machine: Machine, period: float, latencies: Mapping[Unit, int]) -> None:
        self._form, self._machine, self._costs = form, machine, form.costs_on(machine)
        # Per station of the body, its gap.
        *self.gaps, self._gap_count = accumulate((closer is not None for closer in form.closers), initial=0)
        self._per_gap = period / (self._gap_count - 1)
        self._position = {atom: index for index, atom in enumerate(form.loop.topological_order)}
        self._lags = [
            (atom, edge.target, self._lag(edge, latencies))
            for atom in sorted(form.movable, key=lambda atom: -self._position[atom])
            for edge in form.loop.edges_from(atom)
        ]

    def gap_of(self, station: int) -> int:
        lap, own = divmod(station, len(self.gaps))
        return lap * self._gap_count + self.gaps[own]

    def within(self, windows: Windows) -> list[float]:
        """Works backwards from the MFMAs through the edges, then lets atoms that share a pipe or port queue up."""
        due, queues = [float(self.gap_of(last)) for _, last in windows], self._queues()

        def follow_the_edges() -> None:
            for source, target, lag in self._lags:
                due[source] = min(due[source], due[target] - lag)

        follow_the_edges()
        for _ in range(_ROUNDS):
            for queue in queues:
                limit = float("inf")
                for atom in sorted(queue, key=lambda atom: (-due[atom], -self._position[atom])):
                    due[atom] = min(due[atom], limit)
                    limit = due[atom] - queue[atom]
            follow_the_edges()
        return due

    def in_one_body(self, windows: Windows) -> Windows | None:
        """The windows of atoms that may be issued ahead, each cut down to the body in which it falls due."""
        count = len(self.gaps)
        if all(first // count == last // count for first, last in windows):
            return windows
        raised = []
        for due, (first, last) in zip(self.within(windows), windows, strict=True):
            lap, gap = divmod(floor(due), self._gap_count)
            station = min(last, lap * count + bisect_left(self.gaps, gap))
            raised.append((max(first, station - station % count), last))
        if (found := self._form.tightened(raised)) is None:
            return None
        return self._form.tightened([(first, min(last, first - first % count + count - 1)) for first, last in found])

    def _lag(self, edge: Edge, latencies: Mapping[Unit, int]) -> float:
        """By how many gaps an edge's source is due before its target."""
        cost, issue, lag = self._costs[edge.source], self._machine.issue, edge.states / 2
        if edge.guard is not Guard.ORDER:
            barrier = issue.barrier if edge.guard is Guard.WAIT_BARRIER else 0
            lag = (cost.service + latencies[cost.unit] + issue.slot + barrier) / self._per_gap + 1
        return max(lag, self._form.separation(edge)) - edge.distance * self._gap_count

    def _queues(self) -> Sequence[dict[int, float]]:
        """For each pipe, the vector work and the scalar work: the gaps that each of its atoms takes up."""
        form, costs, machine, count = self._form, self._costs, self._machine, self._gap_count
        room = max(self._per_gap - machine.mfma_hold, machine.issue.slot)
        pipes = [{atom: costs[atom].service / self._per_gap for atom in form.accesses[unit]} for unit in MEMORY_UNITS]
        scalars = [atom for atom in form.movable if costs[atom].unit in SCALAR_UNITS]
        vectors = {
            atom: (machine.mfma_hold if costs[atom].unit in MATRIX_UNITS else costs[atom].issue) / room
            for atom in form.movable
            if costs[atom].unit not in SCALAR_UNITS
        }
        spare = (count - sum(vectors.values())) / count * room / machine.issue.slot
        return [*pipes, vectors, dict.fromkeys(scalars, 1 / max(1, 1.5 * len(scalars) / count, spare))]
