"""The CP-SAT variables of one Loop in one form: an interval and a station per atom, optional waits and barriers."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor, gcd, lcm
from typing import Any

from ortools.sat.python import cp_model

from synth.loop.graph import Loop
from synth.loop.instruction import MEMORY_UNITS, Unit
from synth.loop.machine import Machine
from synth.loop.plan import Form, Plan

# What the windows decide beforehand is a plain bool, and costs the model nothing.
Literal = Any
Time = Any


def negated(literal: Literal) -> Literal:
    return not literal if isinstance(literal, bool) else ~literal


def ticks_per_cycle(loop: Loop, machine: Machine, *periods: Fraction) -> Fraction:
    """The coarsest clock on which every duration, and each of `periods`, is a whole number."""
    matrix, issue = machine.matrix, machine.issue
    durations: set[int | Fraction] = {issue.slot, issue.barrier, matrix.scalar_only, matrix.shape_change, *periods}
    durations |= {machine.pipe(unit).latency for unit in MEMORY_UNITS}
    durations |= {cycles for atom in loop.atoms for cycles in (atom.cost.issue, atom.cost.service)}
    return Fraction(lcm(*(d.denominator for d in durations)), gcd(*(d.numerator for d in durations)))


class Variables:
    """An atom's times count from the top of its own iteration, so one that is issued ahead starts below zero."""

    def __init__(
        self,
        form: Form[Any],
        machine: Machine,
        windows: Sequence[tuple[int, int]],
        fences: Collection[int],
        periods: tuple[Fraction, Fraction],
    ) -> None:
        self.form, self.machine, self.windows, self.fences = form, machine, windows, sorted(fences)
        self.model = model = cp_model.CpModel()
        self.scale = ticks_per_cycle(form.loop, machine, *periods)
        self.horizon = floor(periods[1] * self.scale)
        self.period = model.new_int_var(ceil(periods[0] * self.scale), self.horizon, "period")
        self._ticks: dict[int, int] = {}
        self._add_atoms()
        self._add_fences()
        # Cycles of load latency, beyond the machine's, that the schedule must hide.
        self.extra_latency: Time = 0

    def _add_atoms(self) -> None:
        model, count = self.model, self.form.station_count
        self._later = [[model.new_bool_var("") for _ in range(first, last)] for first, last in self.windows]
        self.start, self.intervals = [], []
        self.service_start: dict[int, Time] = {}
        for index, (atom, (first, last)) in enumerate(zip(self.form.loop.atoms, self.windows, strict=True)):
            earliest, latest = first // count * self.horizon, max(0, last // count + 1) * self.horizon
            self.start.append(model.new_int_var(min(earliest, 0), latest, atom.name))
            self.intervals.append(model.new_fixed_size_interval_var(self.start[-1], self.ticks(atom.cost.issue), ""))
            if atom.cost.unit in MEMORY_UNITS:
                self.service_start[index] = model.new_int_var(min(earliest, 0), latest + self.horizon, "")
            for earlier, later in zip(self._later[index], self._later[index][1:], strict=False):
                model.add_implication(later, earlier)

    def _add_fences(self) -> None:
        model, slot, barrier = self.model, self.ticks(self.machine.issue.slot), self.ticks(self.machine.issue.barrier)
        self.waits = {unit: {fence: model.new_bool_var("") for fence in self.fences} for unit in MEMORY_UNITS}
        self.barriers = {fence: model.new_bool_var("") for fence in self.fences}
        self.fence_start = {fence: model.new_int_var(0, self.horizon, "") for fence in self.fences}
        self.fence_length: dict[int, Time] = {}
        self.wait_instructions: list[Literal] = []
        for fence in self.fences:
            waits = [self.waits[unit][fence] for unit in MEMORY_UNITS]
            if self.form.joint_waits:
                either = model.new_bool_var("")
                model.add_bool_or([~either, *waits])
                for wait in waits:
                    model.add_implication(wait, either)
                waits = [either]
            self.wait_instructions += waits
            self.fence_length[fence] = slot * sum(waits) + barrier * self.barriers[fence]

    def ticks(self, cycles: int) -> int:
        if cycles not in self._ticks:
            self._ticks[cycles] = ceil(cycles * self.scale)
        return self._ticks[cycles]

    def at_or_after(self, atom: int, station: int) -> Literal:
        first, last = self.windows[atom]
        if station <= first or station > last:
            return station <= first
        return self._later[atom][station - first - 1]

    def before(self, atom: int, station: int) -> Literal:
        return negated(self.at_or_after(atom, station))

    def at(self, atom: int, station: int) -> tuple[Literal, Literal]:
        """Two literals that both hold if the atom is in this station."""
        return self.at_or_after(atom, station), self.before(atom, station + 1)

    def count_at(self, atom: int, station: int) -> Time:
        """1 if the atom is in this station, as a linear expression."""
        here, later = self.at_or_after(atom, station), self.at_or_after(atom, station + 1)
        return (int(here) if isinstance(here, bool) else here) - (int(later) if isinstance(later, bool) else later)

    def served(self, access: int) -> Time:
        return self.service_start[access] + self.ticks(self.form.loop.atoms[access].cost.service)

    def arrival(self, access: int) -> Time:
        unit = self.form.loop.atoms[access].cost.unit
        extra = self.extra_latency if unit is Unit.LOAD else 0
        return self.served(access) + self.ticks(self.machine.pipe(unit).latency) + extra

    def any_of(self, *literals: Literal) -> None:
        if not any(literal is True for literal in literals):
            self.model.add_bool_or([literal for literal in literals if literal is not False])

    def require(self, constraint: Any, *conditions: Literal) -> None:
        if not any(condition is False for condition in conditions):
            added = self.model.add(constraint)
            if open_conditions := [condition for condition in conditions if condition is not True]:
                added.only_enforce_if(open_conditions)

    def hint(self, plan: Plan) -> None:
        for (first, _), literals, station in zip(self.windows, self._later, plan.stations, strict=True):
            for offset, literal in enumerate(literals, 1):
                self.model.add_hint(literal, station >= first + offset)
        for fence in self.fences:
            self.model.add_hint(self.barriers[fence], fence in plan.barriers)
            for unit in MEMORY_UNITS:
                self.model.add_hint(self.waits[unit][fence], fence in plan.waits(unit))

    def plan(self, solution: Any, like: Plan) -> Plan:
        def present(literals: dict[int, Literal]) -> frozenset[int]:
            return frozenset(fence for fence, literal in literals.items() if solution.boolean_value(literal))

        return replace(
            like,
            stations=tuple(
                first + sum(map(solution.boolean_value, later))
                for (first, _), later in zip(self.windows, self._later, strict=True)
            ),
            read_waits=present(self.waits[Unit.READ]),
            load_waits=present(self.waits[Unit.LOAD]),
            barriers=present(self.barriers),
        )
