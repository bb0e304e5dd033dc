import random
from fractions import Fraction

import pytest

from synth.checker.clock import Cause, cycles, timeline
from synth.loop.instruction import MATRIX_UNITS, SCALAR_UNITS, Instruction, Unit
from synth.loop.machine import builtin_machine

MACHINE = builtin_machine("gfx950")
MFMA = Instruction(MACHINE.mfma((16, 16, 32), 16), "mfma")
READ = Instruction(MACHINE.read(16), "read")
LOAD = Instruction(MACHINE.load(1024), "load")
SCALAR, VECTOR, BARRIER, BRANCH, PACK_MFMA = (
    Instruction(MACHINE.plain(unit), unit)
    for unit in (Unit.SCALAR, Unit.VECTOR, Unit.BARRIER, Unit.BRANCH, Unit.PACK_MFMA)
)


def wait(reads=None, loads=None):
    return Instruction(MACHINE.plain(Unit.WAIT), "wait", reads_left=reads, loads_left=loads)


def simulate(body, iterations):
    """The model run instruction by instruction. Returns the time at which each iteration ends."""
    now, matrix, ends = 0, None, []
    served = {Unit.READ: [], Unit.LOAD: []}
    for _ in range(iterations):
        for instruction in body:
            unit, issue, service = instruction.cost
            if matrix and unit not in SCALAR_UNITS:
                now = max(now, matrix[0] + 8)
            if unit in MATRIX_UNITS:
                if matrix:
                    now = max(now, matrix[0] + matrix[1].service + 4 * (matrix[1].unit is not unit))
                matrix = (now, instruction.cost)
            if unit in served:
                queue, depth = served[unit], MACHINE.pipe(unit).queue
                now = max(now, queue[-depth] if len(queue) >= depth else 0)
                queue.append(max(now, queue[-1] if queue else 0) + service)
            for counter, left in ((Unit.READ, instruction.reads_left), (Unit.LOAD, instruction.loads_left)):
                if left is not None and len(served[counter]) > left:
                    now = max(now, served[counter][-left - 1] + MACHINE.pipe(counter).latency)
            now += issue
        ends.append(now)
    return ends


def test_a_scalar_and_a_read_hide_behind_an_mfma():
    assert cycles([MFMA, SCALAR, READ, MFMA, BRANCH], MACHINE) == cycles([MFMA, MFMA, BRANCH], MACHINE) == 44


def test_the_slot_after_an_mfma_takes_no_vector_work():
    assert cycles([MFMA, READ, SCALAR, MFMA, BRANCH], MACHINE) == 48


def test_a_period_need_not_be_whole():
    one_round_trip = 4 + MACHINE.loads.service + MACHINE.loads.latency
    assert cycles([wait(loads=4), LOAD, BRANCH], MACHINE) == Fraction(one_round_trip, 5)


def test_the_timeline_names_the_cause_of_a_stall():
    stalled = timeline([READ, wait(reads=0), MFMA, BRANCH], MACHINE).entries[1]
    assert (stalled.start, stalled.stall, stalled.cause) == (64, 56, Cause.READ_LATENCY)


@pytest.mark.parametrize("seed", range(40))
def test_the_period_is_what_a_long_run_settles_into(seed):
    rng = random.Random(seed)
    choices = [MFMA, MFMA, READ, LOAD, SCALAR, VECTOR, BARRIER, PACK_MFMA, wait(reads=rng.randrange(5))]
    body = [*rng.choices([*choices, wait(loads=rng.randrange(8))], k=rng.randrange(1, 30)), BRANCH]
    ends = simulate(body, 1200)
    settled = timeline(body, MACHINE)
    assert settled.cycles == Fraction(ends[-1] - ends[-841], 840)
    assert sum(entry.stall + entry.instruction.cost.issue for entry in settled.entries) == settled.cycles
