"""Golden schedules, written by `synth golden`. Change them with `synth golden RESULT... -o DIR --update`.

After upgrading synth, run `synth golden -o DIR --refresh`.
Each golden holds its own machine, so its cycles stay the same when synth's shipped machines are recalibrated.
"""

import difflib
import json
from pathlib import Path

import pytest

import synth

DATA = Path(__file__).parent / "data"
NAMES = [
    "128x128x256_fp4_wg2x2_pgr1_p1x1-9e8389",
    "128x128x256_mxfp8_multidu_wg2x2_pgr1_p1x1-06bbbc",
    "128x128x32_tf32_TN-72940c",
    "128x128x64_bf16_wg2x2_pgr0_p1x1-e3c367",
    "256x256x128_8bit_TN-e18080",
    "256x256x64_16bit_TN-f2ffcc",
    "256x256x64_bf16_tdm_wg2x2_pgr2_p1x1-62c465",
    "256x256x64_bf16_wg2x2_pgr2_p1x1-38dde8",
    "256x96x64_16bit_NT-60a17a",
    "320x320x64_bf16_wg2x2_pgr2_p1x5-540622",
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


def test_solving_again_is_no_slower(name):
    golden = load(name)
    stored = synth.Result.from_record(golden)
    seconds = golden["time_limit"] or 30.0
    again = synth.solve(stored.kernel, machine=stored.machine, time_limit=seconds, **golden["problem"]["limits"])
    if again.cycles is not None and again.cycles <= stored.cycles:
        return
    if not again.reproducible:
        pytest.skip("the wall clock cut the search short")
    found = f"{float(again.cycles):g} cycles" if again.cycles else f"no schedule ({again.status})"
    pytest.fail(f"solving {name} for {seconds} s gives {found}, and the golden takes {golden['cycles']}", pytrace=False)
