"""No mishap ends in a traceback, or in the status of a verdict."""

import errno
import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from synth.cli.app import COMMANDS, loaded
from tests.families.assembly.traces import GFX950, loop, rows, write_trace
from tests.families.cms.samples import small_record
from tests.inputs.samples import EXAMPLES

RELEASED = Path(__file__).parents[1] / "released"
SCHEDULE = EXAMPLES / "pasted_function.txt"
QUICK = ("--time-limit", 0.02)
ARGUMENTS = {
    "solve": ("32x32x64", *QUICK),
    "check": (SCHEDULE,),
    "repair": (SCHEDULE, *QUICK),
    "verify": (RELEASED / "certificates/too_few_cycles.json",),
    "search": ("32x32x64", "--family", "cms", "--wave-group", "2x2", "--lds-buffers", 2, *QUICK),
    "sweep": ("32x32x64", "--jobs", 1, "-o", "swept", *QUICK),
    "golden": (RELEASED / "results/cms.json", "-o", "goldens"),
    "report": (SCHEDULE,),
    "calibrate": ("../trace",),
    "layout": ("32x32x64", *QUICK),
}
WRITERS = [name for name in ARGUMENTS if name not in ("check", "verify")]
PRINTERS = [
    pytest.param(name, marks=() if name == "check" else pytest.mark.slow) for name in ARGUMENTS if name != "sweep"
]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="module")
def _a_trace_beside_those_folders(tmp_path_factory):
    write_trace(tmp_path_factory.getbasetemp(), rows(loop(), GFX950), name="trace")


def spawned(*arguments, **streams):
    command = [sys.executable, "-m", "synth", *map(str, arguments)]
    return subprocess.run(command, **{"stderr": subprocess.PIPE, "text": True} | streams, check=False)


def printing(name):
    return name, *ARGUMENTS[name], *["--check"] * (name == "golden")


def test_every_command_is_tried():
    assert ARGUMENTS.keys() == COMMANDS.keys()


@pytest.mark.parametrize("name", PRINTERS)
def test_a_closed_pipe_ends_quietly(name):
    reading, writing = os.pipe()
    os.close(reading)
    ran = spawned(*printing(name), stdout=writing)
    os.close(writing)
    assert ran.returncode == 141 and "Error" not in ran.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("name", PRINTERS)
def test_a_full_disk_under_standard_output(name):
    with Path("/dev/full").open("w") as full:
        ran = spawned(*printing(name), stdout=full)
        assert ran.returncode == 2 and ran.stderr.endswith("No space left on device\n")
        assert spawned("--help", stdout=full, stderr=full).returncode == 2


@pytest.mark.parametrize(
    "name", [name if name in ("report", "golden") else pytest.param(name, marks=pytest.mark.slow) for name in WRITERS]
)
def test_a_full_disk_leaves_no_half_written_file(run, name, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    ran = run(name, *ARGUMENTS[name], "-o", "out.svg")
    assert ran.status == 2 and "No space left" in ran.err
    assert not [path for path in Path().rglob("*") if path.is_file() and path.stat().st_size]


@pytest.mark.parametrize("name", WRITERS)
def test_an_impossible_output_name(run, name):
    Path("loop.svg").symlink_to("loop.svg")
    Path("file").touch()
    for output in ("n" * 300 + ".svg", "loop.svg", "file/below.svg"):
        ran = run(name, *ARGUMENTS[name], "-o", output)
        assert ran.status == 2 and ran.err.splitlines()[-1].startswith("error: "), output


@pytest.mark.slow
@pytest.mark.parametrize("name", ARGUMENTS)
@pytest.mark.parametrize("value", ["9" * 30, "-" + "9" * 30, "\udcff"], ids=["huge", "negative", "surrogate"])
def test_an_absurd_value_of_any_option(run, name, value):
    # An address would be connected to, and an output may have any name.
    options = [one for one in loaded(name).params if one.name not in ("scheduler", "output", "certificate", "picture")]
    for flag in (one.opts[0] for one in options if one.opts[0].startswith("-") and not one.is_flag):
        ran = run(name, *ARGUMENTS[name], f"{flag}={value}")
        assert ran.status == 2, (flag, ran.err[-300:])
    assert run(name, value, *ARGUMENTS[name][1:]).status == 2


@pytest.mark.parametrize("format", ["cms", "html", "json"])
def test_half_a_surrogate_pair_in_a_schedule(run, format):
    record = small_record() | {"name": "half \ud800"}
    record["syncCode"][0]["comment"] = "half \ud800"
    (path := Path("\udcff.json")).write_text(json.dumps(record))
    assert run("check", path).status == 0
    assert run("report", path, "-o", "\udcff.html").status == 0
    assert run("repair", path, "--format", format, "-o", "out").status == 0


def test_ctrl_c_while_loading():
    program = """
import signal, sys
class Interrupting:
    def find_spec(self, name, *_):
        if name == sys.argv[-1]:
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Interrupting())
from synth.cli import main
main()"""
    for module in ("synth.cli.exits", "typer", "pydantic"):
        ran = subprocess.run([sys.executable, "-c", program, "check", module], capture_output=True, check=False)
        assert (ran.returncode, ran.stderr) == (130, b"")


def test_a_fault_of_ours_is_no_verdict(run, monkeypatch):
    monkeypatch.setattr("synth.cli.check.verdict_on", lambda *_, **__: 1 / 0)
    ran = run("check", SCHEDULE)
    assert ran.status == 4 and "ZeroDivisionError" in ran.err


def test_an_output_keeps_its_mode(run):
    (path := Path("page.html")).touch()
    path.chmod(0o640)
    assert run("report", SCHEDULE, "-o", path).status == 0
    assert stat.S_IMODE(path.stat().st_mode) == 0o640 and path.stat().st_size


def test_solve_reads_its_kernel_once(run):
    reading, writing = os.pipe()
    os.write(writing, b"32x32x64\n")
    os.close(writing)
    assert run("solve", f"/dev/fd/{reading}", "--baseline").status == 0
    os.close(reading)
