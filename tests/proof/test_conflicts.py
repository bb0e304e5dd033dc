"""Each kind of conflict: what it says, that it is minimal, and that its remedies work."""

import re

import pytest

import synth
from synth.families.cms.kernel import CmsKernel
from synth.proof import smt
from synth.report.summary import summary
from synth.solver import conflicts
from synth.solver.budget import Budget
from synth.solver.relaxation import Relaxation
from synth.solving.solve import solve_problem
from tests.proof.samples import CMS, posed

TWO_BARRIERS = CMS | {"max_barriers": 1, "pins": {"GRA[1]": 2, "LRB0[0]": 3}}
SPLIT_GROUP = CMS | {"pins": {"GRIncA[0]": 0, "GRIncA[2]": 2, "GRIncB[0]": 1}}

# Per conflict: the tile, the settings, a premise that it must hold, words that it must say, and a remedy.
CONFLICTS = {
    "registers": (
        "128x128x64",
        {"max_vgprs": 44, "partition": "4x4"},
        "max-vgprs",
        "the kernel needs 46 VGPRs, and you allowed 44",
        "--max-vgprs 46",
    ),
    "registers, CMS": ("64x64x64", CMS | {"max_vgprs": 40}, "max-vgprs", "needs 56 VGPRs", "--max-vgprs 56"),
    "LDS": ("64x64x256", {"lds_buffers": 3}, "lds-size", "196,608 bytes of LDS", "--lds-buffers 2"),
    "LDS, CMS": ("256x256x64", CMS | {"lds_buffers": 3}, "lds-size", "has 163,840", "--lds-buffers 2"),
    "cycles": (
        "64x64x64",
        {"max_cycles": 300},
        "max-cycles",
        "4 loads of 96 cycles each need 384 cycles, and you allowed 300",
        "--max-cycles",
    ),
    "cycles, CMS": ("64x64x64", CMS | {"max_cycles": 560}, "max-cycles", "the latency of GR", "--lds-buffers 3"),
    "barriers": ("64x64x64", {"max_barriers": 0}, "max-barriers", "needs a barrier", "--max-barriers"),
    "barriers, CMS": ("64x64x64", CMS | {"max_barriers": 0}, "max-barriers", "allowed none", "--max-barriers"),
    "barriers and pins": (
        "64x64x64",
        TWO_BARRIERS,
        "max-barriers",
        "if one barrier serves both, no order",
        "--max-barriers",
    ),
    "pin": (
        "64x64x64",
        {"pgr": 0, "pins": {"LR A": 1}},
        "pin:LR A",
        "(LR A is pinned to slot 1)",
        "pinning LR A to slots 0 to 1",
    ),
    "pin, CMS": (
        "64x64x64",
        CMS | {"pins": {"LRA0": 6}},
        "pin:LRA0",
        "LRA0[1] must precede MFMA[6]",
        "pinning LRA0 to slots",
    ),
    "pins that split an SCC group": (
        "64x64x64",
        SPLIT_GROUP,
        "scc",
        "must come before GRIncA[0] or after GRIncA[2]",
        "pinning GRInc",
    ),
    "two pins": ("64x64x64", CMS | {"pins": {"LRSA": 1, "LRA0[1]": 2}}, "pin:LRSA", "buffer swaps", "pinning LRSA"),
}


@pytest.mark.parametrize("name", CONFLICTS)
def test_a_conflict_is_explained_minimal_certified_and_remedied(name):
    tile, settings, premise, words, remedy = CONFLICTS[name]
    needs_solver = settings in (TWO_BARRIERS, SPLIT_GROUP)
    result = synth.solve(tile, time_limit=4 if name == "cycles, CMS" else 1, **settings)
    assert (result.status, result.schedule, result.warnings) == ("infeasible", None, ())
    assert premise in result.conflict
    assert words in " ".join(result.reasons)
    assert any(text.startswith(remedy) for text in result.remedies), result.remedies
    assert result.certificate["kind"] == ("solver" if needs_solver else "arithmetic")
    assert synth.verify(result.certificate).accepted

    problem, premises = posed(tile, **settings), frozenset(result.conflict)
    assert not any(smt.is_satisfiable(problem, loop, premises, 60) is not False for loop in problem.cases)
    for member in premises:
        assert conflicts.can_all_hold(problem, premises - {member}, Budget(60)) is True, member
        assert any(smt.is_satisfiable(problem, loop, premises - {member}, 60) for loop in problem.cases), member


