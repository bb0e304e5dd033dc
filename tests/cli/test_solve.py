import ast
import json
from pathlib import Path

import pytest
import yaml

from synth.solver.ranking import Ranking
from tests.reference import SHARED, needs_reference

QUICK = ("--time-limit", 0.02)


def test_standard_output_is_a_schedule_that_checks_to_the_cycles_given_for_its_text(run):
    solved = run("solve", "128x128x64", "--pgr", 1, *QUICK)
    assert solved.status == 0
    assert solved.out.startswith("MAINLOOP (dependency paths):\n")
    assert all(phrase in solved.err for phrase in ("lower bound", "TensileLite's heuristic takes", "timing model"))
    Path("loop.txt").write_text(solved.out)
    verdict = json.loads(run("check", "loop.txt", "--kernel", "128x128x64", "--pgr", 1, "--json").out)
    assert verdict["valid"]
    assert f" {round(verdict['cycles']):,} cycles" in solved.err


@pytest.mark.parametrize("family", ["subtile", "cms"])
def test_json_holds_the_contract_and_is_read_back_by_check(run, family):
    assert run("solve", "128x128x64", "--family", family, "--format", "json", "-o", "out.json", *QUICK).out == ""
    result = json.loads(Path("out.json").read_text())
    assert result["format_version"] == 1
    assert result["mfma_cycles"] <= result["lower_bound"] <= result["cycles"]
    assert (result["status"] == "optimal") == (result["cycles"] == result["lower_bound"])
    if family == "subtile":
        assert {"config", "kernel", "paths", "preloop", "ngll", "nll"} <= result["schedule"].keys()
        assert result["registers"]["fitsTwoSets"] in (True, False)
    checked = run("check", "out.json", "--json")
    assert (checked.status, json.loads(checked.out)["cycles"]) == (0, result["cycles"])


def test_the_cms_formats_imply_the_family(run):
    function = run("solve", "224x256x64", "--layout", "NN", "--format", "cms", *QUICK)
    assert ast.parse(function.out).body[0].name == "_get_schedule_224x256x64_16bit"
    assert "already registers" in function.err
    assert run("solve", "128x128x64", "--format", "cms-branch", *QUICK).out.startswith("    if (")
    assert "BenchmarkProblems" in yaml.safe_load(run("solve", "128x128x64", "--format", "tensile-yaml", *QUICK).out)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["250x256x64"], "use 224 or 256"),
        (["256x256x64", "--dtype", "bf61"], "did you mean bf16"),
        (["256x256x64", "--format", "jsno"], "did you mean json"),
        (["256x256x64", "--family", "cms", "--format", "paths"], "use cms"),
        (["256x256x64", "--pgr", 1, "--part", "ngll"], "has no NGLL"),
        (["256x256x64", "--family", "cms", "--baseline"], "only Subtile"),
        (["256x256x64", "--time-limit", 0], "time limit"),
        (["256x256x64", "--max-cycles", "nan"], "max_cycles"),
        (["256x256x64", "-o", "missing/out.txt"], "folder that exists"),
        (["7168x2048"], "problem's size"),
        (["4096x4096x8192", "--family", "cms"], "problem's size"),
        (["absent.json"], "cannot read absent.json"),
        ([], "name a kernel"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(run, arguments, words):
    status, out, err = run("solve", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err


def test_an_impossible_budget_gives_status_1_and_a_certificate_that_verifies(run):
    Path("kept.py").write_text("earlier work")
    refused = run(
        "solve",
        "128x224x64",
        "--family",
        "cms",
        "--max-cycles",
        800,
        "--certificate",
        "proof.json",
        "-o",
        "kept.py",
        *QUICK,
    )
    assert refused.status == 1
    assert "11 loads" in refused.err
    assert Path("kept.py").read_text() == "earlier work"
    assert run("verify", "proof.json").out.startswith("verified: plain arithmetic")
    Path("proof.json").write_text(Path("proof.json").read_text().replace("800", "1800"))
    assert run("verify", "proof.json").status == 1


def test_an_input_is_never_overwritten(run):
    Path("kernel.toml").write_text('tile = "64x64x64"\n')
    assert run("solve", "kernel.toml", "--baseline", "-o", "kernel.toml").status == 2
    assert Path("kernel.toml").read_text() == 'tile = "64x64x64"\n'
    assert run("solve", "kernel.toml", "--baseline", "-o", "-").out.startswith("MAINLOOP")


def test_a_racy_baseline_is_printed_as_it_is_with_a_warning(run):
    status, out, err = run("solve", "128x128x256", "--dtype", "mxfp8", "--pgr", 1, "--baseline")
    assert (status, out.startswith("MAINLOOP")) == (0, True)
    assert "the baseline races" in err


def test_ctrl_c_returns_the_best_so_far(run, monkeypatch):
    offer = Ranking.offer

    def interrupted_after_one(self, *arguments):
        if self.best:
            raise KeyboardInterrupt
        return offer(self, *arguments)

    monkeypatch.setattr(Ranking, "offer", interrupted_after_one)
    status, out, _ = run("solve", "256x256x64", "--family", "cms", "--format", "json")
    assert (status, json.loads(out)["reproducible"]) == (0, False)
    Path("out.json").write_text(out)
    assert run("check", "out.json").status == 0


@needs_reference
@pytest.mark.parametrize("part", ["main", "preloop", "ngll", "nll"])
def test_the_baseline_of_a_config_file_is_tensilelites_text(run, part):
    stem = SHARED / "subtile/more/256x256x64_bf16_wg2x2_pgr2_p2x2"
    expected = Path(f"{stem}.txt" if part == "main" else f"{stem}.{part}.txt").read_text()
    assert run("solve", f"{stem}.json", "--baseline", "--part", part).out == expected


@pytest.mark.parametrize("command", ["solve", "search"])
@pytest.mark.parametrize(("format", "option"), [("cms", "--pgr 1"), ("paths", "--layout NN")])
def test_an_option_that_the_formats_family_lacks_is_named_with_the_format(run, command, format, option):
    status, _, err = run(command, "64x64x64", "--format", format, *option.split())
    assert (status, option in err, f"format {format}" in err, "--family" in err) == (2, True, True, False)
