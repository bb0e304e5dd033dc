import pytest

from synth.errors import InputError
from synth.families.cms.defaults import REQUIRED, UNENFORCED, UNENFORCED_OF_PROBLEM
from synth.families.cms.export import branch_source, function_source, registration_notice
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import CmsSchedule
from synth.inputs.schedules import read_schedule
from synth.patches.checkout import REVISION
from tests.families.cms.samples import small_record, wait
from tests.reference import needs_reference, records
from tests.stand_in.checkout import live, registry

SET_BY_THE_FUNCTION = ("SwapGlobalReadOrder", "UsePLRPack", "MfmaInitCVgprs", "UseMFMAF32XEmulation")
TF32_NN = {"DataType": "S", "TransposeA": False, "TransposeB": False, "TLUA": True}


def served(module, schedule):
    """What the registry gives for the schedule's kernel, arriving with each key that a function sets the wrong way."""
    kernel = schedule.kernel.record()
    kernel = live(kernel | {key: not kernel[key] for key in SET_BY_THE_FUNCTION if key in kernel})
    found, info = module.hasCustomSchedule(kernel)
    return found and CmsSchedule.from_schedule_info(info, kernel, schedule.name)


def sample_for(kernel):
    """Export copies the slots as they are, so any will do."""
    return CmsSchedule.from_record(small_record(), kernel)


def test_the_function_gives_the_schedule_back():
    record = small_record(SNOP=[3]) | {"numCodePaths": 2, "nllZeroDscnt": True, "mfmaReorder": [1, 0, 2, 3, 4, 5, 6, 7]}
    record["snopCode"] = [{"op": "SNop", "waitState": 1}]
    record["optSchedule"]["SYNC"].append([-1, 2, 2, 4, 4])
    schedule = CmsSchedule.from_record(record)
    source = function_source(schedule, ["128 cycles in the model"])
    assert source.startswith("# 128 cycles in the model\n@RegisterSchedule(")
    assert REVISION in source and REVISION in branch_source(schedule)
    assert served(registry(source), schedule) == schedule


@pytest.mark.parametrize("words", ['say "hi" \\', "it's", "a\nraise SystemExit\r\x00\u2028é", "'''\"\"\""])
def test_users_text_stays_text(words):
    record = small_record() | {"disabledPasses": [words]}
    record["syncCode"][0] = wait(dscnt=0, comment=words)
    schedule = CmsSchedule.from_record(record)
    assert served(registry(function_source(schedule, [words])), schedule).sync_code[0].comment == words


@pytest.mark.parametrize(
    "change",
    [
        {"VectorWidthA": 2},
        {"LDSTrInst": True},
        {"TransposeLDS": 0},
        {"Use64bShadowLimit": 0},
        {"ForceUnrollSubIter": False},
        {"UseDirect32XEmulation": False},
        *({key: values[-1]} for key, values in UNENFORCED.items()),
        *({"ProblemType": TF32_NN | {key: values[-1]}} for key, values in UNENFORCED_OF_PROBLEM.items()),
        {"TailloopInNll": True},
        {"UseSubtileImpl": True},
        {"ProblemType": {"DataType": "S", "TransposeA": True, "TransposeB": False, "TLUA": False}},
    ],
)
def test_another_kernel_is_declined_and_left_untouched(change):
    schedule = sample_for(CmsKernel.from_tile((256, 128, 32), "tf32", "NN"))
    module = registry(function_source(schedule))
    assert served(module, schedule) == schedule
    kernel = live(schedule.kernel.record() | change | {"UsePLRPack": False})
    assert module.hasCustomSchedule(kernel) == (False, None)
    assert kernel["UsePLRPack"] is False


def test_what_is_required_and_not_guarded_is_matched_by_the_decorator_or_rejected_by_tensile():
    matched = {"PrefetchGlobalRead", "DirectToLds", "WaveSeparateGlobalReadA", "WaveSeparateGlobalReadB"}
    matched |= {"UnrollLoopSwapGlobalReadOrder"}
    change_direct_to_lds = {"DirectToLdsA", "DirectToLdsB", "DirectToVgprA", "DirectToVgprB", "BufferLoad"}
    rejected = {"1LDSBuffer", "WavefrontSize", "TDMInst"}
    source = function_source(CmsSchedule.from_record(small_record()))
    assert {key for key in REQUIRED if f'"{key}"' not in source} == matched | change_direct_to_lds | rejected


def test_the_guards_are_read_back_as_one_branch():
    schedule = CmsSchedule.from_record(small_record())
    found = read_schedule(function_source(schedule))
    assert found.schedule.opt_schedule == schedule.opt_schedule
    assert not any(key in found.origin.branch for key in (*UNENFORCED, *UNENFORCED_OF_PROBLEM))


def test_a_kernel_that_leaves_its_load_offsets_to_tensile_is_refused_since_the_guard_would_decline_it():
    with pytest.raises(InputError, match="UseInstOffsetForGRO is -1"):
        CmsKernel.from_tensile(CmsKernel.from_tile((64, 64, 64)).record() | {"UseInstOffsetForGRO": -1})


def test_a_placeholder_vector_width_is_not_guarded():
    schedule = sample_for(CmsKernel.from_tile((64, 64, 64)).replace(vector_width_a=1))
    assert registry(function_source(schedule)).hasCustomSchedule(live(schedule.kernel.record() | {"VectorWidthA": 2}))[
        0
    ]


def test_a_registered_tile_needs_the_branch():
    old, new = (sample_for(CmsKernel.from_tile((256, 256, 64), layout=layout)) for layout in ("TN", "TT"))
    assert "already registers" in function_source(new)
    assert not served(registry(function_source(old), function_source(new)), new)
    assert not served(registry(function_source(new), function_source(old)), old)
    merged = registry(function_source(old).replace("TLDS):\n", "TLDS):\n" + branch_source(new)))
    assert (served(merged, old), served(merged, new)) == (old, new)


def test_only_a_matching_decorator_counts_as_registered():
    assert registration_notice(CmsKernel.from_tile((256, 256, 64), "fp16"))
    assert registration_notice(CmsKernel.from_tile((256, 256, 64), wave_group=(1, 4))) is None


@needs_reference
@pytest.mark.slow
def test_every_shipped_schedule_survives_export():
    for record in records("cms/expert/*.json"):
        schedule = CmsSchedule.from_record(record | {"disabledPasses": []})
        result = served(registry(function_source(schedule)), schedule)
        assert result == schedule
        assert list(result.opt_schedule) == list(schedule.opt_schedule)
