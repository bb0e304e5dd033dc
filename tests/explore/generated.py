"""Runs the test files that `synth golden` writes, in this process."""

import runpy
from importlib import import_module

import pytest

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


def failures_with(path, *functions, live_text=None):
    """The same in a TensileLite that has these CMS functions as well, or whose Subtile scheduler prints that text."""
    with checkout.imported(checkout.PACKAGE.parent) as module:
        for function in functions:
            exec(function, vars(module))
        if live_text:
            scheduler = import_module("Tensile.Components.Subtile.LogicalScheduler").LogicalScheduler
            scheduler.print_emit_dep_order = lambda _: live_text
        return failures(path)
