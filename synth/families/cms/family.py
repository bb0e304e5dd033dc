"""Custom main-loop schedules as a Family."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from synth.checker.program import Program
from synth.checker.verdict import Verdict
from synth.families.cms import streams
from synth.families.cms.benchmark_yaml import benchmark_yaml
from synth.families.cms.completeness import gaps
from synth.families.cms.editing.editor import CmsEditor
from synth.families.cms.export import branch_source, function_source, registration_notice
from synth.families.cms.form import cms_cases, form_like, gap_forms, open_gap_forms
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.program import CmsPrograms
from synth.families.cms.reading import CmsKernels
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.timeline import Emitter
from synth.families.cms.upstream.patch import cms_patch, require_patchable
from synth.families.cms.verdict import check_cms
from synth.families.editor import Editor
from synth.families.protocol import Change
from synth.families.tiled import SIDES, TiledFamily, with_lds_warning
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


class CmsFamily(TiledFamily[CmsKernel, CmsSchedule]):
    kernels = CmsKernels()
    formats = ("cms", "cms-branch", "tensile-yaml")
    schedule_key = "optSchedule"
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

    def editor(self, schedule: CmsSchedule, machine: Machine) -> Editor[CmsSchedule]:
        return CmsEditor(schedule, machine, self.lds_use(schedule.kernel, machine).ways)

    def program(self, schedule: CmsSchedule, machine: Machine) -> Program | None:
        return None if gaps(schedule) else CmsPrograms(schedule, Emitter(schedule.kernel, machine)).settled()

    def judge(
        self,
        schedule: CmsSchedule,
        machine: Machine,
        *,
        timed: bool = True,
        only: Iterable[str] | None = None,
        disabled: Mapping[str, str] | None = None,
    ) -> Verdict:
        lds = self.lds_use(schedule.kernel, machine)
        verdict = check_cms(schedule, machine, ways=lds.ways, timed=timed, only=only, disabled=disabled)
        return with_lds_warning(verdict, lds, machine)

    def cases(self, kernel: CmsKernel, machine: Machine, limits: Limits) -> tuple[Loop, ...]:
        return cms_cases(kernel, machine, self.lds_use(kernel, machine), limits)

    def forms(self, kernel: CmsKernel, machine: Machine, limits: Limits) -> Iterator[Form[CmsSchedule]]:
        return gap_forms(kernel, machine, self.lds_use(kernel, machine), limits)

    def open_forms(self, kernel: CmsKernel, machine: Machine, limits: Limits) -> Iterator[Form[CmsSchedule]]:
        return open_gap_forms(kernel, machine, self.lds_use(kernel, machine), limits)

    def starts(
        self, schedule: CmsSchedule, machine: Machine, limits: Limits
    ) -> Iterator[tuple[Form[CmsSchedule], Plan]]:
        form = form_like(schedule, machine, self.lds_use(schedule.kernel, machine), limits)
        return ((form, form.plan_of(schedule, path)) for path in range(schedule.num_code_paths))

    def text(self, schedule: CmsSchedule, format: str, part: str, remarks: Sequence[str]) -> str:
        if format == "tensile-yaml":
            return benchmark_yaml(schedule.kernel)
        return (branch_source if format == "cms-branch" else function_source)(schedule, remarks)

    def require_patchable(self, kernel: CmsKernel, checkout: Checkout) -> None:
        require_patchable(kernel, checkout)

    def patch(self, schedule: CmsSchedule, machine: Machine, checkout: Checkout, remarks: Sequence[str]) -> Patch:
        return cms_patch(schedule, checkout, remarks)

    def notes(self, schedule: CmsSchedule, machine: Machine) -> list[str]:
        notice = registration_notice(schedule.kernel)
        return [f"note: {notice} `--format cms-branch` prints that branch alone."] if notice else []

    def as_solvable(self, kernel: CmsKernel) -> tuple[CmsKernel, list[str]]:
        if kernel.is_tf32 and not kernel.use_plr_pack:
            note = "UsePLRPack is switched on: without it, TF32 packs would hold up the first MFMA of every iteration"
            return kernel.replace(use_plr_pack=True), [note]
        return kernel, []

    def changes(
        self, kernel: CmsKernel, machine: Machine, *, lacks_lds: bool, lacks_registers: bool
    ) -> Iterator[list[Change]]:
        wanted = 2 if lacks_lds else 3
        if kernel.lds_buffers != wanted and not lacks_registers:
            yield [(f"--lds-buffers {wanted}", partial(kernel.replace, dtl_plus_lds_buf=wanted == 3))]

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
