"""Poses CMS kernels to the solver and the proofs."""

from collections.abc import Iterator
from functools import partial

from synth.families.cms.editing.editor import CmsEditor
from synth.families.cms.family import FAMILY
from synth.families.cms.form import cms_cases, form_like, gap_forms, open_gap_forms
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.support import require_known_packs
from synth.families.editor import Editor
from synth.families.scheduler import Change, Scheduler
from synth.loop.form import Form
from synth.loop.graph import Loop
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.plan import Plan


class CmsScheduler(Scheduler[CmsKernel, CmsSchedule]):
    family = FAMILY

    def editor(self, schedule: CmsSchedule, machine: Machine) -> Editor[CmsSchedule]:
        return CmsEditor(schedule, machine, FAMILY.lds_use(schedule.kernel, machine).ways)

    def cases(self, kernel: CmsKernel, machine: Machine, limits: Limits) -> tuple[Loop, ...]:
        require_known_packs(kernel)
        return cms_cases(kernel, machine, FAMILY.lds_use(kernel, machine), limits)

    def forms(self, kernel: CmsKernel, machine: Machine, limits: Limits) -> Iterator[Form[CmsSchedule]]:
        return gap_forms(kernel, machine, FAMILY.lds_use(kernel, machine), limits)

    def open_forms(self, kernel: CmsKernel, machine: Machine, limits: Limits) -> Iterator[Form[CmsSchedule]]:
        return open_gap_forms(kernel, machine, FAMILY.lds_use(kernel, machine), limits)

    def starts(
        self, schedule: CmsSchedule, machine: Machine, limits: Limits
    ) -> Iterator[tuple[Form[CmsSchedule], Plan]]:
        form = form_like(schedule, machine, FAMILY.lds_use(schedule.kernel, machine), limits)
        return ((form, form.plan_of(schedule, path)) for path in range(schedule.num_code_paths))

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


SCHEDULER = CmsScheduler()
