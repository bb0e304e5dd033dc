"""The kernel families, by name. A new one is a folder, and a line in `FAMILIES`."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from synth.checker.profile import Profile
from synth.checker.verdict import Verdict
from synth.checker.waves import shared_cycles
from synth.errors import InputError
from synth.families.choices import Configuration
from synth.families.protocol import Family, Kernel, Schedule
from synth.loop.instruction import Instruction
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.problem import Problem

if TYPE_CHECKING:
    from synth.families.exporter import Exporter
    from synth.families.scheduler import Scheduler

__all__ = ["Family", "Kernel", "Schedule"]


class Registration(NamedTuple):
    # Its modules `family`, `scheduler` and `exporter` hold a FAMILY, a SCHEDULER and an EXPORTER.
    package: str
    # The key by which a record of one of its schedules is known.
    schedule_key: str


# A kernel's record belongs to the first that holds it. Each part of a family is loaded when it is first needed.
FAMILIES = {
    "subtile": Registration("synth.families.subtile", "paths"),
    "cms": Registration("synth.families.cms", "optSchedule"),
    "assembly": Registration("synth.families.assembly", "assembly"),
}


def family_named(name: str) -> Family[Any, Any]:
    family: Family[Any, Any] = import_module(f"{FAMILIES[name].package}.family").FAMILY
    return family


def exporter_named(name: str) -> "Exporter[Any, Any]":
    exporter: Exporter[Any, Any] = import_module(f"{FAMILIES[name].package}.exporter").EXPORTER
    return exporter


def exporter_of(kernel: Kernel) -> "Exporter[Any, Any]":
    return exporter_named(kernel.family)


def scheduler_of(kernel: Kernel) -> "Scheduler[Any, Any]":
    scheduler: Scheduler[Any, Any] = import_module(f"{FAMILIES[kernel.family].package}.scheduler").SCHEDULER
    return scheduler


def family_of(kernel: Kernel) -> Family[Any, Any]:
    return family_named(kernel.family)


def holder_of(record: Mapping[str, Any]) -> Family[Any, Any]:
    for family in map(family_named, FAMILIES):
        if family.holds(record):
            return family
    raise InputError("the record holds no kernel: it needs `tile`, `config` (Subtile) or a map `kernel` (CMS)")


def kernel_record(kernel: Kernel) -> dict[str, Any]:
    return family_of(kernel).kernel_record(kernel)


def configuration_of(kernel: Kernel) -> Configuration | None:
    return family_of(kernel).configuration(kernel)


def kernel_from_record(record: Mapping[str, Any]) -> Any:
    return holder_of(record).kernel_from_record(record)


def schedule_record(schedule: Schedule) -> dict[str, Any]:
    return family_of(schedule.kernel).schedule_record(schedule)


def schedule_from_record(record: Mapping[str, Any]) -> Any:
    return holder_of(record).schedule_from_record(record)


def bodies(schedule: Schedule, machine: Machine) -> list[list[Instruction]]:
    return family_of(schedule.kernel).bodies(schedule, machine)


def profiles(schedule: Schedule, machine: Machine) -> list[Profile]:
    """One for each code path."""
    return family_of(schedule.kernel).profiles(schedule, machine)


def judge(schedule: Schedule, machine: Machine, *, name: str = "", timed: bool = True) -> Verdict:
    verdict = family_of(schedule.kernel).judge(schedule, machine, timed=timed)
    return replace(verdict, name=name or verdict.name)


def corner_cycles(schedule: Schedule, machine: Machine) -> dict[str, Fraction]:
    """The cycles with each uncertain figure of the machine at each end of its range."""
    occupancy = family_of(schedule.kernel).occupancy(schedule.kernel, machine)
    return {
        name: max(shared_cycles(body, corner, occupancy) for body in bodies(schedule, corner))
        for name, corner in machine.corners().items()
    }


def problem_of(kernel: Kernel, machine: Machine, limits: Limits) -> Problem:
    return Problem(scheduler_of(kernel), kernel, machine, limits)
