from dataclasses import replace

import pytest

from synth.errors import InputError
from synth.families.subtile.baseline import baseline
from synth.families.subtile.drain import with_chains
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import Node, NodeKind, PathsSchedule
from synth.families.subtile.text import parse_paths, parse_preloop, print_paths, print_preloop
from synth.families.subtile.tiles import kernel_from_tile
from synth.families.subtile.verdict import SAFE_AS_INTERLEAVED, check_paths
from synth.loop.instruction import MAX_INSTRUCTIONS
from synth.loop.machine import builtin_machine
from tests.reference import SHARED, needs_reference, records

KERNEL = kernel_from_tile(64, 64, 64)
SAFE = baseline(KERNEL)
READS = ["LR A (MT n, subIterK [1]) [0-1]", "LR B (MT n, subIterK [1]) [0-1]"]
NEXT_READS = ["lr_inc(A)", "lr_inc(B)", "LR A (MT n+1, subIterK [0]) [0-1]", "LR B (MT n+1, subIterK [0]) [0-1]"]
LOAD_A = ["gr_inc(A)", "GR A (MT n+2, subIterK [0,1]) ids [0-1]"]
LOAD_B = ["gr_inc(B)", "GR B (MT n+2, subIterK [0,1]) ids [0-1]"]
FIRST = [*READS, "wait_lr", "sync", *LOAD_A]
SECOND = ["wait_gr(A=2)", "sync", *NEXT_READS]


def check(schedule, **options):
    return check_paths(schedule, builtin_machine(schedule.kernel.arch), **options)


def kinds(schedule):
    return {violation.kind for violation in check(schedule, timed=False).violations}


def loop(first=(FIRST,), second=(SECOND, LOAD_B), pre=("wait_lr",), kernel=KERNEL):
    """The two slots of a 64x64x64 loop, from the texts of their paths' nodes."""
    lines = ["MAINLOOP (dependency paths):", "Partition 0:"]
    for step, paths in enumerate((first, second)):
        lines += [f"subIterK={step}:", f"MFMA: [0] MFMAs (MT n, subIterK {step}) A : [0-1] , B : [0-1]"]
        numbers = iter(range(1, 100))
        for header, path in [("preMFMA path 0:", pre), *((f"path {i}:", path) for i, path in enumerate(paths))]:
            nodes = [f"[{next(numbers)}] {text.split('(')[0].split()[0].lower()} {text}" for text in path]
            lines += [header, *nodes] if nodes else []
    return PathsSchedule(kernel, parse_paths("\n".join(lines)))


def edited(old, new):
    return PathsSchedule(KERNEL, parse_paths(print_paths(SAFE.main).replace(old, new, 1)))


def test_a_safe_loop_gets_cycles_and_no_warning():
    verdict = check(loop(), name="mine")
    assert (verdict.name, verdict.violations, verdict.warnings, verdict.mfma_cycles) == ("mine", (), (), 128)
    assert 128 < verdict.cycles < check(loop(), ways={"A": 32}).cycles


@pytest.mark.parametrize(
    ("expected", "schedule"),
    [
        ({"load-not-landed"}, loop(second=(["wait_gr(A=3)", "sync", *NEXT_READS], LOAD_B))),
        ({"load-not-landed"}, loop(second=(["sync", "wait_gr(A=2)", *NEXT_READS], LOAD_B))),
        ({"load-not-landed"}, loop(second=(["wait_gr(A=2)", "sync"], NEXT_READS, LOAD_B))),
        ({"load-too-early"}, loop(first=([*READS, "wait_lr", "sync"], LOAD_A))),
        ({"load-too-early"}, loop(first=([*READS, "sync", "wait_lr", *LOAD_A],))),
        ({"read-before-use"}, loop(pre=())),
        ({"wrong-buffer"}, loop(second=(["wait_gr(A=2)", "sync", *NEXT_READS[1:]], NEXT_READS[:1], LOAD_B))),
        ({"incomplete"}, loop(second=(SECOND, LOAD_B[1:]))),
        ({"incomplete"}, loop(second=(SECOND, LOAD_B[:1]))),
        ({"incomplete"}, loop(first=(FIRST[1:],))),
        ({"shared-scalars"}, loop(first=(FIRST, LOAD_B[:1]), second=(SECOND, LOAD_B[1:]))),
        ({"bad-node"}, edited("ids [0-1]", "ids [0-2]")),
        ({"bad-node"}, edited("subIterK [0,1]) ids", "subIterK [1]) ids")),
        ({"bad-node"}, edited("gr_inc(A)", "gr_inc(SA)")),
        ({"slot-mismatch"}, edited("B : [0-1]", "B : [0-0]")),
        ({"slot-mismatch"}, PathsSchedule(KERNEL, SAFE.main[:1])),
    ],
)
def test_each_kind_of_violation(expected, schedule):
    assert kinds(schedule) == expected


