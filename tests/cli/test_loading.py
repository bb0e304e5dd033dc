"""A command loads only what it uses."""

import re
import subprocess
import sys

import pytest

from synth.cli.app import COMMANDS, loaded
from tests.inputs.samples import EXAMPLES

HEAVY = {"ortools", "z3", "networkx", "numpy", "sympy", "matplotlib", "pandas", "dask", "rich", "triton"}


def modules_after(statement):
    program = f"import sys\ntry:\n    {statement}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stderr.split()
    )


def modules_of(*arguments):
    return modules_after(f"sys.argv[1:] = {list(map(str, arguments))}; from synth.cli import main; main()")


def ours(modules):
    return {name for name in modules if name.startswith("synth.")}


def test_importing_synth_loads_nothing():
    modules = modules_after("import synth")
    assert "synth" in modules and not ours(modules) and not modules & {*HEAVY, "pydantic"}


def test_the_help_loads_no_command():
    modules = modules_of("--help")
    assert ours(modules) == {"synth.cli", "synth.cli.app", "synth.cli.exits", "synth.errors"}
    assert not modules & {*HEAVY, "pydantic"}


@pytest.mark.parametrize(("file", "needed"), [("pasted_function.txt", set()), ("gemm.s", {"networkx"})])
def test_check_loads_nothing_that_solves_or_exports(file, needed):
    modules = modules_of("check", EXAMPLES / file)
    assert "synth.checker.clock" in modules and modules & {*HEAVY, "yaml"} == needed
    unused = "solver|proof|repairer|explore|api|layout|patches|report.page|.*[.](form|scheduler|exporter)$"
    assert not {name for name in modules if re.match(f"synth.({unused})", name)}


def test_the_list_of_commands_has_the_first_line_of_each_help():
    assert {name: loaded(name).help.splitlines()[0] for name in COMMANDS} == COMMANDS
