import json
from fractions import Fraction
from itertools import pairwise

import pytest

from synth.checker.clock import Cause
from synth.checker.profile import is_stalled, profile
from synth.families import bodies, judge, profiles
from synth.loop.instruction import Instruction, Unit
from synth.report.listing import listing
from synth.report.perfetto import trace
from tests.report.subjects import MACHINE, small, tile_baseline, two_paths

MFMA = Instruction(MACHINE.mfma((16, 16, 32), 16), "mfma")
READ = Instruction(MACHINE.read(16), "read")
LOAD = Instruction(MACHINE.load(1024), "load")
WAIT = Instruction(MACHINE.plain(Unit.WAIT), "wait", reads_left=0)
BRANCH = Instruction(MACHINE.plain(Unit.BRANCH), "branch")


def test_waiting_for_the_matrix_pipe_is_no_stall():
    path = profile([MFMA, MFMA, MFMA, BRANCH], MACHINE)
    assert path.steps[1].stall > 0
    assert not any(map(is_stalled, path.steps))
    assert path.idle_by_cause == {"loop branch": 4 + 24 - 16}


def test_only_the_part_of_a_stall_that_no_mfma_covers_is_idle():
    path = profile([READ, MFMA, WAIT, BRANCH], MACHINE)
    # The read arrives at 16 + 48. The MFMA is issued from 8 to 12, and runs until 24.
    assert path.steps[2].stall == 64 - 12
    assert path.idle_by_cause["LDS read in flight"] == 64 - 24


def test_time_under_a_packs_mfma_is_charged_to_the_pack():
    pack, convert = (
        Instruction(MACHINE.plain(Unit.PACK_MFMA), "pack"),
        Instruction(MACHINE.plain(Unit.VECTOR), "convert"),
    )
    path = profile([MFMA, pack, convert, convert, MFMA, BRANCH], MACHINE)
    assert path.steps[2].cause is Cause.SCALAR_ONLY
    assert {idle.cause for idle in path.idle if idle.start < path.steps[2].start} <= {"pack MFMAs and shape changes"}
    assert sum(path.idle_by_cause.values()) == path.cycles - path.mfma_cycles


def test_a_loss_joins_the_stretches_of_one_cause_that_touch():
    scalar = Instruction(MACHINE.plain(Unit.SCALAR), "add")
    losses = profile([MFMA, *[scalar] * 10, MFMA, *[scalar] * 5, MFMA, BRANCH], MACHINE).losses
    assert [(loss.cycles, loss.cause) for loss in losses] == [
        (4 + 40 - 16, "issuing scalar work"),
        (4 + 24 - 16, "loop branch"),
        (4 + 20 - 16, "issuing scalar work"),
    ]


def test_loads_of_earlier_iterations_count_as_in_flight():
    path = profile([LOAD, *[MFMA] * 12, BRANCH], MACHINE)
    levels = [*path.in_flight(Unit.LOAD), (path.cycles, 0)]
    flight = MACHINE.loads.service + MACHINE.loads.latency
    assert sum(count * (end - start) for (start, count), (end, _) in pairwise(levels)) == flight
    assert max(count for _, count in levels) == -(-flight // path.cycles) > 1


@pytest.mark.parametrize("schedule", [small(), two_paths(), tile_baseline(), tile_baseline(64, 64, 64)])
def test_idle_cycles_add_up_to_the_checkers_figures(schedule):
    verdict, paths = judge(schedule, MACHINE), profiles(schedule, MACHINE)
    assert max(path.cycles for path in paths) == verdict.cycles
    for path in paths:
        assert sum(path.idle_by_cause.values(), Fraction()) == path.cycles - verdict.mfma_cycles


def test_the_listing_has_every_instruction_of_every_code_path():
    schedule = two_paths()
    text = listing(schedule, MACHINE)
    rows = [line.split() for line in text.splitlines() if line.strip()[:1].isdigit()]
    assert [row[1] for row in rows] == [each.place for body in bodies(schedule, MACHINE) for each in body]
    assert "# Code path 1:" in text
    assert ": LDS read in flight" in text


def test_the_listing_says_what_its_cycles_are_worth():
    assert "of the timing model of gfx950, not measurements" in listing(small(), MACHINE)
    assert "taken as conflict-free" in listing(small(), MACHINE)
    assert "uncalibrated" in listing(small(), MACHINE.model_copy(update={"calibrated": False}))


def test_the_trace_has_a_slice_for_each_instruction_and_none_overlap():
    schedule = two_paths()
    events = json.loads(trace(schedule, MACHINE))["traceEvents"]
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["name"] == "thread_name"}
    drawn = 0
    for track, name in names.items():
        slices = [event for event in events if event["ph"] == "X" and (event["pid"], event["tid"]) == track]
        assert all(first["ts"] + first["dur"] <= second["ts"] for first, second in pairwise(slices))
        drawn += len(slices) * (name not in ("Stalls", "Matrix pipe idle"))
    assert drawn == sum(map(len, bodies(schedule, MACHINE)))
    assert {event["name"] for event in events if event["ph"] == "C"} == {"LDS reads in flight", "Loads in flight"}
