"""Assembly as a Family."""

from collections.abc import Mapping
from typing import Any

from synth.checker.profile import Profile
from synth.checker.verdict import Verdict
from synth.families.assembly.kernel import AssemblyKernel, AssemblySchedule, kernels_in
from synth.families.assembly.listing import excerpt
from synth.families.assembly.record import KEY, kernel_from_record, kernel_record, schedule_from_record, schedule_record
from synth.families.assembly.verdict import check_against, check_assembly, check_rewritten
from synth.families.protocol import Family
from synth.loop.instruction import Instruction
from synth.loop.machine import Machine
from synth.loop.occupancy import Occupancy


class AssemblyFamily(Family[AssemblyKernel, AssemblySchedule]):
    baseline_name = "the original"

    def holds(self, record: Mapping[str, Any]) -> bool:
        return KEY in record

    def kernel_record(self, kernel: AssemblyKernel) -> dict[str, Any]:
        return kernel_record(kernel)

    def kernel_from_record(self, record: Mapping[str, Any]) -> AssemblyKernel:
        return kernel_from_record(record)

    def schedule_record(self, schedule: AssemblySchedule) -> dict[str, Any]:
        return schedule_record(schedule)

    def schedule_from_record(self, record: Mapping[str, Any]) -> AssemblySchedule:
        return schedule_from_record(record)

    def identity(self, kernel: AssemblyKernel) -> dict[str, Any]:
        return {key: value for key, value in kernel_record(kernel)[KEY].items() if key != "file"}

    def standalone(self, kernel: AssemblyKernel) -> AssemblyKernel:
        if not kernel.listing.is_printed or len(kernel.listing.functions) == 1:
            return kernel
        return next(kernels_in(excerpt(kernel.listing, kernel.function), None, kernel.label, kernel.waves))

    def bodies(self, schedule: AssemblySchedule, machine: Machine) -> list[list[Instruction]]:
        return [schedule.kernel.body(loop, machine) for loop in schedule.kernel.loops]

    def body_name(self, schedule: AssemblySchedule, index: int) -> str:
        return f"loop {schedule.kernel.loops[index].label}"

    def profiles(self, schedule: AssemblySchedule, machine: Machine) -> list[Profile]:
        return [schedule.kernel.profile(loop, machine) for loop in schedule.kernel.loops]

    def occupancy(self, kernel: AssemblyKernel, machine: Machine) -> Occupancy:
        return kernel.occupancy(machine)

    def judge(self, schedule: AssemblySchedule, machine: Machine, *, timed: bool = True) -> Verdict:
        if schedule.original:
            return check_rewritten(schedule.kernel, schedule.original, machine, timed=timed)
        return check_assembly(schedule.kernel, machine, timed=timed)

    def judge_against(self, schedule: AssemblySchedule, original: AssemblySchedule, machine: Machine) -> Verdict:
        return check_against(schedule.kernel, original.kernel, machine)

    def baseline(self, kernel: AssemblyKernel) -> AssemblySchedule:
        return AssemblySchedule(kernel, kernel)


FAMILY = AssemblyFamily()
