"""A question for the solver and the proofs: a kernel, a machine and limits, and the Loops and forms that follow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from synth.loop.graph import Loop
from synth.loop.limits import Limits
from synth.loop.machine import Machine

if TYPE_CHECKING:
    from synth.loop.form import Form


class LoopSource(Protocol):
    """The part of a family's Scheduler that the solver and the proofs see."""

    def kernel_record(self, kernel: Any) -> dict[str, Any]: ...

    def cases(self, kernel: Any, machine: Machine, limits: Limits) -> tuple[Loop, ...]: ...

    def forms(self, kernel: Any, machine: Machine, limits: Limits) -> Iterator["Form[Any]"]: ...

    def open_forms(self, kernel: Any, machine: Machine, limits: Limits) -> Iterator["Form[Any]"]: ...


@dataclass(frozen=True, eq=False)
class Problem:
    family: LoopSource
    kernel: Any
    machine: Machine
    limits: Limits

    @cached_property
    def cases(self) -> tuple[Loop, ...]:
        """Every legal schedule is a schedule of one of these Loops, once all that is not `required` is left out."""
        return self.family.cases(self.kernel, self.machine, self.limits)

    def forms(self) -> Iterator["Form[Any]"]:
        return self.family.forms(self.kernel, self.machine, self.limits)

    def open_forms(self) -> Iterator["Form[Any]"]:
        return self.family.open_forms(self.kernel, self.machine, self.limits)
