import json
from dataclasses import replace
from fractions import Fraction

import pytest

import synth
from synth.explore import search
from synth.explore.search_report import search_report
from synth.explore.space import variants
from synth.families import configuration_of
from synth.families.cms.reading import CmsKernels
from synth.families.subtile.catalogue import known_kernels
from synth.families.tiled import tiled_family_of
from synth.inputs.kernels import read_kernel
from synth.inputs.options import KernelOptions
from synth.loop.machine import builtin_machine
from synth.proof.arithmetic import lower_bound, strongest_arguments
from synth.proof.premises import stated

QUICK = 0.01


def outcomes(found, outcome):
    return [candidate for candidate in found.candidates if candidate.outcome == outcome]


def why_tensile_cannot_run(kernel, machine):
    return tiled_family_of(kernel).kernels.obstacle(kernel, machine)


def kernels_of(tile, beyond_tensile=False, **options):
    return variants(tile, KernelOptions(**options).choices(), beyond_tensile)[0]


@pytest.fixture
def at_the_bound(monkeypatch):
    """A solver that always meets the lower bound, which makes ties common. It lists the kernels that it was given."""
    solved = []

    def solve(problem, _):
        solved.append(problem.kernel)
        bound = lower_bound(strongest_arguments(problem, frozenset(stated(problem))))
        return synth.Result("optimal", problem.kernel, problem.machine, problem.limits, 1, "a schedule", bound, bound)

    monkeypatch.setattr(search, "solve_problem", solve)
    monkeypatch.setattr(search, "MOST_WAVES", 1)
    return solved


@pytest.mark.parametrize(("tile", "options"), [("64x64x64", {}), ("64x32", {"dtype": "fp8", "pgr": 2})])
def test_pruning_picks_the_winner_that_solving_everything_picks(tile, options):
    pruned, full = (
        synth.search(tile, wave_group="2x2", time_limit=QUICK, prune=prune, **options) for prune in (True, False)
    )
    assert outcomes(pruned, "pruned")
    assert not outcomes(full, "pruned")
    assert (pruned.kernel, pruned.schedule, pruned.cycles) == (full.kernel, full.schedule, full.cycles)
    assert pruned.candidates[0].shared_per_k == min(one.shared_per_k for one in full.candidates if one.cycles)
    bounds = {one.configuration: one.shared_per_k for one in outcomes(pruned, "pruned")}
    assert all(one.shared_per_k >= bounds.get(one.configuration, 0) for one in full.candidates if one.cycles)
    assert synth.check(pruned).valid


def test_workgroups_that_share_a_compute_unit_make_more_lds_needless():
    options = {"family": "subtile", "wave_group": "2x2", "pgr": 2, "time_limit": 0.3}
    shared, alone = (synth.search("64x64", waves=waves, **options) for waves in (None, 1))
    assert [(one.candidates[0].lds_bytes >> 10, one.candidates[0].workgroups) for one in (shared, alone)] == [
        (32, 5),
        (64, 1),
    ]
    assert "ranked by shared/K" in search_report(shared) and "shared/K" not in search_report(alone)


def test_a_tie_goes_to_less_lds_with_or_without_pruning(at_the_bound):
    pruned = synth.search((128, 128), family="subtile", pgr=2, wave_group="2x2")
    assert len(at_the_bound) == 1
    full = synth.search((128, 128), family="subtile", pgr=2, wave_group="2x2", prune=False)
    assert pruned.kernel == full.kernel
    assert pruned.candidates[0].configuration.depth_u == 64
    assert "as fast, but it needs more LDS" in [one.reason for one in outcomes(full, "lost")]


def test_the_trade_off_holds_exactly_the_candidates_that_none_matches(at_the_bound):
    found = synth.search("128x128", wave_group="2x2", prune=False)
    costs = {(one.cycles_per_k, one.vgprs, one.lds_bytes) for one in found.candidates if one.cycles}
    best = {a for a in costs if not any(b != a and all(x <= y for x, y in zip(b, a, strict=True)) for b in costs)}
    assert len(best) > 1
    assert {(one.cycles_per_k, one.vgprs, one.lds_bytes) for one in found.trade_off} == best


def test_the_space_spans_every_dimension_and_an_option_pins_its_own():
    space = [configuration_of(kernel) for kernel in kernels_of((128, 128))]
    for name in ("depth_u", "family", "wave_group", "pgr", "partition", "lds_buffers"):
        assert len({getattr(one, name) for one in space}) > 1, name
    pinned = {configuration_of(kernel) for kernel in kernels_of((128, 128, 64), pgr=1, wave_group="4x1")}
    assert {(one.depth_u, one.family, one.pgr, one.wave_group) for one in pinned} == {(64, "subtile", 1, "4x1")}


