"""The model with distance as its objective: the safe plans nearest to one that is not."""

from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any

from synth.checker import clock
from synth.loop.form import Form
from synth.loop.graph import Edge
from synth.loop.limits import Limits
from synth.loop.lowering import Lowered, lowered
from synth.loop.plan import Plan
from synth.solver.budget import Budget
from synth.solver.model import Model, Target
from synth.solver.neighbourhoods import around, everything

# By how many stations a suspect may move in one step, to win cycles back.
_REACH = 8
# Finding a safe order may take this long, however short the time limit.
_SECONDS_FOR_AN_ORDER = 2.0


def tolerating(form: Form[Any], wish: Plan, blamed: Collection[str]) -> Form[Any]:
    """The form without the narrowing edges inside a stream that `wish` breaks, unless the checker blames an end."""
    atoms, stations = form.loop.atoms, wish.stations

    def is_waived(edge: Edge) -> bool:
        apart = stations[edge.target] + edge.distance * form.station_count - stations[edge.source]
        is_broken = apart < form.separation(edge) or (edge.together and apart > 0)
        source, target = atoms[edge.source], atoms[edge.target]
        is_free = source.stream == target.stream and source.name not in blamed and target.name not in blamed
        return is_broken and is_free and not edge.required

    graph, tolerant = form.loop.graph.copy(), copy(form)
    for source, target, key, data in form.loop.graph.edges(keys=True, data=True):
        if is_waived(data["edge"]):
            graph.remove_edge(source, target, key)
    tolerant.loop = replace(form.loop, graph=graph)
    for name in vars(form):
        if isinstance(getattr(type(form), name, None), cached_property):
            delattr(tolerant, name)
    return tolerant


def nearest_orders(form: Form[Any], wish: Plan, budget: Budget) -> Iterator[Lowered]:
    """The fewest moves, and then the shortest, that make the plan safe: with its own fences, and with any."""
    unmoved, anywhere = lowered(form, wish), everything(form, wish)
    if not (unmoved and unmoved.plan.fences_in_use <= wish.fences_in_use and unmoved.plan.barriers <= wish.barriers):
        own = anywhere._replace(fences=wish.fences_in_use)
        yield from _nearest(Model(form, own, Limits(max_barriers=form.own_barriers + len(wish.barriers))), wish, budget)
    yield from [unmoved] if unmoved else _nearest(Model(form, anywhere, Limits()), wish, budget)


def _nearest(model: Model, wish: Plan, budget: Budget) -> Iterator[Lowered]:
    form, allowance = model.variables.form, Budget(_SECONDS_FOR_AN_ORDER + max(0, budget.left) / 4)
    objective = form.station_count * model.moves(wish) + model.distance(wish)
    solutions, _ = model.solutions(objective, allowance, allowance.total)
    budget.absorb(allowance)
    plans = (replace(wish, stations=solution.plan.stations) for solution in reversed(solutions))
    return islice(filter(None, (lowered(form, plan) for plan in plans)), 1)


def nearest_as_fast(
    form: Form[Any], wish: Plan, safe: Lowered, suspects: Collection[str], cycles: Fraction, budget: Budget
) -> Iterator[Lowered]:
    """Moves the suspect streams and the fences: first until the plan takes `cycles`, then as little as possible."""
    atoms = form.loop.atoms
    while not budget.exhausted and (slow := clock.cycles(safe.body, form.machine)) > cycles:
        places = zip(atoms, safe.plan.stations, wish.stations, strict=True)
        reaches = [_REACH * (now != wished or atom.stream in suspects) for atom, now, wished in places]
        free = around(form, safe.plan, reaches.__getitem__, keeps_accesses=False, fence_reach=_REACH)
        model = Model(form, free, Limits(), [Target(form.machine, cycles, slow)])
        changes = model.moves(wish) + model.fence_changes(wish)
        solutions, _ = model.solutions(len(atoms) * model.cycles() + changes, budget, budget.total / 4)
        if not (solutions and solutions[-1].cycles[0] < slow and (faster := lowered(form, solutions[-1].plan))):
            return
        yield (safe := faster)
