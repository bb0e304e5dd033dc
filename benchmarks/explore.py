"""What pruning saves a search, and whether a sweep resumes, agrees with Dask and keeps its memory flat."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import synth

SEARCHES = [("128x128", "bf16"), ("256x256", "bf16"), ("320x320", "bf16"), ("128x256", "fp8"), ("128x128", "fp4")]
SEARCH_SECONDS = 0.5
SWEEP_SECONDS = 0.01


def timed_search(tile, **options):
    start = time.process_time()
    found = synth.search(tile, **options)
    return found, time.process_time() - start


def report_pruning(searches, seconds):
    # Loads the solver, which the first search would otherwise pay for.
    synth.solve("32x32x64", time_limit=SWEEP_SECONDS)
    for tile, dtype in searches:
        pruned, with_pruning = timed_search(tile, dtype=dtype, time_limit=seconds)
        full, without = timed_search(tile, dtype=dtype, time_limit=seconds, prune=False)
        skipped = sum(candidate.outcome == "pruned" for candidate in pruned.candidates)
        contenders = sum(candidate.cycles is not None for candidate in full.candidates)
        print(
            f"search {tile} {dtype}: {skipped} of {contenders} pruned ({skipped / contenders:.0%}), "
            f"{without / with_pruning:.1f} times as fast, same winner: {yes(pruned.schedule == full.schedule)}"
        )


def yes(holds):
    return "yes" if holds else "NO"


def write_kernels(path, count):
    """A sample of one population, so that a long sweep and a short one have kernels of the same sizes."""
    sizes = range(32, 225, 32)
    population = product(sizes, sizes, (64, 128), (0, 1, 2), ("bf16", "fp16"), (2, 3), ("gfx950", "gfx1250"))
    kernels = [
        {"tile": [m, n, depth], "pgr": pgr, "dtype": dtype, "lds_buffers": buffers, "arch": arch}
        for m, n, depth, pgr, dtype, buffers, arch in random.Random(0).sample(list(population), count)
    ]
    path.write_text(json.dumps(kernels))
    return path


def start_sweep(kernels, folder, *options):
    command = [sys.executable, "-m", "synth", "sweep", kernels, "--time-limit", str(SWEEP_SECONDS), "-o", folder]
    return subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL, process_group=0)


def sweep(kernels, folder, *options):
    """The tables, and the peak memory of the largest of the sweep's processes."""
    process = start_sweep(kernels, folder, *options)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{process.args} ended with {os.waitstatus_to_exitcode(status)}")
    return [(folder / name).read_bytes() for name in ("table.csv", "table.json")], usage.ru_maxrss


def stored(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("results/*.json")}


def report_resuming(kernels, count, folder, unbroken):
    with start_sweep(kernels, folder) as process:
        while len(stored(folder)) < count // 2 and process.poll() is None:
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    before = stored(folder)
    resumed, _ = sweep(kernels, folder)
    recomputed = len(before.items() - stored(folder).items())
    print(
        f"sweep of {count}, killed after {len(before)}: {recomputed} recomputed, same table: {yes(resumed == unbroken)}"
    )


def report_dask(kernels, count, folder, unbroken):
    try:
        from distributed import LocalCluster
    except ImportError:
        print("sweep on Dask: skipped, since the dask extra is not installed")
        return
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None, scheduler_kwargs=scheduler
    ) as cluster:
        tables, _ = sweep(kernels, folder, "--scheduler", cluster.scheduler_address)
    print(f"sweep of {count} on Dask: same table: {yes(tables == unbroken)}")


def report_sweeps(count, root):
    kernels = write_kernels(root / "kernels.json", count)
    unbroken, peak = sweep(kernels, root / "unbroken")
    report_resuming(kernels, count, root / "killed", unbroken)
    report_dask(kernels, count, root / "dask", unbroken)
    _, larger_peak = sweep(write_kernels(root / "more.json", 10 * count), root / "larger")
    print(f"sweep of {10 * count}: {larger_peak / peak:.2f} times the peak memory of {count}")


def main(quick: bool = False) -> None:
    report_pruning(SEARCHES[:1] if quick else SEARCHES, SWEEP_SECONDS if quick else SEARCH_SECONDS)
    with TemporaryDirectory() as root:
        report_sweeps(10 if quick else 200, Path(root))


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
