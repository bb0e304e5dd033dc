import json
from xml.etree import ElementTree

import pytest

import synth
from synth.explore.layout_advice import advise
from synth.explore.layout_report import advice_text
from synth.inputs.kernels import read_kernel
from synth.inputs.options import KernelOptions
from synth.loop.machine import builtin_machine

TILE, SECONDS = "128x128x64", 0.02


def advice_for(machine=None, **options):
    return advise(read_kernel(TILE, KernelOptions(**options)), machine, SECONDS)


def padded(**parameters):
    fields = "_".join(f"{key}{value}" for key, value in parameters.items())
    return advise(read_kernel(f"Cijk_Alik_Bljk_BBS_BH_MT64x64x64_MI16x16x1_{fields}_MIWT2_2_"), None, SECONDS)


def test_conflicts_slow_the_best_schedule_and_the_proposed_layout_recovers():
    advice = advice_for(family="cms", lds_layout="row*64+col")
    free = synth.solve(TILE, family="cms", time_limit=SECONDS)
    assert advice.current.lower_bound > advice.proposed.lower_bound == free.lower_bound
    assert advice.cycles_saved == advice.current.cycles - advice.proposed.cycles > 0


def test_the_command_prints_json_and_draws_both_layouts(run, tmp_path):
    picture = tmp_path / "banks.svg"
    ran = run("layout", TILE, "--lds-layout", "row*64+col", "--time-limit", SECONDS, "--json", "-o", picture)
    record = json.loads(ran.out)
    assert (ran.status, record["format_version"]) == (0, 1)
    assert [(record[side]["ways"], record[side]["best"]["ways"]) for side in "AB"] == [(4, 1), (4, 1)]
    assert record["cycles_saved"] == pytest.approx(record["current"]["cycles"] - record["proposed"]["cycles"], abs=0.02)
    assert "B, proposed" in "".join(ElementTree.parse(picture).getroot().itertext())


def test_subtile_has_its_own_swizzle_and_so_nothing_to_save():
    advice = advice_for()
    assert [(side.stated, side.current.ways) for side in advice.sides.values()] == [(False, 1), (False, 1)]
    assert advice.cycles_saved == 0
    assert "nothing to set" in advice_text(advice)


def test_a_kernels_pads_are_read_and_the_values_to_set_remove_its_conflicts():
    bare = padded(LPA=0, LPB=32)
    assert [side.current.ways > 1 for side in bare.sides.values()] == [True, False]
    assert bare.cycles_saved > 0
    best = bare.record()["A"]["tensile"]["best"]
    assert f"set LdsPadA: [{best['LdsPadA']}], LdsBlockSizePerPadA: [1024], LdsPadB: [32]" in advice_text(bare)
    mended = padded(LBSPPA=best["LdsBlockSizePerPadA"], LPA=best["LdsPadA"], LPB=32)
    assert (mended.sides["A"].current.ways, mended.cycles_saved) == (1, 0)
    assert "In Tensile, keep" in advice_text(mended) and "replaces" not in advice_text(mended)


def test_a_block_size_that_tensile_replaces_is_named():
    assert "gives LdsBlockSizePerPadB 256, which Tensile replaces" in advice_text(padded(LBSPPB=256, LPB=32))


def test_a_layout_that_is_already_the_best_is_kept():
    advice = advice_for(lds_layout="swizzle:3,3,3")
    assert (advice.sides["A"].best.text, advice.cycles_saved) == ("swizzle:3,3,3", 0)
    assert "Proposed" not in advice_text(advice)


def test_a_pad_that_does_not_fit_lds_is_reported_and_not_timed():
    machine = builtin_machine("gfx950")
    tight = machine.model_copy(update={"lds": machine.lds.model_copy(update={"bytes": 4 * 128 * 64 * 2})})
    advice = advice_for(tight, lds_layout="pad:16")
    assert (advice.current.fits, advice.proposed.fits, advice.cycles_saved) == (False, True, None)
    assert advice.proposed.cycles
    assert "81,920 bytes of LDS, which does not fit" in advice_text(advice)


def test_a_row_major_expression_on_a_transposed_side_names_the_cause():
    with pytest.raises(synth.InputError, match=r"side A is stored transposed \(TLUA\).*col\*128 \+ row.*LdsLayoutA"):
        advice_for(layout="NN", lds_layout="row*64+col")
