"""A kernel's bank conflicts, the layouts that avoid them, and the cycles that those would save."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

from synth.checker.verdict import json_cycles
from synth.families import Kernel, Schedule, judge
from synth.families.tiled import SIDES, tiled_family_of
from synth.inputs.kernels import KernelInput
from synth.layout import PricedLayout, best_layout
from synth.loop.machine import Machine
from synth.loop.problem import Problem
from synth.result import Result
from synth.solving.requests import machine_for, pose

FORMAT_VERSION = 1


class Padded(NamedTuple):
    """A layout that Tensile's parameters give."""

    parameters: Mapping[str, int]
    priced: PricedLayout
    overridden: Mapping[str, int]


class Side(NamedTuple):
    # False where the kernel states no layout, so that `current` is Tensile's own.
    stated: bool
    current: PricedLayout
    best: PricedLayout
    # The kernel's own padding and the best one, where Tensile's parameters have a say.
    own_padding: Padded | None
    best_padding: Padded | None

    def record(self) -> dict[str, Any]:
        own, best = (
            padded and {**padded.parameters, **_layout_record(padded.priced)}
            for padded in (self.own_padding, self.best_padding)
        )
        layouts = {**_layout_record(self.current), "best": _layout_record(self.best)}
        return {"stated": self.stated, **layouts, "tensile": own and own | {"best": best}}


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
        return {
            "format_version": FORMAT_VERSION,
            "name": self.kernel.name,
            "machine": self.machine.name,
            **{name: side.record() for name, side in self.sides.items()},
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
    own, best_padding = _paddings(kernel, name, machine)
    if own and best_padding and not stated:
        return Side(False, own.priced, best_padding.priced, own, best_padding)
    best = best_layout(tile, machine)
    # A family that takes no pad has a swizzle of its own, which the best one stands for.
    current = family.priced_side(kernel, name, stated, machine) if stated else best
    # The user's own layout wins a tie.
    best = min(current, best, key=lambda layout: (layout.ways, layout.bytes))
    return Side(stated is not None, current, best, own, best_padding)


def _paddings(kernel: Kernel, name: str, machine: Machine) -> tuple[Padded | None, Padded | None]:
    """The kernel's own, and the smallest of those with fewer ways, which is its own if there is none."""
    family, own, best = tiled_family_of(kernel), None, None
    for padding in family.kernels.paddings(kernel, name):
        if best and best.priced.ways == 1:
            break
        priced = family.priced_side(kernel, name, padding.layout, machine)
        padded = Padded(padding.parameters, priced, padding.overridden)
        own = own or padded
        best = padded if best is None or padded.priced.ways < best.priced.ways else best
    return own, best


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
