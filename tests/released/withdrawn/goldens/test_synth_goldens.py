"""Golden schedules, written by `synth golden`. Change them with `synth golden RESULT... -o DIR --update`.

Each golden holds its own machine, so its cycles stay the same when synth's shipped machines are recalibrated.
"""

import difflib
import json
from pathlib import Path

import pytest

import synth

DATA = Path(__file__).parent / "data"
NAMES = [
    "64x64x256_8bit_NT-86634e",
    "64x64x256_8bit_TN-26e1fe",
]

pytestmark = pytest.mark.parametrize("name", NAMES)


def load(name):
    return json.loads((DATA / f"{name}.json").read_text(encoding="utf-8"))


def verdict_on(name):
    result = synth.Result.from_record(load(name))
    return synth.check(result, machine=result.machine)


def without_comments(text):
    return [line for line in text.splitlines() if not line.lstrip().startswith("#")]


def test_schedule_is_safe(name):
    verdict = verdict_on(name)
    faults = [f"{found.kind}: {found.message}" for found in verdict.violations] + list(verdict.race_warnings)
    if faults:
        pytest.fail("\n".join([f"{name} is not safe:", *faults]), pytrace=False)


def test_cycles_are_the_same(name):
    now, stored = verdict_on(name).record()["cycles"], load(name)["cycles"]
    if now != stored:
        pytest.fail(f"{name} takes {now} cycles, and the golden says {stored}", pytrace=False)


def test_text_is_the_same(name):
    stored = without_comments((DATA / f"{name}.txt").read_text(encoding="utf-8"))
    printed = without_comments(synth.Result.from_record(load(name)).text())
    if printed != stored:
        lines = difflib.unified_diff(stored, printed, f"{name}.txt", f"printed from {name}.json", lineterm="")
        pytest.fail("\n".join(lines), pytrace=False)
