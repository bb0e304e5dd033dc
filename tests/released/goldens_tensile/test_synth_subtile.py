"""TensileLite's Subtile loops, held against the best that synth found. Written by `synth golden`.

Each kernel's config, and the machine whose model gives the cycles, are in data/, beside this file.
"""

import json
from pathlib import Path

import pytest
from Tensile.Components.Subtile import LogicalScheduler as subtile

import synth

DATA = Path(__file__).parent / "data"
BEST = {
    "64x128x64_bf16_wg2x2_pgr2_p1x1-8edf08": """\
MAINLOOP (dependency paths):
  Partition 0:
    subIterK=0:
      MFMA: [ 0] MFMAs (MT n, subIterK 0  ) A : [0-1] , B : [0-3] <- [5]
      preMFMA path 0:
        [ 5] wait_lr    wait_lr
      path 0:
        [ 1] lr         LR A  (MT n, subIterK [1]) [0-1]
        [ 2] lr         LR B  (MT n, subIterK [1]) [0-3]
        [ 6] wait_lr    wait_lr
        [ 7] sync       sync
        [ 8] gr_inc     gr_inc(A)
        [ 3] gr         GR A (MT n+2, subIterK [0,1]) ids [0-1]
        [ 9] gr_inc     gr_inc(B)
        [ 4] gr         GR B (MT n+2, subIterK [0,1]) ids [0-3]
    subIterK=1:
      MFMA: [ 0] MFMAs (MT n, subIterK 1  ) A : [0-1] , B : [0-3] <- [5]
      preMFMA path 0:
        [ 3] wait_lr    wait_lr
        [ 4] wait_gr    wait_gr(A=2,B=4)
        [ 5] sync       sync
      path 0:
        [ 6] lr_inc     lr_inc(A)
        [ 1] lr         LR A  (MT n+1, subIterK [0]) [0-1]
        [ 7] lr_inc     lr_inc(B)
        [ 2] lr         LR B  (MT n+1, subIterK [0]) [0-3]
""",
}
# These are passed only where they differ, since not every release of TensileLite takes them.
DEFAULTS = {"grPlacement": "SPREAD", "pgl": 0}

pytestmark = pytest.mark.parametrize("name", BEST)


def load(name):
    return json.loads((DATA / f"{name}.json").read_text(encoding="utf-8"))


def live_text(name):
    arguments = {}
    for key, value in load(name)["schedule"]["config"].items():
        if isinstance(value, dict):
            arguments[key] = subtile.ReadGranularity(**value)
        elif value not in (None, DEFAULTS.get(key)):
            arguments[key] = subtile.GRPlacementStrategy[value] if key == "grPlacement" else value
    scheduler = subtile.LogicalScheduler(subtile.SchedulerConfig(**arguments))
    scheduler.build()
    return scheduler.print_emit_dep_order()


def verdict_on(name, text):
    stored = synth.Result.from_record(load(name))
    return synth.check(text, stored.kernel, machine=stored.machine)


def test_live_loop_is_safe(name):
    faults = [f"{found.kind}: {found.message}" for found in verdict_on(name, live_text(name)).violations]
    assert not faults, "\n".join(faults)


# By how many percent the live loop may be slower than the best.
GAPS = {
    "64x128x64_bf16_wg2x2_pgr2_p1x1-8edf08": 20,
}


def test_live_loop_is_within_the_gap(name):
    live, best = verdict_on(name, live_text(name)).cycles, verdict_on(name, BEST[name]).cycles
    assert live is not None, "the live loop cannot be timed, since it does not match its config"
    gap = float(100 * (live / best - 1))
    assert gap <= GAPS[name], f"the live loop's {float(live):g} cycles are {gap:.1f}% above the best, {float(best):g}"