@pytest.mark.parametrize(("tile", "dtype"), [((320, 320, 64), "bf16"), ((192, 256, 256), "mxfp8")])
def test_a_candidates_options_give_its_kernel_back(tile, dtype):
    for kernel in kernels_of(tile, dtype=dtype):
        described = configuration_of(kernel)
        assert configuration_of(read_kernel(described.tile, KernelOptions(**described.options())).kernel) == described


def test_what_tensile_cannot_run_takes_part_only_on_request(at_the_bound):
    options = {"family": "subtile", "wave_group": "2x2", "pgr": 2, "prune": False}
    found = synth.search("128x128x64", **options)
    assert [one.configuration.partition for one in outcomes(found, "excluded")] == ["2x2"]
    assert not any(why_tensile_cannot_run(kernel, found.machine) for kernel in at_the_bound)
    wider = synth.search("128x128x64", beyond_tensile=True, **options)
    solved = {(one.configuration.partition, one.configuration.lds_buffers) for one in wider.candidates if one.cycles}
    assert {("2x2", 2), ("4x4", 3)} <= solved
    with pytest.raises(synth.InputError, match="--beyond-tensile"):
        synth.search("128x128x64", lds_buffers=3, **options)


@pytest.mark.parametrize(("tile", "options"), [("64x64x256", {"dtype": "mxfp8"}), ("64x64x64", {"arch": "gfx1250"})])
def test_what_may_not_get_built_wins_only_if_all_are_so(at_the_bound, tile, options):
    found = synth.search(tile, prune=False, **options)
    doubt = tiled_family_of(found.kernel).kernels.doubt
    doubts = [doubt(kernel, found.machine) for kernel in at_the_bound]
    assert any(doubts)
    assert bool(doubt(found.kernel, found.machine)) == all(doubts) == ("but" in found.candidates[0].reason)


def test_a_slower_kernel_that_can_be_built_beats_one_that_may_not(at_the_bound, monkeypatch):
    options = {"family": "cms", "wave_group": "2x2"}
    fastest = synth.search("64x64x64", **options).kernel
    monkeypatch.setattr(CmsKernels, "doubt", lambda _, kernel, machine: "too large" if kernel == fastest else None)
    found = synth.search("64x64x64", **options)
    assert found.kernel != fastest
    assert [one.reason for one in outcomes(found, "excluded")] == ["too large"]
    assert synth.search("64x64x64", beyond_tensile=True, **options).kernel == fastest


def test_ctrl_c_keeps_the_best_so_far_and_says_so(monkeypatch):
    solve, calls = search.solve_problem, []

    def interrupted(problem, seconds):
        calls.append(problem)
        if calls[1:]:
            raise KeyboardInterrupt
        return replace(solve(problem, seconds), cycles=Fraction(10_000))

    monkeypatch.setattr(search, "solve_problem", interrupted)
    found = synth.search("64x64x64", wave_group="2x2", time_limit=QUICK, waves=1)
    assert found.schedule
    assert not found.reproducible
    assert outcomes(found, "undecided")


def test_json_is_a_result_that_check_reads(run, tmp_path):
    path = tmp_path / "best.json"
    ran = run("search", "64x64", "--wave-group", "2x2", "--time-limit", QUICK, "--format", "json", "-o", path)
    record = json.loads(path.read_text())
    assert (ran.status, ran.out) == (0, "")
    assert "trade-off" in ran.err
    assert record["candidates"][0]["outcome"] == "winner"
    assert all(candidate["reason"] for candidate in record["candidates"])
    assert float(synth.Result.from_record(record).cycles) == record["cycles"] == record["candidates"][0]["cycles"]
    assert run("check", path).status == 0


def test_a_format_pins_its_family(run):
    ran = run("search", "64x64x64", "--wave-group", "2x2", "--time-limit", QUICK, "--format", "paths")
    assert ran.out.startswith("MAINLOOP")
    assert "cms" not in ran.err


def test_a_tile_that_cannot_fit_is_infeasible(run):
    ran = run("search", "128x128x512", "--wave-group", "2x2", "--pgr", "0", "--format", "json")
    assert (ran.status, json.loads(ran.out)["status"]) == (1, "infeasible")
    assert "LDS" in ran.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["100x100"], "use 96 or 128"),
        (["large"], "as a tile"),
        (["64x64", "--dtype", "mxfp8", "--layout", "NT"], "--layout NT"),
        (["7168x2048"], "problem's size"),
        (["256x256x8192"], "problem's size"),
        (["64x64", "--family", "cms", "--format", "paths"], "format paths"),
        (["64x64", "--time-limit", "0"], "time limit"),
    ],
)
def test_bad_input_names_its_cause(run, arguments, cause):
    ran = run("search", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err


def test_tensile_can_run_the_subtile_catalogue():
    kernels = known_kernels()
    assert {kernel.kernel.dtype for kernel in kernels.values()} == {"bf16", "fp8", "fp4", "mxfp8"}
    assert not [name for name, k in kernels.items() if why_tensile_cannot_run(k, builtin_machine(k.arch))]