def test_a_load_may_not_reach_beyond_the_prefetch_depth():
    assert "prefetch-depth" in kinds(loop(kernel=kernel_from_tile(64, 64, 64, pgr=1)))


def test_a_violation_is_listed_once_and_names_its_nodes_and_remedy():
    verdict = check(loop(first=([*READS, "sync", "wait_lr", *LOAD_A],)))
    first = verdict.violations[0]
    assert first.places == ("P0 k0 node 7", "P0 k0 node 2", "P0 k0 node 5")
    assert "GR A (MT n+2, subIterK [0,1]) ids [0-1] at P0 k0 node 7" in first.message and "add a sync" in first.message
    assert [violation.places[0] for violation in verdict.violations] == ["P0 k0 node 7", "P0 k1 node 9"]
    assert verdict.cycles is not None


def test_a_wait_does_not_await_its_own_slot_unless_a_load_precedes_it_on_its_path():
    kernel = kernel_from_tile(64, 64, 64, pgr=1)
    loads = [text.replace("n+2", "n+1") for text in LOAD_A + LOAD_B]
    awaited = ["wait_gr(0)", "sync", *NEXT_READS]
    assert kinds(loop((READS,), ([*loads, *awaited],), kernel=kernel)) == set()
    assert kinds(loop((READS,), (loads, awaited), kernel=kernel)) == {"load-not-landed"}


def test_a_third_buffer_makes_the_mid_slot_barrier_needless():
    first = (READS, LOAD_A)
    assert kinds(loop(first)) == {"load-too-early"}
    assert kinds(loop(first, kernel=KERNEL.with_config(ldsBuffers=3))) == set()


def test_stored_parts_are_run_as_they_are():
    preloop = print_preloop(SAFE.preloop)
    assert kinds(SAFE) == set()
    assert kinds(replace(SAFE, preloop=parse_preloop(preloop.replace("LE:2", "LE:3")))) == {"incomplete"}
    for kind, expected in ((NodeKind.SYNC, "load-not-landed"), (NodeKind.INLINE, "incomplete")):
        assert kinds(replace(SAFE, preloop=tuple(node for node in SAFE.preloop if node.kind is not kind))) == {expected}
    assert kinds(replace(SAFE, nll=SAFE.nll[:1])) == {"slot-mismatch"}
    assert "prefetch-depth" in kinds(replace(SAFE, ngll=SAFE.main))
    (violation,) = check(replace(SAFE, nll=(replace(SAFE.nll[0], paths=()), SAFE.nll[1]))).violations
    assert violation.kind == "incomplete" and violation.message.startswith("In the NLL")


def test_multi_du_is_safe_only_as_tensilelite_interleaves_it():
    verdict = check(baseline(kernel_from_tile(128, 128, 256, dtype="mxfp8", pgr=1)))
    assert verdict.warnings == (SAFE_AS_INTERLEAVED,)
    assert verdict.violations and all(SAFE_AS_INTERLEAVED in violation.message for violation in verdict.violations)
    assert SAFE_AS_INTERLEAVED not in check(loop(pre=())).warnings


@pytest.mark.parametrize(
    ("words", "schedule"),
    [
        ("bytes of LDS", baseline(kernel_from_tile(256, 256, 128))),
        ("VGPRs", baseline(kernel_from_tile(256, 256, 128, dtype="fp8", partition=(8, 8)))),
        ("two-set", baseline(kernel_from_tile(256, 256, 64, partition=(4, 4)))),
        ("preloop differs", replace(SAFE, preloop=(*SAFE.preloop[:4], SAFE.preloop[6], *SAFE.preloop[4:]))),
    ],
)
def test_warnings_leave_a_schedule_valid(words, schedule):
    verdict = check(schedule, timed=False)
    assert verdict.valid and not verdict.race_warnings
    assert any(words in warning for warning in verdict.warnings)


