import random

import pytest

import synth
from synth.families import schedule_from_record
from synth.families.cms.editing.difference import cms_edits
from synth.families.cms.kernel import CmsKernel
from tests.families.cms.samples import BARRIER, bunched_record, packed_kernel, small_record, wait, with_nops, with_sync


def mended(record, time_limit=1):
    result = synth.repair(record, time_limit=time_limit)
    verdict = synth.check(result)
    assert verdict.valid
    assert not verdict.race_warnings
    assert result.cycles == verdict.cycles >= result.lower_bound
    return result


def kinds(result):
    return [edit.kind for edit in result.edits]


def without_syncs(record, *indices):
    def kept(items):
        return [item for index, item in enumerate(items) if index not in indices]

    slots = record["optSchedule"] | {"SYNC": list(map(kept, record["optSchedule"]["SYNC"]))}
    return record | {"optSchedule": slots, "syncCode": kept(record["syncCode"])}


def with_slots(record, **streams):
    return record | {"optSchedule": record["optSchedule"] | {key: [slots] for key, slots in streams.items()}}


@pytest.fixture(scope="module")
def tuned():
    return synth.solve("128x128x64", family="cms", time_limit=0.5).record()["schedule"]


def test_a_valid_schedule_comes_back_unchanged():
    result = mended(small_record())
    assert (result.edits, result.edits_proved_minimal, result.diff) == ((), True, "")
    assert result.record()["schedule"] == small_record()


def test_a_wrong_count_is_lowered_no_further_than_needed_and_nothing_else_changes():
    good = with_sync(small_record(), at3=wait(vlcnt=4, comment="the last iteration's loads"))
    result = mended(with_sync(good, at3=wait(vlcnt=9, comment="the last iteration's loads")))
    assert [edit.message for edit in result.edits] == ["change the vlcnt of SYNC[3] from 9 to 4"]
    assert result.edits_proved_minimal
    assert result.record()["schedule"] == good
    assert list(result.schedule.opt_schedule) == list(good["optSchedule"])


def test_two_loosened_counts_give_two_recounts_and_the_original(tuned):
    code = tuned["syncCode"]
    loosened = {
        f"at{index}": code[index] | {counter: code[index][counter] + 2}
        for counter, end in (("dscnt", 0), ("vlcnt", -1))
        for index in [[at for at, sync in enumerate(code) if sync.get(counter, -1) >= 0][end]]
    }
    result = mended(with_sync(tuned, **loosened))
    assert kinds(result) == ["recount", "recount"]
    assert result.record()["schedule"] == tuned
    assert not result.edits_proved_minimal


def test_a_lost_wait_comes_back_although_a_recount_would_mend_at_a_price(tuned):
    original, loads = synth.check(tuned).cycles, tuned["nglshift"]
    # This wait retires nothing as it stands, but a lower count would make it stand in for the lost one.
    spare = with_slots(tuned, SYNC=[-1, *tuned["optSchedule"]["SYNC"][0]])
    spare["syncCode"] = [wait(vlcnt=2 * loads), *tuned["syncCode"]]
    lost = max(index for index, sync in enumerate(spare["syncCode"]) if sync.get("vlcnt", -1) >= 0)
    broken = with_sync(spare, **{f"at{lost}": spare["syncCode"][lost] | {"vlcnt": -1}})
    assert all(violation.wait for violation in synth.check(broken).violations)
    assert mended(broken).cycles <= original * 1.02


def test_loads_that_came_too_late_move_back_for_the_sake_of_speed(tuned):
    last = tuned["numMfma"] - 1
    key = max(("GRA", "GRB"), key=lambda key: tuned["optSchedule"][key][0][-1])
    broken = with_slots(tuned, **{key: [*tuned["optSchedule"][key][0][:-2], last, last]})
    assert not synth.check(broken).valid
    assert mended(broken).cycles <= synth.check(tuned).cycles * 1.02


@pytest.mark.parametrize(
    ("record", "kind"),
    [
        (small_record(LCC=[2, 2]), "move"),
        (small_record(LRSA=[7]), "move"),
        (small_record(LRA0=[0, 99]), "move"),
        (small_record(GRA=[3, 4, 3, 3]), "move"),
        (small_record(LRB0=[1, 1, 1]), "delete"),
        (small_record(LWSB=None), "insert"),
        (small_record(SYNC=[-1, 2, 2, 5]), "insert"),
        (with_sync(small_record(), at3=wait(vlcnt=70)), "recount"),
        (with_sync(small_record(), at3=wait(vlcnt=-2)), "recount"),
        (with_sync(small_record(), at0=wait(dscnt=0, vscnt=-5)), "recount"),
        (small_record() | {"nglshift": 0}, "set"),
        (small_record() | {"nllshift": None}, "set"),
        (small_record() | {"numMfma": 9}, "set"),
        (small_record() | {"mfmaReorder": [0, 1, 2, 2, 4, 5, 6, 7]}, "set"),
    ],
)
def test_one_fault_takes_one_edit(record, kind):
    assert kinds(mended(record)) == [kind]


