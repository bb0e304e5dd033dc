import json
import re
import textwrap
from collections import defaultdict
from dataclasses import replace
from functools import cache
from importlib import import_module

import pytest

import synth
from synth.checker.program import Block
from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.program import CmsPrograms
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.timeline import Emitter
from synth.families.cms.upstream.emitter import require_key_order
from synth.families.cms.upstream.patch import cms_patch
from synth.loop.instruction import Fill, Unit
from synth.patches.checkout import Checkout
from synth.patches.source import Source
from tests.families.cms.samples import small_record
from tests.reference import needs_reference, records
from tests.stand_in.checkout import SCHEDULES, apply, copy_into, imported, live, run_unit_tests

KERNELS = {
    "new tile": ("64x64x64", "bf16", "TN"),
    "new layout": ("64x32x64", "bf16", "NN"),
    "same kernel": ("64x32x64", "fp16", "TN"),
    "sub-iterations": ("128x128x128", "fp8", "TN"),
    "one K step": ("96x64x128", "fp8", "TN"),
    "tf32": ("64x64x64", "tf32", "TN"),
}
ONE_LOOP = """\
        for key, lists in listed.items():
            emit(key, lists[0] if len(lists) == 1 else lists[path], slot)
"""
BY_NAME = """\
        for key in keys:
            emit(key, listed[key][path], slot)
"""
SHARED_FIRST = """\
        for key, lists in listed.items():
            if len(lists) == 1:
                emit(key, lists[0], slot)
        for key, lists in listed.items():
            if len(lists) > 1:
                emit(key, lists[path], slot)
"""


@cache
def solved(case):
    tile, dtype, layout = KERNELS[case]
    return synth.solve(tile, family="cms", dtype=dtype, layout=layout, time_limit=0.05)


@pytest.fixture
def folder(tmp_path):
    return copy_into(tmp_path / "tensilelite")


def rewrite(path, old, new):
    text = path.read_bytes().decode()
    assert old in text
    path.write_bytes(text.replace(old, new).encode())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def served(folder, kernel):
    """The schedule that the checkout gives a kernel, under the keys that its function sets."""
    arriving = live(kernel.record() | {"SwapGlobalReadOrder": False, "UsePLRPack": False})
    with imported(folder) as module:
        found, info = module.hasCustomSchedule(arriving)
    return CmsSchedule.from_schedule_info(info, arriving) if found else None


def is_served(folder, result):
    found, ours = served(folder, result.kernel), result.schedule
    return found.replace(name=ours.name) == ours and list(found.opt_schedule) == list(ours.opt_schedule)


@pytest.mark.parametrize("case", KERNELS)
def test_the_patched_checkout_serves_the_schedule_and_passes_its_own_tests(folder, case):
    before, result = contents(folder), solved(case)
    diff = result.text("patch", against=folder)
    assert contents(folder) == before
    assert ("+@RegisterSchedule" in diff) == (KERNELS[case][0] != "64x32x64")
    apply(diff, folder)
    assert is_served(folder, result)
    assert any(result.kernel.name in name for name in run_unit_tests(folder))
    assert result.text("patch", against=folder) == ""


def as_built(entry):
    """A dscnt above 15 is emitted as 15."""
    key, index, item = entry
    if hasattr(item, "dscnt"):
        return f"{key}[{index}]", *(None if count < 0 else count for count in (min(item.dscnt, 15), item.vlcnt))
    return f"{key}[{index}]", item if item in ("A", "B") else None


def as_judged(instruction):
    if instruction.cost.unit is Unit.WAIT:
        return instruction.place, instruction.reads_left, instruction.loads_left
    return instruction.place, instruction.effect[0] if isinstance(instruction.effect, Fill) else None


