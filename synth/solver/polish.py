"""The later objectives, with the cycles held: hide more load latency, then use fewer barriers and waits."""

from synth.loop.instruction import Kind
from synth.solver.model import Model, Objective
from synth.solver.neighbourhoods import around
from synth.solver.standings import TOLERANCE_STEPS, Candidate, Standings, cramped, tolerance_step

_SECONDS = 0.6
_REACH = 4


def polish(standings: Standings) -> None:
    for objective in (Objective.TOLERANCE, Objective.SYNCS):
        best = standings.best
        if best is None or best.excess_barriers or standings.budget.exhausted:
            return
        _pursue(objective, best, standings)


def _pursue(objective: Objective, best: Candidate, standings: Standings) -> None:
    form, machine = best.form, best.form.machine
    most = TOLERANCE_STEPS * tolerance_step(machine)
    if objective is Objective.TOLERANCE and best.tolerance == most:
        return
    model = Model(
        form,
        best.plan,
        around(form, best.plan, lambda atom: 0 if form.loop.atoms[atom].kind is Kind.PACK else _REACH),
        (best.cycles, best.cycles),
        standings.limits,
        # Slack that a schedule already has on the cramped machine must not be spent here.
        cramped(machine) if best.cramped_cycles == best.cycles else machine,
        (best.tolerance, most if objective is Objective.TOLERANCE else best.tolerance),
    )
    plans, _ = model.solutions(objective, standings.budget, _SECONDS, seed=0)
    for plan in plans[-3:]:
        standings.offer(form, plan)
