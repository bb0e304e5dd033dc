import pytest

from synth.errors import InputError
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.validator.passes import Pass
from synth.families.cms.verdict import check_cms
from synth.loop.machine import builtin_machine
from tests.families.cms.samples import BARRIER, bunched_record, packed_kernel, small_record, wait, with_nops, with_sync
from tests.reference import needs_reference, records

MACHINE = builtin_machine("gfx950")
NO_VALIDATOR = dict.fromkeys(Pass.__members__, "to test the abstract machine alone")


def kinds(record, **options):
    return {violation.kind for violation in check_cms(record, MACHINE, timed=False, **options).violations}


def with_second_path(record, **streams):
    lists = {key: [own, streams.get(key, own)] for key, (own,) in record["optSchedule"].items()}
    return record | {"numCodePaths": 2, "optSchedule": lists}


def test_a_safe_schedule_gets_cycles_and_no_warning():
    verdict = check_cms(CmsSchedule.from_record(small_record()), MACHINE)
    assert (verdict.name, verdict.violations, verdict.warnings, verdict.mfma_cycles) == ("small", (), (), 128)
    assert verdict.cycles > 128
    assert verdict.record()["efficiency"] == pytest.approx(128 / verdict.cycles)


def test_cycles_are_those_of_the_slowest_code_path():
    fast, slow = small_record(), small_record(LRB1=[7, 7])
    each = [check_cms(record, MACHINE).cycles for record in (fast, slow)]
    assert each[0] < each[1] == check_cms(with_second_path(fast, LRB1=[7, 7]), MACHINE).cycles


def test_bank_conflicts_cost_cycles():
    assert check_cms(small_record(), MACHINE, ways={"A": 8}).cycles > check_cms(small_record(), MACHINE).cycles


@pytest.mark.parametrize(
    ("kind", "record"),
    [
        ("read-swap", small_record(LRSA=[6])),
        ("read-swap", small_record(LRSB=[0])),
        ("write-swap", small_record(LWSB=[3])),
        ("m0", small_record(GRA=[3, 3, 4, 4], GRB=[3, 3, 4, 4])),
        ("scc", small_record(GRIncA=[0, 1, 1, 1, 1, 1, 1, 1, 1], LCC=[0, 7])),
        ("scc", small_record(GRIncA=[0] * 9, GRIncB=[-1, *[2] * 8])),
        ("loop-condition", small_record(LCC=[5, 5])),
        (
            "register-overwrite",
            with_sync(small_record(SYNC=[-1, 2, 2, 2, 2], LRSA=[2], LRA1=[2, 2]), at3=wait(vlcnt=0)),
        ),
        ("omitted-stream", small_record(LWSA=None)),
        ("slot-range", small_record(LCC=[7, 8])),
    ],
)
def test_hazards_beyond_the_validator(kind, record):
    assert kind in kinds(record)
    assert kinds(record, rules="tensile") == set()


def test_code_paths_must_pass_equally_many_barriers():
    assert "across-code-paths" in kinds(with_second_path(small_record(), SYNC=[-1, 2, 2, 5]))


def test_a_vlcnt_must_fit_its_counter():
    record = small_record(SYNC=[-1, 2, 2, 5, 5, 7])
    assert kinds(record | {"syncCode": [*record["syncCode"], wait(vlcnt=64)]}) == {"counter-width"}
    assert kinds(record | {"syncCode": [*record["syncCode"], wait(dscnt=64, vlcnt=63)]}) == set()
    assert kinds(with_sync(small_record(), at3=wait(vlcnt=-2))) == {"counter-width"}


def test_paths_that_are_safe_alone_may_race_with_each_other():
    record = small_record(SYNC=[-1, 2, 2, 5, 5, 7, 7, 7, 7])
    record["syncCode"] += record["syncCode"][1:]
    shifted = [-1, -1, -1, -1, -1, 2, 2, 5, 5]
    assert kinds(record) == kinds(record | {"optSchedule": record["optSchedule"] | {"SYNC": [shifted]}}) == set()
    assert kinds(with_second_path(record, SYNC=shifted)) == {"across-code-paths"}


