import csv
import errno
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

import synth
from synth.explore import jobs
from synth.explore.cluster import run_on_cluster
from synth.explore.gain import Basis
from synth.explore.heat_map import best_by_tile
from synth.explore.jobs import Failure, run_job
from synth.explore.plan import SweepPlan
from synth.explore.ranges import tiles_in
from synth.explore.sweep import run_sweep
from synth.explore.sweep_report import ranked, sweep_report
from synth.explore.table import Row
from synth.explore.workers import run_locally
from synth.families.choices import Configuration
from synth.inputs.kernels import read_kernel
from synth.inputs.options import KernelOptions
from synth.loop.limits import Limits
from synth.loop.machine import builtin_machine
from tests.inputs.test_solutions import SOLUTION, logic

TILES, COUNT = "32:96x32:96x64", 9
PLAN = SweepPlan(sources=[TILES], seconds=0.01)
PAIR = replace(PLAN, sources=["32x32,64x64"])


def in_process(pending):
    return ((job, run_job(job)) for job in pending)


def tables(folder):
    return [(folder / name).read_bytes() for name in ("table.csv", "table.json")]


def stored(folder):
    return sorted(folder.glob("results/*.json"))


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    run_sweep(PLAN, folder, in_process)
    return folder


@pytest.fixture
def no_picture(monkeypatch):
    monkeypatch.setattr("synth.explore.heat_map.heat_map", lambda _: b"")


def test_a_range_lists_its_tiles():
    assert list(tiles_in("64:128:64 X 32,96:128x64")) == [(m, n, 64) for m in (64, 128) for n in (32, 96, 128)]
    assert list(tiles_in("64:100x64")) == [(64, 64), (96, 64)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["256:64x64x64"], "holds no size"),
        (["64:256:0x64x64"], "holds no size"),
        (["64-256x64x64"], "64:256:32"),
        (["1:999999:1x1:999999:1x64"], "limit"),
        (["64:128x64"], "--search"),
        (["100x100x64"], "use 96 or 128"),
        (["64x64x64", "absent.json"], "cannot read"),
        (["--catalogue", "--dtype", "int8"], "no kernel"),
        (["7168x2048"], "problem's size"),
        ([], "nothing to sweep"),
    ],
)
def test_bad_input_is_refused_before_any_work(run, tmp_path, arguments, cause):
    ran = run("sweep", *arguments, "-o", tmp_path / "out")
    assert ran.status == 2
    assert cause in ran.err
    assert not (tmp_path / "out").exists()


def test_the_table_tells_of_the_stored_results(unbroken):
    rows = json.loads((unbroken / "table.json").read_text())["rows"]
    assert [(row["macro_tile_0"], row["macro_tile_1"], row["depth_u"]) for row in rows] == list(tiles_in(TILES))
    assert [synth.check(unbroken / row["file"]).record()["cycles"] for row in rows] == [row["cycles"] for row in rows]
    assert (unbroken / "heatmap.png").read_bytes().startswith(b"\x89PNG")


def test_the_heat_map_shows_each_tiles_best(unbroken, no_picture):
    row = run_sweep(PLAN, unbroken, in_process).rows[0]
    failed = row._replace(configuration=row.configuration._replace(macro_tile_0=64), efficiency=None)
    rows = [row._replace(efficiency=0.5), row._replace(efficiency=0.25), failed]
    assert best_by_tile(rows) == {"bf16 on gfx950": {(32, 32): 50, (64, 32): None}}


def test_the_key_covers_all_that_a_result_depends_on():
    machine = builtin_machine("gfx950")
    one = replace(PLAN, sources=["64x64x64"])
    plans = [
        one,
        replace(one, sources=["64x64x128"]),
        replace(one, seconds=1),
        replace(one, limits=Limits(max_barriers=2)),
        replace(one, options=KernelOptions(pgr=1)),
        replace(one, options=KernelOptions(machine=machine.model_copy(update={"read_to_wait_mfmas": 3}))),
        replace(one, search=True),
        replace(one, search=True, beyond_tensile=True),
        replace(one, search=True, options=KernelOptions(pgr=1)),
    ]
    first, *others = (next(plan.entries()) for plan in plans)
    upgraded = replace(first, software="synth 9 with OR-Tools 99")
    assert len({job.key for job in (first, upgraded, *others)}) == len(plans) + 1
    assert next(replace(one, options=KernelOptions(dtype="BF16", machine=machine)).entries()).key == first.key
    assert "install synth 9" in run_job(upgraded).message


def test_options_choose_from_the_catalogue():
    def chosen(**options):
        plan = SweepPlan(catalogue=True, options=KernelOptions(**options), seconds=1)
        return {(job.question.configuration.family, job.question.configuration.dtype) for job in plan.entries()}

    assert chosen(dtype="fp8") == {("subtile", "fp8"), ("cms", "fp8")}
    assert {family for family, _ in chosen(family="cms")} == {"cms"}