def test_one_barrier_is_explained_by_the_loads_between_two_of_its_passes_and_two_are_offered():
    result = synth.solve("256x256x64", time_limit=3, max_barriers=1, max_cycles=2080, **CMS)
    assert result.reasons[-1].startswith(
        f"if one barrier serves both, an iteration needs {16 * 96 + 600 + 4 + 8:,} cycles"
    )
    assert list(result.conflict)[:3] == ["max-cycles", "max-barriers", "load-pipe"]
    assert result.warnings == ()
    assert any(re.match("--max-barriers 2 works.*no less will do", text) for text in result.remedies), result.remedies
    assert synth.verify(result.certificate).accepted


def test_a_pin_that_only_another_order_of_the_mfmas_meets_gets_that_order():
    schedule = synth.solve("64x64x64", time_limit=0.2, pins={"LRA0[1]": 5}, **CMS).schedule
    assert schedule.mfma_reorder
    assert schedule.slots(0)["LRA0"][1] == 5


def test_a_conflict_that_rests_on_the_natural_order_says_so_first():
    result = synth.solve("64x64x64", time_limit=0.2, pins={"LRA0[1]": 5, "LRB0[1]": 5}, **CMS)
    assert "infeasible if the MFMAs keep their natural order" in summary(result).splitlines()[0]
    assert "convention" in result.conflict


def test_two_of_a_hundred_pins_are_blamed():
    slots = synth.solve("128x128x64", time_limit=0.05, pins={"LCC": 31}, **CMS).schedule.slots(0)
    pins = {f"{key}[{index}]": slot for key in slots if key != "SYNC" for index, slot in enumerate(slots[key])}
    problem = posed("128x128x64", pins=pins | {"LRSA[0]": -1, "LRA0[3]": 12}, **CMS)
    assert [name for name in solve_problem(problem, 1).conflict if name.startswith("pin:")] == [
        "pin:LRA0[3]",
        "pin:LRSA[0]",
    ]


def test_a_widened_pin_solves():
    (remedy, *_) = synth.solve("64x64x64", time_limit=1, pins={"LRA0": 6}, **CMS).remedies
    first, last = map(int, re.search(r"slots (-?\d+) to (\d+)", remedy).groups())
    slots = synth.solve("64x64x64", time_limit=0.2, pins={"LRA0": (first, last)}, **CMS).schedule.slots(0)
    assert last == 6
    assert all(first <= slot <= last for slot in slots["LRA0"])


@pytest.mark.parametrize(("tile", "options"), [("192x128x64", CMS), ("64x64x128", {})])
def test_the_optimum_is_feasible_and_one_cycle_less_is_not(tile, options):
    best = synth.solve(tile, time_limit=0.5, **options)
    assert best.status == "optimal"
    assert synth.solve(tile, time_limit=1, max_cycles=float(best.cycles), **options).cycles == best.cycles
    below = synth.solve(tile, time_limit=1, max_cycles=float(best.cycles - 1), **options)
    assert below.status == "infeasible"
    assert below.remedies[0] == f"--max-cycles {best.cycles} works: the least that is feasible"
    assert synth.verify(below.certificate).accepted


def test_a_time_out_is_unknown():
    result = synth.solve("64x64x64", time_limit=1e-6, **TWO_BARRIERS)
    assert (result.status, result.certificate, dict(result.conflict)) == ("unknown", None, {})


def _press_ctrl_c(*_):
    raise KeyboardInterrupt


def test_ctrl_c_before_a_proof_is_unknown(monkeypatch):
    monkeypatch.setattr(Relaxation, "is_satisfiable", _press_ctrl_c)
    result = synth.solve("64x64x64", time_limit=1, **TWO_BARRIERS)
    assert (result.status, result.reproducible) == ("unknown", False)


def test_ctrl_c_while_shrinking_keeps_the_conflict_so_far(monkeypatch):
    monkeypatch.setattr(Relaxation, "is_satisfiable", _press_ctrl_c)
    result = synth.solve("64x64x64", time_limit=1, max_cycles=300)
    assert (result.status, result.reproducible, result.remedies) == ("infeasible", False, ())
    assert "minimal" in result.warnings[0]
    assert synth.verify(result.certificate).accepted


def test_a_shallower_tile_is_confirmed_with_the_kernels_own_layout():
    # Rows of 512 elements overflow LDS at any depth, although DepthU 64 would fit without them.
    result = synth.solve("128x128x128", lds_layout="row*512+col", time_limit=1)
    assert "lds-size" in result.conflict
    assert result.remedies == ()


def test_an_infeasible_result_says_that_the_kernel_was_changed():
    kernel = CmsKernel.from_tile((128, 128, 32), "tf32").replace(use_plr_pack=False)
    result = solve_problem(posed(kernel, max_barriers=0), 1)
    assert result.status == "infeasible"
    assert result.warnings[0].startswith("UsePLRPack is switched on")