def test_mfmas_on_one_accumulator_keep_their_order():
    assert "accumulator-order" in kinds(small_record() | {"mfmaReorder": [0, 1, 2, 7, 4, 5, 6, 3]})
    assert kinds(small_record() | {"mfmaReorder": [0, 2, 1, 3, 4, 6, 5, 7]}) == set()
    assert "incomplete" in kinds(small_record() | {"mfmaReorder": [0] * 8})


def test_three_buffers_rotate_for_both_sides_at_once():
    kernel = CmsKernel.from_tile((128, 128, 64), lds_buffers=3)
    assert kinds(bunched_record(kernel)) == set()
    assert kinds(bunched_record(kernel, LRSA=2)) == {"read-swap"}
    assert kinds(bunched_record(kernel, GRB=3)) == {"write-swap"}


def faults(record, **options):
    return [(each.kind, *each.places[:2]) for each in check_cms(record, MACHINE, timed=False, **options).violations]


def test_with_early_packs_both_halves_share_the_staging_registers():
    record = bunched_record(packed_kernel(4, True), LRA1=3, PackA1=30)
    record["optSchedule"]["SYNC"] = [[-1, 1, 1, 2, 2, 4]]
    assert faults(record) == []
    for key, slot, expected in (("PackA1", 5, ("PackA1[8]", "MFMA[6]")), ("PackA0", 4, ("LRA1[0]", "PackA0[0]"))):
        moved = record | {"optSchedule": record["optSchedule"] | {key: [[slot] * 16]}}
        assert faults(moved)[0] == ("register-overwrite", *expected)


def test_without_early_packs_both_halves_share_the_operand_registers():
    assert faults(with_nops(bunched_record(packed_kernel(4, False), PackA0=15), [-1, 15], 1)) == []
    early = with_nops(bunched_record(packed_kernel(4, False), PackA0=11), [-1], 1)
    assert faults(early) == [("register-overwrite", "PackA0[0]", "MFMA[12]")]


def test_a_read_of_a_low_element_lands_in_the_operand_register():
    record = with_nops(bunched_record(packed_kernel(1, False), LRA1=3), [-1], 1)
    record["optSchedule"]["SYNC"] = [[-1, 1, 1, 2, 2, 30]]
    assert ("register-overwrite", "LRA1[0]", "MFMA[4]") in faults(record)


def test_two_wait_states_lie_between_a_pack_and_its_mfma():
    record = bunched_record(packed_kernel(4, False), PackA0=[15] * 4 + [16] * 4 + [17] * 4 + [18] * 4)
    gaps = [-1, 15, 16, 17, 18]
    assert faults(with_nops(record, gaps, 1)) == faults(with_nops(record, sorted(gaps * 2))) == []
    # An s_nop reads four bits, so 16 is 0.
    assert (
        faults(with_nops(record, gaps))
        == faults(with_nops(record, gaps, 16))
        == [("wait-states", "MFMA[16]", "PackA0[3]")]
    )


@pytest.mark.parametrize(("padding", "body"), [(("LWSA", "LWSB"), "NGL"), (("LRSA", "LRSB"), "NLL")])
def test_what_a_drain_loop_omits_gives_no_wait_states_there(padding, body):
    record = bunched_record(packed_kernel(4, False), PackA0=[13] * 4 + [14] * 4 + [15] * 4 + [18] * 4)
    record["optSchedule"] |= {key: [[18]] for key in padding}
    (violation,) = check_cms(record, MACHINE).violations
    assert (violation.kind, violation.body, violation.slot, violation.code_path) == ("wait-states", body, 19, 0)


def test_the_increments_share_their_temporaries():
    record = small_record(GRIncA=[0, 0, 0, 2, 2, 2, 2, 2, 2], GRIncB=[1, 1, 1, 2, 2, 2, 2, 2, 2])
    assert faults(record) == [("shared-scalars", "GRIncB[1]", "GRIncA[3]")]
    assert faults(small_record(GRIncA=[0] * 7 + [2, 2], GRIncB=[1] * 9)) == []


