import ast
import json
import pickle
import random
import re
from dataclasses import replace
from importlib.resources import files

import pytest

import synth
from synth.errors import InputError
from synth.families.subtile.adapter.module import entries_in
from synth.families.subtile.adapter.upstream import OTHER_LOOPS, SWITCH
from synth.families.subtile.baseline import baseline
from synth.families.subtile.exporter import EXPORTER
from synth.families.subtile.family import FAMILY
from synth.families.subtile.instructions import node_instructions
from synth.families.subtile.interleave import interleave
from synth.families.subtile.order import carried_order
from synth.families.subtile.paths import Node, NodeKind, PathsSchedule
from synth.families.subtile.tiles import kernel_from_tile
from synth.families.subtile.verdict import completed
from synth.inputs.kernels import read_kernel
from synth.loop.instruction import Kind, Unit
from synth.patches.checkout import REVISION, Checkout
from synth.patches.source import Source
from tests.families.subtile.loops import safe_loops
from tests.families.subtile.test_order import MACHINE, shuffled
from tests.stand_in import subtile
from tests.stand_in.checkout import apply, copy_into

KERNEL = kernel_from_tile(64, 64, 64)
FOLDER = "Tensile/Components/Subtile"


@pytest.fixture
def folder(tmp_path):
    return copy_into(tmp_path)


def patched(folder, schedule):
    apply(EXPORTER.patch(schedule, MACHINE, Checkout.at(folder), ["A remark."]).diff(), folder)
    return folder


def judged(schedule, trips):
    """The instructions that the checker and the clock see at this trip count."""
    kernel, ran = schedule.kernel, []
    bodies = [schedule.main] * (trips - kernel.config.pgr) + [schedule.ngll, schedule.nll][2 - kernel.config.pgr :]
    for node in schedule.preloop:
        if node.kind is NodeKind.SKIP and trips <= node.remaining:
            break
        ran += node_instructions(kernel.geometry, MACHINE, node)
    for body in bodies[-trips:]:
        order = schedule.order and carried_order(kernel.geometry, schedule.main, schedule.order, body)
        ran += interleave(kernel, body, MACHINE, order=order)[:-1]
    return list(map(ours_in_words, ran))


def ours_in_words(instruction):
    if instruction.cost.unit is Unit.WAIT:
        return "wait", instruction.loads_left, instruction.reads_left
    if instruction.kind in (Kind.LR, Kind.GR):
        tensor, _, rest = instruction.text.split(maxsplit=1)[1].partition("[")
        tile, step = (int(part.split("-")[0].split()[0]) for part in rest.split("] k"))
        return instruction.kind, tensor, tile, step
    return instruction.text if instruction.kind is Kind.MFMA else instruction.stream


def theirs_in_words(instruction):
    match instruction.action, instruction.operands:
        case "wait", _:
            return "wait", *(None if count < 0 else count for count in (instruction.vlcnt, instruction.dscnt))
        case "read", (tensor, tile, step, _):
            return Kind.LR, tensor, tile, step
        case "load", (tensor, tiles, steps):
            return Kind.GR, tensor, tiles[0], steps[0]
        case "mfma", (a, b, step, _):
            return f"mfma A[{a}] x B[{b}] k{step}"
        case "m0", (tensor,):
            return f"GR {tensor}"
        case inc, (tensor,):
            return f"{inc.removeprefix('part of ')}({tensor})"
    return "sync"


def assert_built_as_judged(folder, schedule):
    schedule = completed(schedule)
    kernel, items = schedule.kernel, subtile.built(patched(folder, schedule), schedule.kernel)
    assert [each.action for each in subtile.executed(items, 0)] == ["initC"]
    for trips in (1, 2, 3, 4, 5, 9):
        ran = subtile.executed(items, trips)
        assert [theirs_in_words(each) for each in ran if each.action != "initC"] == judged(schedule, trips)
        found, pointers = subtile.products(ran)
        assert len(found) == sum(found.values()) == trips * kernel.geometry.mfmas
        for name in kernel.geometry.tensors:
            assert (pointers["gr_inc", name], pointers["lr_inc", name] % 2) == (trips, trips % 2)


