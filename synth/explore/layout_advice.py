"""A kernel's bank conflicts, the layouts that avoid them, and the cycles that those would save."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

from synth.checker.verdict import json_cycles
from synth.families import Kernel, Schedule, judge
from synth.families.cms.streams import SIDES
from synth.families.tiled import tiled_family_of
from synth.inputs.kernels import KernelInput
from synth.layout import PricedLayout, best_layout
from synth.loop.machine import Machine
from synth.loop.problem import Problem
from synth.result import Result
from synth.solving.requests import machine_for, pose

FORMAT_VERSION = 1
PLAIN = "pad:0"


class Side(NamedTuple):
    # False where the kernel states no layout, so that `current` is the plain tile.
    stated: bool
    current: PricedLayout
    best: PricedLayout


class Outcome(NamedTuple):
    """The kernel under one pair of layouts. Cycles are None where it does not fit, or no schedule was found."""

    lds_bytes: int
    fits: bool
    cycles: Fraction | None
    lower_bound: Fraction | None


@dataclass(frozen=True)
class Advice:
    kernel: Kernel
    machine: Machine
    sides: Mapping[str, Side]
    current: Outcome
    proposed: Outcome

    @property
    def cycles_saved(self) -> Fraction | None:
        before, after = self.current.cycles, self.proposed.cycles
        return None if before is None or after is None else before - after

    def record(self) -> dict[str, Any]:
        """What `layout --json` prints."""
        sides = {
            name: {"stated": side.stated, **_layout_record(side.current), "best": _layout_record(side.best)}
            for name, side in self.sides.items()
        }
        return {
            "format_version": FORMAT_VERSION,
            "name": self.kernel.name,
            "machine": self.machine.name,
            **sides,
            "current": _outcome_record(self.current),
            "proposed": _outcome_record(self.proposed),
            "cycles_saved": _json(self.cycles_saved),
        }


def advise(found: KernelInput, given: Machine | None, seconds: float) -> Advice:
    """Solves the kernel with its own layouts and with the best ones, for `seconds` each."""
    from synth.solving.solve import solve_problem

    kernel, machine = found.kernel, machine_for(found.kernel, given)
    sides = {name: _side(kernel, name, machine) for name in SIDES}
    current = tuple(side.current.text for side in sides.values())
    proposed = tuple(side.best.text for side in sides.values())
    problems = {
        pair: pose(replace(found, kernel=tiled_family_of(kernel).with_layouts(kernel, *pair)), machine)
        for pair in (current, proposed)
    }
    results = {pair: solve_problem(problem, seconds) for pair, problem in problems.items() if _fits(problem)}
    schedules = [result.schedule for result in results.values() if result.schedule]
    before, after = (_outcome(problems[pair], results.get(pair), schedules) for pair in (current, proposed))
    return Advice(kernel, machine, sides, before, after)


def _side(kernel: Kernel, name: str, machine: Machine) -> Side:
    family = tiled_family_of(kernel)
    tile, stated = family.operand_tile(kernel, name), family.stated_layouts(kernel).get(name)
    current = family.priced_side(kernel, name, stated or PLAIN, machine)
    # The user's own layout wins a tie.
    best = min(current, best_layout(tile, machine), key=lambda layout: (layout.ways, layout.bytes))
    return Side(stated is not None, current, best)


def _fits(problem: Problem) -> bool:
    return problem.cases[0].lds_bytes.total <= problem.machine.lds.bytes


def _outcome(problem: Problem, result: Result | None, schedules: list[Schedule]) -> Outcome:
    """A layout changes no rule, so both searches' schedules compete: a lucky search does not pass for a saving."""
    if result is None:
        return Outcome(problem.cases[0].lds_bytes.total, False, None, None)
    timed = (judge(_under_layouts_of(problem.kernel, schedule), problem.machine).cycles for schedule in schedules)
    return Outcome(problem.cases[0].lds_bytes.total, True, min(filter(None, timed), default=None), result.lower_bound)


def _under_layouts_of(kernel: Kernel, schedule: Schedule) -> Schedule:
    family = tiled_family_of(kernel)
    changed: Schedule = family.with_kernel(schedule, family.with_layouts(schedule.kernel, *family.layouts(kernel)))
    return changed


def _layout_record(layout: PricedLayout) -> dict[str, Any]:
    return {"layout": layout.text} | {
        name: getattr(layout, name) for name in ("expression", "ways", "aligned", "bytes")
    }


def _outcome_record(outcome: Outcome) -> dict[str, Any]:
    return outcome._asdict() | {"cycles": _json(outcome.cycles), "lower_bound": _json(outcome.lower_bound)}


def _json(cycles: Fraction | None) -> int | float | None:
    return None if cycles is None else json_cycles(cycles)
