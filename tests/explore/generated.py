"""Runs the test files that `synth golden` writes, in this process."""

import runpy
import sys

import pytest

from tests.explore import stand_in_tensile
from tests.stand_in import checkout


def failures(path):
    """The message of each test that fails, by its name."""
    module, failed = runpy.run_path(str(path)), {}
    for case in module["pytestmark"].args[1]:
        for name, test in module.items():
            try:
                if name.startswith("test_"):
                    test(case)
            except (AssertionError, pytest.fail.Exception) as failure:
                failed[name] = str(failure)
    return failed


def install(monkeypatch, live_text):
    monkeypatch.setitem(sys.modules, "Tensile.Components.Subtile", stand_in_tensile.subtile_package(live_text))


def failures_with(path, *functions):
    """The same in a TensileLite that has these functions as well."""
    with checkout.imported(checkout.PACKAGE.parent) as module:
        for function in functions:
            exec(function, vars(module))
        return failures(path)
