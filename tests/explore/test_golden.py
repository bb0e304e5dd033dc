import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest

import synth
from synth.explore.jobs import run_job
from synth.explore.plan import SweepPlan
from synth.explore.sweep import run_sweep
from tests.explore.generated import failures, failures_with
from tests.stand_in import checkout

QUICK = 0.02
TILE = "64x128x64"
# Enough for the Subtile text to beat the baseline without its order too.
LIMITS = {"subtile": 0.4, "cms": QUICK}


@pytest.fixture(scope="module")
def results():
    solved = {family: synth.solve(TILE, family=family, time_limit=limit) for family, limit in LIMITS.items()}
    ours = solved["subtile"]
    assert max(ours.cycles, synth.check(ours.text(), ours.kernel).cycles) < ours.baseline_cycles
    return solved | {"baseline": synth.baseline(TILE)}


@pytest.fixture
def files(results, tmp_path):
    for name, result in results.items():
        (tmp_path / f"{name}.json").write_text(result.text("json"))
    return {name: tmp_path / f"{name}.json" for name in results}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "goldens"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(folder, pattern, old, new):
    (path,) = folder.glob(pattern)
    text, count = re.subn(old, new, path.read_text(), count=1)
    assert count == 1
    path.write_text(text)


@pytest.mark.slow
def test_goldens_pass_outside_the_checkout_until_a_wait_count_changes(run, files, folder):
    def run_pytest():
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)

    assert run("golden", files["subtile"], files["cms"], "-o", folder).status == 0
    assert "6 passed" in run_pytest().stdout
    edit(folder, "data/*_TN-*.json", r'"vlcnt": \d+', '"vlcnt": 61')
    edit(folder, "data/*_pgr2*.json", r"wait_gr\([^)]*\)", "wait_gr(A=59)")
    failed = run_pytest()
    assert failed.returncode == 1
    assert re.search(r"^-.*SWaitCnt.*\n\+.*vlcnt=61", failed.stdout, re.MULTILINE)
    assert re.search(r"^-.*wait_gr.*\n\+.*wait_gr\(A=59\)", failed.stdout, re.MULTILINE)
    assert "is not safe" in failed.stdout


def test_goldens_carry_their_machine_and_ignore_comments(run, results, files, folder):
    shipped = results["cms"].machine
    machine = shipped.model_copy(update={"issue": shipped.issue.model_copy(update={"branch": 4000})})
    cycles = synth.check(results["cms"], machine=machine).cycles
    assert cycles != results["cms"].cycles
    files["cms"].write_text(replace(results["cms"], machine=machine, cycles=cycles).text("json"))
    run("golden", files["cms"], "-o", folder)
    edit(folder, "data/*.txt", "^", "# Made by another release.\n")
    assert not failures(folder / "test_synth_goldens.py")
    edit(folder, "data/*.json", '"cycles": ', '"cycles": 1')
    assert list(failures(folder / "test_synth_goldens.py")) == ["test_cycles_are_the_same"]


def test_resolve_requires_no_more_cycles(run, results, files, folder, monkeypatch):
    run("golden", files["subtile"], "-o", folder, "--resolve", "--time-limit", LIMITS["subtile"])
    assert not failures(folder / "test_synth_goldens.py")
    assert run("golden", files["subtile"], "-o", folder, "--check").status == 0
    monkeypatch.setattr(synth, "solve", lambda *_, **__: results["baseline"])
    assert list(failures(folder / "test_synth_goldens.py")) == ["test_solving_again_is_no_slower"]


def test_check_shows_the_difference_and_only_update_writes(run, files, folder):
    assert run("golden", files["baseline"], "-o", folder, "--check").status == 1
    assert not folder.exists()
    run("golden", files["baseline"], "-o", folder)
    before = contents(folder)
    checked = run("golden", files["subtile"], "-o", folder, "--check")
    assert checked.status == 1
    assert re.search(r'^- "cycles": .*\n(.*\n)*?\+ "cycles"', checked.out, re.MULTILINE)
    assert max(map(len, checked.out.splitlines())) < 200
    assert run("golden", files["subtile"], "-o", folder).status == 1
    assert contents(folder) == before
    assert run("golden", files["subtile"], "-o", folder, "--update").status == 0
    assert run("golden", files["subtile"], "-o", folder, "--check").status == 0


