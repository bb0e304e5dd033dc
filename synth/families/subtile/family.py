"""Subtile's dependency paths as a Family."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from synth.checker import clock
from synth.checker.program import Program
from synth.checker.verdict import Verdict
from synth.errors import InputError
from synth.families.editor import Editor
from synth.families.protocol import Change, Collected
from synth.families.subtile import variants
from synth.families.subtile.adapter.entries import entry
from synth.families.subtile.adapter.module import collected, module_text
from synth.families.subtile.adapter.patch import patch, require_patchable
from synth.families.subtile.adapter.refusals import require_buildable_kernel
from synth.families.subtile.baseline import baseline, why_no_baseline
from synth.families.subtile.benchmark_yaml import benchmark_yaml
from synth.families.subtile.config import MI_SIZE
from synth.families.subtile.editing.editor import PathsEditor
from synth.families.subtile.form import open_paths_forms, paths_forms
from synth.families.subtile.interleave import interleave
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.lifetimes import assign_registers
from synth.families.subtile.loop import SubtileLoop
from synth.families.subtile.paths import PathsSchedule
from synth.families.subtile.program import as_interleaved
from synth.families.subtile.reading import SubtileKernels
from synth.families.subtile.record import paths_from_record, paths_record
from synth.families.subtile.registers import live_vgprs, two_sets_hold
from synth.families.subtile.starts import paths_starts
from synth.families.subtile.text import print_paths, print_preloop
from synth.families.subtile.verdict import check_paths, completed
from synth.families.tiled import TiledFamily, with_lds_warning
from synth.loop.form import Form
from synth.loop.graph import Loop
from synth.loop.instruction import Instruction
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.plan import Plan
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch

if TYPE_CHECKING:
    from synth.layout import OperandTile

_LEAST_PGR = {"nll": 1, "ngll": 2}


class SubtileFamily(TiledFamily[SubtileKernel, PathsSchedule]):
    kernels = SubtileKernels()
    formats = ("paths", "subtile", "tensile-yaml")
    schedule_key = "paths"

    def holds(self, record: Mapping[str, Any]) -> bool:
        return "config" in record

    def kernel_record(self, kernel: SubtileKernel) -> dict[str, Any]:
        return kernel.record()

    def kernel_from_record(self, record: Mapping[str, Any]) -> SubtileKernel:
        return SubtileKernel.from_record(dict(record))

    def schedule_record(self, schedule: PathsSchedule) -> dict[str, Any]:
        return paths_record(schedule)

    def schedule_from_record(self, record: Mapping[str, Any]) -> PathsSchedule:
        return paths_from_record(record)

    def bodies(self, schedule: PathsSchedule, machine: Machine) -> list[list[Instruction]]:
        ways = self.lds_use(schedule.kernel, machine).ways
        return [interleave(schedule.kernel, schedule.main, machine, ways, schedule.order)]

    def editor(self, schedule: PathsSchedule, machine: Machine) -> Editor[PathsSchedule]:
        return PathsEditor(schedule, machine, self.lds_use(schedule.kernel, machine).ways)

    def program(self, schedule: PathsSchedule, machine: Machine) -> Program:
        return as_interleaved(completed(schedule), machine)

    def judge(self, schedule: PathsSchedule, machine: Machine, *, timed: bool = True) -> Verdict:
        lds = self.lds_use(schedule.kernel, machine)
        return with_lds_warning(check_paths(schedule, machine, lds.ways, timed=timed), lds, machine)

    def cases(self, kernel: SubtileKernel, machine: Machine, limits: Limits) -> tuple[Loop, ...]:
        return (SubtileLoop(kernel, machine, self.lds_use(kernel, machine), limits.pins).loop,)

    def forms(self, kernel: SubtileKernel, machine: Machine, limits: Limits) -> Iterator[Form[PathsSchedule]]:
        return paths_forms(kernel, machine, self.lds_use(kernel, machine), limits)

    def open_forms(self, kernel: SubtileKernel, machine: Machine, limits: Limits) -> Iterator[Form[PathsSchedule]]:
        return open_paths_forms(kernel, machine, self.lds_use(kernel, machine), limits)

    def starts(
        self, schedule: PathsSchedule, machine: Machine, limits: Limits
    ) -> Iterator[tuple[Form[PathsSchedule], Plan]]:
        return paths_starts(schedule, machine, self.lds_use(schedule.kernel, machine), limits)

    def fits_registers(self, schedule: PathsSchedule, machine: Machine, vgprs: int) -> bool:
        return live_vgprs(schedule.kernel, machine, schedule.main) <= vgprs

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
        (body,) = self.bodies(replace(schedule, order=None), machine)
        cycles = round(clock.cycles(body, machine))
        return [f"without its order, under TensileLite's interleaver, this text takes {cycles:,} cycles"]

    def baseline(self, kernel: SubtileKernel) -> PathsSchedule | None:
        return None if why_no_baseline(kernel) else baseline(kernel)

    def fitted(self, kernel: SubtileKernel, machine: Machine, limits: Limits) -> SubtileKernel:
        return variants.fitted(kernel, machine, limits.vgpr_budget(machine))

    def changes(
        self, kernel: SubtileKernel, machine: Machine, *, lacks_lds: bool, lacks_registers: bool
    ) -> Iterator[list[Change]]:
        return variants.changes(kernel, machine, lacks_lds, lacks_registers)

    def buffers(self, kernel: SubtileKernel) -> tuple[int, dict[str, int]]:
        return kernel.geometry.buffers, {name: tensor.buffer_bytes for name, tensor in kernel.geometry.tensors.items()}

    def layouts(self, kernel: SubtileKernel) -> tuple[str | None, str | None]:
        return kernel.kernel.LdsLayoutA, kernel.kernel.LdsLayoutB

    def with_layouts(self, kernel: SubtileKernel, a: str | None, b: str | None) -> SubtileKernel:
        return variants.with_layouts(kernel, a, b)

    def with_kernel(self, schedule: PathsSchedule, kernel: SubtileKernel) -> PathsSchedule:
        return replace(schedule, kernel=kernel)

    def operand_tile(self, kernel: SubtileKernel, side: str) -> "OperandTile":
        from synth.layout import OperandTile

        geometry, parameters = kernel.geometry, kernel.kernel
        return OperandTile(
            rows=parameters.MacroTile0 if side == "A" else parameters.MacroTile1,
            depth=geometry.tensors[side].slice_steps * geometry.dtype.inst_k,
            element_bits=geometry.dtype.bits,
            mfma_m=MI_SIZE,
            mfma_k=geometry.dtype.inst_k,
            wave_size=parameters.WavefrontSize,
        )


FAMILY = SubtileFamily()
