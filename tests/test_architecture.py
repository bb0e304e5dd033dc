"""The imports run one way, as the table of packages in docs/architecture.md has them."""

import ast
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import pytest

from synth.families import FAMILIES

ROOT = Path(__file__).resolve().parents[1]
HEAVY_LIBRARIES = {"distributed", "importlib.metadata", "matplotlib", "networkx", "ortools", "pydantic"}
HEAVY_LIBRARIES |= {"sympy", "triton", "typer", "yaml", "z3"}
# Loading this many lines of our own takes about as long as a small library.
HEAVY_LINES = 500
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "synth").rglob("*.py")
}


class Import(NamedTuple):
    importer: str
    module: str
    # "top", "types", or "def" and the name of its function.
    place: str


def is_within(module, package):
    return f"{module}.".startswith(f"{package}.")


def imports_in(importer, node, place):
    if isinstance(node, ast.Import):
        yield from (Import(importer, alias.name, place) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for name in (f"{node.module}.{alias.name}" for alias in node.names):
            yield Import(importer, name if name in PATHS else node.module, place)
    elif isinstance(node, ast.FunctionDef) and place == "top":
        place = f"def {node.name}"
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


def test_a_family_is_reached_through_the_protocols():
    for package, _ in FAMILIES.values():
        outside = {one for one in own_imports() if is_within(one.module, package) > is_within(one.importer, package)}
        assert not {one for one in outside if one.importer.split(".")[1] in ("families", "solving", "report", "api")}


def test_the_checker_reads_no_edge_of_a_loop():
    imported = {one.module for one in own_imports() if is_within(one.importer, "synth.checker")}
    assert "synth.loop.graph" not in imported


def test_only_the_solver_imports_or_tools():
    assert {one.importer.split(".")[1] for one in imports() if is_within(one.module, "ortools")} == {"solver"}


def test_an_import_inside_a_function_puts_off_something_heavy():
    graph = nx.DiGraph([one[:2] for one in imports() if one.place == "top"])
    graph.add_nodes_from(name for one in imports() for name in one[:2])

    for importer, place in {(one.importer, one.place) for one in imports() if one.place.startswith("def")}:
        modules = {one.module for one in imports() if (one.importer, one.place) == (importer, place)}
        put_off = modules.union(*(nx.descendants(graph, name) for name in modules)) - nx.descendants(graph, importer)
        lines = sum(PATHS[name].read_text().count("\n") for name in put_off & PATHS.keys())
        has_library = any(is_within(name, heavy) for name in put_off for heavy in HEAVY_LIBRARIES)
        assert has_library or lines >= HEAVY_LINES, f"{importer}, {place}: import {modules} at the top"
