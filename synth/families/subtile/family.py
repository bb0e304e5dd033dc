"""Subtile's dependency paths as a Family."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from synth.checker.program import Program
from synth.checker.verdict import Verdict
from synth.families.subtile import variants
from synth.families.subtile.baseline import baseline, why_no_baseline
from synth.families.subtile.config import MI_SIZE
from synth.families.subtile.inference import infer_kernel
from synth.families.subtile.interleave import interleave
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import PathsSchedule
from synth.families.subtile.program import as_interleaved
from synth.families.subtile.reading import SubtileKernels
from synth.families.subtile.record import paths_from_record, paths_record
from synth.families.subtile.text import parse_paths
from synth.families.subtile.verdict import check_paths, completed
from synth.families.tiled import TiledFamily, with_lds_warning
from synth.loop.instruction import Instruction
from synth.loop.machine import Machine

if TYPE_CHECKING:
    from synth.layout import OperandTile


class SubtileFamily(TiledFamily[SubtileKernel, PathsSchedule]):
    kernels = SubtileKernels()
    kernel_key = "config"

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

    def program(self, schedule: PathsSchedule, machine: Machine) -> Program:
        return as_interleaved(completed(schedule), machine)

    def judge(self, schedule: PathsSchedule, machine: Machine, *, timed: bool = True) -> Verdict:
        lds = self.lds_use(schedule.kernel, machine)
        return with_lds_warning(check_paths(schedule, machine, lds.ways, timed=timed), lds, machine)

    def inferred_kernel(self, record: Mapping[str, Any]) -> SubtileKernel:
        return infer_kernel(parse_paths(str(record["paths"])))

    def why_no_baseline(self, kernel: SubtileKernel) -> str | None:
        return why_no_baseline(kernel)

    def baseline(self, kernel: SubtileKernel) -> PathsSchedule | None:
        return None if why_no_baseline(kernel) else baseline(kernel)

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
