"""Poses assembly kernels to the solver and the proofs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from synth.errors import InputError
from synth.families.assembly.body import Body, obstacle
from synth.families.assembly.family import FAMILY
from synth.families.assembly.flow import MatrixLoop
from synth.families.assembly.form import AssemblyForm, as_written, renamed_form
from synth.families.assembly.kernel import AssemblyKernel, AssemblySchedule, kernels_in
from synth.families.assembly.listing import read_listing
from synth.families.assembly.loop import atoms_of, build_loop
from synth.families.assembly.rewriting import macro_obstacle, rewritten
from synth.families.assembly.rules import Rules
from synth.families.scheduler import Scheduler
from synth.loop.graph import Loop
from synth.loop.limits import Limits
from synth.loop.machine import Machine, builtin_machine
from synth.loop.plan import Plan

_MOST_TO_SOLVE = 5_000


class AssemblyScheduler(Scheduler[AssemblyKernel, AssemblySchedule]):
    family = FAMILY

    def as_solvable(self, kernel: AssemblyKernel) -> tuple[AssemblyKernel, list[str]]:
        """A trace's measurements belong to its lines. Only how its waves shared a SIMD outlasts a new order."""
        if max(len(loop.body) for loop in kernel.loops) > _MOST_TO_SOLVE:
            raise InputError(f"solve takes loops of up to {_MOST_TO_SOLVE:,} instructions: unroll this one less")
        notes = [
            f"the loop {loop.label} stays as it is: {why}" for loop in kernel.loops if (why := _obstacle(kernel, loop))
        ]
        faults = (fault for fault in Rules(kernel).violations() if fault.body)
        notes += [f"a fault of the original's loop, which no result may have: {fault.message}" for fault in faults]
        if not (listing := kernel.listing).measured:
            return kernel, notes
        label = kernel.loops[0].label if len(kernel.loops) == 1 else kernel.label
        plain = read_listing(listing.text, listing.name, listing.arch)
        return next(kernels_in(plain, kernel.name, label, kernel.waves)), notes

    def parts(self, kernel: AssemblyKernel) -> list[AssemblyKernel]:
        """Each is shared by as many waves as the kernel, whatever its own loop suggests."""
        parts = (replace(kernel, label=loop.label) for loop in kernel.loops)
        return [part if _waves(part) == _waves(kernel) else replace(part, waves=_waves(kernel)) for part in parts]

    def joined(self, kernel: AssemblyKernel, schedules: Sequence[AssemblySchedule]) -> AssemblySchedule:
        return rewritten(kernel, {block: new for schedule in schedules for block, new in schedule.blocks.items()})

    def cases(self, kernel: AssemblyKernel, machine: Machine, limits: Limits) -> tuple[Loop, ...]:
        body = _body_of(kernel)
        atoms = atoms_of(body, machine)
        return (build_loop(body, atoms, range(len(atoms)), machine, limits.pins, for_proofs=True),)

    def forms(self, kernel: AssemblyKernel, machine: Machine, limits: Limits) -> Iterator[AssemblyForm]:
        if not _obstacle(kernel, kernel.loops[0]):
            yield renamed_form(_body_of(kernel), machine, limits)

    def starts(
        self, schedule: AssemblySchedule, machine: Machine, limits: Limits
    ) -> Iterator[tuple[AssemblyForm, Plan]]:
        if not _obstacle(kernel := schedule.kernel, kernel.loops[0]):
            yield as_written(_body_of(kernel), machine, limits)


def _obstacle(kernel: AssemblyKernel, loop: MatrixLoop) -> str | None:
    return obstacle(kernel, loop) or macro_obstacle(kernel, loop)


def _waves(kernel: AssemblyKernel) -> int:
    return kernel.occupancy(builtin_machine(kernel.arch)).waves


@lru_cache(maxsize=1)
def _body_of(kernel: AssemblyKernel) -> Body:
    """The solver and the proofs take one loop at a time: each of the `parts` has one."""
    return Body(kernel, kernel.loops[0])


SCHEDULER = AssemblyScheduler()
