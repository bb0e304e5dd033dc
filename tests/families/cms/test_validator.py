import pytest

from synth.errors import InputError
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.validator.passes import Pass, first_violation, violations
from tests.families.cms.samples import BARRIER, pack_record, small_record, wait
from tests.reference import needs_reference, records

PLAIN = CmsKernel.from_tile((64, 64, 64), layout="NN").replace(lds_tr_inst=False, vector_width_a=2)
OF_10 = CmsKernel.from_tile((64, 128, 64), "tf32")
OF_24 = OF_10.replace(use_mfma_f32x_emulation=False)
WITH_SWAPS = CmsKernel.from_tile((64, 128, 64), "tf32", "NN")
GROUP_OF_10 = [2, 2, 2, 2, 4, 4, 7, 7, 7, 7]


def text(record, **options):
    violation = first_violation(record, **options)
    return violation and violation.message.partition(": ")[2]


def with_sync(index, sync):
    record = small_record()
    record["syncCode"][index] = sync
    return record


def with_kernel(**parameters):
    record = small_record()
    return record | {"kernel": record["kernel"] | parameters}


def test_a_sound_schedule_is_accepted():
    assert text(small_record()) is None
    assert text(CmsSchedule.from_record(small_record()), exact_counts=True) is None


@pytest.mark.parametrize(
    ("record", "kind", "expected"),
    [
        (small_record(LRA0=[0]), "instruction-count", "LRA0 has 1 instructions, but 2 instructions are required."),
        (
            small_record(LRA0=[1, 0]),
            "ascending-order",
            "sequence [1, 0]: value 0 at index 1 is less than 1 at index 0.",
        ),
        (
            small_record(GRIncA=[0, 1, 1, *[2] * 6], LWSB=[0]),
            "scc-overlap",
            "LWSB at index 0 can't be between GRIncA 0-1",
        ),
        (small_record(LRB0=[1, 6]), "local-read", "before MFMA @ idx=6 but only guaranteed @ idx=-1."),
        (with_sync(0, wait(dscnt=2)), "local-read", "MFMA @ idx=0 (of next iteration) but only guaranteed @ idx=2."),
        (with_sync(0, wait(dscnt=0, vscnt=-2)), "local-read", "dscnt=0, vlcnt=-1, vscnt=-2, issued_at=-1."),
        (small_record(GRA=[1, 1, 3, 3]), "gr-not-too-early", "after idx=2, which is when LRA0 is guaranteed done."),
        (small_record(GRIncB=[5] * 9), "gr-not-too-early", "after idx=5, which is when GRIncB is guaranteed done."),
        (with_sync(2, wait()), "gr-not-too-early", "Order must be LRA0 -> SWait -> SBarrier -> GRA."),
        (with_sync(4, wait()), "gr-finish-before-lr", "No SBarrier between SWait @ idx=5 and LRA1 @ idx=5."),
        (with_sync(3, wait(vlcnt=5)), "gr-finish-before-lr", "which is after the first corresponding LRB1 @ idx=6."),
        (with_sync(3, wait()), "gr-finish-before-lr", "There are no guarantees on when it will be done."),
        (small_record() | {"nglshift": 3}, "gr-finish-before-lr", "GRB @ idx=4 is not valid."),
    ],
)
def test_each_rule_gives_its_message(record, kind, expected):
    violation = first_violation(record)
    assert violation.kind == kind
    assert expected in violation.message
    assert violation.message.startswith("Code path 0: ")


def test_a_load_with_no_barrier_after_it():
    record = small_record() | {"syncCode": [wait(), wait(), wait(), wait(vlcnt=0), wait()]}
    assert text(record, only=["gr-finish-before-lr"]).endswith("There is no SBarrier acting on it.")


def test_a_count_that_leans_on_the_next_iterations_reads_fails_in_the_nll():
    record = small_record(SYNC=[-1, 3], LRA1=[2, 2], LRB1=[2, 2]) | {"syncCode": [wait(dscnt=0), wait(dscnt=4)]}
    assert text(record, only=["local-read"]).startswith("Loop NLL: LRA0 @ idx=0 is not valid.")
    assert text(record | {"nllZeroDscnt": True}, only=["local-read"]) is None


