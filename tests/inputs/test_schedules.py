import json
import textwrap
from collections import UserDict
from pathlib import Path
from types import SimpleNamespace

import pytest

from synth.errors import InputError
from synth.families.cms.export import branch_source, function_source
from synth.families.cms.schedule import CmsSchedule
from synth.families.subtile.record import paths_from_record, paths_record
from synth.inputs.options import KernelOptions
from synth.inputs.python.records import DUMP_LINES
from synth.inputs.schedules import read_schedules
from tests.families.cms.samples import small_record
from tests.inputs.samples import FUNCTION, PATHS_RECORD
from tests.reference import needs_reference, records
from tests.stand_in.checkout import live, registry

SMALL = CmsSchedule.from_record(small_record())
LISTS = FUNCTION[FUNCTION.index("        syncTable = [") : FUNCTION.index("        nglshift =")]


def one(source, kernel=None, **options):
    (found,) = read_schedules(source, kernel, KernelOptions(**options))
    return found


def test_records_alone_in_lists_and_in_results():
    line = json.dumps(small_record())
    assert one(small_record()).schedule == one({"format_version": 1, "schedule": small_record()}).schedule == SMALL
    for text in (f"{line}\r\n\r\n{line}", f"\ufeff[{line}, {line}]"):
        assert [found.schedule for found in read_schedules(text)] == [SMALL, SMALL]
    assert one(small_record(), lds_buffers=3).schedule.kernel.dtl_plus_lds_buf


def test_a_partial_kernel_is_refused_only_when_the_schedule_is_built():
    found = one(small_record() | {"kernel": {"DepthU": 64}}, family="cms")
    assert found.record["kernel"] == {"DepthU": 64}
    with pytest.raises(InputError, match="DataType"):
        _ = found.schedule


def test_paths_text_finds_its_kernel(tmp_path):
    schedule = paths_from_record(PATHS_RECORD)
    assert paths_record(schedule) == PATHS_RECORD
    path = tmp_path / "loop.txt"
    path.write_text(textwrap.indent(f'# pasted\n"""\\\n{PATHS_RECORD["paths"]}"""', "\t"), newline="\r\n")
    assert one(path).schedule.main == schedule.main and "assumed" in one(path).assumptions[0]
    assert one(path, "64x64x64").schedule == schedule
    path.with_suffix(".json").write_text(json.dumps(PATHS_RECORD))
    assert one(path).schedule == schedule and not one(path).assumptions


@pytest.mark.parametrize(
    ("text", "kernel"),
    [(FUNCTION, None), (textwrap.indent(FUNCTION, "\t"), None), (LISTS, "64x64x64"), (LISTS.lstrip(), "64x64x64")],
    ids=["function", "indented", "lists", "first line flush"],
)
def test_pasted_python(text, kernel):
    schedule = one(text, kernel).schedule
    assert (schedule.kernel, schedule.opt_schedule, schedule.nglshift) == (SMALL.kernel, SMALL.opt_schedule, 4)
    assert schedule.sync_code[3].vlcnt == 4


def test_the_layout_picks_the_branch():
    other = "    elif isNN(kernel) and useLDSTr:\n        return True, helper(kernel)\n    else:"
    text = FUNCTION.replace("    else:", other)
    assert one(text, layout="TN").schedule.opt_schedule == SMALL.opt_schedule
    for layout, cause in (("NN", "helper is not defined"), ("TT", "use TN or NN")):
        with pytest.raises(InputError, match=cause):
            one(text, layout=layout)


def with_statement(statement):
    return FUNCTION.replace("nglshift = nllshift = 4", f"nglshift = nllshift = 4\n        {statement}")


def test_changes_to_the_lists_are_followed():
    text = with_statement('alias = optSchedule["LCC"][0]; alias += [i + 1 for i in range(2)]')
    assert one(text).schedule.opt_schedule["LCC"] == ((7, 7, 1, 2),)
    text = FUNCTION.replace("return True, Sch", "info = Sch") + "    info.nllZeroDscnt = True\n    return True, info"
    assert one(text).schedule.nll_zero_dscnt


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"status": "infeasible", "schedule": None}, "infeasible"),
        ({"format_version": 2, "schedule": small_record()}, "format_version"),
        (json.dumps(small_record()) + "\n{oops}\n", "line 2"),
        ('{"optSchedule": {"GRA": [], "GRA": []}}', "ambiguous"),
        (FUNCTION.replace('"LWSB"', '"LWSA"'), "ambiguous"),
        (LISTS, "--kernel"),
        (with_statement("shift(optSchedule['GRA'])"), "json.dump"),
        (with_statement("with lock: optSchedule.clear()"), "without running"),
        (with_statement("x = [[0] * 999999] * 999999"), "limit"),
        (with_statement("x = [0 for a in range(10 * 99999999)]"), "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        list(read_schedules(source))


def test_a_live_schedule_and_its_dump_agree(tmp_path, monkeypatch):
    kernel = SMALL.kernel.record()
    _, info = registry(FUNCTION).hasCustomSchedule(live(kernel))
    bf16 = SimpleNamespace(numBytes=lambda: 2, isHalf=lambda: False, isBFloat16=lambda: True)
    kernel = UserDict(kernel, ProblemType=UserDict(kernel["ProblemType"], DataType=bf16), Opaque={(1, 2): object()})
    monkeypatch.chdir(tmp_path)
    exec(DUMP_LINES, {"info": info, "kernel": kernel})
    assert one("schedule.json").schedule == one(info, kernel).schedule == one(FUNCTION).schedule
    assert DUMP_LINES in (Path(__file__).parents[2] / "docs" / "inputs.md").read_text()


def test_the_export_is_read_back():
    schedule = SMALL.replace(name=SMALL.kernel.name)
    assert one(function_source(schedule)).schedule == one(branch_source(schedule), "64x64x64").schedule == schedule


@needs_reference
def test_the_export_of_every_expert_schedule_is_read_back():
    for record in records("cms/expert/*.json"):
        schedule = CmsSchedule.from_record(record | {"name": "", "disabledPasses": []})
        source = function_source(schedule)
        assert one(source, schedule.kernel).schedule == schedule
        # The function does not say what shapes no stream.
        assert function_source(one(source).schedule) == source
