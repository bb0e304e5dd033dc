"""Copies of the stand-in to patch, and running what they then hold."""

import importlib
import runpy
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

PACKAGE = Path(__file__).parent / "Tensile"
SCHEDULES = "Tensile/Components/CustomSchedule.py"


def copy_into(folder):
    for name in ("Tensile", "rocisa"):
        shutil.copytree(PACKAGE.parent / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def git(folder, *arguments, diff=""):
    done = subprocess.run(["git", *arguments], cwd=folder, input=diff.encode(), capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()


def apply(diff, folder):
    git(folder, "apply", diff=diff)


@contextmanager
def imported(folder):
    """While this lasts, `Tensile` is the package in `folder`."""
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        yield importlib.import_module("Tensile.Components.CustomSchedule")
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = writes_bytecode
        for name in [name for name in sys.modules.keys() - before if name.split(".")[0] in ("Tensile", "rocisa")]:
            del sys.modules[name]


def registry(*functions):
    """The stand-in's CustomSchedule.py with these functions pasted in, and none of its own."""
    with imported(PACKAGE.parent) as module:
        module.REGISTRY.clear()
        for source in functions:
            exec(source, vars(module))
        return module


def run_unit_tests(folder):
    """The names of the tests, all of which must pass."""
    with imported(folder):
        found = {}
        for path in sorted((folder / "Tensile/Tests/unit").glob("test_*.py")):
            found |= {name: test for name, test in runpy.run_path(str(path)).items() if name.startswith("test_")}
        for test in found.values():
            test()
    return list(found)


def data_type(letter):
    return SimpleNamespace(
        isHalf=lambda: letter == "H",
        isBFloat16=lambda: letter == "B",
        isInt8=lambda: letter == "I8",
        is8bitFloat=lambda: letter in ("F8", "B8"),
        numBytes=lambda: {"S": 4, "H": 2, "B": 2}.get(letter, 1),
    )


def live(record):
    """A kernel's record as the dict that Tensile passes to the registry."""
    types = dict.fromkeys(("DataType", "DataTypeA", "DataTypeB"), data_type(record["ProblemType"]["DataType"]))
    switches = {"UseCustomMainLoopSchedule": 1, "EnableMatrixInstruction": True, "UnrollLoopSwapGlobalReadOrder": 0}
    return switches | record | {"ProblemType": record["ProblemType"] | types, "ISA": tuple(record["ISA"])}
