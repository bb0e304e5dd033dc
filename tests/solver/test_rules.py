"""The Loop's rules are needed: without the edges of one, CP-SAT finds a schedule that the checker rejects."""

from copy import copy
from dataclasses import replace

import pytest

import synth
from synth.families import judge
from synth.loop.graph import Rule
from synth.loop.limits import Limits
from synth.solver.budget import Budget
from synth.solver.model import Model
from synth.solver.neighbourhoods import Neighbourhood
from tests.solver.samples import GFX950, machine_with, problem_of

CMS = {"family": "cms"}


def without(form, rule):
    """Edges that only narrow the search go too, unless they say what the form can spell."""
    graph = form.loop.graph.copy()
    graph.remove_edges_from(
        (source, target, key)
        for source, target, key, edge in form.loop.graph.edges(keys=True, data="edge")
        if edge.rule is rule or (edge.rule is Rule.SCC and not edge.required)
    )
    loose = copy(form)
    loose.loop = replace(form.loop, graph=graph, exclusions=[e for e in form.loop.exclusions if e.rule is not rule])
    for cached in ("guarded_edges", "spaced_edges", "spacings", "room"):
        loose.__dict__.pop(cached, None)
    return loose


def faults(form, pairs):
    """Per pair of atoms, what the checker finds once CP-SAT has put the first late and the second early."""
    for late, early in pairs:
        model = Model(form, Neighbourhood(form.windows, range(form.station_count)), Limits())
        stations = model.variables.stations
        found, _ = model.solutions(stations[early].value - stations[late].value, Budget(600), 600)
        for schedule in list(form.schedules(found[-1].plan))[-1:]:
            yield [violation.kind for violation in judge(schedule, GFX950, timed=False).violations]


CASES = [
    (Rule.LOAD_AFTER_READ, "32x32x64", CMS, "gr-not-too-early"),
    (Rule.LOAD_AFTER_READ, "32x32x64", {}, "load-too-early"),
    (Rule.READ_AFTER_LOAD, "32x32x64", CMS, "gr-finish-before-lr"),
    (Rule.READ_AFTER_LOAD, "32x32x64", {"pgr": 0}, "load-not-landed"),
    (Rule.OPERAND, "32x32x64", CMS, "local-read"),
    (Rule.OPERAND, "32x32x64", {"pgr": 0}, "read-before-use"),
    (Rule.POINTER, "32x32x64", CMS, "gr-not-too-early"),
    (Rule.PACK, "32x32x64", CMS | {"dtype": "tf32"}, "pack"),
    (Rule.REGISTER_REUSE, "32x32x64", CMS, "register-overwrite"),
    (Rule.BUFFER_SWAP, "32x32x64", CMS, "read-swap"),
    (Rule.BUFFER_SWAP, "32x32x64", {"pgr": 1}, "wrong-buffer"),
    (Rule.STREAM_ORDER, "64x64x64", CMS, "ascending-order"),
]


@pytest.mark.parametrize(("rule", "tile", "options", "kind"), CASES, ids=lambda value: getattr(value, "name", None))
def test_dropping_a_rule_yields_a_rejected_schedule(rule, tile, options, kind):
    form = next(problem_of(tile, **options).open_forms())
    pairs = [edge[:2] for edge in form.loop.edges if edge.rule is rule and set(edge[:2]) & set(form.movable)]
    pairs = pairs[:: -(-len(pairs) // 8)]
    kept = list(faults(form, pairs))
    assert kept and not any(kept)
    assert any(kind in kinds for kinds in faults(without(form, rule), pairs))


def test_counts_fit_the_counter():
    narrow = machine_with("loads", max_count=1)
    unaware = synth.solve("64x64x64", time_limit=0.1, **CMS)
    assert "counter-width" in [violation.kind for violation in synth.check(unaware, machine=narrow).violations]
    assert synth.check(synth.solve("64x64x64", time_limit=0.1, machine=narrow, **CMS), machine=narrow).valid


def test_registers_stay_within_the_budget():
    small = machine_with("registers", vgprs=66)
    unaware = synth.solve("128x128x64", time_limit=0.1)
    assert "VGPRs" in " ".join(synth.check(unaware, machine=small).warnings)
    aware = synth.solve("128x128x64", time_limit=0.1, machine=small)
    assert "VGPRs" not in " ".join(synth.check(aware, machine=small).warnings)


def test_buffers_stay_within_lds():
    small = machine_with("lds", bytes=16_383)
    assert "bytes of LDS" in " ".join(synth.check(synth.solve("32x32x64", time_limit=0.1), machine=small).warnings)
    assert "lds-size" in synth.solve("32x32x64", time_limit=0.1, machine=small).conflict
