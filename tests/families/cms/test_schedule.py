from types import SimpleNamespace

import pytest

from synth.errors import InputError
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.mfma_order import Mfma, logical_index, logical_mfmas
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.timeline import Emitter, entries
from synth.loop.instruction import Unit
from synth.loop.machine import builtin_machine
from tests.families.cms.samples import small_record, wait
from tests.reference import needs_reference, records

MACHINE = builtin_machine("gfx950")


def body(record):
    schedule = CmsSchedule.from_record(record)
    return {item.place: item for item in Emitter(schedule.kernel, MACHINE).body(schedule, 0)}


def test_a_record_comes_back_with_its_key_order_and_comments():
    record = small_record(SNOP=[3]) | {"snopCode": [{"op": "SNop", "waitState": 1}]}
    record["syncCode"][0] = wait(dscnt=0, comment="for MFMA 0")
    result = CmsSchedule.from_record(record).record()
    assert result == record
    assert list(result["optSchedule"]) == list(record["optSchedule"])


def test_a_live_schedule_info_equals_its_record():
    record = small_record()
    code = [type(sync["op"], (), {"comment": None} | sync)() for sync in record["syncCode"]]
    info = SimpleNamespace(**record | {"syncCode": code, "snopCode": None})
    assert CmsSchedule.from_schedule_info(info, record["kernel"], "small") == CmsSchedule.from_record(record)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"kernel": None}, "no kernel"),
        ({"kernel": [1]}, "must be a map"),
        ({"numMfma": "many"}, "numMfma"),
        ({"numCodePaths": 0}, "numCodePaths"),
        ({"optSchedule": {"LRA0": [0, 1]}}, "optSchedule.LRA0"),
        ({"optSchedule": {"LRA0": [[0.5]]}}, "optSchedule.LRA0"),
        ({"optSchedule": {"LRA0": [[0], [1]]}}, "has 2 lists"),
        ({"optSchedule": {"LRA0": [[0] * 20_001]}}, "limit"),
        ({"syncCode": [{"op": "SSleep"}]}, "syncCode"),
        ({"syncCode": [{"op": "SWaitCnt", "dscount": 0}]}, "dscount"),
        ({"format_version": 2}, "format_version"),
    ],
)
def test_a_malformed_record_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        CmsSchedule.from_record(small_record() | changes)


def test_a_slot_runs_its_mfma_and_then_the_keys_in_order():
    order = [entry.place for entry in entries(CmsSchedule.from_record(small_record()), 0)]
    assert order[:5] == ["SYNC[0]", "MFMA[0]", "LRA0[0]", "LRA0[1]", "GRIncA[0]"]


def test_entries_out_of_range_or_without_code_are_not_emitted():
    assert not {"LCC[1]", "SNOP[0]"} & body(small_record(LCC=[7, 8], SNOP=[0])).keys()


def test_instructions_carry_what_the_clock_needs():
    record = small_record(SNOP=[3]) | {"snopCode": [{"op": "SNop", "waitState": 2}]}
    record["syncCode"][0] = wait(dscnt=20)
    found = body(record | {"mfmaReorder": [0, 2, 1, 3, 4, 5, 6, 7]})
    assert (found["SYNC[0]"].reads_left, found["SYNC[0]"].loads_left) == (15, None)
    assert (found["SYNC[3]"].reads_left, found["SYNC[3]"].loads_left) == (None, 4)
    assert found["SNOP[0]"].cost.issue == 3 * MACHINE.issue.slot
    assert found["MFMA[1]"].text == "mfma A0 B1 k0"
    assert list(found.values())[-1].cost.unit is Unit.BRANCH


@pytest.mark.parametrize("changes", [{"numMfma": 9}, {"mfmaReorder": [0] * 8}, {"optSchedule": {"LRC0": [[0]]}}])
def test_a_schedule_that_is_no_loop_of_its_kernel_has_no_instructions(changes):
    with pytest.raises(InputError):
        body(small_record() | changes)


def test_sub_iterations_go_through_the_quarters_of_the_tile():
    kernel = CmsKernel.from_tile((128, 192, 32), "tf32")
    mfmas = logical_mfmas(kernel)
    assert [logical_index(kernel, mfma) for mfma in mfmas] == list(range(72))
    assert [mfmas[index] for index in (1, 6, 18, 36)] == [Mfma(0, 0, 0, 1), Mfma(0, 1), Mfma(2, 0), Mfma(0, 3)]


@needs_reference
def test_every_shipped_schedule_comes_back():
    for record in records("cms/expert/*.json"):
        assert CmsSchedule.from_record(record).record() | {"kernel": record["kernel"]} == record
