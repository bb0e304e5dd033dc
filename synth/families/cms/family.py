"""Custom main-loop schedules as a Family."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from synth.checker.program import Program
from synth.checker.verdict import Verdict
from synth.families.choices import LDS_LAYOUT_KEYS
from synth.families.cms import streams
from synth.families.cms.completeness import gaps
from synth.families.cms.defaults import ARCHITECTURE
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.program import CmsPrograms
from synth.families.cms.reading import CmsKernels
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.timeline import Emitter
from synth.families.cms.verdict import check_cms
from synth.families.tiled import SIDES, TiledFamily, with_lds_warning
from synth.loop.instruction import Instruction
from synth.loop.machine import Machine, builtin_machine

if TYPE_CHECKING:
    from synth.layout import OperandTile


class CmsFamily(TiledFamily[CmsKernel, CmsSchedule]):
    kernels = CmsKernels()
    kernel_key = "kernel"
    has_validator = True
    numbers_slots = True

    def holds(self, record: Mapping[str, Any]) -> bool:
        return isinstance(record.get("kernel"), Mapping)

    def kernel_record(self, kernel: CmsKernel) -> dict[str, Any]:
        return {"kernel": kernel.record()}

    def identity(self, kernel: CmsKernel) -> dict[str, Any]:
        left_out = ("SwapGlobalReadOrder", "UsePLRPack", "origin")
        return {"kernel": {key: value for key, value in kernel.record().items() if key not in left_out}}

    def has_custom_schedule(self, kernel: CmsKernel) -> bool:
        return kernel.origin.parameters.get("UseCustomMainLoopSchedule") == 1

    def kernel_from_record(self, record: Mapping[str, Any]) -> CmsKernel:
        return CmsKernel.from_tensile(record["kernel"])

    def schedule_record(self, schedule: CmsSchedule) -> dict[str, Any]:
        return schedule.record()

    def schedule_from_record(self, record: Mapping[str, Any]) -> CmsSchedule:
        return CmsSchedule.from_record(record)

    def bodies(self, schedule: CmsSchedule, machine: Machine) -> list[list[Instruction]]:
        emitter = Emitter(schedule.kernel, machine, self.lds_use(schedule.kernel, machine).ways)
        return [emitter.body(schedule, path) for path in range(schedule.num_code_paths)]

    def program(self, schedule: CmsSchedule, machine: Machine) -> Program | None:
        return None if gaps(schedule) else CmsPrograms(schedule, Emitter(schedule.kernel, machine)).settled()

    def judge(self, schedule: CmsSchedule, machine: Machine, *, timed: bool = True) -> Verdict:
        lds = self.lds_use(schedule.kernel, machine)
        return with_lds_warning(check_cms(schedule, machine, ways=lds.ways, timed=timed), lds, machine)

    def judge_record(
        self,
        record: Mapping[str, Any],
        machine: Machine | None,
        rules: str,
        only: Iterable[str] | None,
        disabled: Mapping[str, str] | None,
    ) -> Verdict:
        machine, kernel = machine or builtin_machine(ARCHITECTURE), record.get("kernel")
        states_layouts = isinstance(kernel, Mapping) and any(key in kernel for key in LDS_LAYOUT_KEYS)
        if rules == "tensile" or not states_layouts:
            return check_cms(record, machine, rules, only=only, disabled=disabled)
        schedule = self.schedule_from_record(record)
        lds = self.lds_use(schedule.kernel, machine)
        return with_lds_warning(check_cms(schedule, machine, ways=lds.ways, only=only, disabled=disabled), lds, machine)

    def buffers(self, kernel: CmsKernel) -> tuple[int, dict[str, int]]:
        row_bytes = kernel.depth_u * kernel.element_bytes
        return kernel.lds_buffers, {side: kernel.side(side).macro_tile * row_bytes for side in SIDES}

    def layouts(self, kernel: CmsKernel) -> tuple[str | None, str | None]:
        return kernel.lds_layout_a, kernel.lds_layout_b

    def with_layouts(self, kernel: CmsKernel, a: str | None, b: str | None) -> CmsKernel:
        return kernel.replace(lds_layout_a=a, lds_layout_b=b)

    def with_kernel(self, schedule: CmsSchedule, kernel: CmsKernel) -> CmsSchedule:
        return schedule.model_copy(update={"kernel": kernel})

    def operand_tile(self, kernel: CmsKernel, side: str) -> "OperandTile":
        from synth.layout import OperandTile, Storage

        storage = Storage.TRANSPOSED if kernel.side(side).tlu else Storage.K_CONTIGUOUS
        return OperandTile(
            rows=kernel.side(side).macro_tile,
            depth=kernel.depth_u,
            element_bits=8 * kernel.element_bytes,
            mfma_m=kernel.matrix_instruction[0],
            mfma_k=kernel.matrix_instruction[2],
            read_bytes=streams.read_bytes(kernel, side),
            storage=Storage.TRANSPOSING_READS if streams.has_transposing_reads(kernel, side) else storage,
        )


FAMILY = CmsFamily()