def test_the_increments_read_the_loop_counter_before_it_is_counted_down():
    assert faults(small_record(LCC=[1, 7])) == [("loop-counter", "LCC[0]", "GRIncB[0]")]


@pytest.mark.parametrize("options", [{}, {"disabled": NO_VALIDATOR}])
def test_each_wrong_count_is_reported_once_with_the_right_one(options):
    record = with_sync(small_record(), at1=wait(dscnt=4), at3=wait(vlcnt=7))
    found = check_cms(with_second_path(record, LRB0=[0, 1]), MACHINE, **options).record()["violations"]
    counts = [(each["wait"], each["counter"], each["safe_count"]) for each in found]
    assert counts == [("SYNC[1]", "dscnt", 0), ("SYNC[3]", "vlcnt", 4)]
    assert found[1]["message"].endswith("The largest safe vlcnt for SYNC[3] is 4.")


def test_a_missing_barrier_is_reported_once_for_the_loads_of_a_stream_on_all_code_paths():
    record = small_record(SYNC=[-1, 2, 5, 5])
    del record["syncCode"][2]
    found = faults(with_second_path(record, LRB1=[6, 7]))
    assert found == [("gr-not-too-early", "GRA[1]", "LRA0[0]"), ("gr-not-too-early", "GRB[1]", "LRB0[0]")]


def test_a_wrong_length_is_reported_once_unless_the_code_paths_differ_in_it():
    short = small_record(LCC=[7])
    assert faults(with_second_path(short, LRB1=[6, 7])) == [("instruction-count",)]
    assert faults(with_second_path(short, LCC=[7, 7, 7])) == [("instruction-count",)] * 2


def test_a_later_wait_is_not_blamed_for_an_earlier_ones_count():
    record = small_record(SYNC=[-1, 1, 2, 2, 5, 5], LRA0=[1, 1], LRB1=[5, 5], LRA1=[5, 6])
    record["syncCode"][:1] = [wait(dscnt=3), wait(dscnt=3)]
    record["optSchedule"]["LRB1"] = record["optSchedule"].pop("LRB1")
    assert [(each.wait, each.safe_count) for each in check_cms(record, MACHINE).violations] == [("SYNC[0]", 0)]


def test_loading_b_first_warns_of_the_first_iteration():
    record = small_record(SYNC=[-1, 2, 2, 5, 5, 6, 6], GRB=[3] * 4, GRA=[4] * 4, LRB1=[5, 5], LRA1=[6, 6])
    record["syncCode"][3:] = [wait(vlcnt=6), BARRIER, wait(vlcnt=4), BARRIER]
    verdict = check_cms(record, MACHINE)
    assert verdict.valid
    (warning,) = verdict.race_warnings
    assert "first iteration" in warning and "LRB1[0]" in warning


def test_code_paths_with_different_read_orders_warn_of_the_drain():
    record = small_record(SYNC=[-1, 1, 2, 2, 5, 5])
    record["syncCode"][:1] = [wait(dscnt=1), wait(dscnt=0)]
    assert check_cms(record, MACHINE).warnings == ()
    verdict = check_cms(with_second_path(record, SYNC=[-1, 0, 2, 2, 5, 5], LRB1=[5, 5], LRA1=[6, 6]), MACHINE)
    (warning,) = verdict.race_warnings
    assert verdict.valid and "on leaving the loop" in warning


def test_capacity_is_a_warning_of_no_race():
    verdict = check_cms(bunched_record(CmsKernel.from_tile((256, 256, 64), lds_buffers=3)), MACHINE, timed=False)
    assert verdict.valid and not verdict.race_warnings
    assert "bytes of LDS" in verdict.warnings[0]


