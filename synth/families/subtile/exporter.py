"""Writes Subtile schedules for their users."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from synth.checker import clock
from synth.errors import InputError
from synth.families.exporter import Collected, Exporter
from synth.families.subtile.adapter.entries import entry
from synth.families.subtile.adapter.module import collected, module_text
from synth.families.subtile.adapter.patch import patch, require_patchable
from synth.families.subtile.adapter.refusals import require_buildable_kernel
from synth.families.subtile.benchmark_yaml import benchmark_yaml
from synth.families.subtile.family import FAMILY
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.lifetimes import assign_registers
from synth.families.subtile.paths import PathsSchedule
from synth.families.subtile.registers import two_sets_hold
from synth.families.subtile.text import print_paths, print_preloop
from synth.loop.machine import Machine
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch

_LEAST_PGR = {"nll": 1, "ngll": 2}


class SubtileExporter(Exporter[SubtileKernel, PathsSchedule]):
    formats = ("paths", "subtile", "tensile-yaml")

    def text(self, schedule: PathsSchedule, format: str, part: str, remarks: Sequence[str]) -> str:
        if format == "tensile-yaml":
            return benchmark_yaml(schedule.kernel)
        if format == "subtile":
            return module_text([entry(schedule, remarks)])
        return print_preloop(schedule.preloop or ()) if part == "preloop" else print_paths(getattr(schedule, part))

    def require_part(self, kernel: SubtileKernel, part: str) -> None:
        if kernel.config.pgr < _LEAST_PGR.get(part, 0):
            raise InputError(f"a kernel with PGR {kernel.config.pgr} has no {part.upper()}: use --part main or preloop")

    def require_format(self, kernel: SubtileKernel, format: str) -> None:
        if format in ("subtile", "tensile-yaml"):
            require_buildable_kernel(kernel)

    def collected(self, schedules: Iterable[tuple[PathsSchedule, Sequence[str]]], format: str) -> Collected | None:
        return collected(schedules) if format == "subtile" else None

    def require_patchable(self, kernel: SubtileKernel, checkout: Checkout) -> None:
        require_buildable_kernel(kernel)
        require_patchable(checkout)

    def patch(self, schedule: PathsSchedule, machine: Machine, checkout: Checkout, remarks: Sequence[str]) -> Patch:
        return patch(schedule, checkout, remarks)

    def result_fields(self, schedule: PathsSchedule) -> dict[str, Any]:
        geometry, main = schedule.kernel.geometry, schedule.main
        return {"registers": {"fitsTwoSets": two_sets_hold(geometry, main), **assign_registers(geometry, main)}}

    def notes(self, schedule: PathsSchedule, machine: Machine) -> list[str]:
        if schedule.order is None:
            return []
        (body,) = FAMILY.bodies(replace(schedule, order=None), machine)
        cycles = round(clock.cycles(body, machine))
        return [f"without its order, under TensileLite's interleaver, this text takes {cycles:,} cycles"]


EXPORTER = SubtileExporter()