@pytest.mark.parametrize(
    "schedule",
    [
        shuffled(KERNEL),
        shuffled(kernel_from_tile(64, 64, 256, dtype="fp4", pgr=1)),
        shuffled(kernel_from_tile(64, 32, 128, dtype="fp8", wave_group=(4, 1))),
        shuffled(kernel_from_tile(32, 32, 128, wave_group=(1, 1), pgr=0)),
        shuffled(kernel_from_tile(128, 128, 64, partition=(2, 2))),
        baseline(kernel_from_tile(64, 128, 64, dtype="fp16", partition=(2, 1))),
    ],
    ids=lambda schedule: schedule.kernel.name,
)
def test_tensilelite_builds_the_order_that_was_judged(folder, schedule):
    assert_built_as_judged(folder, schedule)


@pytest.mark.parametrize(
    ("tile", "options"),
    [
        ("128x128x64", {}),
        ("64x64x128", {"pgr": 1}),
        ("64x64x64", {"pgr": 0}),
        ("64x64x256", {"dtype": "fp4"}),
        ("64x64x256", {"dtype": "fp4", "pgr": 1, "wave_group": "1x2"}),
        ("64x64x256", {"dtype": "fp4", "pgr": 0}),
        ("64x64x128", {"dtype": "fp8", "partition": "1x1"}),
        ("64x64x128", {"dtype": "fp8", "pgr": 1, "wave_group": "4x1"}),
        ("64x64x256", {"dtype": "mxfp8"}),
        ("32x32x64", {"wave_group": "1x1"}),
        ("64x32x64", {"wave_group": "2x1", "dtype": "fp16"}),
        ("64x128x64", {"partition": "1x2"}),
    ],
    ids=str,
)
def test_the_solvers_own_schedule_is_built_as_it_was_judged(folder, monkeypatch, tile, options):
    # Otherwise the heuristic's loop is the answer wherever it is as fast.
    monkeypatch.setattr(type(FAMILY), "baseline", lambda *_: None)
    result = synth.solve(tile, time_limit=0.3, **options)
    assert result.schedule.order is not None
    assert_built_as_judged(folder, synth.Result.from_record(result.record()).schedule)
    (entry,) = entries_in(Source.read(folder / FOLDER / "SynthSchedules.py"))
    stated = result.record()["registers"]
    assert entry["registers"]["copies"] == stated["unrollFactor"]
    assert entry["registers"]["rotation"] == {name: pool["rotation"] for name, pool in stated["tensors"].items()}


def test_the_command_describes_its_patch_and_compares_the_schedule_that_it_replaces(run, folder):
    solve = ["solve", "64x64x64", "--format", "patch", "--against", folder]
    first = run(*solve, "--time-limit", 0.4)
    apply(first.out, folder)
    assert REVISION in first.err and REVISION in first.out
    second = run(*solve, "--baseline", "--partition", "1x1")
    cycles = [dict(re.findall(r"^\| ([\w' ]+) \| ([\d,.]+) \|", ran.err, re.MULTILINE)) for ran in (first, second)]
    assert list(cycles[0]) == ["This patch", "TensileLite's heuristic"]
    assert cycles[1]["Before"] == cycles[0]["This patch"]
    assert "slower than the valid schedule that it replaces" in second.err


def test_a_stored_result_is_exported_as_it_is(run, folder):
    result = synth.baseline("64x64x64")
    (folder / "result.json").write_text(result.text("json"))
    ran = run("repair", folder / "result.json", "--format", "patch", "--against", folder)
    assert ran.err.startswith("# Schedule the main loop") and "| Before |" not in ran.err
    apply(ran.out, folder)
    built = subtile.executed(subtile.built(folder, KERNEL), 4)
    assert [theirs_in_words(each) for each in built if each.action != "initC"] == judged(result.schedule, 4)


def test_a_mended_schedule_keeps_an_order_that_is_built(folder):
    record = FAMILY.schedule_record(shuffled(KERNEL))
    record["paths"] = record["paths"].replace("wait_gr(A=2)", "wait_gr(A=9)")
    mended = synth.repair(record)
    assert mended.edits and mended.schedule.order is not None
    assert_built_as_judged(folder, mended.schedule)


def test_loops_that_tensilelite_would_never_make_are_built_too(tmp_path):
    kernel = kernel_from_tile(32, 64, 64, partition=(1, 1))
    for index, body in enumerate(list(safe_loops(kernel, random.Random(2), 200))[20::20]):
        assert_built_as_judged(copy_into(tmp_path / str(index)), PathsSchedule(kernel, body))
    assert index > 1


def is_stock(items):
    return [each.action for each in subtile.executed(items, 3)] == ["initC"]


