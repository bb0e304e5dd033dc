"""A family of one file is solved, bounded and certified without a change to the core."""

import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

import synth
from synth import families
from synth.checker import clock
from synth.checker.verdict import Verdict, Violation
from synth.families.exporter import Exporter
from synth.families.protocol import Family
from synth.families.scheduler import Scheduler
from synth.loop.instruction import Unit
from synth.loop.limits import Limits
from synth.solving.solve import solve_problem
from tests.solver.tiny import MACHINE, WAIT, TinyForm


@dataclass(frozen=True)
class Toy:
    """One read, which the last of some MFMAs needs."""

    mfmas: int
    family = name = "toy"
    arch = "gfx950"


@dataclass(frozen=True)
class Listed:
    kernel: Toy
    body: tuple


class ToyForm(TinyForm):
    def __init__(self, kernel):
        super().__init__("r", kernel.mfmas, [("r", f"M{kernel.mfmas - 1}", WAIT)])
        self.kernel = kernel

    def schedules(self, plan):
        return (Listed(self.kernel, tuple(body)) for body in super().schedules(plan))


class ToyFamily(Family):
    def holds(self, record):
        return "mfmas" in record

    def kernel_record(self, kernel):
        return {"mfmas": kernel.mfmas}

    def kernel_from_record(self, record):
        return Toy(record["mfmas"])

    def schedule_record(self, schedule):
        return self.kernel_record(schedule.kernel) | {"order": [one.text for one in schedule.body]}

    def schedule_from_record(self, record):
        raise NotImplementedError

    def bodies(self, schedule, machine):
        return [list(schedule.body)]

    def judge(self, schedule, machine, *, timed=True):
        order = [one.text for one in schedule.body]
        is_awaited = "wait" in order[order.index("r") : order.index(f"M{schedule.kernel.mfmas - 1}")]
        violations = () if is_awaited else (Violation("unawaited", "the read is not awaited"),)
        return Verdict("toy", violations, cycles=clock.cycles(schedule.body, machine))


class ToyScheduler(Scheduler):
    family = ToyFamily()

    def cases(self, kernel, machine, limits):
        return (ToyForm(kernel).loop,)

    def forms(self, kernel, machine, limits):
        yield ToyForm(kernel)


class ToyExporter(Exporter):
    formats = ("toy",)

    def text(self, schedule, format, part, remarks):
        return " ".join(one.text for one in schedule.body)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    """As a folder of three modules would be."""
    for name, part in {"family": ToyFamily(), "scheduler": ToyScheduler(), "exporter": ToyExporter()}.items():
        monkeypatch.setitem(sys.modules, f"toy.{name}", SimpleNamespace(**{name.upper(): part}))
    monkeypatch.setitem(families.FAMILIES, "toy", families.Registration("toy", "order"))


def solved(kernel, **limits):
    return solve_problem(families.problem_of(kernel, MACHINE, Limits(**limits)), 1)


def test_it_gets_the_best_schedule_in_its_own_form():
    result = solved(Toy(6))
    assert result.status == "optimal" and synth.verify(result.certificate).accepted
    assert result.text().split().index("r") < result.text().split().index("wait")
    assert result.cycles == clock.cycles(
        [one for one in result.schedule.body if one.cost.unit in (Unit.MFMA, Unit.BRANCH)], MACHINE
    )


def test_it_gets_a_proof_where_a_limit_is_impossible():
    result = solved(Toy(2), max_cycles=60)
    assert result.status == "infeasible" and synth.verify(result.certificate).accepted
    assert solved(Toy(2), max_cycles=100).cycles <= 100
