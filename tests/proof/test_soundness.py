"""No proof rules out a schedule that the checker accepts."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from random import Random

import pytest

import synth
from synth.checker.clock import timeline
from synth.families import bodies, family_of, judge, problem_of, schedule_from_record
from synth.families.cms.schedule import CmsSchedule
from synth.loop.instruction import MEMORY_UNITS, Kind, Unit
from synth.loop.limits import Limits
from synth.proof import smt
from synth.proof.arithmetic import lower_bound, refutation, strongest_arguments
from synth.proof.delays import Delays
from synth.proof.premises import CAPACITIES, Premise, binding
from synth.solver.budget import Budget
from synth.solver.conflicts import can_all_hold
from synth.solving.requests import machine_for
from synth.solving.solve import solve_problem
from tests.proof.mutation import walk
from tests.proof.samples import CMS, GFX950, cms_kernel, posed
from tests.reference import SHARED, needs_reference, records

# Small enough for both solvers to decide every question.
SMALL = {
    "cms": ("64x64x64", CMS),
    "cms, three buffers": ("64x64x64", CMS | {"lds_buffers": 3}),
    "subtile": ("32x32x64", {}),
    "subtile, PGR 0": ("32x32x64", {"pgr": 0}),
    "subtile, PGR 1": ("32x32x64", {"pgr": 1}),
}
LARGER = {
    "packs": (cms_kernel("64x96x64", layout="NT", LDSTrInst=False, UsePLRPack=False), {}),
    "early packs": (cms_kernel("64x64x64", layout="NN", LDSTrInst=False, UsePLRPack=True), {}),
    "tf32": (cms_kernel("64x64x64", "tf32", UsePLRPack=True), {}),
    "sub-iterations": ("128x128x128", CMS | {"dtype": "fp8"}),
    "no prefetch": ("64x32x128", {"pgr": 0}),
    "partitions": ("64x128x64", {"partition": "2x2"}),
    "scales": ("64x64x256", {"dtype": "fp4", "pgr": 1}),
    "slices": ("64x64x256", {"dtype": "mxfp8", "pgr": 1, "data_depth": 128}),
    "tensor loads": ("64x64x64", {"arch": "gfx1250"}),
}
ODD_FIGURES = {
    "lds.latency": (0, 130),
    "lds.queue": (1, 4),
    "loads.latency": (10, 600),
    "loads.service": (8, 96),
    "loads.queue": (1, 6),
    "issue.barrier": (1, 40),
    "issue.branch": (4, 24),
    "issue.load_after_barrier": (0, 12),
}


@cache
def start_of(name):
    kernel, options = (SMALL | LARGER)[name]
    problem = posed(kernel, **options)
    baseline = family_of(problem.kernel).baseline(problem.kernel)
    is_legal = baseline and judge(baseline, problem.machine).valid
    return baseline if is_legal else solve_problem(problem, 0.01).schedule, problem.machine


def mutants(name, seed, steps):
    """Legal schedules, each with a machine to time it on."""
    (start, machine), rng = start_of(name), Random(seed)
    found = list(walk(start, machine, rng, steps))
    assert len(found) >= steps // 12, "the walk is stuck"
    odd = machine.with_figures({figure: rng.choice(values) for figure, values in ODD_FIGURES.items()})
    return [(schedule, rng.choice((machine, odd))) for schedule in found]


def pins_met_by(schedule):
    """Every CMS entry pinned to its own slot, or each Subtile stream to the slots that it spans."""
    if isinstance(schedule, CmsSchedule):
        streams = {key: own for key, own in schedule.slots(0).items() if key not in ("SYNC", "SNOP")}
        return {f"{key}[{index}]": (slot, slot) for key, own in streams.items() for index, slot in enumerate(own)}
    slots = defaultdict(list)
    for index, slot in enumerate(schedule.main):
        for node in (node for node in slot.nodes() if node.tensor):
            name = f"{node.kind}({node.tensor})" if node.kind.endswith("inc") else f"{node.kind} {node.tensor}"
            slots[name].append(index)
    return {name: (min(used), max(used)) for name, used in slots.items()}


def tightest_problem(schedule, machine):
    """The problem whose limits and pins this schedule just meets."""
    barriers = sum(instruction.cost.unit is Unit.BARRIER for instruction in bodies(schedule, machine)[0])
    limits = Limits(
        max_cycles=float(judge(schedule, machine).cycles), max_barriers=barriers, pins=pins_met_by(schedule)
    )
    return problem_of(schedule.kernel, machine, limits)


def event_times(facts, entries, period):
    """When the clock has each event of a Loop, from the top of the event's own iteration."""

    def keyed(instructions):
        seen = Counter()
        for instruction in instructions:
            key = instruction.stream, instruction.kind, re.sub(r" of n(\+\d)?$", "", instruction.text)
            if instruction.place.startswith(f"{instruction.stream}[") and not is_paths:
                key = instruction.place
            seen[key] += 1
            yield key, seen[key]

    is_paths = any(atom.max_lead for atom in facts.loop.atoms)
    timed = dict(zip(keyed(entry.instruction for entry in entries), entries, strict=True))
    times = {}
    for atom, key in enumerate(keyed(atom.instruction for atom in facts.loop.atoms)):
        instruction = facts.loop.atoms[atom].instruction
        # The text does not say which iteration an inc or an m0 write serves.
        if is_paths and instruction.kind not in (Kind.MFMA, Kind.LR, Kind.GR, Kind.BRANCH):
            continue
        entry, lead = timed[key], re.search(r" of n\+(\d)$", timed[key].instruction.text)
        early = int(lead[1]) * period if lead else 0
        times[atom] = entry.start - early
        if instruction.cost.unit in MEMORY_UNITS:
            times[facts.served(atom)] = entry.done - facts.machine.pipe(instruction.cost.unit).latency - early
    for unit, event in facts.emptied.items():
        times[event] = max(times[facts.served(access)] for access in facts.on_unit(unit))
    return times


