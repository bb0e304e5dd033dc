"""The CP-SAT variables that fix an order: a station per atom, and the waits and the barrier of each fence."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ortools.sat.python import cp_model

from synth.loop.form import Form
from synth.loop.instruction import MEMORY_UNITS, Unit
from synth.loop.plan import Plan
from synth.solver.neighbourhoods import Neighbourhood

# What the neighbourhood decides beforehand is a plain bool or int, and costs the model nothing.
Literal = Any
Expression = Any
# OR-Tools declares the ends of an interval as plain objects.
Interval = Any

# Stands for a station's fence where an atom is expected.
FENCE = -1


def negated(literal: Literal) -> Literal:
    return not literal if isinstance(literal, bool) else ~literal


class Choice:
    """One of some stations. Its literals are made when first asked for, so a model without times needs few."""

    def __init__(self, model: cp_model.CpModel, stations: Sequence[int], hint: int | None) -> None:
        self.stations, self._model, self._hint = stations, model, hint
        self._literals: dict[int, Literal] = {}
        if not stations:
            model.add_bool_or([])
        self.first, self.last = (stations[0], stations[-1]) if stations else (0, 0)
        self.value: Expression = self.first
        if self.first < self.last:
            self.value = model.new_int_var_from_domain(cp_model.Domain.from_values(stations), "")
            if hint is not None and hint in stations:
                model.add_hint(self.value, hint)

    def at_or_after(self, station: int) -> Literal:
        if station <= self.first or station > self.last:
            return station <= self.first
        if (literal := self._literals.get(station)) is None:
            literal = self._literals[station] = self._model.new_bool_var("")
            self._model.add(self.value >= station).only_enforce_if(literal)
            self._model.add(self.value < station).only_enforce_if(~literal)
            if self._hint is not None:
                self._model.add_hint(literal, self._hint >= station)
        return literal

    def before(self, station: int) -> Literal:
        return negated(self.at_or_after(station))

    def at(self, station: int) -> tuple[Literal, Literal]:
        """Two literals that both hold if it is this station."""
        return self.at_or_after(station), self.before(station + 1)

    def count_at(self, station: int) -> Expression:
        """1 if it is this station."""
        here, later = self.at_or_after(station), self.at_or_after(station + 1)
        return (int(here) if isinstance(here, bool) else here) - (int(later) if isinstance(later, bool) else later)


class Variables:
    """Stations count from the top of an atom's own iteration, so one that is issued ahead lies below zero."""

    def __init__(self, form: Form[Any], around: Neighbourhood, *, free_ranks: bool = False) -> None:
        self.form, self.around, self.count = form, around, form.station_count
        self.model = model = cp_model.CpModel()
        hints: Sequence[int | None] = around.guide.stations if around.guide else [None] * len(around.windows)
        self.stations = [
            Choice(model, self._allowed(atom, *window), hint)
            for atom, (window, hint) in enumerate(zip(around.windows, hints, strict=True))
        ]
        self.fences = sorted(around.fences)
        self.waits = {unit: {fence: model.new_bool_var("") for fence in self.fences} for unit in MEMORY_UNITS}
        self.barriers = {fence: model.new_bool_var("") for fence in self.fences}
        if guide := around.guide:
            for fence in self.fences:
                model.add_hint(self.barriers[fence], fence in guide.barriers)
                for unit in MEMORY_UNITS:
                    model.add_hint(self.waits[unit][fence], fence in guide.waits(unit))
        # Per atom that lacks wait states: how many nops stand before it.
        self.nops: dict[int, Expression] = {}
        self.stream_ranks = self._stream_ranks() if free_ranks else {}
        self._overtakes: dict[tuple[str, str], Literal] = {}

    def _allowed(self, atom: int, first: int, last: int) -> Sequence[int]:
        stations, allowed = range(first, last + 1), self.form.allowed.get(atom)
        return stations if allowed is None else [station for station in stations if station % self.count in allowed]

    def _stream_ranks(self) -> dict[str, Expression]:
        ranks = {self._stream(atom): self.form.ranks[atom] for atom in self.form.movable}
        ranks[self._stream(FENCE)] = self.form.fence_rank
        found = {stream: self.model.new_int_var(0, len(ranks), "") for stream in ranks}
        for rank, stream in enumerate(sorted(ranks, key=ranks.__getitem__)):
            self.model.add_hint(found[stream], rank)
        self.model.add_all_different(found.values())
        return found

    def _stream(self, atom: int) -> str:
        return "" if atom == FENCE else self.form.loop.atoms[atom].stream

    def rank(self, atom: int) -> int:
        return self.form.fence_rank if atom == FENCE else self.form.ranks[atom]

    def overtakes(self, earlier: int, later: int) -> Expression:
        """1 if `later` would go first where the two share a station."""
        pair = (self._stream(earlier), self._stream(later)) if self.stream_ranks else ("", "")
        if pair[0] == pair[1] or not all(stream in self.stream_ranks for stream in pair):
            return int(self.rank(later) <= self.rank(earlier))
        if pair not in self._overtakes:
            literal = self._overtakes[pair] = self.model.new_bool_var("")
            self.require(self.stream_ranks[pair[0]] < self.stream_ranks[pair[1]], ~literal)
        return self._overtakes[pair]

    @cached_property
    def wait_instructions(self) -> dict[int, list[Literal]]:
        found = {fence: [self.waits[unit][fence] for unit in MEMORY_UNITS] for fence in self.fences}
        if self.form.joint_waits:
            for fence, waits in found.items():
                found[fence] = [either := self.model.new_bool_var("")]
                self.model.add_max_equality(either, waits)
        return found

    @cached_property
    def contents(self) -> list[list[tuple[int, int]]]:
        """Per station of the body, by rank: each atom that may be there, with the station as that atom counts it."""
        found: list[list[tuple[int, int]]] = [[] for _ in range(self.count)]
        for atom in sorted((*self.form.movable, FENCE), key=self.rank):
            for station in self.fences if atom == FENCE else self.stations[atom].stations:
                found[station % self.count].append((atom, station))
        return found

    def fences_in(self, first: int, last: int) -> list[int]:
        laps = range(first // self.count, last // self.count + 1)
        return [f + lap * self.count for lap in laps for f in self.fences if first <= f + lap * self.count <= last]

    def any_of(self, *literals: Literal) -> None:
        if not any(literal is True for literal in literals):
            self.model.add_bool_or([literal for literal in literals if literal is not False])

    def require(self, constraint: Any, *conditions: Literal) -> None:
        if constraint is not True and not any(condition is False for condition in conditions):
            added = self.model.add(constraint)
            if open_conditions := [condition for condition in conditions if condition is not True]:
                added.only_enforce_if(open_conditions)

    def fix(self, variable: cp_model.IntVar, value: int) -> None:
        """For the runs from now on, whatever it could be before. Building a model takes longer than most runs."""
        domain = self.model.proto.variables[variable.index].domain
        domain[0] = domain[1] = value

    def plan(self, solution: Any) -> Plan:
        def present(literals: dict[int, Literal]) -> frozenset[int]:
            return frozenset(fence for fence, literal in literals.items() if solution.boolean_value(literal))

        stations = tuple(solution.value(choice.value) for choice in self.stations)
        return Plan(stations, present(self.waits[Unit.READ]), present(self.waits[Unit.LOAD]), present(self.barriers))

    def ranked_form(self, solution: Any) -> Form[Any]:
        """The form with the order of streams that a solution chose."""
        if not self.stream_ranks:
            return self.form
        turns = {stream: solution.value(rank) for stream, rank in self.stream_ranks.items()}
        order = sorted((*self.form.movable, FENCE), key=lambda atom: (turns[self._stream(atom)], self.rank(atom)))
        return self.form.reranked([atom for atom in order if atom != FENCE], order.index(FENCE))