def assert_builds_what_was_judged(folder, result):
    kernel, schedule = result.kernel, result.schedule
    lengths = streams.stream_lengths(kernel.replace(swap_global_read_order=False)) | {"MFMA": kernel.num_mfma}
    program = CmsPrograms(schedule, Emitter(kernel, result.machine)).as_generated()
    for path, judged in enumerate(program.code_paths):
        with imported(folder):
            built = import_module("Tensile.KernelWriter").kernel_body(live(kernel.record()), lengths, path)
        mfmas = [item for key, _, item in built["main loop"] if key == "MFMA"]
        assert mfmas == list(schedule.mfma_reorder or range(kernel.num_mfma))
        if kernel.use_plr_pack:
            # The NLL also packs for an iteration that never comes, and the checker does not count on those.
            built["NLL"] = [entry for entry in built["NLL"] if not re.fullmatch("Pack.[13]", entry[0])]
        expected = defaultdict(list)
        for block in (*(part for part in judged.preloop if isinstance(part, Block)), judged.loop, *judged.drains):
            ((strand,),) = block.stages
            expected[block.name] += [as_judged(each) for each in strand if each.place not in ("prologue", "branch")]
        assert {name: list(map(as_built, body)) for name, body in built.items()} == expected


@pytest.mark.parametrize("case", KERNELS)
def test_prologue_loop_and_drains_are_built_in_the_order_that_was_judged(folder, case):
    apply(solved(case).text("patch", against=folder), folder)
    assert_builds_what_was_judged(folder, solved(case))


@needs_reference
@pytest.mark.slow
def test_every_shipped_schedule_is_built_from_its_patch_as_it_was_judged(tmp_path):
    for record in records("cms/expert/*.json"):
        schedule, folder = CmsSchedule.from_record(record), copy_into(tmp_path / record["name"])
        result = replace(solved("new tile"), kernel=schedule.kernel, schedule=schedule)
        apply(result.text("patch", against=folder), folder)
        assert_builds_what_was_judged(folder, result)
        assert len(run_unit_tests(folder)) == 3


def test_swapped_loads_are_built_as_judged_but_not_by_an_emitter_that_puts_shared_lists_first(folder):
    swapped = CmsKernel.from_tile((64, 64, 64)).replace(swap_global_read_order=True)
    schedule = CmsSchedule.from_record(small_record() | {"numCodePaths": 2}, swapped)
    schedule = schedule.replace(opt_schedule=schedule.opt_schedule | {"SYNC": [[-1, 2, 2, 5, 5], [-1, 2, 2, 4, 5]]})
    result = replace(solved("new tile"), kernel=schedule.kernel, schedule=schedule)
    apply(cms_patch(schedule, Checkout.at(folder), ()).diff(), folder)
    assert_builds_what_was_judged(folder, result)
    rewrite(folder / SCHEDULES, ONE_LOOP, SHARED_FIRST)
    with pytest.raises(AssertionError):
        assert_builds_what_was_judged(folder, result)


@pytest.mark.parametrize("case", ["new layout", "same kernel"])
def test_other_kernels_keep_their_schedules_also_through_a_mirror(folder, case):
    others = [CmsKernel.from_tile((32, 64, 64), layout=layout) for layout in ("TN", "NN")]
    others.append(CmsKernel.from_tile((64, 32, 64)).replace(lds_tr_inst=not solved(case).kernel.lds_tr_inst))
    before = [served(folder, kernel) for kernel in others]
    apply(solved(case).text("patch", against=folder), folder)
    assert [served(folder, kernel) for kernel in others] == before
    assert [bool(record) for record in before] == [True, False, True]


def test_the_file_decides_between_a_function_and_a_branch(folder):
    path, result = folder / SCHEDULES, solved("new tile")
    rewrite(path, "TileConfig(64, 32, 64, 2, 1, 1, False, 0, 0)", "TILE")
    rewrite(path, "@dataclass\nclass Reg", "TILE = TileConfig(64, 64, 64, 2, 1, True, 0, 0, 0)\n@dataclass\nclass Reg")
    assert "+@RegisterSchedule" not in result.text("patch", against=path)
    rewrite(path, "True, 0, 0, 0)", "True, 1, 0, 0)")
    rewrite(path, "_get_schedule_32x64x64", "_get_schedule_64x64x64")
    diff = result.text("patch", against=path)
    assert "+def _get_schedule_64x64x64_16bit_2(" in diff
    apply(diff, path.parent)
    assert is_served(folder, result)


