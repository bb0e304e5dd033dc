"""Lets the solver's model move a schedule's instructions: first for safety, then to win its cycles back."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from synth.checker.verdict import Violation
from synth.families import scheduler_of
from synth.loop.form import Form
from synth.loop.limits import Limits
from synth.loop.lowering import Lowered
from synth.loop.machine import Machine
from synth.loop.plan import Plan
from synth.repairer.search import Attempt, Search
from synth.solver.budget import Budget
from synth.solver.nearest import nearest_as_fast, nearest_orders, tolerating

# A move may bring further instructions into conflict, whose edges the next round then keeps.
_ROUNDS = 3


class _Path(NamedTuple):
    """One code path as it was given, and made safe."""

    number: int
    form: Form[Any]
    wish: Plan
    safe: Lowered


def move(search: Search[Any], start: Attempt[Any], machine: Machine, budget: Budget) -> None:
    blamed = _blamed(start.faults)
    suspects = {place.partition("[")[0] for place in blamed}
    for _ in range(_ROUNDS):
        current, paths = _made_safe(search, start, blamed, machine, budget)
        search.correct(current)
        if search.has_mend or _blamed(current.remaining) <= blamed:
            break
        blamed |= _blamed(current.remaining)
    if not search.has_mend and paths:
        _, form, _, safe = paths[0]
        search.correct(search.offer(search.editor.adopted(next(form.schedules(safe.plan)))))
    if search.is_done or not (search.goal and search.editor.keeps_the_models_times):
        return
    before = current
    for index, (number, form, wish, safe) in enumerate(paths):
        allowance = Budget(max(0, budget.left) / (len(paths) - index))
        faster = list(nearest_as_fast(form, wish, safe, suspects, search.goal, allowance))
        budget.absorb(allowance)
        if faster:
            current = search.best_of(search.editor.grafts(current.schedule, form, faster[-1], number))
    if current is not before:
        search.correct(current)


def _made_safe(
    search: Search[Any], current: Attempt[Any], blamed: set[str], machine: Machine, budget: Budget
) -> tuple[Attempt[Any], list[_Path]]:
    """Code paths may share lists, so each starts from what became of the last."""
    scheduler, paths = scheduler_of(current.schedule.kernel), []
    for number in range(search.editor.code_paths):
        for form, wish in islice(scheduler.starts(current.schedule, machine, Limits()), number, number + 1):
            form = tolerating(form, wish, blamed)
            options = []
            for safe in nearest_orders(form, wish, budget):
                grafts = search.editor.grafts(current.schedule, form, safe, number)
                options.append((search.best_of(grafts), safe))
                if search.is_done:
                    break
            if options:
                current, safe = min(options, key=lambda option: option[0].rank())
                paths.append(_Path(number, form, wish, safe))
            if search.is_done:
                return current, paths
    return current, paths


def _blamed(faults: Iterable[Violation]) -> set[str]:
    return {place for fault in faults for place in fault.places[:2]}
