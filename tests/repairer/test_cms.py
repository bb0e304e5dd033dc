import random
from itertools import product

import pytest

import synth
from synth.families import schedule_from_record
from synth.families.cms.kernel import CmsKernel
from synth.loop.machine import builtin_machine
from synth.repairer.cms_difference import cms_changes
from synth.repairer.cms_mender import CmsMender
from synth.repairer.cms_single_edits import single_edits
from tests.families.cms.samples import BARRIER, small_record, wait

MACHINE = builtin_machine("gfx950")


def mended(record, **options):
    result = synth.repair(record, **options)
    verdict = synth.check(result)
    assert verdict.valid
    assert not verdict.race_warnings
    assert result.cycles == verdict.cycles >= result.lower_bound
    return result


def with_sync(record, index, code):
    return record | {"syncCode": [*record["syncCode"][:index], code, *record["syncCode"][index + 1 :]]}


def without_syncs(record, *indices):
    def kept(items):
        return [item for index, item in enumerate(items) if index not in indices]

    slots = record["optSchedule"] | {"SYNC": list(map(kept, record["optSchedule"]["SYNC"]))}
    return record | {"optSchedule": slots, "syncCode": kept(record["syncCode"])}


def planned(kernel):
    """A valid record for a kernel, made without the solver."""
    bare = schedule_from_record(small_record() | {"kernel": kernel.record()})
    plans = CmsMender(bare, MACHINE).projections()
    return next(plan.record() for plan in plans if synth.check(plan).valid and not synth.check(plan).race_warnings)


def test_a_valid_schedule_comes_back_unchanged():
    result = mended(small_record())
    assert (result.edits, result.edits_proved_minimal, result.diff) == ((), True, "")
    assert result.record()["schedule"] == small_record()


def test_a_wrong_count_is_lowered_no_further_than_needed_and_nothing_else_changes():
    good = with_sync(small_record(), 3, wait(vlcnt=4, comment="the last iteration's loads"))
    result = mended(with_sync(good, 3, wait(vlcnt=9, comment="the last iteration's loads")))
    assert [edit.message for edit in result.edits] == ["change the vlcnt of SYNC[3] from 9 to 4"]
    assert result.edits_proved_minimal
    assert result.record()["schedule"] == good
    assert list(result.schedule.opt_schedule) == list(good["optSchedule"])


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
        (without_syncs(small_record(), 2), "insert"),
        (with_sync(small_record(), 3, wait(vlcnt=70)), "recount"),
        (with_sync(small_record(), 0, wait(dscnt=0, vscnt=-5)), "recount"),
        (small_record() | {"nglshift": 0}, "set"),
        (small_record() | {"nllshift": None}, "set"),
        (small_record() | {"numMfma": 9}, "set"),
        (small_record() | {"mfmaReorder": [0, 1, 2, 2, 4, 5, 6, 7]}, "set"),
    ],
)
def test_one_fault_takes_one_edit(record, kind):
    assert [edit.kind for edit in mended(record).edits] == [kind]


def test_a_key_is_reordered():
    record = small_record()
    slots = record["optSchedule"]
    late_syncs = record | {"optSchedule": {key: slots[key] for key in [*list(slots)[1:], "SYNC"]}}
    late_syncs["optSchedule"] |= {"GRA": [[2] * 4]}
    assert [edit.kind for edit in mended(late_syncs).edits] == ["reorder"]


def test_a_wait_with_its_barrier_is_two_edits_and_that_is_proved():
    result = mended(without_syncs(small_record(), 1, 2, 3, 4))
    assert [edit.kind for edit in result.edits] == ["insert", "insert"]
    assert result.edits_proved_minimal


def test_two_edits_are_not_called_minimal_without_the_time_to_prove_it():
    result = mended(without_syncs(small_record(), 1, 2, 3, 4), time_limit=0.01)
    assert len(result.edits) > 1
    assert not result.edits_proved_minimal