@needs_reference
@pytest.mark.slow
def test_every_mutant_gets_its_model_labelled_kinds():
    for record in records("subtile/mutants.jsonl"):
        schedule = PathsSchedule(SubtileKernel.from_record(record), parse_paths(record["paths"]))
        assert sorted(kinds(schedule)) == record["hazards"], record["name"]


def stored(folder, name, suffix, parse):
    path = SHARED / "subtile" / folder / f"{name}{suffix}.txt"
    return parse(path.read_text()) if path.exists() else None


@needs_reference
@pytest.mark.parametrize(("folder", "racy"), [("golden", 3), ("more", 4)])
@pytest.mark.slow
def test_tensilelite_s_schedules_race_at_the_model_labelled_nodes(folder, racy):
    invalid = 0
    for record in (record for record in records(f"subtile/{folder}/*.json") if "hazards" in record):
        parts = [("", parse_paths), (".preloop", parse_preloop), (".ngll", parse_paths), (".nll", parse_paths)]
        texts = [stored(folder, record["name"], *part) for part in parts]
        verdict = check(PathsSchedule(SubtileKernel.from_record(record), *texts), timed=False)
        upstream, anyhow = (
            {hazard.split(maxsplit=3)[3] for hazard in record["hazards"][merge] if hazard[:3] in ("RAW", "WAR")}
            for merge in ("upstreamInterleaving", "anyInterleaving")
        )
        # A wrong count is one violation, which lists the other offenders behind its first two places.
        others = {place for each in verdict.violations if each.wait for place in each.places[2:]}
        assert {violation.places[0] for violation in verdict.violations} | others == anyhow
        assert (SAFE_AS_INTERLEAVED in verdict.warnings) == bool(anyhow and not upstream)
        clobbered = any(hazard.startswith("register") for hazard in record["hazards"]["anyInterleaving"])
        assert any("two-set" in warning for warning in verdict.warnings) == clobbered
        invalid += not verdict.valid
    assert invalid == racy


def without(body, kind, tensor):
    return tuple(
        with_chains(slot, lambda chain: tuple(node for node in chain if (node.kind, node.tensor) != (kind, tensor)))
        for slot in body
    )


def test_the_tail_loop_needs_one_inc_per_iteration_on_every_way_out():
    trailing = loop(first=([*READS, "wait_lr", "sync", *LOAD_A[::-1]],))
    assert kinds(trailing) == set()
    for schedule, words in [
        (replace(trailing, ngll=SAFE.ngll), "After 2 iterations, A's pointer is one too far for the tail loop"),
        (replace(SAFE, ngll=without(SAFE.ngll, NodeKind.GR_INC, "B")), "B's pointer is one too short"),
        (replace(SAFE, nll=without(SAFE.nll, NodeKind.LR_INC, "A")), "After 1 iteration, A's read half"),
    ]:
        (violation,) = check(schedule).violations
        assert violation.kind == "tail-state" and words in violation.message


def test_without_a_drain_loop_an_lr_inc_must_follow_its_reads():
    schedule = baseline(kernel_from_tile(64, 64, 64, pgr=0))
    first, second = without(schedule.main, NodeKind.LR_INC, "A")
    first = replace(first, pre=(Node(NodeKind.LR_INC, "A", number=99), *first.pre))
    assert kinds(PathsSchedule(schedule.kernel, (first, second))) == {"tail-state"}


def test_a_preloop_may_not_load_an_iteration_that_may_not_exist():
    *start, skip, load_a, load_b, last = SAFE.preloop
    assert kinds(replace(SAFE, preloop=(*start, load_a, skip, load_b, last))) == {"prefetch-depth"}


@pytest.mark.parametrize("node", [Node(NodeKind.SYNC), Node(NodeKind.LR, "A", 0, range(1), range(2))])
def test_a_loop_past_the_limit_is_refused(node):
    copies = MAX_INSTRUCTIONS // max(1, len(node.tiles))
    with pytest.raises(InputError, match="limit of 20,000"):
        check(replace(SAFE, main=(replace(SAFE.main[0], pre=(node,) * copies), SAFE.main[1])))


def test_thousands_of_parallel_paths_are_judged_without_trying_their_merges():
    barriers = tuple((Node(NodeKind.SYNC, number=number),) for number in range(100, 3100))
    first, second = SAFE.main
    assert check(replace(SAFE, main=(replace(first, paths=first.paths + barriers), second))).valid
