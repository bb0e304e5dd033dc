"""The model is exact and complete on tiny loops, and stops being so without any one of its constraints."""

import inspect
import re
from math import ceil
from random import Random

import pytest

from synth.loop.instruction import Unit
from synth.loop.limits import Limits
from synth.loop.plan import Plan
from synth.solver.safety import Safety
from synth.solver.timing import Timing
from tests.solver.tiny import BARRIER, WAIT, TinyForm, by_cp_sat, by_enumeration, clocked


def draining(unit, station):
    return station if unit is Unit.READ else None


# Per constraint, a loop whose best schedule would break it.
CASES = {
    "sources_precede_targets": TinyForm("v", 2, [("v", "M0", {})]),
    "nothing_clobbers_a_live_register": TinyForm(
        "s1 s2 s3", 2, windows={"s1": (0, 0), "s2": (0, 1), "s3": (2, 2)}, exclusions=[("s1", "s3", "s2")]
    ).reranked([1, 0, 2], 0),
    "a_wait_and_a_barrier_guard_each_access": TinyForm("g r", 2, [("g", "r", BARRIER)]),
    "wait_states_pass": TinyForm("v", 3, [("v", "M2", {"states": 2})]),
    "nothing_parts_adjacent_instructions": TinyForm(
        "s1 v s2", 2, [("s1", "s2", {"adjacent": True})], windows={"s1": (1, 1), "v": (0, 1), "s2": (2, 2)}
    ),
    "live_registers_fit_the_budget": TinyForm(
        "r",
        3,
        [("r", "M1", WAIT)],
        windows={"r": (-7, 1)},
        lifetimes=[("r", "M1")],
        operand_budget=1,
        figures={"lds.latency": 60},
    ),
    "barriers_are_within_budget": TinyForm(
        "r g", 3, [("r", "g", BARRIER), ("g", "r", BARRIER | {"distance": 1})], windows={"r": (0, 1), "g": (2, 3)}
    ),
    "accesses_have_an_order": TinyForm(
        "g1 g2", 3, [("g1", "M1", {}), ("g2", "M2", WAIT)], windows={"g1": (0, 2), "g2": (1, 2)}
    ),
    "the_port_issues_in_order": TinyForm("v1 v2", 1),
    "the_matrix_pipe_takes_one_mfma_at_a_time": TinyForm("p", 3, windows={"p": (1, 2)}),
    "loads_queue_after_a_barrier": TinyForm("r g", 2, [("r", "g", BARRIER)], figures={"issue.load_after_barrier": 40}),
    "a_pipe_serves_in_order": TinyForm("g1 g2 g3", 1),
    "a_queue_is_bounded": TinyForm("g1 g2", 5, windows={"g1": (1, 1), "g2": (1, 2)}, figures={"loads.queue": 1}),
    "a_wait_retires_what_its_form_cannot_leave": TinyForm(
        "r1 r2",
        3,
        [("r1", "M2", WAIT)],
        windows={"r1": (0, 0), "r2": (0, 0)},
        awaits_before=draining,
        counts=lambda plan, covers, unit, loosest: dict.fromkeys(loosest, 0),
    ),
    "counts_fit_the_counter": TinyForm(
        "g1 g2 g3",
        2,
        [("g1", "M1", WAIT)],
        windows={"g1": (-1, -1), "g2": (0, 0), "g3": (0, 0)},
        figures={"loads.max_count": 1, "loads.latency": 100},
        awaits_before=lambda unit, station: None,
    ),
    "a_wait_lasts_until_its_access_arrives": TinyForm("r", 2, [("r", "M1", WAIT)]),
}
MOST_BARRIERS = {"barriers_are_within_budget": 1}
# A counter's width is stated only for a known order of accesses.
GUIDES = {"counts_fit_the_counter": Plan((-1, 0, 0, 0, 1, 2))}


def is_exact(form, most_barriers=None, guide=None):
    """Whether the model's best plan is safe, takes the cycles that the model says, and no other takes fewer."""
    limits = Limits(max_barriers=most_barriers)
    (period, plan), least = by_cp_sat(form, limits, guide), by_enumeration(form, most_barriers)
    if plan is None or (timed := clocked(form, plan, limits)) is None:
        return plan is least is None
    return ceil(timed) == period == ceil(least)


def test_every_constraint_has_a_case():
    called = {
        name for part in (Safety, Timing) for name in re.findall(r"self\.(\w+)\(", inspect.getsource(part.add_all))
    }
    assert called == set(CASES)


@pytest.mark.parametrize("constraint", CASES)
def test_the_model_is_wrong_without(constraint, monkeypatch):
    case = CASES[constraint], MOST_BARRIERS.get(constraint), GUIDES.get(constraint)
    assert is_exact(*case)
    monkeypatch.setattr(Safety if hasattr(Safety, constraint) else Timing, constraint, lambda *arguments: None)
    assert not is_exact(*case)


@pytest.mark.parametrize("seed", range(12))
def test_from_no_hint_it_finds_the_best_schedule_of_a_random_loop(seed):
    rng = Random(seed)
    access, other = rng.choice("rg") + "1", rng.choice("rgvs") + "2"
    guard = rng.choice((WAIT, BARRIER)) if other[0] in "rg" else WAIT
    edges = [(access, other, guard), (other, rng.choice(("M0", "M1")), {"distance": rng.randrange(2)})]
    figures = {"loads.queue": rng.randint(1, 2), "lds.latency": rng.choice((8, 24, 60))}
    form = TinyForm(f"{access} {other}", 2, edges, {access: (-3, 2)}, figures, joint_waits=rng.random() < 0.5)
    assert is_exact(form)