def test_update_refuses_a_slower_schedule_unless_told(run, files, folder):
    run("golden", files["subtile"], "-o", folder)
    before = contents(folder)
    refused = run("golden", files["baseline"], files["cms"], "-o", folder, "--update")
    assert (refused.status, contents(folder)) == (1, before)
    assert "slower" in refused.err
    assert run("golden", files["baseline"], "-o", folder, "--update", "--allow-slower").status == 0
    assert contents(folder) != before


def test_refresh_corrects_figures_and_keeps_a_safe_schedule(run, files, folder):
    run("golden", files["subtile"], files["cms"], "-o", folder)
    right = contents(folder)
    edit(folder, "data/*_pgr2*.json", '"baseline_cycles": ', '"baseline_cycles": 1')
    edit(folder, "test_synth_goldens.py", "^", "# From an earlier release.\n")
    assert run("golden", "-o", folder, "--refresh", "--check").status == 1
    assert (run("golden", "-o", folder, "--refresh").status, contents(folder)) == (0, right)
    edit(folder, "data/*_TN-*.json", r'"cycles": \d', '"cycles": ')
    assert list(failures(folder / "test_synth_goldens.py")) == ["test_cycles_are_the_same"]
    assert "and the golden said" in run("golden", "-o", folder, "--refresh").err
    assert not failures(folder / "test_synth_goldens.py")
    assert all(text == right[path] for path, text in contents(folder).items() if path.suffix == ".txt")


def test_refresh_solves_an_unsafe_golden_again_though_that_is_slower(run, files, folder):
    run("golden", files["cms"], "-o", folder)
    edit(folder, "data/*.json", r'"vlcnt": \d+', '"vlcnt": 61')
    edit(folder, "data/*.json", r'"cycles": \d', '"cycles": ')
    assert "is solved again" in run("golden", "-o", folder, "--refresh", "--time-limit", QUICK).err
    assert not failures(folder / "test_synth_goldens.py")
    assert run("golden", "-o", folder.parent, "--refresh").status == 2


def test_refresh_lets_a_weaker_solver_pass_only_when_told(run, results, files, folder, monkeypatch):
    run("golden", files["subtile"], "-o", folder, "--resolve", "--time-limit", LIMITS["subtile"])
    before = contents(folder)
    monkeypatch.setattr("synth.solving.solve.solve_problem", lambda *_: results["baseline"])
    assert (run("golden", "-o", folder, "--refresh").status, contents(folder)) == (1, before)
    assert run("golden", "-o", folder, "--refresh", "--allow-slower").status == 0
    assert contents(folder) != before


def test_a_folder_keeps_its_goldens_whatever_their_order(run, files, folder, tmp_path):
    run("golden", files["subtile"], "-o", folder)
    run("golden", files["cms"], "-o", folder, "--update")
    run("golden", files["cms"], files["baseline"], files["subtile"], "-o", tmp_path / "at_once")
    assert contents(folder) == contents(tmp_path / "at_once")


