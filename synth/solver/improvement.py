"""Runs CP-SAT on one neighbourhood after another, for fewer cycles and at last for fewer fences."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from synth.solver.model import Model, Target
from synth.solver.neighbourhoods import around, moves_as_a_whole
from synth.solver.ranking import Entry, Ranking, cautious_machine
from synth.solver.runs import Runs

# Neighbourhoods tried in vain before giving up on a start, where they cover the loop and where only a stretch of it.
_PATIENCE_FOR_THE_WHOLE = 3
_PATIENCE_FOR_STRETCHES = 16
_NEAR = Fraction(101, 100)
_SHARE_FOR_CORNERS = 0.25


def fewer_cycles(runs: Runs, starts: Sequence[Entry]) -> None:
    """Improves the most promising start until it stalls, then the next, as long as the budget lasts."""
    ranking, by_speed = runs.ranking, sorted(starts, key=lambda entry: entry.speed)
    # Where all of a loop can move at once, the family's likeliest form says more than the speed of a list schedule.
    likeliest = [start for start in starts[:1] if moves_as_a_whole(start.form)]
    for start in dict.fromkeys([*likeliest, *by_speed]):
        patience = _PATIENCE_FOR_THE_WHOLE if moves_as_a_whole(start.form) else _PATIENCE_FOR_STRETCHES
        current = _descend(runs, start, patience)
        if (wider := current.form.wider()) and not _is_done(ranking):
            current = _descend(runs, ranking.offer(wider, current.plan) or current, 1)
        if current.reaches(min(ranking.bound * _NEAR, ranking.limits.cycle_budget or current.cycles)):
            return


def _descend(runs: Runs, current: Entry, patience: int) -> Entry:
    stalled = 0
    while stalled < patience and not _is_done(runs.ranking):
        machine = current.form.machine if moves_as_a_whole(current.form) or stalled % 2 else current.cautious
        most = current.cycles_on(machine) * (3 if current.excess_barriers else 1)
        found = runs.lowering(current, [Target(machine, runs.ranking.bound, most)], stalled)
        quickest = min([*found, current], key=lambda entry: entry.speed)
        stalled = 0 if quickest.speed < current.speed else stalled + 1
        current = quickest
    return current


def _is_done(ranking: Ranking) -> bool:
    budget = ranking.budget
    return (
        ranking.at_bound or budget.exhausted or budget.left <= _SHARE_FOR_CORNERS * budget.total * bool(ranking.corners)
    )


def fewer_fences(runs: Runs) -> None:
    """At the same cycles, on the machine and on the cautious one."""
    ranking, best = runs.ranking, _without_idle_barriers(runs.ranking)
    if best is None or best.excess_barriers or runs.budget.exhausted:
        return
    # One barrier more than a rival's is not worth a run, once the rival is beaten.
    if best.barriers <= ranking.usual_barriers + any(best.cycles < rival.cycles for rival in ranking.rivals):
        return
    cautious = cautious_machine(best.form, best.cycles)
    targets = [Target(cautious, period := best.cycles_on(cautious), period)]
    if period > best.cycles:
        targets.insert(0, Target(best.form.machine, best.cycles, best.cycles))
    reach = 2 if moves_as_a_whole(best.form) else 0
    model = Model(best.form, around(best.form, best.plan, lambda atom: reach), ranking.limits, targets)
    runs.minimizing(model, model.syncs())


def _without_idle_barriers(ranking: Ranking) -> Entry | None:
    """A run that asks only for a period may leave a barrier whose work an earlier one can do as well."""
    for station in sorted(ranking.best.plan.barriers, reverse=True) if ranking.best else ():
        if (best := ranking.best) and len(best.plan.barriers) > 2 and ranking.budget.reproducible:
            plan, gone = best.plan, {station}
            ranking.offer(best.form, replace(plan, barriers=plan.barriers - gone, load_waits=plan.load_waits - gone))
    return ranking.best