def test_tensile_rules_stop_at_the_first_violation_and_all_go_on():
    record = with_sync(small_record(LCC=[5, 5]), at1=wait(dscnt=4))
    (first,) = check_cms(record, MACHINE, "tensile").violations
    everything = check_cms(record, MACHINE).violations
    assert everything[0].message.startswith(first.message) and first.safe_count is None
    assert {violation.kind for violation in everything} == {"local-read", "loop-condition"}
    assert len(set(everything)) == len(everything)


def test_passes_run_singly_or_are_switched_off_with_a_reason():
    record = with_sync(small_record(), at3=wait(vlcnt=5))
    assert kinds(record, rules="tensile", only=["local-read"]) == set()
    verdict = check_cms(record, MACHINE, "tensile", disabled={"gr-finish-before-lr": "latency hides it"})
    assert verdict.valid and "latency hides it" in verdict.warnings[0]
    assert kinds(record | {"disabledPasses": list(Pass.__members__)}) == {"load-not-landed"}
    with pytest.raises(InputError, match="did you mean tensile"):
        check_cms(record, MACHINE, "tensil")


def test_a_partial_kernel_gets_the_validator_alone():
    kernel = {"DepthU": 64, "MatrixInstruction": [16, 16, 32, 1], "MIWaveTileA": 2, "MIWaveTileB": 2}
    verdict = check_cms(small_record(GRA=[1] * 4) | {"kernel": kernel}, MACHINE)
    assert not verdict.valid and verdict.cycles is None
    assert "partial" in verdict.warnings[0]


def more_reads_before_a_shared_wait_on_one_path():
    record = with_sync(small_record(SYNC=[-1, 2, 2, 5, 5, 6], LRB1=[5, 5]), at0=wait(dscnt=4))
    record["syncCode"].append(wait(dscnt=0))
    assert kinds(record) == set()
    return with_second_path(record, LRA1=[5, 6])


def count_too_loose_in_the_nll():
    record = small_record(SYNC=[-1, 1, 1, 3, 4, 4], LRB0=[0, 0], LRSA=[0], LRA1=[2, 2], GRA=[4] * 4)
    record["syncCode"] = [wait(dscnt=0), wait(vlcnt=0), BARRIER, wait(dscnt=2), wait(dscnt=0), BARRIER]
    return record


def reordered_mfma_needs_a_later_read():
    record = with_sync(small_record(SYNC=[-1, 1, 2, 2, 5, 5]), at0=wait(dscnt=1))
    record["syncCode"].insert(1, wait(dscnt=0))
    record["optSchedule"] |= {"LRA0": [[1, 1]]}
    assert kinds(record) == set()
    return record | {"mfmaReorder": [0, 2, 1, 3, 4, 5, 6, 7]}


def swap_before_its_read_is_done():
    kernel = CmsKernel.from_tile((128, 128, 64), "tf32", "NN").replace(vector_width_a=4, use_mfma_f32x_emulation=True)
    assert kinds(bunched_record(kernel), disabled=NO_VALIDATOR) == set()
    return bunched_record(kernel, PackA0=[0] + [1] * 51)


def pack_of_an_unfinished_sub_iteration_read():
    kernel = CmsKernel.from_tile((128, 192, 32), "tf32").replace(use_mfma_f32x_emulation=False)
    assert kinds(bunched_record(kernel)) == set()
    return with_sync(bunched_record(kernel), at5=wait(dscnt=1))


