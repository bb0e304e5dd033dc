import random
from functools import cache

import pytest

import synth
from benchmarks.repair import with_two_loose_counts
from tests.reference import SHARED, needs_reference, records

pytestmark = needs_reference


loaded = cache(records)


def rejected(pattern, name_has):
    found = [
        record
        for record in loaded(pattern)
        if name_has in record["name"] and (record.get("expected") or record.get("hazard") or record.get("hazards"))
    ]
    return random.Random(0).choice(found)


@pytest.mark.parametrize(
    ("pattern", "name_has"),
    [
        ("cms/verdicts.jsonl", "16bit_TN: dscnt"),
        ("cms/verdicts.jsonl", "16bit_NN: vlcnt"),
        ("cms/verdicts.jsonl", "16bit_NT: GRIncA[7] moved by"),
        ("cms/verdicts.jsonl", "128x256x64_16bit_NN: SWaitCnt at"),
        ("cms/hazards.jsonl", "] moved by"),
        ("cms/hazards.jsonl", "128x256x64_16bit_NN: LRSA[0] moved by -30"),
        ("subtile/mutants.jsonl", "raised"),
        ("subtile/mutants.jsonl", "removed"),
    ],
)
def test_a_single_fault_takes_a_single_edit(pattern, name_has):
    result = synth.repair(rejected(pattern, name_has))
    assert synth.check(result).valid
    assert len(result.edits) == 1


def test_code_paths_that_meet_at_different_barriers_are_mended():
    record = rejected("cms/hazards.jsonl", "256x96x64_16bit_TN: the code paths")
    assert synth.check(synth.repair(record, time_limit=1)).valid


def test_reads_that_overwrite_live_registers_move_and_nothing_else():
    result = synth.repair(rejected("cms/hazards.jsonl", "96x256x64_16bit_TN: LRB1 issued right after"), time_limit=1)
    assert {edit.place.partition("[")[0] for edit in result.edits} == {"LRB1"}


def test_a_racy_golden_is_mended():
    result = synth.repair(SHARED / "subtile/golden/256x256_bf16_gfx1250_tdm.txt", time_limit=3)
    assert result.edits
    assert synth.check(result).valid


def test_two_wrong_counts_give_two_recounts():
    result = synth.repair(SHARED / "cases/two_wrong_counts.json")
    assert ([edit.kind for edit in result.edits], result.cycles) == (["recount", "recount"], 1056)


@pytest.mark.slow
@pytest.mark.parametrize("record", records("cms/expert/*.json")[::2], ids=lambda record: record["name"])
def test_two_loosened_counts_give_two_recounts_at_the_experts_cycles(record):
    broken, loosened = with_two_loose_counts(record)
    result = synth.repair(broken)
    assert [edit.kind for edit in result.edits] == ["recount"] * loosened
    assert result.cycles == synth.check(record).cycles
