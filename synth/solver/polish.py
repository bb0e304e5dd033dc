"""The later objectives, with the cycles held: hide more load latency, then use fewer barriers and waits."""

from synth.loop.instruction import Unit
from synth.solver.model import Model, Objective
from synth.solver.neighbourhoods import around
from synth.solver.standings import TOLERANCE_STEPS, Standings, cramped, tolerance_step

_SECONDS = 0.6
_REACH = 4


def polish(standings: Standings) -> None:
    for objective in (Objective.TOLERANCE, Objective.SYNCS):
        best = standings.best
        if best is None or best.excess_barriers or standings.budget.exhausted:
            return
        form, machine = best.form, best.form.machine
        most = TOLERANCE_STEPS * tolerance_step(machine)
        if objective is Objective.TOLERANCE and best.tolerance == most:
            continue
        atoms = form.loop.atoms
        is_pack = [atom.stream.startswith("Pack") or atom.cost.unit is Unit.PACK_MFMA for atom in atoms]
        model = Model(
            form,
            best.plan,
            around(form, best.plan, lambda atom: 0 if is_pack[atom] else _REACH),  # noqa: B023
            (best.cycles, best.cycles),
            standings.limits,
            # Slack that a schedule already has on the cramped machine must not be spent here.
            cramped(machine) if best.cramped_cycles == best.cycles else machine,
            (best.tolerance, most if objective is Objective.TOLERANCE else best.tolerance),
        )
        for plan in model.solutions(objective, standings.budget, _SECONDS, seed=0)[0][-3:]:
            standings.offer(form, plan)
