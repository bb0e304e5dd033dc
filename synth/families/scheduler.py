"""How a family poses its kernels to the solver, the proofs and the repairer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic

from synth.errors import InputError
from synth.families.editor import Editor
from synth.families.protocol import Family, K, Kernel, S
from synth.loop.form import Form
from synth.loop.graph import Loop
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.plan import Plan

# A change to a kernel in the user's words, and how to make the changed kernel.
Change = tuple[str, Callable[[], Kernel]]


class Scheduler(ABC, Generic[K, S]):
    family: Family[K, S]

    def kernel_record(self, kernel: K) -> dict[str, Any]:
        return self.family.kernel_record(kernel)

    @abstractmethod
    def cases(self, kernel: K, machine: Machine, limits: Limits) -> tuple[Loop, ...]:
        """Every legal schedule is a schedule of one of these Loops, once all that is not `required` is left out."""

    @abstractmethod
    def forms(self, kernel: K, machine: Machine, limits: Limits) -> Iterator[Form[S]]:
        """The forms to search in, narrowed enough for a list scheduler. The likeliest comes first."""

    def open_forms(self, kernel: K, machine: Machine, limits: Limits) -> Iterator[Form[S]]:
        """The widest forms, for CP-SAT to find any order in when the list scheduler has none."""
        return self.forms(kernel, machine, limits)

    def starts(self, schedule: S, machine: Machine, limits: Limits) -> Iterator[tuple[Form[S], Plan]]:
        """A complete schedule as plans, each in a form that can say it. They need not be safe."""
        return iter(())

    def fits_registers(self, schedule: S, machine: Machine, vgprs: int) -> bool:
        """Whether it keeps within a budget that the kernel itself is known to allow."""
        return True

    def editor(self, schedule: S, machine: Machine) -> Editor[S]:
        """How `repair` may change an invalid schedule."""
        raise InputError(f"`repair` does not take {schedule.kernel.family} schedules: `synth solve` makes one afresh")

    def parts(self, kernel: K) -> Sequence[K]:
        """If its loops are solved one by one: the kernel narrowed to each of them."""
        return ()

    def joined(self, kernel: K, schedules: Sequence[S]) -> S:
        """The kernel with a schedule for each of its `parts`."""
        raise NotImplementedError

    def as_solvable(self, kernel: K) -> tuple[K, list[str]]:
        """The kernel with any switch set that a good schedule needs, and a warning for each."""
        return kernel, []

    def fitted(self, kernel: K, machine: Machine, limits: Limits) -> K:
        """The kernel with what the user left open chosen to fit the machine."""
        return kernel

    def changes(self, kernel: K, machine: Machine, *, lacks_lds: bool, lacks_registers: bool) -> Iterator[list[Change]]:
        """Kinds of change that may make an infeasible kernel feasible, each from the smallest to the largest."""
        return iter(())
