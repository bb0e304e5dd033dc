"""The effects that a machine file may switch on: in the clock, and the same in the solver's model."""

from fractions import Fraction

import pytest

from synth.checker.clock import Cause, cycles, timeline
from synth.loop.instruction import Instruction
from synth.loop.lowering import lowered
from synth.loop.machine import builtin_machine
from synth.solver.budget import Budget
from synth.solver.model import Model, Target
from synth.solver.neighbourhoods import around
from synth.solver.search import search
from tests.checker.test_clock import BARRIER, BRANCH, LOAD, MACHINE, MFMA, SCALAR
from tests.solver.samples import problem_of

QUEUEING = MACHINE.with_figures({"issue.load_after_barrier": 16})


def test_only_a_load_close_behind_a_barrier_waits():
    near, far = ([MFMA, BARRIER, *[MFMA] * gap, SCALAR, LOAD, *[MFMA] * 8, BRANCH] for gap in (1, 2))
    assert cycles(near, QUEUEING) == cycles(near, MACHINE) + 4
    assert cycles(far, QUEUEING) == cycles(far, MACHINE)
    assert timeline(near, QUEUEING).entries[4].cause is Cause.AFTER_BARRIER


def test_a_barrier_at_the_end_holds_up_the_next_iterations_load():
    body, slow = [LOAD, *[MFMA] * 8, BARRIER, BRANCH], MACHINE.with_figures({"issue.load_after_barrier": 40})
    assert cycles(body, slow) == cycles(body, MACHINE) + 40 - MACHINE.issue.branch


@pytest.mark.parametrize("family", ["cms", "subtile"])
def test_the_solvers_model_charges_such_a_load_as_the_clock_does(family):
    problem = problem_of("64x64x64", family=family)
    start = search(problem, Fraction(problem.cases[0].mfma_cycles), Budget(0.05))[0]
    slow = MACHINE.with_figures({"issue.load_after_barrier": 800})
    target = Target(slow, Fraction(1), 8 * start.cycles)
    model = Model(start.form, around(start.form, start.plan, lambda atom: 1), problem.limits, [target])
    found, is_complete = model.solutions(model.cycles(), Budget(60), 60)
    body = lowered(found[-1].form, found[-1].plan).body
    assert is_complete and found[-1].cycles[0] == cycles(body, slow) > cycles(body, MACHINE)


def test_a_write_takes_the_bus_for_its_address_and_each_word():
    machine = builtin_machine("gfx942")
    assert [machine.write(size)[1:] for size in (4, 8, 16)] == [(8, 16), (12, 24), (20, 40)]
    assert machine.with_figures({"lds.write_word": 0}).write(16) == machine.read(16)


@pytest.mark.parametrize("size", [256, 1024])
def test_a_corner_prices_a_load_as_its_own_machine_does(size):
    machine = builtin_machine("gfx942")
    for corner in (*machine.corners().values(), machine.with_figures({"loads.least_service": 60})):
        assert machine.retimed([Instruction(machine.load(size), "load")], corner)[0].cost == corner.load(size)
