from synth.families import bodies
from synth.loop.instruction import Unit
from synth.report.awaits import Role, awaits
from tests.report.subjects import MACHINE, small, tile_baseline


def by_place(schedule):
    [body] = bodies(schedule, MACHINE)
    return {
        body[wait].place: {role: [(body[step].place, laps) for laps, step in links] for role, links in roles.items()}
        for wait, roles in awaits(schedule, 0, body, MACHINE).items()
    }


def test_a_wait_for_reads_serves_their_mfmas_and_the_loads_that_overwrite_them():
    assert by_place(small())["SYNC[1]"] == {
        Role.READ: [("LRA0[0]", 0), ("LRA0[1]", 0), ("LRB0[0]", 0), ("LRB0[1]", 0)],
        Role.OPERAND: [("MFMA[4]", 0), ("MFMA[5]", 0), ("MFMA[6]", 0)],
        Role.OVERWRITE: [("GRA[1]", 0), ("GRB[1]", 0)],
    }


def test_a_wait_for_loads_retires_the_previous_iterations():
    assert by_place(small())["SYNC[3]"] == {
        Role.LOAD: [("GRA[1]", -1), ("GRA[3]", -1), ("GRB[1]", -1), ("GRB[3]", -1)],
        Role.READER: [("LRA1[0]", 0), ("LRB1[0]", 0)],
    }


def test_each_access_of_a_paths_schedule_is_awaited_once():
    schedule = tile_baseline()
    [body] = bodies(schedule, MACHINE)
    found = awaits(schedule, 0, body, MACHINE).values()
    for role, unit in ((Role.READ, Unit.READ), (Role.LOAD, Unit.LOAD)):
        awaited = sorted(link.step for roles in found for link in roles.get(role, ()))
        assert awaited == [step for step, instruction in enumerate(body) if instruction.cost.unit is unit]


def test_without_dataflow_the_counts_and_the_operands_still_tell():
    whole, incomplete = by_place(small()), by_place(small(LCC=None))
    assert incomplete["SYNC[1]"] == {role: whole["SYNC[1]"][role] for role in (Role.READ, Role.OPERAND)}
    assert incomplete["SYNC[3]"] == {Role.LOAD: whole["SYNC[3]"][Role.LOAD]}
