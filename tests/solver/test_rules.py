"""Each rule is needed: without it, the form gives a schedule that the checker rejects."""

from copy import copy
from dataclasses import replace

import pytest

import synth
from synth.families import judge
from synth.families.cms.form import GapForm
from synth.families.subtile.form import SlotForm
from synth.loop.graph import Rule
from synth.loop.guards import made_safe
from synth.loop.instruction import Unit
from synth.loop.plan import Plan
from tests.solver.samples import GFX950, machine_with, problem_of

CMS = {"family": "cms"}
TF32 = CMS | {"dtype": "tf32"}


# The order that the search fixes for another reason already implies these rules, so it has to go with them.
IMPLIED_BY = {Rule.POINTER: (Rule.SCC, Rule.STREAM_ORDER), Rule.M0: (Rule.SCC,)}


def without(form, rule):
    implying = IMPLIED_BY.get(rule, ())
    edges = [e for e in form.loop.edges if e.rule is not rule and (e.required or e.rule not in implying)]
    loop = replace(form.loop, edges=tuple(edges))
    if isinstance(form, GapForm):
        return GapForm(form.kernel, form.machine, loop, form.arrangement)
    built = copy(form.built)
    built.loop = loop
    return SlotForm(form.kernel, form.machine, built, {}, form.machine.registers.vgprs)


def strained(form, edges):
    """Per edge, the stations with its source late and all else early, and with its target early and all else late."""
    # A paths body's first station has no fence before it, so a load that overwrites the last reads cannot go there.
    overwrites = isinstance(form, SlotForm) and form.geometry.pgr == form.geometry.buffers
    loads = form.accesses[Unit.LOAD] if overwrites else ()
    windows = form.tightened([(first + (atom in loads), last) for atom, (first, last) in enumerate(form.windows)])
    for edge in edges:
        for atom, end in ((edge.source, 1), (edge.target, 0)):
            fixed = [*windows[:atom], (windows[atom][end],) * 2, *windows[atom + 1 :]]
            yield tuple(window[1 - end] for window in form.tightened(fixed))


def faults(form, edges):
    """The kinds of violation in each schedule that the form makes of those stations."""
    for stations in dict.fromkeys(strained(form, edges)):
        plan = made_safe(form, Plan(stations, styles=(0,) * form.station_count))
        if plan and form.body(plan):
            verdict = judge(list(form.schedules(plan))[-1], GFX950, timed=False)
            yield [violation.kind for violation in verdict.violations]


CASES = [
    (Rule.LOAD_AFTER_READ, "32x32x64", CMS, "gr-not-too-early"),
    (Rule.LOAD_AFTER_READ, "32x32x64", {}, "load-too-early"),
    (Rule.READ_AFTER_LOAD, "32x32x64", CMS, "gr-finish-before-lr"),
    (Rule.READ_AFTER_LOAD, "32x32x64", {"pgr": 0}, "load-not-landed"),
    (Rule.THIRD_BUFFER, "64x32x64", CMS | {"lds_buffers": 3}, "gr-not-too-early"),
    (Rule.THIRD_BUFFER, "32x32x64", {"lds_buffers": 3}, "load-too-early"),
    (Rule.OPERAND, "32x32x64", CMS, "local-read"),
    (Rule.OPERAND, "32x32x64", {"pgr": 0}, "read-before-use"),
    (Rule.POINTER, "32x32x64", CMS, "gr-not-too-early"),
    (Rule.POINTER, "64x32x64", {"pgr": 1}, "wrong-buffer"),
    (Rule.PACK, "32x32x64", TF32, "pack"),
    (Rule.REGISTER_REUSE, "32x32x64", CMS, "register-overwrite"),
    (Rule.BUFFER_SWAP, "32x32x64", CMS, "read-swap"),
    (Rule.BUFFER_SWAP, "32x32x64", {"pgr": 1}, "wrong-buffer"),
    (Rule.M0, "32x32x64", CMS, "m0"),
    (Rule.SCC, "32x32x64", CMS, "scc"),
    (Rule.STREAM_ORDER, "32x32x64", CMS, "ascending-order"),
]


def test_every_rule_has_a_case():
    assert {case[0] for case in CASES} == set(Rule)


@pytest.mark.parametrize(("rule", "tile", "options", "kind"), CASES, ids=lambda value: getattr(value, "name", None))
def test_dropping_a_rule_yields_a_rejected_schedule(rule, tile, options, kind):
    problem = problem_of(tile, **options)
    form = next(problem.gap_forms()) if options.get("family") else problem.slot_form()
    edges = [edge for edge in form.loop.edges if edge.rule is rule][:12]
    kept = list(faults(form, edges))
    assert kept and not any(kept)
    assert any(kind in kinds for kinds in faults(without(form, rule), edges))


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
