import json

import pytest
from typer.testing import CliRunner

import synth
from synth.cli.app import app
from synth.repairer.search import Search
from tests.families.cms.samples import small_record


@pytest.fixture
def broken(tmp_path):
    path = tmp_path / "broken.json"
    path.write_text(json.dumps(small_record(LRSA=[7])))
    return str(path)


def test_json_holds_the_contract_and_standard_error_the_difference(broken):
    run = CliRunner().invoke(app, ["repair", broken, "--format", "json"])
    answer = json.loads(run.stdout)
    assert run.exit_code == 0
    assert (answer["status"], answer["edits_proved_minimal"]) == ("feasible", True)
    assert answer["mfma_cycles"] <= answer["lower_bound"] < answer["cycles"]
    assert [(edit["kind"], edit["place"]) for edit in answer["edits"]] == [("move", "LRSA[0]")]
    assert synth.check(answer).valid
    assert "mended with 1 edit, the fewest possible" in run.stderr
    assert "\n-  LRSA: [[7]]\n+  LRSA:" in run.stderr


def test_the_default_output_is_the_familys_own_form(broken, tmp_path):
    output = tmp_path / "mended.py"
    run = CliRunner().invoke(app, ["repair", broken, "-o", str(output)])
    assert (run.exit_code, run.stdout) == (0, "")
    assert synth.check(output).valid


def test_finding_nothing_is_unknown(broken, monkeypatch):
    monkeypatch.setattr(Search, "has_mend", False)
    run = CliRunner().invoke(app, ["repair", broken, "--format", "json"])
    answer = json.loads(run.stdout)
    assert (run.exit_code, answer["status"], answer["schedule"], answer["edits"]) == (3, "unknown", None, [])


def test_the_other_familys_format_is_refused(broken):
    assert isinstance(CliRunner().invoke(app, ["repair", broken, "--format", "paths"]).exception, synth.InputError)