def test_a_second_schedule_takes_the_place_of_our_first(folder):
    result = solved("new tile")
    apply(result.text("patch", against=folder), folder)
    once = contents(folder)
    rewrite(folder / SCHEDULES, "numMfma = 8", "numMfma = 9")
    apply(result.text("patch", against=folder), folder)
    assert contents(folder) == once


@pytest.mark.parametrize("case", ["new tile", "new layout"])
@pytest.mark.parametrize("habit", ["crlf", "no final newline", "tabs", "docstring"])
def test_files_are_patched_as_their_authors_saved_them(folder, case, habit):
    changes = {
        "crlf": lambda data: data.replace(b"\n", b"\r\n"),
        "no final newline": bytes.rstrip,
        "tabs": lambda data: re.sub(rb"(?m)^(    )+", lambda found: b"\t" * (len(found[0]) // 4), data),
        "docstring": lambda data: data.replace(b"# Only TN has been tuned.", '"""Für TN."""'.encode()),
    }
    for path, data in contents(folder).items():
        if habit != "tabs" or path.suffix == ".py":
            path.write_bytes(changes[habit](data))
    apply(solved(case).text("patch", against=folder), folder)
    assert is_served(folder, solved(case))
    assert len(run_unit_tests(folder)) == 3
    if habit == "crlf":
        assert all(data.count(b"\n") == data.count(b"\r\n") for data in contents(folder).values())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (ONE_LOOP, SHARED_FIRST, "does not follow key order"),
        ("in listed.items():\n", "in sorted(listed.items()):\n", "cannot be seen to follow key order"),
        ("in info.optSchedule.items() if", "in sorted(info.optSchedule.items()) if", "cannot be seen to follow"),
        ("def isNN", "def is_nn", "lacks isNN"),
        ("TileConfig(64, 32,", "TileConfig(pick(), 32,", "cannot tell whether"),
        ("RegisterSchedule", "Register", "has no RegisterSchedule"),
        ("def isNN(", "def isNN((", "not valid Python"),
        ("syncTable[1::2], 3, 3", "syncTable[1::2], nglshift, 3", "reads nglshift from outside"),
    ],
)
def test_a_file_that_might_build_another_loop_is_refused(folder, old, new, cause):
    rewrite(folder / SCHEDULES, old, new)
    with pytest.raises(synth.InputError, match=cause):
        solved("new layout").text("patch", against=folder)


MACRO_EMITTER = """
def customMainLoopSchedule(kernel, code):
    _, info = hasCustomSchedule(kernel)
    streams = {key: [lists, code[key]] for key, lists in info.optSchedule.items()}
    macro = Macro("MAINLOOP")
    for slot in range(-1, info.numMfma):
        macro.add(code["MFMA"][slot])
        due = dict()
        for key, stream in streams.items():
            due[key] = at_slot(slot, *stream)

        def put(module):
            for instruction in module.flatitems():
                macro.add(instruction)

        for key, modules in due.items():
            if len(modules) == 1:
                put(modules[0])
"""
PATHS_IN_TURN = """\
            else:
                for path, module in enumerate(modules):
                    macro.add(ValueIf(path))
                    put(module)
"""
PATHS_AFTERWARDS = """\
        for path in range(info.numCodePaths):
            macro.add(ValueIf(path))
            for key, modules in due.items():
                if len(modules) > 1:
                    put(modules[path])
"""


def test_an_emitter_that_writes_one_macro_for_all_code_paths_is_understood(tmp_path):
    require_key_order(Source(tmp_path, MACRO_EMITTER + PATHS_IN_TURN))
    with pytest.raises(synth.InputError, match="does not follow key order"):
        require_key_order(Source(tmp_path, MACRO_EMITTER + PATHS_AFTERWARDS))


