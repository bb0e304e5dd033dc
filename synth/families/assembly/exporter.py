"""Writes assembly schedules for their users."""

from collections.abc import Sequence

from synth.families.assembly.kernel import AssemblyKernel, AssemblySchedule
from synth.families.exporter import Exporter
from synth.loop.machine import Machine


class AssemblyExporter(Exporter[AssemblyKernel, AssemblySchedule]):
    formats = ("assembly",)

    def text(self, schedule: AssemblySchedule, format: str, part: str, remarks: Sequence[str]) -> str:
        return schedule.kernel.listing.text

    def notes(self, schedule: AssemblySchedule, machine: Machine) -> list[str]:
        occupancy = schedule.kernel.occupancy(machine)
        note = f"{occupancy}: the solver only approximates that. It orders one wave, and these cycles simulate all"
        return [note] * (occupancy.waves > 1)


EXPORTER = AssemblyExporter()