@pytest.mark.slow
def test_a_sweeps_schedules_become_goldens_with_its_time_limit(run, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("synth.explore.heat_map.heat_map", lambda _: b"")
    plan = SweepPlan(sources=["32,100x32x64"], seconds=QUICK)
    run_sweep(plan, tmp_path / "sweep", lambda jobs: ((job, run_job(job)) for job in jobs))
    ran = run("golden", tmp_path / "sweep", "-o", folder, "--resolve")
    (data,) = folder.glob("data/*.json")
    assert "left out 1 row with" in ran.err
    assert json.loads(data.read_text())["time_limit"] == QUICK
    assert not failures(folder / "test_synth_goldens.py")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"reproducible": true', '"reproducible": false', "not reproducible"),
        ('"cycles": ', '"cycles": 1', "but its schedule takes"),
        (r"wait_gr\([^)]*\)", "wait_gr(A=59)", "not safe"),
        ('"format_version": 1', '"format_version": 2', "format_version"),
        ("^", "MAINLOOP", "--format json"),
    ],
)
def test_an_unfit_result_is_refused(run, files, folder, old, new, cause):
    edit(folder.parent, "subtile.json", old, new)
    ran = run("golden", files["subtile"], "-o", folder)
    assert (ran.status, folder.exists()) == (2, False)
    assert cause in ran.err


@pytest.mark.parametrize(
    "options",
    ["--check --update", "--allow-slower", "--gap 5", "--style tensile --gap 5 --equal", "--style x", "--time-limit 1"],
)
def test_options_that_would_have_no_effect_are_refused(run, files, folder, options):
    assert run("golden", files["subtile"], "-o", folder, *options.split()).status == 2


def test_tensile_style_passes_in_a_checkout_that_was_patched_for_both_families(run, results, files, folder, tmp_path):
    run("golden", files["cms"], files["subtile"], "-o", folder, "--style", "tensile")
    patched = checkout.copy_into(tmp_path / "tensilelite")
    for family in ("cms", "subtile"):
        checkout.apply(results[family].text("patch", against=patched), patched)
    with checkout.imported(patched):
        assert [failures(folder / f"test_synth_{family}.py") for family in ("cms", "subtile")] == [{}, {}]


def test_tensile_style_finds_the_cms_schedule(run, results, files, folder):
    run("golden", files["cms"], "-o", folder, "--style", "tensile")
    tests, function = folder / "test_synth_cms.py", results["cms"].text()
    assert not failures_with(tests, function)
    assert "no schedule is registered" in failures_with(tests)["test_schedule_is_found_and_valid"]
    loosened = failures_with(tests, re.sub(r"vlcnt=\d+", "vlcnt=61", function))
    assert list(loosened) == ["test_schedule_is_found_and_valid", "test_wait_counts_are_the_expected_ones"]
    moved = re.sub(r'"LCC": \[\s*\[[^]]*\]', '"LCC": [[-1, -1]', function)
    assert "test_index_lists_are_the_expected_ones" in failures_with(tests, moved)


@pytest.mark.parametrize(
    ("options", "fails_for_the_baseline"),
    [
        ([], []),
        (["--gap", "0"], ["test_live_loop_is_within_the_gap"]),
        (["--equal"], ["test_live_loop_equals_the_best"]),
    ],
)
def test_tensile_style_judges_the_live_loop(run, results, files, folder, options, fails_for_the_baseline):
    run("golden", files["subtile"], "-o", folder, "--style", "tensile", *options)
    tests, ours = folder / "test_synth_subtile.py", results["subtile"].text()
    assert ours in tests.read_text()
    assert list(failures_with(tests)) == fails_for_the_baseline
    assert not failures_with(tests, live_text=ours)
    racy = re.sub(r"wait_gr\([^)]*\)", "wait_gr(A=59)", ours)
    assert "test_live_loop_is_safe" in failures_with(tests, live_text=racy)


def test_tensile_style_passes_a_tdm_config_and_refuses_three_buffers(run, files, folder):
    files["subtile"].write_text(synth.baseline("64x64x64", arch="gfx1250").text("json"))
    run("golden", files["subtile"], "-o", folder, "--style", "tensile", "--equal")
    assert not failures_with(folder / "test_synth_subtile.py")
    files["subtile"].write_text(synth.solve("32x32x64", lds_buffers=3, time_limit=QUICK).text("json"))
    assert "two LDS buffers" in run("golden", files["subtile"], "-o", folder, "--update").err
