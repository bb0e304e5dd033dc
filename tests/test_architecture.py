"""The imports follow the table of packages in docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def documented_order():
    table = (ROOT / "docs/architecture.md").read_text().split("## Packages")[1].split("\n## ")[0]
    first_cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    return re.findall(r"`(\w+)`", " ".join(first_cells))


def imports():
    """Each package or top-level module, with each module that it imports anywhere."""
    for path in (ROOT / "synth").rglob("*.py"):
        package = path.relative_to(ROOT / "synth").parts[0].removesuffix(".py")
        if package.startswith("__"):
            continue
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield package, node.module
            elif isinstance(node, ast.Import):
                yield from ((package, alias.name) for alias in node.names)


def test_a_package_imports_only_those_before_it():
    order = documented_order()
    pairs = {(package, module.split(".")[1]) for package, module in imports() if module.startswith("synth.")}
    assert not {pair for pair in pairs if order.index(pair[1]) > order.index(pair[0])}


def test_only_the_solver_imports_or_tools():
    assert {package for package, module in imports() if module.startswith("ortools")} == {"solver"}
