"""The two kernel families behind one set of functions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from synth.checker.verdict import Verdict
from synth.cms.kernel import CmsKernel
from synth.cms.schedule import CmsSchedule
from synth.cms.timeline import instructions
from synth.cms.verdict import check_cms
from synth.errors import InputError
from synth.lds import lds_use
from synth.loop.instruction import Instruction
from synth.loop.machine import Machine
from synth.subtile.interleave import interleave
from synth.subtile.kernel import SubtileKernel
from synth.subtile.paths import PathsSchedule
from synth.subtile.record import paths_from_record, paths_record
from synth.subtile.verdict import check_paths

Kernel = CmsKernel | SubtileKernel
Schedule = CmsSchedule | PathsSchedule


def family_of(kernel: Kernel) -> str:
    return "cms" if isinstance(kernel, CmsKernel) else "subtile"


def kernel_record(kernel: Kernel) -> dict[str, Any]:
    """A kernel file: `config` and `kernel` for Subtile, `kernel` alone for CMS."""
    return {"kernel": kernel.record()} if isinstance(kernel, CmsKernel) else kernel.record()


def kernel_from_record(record: Mapping[str, Any]) -> Kernel:
    if "config" in record:
        return SubtileKernel.from_record(dict(record))
    if not isinstance(record.get("kernel"), Mapping):
        raise InputError("the record names no kernel: it needs `config` (Subtile) or `kernel` (CMS)")
    return CmsKernel.from_tensile(record["kernel"])


def schedule_record(schedule: Schedule) -> dict[str, Any]:
    return schedule.record() if isinstance(schedule, CmsSchedule) else paths_record(schedule)


def schedule_from_record(record: Mapping[str, Any]) -> Schedule:
    return paths_from_record(record) if "config" in record else CmsSchedule.from_record(record)


def bodies(schedule: Schedule, machine: Machine) -> list[list[Instruction]]:
    """The main loop's instructions in issue order, per code path."""
    ways = lds_use(schedule.kernel, machine).ways
    if isinstance(schedule, PathsSchedule):
        return [interleave(schedule.kernel, schedule.main, machine, ways)]
    return [instructions(schedule, path, machine, ways) for path in range(schedule.num_code_paths)]


def judge(
    schedule: Schedule,
    machine: Machine,
    *,
    name: str = "",
    timed: bool = True,
    only: Iterable[str] | None = None,
    disabled: Mapping[str, str] | None = None,
) -> Verdict:
    """Every rule, and the cycles under the kernel's own LDS layouts."""
    lds = lds_use(schedule.kernel, machine)
    if isinstance(schedule, CmsSchedule):
        verdict = check_cms(schedule, machine, ways=lds.ways, timed=timed, only=only, disabled=disabled)
    else:
        verdict = check_paths(schedule, machine, lds.ways, timed=timed)
    warnings = verdict.warnings
    if lds.ways and lds.bytes.total > machine.lds.bytes:
        warnings += (f"its LDS layouts need {lds.bytes.total:,} bytes, and {machine.name} has {machine.lds.bytes:,}",)
    return replace(verdict, name=name or verdict.name, warnings=warnings)