def broken_delays(problem, loop, premises, clock):
    facts = Delays(loop, problem.machine, premises)
    times = event_times(facts, clock.entries, clock.cycles)
    return [
        (facts.name(source), facts.name(target), cycles, reason.delay)
        for source, target, cycles, laps, reason in facts.arcs
        if {source, target} <= times.keys() and times[target] + laps * clock.cycles < times[source] + cycles
    ]


def assert_no_argument_rules_out(schedule, machine):
    problem = tightest_problem(schedule, machine)
    premises = binding(problem) - CAPACITIES
    assert refutation(problem, premises) == []
    clock = timeline(bodies(schedule, machine)[0], machine)
    assert min((broken_delays(problem, loop, premises, clock) for loop in problem.cases), key=len) == []
    free = replace(problem, limits=Limits())
    assert lower_bound(strongest_arguments(free, binding(free) - CAPACITIES)) <= clock.cycles


@pytest.mark.parametrize("name", [*SMALL, "no prefetch"])
def test_every_delay_and_bound_holds_of_a_mutant(name):
    for schedule, machine in mutants(name, 0, 36)[::-6]:
        assert_no_argument_rules_out(schedule, machine)


@pytest.mark.slow
@pytest.mark.parametrize("name", SMALL | LARGER)
def test_every_delay_and_bound_holds_far_from_the_start(name):
    for schedule, machine in mutants(name, 1, 150)[::-10]:
        assert_no_argument_rules_out(schedule, machine)


@pytest.mark.parametrize("name", SMALL)
def test_both_solvers_find_that_a_mutants_own_limits_and_pins_can_hold(name):
    problem = tightest_problem(*mutants(name, 2, 24)[-1])
    premises = binding(problem)
    assert can_all_hold(problem, premises, Budget(600)) is True
    assert any(smt.is_satisfiable(problem, loop, premises, 120) is True for loop in problem.cases)


def test_an_estimate_that_misses_by_a_few_registers_proves_nothing():
    problem = posed("320x320x64", wave_group="4x1")
    assert problem.cases[0].vgprs.total > GFX950.registers.vgprs
    assert refutation(problem, binding(problem)) == []


@needs_reference
@pytest.mark.parametrize("name", ["grb_first", "fp8_pgr2_fits", "one_pin_witness"])
def test_the_known_counterexamples_are_not_ruled_out(name):
    schedule = schedule_from_record(records(f"cases/{name}.json")[0])
    assert synth.check(SHARED / "cases" / f"{name}.json").valid
    problem = tightest_problem(schedule, GFX950)
    assert can_all_hold(problem, binding(problem) - {Premise.ISSUE_PORT}, Budget(600)) is True


@needs_reference
@pytest.mark.slow
def test_nothing_rules_out_a_shipped_schedule():
    checked = 0
    for record in [*records("cms/expert/*.json"), *records("subtile/mutants.jsonl")[::12]]:
        schedule = schedule_from_record(record)
        machine = machine_for(schedule.kernel, None)
        if (verdict := judge(schedule, machine)).valid and not verdict.race_warnings:
            problem = tightest_problem(schedule, machine)
            assert refutation(problem, binding(problem)) == [], record["name"]
            checked += 1
    assert checked > 40
