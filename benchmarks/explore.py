"""What pruning saves a search, whether a sweep resumes, agrees with Dask and keeps its memory flat, and what a
library-logic file costs to read.

`python -m benchmarks.explore --large` adds a sweep of 2,000 kernels.
"""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

import synth

SEARCHES = [("128x128", "bf16"), ("320x320", "bf16")]
SEARCH_SECONDS = 0.05
SWEEP_SECONDS = 0.001
SWEPT = 200
LOGIC_MEGABYTES = 8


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
    sizes = (32, 64, 96)
    options = {
        "tile": list(product(sizes, sizes, (64, 128))),
        "pgr": (0, 1, 2),
        "dtype": ("bf16", "fp16"),
        "lds_buffers": (2, 3),
        "arch": ("gfx950", "gfx1250"),
        "wave_group": ("2x2", "2x1", "1x2"),
        "lds_layout": (None, "pad:8"),
    }
    chosen = random.Random(0).sample(list(product(*options.values())), count)
    kernels = [dict(zip(options, values, strict=True)) for values in chosen]
    path.write_text(json.dumps(kernels))
    return path


def start(*arguments):
    return subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL, process_group=0)


def usage_of(process):
    """Its CPU seconds, and the peak memory of the largest of its processes."""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{process.args} ended with {os.waitstatus_to_exitcode(status)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def start_sweep(kernels, folder, *options):
    return start("-m", "synth", "sweep", kernels, "--time-limit", str(SWEEP_SECONDS), "-o", folder, *options)


def sweep(kernels, folder, *options):
    """The tables, and the peak memory."""
    _, peak = usage_of(start_sweep(kernels, folder, *options))
    return [(folder / name).read_bytes() for name in ("table.csv", "table.json")], peak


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


def report_sweeps(count, other_count, root):
    kernels = write_kernels(root / "kernels.json", count)
    began = time.monotonic()
    unbroken, peak = sweep(kernels, root / "unbroken")
    print(f"sweep of {count}: {time.monotonic() - began:.0f} s on the wall clock, and {peak // 1024} MB a process")
    statuses = Counter(row["status"] for row in json.loads(unbroken[1])["rows"])
    print(f"sweep of {count}: {', '.join(f'{number} {status}' for status, number in statuses.most_common())}")
    report_resuming(kernels, count, root / "killed", unbroken)
    report_dask(kernels, count, root / "dask", unbroken)
    _, other_peak = sweep(write_kernels(root / "other.json", other_count), root / "other")
    (fewer, low), (more, high) = sorted([(count, peak), (other_count, other_peak)])
    print(f"sweep of {more}: {high / low:.2f} times the peak memory of {fewer}")


def write_logic(path, megabytes):
    """Solutions of 7 KB, as hipBLASLt's are. Half of them have no direct loads, and are refused."""
    generator, solutions = random.Random(0), []
    for index in range(megabytes * 10**6 // 7000):
        solution = {f"DerivedParameter{number}": generator.choice([0, 8, False]) for number in range(250)}
        solution |= {"AssignedDerivedParameters": True, "SolutionIndex": index, "DirectToLds": index % 2}
        solution |= {"MatrixInstruction": [16, 16, 32, 1], "DepthU": 64, "PrefetchGlobalRead": 2}
        tiles = [generator.randint(1, 8) for _ in "AB"]
        solutions.append(solution | {"MIWaveTile": tiles, "MIWaveGroup": [2, 2]})
        solutions[-1] |= {"MacroTile0": 32 * tiles[0], "MacroTile1": 32 * tiles[1]}
    problem = {"DataType": 7, "TransposeA": True, "TransposeB": False}
    document = [{"MinimumRequiredVersion": "5.0.0"}, "gfx950", "gfx950", ["Device 0"], problem, solutions]
    path.write_text(yaml.dump(document, Dumper=yaml.CSafeDumper, default_flow_style=None))


def report_logic(megabytes, path):
    # In a process of its own, since a child inherits its parent's peak memory.
    usage_of(start("-c", f"from {__spec__.name} import *; write_logic(Path({str(path)!r}), {megabytes})"))
    ours = "import sys; from synth.inputs.kernels import each_kernel; list(each_kernel(sys.argv[1]))"
    theirs = "import sys, yaml; yaml.load(open(sys.argv[1]), yaml.CSafeLoader)"
    (seconds, peak), (their_seconds, their_peak) = (usage_of(start("-c", code, path)) for code in (ours, theirs))
    print(
        f"logic file of {path.stat().st_size / 1e6:.0f} MB, read into kernels: {seconds / their_seconds:.2f} times the "
        f"time and {peak / their_peak:.2f} times the peak memory ({peak // 1024} MB) of loading it with libyaml"
    )


def main(quick: bool = False, large: bool = False) -> None:
    count = SWEPT // 10 if quick else SWEPT
    with TemporaryDirectory() as root:
        report_logic(2 if quick else LOGIC_MEGABYTES, Path(root, "logic.yaml"))
        report_sweeps(count, 10 * count if large else count // 10, Path(root))
    report_pruning(SEARCHES[:1] if quick else SEARCHES, SEARCH_SECONDS)


if __name__ == "__main__":
    main(quick="--quick" in sys.argv, large="--large" in sys.argv)
