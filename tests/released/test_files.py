"""What release 0.1.0 stored still opens, whole."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

import synth
from synth.inputs.kernels import read_kernel
from tests.explore.generated import failures, failures_with

HERE = Path(__file__).parent
RESULTS = sorted([*HERE.glob("results/*"), *HERE.glob("sweep/results/*"), *HERE.glob("goldens_plain/data/*.json")])
# What `repair`, `search`, `sweep` and `golden` store beside a Result, and the kind of a certificate that it lacks.
BESIDE = {"edits", "edits_proved_minimal", "candidates", "sweep", "time_limit", "proof"}


def load(path):
    return json.loads(path.read_text())


def lost(old, new, place=""):
    """The places where `new` lacks something of `old`. It may hold more."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [found for key, value in old.items() for found in lost(value, new.get(key), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [found for pair in zip(old, new, strict=True) for found in lost(*pair, f"{place}[]")]
    return [] if old == new else [place]


def named(path):
    return f"{path.parent.name}/{path.stem[:20]}"


@pytest.mark.parametrize("path", RESULTS, ids=named)
def test_a_result_opens_whole(path):
    stored = {key: value for key, value in load(path).items() if key not in BESIDE}
    assert not lost(stored, synth.Result.from_record(load(path)).record())


@pytest.mark.parametrize("path", [path for path in RESULTS if load(path)["schedule"]], ids=named)
def test_a_results_schedule_is_judged_and_printed(path):
    verdict = synth.check(path)
    # A corrected clock may move its cycles a little.
    assert verdict.cycles == pytest.approx(load(path)["cycles"], rel=0.1)
    assert verdict.valid
    assert synth.check(synth.Result.from_record(load(path)).text(), load(path)["problem"]).cycles is not None


@pytest.mark.parametrize("path", sorted(HERE.glob("goldens_plain/data/*.txt")), ids=named)
def test_a_printed_schedule_is_still_read_as_its_record(path):
    record = load(path.with_suffix(".json"))
    assert synth.check(path).cycles == synth.check(record["schedule"]).cycles


@pytest.mark.parametrize("path", sorted(HERE.glob("results/*")), ids=named)
def test_a_result_names_its_kernel_with_or_without_a_schedule(path):
    assert read_kernel(path).kernel.name == load(path)["name"]


def test_the_machine_of_a_result_is_known_for_the_shipped_one(run):
    assert "differs" not in run("check", HERE / "results/cms.json").err


def test_a_kernel_that_is_now_refused_is_named_as_the_cause(run, tmp_path):
    verified = run("verify", HERE / "withdrawn/certificate.json")
    assert (verified.status, "needs packs" in verified.err) == (2, True)
    folder = shutil.copytree(HERE / "withdrawn/goldens", tmp_path / "goldens")
    refreshed = run("golden", "-o", folder, "--refresh")
    assert (refreshed.status, refreshed.err.count("delete its two files")) == (2, 2)


def test_kernel_files_still_name_their_kernels():
    exported, pinned = (read_kernel(HERE / "kernels" / name) for name in ("benchmark.yaml", "pinned.toml"))
    assert exported.kernel.name == "64x128x64_16bit_NT"
    assert (pinned.kernel.name, pinned.pins) == ("256x256x64_16bit_TN", {"LRA0": (0, 10), "GRA[3]": (30, 30)})


@pytest.mark.parametrize("path", sorted(HERE.glob("certificates/*")), ids=named)
def test_a_certificate_still_holds(path):
    verification = synth.verify(path)
    assert verification.accepted, verification.messages
    assert verification.kind == load(path)["kind"]


@pytest.mark.parametrize("arch", ["gfx950", "gfx1250"])
def test_a_machine_file_opens_whole(arch):
    path = HERE / f"machines/{arch}.toml"
    result = synth.baseline("64x64x64", arch=arch, machine=path)
    assert result.cycles > result.mfma_cycles
    assert not lost(tomllib.loads(path.read_text()), result.record()["problem"]["machine"])


@pytest.mark.slow
def test_a_sweep_folder_keeps_its_results_when_it_is_run_again(run, tmp_path, monkeypatch):
    monkeypatch.setattr("synth.explore.heat_map.heat_map", lambda _: b"")
    folder = shutil.copytree(HERE / "sweep", tmp_path / "sweep")
    (stored,) = HERE.glob("sweep/results/*")
    assert run("sweep", "64x64x64", "100x32x64", "--time-limit", 0.05, "--jobs", 1, "-o", folder).status == 0
    assert (folder / "results" / stored.name).read_bytes() == stored.read_bytes()
    for old, new in zip(load(HERE / "sweep/table.json")["rows"], load(folder / "table.json")["rows"], strict=True):
        assert old.keys() <= new.keys()
        assert old["name"] == new["name"]


@pytest.mark.parametrize("style", ["plain", "tensile"])
def test_a_golden_folder_keeps_its_goldens_under_their_names(run, tmp_path, style):
    folder = shutil.copytree(HERE / f"goldens_{style}", tmp_path / "goldens")
    before = {path.name for path in folder.rglob("*")}
    (tmp_path / "again.json").write_text(synth.solve("64x128x64", family="cms", time_limit=0.05).text("json"))
    assert run("golden", tmp_path / "again.json", "-o", folder, "--update", "--allow-slower").status == 0
    assert {path.name for path in folder.rglob("*")} == before


@pytest.mark.parametrize("style", ["plain", "tensile"])
def test_a_golden_folder_passes_its_tests_once_it_is_refreshed(run, tmp_path, style):
    folder = shutil.copytree(HERE / f"goldens_{style}", tmp_path / "goldens")
    assert run("golden", "-o", folder, "--refresh", "--time-limit", 0.05).status == 0
    assert run("golden", "-o", folder, "--refresh", "--check").status == 0
    (function,) = folder.glob("data/*_TN-*.txt")
    files = sorted(folder.glob("test_*.py"))
    assert len(files) == len(list(HERE.glob(f"goldens_{style}/test_*.py")))
    assert not any(failures_with(path, function.read_text()) for path in files)


def test_refreshing_corrects_the_baselines_figure_and_keeps_its_schedule(run, tmp_path):
    folder = shutil.copytree(HERE / "goldens_baseline", tmp_path / "goldens")
    (text,), tests = folder.glob("data/*.txt"), folder / "test_synth_goldens.py"
    before = text.read_text()
    assert list(failures(tests)) == ["test_cycles_are_the_same"]
    assert "takes 2,088 cycles, and the golden said 2,116" in run("golden", "-o", folder, "--refresh").err
    assert (failures(tests), text.read_text()) == ({}, before)
    assert load(text.with_suffix(".json"))["cycles"] == 2088


def test_the_stand_in_raises_where_tensile_did_on_a_released_golden():
    with pytest.raises(KeyError, match="UnrollLoopSwapGlobalReadOrder"):
        failures_with(HERE / "goldens_tensile/test_synth_cms.py")