def test_any_other_kernel_gets_the_stock_scheduler(folder, monkeypatch, capsys):
    patched(folder, shuffled(KERNEL))
    assert not is_stock(subtile.built(folder, KERNEL))
    for other in (kernel_from_tile(64, 64, 64, dtype="fp16"), kernel_from_tile(64, 64, 64, pgr=1)):
        assert is_stock(subtile.built(folder, other))
    assert is_stock(subtile.built(folder, KERNEL, ISA=[12, 5, 0]))
    assert capsys.readouterr().err == ""
    assert is_stock(subtile.built(folder, KERNEL, PrefetchAcrossPersistent=1))
    assert "the kernel has PrefetchAcrossPersistent" in capsys.readouterr().err
    assert is_stock(subtile.built(folder, KERNEL, free_vgprs=8))
    assert capsys.readouterr().err.count("8 are free") == 1
    monkeypatch.setenv(SWITCH, "0")
    assert is_stock(subtile.built(folder, KERNEL))


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (
            "InstructionEmitter",
            'TextBlock("advance the pointer")',
            'isa.Instruction("more")',
            "'....' instead of '...'",
        ),
        ("LogicalScheduler", "class SyncOp", "class BarrierOp", "has no class SyncOp"),
        ("LogicalScheduler", "subIterK_slot: int", "slot: int", "interface has changed"),
        ("LogicalScheduler", "emitted_3d, schedule=True", "emitted_3d, tag=0, schedule=True", "other arguments"),
        ("LogicalScheduler", "in module.instructions:", "in module.instructions[::-1]:", "changed the order"),
        ("LogicalScheduler", "[[preloop]]", "[[preloop[::-1]]]", "rearranged"),
        ("LogicalScheduler", "add(self._emitLoop(w", "add(LogicalScheduler._emitLoop(self, w", "did not pass"),
    ],
)
def test_a_tensilelite_that_has_changed_stops_the_build(folder, file, old, new, words):
    path = patched(folder, shuffled(KERNEL)) / FOLDER / f"{file}.py"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(RuntimeError, match=f"cannot build {KERNEL.name}") as stopped:
        subtile.built(folder, KERNEL)
    assert words in str(pickle.loads(pickle.dumps(stopped.value)))


def test_patches_add_up_and_change_kernel_py_once(folder):
    other = kernel_from_tile(64, 128, 64)
    for schedule in (shuffled(KERNEL), shuffled(other), shuffled(KERNEL, seed=1)):
        patched(folder, schedule)
    module = Source.read(folder / FOLDER / "SynthSchedules.py")
    assert [entry["name"] for entry in entries_in(module)] == [other.name, KERNEL.name]
    assert not any(
        "synth" in ast.unparse(node) for node in ast.walk(module.tree) if isinstance(node, ast.Import | ast.ImportFrom)
    )
    assert (folder / FOLDER / "Kernel.py").read_text().count("makeScheduler") == 2
    assert_built_as_judged(folder, shuffled(other, seed=2))


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("LogicalScheduler", "def _make_initC_op", "def _init", "lacks LogicalScheduler._make_initC_op"),
        ("Kernel", "LogicalScheduler(cfg)", "LogicalScheduler(cfg, kernel)", "use --format subtile"),
        ("SynthSchedules", "", "SCHEDULES = load()", "would be lost"),
    ],
)
def test_a_checkout_that_does_not_fit_is_refused(folder, file, old, new, words):
    path = folder / FOLDER / f"{file}.py"
    path.write_text(path.read_text().replace(old, new) if old else new)
    with pytest.raises(InputError, match=words):
        EXPORTER.require_patchable(KERNEL, Checkout.at(folder))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("64x64x64 --lds-buffers 3", "--lds-buffers 2"),
        ("64x64x64 --arch gfx1250", "use gfx950"),
        ("64x64x256 --dtype mxfp8 --pgr 1", "--data-depth 256"),
        ("64x48x128 --wave-group 4x1", "loses loads"),
        ("128x128x256 --dtype fp4 --layout NT", "use TN"),
    ],
)
def test_what_cannot_be_built_is_refused_before_solving(arguments, words, run, folder, monkeypatch):
    monkeypatch.delattr("synth.api.solve")
    for flags in (["subtile"], ["patch", "--against", folder], ["tensile-yaml", "--family", "subtile"]):
        code, _, message = run("solve", *arguments.split(), "--format", *flags)
        assert code == 2 and words in message