def test_a_search_sweep_stores_the_winner_and_its_rivals(tmp_path, no_picture):
    plan = replace(PLAN, sources=["32x32"], search=True, options=KernelOptions(pgr=2, family="subtile"))
    (row,) = run_sweep(plan, tmp_path, in_process).rows
    winner = json.loads((tmp_path / row.file).read_text())["candidates"][0]
    assert (row.configuration.depth_u, row.cycles_per_k) == (winner["depth_u"], winner["cycles_per_k"])


@pytest.mark.parametrize("damage", [lambda text: text[:99], lambda text: text.replace('"cycles": ', '"cycles": 1')])
def test_a_second_run_recomputes_only_a_damaged_file(tmp_path, no_picture, damage):
    run_sweep(PAIR, tmp_path, in_process)
    before, (damaged, whole) = tables(tmp_path), stored(tmp_path)
    damaged.write_text(damage(damaged.read_text()))
    inode = whole.stat().st_ino
    assert run_sweep(PAIR, tmp_path, in_process).reused == 1
    assert (tables(tmp_path), whole.stat().st_ino) == (before, inode)


def test_a_result_that_was_cut_short_is_not_stored(tmp_path, no_picture):
    def cut_short(pending):
        return ((job, run_job(job) | {"reproducible": False}) for job in pending)

    assert [row.reproducible for row in run_sweep(PAIR, tmp_path, cut_short).rows] == [False, False]
    assert not stored(tmp_path)


def test_a_bad_kernel_and_a_crash_get_rows_that_stay_text(tmp_path, no_picture, monkeypatch):
    def answer(self, seconds, solve=jobs.Solve.answer):
        return 1 / 0 if self.name.startswith("64x64") else solve(self, seconds)

    monkeypatch.setattr(jobs.Solve, "answer", answer)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=1+1.txt").write_text("100x100x64\n64x64x64\n32x32x64\n32x32x64\n")
    run_sweep(replace(PLAN, sources=["=1+1.txt"]), tmp_path, in_process)
    bad, crashed, good = csv.DictReader((tmp_path / "table.csv").read_text().splitlines())
    assert (bad["status"], bad["name"], bad["place"]) == ("refused", "MT100x100x64", "'=1+1.txt: line 1")
    assert bad["note"].startswith("'=1+1.txt: line 1")
    assert (crashed["status"], "ZeroDivisionError" in crashed["note"]) == ("failed", True)
    assert stored(tmp_path) == [tmp_path / good["file"]]


def test_a_full_disk_keeps_what_was_stored(tmp_path, no_picture, monkeypatch):
    def sync(_):
        if stored(tmp_path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", sync)
        with pytest.raises(synth.InputError, match="No space left"):
            run_sweep(PAIR, tmp_path, in_process)
    assert len(list((tmp_path / "results").iterdir())) == 1
    assert run_sweep(PAIR, tmp_path, in_process).reused == 1


@pytest.mark.slow
def test_a_killed_workers_job_is_done_again(tmp_path, unbroken, no_picture):
    others, drawn = set(multiprocessing.active_children()), []

    def with_a_kill(pending):
        for job in pending:
            drawn.append(job)
            assert len(drawn) <= len(stored(tmp_path)) + 1, "a job was drawn before a worker was free"
            if len(drawn) == 3:
                (worker,) = set(multiprocessing.active_children()) - others
                worker.kill()
            yield job

    run_sweep(PLAN, tmp_path, lambda pending: run_locally(with_a_kill(pending), 1))
    assert tables(tmp_path) == tables(unbroken)
    assert set(multiprocessing.active_children()) <= others


@pytest.mark.slow
def test_a_job_that_always_kills_its_worker_fails_alone(monkeypatch):
    class Fatal:
        def __reduce__(self):
            return os._exit, (1,)

    monkeypatch.setattr("synth.explore.workers.ATTEMPTS", 2)
    (_, fatal), (_, good) = run_locally(iter([Fatal(), next(PLAN.entries())]), 1)
    assert fatal == Failure("its worker was killed 2 times", is_bad_input=False)
    assert good["schedule"]


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 3), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_sweep_resumes_to_the_same_table(tmp_path, unbroken, no_picture, stop, status):
    command = [sys.executable, "-m", "synth", "sweep", TILES, "--time-limit", "0.01", "-j", "1", "-o", tmp_path]
    # As in a terminal: the signal reaches the workers too, and is not ignored as it is in a background job.
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as sweep:
        while not stored(tmp_path) and sweep.poll() is None:
            time.sleep(0.005)
        os.killpg(sweep.pid, stop)
        assert b"Traceback" not in sweep.stderr.read()
    finished = len(stored(tmp_path))
    assert (sweep.returncode, 0 < finished < COUNT) == (status, True)
    assert run_sweep(PLAN, tmp_path, in_process).reused == finished
    assert tables(tmp_path) == tables(unbroken)


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=1,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as started:
        yield started