# Faults that were reported in hipBLASLt's schedules: the validator's kind, and ours when it is switched off.
REPORTED_FAULTS = {
    "a read shares the slot of its wait": (lambda: small_record(LRB0=[1, 2]), "local-read", "read-before-use"),
    "the paths' reads differ at a wait": (more_reads_before_a_shared_wait_on_one_path, "local-read", "read-before-use"),
    "the first dscnt is one too large": (
        lambda: with_sync(small_record(), at0=wait(dscnt=2)),
        "local-read",
        "read-before-use",
    ),
    "loads move behind an unchanged vlcnt": (
        lambda: small_record(GRB=[4, 4, 6, 6]),
        "gr-finish-before-lr",
        "load-not-landed",
    ),
    "a load has no barrier behind the reads": (
        lambda: with_sync(small_record(), at2=wait()),
        "gr-not-too-early",
        "load-too-early",
    ),
    "a load's wait follows the read": (lambda: small_record(LRA1=[4, 5]), "gr-finish-before-lr", "load-not-landed"),
    "a dscnt is too loose in the NLL": (count_too_loose_in_the_nll, "local-read", "read-before-use"),
    "a swap splits an increment": (lambda: small_record(GRIncB=[2, 2] + [3] * 7, LWSA=[2]), "scc-overlap", "scc"),
    "an increment follows its swapped loads": (
        lambda: small_record(GRIncB=[4] * 9) | {"kernel": small_record()["kernel"] | {"SwapGlobalReadOrder": True}},
        "gr-not-too-early",
        "wrong-buffer",
    ),
    "a reordered MFMA overtakes its read": (reordered_mfma_needs_a_later_read, "local-read", "read-before-use"),
    "the barrier precedes the reads' wait": (
        lambda: with_sync(small_record(), at1=BARRIER, at2=wait(dscnt=0)),
        "gr-not-too-early",
        "load-too-early",
    ),
    "a TF32 swap overtakes its read": (swap_before_its_read_is_done, "pack", "read-before-use"),
    "a pack overtakes an LR3": (pack_of_an_unfinished_sub_iteration_read, "pack", "read-before-use"),
}


@pytest.mark.parametrize("fault", REPORTED_FAULTS)
def test_reported_faults_are_found_with_and_without_the_validator(fault):
    build, validator_kind, own_kind = REPORTED_FAULTS[fault]
    assert validator_kind in kinds(build())
    assert own_kind in kinds(build(), disabled=NO_VALIDATOR)


def test_a_fault_of_the_nll_alone_says_so_and_zeroed_counts_cure_it():
    def late_reads(record):
        found = check_cms(record, MACHINE, disabled=NO_VALIDATOR).violations
        return [violation.message for violation in found if violation.kind == "read-before-use"]

    record = count_too_loose_in_the_nll()
    assert late_reads(record) and all("Loop NLL" in message for message in late_reads(record))
    assert late_reads(record | {"nllZeroDscnt": True}) == []


@needs_reference
def test_the_expert_with_one_instruction_between_a_pack_and_its_mfma_owes_its_safety_to_that_nops_length():
    (record,) = records("cms/expert/96x256x64_16bit_NN.json")
    assert faults(record) == []
    assert ("wait-states", "MFMA[26]", "PackA0[11]") in faults(with_nops(record, [1, 25], 0))


@pytest.mark.slow
@needs_reference
def test_every_expert_is_accepted_and_a_few_are_warned_of():
    verdicts = [check_cms(record, MACHINE, timed=False) for record in records("cms/expert/*.json")]
    assert [verdict.name for verdict in verdicts if not verdict.valid] == []
    early_loads = {each.name for each in verdicts if any("load-not-landed" in text for text in each.race_warnings)}
    assert early_loads == {"128x224x64_16bit_NT", "256x160x64_16bit_TN", "256x128x32_tf32_TN"}
    assert all("first iteration" in warning for verdict in verdicts for warning in verdict.race_warnings)


@pytest.mark.slow
@needs_reference
def test_every_model_labelled_hazard_is_rejected_for_its_kind():
    assert [record["name"] for record in records("cms/hazards.jsonl") if record["hazard"] not in kinds(record)] == []


@pytest.mark.slow
@needs_reference
def test_tensile_messages_come_first():
    for record in records("cms/rule_cases.jsonl") + records("cms/verdicts.jsonl")[::20]:
        tensile = [violation.message for violation in check_cms(record, MACHINE, "tensile").violations]
        assert [message.endswith(record["expected"]) for message in tensile] == [True] * bool(record["expected"])
        assert not record["expected"] or kinds(record)