def every_single_edit(record):
    """Moves, key orders, recounts and insertions, with none left out on any argument."""
    slots, code = record["optSchedule"], record["syncCode"]
    for key, (entries,) in slots.items():
        for index, slot in product(range(len(entries)), range(-1, 8)):
            yield record | {"optSchedule": slots | {key: [sorted([*entries[:index], slot, *entries[index + 1 :]])]}}
        others = [other for other in slots if other != key]
        for at in range(len(slots)):
            yield record | {"optSchedule": {name: slots[name] for name in [*others[:at], key, *others[at:]]}}
    for index, counter, count in product(range(len(code)), ("dscnt", "vlcnt"), range(-1, 9)):
        if counter in code[index]:
            yield with_sync(record, index, code[index] | {counter: count})
    for at, slot, new in product(range(len(code) + 1), range(-1, 8), (BARRIER, wait(0, 0), wait(2, 4))):
        syncs = [[*slots["SYNC"][0][:at], slot, *slots["SYNC"][0][at:]]]
        yield record | {"optSchedule": slots | {"SYNC": syncs}, "syncCode": [*code[:at], new, *code[at:]]}


@pytest.mark.parametrize("record", [small_record(LRSA=[7], LCC=[2, 2]), small_record(LRA0=[4, 4])])
def test_no_single_edit_mends_what_is_proved_to_take_two(record):
    result = mended(record)
    assert (len(result.edits), result.edits_proved_minimal) == (2, True)
    mender = CmsMender(schedule_from_record(record), MACHINE)
    singles = map(schedule_from_record, every_single_edit(record))
    assert not any(mender.looks_valid(one) and synth.check(one).valid for one in singles)


def test_a_shared_list_is_one_edit_and_stays_shared():
    result = mended(small_record(LRSA=[7]) | {"numCodePaths": 2})
    assert len(result.edits) == 1
    assert all(len(lists) == 1 for lists in result.schedule.opt_schedule.values())


def test_a_move_may_pass_the_other_entries_of_its_list():
    before, after = (schedule_from_record(small_record(GRA=slots)) for slots in ([0, 1, 2, 3], [1, 2, 3, 4]))
    assert [change.edit.message for change in cms_changes(before, after)] == [
        "move GRA[0] from slot 0 to 4, where it becomes entry 3"
    ]


def test_the_sweep_makes_single_edits_only():
    given = schedule_from_record(without_syncs(small_record(), 3, 4))
    counts = [len(cms_changes(given, one)) for one in single_edits(given, synth.check(given).violations, 63)]
    assert len(counts) > 100
    assert max(counts) == 1


def test_disabled_passes_stay_disabled():
    record = with_sync(small_record(), 1, wait(dscnt=3)) | {"disabledPasses": ["ADD_LOCAL_READ_CONSTRAINTS"]}
    result = mended(record)
    assert len(result.edits) == 1
    assert result.schedule.disabled_passes == ("ADD_LOCAL_READ_CONSTRAINTS",)


def test_loads_that_fit_the_other_order_switch_it():
    record = planned(CmsKernel.from_tile((128, 64, 64)))
    result = mended(record | {"kernel": record["kernel"] | {"SwapGlobalReadOrder": True}})
    assert [edit.place for edit in result.edits] == ["SwapGlobalReadOrder"]


def test_the_number_of_buffers_is_never_changed():
    record = small_record()
    result = mended(record | {"kernel": record["kernel"] | {"DtlPlusLdsBuf": True}})
    assert result.kernel.dtl_plus_lds_buf
    assert "fit DtlPlusLdsBuf = False" in result.warnings[0]


def test_a_schedule_without_any_stream_still_gets_an_answer():
    result = mended(small_record() | {"optSchedule": {}, "syncCode": []}, time_limit=0.1)
    entries = sum(map(len, result.schedule.slots(0).values()))
    assert [edit.kind for edit in result.edits] == ["insert"] * entries
    assert not result.edits_proved_minimal


@pytest.mark.parametrize("seed", range(8))
def test_seeded_wrong_indices_take_no_more_edits_than_were_made(seed):
    chance, record, damage = random.Random(seed), small_record(), 0
    while damage < 1 + seed % 2 or synth.check(record).valid:
        slots = chance.choice(list(record["optSchedule"].values()))[0]
        slots[chance.randrange(len(slots))] = chance.randrange(-1, 8)
        damage += 1
    result = mended(record)
    assert 1 <= len(result.edits) <= damage
    assert synth.repair(record).record() == result.record()
