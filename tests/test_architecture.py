"""The imports run one way, as the table of packages in docs/architecture.md has them."""

import ast
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import pytest

from synth.families import FAMILIES

ROOT = Path(__file__).resolve().parents[1]
HEAVY_LIBRARIES = {"distributed", "importlib.metadata", "matplotlib", "networkx", "ortools", "pydantic"}
HEAVY_LIBRARIES |= {"sympy", "triton", "yaml", "z3"}
# Loading this many lines of our own takes about as long as a small library.
HEAVY_LINES = 500
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "synth").rglob("*.py")
}


class Import(NamedTuple):
    importer: str
    module: str
    # "top", "types" or "function".
    place: str


def is_within(module, package):
    return f"{module}.".startswith(f"{package}.")


def imports_in(importer, node, place):
    if isinstance(node, ast.Import):
        yield from (Import(importer, alias.name, place) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for name in (f"{node.module}.{alias.name}" for alias in node.names):
            yield Import(importer, name if name in PATHS else node.module, place)
    elif isinstance(node, ast.FunctionDef):
        place = "function"
    elif isinstance(node, ast.If) and getattr(node.test, "id", None) == "TYPE_CHECKING":
        place = "types"
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from imports_in(importer, child, place)


@cache
def imports():
    return {one for name, path in PATHS.items() for one in imports_in(name, ast.parse(path.read_text()), "top")}


def own_imports():
    return {one for one in imports() if one.module in PATHS}


def cycles(edges):
    return [sorted(group) for group in nx.strongly_connected_components(nx.DiGraph(edges)) if len(group) > 1]


def test_no_modules_import_each_other():
    assert not cycles([one[:2] for one in own_imports()])


def test_in_no_folder_do_its_files_and_folders_import_each_other():
    edges = []
    for importer, module, _ in own_imports():
        ours, theirs = importer.split("."), module.split(".")
        for depth in range(1, min(len(ours), len(theirs))):
            if ours[depth] != theirs[depth]:
                edges.append((".".join(ours[: depth + 1]), ".".join(theirs[: depth + 1])))
                break
    assert not cycles(edges)


def test_a_package_imports_only_those_before_it():
    table = (ROOT / "docs/architecture.md").read_text().split("## Packages")[1].split("\n## ")[0]
    order = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)))
    package_of = {name: name.split(".")[1] for name in PATHS if name not in ("synth", "synth.__main__")}
    assert sorted(order) == sorted(set(package_of.values()))
    rank = {name: order.index(package) for name, package in package_of.items()}
    assert not {one for one in own_imports() if rank.get(one.module, len(order)) > rank.get(one.importer, len(order))}


@pytest.mark.parametrize("package", ["loop", "checker", "solver", "proof"])
def test_the_core_imports_no_family(package):
    graph = nx.DiGraph([one[:2] for one in own_imports()])
    reached = set().union(*(nx.descendants(graph, name) for name in graph if is_within(name, f"synth.{package}")))
    assert reached
    assert not {name for name in reached if is_within(name, "synth.families")}


def test_no_family_imports_another():
    packages = [registration.package for registration in FAMILIES.values()]
    for package in packages:
        shared = {one for one in own_imports() if is_within(one.importer, "synth.families")}
        assert not {one for one in shared if is_within(one.module, package) and not is_within(one.importer, package)}


def test_the_checker_reads_no_edge_of_a_loop():
    imported = {one.module for one in own_imports() if is_within(one.importer, "synth.checker")}
    assert "synth.loop.graph" not in imported


def test_only_the_solver_imports_or_tools():
    assert {one.importer.split(".")[1] for one in imports() if is_within(one.module, "ortools")} == {"solver"}


def test_an_import_inside_a_function_puts_off_something_heavy():
    graph = nx.DiGraph([one[:2] for one in imports() if one.place == "top"])
    graph.add_nodes_from(name for one in imports() for name in one[:2])

    def is_heavy(one):
        put_off = {one.module, *nx.descendants(graph, one.module)} - nx.descendants(graph, one.importer)
        lines = sum(PATHS[name].read_text().count("\n") for name in put_off & PATHS.keys())
        return lines >= HEAVY_LINES or any(is_within(name, heavy) for name in put_off for heavy in HEAVY_LIBRARIES)

    assert not {one for one in imports() if one.place == "function" and not is_heavy(one)}


def loaded_by(*arguments):
    program = (
        "import atexit, sys; from synth.cli import main\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    run = subprocess.run([sys.executable, "-c", program, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return set(run.stderr.splitlines()[-1].split())


def test_help_loads_no_command():
    loaded = loaded_by("--help")
    assert loaded & PATHS.keys() == {"synth", "synth.cli", "synth.cli.app", "synth.cli.exits", "synth.errors"}
    assert not loaded & HEAVY_LIBRARIES


@pytest.mark.parametrize("file", ["examples/gemm.s", "examples/pasted_function.txt"])
def test_check_loads_nothing_that_solves_or_exports(file):
    loaded = loaded_by("check", file)
    unused = r"synth\.(solver|proof|repairer|patches|explore|layout|loop\.(form|problem)|.*\.(scheduler|exporter))"
    assert not {name for name in loaded if re.match(unused, name)}
    assert not loaded & {"matplotlib", "ortools", "yaml", "z3"}
