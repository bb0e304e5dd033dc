"""The timing model: one wave issuing in order, as a max-plus recurrence over one loop body.

Each instruction's issue and each memory access's end of service is an event. The steady-state period is the
largest ratio of cycles to iterations over the event graph's circuits, which is found exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from synth.loop.circuits import Arc, critical_circuit, longest_paths, ratio
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, SCALAR_UNITS, Cost, Instruction, Unit
from synth.loop.machine import Machine


class Cause(StrEnum):
    """What an instruction was waiting for when it issued."""

    ISSUE = "issue port"
    MATRIX_PIPE = "matrix pipe busy"
    SCALAR_ONLY = "scalar-only slot after an MFMA"
    READ_QUEUE = "LDS queue full"
    LOAD_QUEUE = "load queue full"
    READ_LATENCY = "LDS read in flight"
    LOAD_LATENCY = "load in flight"
    AFTER_BARRIER = "loads queue after a barrier"
    OTHER_WAVES = "waiting for other waves"


QUEUE_FULL = {Unit.READ: Cause.READ_QUEUE, Unit.LOAD: Cause.LOAD_QUEUE}
IN_FLIGHT = {Unit.READ: Cause.READ_LATENCY, Unit.LOAD: Cause.LOAD_LATENCY}


class Timed(NamedTuple):
    """An instruction in the steady state. Times count from the start of its iteration."""

    instruction: Instruction
    start: Fraction
    stall: Fraction  # cycles that the issue port stood idle just before it
    cause: Cause
    done: Fraction  # when its result is there: an MFMA's end, a read's or a load's arrival


@dataclass(frozen=True)
class Timeline:
    cycles: Fraction
    entries: tuple[Timed, ...]
    # How many share the SIMD, and from when to when the others keep its matrix pipe busy.
    waves: int = 1
    other_mfmas: tuple[tuple[int, int], ...] = ()


def cycles(body: Sequence[Instruction], machine: Machine) -> Fraction:
    """Shader cycles per iteration in the steady state."""
    graph = _EventGraph(_with_runs_merged(body, machine), machine)
    return ratio(critical_circuit(graph.size, graph.arcs))


def _with_runs_merged(body: Sequence[Instruction], machine: Machine) -> list[Instruction]:
    """Nothing can delay an MFMA that directly follows another, so a run takes as long as one long MFMA and its last."""
    hold, mfma = machine.mfma_hold, Unit.MFMA
    merged: list[Instruction] = []
    for cost, group in groupby(body, key=attrgetter("cost")):
        run = list(group)
        if len(run) > 2 and cost.unit is mfma:
            run = [
                Instruction(Cost(mfma, cost.issue, (len(run) - 1) * max(hold, cost.issue, cost.service)), ""),
                run[-1],
            ]
        merged += run
    return merged


def timeline(body: Sequence[Instruction], machine: Machine) -> Timeline:
    """When each instruction issues in the steady state, and why no sooner."""
    graph = _EventGraph(body, machine)
    circuit = critical_circuit(graph.size, graph.arcs)
    period = ratio(circuit)
    # Longest paths from an event on the critical circuit are the times that the recurrence settles into.
    scaled, parents, _ = longest_paths(graph.size, graph.arcs, period, root=circuit[0][0])
    times = [Fraction(time, period.denominator) for time in scaled]
    port_free = origin = times[graph.issue_event[-1]] + body[-1].cost.issue - period
    entries = []
    for instruction, event in zip(body, graph.issue_event, strict=True):
        cost, start = instruction.cost, times[event]
        done = start + max(cost.issue, cost.service)
        if cost.unit in MEMORY_UNITS:
            done = times[event + 1] + machine.pipe(cost.unit).latency
        arc = parents[event] or max(
            (arc for arc in graph.arcs if arc[1] == event), key=lambda arc: times[arc[0]] + arc[2] - period * arc[3]
        )
        cause = arc[4] if start > port_free else Cause.ISSUE
        entries.append(Timed(instruction, start - origin, start - port_free, cause, done - origin))
        port_free = start + cost.issue
    return Timeline(period, tuple(entries))


class _EventGraph:
    """The recurrence's arcs, sorted by target. A memory access's end of service is the event after its issue."""

    def __init__(self, body: Sequence[Instruction], machine: Machine) -> None:
        self.issue_event: list[int] = []
        # Per pipe, the end of service of each of its accesses.
        self._services: dict[Unit, list[int]] = {unit: [] for unit in MEMORY_UNITS}
        # The event and the cost of the body's last matrix instruction, which its first follows an iteration later.
        self._last_matrix: tuple[int, Cost, int] | None = None
        # Likewise the event of its last barrier that no load follows.
        self._last_barrier: tuple[int, int, int] | None = None
        self.size = 0
        for instruction in body:
            unit = instruction.cost.unit
            self.issue_event.append(self.size)
            if unit in self._services:
                self._services[unit].append(self.size + 1)
                self.size += 1
                self._last_barrier = None if unit is Unit.LOAD else self._last_barrier
            elif unit in MATRIX_UNITS:
                self._last_matrix = (self.size, instruction.cost, 1)
            elif unit is Unit.BARRIER:
                self._last_barrier = (self.size, instruction.cost.issue + machine.issue.load_after_barrier, 1)
            self.size += 1
        self.arcs = self._arcs(body, machine)

    def _arcs(self, body: Sequence[Instruction], machine: Machine) -> list[Arc[Cause]]:
        accesses, last_matrix, barrier = self._services, self._last_matrix, self._last_barrier
        arcs: list[Arc[Cause]] = []
        issued = dict.fromkeys(MEMORY_UNITS, 0)
        mfma_hold = machine.mfma_hold
        previous = (self.issue_event[-1], body[-1].cost.issue, 1)
        shadow = None
        # Looking an enum's member up for each instruction would slow the search.
        in_order, scalar_only, matrix_pipe, wait = Cause.ISSUE, Cause.SCALAR_ONLY, Cause.MATRIX_PIPE, Unit.WAIT

        def from_access(unit: Unit, back: int, target: int, weight: int, cause: Cause) -> None:
            if accesses[unit]:
                lap, index = divmod(issued[unit] - back, len(accesses[unit]))
                arcs.append((accesses[unit][index], target, weight, -lap, cause))

        for instruction, event in zip(body, self.issue_event, strict=True):
            unit, issue, service = cost = instruction.cost
            arcs.append((previous[0], event, previous[1], previous[2], in_order))
            previous = (event, issue, 0)
            if shadow is not None and unit not in SCALAR_UNITS:
                arcs.append((shadow, event, mfma_hold, 0, scalar_only))
                shadow = None
            if unit in MATRIX_UNITS and last_matrix is not None:
                source, earlier, laps = last_matrix
                busy = earlier.service + (machine.matrix.shape_change if earlier.unit is not unit else 0)
                arcs.append((source, event, busy, laps, matrix_pipe))
                last_matrix, shadow = (event, cost, 0), event
            elif unit in issued:
                if barrier and unit is Unit.LOAD:
                    arcs.append((barrier[0], event, barrier[1], barrier[2], Cause.AFTER_BARRIER))
                    barrier = None
                from_access(unit, machine.pipe(unit).queue, event, 0, QUEUE_FULL[unit])
                arcs.append((event, event + 1, service, 0, in_order))
                from_access(unit, 1, event + 1, service, QUEUE_FULL[unit])
                issued[unit] += 1
            elif unit is wait:
                for counter, left in ((Unit.READ, instruction.reads_left), (Unit.LOAD, instruction.loads_left)):
                    if left is not None:
                        from_access(counter, left + 1, event, machine.pipe(counter).latency, IN_FLIGHT[counter])
            elif unit is Unit.BARRIER:
                barrier = (event, issue + machine.issue.load_after_barrier, 0)
        return arcs