SYNC_ALONE = '        emit("SYNC", info.syncSlots, slot)\n'
OTHER_ORDERS = {
    "two passes": "        for shared in range(2):\n" + textwrap.indent(ONE_LOOP, "    "),
    "two rounds": "        while again():\n" + textwrap.indent(ONE_LOOP, "    "),
    "sorted in place": "        keys = list(listed)\n        keys.sort()\n" + BY_NAME,
    "shuffled by a helper": "        keys = list(listed)\n        arrange(keys)\n" + BY_NAME,
    "sorted at times": "        keys = ORDER\n        if path:\n            keys = list(listed)\n" + BY_NAME,
    "seeded": '        keys = {"SYNC": 0}\n        for key in listed:\n            keys[key] = 0\n' + BY_NAME,
    "moved to the end": '        listed["SYNC"] = listed.pop("SYNC")\n' + ONE_LOOP,
    "moved at the source": '        info.optSchedule.pop("SYNC")\n' + ONE_LOOP,
    "one key first": SYNC_ALONE + ONE_LOOP,
    "one key last": ONE_LOOP + SYNC_ALONE,
    "one key added directly": "        macro.extend(waits[slot])\n" + ONE_LOOP,
    "one key inserted": ONE_LOOP + "        macro.insert(0, waits[slot])\n",
    "sorted afterwards": ONE_LOOP + "    macro = sorted(macro)\n",
}


@pytest.mark.parametrize("case", OTHER_ORDERS)
def test_an_emitter_that_could_move_a_key_is_refused(folder, case):
    text = (folder / SCHEDULES).read_text()
    require_key_order(Source(folder, text.replace(ONE_LOOP, "        keys = list(listed)\n" + BY_NAME)))
    with pytest.raises(synth.InputError, match="cannot be seen to follow key order"):
        require_key_order(Source(folder, text.replace(ONE_LOOP, OTHER_ORDERS[case])))


def test_the_users_file_is_never_run(folder, tmp_path):
    rewrite(folder / SCHEDULES, "REGISTRY = []", f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert solved("same kernel").text("patch", against=folder)
    assert not (tmp_path / "ran").exists()


def test_the_command_describes_its_patch_as_a_pull_request(run, folder):
    ran = run("solve", "64x32x64", "--format", "patch", "--against", folder / SCHEDULES, "--time-limit", 0.05)
    assert (ran.status, ran.out.startswith("diff --git a/CustomSchedule.py ")) == (0, True)
    apply(ran.out, (folder / SCHEDULES).parent)
    rows = re.findall(r"^\| (This patch|Before) \| ([\d,.]+) \| ([\d,.]+) to ([\d,.]+) \|", ran.err, re.MULTILINE)
    assert [row[0] for row in rows] == ["This patch", "Before"]
    cycles, least, most = (float(cell.replace(",", "")) for cell in rows[0][1:])
    assert least < cycles < most
    assert cycles == pytest.approx(synth.check(served(folder, CmsKernel.from_tile((64, 32, 64)))).cycles, abs=0.01)
    assert "No real Tensile has built this" in ran.err.split("## Not checked")[1]


@pytest.mark.parametrize("fault", [{}, {"LWSA": [0]}])
def test_a_slower_schedule_is_warned_of_right_below_the_cycles(run, folder, tmp_path, fault):
    apply(synth.repair(small_record()).text("patch", against=folder), folder)
    record = small_record(LRA1=[7, 7], LRB1=[7, 7], **fault)
    (slow := tmp_path / "slow.json").write_text(json.dumps(record))
    sections = run("repair", slow, "--format", "patch", "--against", folder).err.split("\n## ")
    assert sections[1].startswith("Cycles")
    assert "slower than the valid schedule that it replaces" in sections[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--format patch", "add --against"),
        ("--against {file}", "add --format patch"),
        ("--format patch --against {file} --family subtile", "TensileLite's folder"),
        ("--format patch --against {folder} --family cms -o {file}", "already an input"),
    ],
)
def test_flags_that_do_not_fit_are_refused(run, folder, arguments, cause):
    before = contents(folder)
    flags = [flag.format(folder=folder, file=folder / SCHEDULES) for flag in arguments.split()]
    ran = run("solve", "64x32x64", "--time-limit", 0.05, *flags)
    assert (ran.status, ran.out, contents(folder)) == (2, "", before)
    assert cause in ran.err
