"""Writes CMS schedules for their users."""

from collections.abc import Sequence

from synth.families.cms.benchmark_yaml import benchmark_yaml
from synth.families.cms.export import branch_source, function_source, registration_notice
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.upstream.patch import cms_patch, require_patchable
from synth.families.exporter import Exporter
from synth.loop.machine import Machine
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch


class CmsExporter(Exporter[CmsKernel, CmsSchedule]):
    formats = ("cms", "cms-branch", "tensile-yaml")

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


EXPORTER = CmsExporter()
