"""Assembly as a Family."""

from collections.abc import Mapping, Sequence
from typing import Any

from synth.checker.profile import Profile
from synth.checker.verdict import Verdict
from synth.families.assembly.kernel import AssemblyKernel, AssemblySchedule
from synth.families.assembly.record import KEY, kernel_from_record, kernel_record
from synth.families.assembly.verdict import check_against, check_assembly
from synth.families.protocol import Family
from synth.loop.instruction import Instruction
from synth.loop.machine import Machine


class AssemblyFamily(Family[AssemblyKernel, AssemblySchedule]):
    formats = ("assembly",)
    schedule_key = KEY

    def holds(self, record: Mapping[str, Any]) -> bool:
        return KEY in record

    def kernel_record(self, kernel: AssemblyKernel) -> dict[str, Any]:
        return kernel_record(kernel)

    def kernel_from_record(self, record: Mapping[str, Any]) -> AssemblyKernel:
        return kernel_from_record(record)

    def schedule_record(self, schedule: AssemblySchedule) -> dict[str, Any]:
        return kernel_record(schedule.kernel)

    def schedule_from_record(self, record: Mapping[str, Any]) -> AssemblySchedule:
        return AssemblySchedule(kernel_from_record(record))

    def bodies(self, schedule: AssemblySchedule, machine: Machine) -> list[list[Instruction]]:
        return [schedule.kernel.body(loop, machine) for loop in schedule.kernel.loops]

    def profiles(self, schedule: AssemblySchedule, machine: Machine) -> list[Profile]:
        return [schedule.kernel.profile(loop, machine) for loop in schedule.kernel.loops]

    def judge(self, schedule: AssemblySchedule, machine: Machine, *, timed: bool = True) -> Verdict:
        return check_assembly(schedule.kernel, machine, timed=timed)

    def judge_against(self, schedule: AssemblySchedule, original: AssemblySchedule, machine: Machine) -> Verdict:
        return check_against(schedule.kernel, original.kernel, machine)

    def text(self, schedule: AssemblySchedule, format: str, part: str, remarks: Sequence[str]) -> str:
        return schedule.kernel.listing.text


FAMILY = AssemblyFamily()
