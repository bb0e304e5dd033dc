"""Cycles and solve time against an earlier commit, which git must have. Both are measured in this run."""

import io
import json
import os
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import synth
from benchmarks.runs import runs, sample, saving
from synth.families.cms import catalogue as cms
from synth.families.subtile import catalogue as subtile

RELEASE = "3d8d624"
SOLVE = """
import importlib, json, sys, time, synth
kernel = importlib.import_module(f"synth.{sys.argv[1]}.catalogue").known_kernels()[sys.argv[2]]
synth.solve("32x32x64", time_limit=1e-3)
began = time.process_time()
print(json.dumps([synth.solve(kernel).record(), time.process_time() - began]))
"""


def solved_by_release(folder, family, name):
    command = [sys.executable, "-c", SOLVE, family, name]
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": folder}, capture_output=True, check=True)
    return json.loads(done.stdout)


def compare(folder, family, kernels):
    ours = runs(kernels.values())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        theirs = list(pool.map(partial(solved_by_release, folder, family), kernels))
    now, then = median(run.seconds for run in ours), median(seconds for _, seconds in theirs)
    print(f"{family}: a median of {now:.2f} CPU-seconds against {then:.2f}, a ratio of {now / then:.2f}")
    cycles = {
        name: (run.result.cycles, old["cycles"]) for name, run, (old, _) in zip(kernels, ours, theirs, strict=True)
    }
    records = {name: old for name, (old, _) in zip(kernels, theirs, strict=True)}
    slower = [
        f"{name} ({float(new):g} against {old:g}{'' if synth.check(records[name]).valid else ', which is unsafe'})"
        for name, (new, old) in cycles.items()
        if new > old
    ]
    print(f"  cycles saved, geometric mean: {saving(cycles.values()):.1%}")
    print(
        f"  of {len(cycles)}, {sum(new < old for new, old in cycles.values())} take fewer cycles and {len(slower)} more"
    )
    print(*(f"    {line}" for line in slower), sep="\n")


def main(quick):
    archive = subprocess.run(["git", "archive", RELEASE, "synth", "models"], capture_output=True, check=False)
    if archive.returncode:
        print(f"skipped, since git does not have {RELEASE}")
        return
    with TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        Path(folder, "models").rename(Path(folder, "synth", "models"))
        for family, catalogue in (("subtile", subtile), ("cms", cms)):
            compare(folder, family, dict(sample(catalogue.known_kernels().items(), quick)))