def test_a_lost_barrier_comes_back():
    assert kinds(mended(without_syncs(small_record(), 2))) == ["insert"]


def test_a_key_is_reordered():
    record = small_record(GRA=[2] * 4)
    slots = record["optSchedule"]
    assert kinds(mended(record | {"optSchedule": {key: slots[key] for key in [*list(slots)[1:], "SYNC"]}})) == [
        "reorder"
    ]


def test_a_loop_without_barriers_gets_them():
    result = mended(without_syncs(small_record(), 1, 2, 3, 4))
    assert BARRIER["op"] in {sync.op for sync in result.schedule.sync_code}
    assert not result.edits_proved_minimal


def test_the_increments_are_parted_and_never_interleaved():
    result = mended(small_record(GRIncA=[0, 0, 0, 2, 2, 2, 2, 2, 2], GRIncB=[1, 1, 1, 2, 2, 2, 2, 2, 2]))
    slots = result.schedule.slots(0)
    # Entry 1 is the first to write the shared temporaries, and entry 6 the last to read them.
    assert slots["GRIncA"][6] <= slots["GRIncB"][1] or slots["GRIncB"][6] < slots["GRIncA"][1]
    assert {edit.place[:5] for edit in result.edits} == {"GRInc"}


def test_a_pack_directly_before_its_mfma_gets_its_wait_states_from_one_edit():
    record = bunched_record(packed_kernel(4, False), PackA0=[15] * 4 + [16] * 4 + [17] * 4 + [18] * 4)
    broken = with_nops(record, [-1, 16, 17, 18], 1)
    assert [violation.kind for violation in synth.check(broken).violations] == ["wait-states"]
    assert len(mended(broken).edits) == 1


def test_a_shared_list_is_one_edit_and_stays_shared():
    result = mended(small_record(LRSA=[7]) | {"numCodePaths": 2})
    assert len(result.edits) == 1
    assert all(len(lists) == 1 for lists in result.schedule.opt_schedule.values())


def test_only_the_code_path_at_fault_changes():
    record = small_record() | {"numCodePaths": 2}
    record["optSchedule"]["LRSA"].append([7])
    (edit,) = mended(record).edits
    assert edit.message.startswith("move LRSA[0] on code path 1 from slot 7")


def test_a_move_may_pass_the_other_entries_of_its_list():
    before, after = (schedule_from_record(small_record(GRA=slots)) for slots in ([0, 1, 2, 3], [1, 2, 3, 4]))
    assert [edit.message for edit in cms_edits(before, after)] == [
        "move GRA[0] from slot 0 to 4, where it becomes entry 3"
    ]


def test_disabled_passes_stay_disabled():
    result = mended(with_sync(small_record(), at1=wait(dscnt=3)) | {"disabledPasses": ["ADD_LOCAL_READ_CONSTRAINTS"]})
    assert len(result.edits) == 1
    assert result.schedule.disabled_passes == ("ADD_LOCAL_READ_CONSTRAINTS",)


def test_loads_that_fit_the_other_order_switch_it():
    record = bunched_record(CmsKernel.from_tile((128, 64, 64)))
    result = mended(record | {"kernel": record["kernel"] | {"SwapGlobalReadOrder": True}})
    assert [edit.place for edit in result.edits] == ["SwapGlobalReadOrder"]


def test_the_number_of_buffers_is_never_changed():
    record = small_record()
    result = mended(record | {"kernel": record["kernel"] | {"DtlPlusLdsBuf": True}})
    assert result.kernel.dtl_plus_lds_buf
    assert "fit DtlPlusLdsBuf = False" in result.warnings[0]


def test_a_schedule_without_any_stream_still_gets_an_answer():
    result = mended(small_record() | {"optSchedule": {}, "syncCode": []}, time_limit=0.1)
    assert kinds(result) == ["insert"] * sum(map(len, result.schedule.slots(0).values()))


@pytest.mark.parametrize("seed", range(8))
def test_seeded_wrong_slots_are_mended_reproducibly(seed):
    chance, record, damage = random.Random(seed), small_record(), 0
    while damage < 1 + seed % 3 or synth.check(record).valid:
        slots = chance.choice(list(record["optSchedule"].values()))[0]
        slots[chance.randrange(len(slots))] = chance.randrange(-1, 8)
        damage += 1
    result = mended(record, 0.5)
    assert 1 <= len(result.edits) <= 3 * damage
    assert seed > 2 or synth.repair(record, time_limit=0.5).record() == result.record()


def test_a_load_that_is_too_early_moves_behind_the_barrier_that_is_there():
    tuned = synth.solve("64x64x32", dtype="tf32", time_limit=0.5)
    record = tuned.record()["schedule"]
    loads = record["optSchedule"]["GRA"][0]
    result = mended(with_slots(record, GRA=[loads[0], loads[0], *loads[2:]]))
    assert (kinds(result), result.cycles) == (["move"], tuned.cycles)
