"""`verify` accepts what was issued, and nothing that claims more than it proves."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import synth
from synth.proof import smt
from synth.proof.certificate import digest
from synth.solving.solve import solve_problem
from tests.proof.samples import GFX950, posed

QUESTIONS = {
    "total": ("64x64x64", {"max_cycles": 383}),
    "window": ("128x128x64", {"pgr": 1}),
    "head start": ("64x64x64", {"pgr": 0}),
    "convention": ("64x64x64", {"family": "cms", "pins": {"LRA0[1]": 5, "LRB0[1]": 5}}),
    "circuit": ("64x64x64", {"family": "cms"}),
    "capacity": ("64x64x64", {"family": "cms", "max_vgprs": 55}),
    "barrier": ("64x64x64", {"max_barriers": 0}),
    "circle": ("64x64x64", {"family": "cms", "pins": {"LRA0": 6}}),
    "solver": ("96x96x64", {"family": "cms", "max_barriers": 1, "pins": {"GRA[1]": 2, "LRB0[0]": 3}}),
}


@cache
def _text(name):
    tile, settings = QUESTIONS[name]
    return json.dumps(solve_problem(posed(tile, **settings), 1 if name == "solver" else 0.05).certificate)


def issued(name):
    return json.loads(_text(name))


def changed(name, path, value):
    certificate = holder = issued(name)
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        holder = holder[key]
    assert holder[last] != value
    holder[last] = value
    return certificate


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_kind_verifies(name):
    certificate = issued(name)
    kinds = {argument["kind"] for argument in certificate["arguments"]} or {"solver"}
    assert kinds == {"circuit" if name in ("circle", "head start", "convention") else name}
    assert synth.verify(certificate, machine=GFX950)[:2] == (True, "solver" if name == "solver" else "arithmetic")


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("total", "arguments.0.terms.0.1", 385),
        ("total", "arguments.0.subject", "lds-pipe"),
        ("total", "arguments", []),
        ("total", "limits.max_cycles", 384),
        ("total", "lower_bound", 9000),
        ("total", "machine.loads.service", 88),
        ("total", "premises", ["max-cycles"]),
        ("total", "premises", ["load-pipe", "max-cycles", "max-barriers"]),
        ("window", "lower_bound", 9000),
        ("window", "claim", "infeasible"),
        ("window", "arguments.0.iterations", 0),
        ("window", "arguments.0.witness.0.0", "branch"),
        ("window", "kernel.config.pgr", 2),
        ("circuit", "arguments.0.iterations", 1),
        ("circuit", "arguments.1.witness.0.1", 7),
        ("circuit", "arguments.0.witness", []),
        ("circuit", "kernel.kernel.DtlPlusLdsBuf", True),
        ("circuit", "machine.loads.latency", 500),
        ("head start", "kernel.config.pgr", 1),
        ("head start", "arguments.0.terms.4.1", 600),
        ("convention", "conventions", []),
        ("convention", "premises", ["operand", "pin:LRA0[1]"]),
        ("capacity", "limits.max_vgprs", 56),
        ("capacity", "arguments.0.allowed", 54),
        ("barrier", "limits.max_barriers", 1),
        ("circle", "limits.pins.LRA0", [1, 6]),
        ("solver", "limits.max_barriers", 2),
        ("solver", "limits.pins", {"GRA[1]": [4, 4], "LRB0[0]": [3, 3]}),
        ("solver", "kernel.kernel.DtlPlusLdsBuf", True),
        ("solver", "lower_bound", 9000),
    ],
)
def test_a_change_is_rejected_even_with_a_fresh_digest(name, path, value):
    certificate = changed(name, path, value)
    assert synth.verify(certificate).accepted is False
    assert synth.verify(certificate | {"sha256": digest(certificate)}).accepted is False


def test_a_convention_stands_in_the_first_line():
    assert issued("convention")["conventions"] == ["the MFMAs keep their natural order"]
    assert synth.verify(issued("convention")).messages[0].endswith(", if the MFMAs keep their natural order")
    assert issued("circle")["conventions"] == []
    assert " if " not in synth.verify(issued("circle")).messages[0]


def as_released(certificate):
    """The first release named no conventions."""
    premises = [name for name in certificate["premises"] if name != "convention"]
    old = {key: value for key, value in certificate.items() if key != "conventions"} | {"premises": premises}
    return old | {"sha256": digest(old)}


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_released_certificate_is_judged_by_its_claim(name):
    verification = synth.verify(as_released(issued(name)))
    assert verification.accepted
    assert verification.messages[0] == synth.verify(issued(name)).messages[0]


def test_a_released_certificate_is_about_the_shipped_machine_although_that_has_gained_figures():
    verification = synth.verify(Path(__file__).parents[1] / "released/certificates/cms_bound.json", machine=GFX950)
    assert verification.accepted
    assert verification.messages[0].endswith("in the shipped model of gfx950")


def test_a_released_bound_stands_where_it_has_since_been_raised():
    assert synth.verify(as_released(changed("head start", "lower_bound", 1196))).accepted


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [("head start", "lower_bound", 9000), ("total", "limits.max_cycles", 900), ("circle", "limits.pins.LRA0", [1, 6])],
)
def test_a_released_claim_that_is_false_is_rejected(name, path, value):
    assert synth.verify(as_released(changed(name, path, value))).accepted is False


def test_a_proof_about_another_machine_says_so():
    certificate = changed("total", "machine.lds.latency", 50)
    certificate["sha256"] = digest(certificate)
    assert "not the shipped" in synth.verify(certificate).messages[0]
    assert synth.verify(certificate, machine=GFX950).accepted is False
    assert synth.verify(issued("total"), machine=GFX950.with_figures({"loads.service": 88})).accepted is False


@pytest.mark.parametrize("record", [{}, {"claim": "infeasible", "format_version": 2}])
def test_other_files_are_bad_input(record):
    with pytest.raises(synth.InputError, match="certificate"):
        synth.verify(record)


def test_arithmetic_needs_neither_solver(tmp_path):
    paths = [tmp_path / f"{name}.json" for name in QUESTIONS if name != "solver"]
    for path in paths:
        path.write_text(_text(path.stem))
    code = (
        "import sys, synth; "
        "print(all(synth.verify(path).accepted for path in sys.argv[1:]), {'ortools', 'z3'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", code, *paths], capture_output=True, text=True, check=True)
    assert run.stdout == "True set()\n"


def test_a_missing_z3_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)
    with pytest.raises(synth.InputError, match=r'pip install "\.\[z3\]"'):
        synth.verify(issued("solver"))


def test_z3_without_time_is_undecided():
    problem = posed("64x64x64")
    assert smt.is_satisfiable(problem, problem.cases[0], frozenset(), 0) is None
