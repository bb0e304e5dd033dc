import json
from pathlib import Path

import pytest

import synth
from synth.families.cms.export import function_source
from synth.families.cms.schedule import CmsSchedule
from synth.loop.machine import builtin_machine, machine_text
from tests.families.cms.samples import small_record
from tests.stand_in.checkout import SCHEDULES, copy_into


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record, function = json.dumps(small_record()), function_source(CmsSchedule.from_record(small_record()))
    branch = synth.repair(small_record()).text("cms-branch")
    texts = {
        "whole.py": (copy_into(tmp_path / "tensilelite") / SCHEDULES).read_text(),
        "function.py": function,
        "helped.py": f"def helper():\n    pass\n\n\n{function}",
        "layouts.py": function.replace("isTN(kernel)", "(isTN(kernel) or isNN(kernel))"),
        "branch.py": branch,
        "branches.py": branch + branch.replace("isTN", "isNN"),
        "one.json": record,
        "two.json": f"{record}\n{record}",
        "loop.txt": synth.baseline("64x64x64").text(),
        "loop.json": '{"tile": "64x64x64"}',
        "machine.toml": machine_text(builtin_machine("gfx950"), {}),
        "table.csv": "Name\n",
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    return texts


@pytest.mark.parametrize(
    "command",
    [
        "repair whole.py::_get_schedule_64x32x64_16bit -o whole.py",
        "solve --start-from whole.py::_get_schedule_64x32x64_16bit -o whole.py",
        "repair helped.py -o helped.py",
        "repair layouts.py --layout TN -o layouts.py",
        "repair branches.py --kernel 64x64x64 -o branches.py",
        "repair function.py --format patch -o function.py",
        "repair function.py --format cms-branch -o function.py",
        "repair one.json -o one.json",
        "repair one.json --format patch --against tensilelite -o one.json",
        "repair two.json --format json -o two.json",
        "repair loop.txt --format json -o loop.json",
        "repair loop.txt --kernel loop.json -o loop.json",
        "report loop.txt -o loop.json",
        "solve --start-from loop.txt --part preloop -o loop.txt",
        "solve --start-from one.json --format json --certificate one.json",
        "solve 64x64x64 --machine machine.toml --certificate machine.toml",
        "repair one.json --machine machine.toml -o machine.toml",
        "search 64x64 --machine machine.toml -o machine.toml",
        "calibrate trace --machine machine.toml -o machine.toml",
        "sweep table.csv -o .",
    ],
)
def test_no_output_costs_an_input_anything(run, files, command):
    ran = run(*command.split())
    assert (ran.status, "already an input" in ran.err) == (2, True)
    assert {name: Path(name).read_text() for name in files} == files


@pytest.mark.parametrize(
    "command",
    [
        "repair function.py -o function.py",
        "repair function.py::_get_schedule_64x64x64_16bit --format cms -o function.py",
        "repair branch.py --kernel 64x64x64 --format cms-branch -o branch.py",
        "repair one.json --format json -o one.json",
        "repair loop.txt -o loop.txt",
        "solve --start-from one.json --time-limit 0.05 --format json -o one.json",
    ],
)
def test_a_file_of_one_schedule_is_replaced_in_its_own_format(run, files, command):
    assert run(*command.split()).status == 0
    assert run("check", command.split()[-1], "--kernel", "64x64x64").status == 0
