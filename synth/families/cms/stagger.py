"""A second code path whose reads and loads run one MFMA off the first's, so that two waves take turns at a port."""

from dataclasses import replace
from typing import Any

from synth.checker.clock import cycles
from synth.loop.form import Form
from synth.loop.instruction import MEMORY_UNITS
from synth.loop.lowering import Lowered, Step, lowered

# Each trial is a run of the clock, so a long loop gets fewer of them.
_TRIAL_INSTRUCTIONS = 12_000


def staggered(form: Form[Any], first: Lowered) -> Lowered:
    """Shifts what can be shifted without costing a cycle at any corner; `first` itself if that is nothing.

    Nothing crosses a wait or a barrier, or passes another access, so both paths can share their counts.
    """
    plan, machines = first.plan, [form.machine, *form.machine.corners().values()]
    periods = [cycles(form.machine.retimed(first.body, machine), machine) for machine in machines]
    orders = [form.issue_order(plan, form.accesses[unit]) for unit in MEMORY_UNITS]
    trials = _TRIAL_INSTRUCTIONS // len(plan.stations)
    second = first

    def shifted(accesses: list[int], step: int) -> Lowered | None:
        """The second path with these moved by one gap, along with whatever they push."""
        wanted = list(second.plan.stations)
        for access in accesses:
            wanted[access] += step
        ends = [(at, last) if step > 0 else (low, at) for at, (low, last) in zip(wanted, form.windows, strict=True)]
        if (windows := form.tightened(ends)) is None:
            return None
        moved = replace(plan, stations=tuple(low if step > 0 else last for low, last in windows))
        for access in (access for order in orders for access in order):
            was, now = plan.stations[access], moved.stations[access]
            if abs(now - was) > 1 or (now != was and min(now, was) + form.to_fence(access) in plan.fences_in_use):
                return None
        if any(form.issue_order(moved, order) != order for order in orders):
            return None
        safe = lowered(form, moved)
        if safe is None or _shared(safe) != _shared(first):
            return None
        timed = (cycles(form.machine.retimed(safe.body, machine), machine) for machine in machines)
        return safe if all(own <= period for own, period in zip(timed, periods, strict=True)) else None

    for step in (1, -1):
        for order in orders:
            # Whole runs first: neighbours often block each other one at a time.
            runs = [[atom for atom in order[::-step] if second.plan.stations[atom] == plan.stations[atom]]]
            while runs and trials > 0:
                run = runs.pop()
                trials -= 1
                if run and (moved := shifted(run, step)):
                    second = moved
                elif len(run) > 1:
                    runs += [run[len(run) // 2 :], run[: len(run) // 2]]
    return second


def _shared(path: Lowered) -> list[Step]:
    """The waits, barriers and nops, which are the same on both code paths."""
    return [step for step in path.steps if step.atom is None]