@pytest.mark.parametrize("switch", OTHER_LOOPS)
def test_a_switch_that_the_module_passes_over_is_refused_at_export(folder, capsys, switch):
    patched(folder, shuffled(KERNEL))
    assert is_stock(subtile.built(folder, KERNEL, **{switch: 1})) and switch in capsys.readouterr().err
    solution = {"UseSubtileImpl": True, "MatrixInstruction": [16, 16, 32, 1, 1, 2, 2, 2, 2], "DepthU": 64, switch: 1}
    solution["ProblemType"] = {"DataType": "B", "TransposeA": True, "TransposeB": False}
    with pytest.raises(InputError, match=f"{switch} changes the loop"):
        EXPORTER.require_patchable(read_kernel(solution).kernel, Checkout.at(folder))


def test_the_module_passes_a_kernel_over_for_no_other_switch():
    template = (files("synth.families.subtile.adapter") / "SynthSchedules.py.tmpl").read_text()
    named = {name for line in template.splitlines() if "obstacles" in line for name in re.findall(r'"(\w+)"', line)}
    of_the_config = {"pgl": "PrefetchGL2", "directToVgprB": "DirectToVgprB"}
    assert named and {of_the_config.get(name, name) for name in named} <= set(OTHER_LOOPS)


def test_a_loop_with_more_copies_than_a_branch_can_cross_is_refused(monkeypatch):
    schedule = baseline(kernel_from_tile(64, 64, 128, dtype="fp8"))
    monkeypatch.setattr("synth.families.subtile.adapter.entries._BRANCH_REACH_BYTES", 800)
    with pytest.raises(InputError, match="need 2 copies"):
        EXPORTER.text(schedule, "subtile", "main", [])


def test_an_unsafe_schedule_or_a_foreign_preloop_is_refused():
    safe = baseline(KERNEL)
    start = next(index for index, node in enumerate(safe.preloop) if node.kind is NodeKind.INLINE)
    for preloop, words in [
        (tuple(node for node in safe.preloop if node.kind is not NodeKind.SYNC), "not safe"),
        ((safe.preloop[start], *safe.preloop[:start], *safe.preloop[start + 1 :]), "must open with"),
        ((*safe.preloop[:-1], Node(NodeKind.LR, "A", 0, range(1, 2), range(1)), safe.preloop[-1]), "disagree"),
    ]:
        with pytest.raises(InputError, match=words):
            EXPORTER.text(replace(safe, preloop=preloop), "subtile", "main", [])


def test_one_module_holds_many_kernels_and_the_first_schedule_of_each(folder):
    cut, unbuildable = KERNEL.with_config(partitionSizeN=1), kernel_from_tile(64, 64, 64, arch="gfx1250")
    schedules = [shuffled(cut), shuffled(KERNEL), shuffled(unbuildable), shuffled(kernel_from_tile(32, 32, 64))]
    collected = EXPORTER.collected([(schedule, []) for schedule in schedules], "subtile")
    assert collected.held == 2
    assert "is the same kernel" in collected.left_out[0] and "use gfx950" in collected.left_out[1]
    (patched(folder, schedules[1]) / FOLDER / collected.file_name).write_text(collected.text)
    for schedule in schedules[::3]:
        ran = subtile.executed(subtile.built(folder, schedule.kernel), 3)
        assert [theirs_in_words(each) for each in ran if each.action != "initC"] == judged(schedule, 3)


@pytest.mark.slow
def test_a_solved_sweep_is_built_from_its_module(run, folder):
    flags = ["--format", "subtile", "--time-limit", 0.1, "-j", 1]
    assert run("sweep", "32,64x32x64", "-o", folder / "sweep", *flags).status == 0
    (patched(folder, shuffled(KERNEL)) / FOLDER / "SynthSchedules.py").write_text(
        (folder / "sweep/SynthSchedules.py").read_text()
    )
    first, second = (folder / "sweep/results").iterdir()
    for path in (first, second):
        schedule = FAMILY.schedule_from_record(json.loads(path.read_text())["schedule"])
        ran = subtile.executed(subtile.built(folder, schedule.kernel), 4)
        assert [theirs_in_words(each) for each in ran if each.action != "initC"] == judged(schedule, 4)


def test_a_sweep_refuses_a_format_of_one_schedule(run, tmp_path):
    status, _, message = run("sweep", "32x32x64", "-o", tmp_path, "--format", "paths")
    assert status == 2 and "use subtile" in message
