import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

import synth
from tests.families.cms.samples import small_record
from tests.reference import SHARED, needs_reference, records


@pytest.fixture(scope="module")
def record():
    return synth.baseline("128x128x64").record()["schedule"]


def test_each_schedule_gets_a_line_and_a_race_gives_status_1(run, record):
    racy = record | {"name": "racy", "paths": record["paths"].replace("wait_gr(A=4)", "wait_gr(A=5)")}
    Path("both.jsonl").write_text(f"{json.dumps(record)}\n{json.dumps(racy)}\n")
    status, out, _ = run("check", "both.jsonl", "--json")
    good, bad = map(json.loads, out.splitlines())
    assert (status, good["valid"], bad["valid"], bad["name"]) == (1, True, False, "racy")
    assert bad["violations"][0]["kind"] == "load-not-landed"


def test_a_malformed_file_does_not_cost_the_others_their_verdicts(run, record):
    Path("bad.json").write_text('{"config": ')
    Path("good.json").write_text(json.dumps(record))
    status, out, err = run("check", "bad.json", "good.json")
    assert (status, "valid" in out, err.count("\n")) == (2, True, 1)
    assert "bad.json" in err


def test_the_verdicts_of_several_files_name_their_file(run, record):
    for name in ("a.json", "b.json"):
        Path(name).write_text(json.dumps(record))
    heads = [line.split(": ")[0] for line in run("check", "a.json", "b.json").out.splitlines() if line[0] != " "]
    lines = run("check", "a.json", "b.json", "--json").out.splitlines()
    assert heads == [json.loads(line)["file"] for line in lines] == ["a.json", "b.json"]
    assert "a.json" not in run("check", "a.json").out


def test_a_pass_is_switched_off_only_for_a_reason(run):
    Path("cms.json").write_text(json.dumps(small_record()))
    assert run("check", "cms.json", "--disable", "VERIFY_SCC_OVERLAP").status == 2
    assert "trying it out" in run("check", "cms.json", "--disable", "VERIFY_SCC_OVERLAP=trying it out").out


@pytest.mark.parametrize("arguments", [["--help"], ["check", "good.json"]])
def test_checking_and_help_import_no_solver(tmp_path, record, arguments):
    (tmp_path / "good.json").write_text(json.dumps(record))
    command = [sys.executable, "-X", "importtime", "-m", "synth", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "synth.cli" in done.stderr
    assert "ortools" not in done.stderr


@needs_reference
def test_tensile_rules_give_tensilelites_messages(run):
    sample = records("cms/verdicts.jsonl")[::10]
    Path("sample.jsonl").write_text("\n".join(map(json.dumps, sample)))
    lines = run("check", "sample.jsonl", "--rules", "tensile", "--json").out.splitlines()
    firsts = [next((violation["message"] for violation in json.loads(line)["violations"]), None) for line in lines]
    assert firsts == [record["expected"] for record in sample]


@needs_reference
@pytest.mark.parametrize(
    ("name", "status", "said"),
    [
        ("no_barriers.py", 1, "not 'SNop'"),
        ("racy_MT0_typo.json", 2, "MacroTile0"),
        ("pack_before_mfma.json", 1, "MFMA 16 comes too soon after PackB0[3]"),
        ("increments_interleaved.json", 1, "shared-scalars"),
        ("tail_state.json", 1, "A's pointer is one too far"),
        ("preloop_past_end.json", 1, "reaches past the end of K"),
        ("preloop_counted_wait_bf16.json", 0, ": valid"),
        ("print_pop.py", 1, "has no LCC"),
        ("int8.py", 0, ": valid"),
        ("two_wrong_counts.json", 1, "The largest safe vlcnt for SYNC[7] is 11."),
    ],
)
def test_reference_cases_get_their_verdicts(run, name, status, said):
    ran = run("check", SHARED / "cases" / name)
    assert (ran.status, said in ran.out + ran.err) == (status, True)


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ({"syncCode": [{"op": "SBarier"}] * 5}, 1, "not 'SBarier'"),
        ({"syncCode": [{"op": "SWaitCnt", "vmcnt": 0}] * 5}, 2, "vmcnt"),
        ({"kernel": small_record()["kernel"] | {"MacroTile1": 46}}, 2, "MacroTile1"),
        ({"kernel": small_record()["kernel"] | {"PrefetchGlobalRead": 1}}, 2, "PrefetchGlobalRead"),
        ({"disabledPasses": ["VERIFY_NOTHING"]}, 2, "unknown validator pass"),
        (
            {"kernel": {"DepthU": 64, "MatrixInstruction": [16, 16, 32, 1], "MIWaveTileA": 2, "MIWaveTileB": 2}},
            3,
            "partial",
        ),
    ],
)
def test_nothing_unknown_passes_for_valid(run, change, status, said):
    Path("cms.json").write_text(json.dumps(small_record() | change))
    ran = run("check", "cms.json")
    assert (ran.status, said in ran.out + ran.err) == (status, True)


def test_a_result_is_timed_on_its_own_machine_unless_another_is_given(run):
    shipped = (files("synth.models") / "machines/gfx950.toml").read_text()
    Path("shipped.toml").write_text(shipped)
    Path("slow.toml").write_text(shipped.replace("latency = 600", "latency = 2000"))
    usual, slow = (synth.baseline("128x128x64", machine=name) for name in ("shipped.toml", "slow.toml"))
    assert slow.cycles > usual.cycles
    Path("usual.json").write_text(usual.text("json"))
    Path("slow.json").write_text(slow.text("json"))

    own, overridden = (run("check", "slow.json", "--json", *more) for more in ((), ("--machine", "shipped.toml")))
    assert [json.loads(ran.out)["cycles"] for ran in (own, overridden)] == [slow.cycles, usual.cycles]
    assert ("differs from the shipped" in own.err, overridden.err, run("check", "usual.json").err) == (True, "", "")
    assert synth.repair("slow.json").cycles == slow.cycles
    assert f"{int(slow.cycles):,}" in run("report", "slow.json").out
    assert "different machines" in run("report", "slow.json", "usual.json").err


def test_a_dash_reads_standard_input(record):
    command = [sys.executable, "-m", "synth", "check", "-"]
    good, empty = (
        subprocess.run(command, input=text, capture_output=True, text=True) for text in (json.dumps(record), "")
    )
    assert (good.returncode, ": valid" in good.stdout) == (0, True)
    assert (empty.returncode, "standard input: there is no schedule" in empty.stderr) == (2, True)


@pytest.mark.parametrize("command", ["check", "repair", "report"])
def test_a_kernel_is_not_taken_for_a_missing_file(run, command):
    assert "a schedule is wanted" in run(command, "256x256x64").err
    assert "No such file" in run(command, "256x256x64.json").err
