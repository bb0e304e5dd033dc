import json
import sys
from xml.etree import ElementTree

import pytest

import synth
from synth.cli import main
from synth.explore.layout_advice import advise
from synth.explore.layout_report import advice_text
from synth.inputs.kernels import read_kernel
from synth.inputs.options import KernelOptions
from synth.loop.machine import builtin_machine

TILE, SECONDS = "128x128x64", 0.3


def advice_for(machine=None, **options):
    return advise(read_kernel(TILE, KernelOptions(**options)), machine, SECONDS)


def test_conflicts_slow_the_best_schedule_and_the_proposed_layout_recovers():
    advice = advice_for(family="cms", lds_layout="row*64+col")
    proposed = advice.sides["A"].best.text
    slow, mended, free = (
        synth.solve(TILE, family="cms", lds_layout=text, time_limit=SECONDS) for text in ("row*64+col", proposed, None)
    )
    # No schedule at all under the conflicting layout is as fast.
    assert slow.lower_bound > mended.cycles == free.cycles
    assert advice.cycles_saved >= slow.lower_bound - mended.cycles


def test_the_command_prints_json_and_draws_both_layouts(tmp_path, monkeypatch, capsys):
    picture = tmp_path / "banks.svg"
    arguments = [
        "layout",
        TILE,
        "--lds-layout",
        "row*64+col",
        "--time-limit",
        str(SECONDS),
        "--json",
        "-o",
        str(picture),
    ]
    monkeypatch.setattr(sys, "argv", ["synth", *arguments])
    with pytest.raises(SystemExit) as stop:
        main()
    record = json.loads(capsys.readouterr().out)
    assert (stop.value.code, record["format_version"]) == (0, 1)
    assert [(record[side]["ways"], record[side]["best"]["ways"]) for side in "AB"] == [(4, 1), (4, 1)]
    assert record["cycles_saved"] == record["current"]["cycles"] - record["proposed"]["cycles"] > 0
    assert "B, proposed" in "".join(ElementTree.parse(picture).getroot().itertext())


def test_an_unstated_layout_is_the_plain_tile_and_the_text_says_so():
    advice = advice_for()
    assert [(side.stated, side.current.ways) for side in advice.sides.values()] == [(False, 4), (False, 4)]
    assert "`synth solve` takes it as conflict-free" in advice_text(advice)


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
