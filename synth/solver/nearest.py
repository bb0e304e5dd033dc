"""The model with distance as its objective: the safe plans nearest to one that is not."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import Any

from synth.checker import clock
from synth.loop.form import Form
from synth.loop.limits import Limits
from synth.loop.lowering import lowered
from synth.loop.plan import Plan
from synth.solver.budget import Budget
from synth.solver.model import Model, Target
from synth.solver.neighbourhoods import around, everything

# By how many stations a suspect may move to win cycles back.
_REACH = 8
# Finding a safe order may take this long, however short the time limit.
_SECONDS_FOR_AN_ORDER = 2.0


def nearest_order(form: Form[Any], wish: Plan, budget: Budget) -> Plan | None:
    """The fewest moves, and then the shortest, after which waits and barriers can make the plan safe."""
    if safe := lowered(form, wish):
        return safe.plan
    model = Model(form, everything(form, wish), Limits())
    allowance = Budget(_SECONDS_FOR_AN_ORDER + max(0, budget.left) / 4)
    objective = form.station_count * model.moves(wish) + model.distance(wish)
    solutions, _ = model.solutions(objective, allowance, allowance.total)
    budget.absorb(allowance)
    plans = (Plan(one.plan.stations, wish.read_waits, wish.load_waits, wish.barriers) for one in reversed(solutions))
    return next((safe.plan for plan in plans if (safe := lowered(form, plan))), None)


def nearest_as_fast(
    form: Form[Any], wish: Plan, safe: Plan, suspects: Collection[str], cycles: Fraction, budget: Budget
) -> Iterator[Plan]:
    """Moves the suspect streams and the fences: first until the plan takes `cycles`, then as little as possible."""
    while not budget.exhausted and (start := lowered(form, safe)):
        if (slow := clock.cycles(start.body, form.machine)) <= cycles:
            return
        atoms, moved = form.loop.atoms, [a != b for a, b in zip(safe.stations, wish.stations, strict=True)]
        reaches = [_REACH * (is_moved or atom.stream in suspects) for atom, is_moved in zip(atoms, moved, strict=True)]
        free = around(form, start.plan, reaches.__getitem__, keeps_accesses=False, fence_reach=_REACH)
        model = Model(form, free, Limits(), [Target(form.machine, cycles, slow)])
        changes = model.moves(wish) + model.fence_changes(wish)
        solutions, _ = model.solutions(len(atoms) * model.cycles() + changes, budget, budget.total / 3)
        if not solutions or solutions[-1].cycles[0] >= slow:
            return
        yield (safe := solutions[-1].plan)
