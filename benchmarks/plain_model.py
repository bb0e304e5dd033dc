"""The tuned search against the plain model: the same constraints, with no hint, no added bound and default settings.

The plain model is given the tuned result's form and order of accesses, which spares it those choices.
"""

import time
from fractions import Fraction
from statistics import median

from synth.families.subtile.first_plans import plan_of, simple_plans

from benchmarks.runs import in_parallel, runs
from benchmarks.speed import catalogue
from synth.families import problem_of
from synth.families.cms.loop import Arrangement, Increments
from synth.families.cms.schedule import CmsSchedule

LIMIT = 60


def form_and_guide(problem, schedule):
    if not isinstance(schedule, CmsSchedule):
        form = problem.slot_form()
        return form, plan_of(form, schedule.main) or next(simple_plans(form))
    forms = [problem.gap_form(schedule.kernel, Arrangement(way, schedule.mfma_reorder)) for way in Increments]
    keys = [key for key, (slots, *_) in schedule.opt_schedule.items() if slots and key != "SYNC"]
    form = next(form for form in forms if list(dict.fromkeys(atom.stream for atom in form.loop.atoms))[:-2] == keys)
    return form, form.plan_of(schedule)


def plain_seconds(result):
    """Until a solution's clocked cycles reach the tuned result's."""
    from ortools.sat.python import cp_model
    from synth.solver.standings import Standings

    from synth.solver.budget import Budget
    from synth.solver.model import Model
    from synth.solver.neighbourhoods import everything

    problem = problem_of(result.kernel, result.machine, result.limits)
    form, guide = form_and_guide(problem, result.schedule)
    standings, began, reached = Standings(result.limits, result.cycles, Budget(LIMIT)), time.perf_counter(), []
    slot = result.machine.issue.slot
    periods = (Fraction(slot), Fraction(3 * slot * round(result.cycles / slot)))
    variables = Model(form, guide, everything(form), periods, result.limits).variables
    variables.model.minimize(variables.period)

    class Watcher(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            found = standings.clocked(form, variables.plan(self, guide))
            if found and found.cycles <= result.cycles:
                reached.append(time.perf_counter() - began)
                self.stop_search()

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.max_time_in_seconds = max(0, LIMIT - (time.perf_counter() - began))
    solver.solve(variables.model, Watcher())
    return min([*reached, LIMIT])


def main(quick):
    # Most runs of the plain model take the whole minute, so even the full benchmark takes every fifth kernel.
    cms, subtile = catalogue(quick)
    tuned = [run for run in runs([*cms, *subtile][:: 3 if quick else 5]) if run.result.schedule]
    plain = in_parallel(plain_seconds, [run.result for run in tuned])
    for run, seconds in zip(tuned, plain, strict=True):
        print(f"{run.result.kernel.name:46}tuned {run.final_seconds:6.2f} s   plain {seconds:6.2f} s")
    ratios = [run.final_seconds / seconds for run, seconds in zip(tuned, plain, strict=True)]
    print(f"time to the final cycle count, tuned over plain: median {median(ratios):.3f} (target 0.1)")
    print(f"the plain model did not get there for {plain.count(LIMIT)} of {len(plain)}")
