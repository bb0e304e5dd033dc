"""A second code path whose reads and loads run one MFMA off the first's, so that two waves take turns at a port."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from synth.checker.clock import cycles
from synth.loop.guards import made_safe
from synth.loop.instruction import MEMORY_UNITS
from synth.loop.plan import Form, Plan

# Each trial is a run of the clock, so a long loop gets fewer of them.
_TRIAL_INSTRUCTIONS = 25_000


def staggered(form: Form[Any], plan: Plan) -> Plan:
    """Shifts what can be shifted without costing a cycle; `plan` itself if that is nothing.

    Nothing crosses a wait or a barrier, or passes another access, so both paths can share their counts.
    """
    period = _cycles(form, plan)
    orders = [form.issue_order(plan, form.accesses[unit]) for unit in MEMORY_UNITS]
    fences = plan.fences_in_use
    trials = _TRIAL_INSTRUCTIONS // len(plan.stations)
    second = plan

    def shifted(accesses: list[int], step: int) -> Plan | None:
        """The plan with these moved by one gap, along with whatever they push."""
        wanted = list(second.stations)
        for access in accesses:
            wanted[access] += step
        ends = [(at, last) if step > 0 else (first, at) for at, (first, last) in zip(wanted, form.windows, strict=True)]
        if (windows := form.tightened(ends)) is None:
            return None
        moved = replace(second, stations=tuple(first if step > 0 else last for first, last in windows))
        for access in (access for order in orders for access in order):
            was, now = plan.stations[access], moved.stations[access]
            if abs(now - was) > 1 or (now != was and max(now, was) in fences):
                return None
        in_order = all(form.issue_order(moved, order) == order for order in orders)
        return moved if in_order and made_safe(form, moved) == moved and _cycles(form, moved) <= period else None

    for step in (1, -1):
        for order in orders:
            # Whole runs first: neighbours often block each other one at a time.
            runs = [[atom for atom in order[::-step] if second.stations[atom] == plan.stations[atom]]]
            while runs and trials > 0:
                run = runs.pop()
                trials -= 1
                if run and (moved := shifted(run, step)):
                    second = moved
                elif len(run) > 1:
                    runs += [run[len(run) // 2 :], run[: len(run) // 2]]
    return second


def _cycles(form: Form[Any], plan: Plan) -> Fraction:
    body = form.body(plan)
    return Fraction(10**9) if body is None else cycles(body, form.machine)