@pytest.mark.slow
def test_dask_gives_the_same_table(run, tmp_path, unbroken, no_picture, cluster):
    ran = run("sweep", TILES, "--time-limit", 0.01, "--scheduler", cluster.scheduler_address, "-o", tmp_path)
    assert (ran.status, ran.out) == (0, "")
    assert tables(tmp_path) == tables(unbroken)

    pending = PLAN.entries()
    answers = run_on_cluster(pending, cluster.scheduler_address)
    next(answers)
    assert len(list(pending)) == COUNT - 2, "only two jobs for each thread are out at a time"
    answers.close()


def test_a_sweep_of_one_kernel_reports_it_and_labels_its_table(run, tmp_path, no_picture):
    ran = run("sweep", "64x64x64", "--time-limit", 0.01, "-j", 1, "-o", tmp_path)
    assert "\n1 kernel: 1 " in "\n" + ran.err
    [row] = csv.DictReader((tmp_path / "table.csv").read_text().splitlines())
    assert (row["name"][-4:], row["partition_sizes"], row["format_version"]) == ("p1x1", "2x2", "1")


def test_gains_are_ranked_by_the_time_that_they_save():
    def row(name, gain, microseconds=None):
        return Row(name, None, "feasible", microseconds=microseconds, gain=gain, gain_basis=Basis.BASELINE)

    rows = [row("rare", 0.5, 10), row("untimed", 0.9), row("hot", 0.1, 990), row("tight", 0.0), row("less", 0.2)]
    assert [one.name for one in ranked(rows)] == ["hot", "rare", "untimed", "less"]
    assert "10.0% of its loop: 99.0 of 990.0 us, 9.9% of all GEMM time" in list(sweep_report(rows))[1]
    assert list(sweep_report(rows[3:4])) == ["no gain found: 1 kernel"]


def test_every_count_is_of_the_inputs_kernels_and_a_refused_one_keeps_its_tile(run, tmp_path, no_picture):
    file, refused = tmp_path / "logic.yaml", SOLUTION | {"DirectToLds": 0, "MacroTile0": 128, "MacroTile1": 64}
    file.write_text(logic(*(SOLUTION | {"StreamK": mode} for mode in range(3)), refused, refused))
    for earlier in ("", " (3 from earlier runs)"):
        said = run("sweep", file, "--time-limit", 0.01, "-j", 1, "-o", tmp_path).err
        assert f"5 kernels{earlier}: 3 " in said and ", 2 refused; those with one loop share a row" in said
    rows = json.loads((tmp_path / "table.json").read_text())["rows"]
    assert [(row["kernels"], row["macro_tile_0"], row["depth_u"]) for row in rows] == [(n, 128, 64) for n in (3, 1, 1)]
    with pytest.raises(synth.InputError, match="solution 3: DirectToLds is 0"):
        read_kernel(f"{file}::{rows[1]['name']}")
    with pytest.raises(synth.InputError, match=r"5 kernels \(3 of them modelled\)"):
        read_kernel(file)
    assert list(best_by_tile(run_sweep(replace(PLAN, sources=[str(file)]), tmp_path, in_process).rows)) == [
        "bf16 on gfx950"
    ]


def test_the_summary_says_where_times_are_missing():
    row = Row("x", Configuration(64, 64, arch="gfx950"), "feasible", place="log: line 1", gain=0.1)
    assert "no times were found, so the ranking is unweighted" in list(sweep_report([row, row]))[-1]
    assert "no time was found for 1 kernel" in list(sweep_report([row, row._replace(microseconds=1)]))[-1]
    assert "no time" not in "".join(sweep_report([row._replace(place="")] * 2))


def test_a_profile_gives_each_loop_its_time_and_counts_the_refusals_by_cause(tmp_path, no_picture):
    name = "Cijk_Alik_Bljk_BBS_BH_MT{}_MI16x16x1_{}_ISA950_MIWT2_2_PGR2_WS64_WG32_8_1".format
    times = {
        name("64x64x64", "SN_USI1"): 100,
        name("64x64x64", "SN_SK3_USI1"): 200,
        name("64x64x64", "CMS_SN"): 100,
        name("64x64x64", "SN_DTLA0"): 100,
        name("64x64x64", "SN_DTLB0"): 300,
        name("64x64x128", "SN"): 200,
        "softmax": 5000,
    }
    profile = tmp_path / "profile.csv"
    profile.write_text("Name,TotalDurationNs\n" + "".join(f"{key},{1000 * us}\n" for key, us in times.items()))
    rows = run_sweep(replace(PLAN, sources=[str(profile)]), tmp_path, in_process).rows
    subtile, tuned, *_ = rows
    assert (subtile.microseconds, subtile.gain_basis, tuned.gain_basis) == (300, Basis.BASELINE, Basis.HAND_WRITTEN)
    assert subtile.gain == pytest.approx(1 - subtile.cycles / subtile.baseline_cycles, abs=1e-3)
    report = list(sweep_report(rows))
    causes = report[report.index("refused, by cause:") + 1 :: 2]
    assert causes == ["  DirectToLds: 2 kernels, 40.0% of all GEMM time", "  K steps: 1 kernel, 20.0% of all GEMM time"]
    assert "line 6: DirectToLdsB is 0" in "".join(report), "the example is the one that takes longest"
