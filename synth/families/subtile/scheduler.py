"""Poses Subtile kernels to the solver and the proofs."""

from collections.abc import Iterator

from synth.families.editor import Editor
from synth.families.scheduler import Change, Scheduler
from synth.families.subtile import variants
from synth.families.subtile.editing.editor import PathsEditor
from synth.families.subtile.family import FAMILY
from synth.families.subtile.form import open_paths_forms, paths_forms
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.loop import SubtileLoop
from synth.families.subtile.paths import PathsSchedule
from synth.families.subtile.registers import live_vgprs
from synth.families.subtile.starts import paths_starts
from synth.loop.form import Form
from synth.loop.graph import Loop
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.plan import Plan


class SubtileScheduler(Scheduler[SubtileKernel, PathsSchedule]):
    family = FAMILY

    def editor(self, schedule: PathsSchedule, machine: Machine) -> Editor[PathsSchedule]:
        return PathsEditor(schedule, machine, FAMILY.lds_use(schedule.kernel, machine).ways)

    def cases(self, kernel: SubtileKernel, machine: Machine, limits: Limits) -> tuple[Loop, ...]:
        return (SubtileLoop(kernel, machine, FAMILY.lds_use(kernel, machine), limits.pins).loop,)

    def forms(self, kernel: SubtileKernel, machine: Machine, limits: Limits) -> Iterator[Form[PathsSchedule]]:
        return paths_forms(kernel, machine, FAMILY.lds_use(kernel, machine), limits)

    def open_forms(self, kernel: SubtileKernel, machine: Machine, limits: Limits) -> Iterator[Form[PathsSchedule]]:
        return open_paths_forms(kernel, machine, FAMILY.lds_use(kernel, machine), limits)

    def starts(
        self, schedule: PathsSchedule, machine: Machine, limits: Limits
    ) -> Iterator[tuple[Form[PathsSchedule], Plan]]:
        return paths_starts(schedule, machine, FAMILY.lds_use(schedule.kernel, machine), limits)

    def fits_registers(self, schedule: PathsSchedule, machine: Machine, vgprs: int) -> bool:
        return live_vgprs(schedule.kernel, machine, schedule.main) <= vgprs

    def fitted(self, kernel: SubtileKernel, machine: Machine, limits: Limits) -> SubtileKernel:
        return variants.fitted(kernel, machine, limits.vgpr_budget(machine))

    def changes(
        self, kernel: SubtileKernel, machine: Machine, *, lacks_lds: bool, lacks_registers: bool
    ) -> Iterator[list[Change]]:
        return variants.changes(kernel, machine, lacks_lds, lacks_registers)


SCHEDULER = SubtileScheduler()