def test_mfma_reorder_moves_a_reads_first_use():
    record = small_record(SYNC=[-1, 3, 5], LRB0=[1, 4]) | {"syncCode": [wait(dscnt=0)] * 3}
    assert text(record, only=["local-read"]) is None
    assert "before MFMA @ idx=5 " in text(record | {"mfmaReorder": [0, 1, 2, 3, 4, 6, 5, 7]}, only=["local-read"])


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (small_record(LRC0=[0]), "no stream"),
        (small_record(LRB1=[6, 8]), "slot outside"),
        (small_record(LRA3=[]), "both an LR1 and an LR3"),
        (small_record(PackA2=[]), "suffix"),
        (small_record(LRB0=None), "must not be empty"),
        (small_record(LRA1=None), "neither LRA1 nor LRA3"),
        (small_record() | {"nllshift": None}, "nllshift"),
        (small_record() | {"mfmaReorder": [0, 1]}, "mfmaReorder has 2"),
        (small_record() | {"mfmaReorder": [0] * 8}, "mfmaReorder lacks"),
        (with_kernel(DirectToLds=0), "DirectToLds"),
        (with_sync(0, {"op": "SNop", "waitState": 0}), "only SWaitCnt and SBarrier"),
    ],
)
def test_an_abort_is_a_rejection(record, cause):
    assert text(record).startswith("The validator aborts: ")
    assert cause in text(record)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (pack_record(PLAIN, 8, [1] * 8), None),
        (pack_record(PLAIN, 8, [0] * 8), "must be issued after idx=1 (because of LRA0 issued @ idx=0)."),
        (pack_record(PLAIN, 8, [4] * 8), "PackA0 @ idx=4 issued too late, must be issued before MFMA @ idx=4."),
        (pack_record(PLAIN, 1, [1] * 8), "aborts"),
        (pack_record(OF_10, 4, GROUP_OF_10 * 2), None),
        (pack_record(OF_10, 4, [2, 2, 2, 2, 4, 4, 4, 7, 7, 7] * 2), "at least 5 quad-cycles but only 0 passed."),
        (pack_record(OF_10, 4, [5, *GROUP_OF_10[1:], *GROUP_OF_10]), "after idx=5 (because of PackA0 issued @ idx=5)."),
        (pack_record(OF_10, 4, [2] * 19), "aborts"),
        (pack_record(WITH_SWAPS, 8, [1] * 4 + GROUP_OF_10 * 2), None),
        (pack_record(WITH_SWAPS, 8, [3, 1, 1, 1] + GROUP_OF_10 * 2), "(because of PackA0 issued @ idx=3)."),
        (pack_record(OF_24, 4, [2] * 48), None),
        (pack_record(OF_24, 4, [2] * 5 + [3] * 19 + [2] * 24), "by PackA0 @ idx=3 but was followed by PackA0 @ idx=2."),
        (pack_record(OF_24, 4, [3] + [2] * 20 + [4] * 3 + [2] * 24), "aborts"),
    ],
)
def test_pack_rules(record, expected):
    found = text(record, only=["ADD_PACK_CONSTRAINTS"])
    assert found is None if expected is None else expected in found


def test_a_nop_pads_the_gap_after_a_pack():
    record = pack_record(OF_24, 4, [2] * 3 + [23] * 21 + [26] * 24, SNOP=[23])
    record["optSchedule"]["PackA0"] = [[2] * 20 + [24] * 4 + [2] * 24]
    assert "too little gap" in text(record, only=["pack"])
    record["optSchedule"]["SNOP"] = [[24]]
    assert text(record | {"snopCode": [{"op": "SNop", "waitState": 1}]}, only=["pack"]) is None


def test_all_violations_cover_every_pass_and_path():
    record = small_record(LCC=[7]) | {"numCodePaths": 2}
    record["optSchedule"]["GRA"].append([1, 1, 3, 3])
    assert [(found.code_path, found.kind, found.places) for found in violations(record)] == [
        (0, "instruction-count", ()),
        (1, "instruction-count", ()),
        (1, "gr-not-too-early", ("GRA[1]", "LRA0[0]", "SYNC[1]")),
    ]


def test_only_exact_counts_notice_a_toggled_buffer_count():
    assert text(with_kernel(DtlPlusLdsBuf=True)) is None
    assert text(with_kernel(DtlPlusLdsBuf=True), exact_counts=True).startswith("LRSA has 1 instructions, but 4")


def test_a_pass_is_switched_off_only_with_a_reason():
    record = with_sync(2, wait())
    assert text(record, disabled={"gr_not_too_early": "one wave owns the buffer"}) is None
    assert text(record | {"disabledPasses": [Pass.ADD_GR_NOT_TOO_EARLY_CONSTRAINTS.name]}) is None
    with pytest.raises(InputError, match="reason"):
        text(record, disabled={"gr_not_too_early": " "})
    with pytest.raises(InputError, match="unknown validator pass"):
        text(with_sync(2, BARRIER), only=["spelling"])


@needs_reference
def test_rule_cases_match():
    cases = records("cms/rule_cases.jsonl")
    assert [text(case, only=[case["rule"]], path=case["codePath"]) for case in cases] == [c["expected"] for c in cases]


@needs_reference
@pytest.mark.parametrize("pattern", ["cms/verdicts.jsonl", "cms/expert/*.json", "cms/hazards.jsonl"])
def test_verdicts_match_message_for_message(pattern):
    for record in records(pattern):
        violation = first_violation(record)
        assert (violation and violation.message) == record.get("expected"), record["name"]
