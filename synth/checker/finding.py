"""What the abstract machine finds, and how a kernel family puts it into its own words."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from synth.checker.trace import Event, Wait
from synth.checker.verdict import Violation
from synth.loop.instruction import Unit


class Fault(Enum):
    # A read, against the load of its data.
    NEVER_LOADED = auto()
    LOAD_NOT_ISSUED = auto()
    LOAD_NOT_AWAITED = auto()
    LOAD_NOT_FENCED = auto()
    LOAD_ON_OTHER_PATH = auto()
    # A load, against a read of the data that it overwrites.
    READ_NOT_ISSUED = auto()
    READ_NOT_AWAITED = auto()
    READ_NOT_FENCED = auto()
    READ_ON_OTHER_PATH = auto()
    # A use, against the write that it means.
    NEVER_WRITTEN = auto()
    OPERAND_NOT_ISSUED = auto()
    OPERAND_NOT_AWAITED = auto()
    # A write, against a use of what it replaces.
    OPERAND_OVERWRITTEN = auto()
    # An instruction, against one too shortly before it.
    WAIT_STATES = auto()
    # An access, against its pointer.
    WRONG_VERSION = auto()
    WRONG_BUFFER = auto()
    LOAD_BESIDE_ADVANCE = auto()
    READ_BESIDE_ADVANCE = auto()
    # The preloop's skips run too many iterations, or too few.
    TRIP_COUNT = auto()


class Recount(NamedTuple):
    """A wait that would retire an access in time, if it left `excess` fewer in flight."""

    wait: Wait
    excess: int

    @classmethod
    def of(cls, access: Event, deadline: Event | None) -> "Recount | None":
        """The last wait before the deadline is the one to lower, since it stalls the least."""
        wait = deadline.past.last_waits.get(access.instruction.cost.unit) if deadline else None
        if wait is None or not access.precedes(wait.event):
            return None
        return cls(wait, wait.left - (wait.issued - access.rank_for(wait.event)))

    @property
    def counter(self) -> Unit:
        return self.wait.counter

    @property
    def place(self) -> str:
        return self.wait.event.instruction.place


@dataclass(frozen=True, slots=True)
class Finding:
    fault: Fault
    offender: Event | None = None
    other: Event | None = None
    # The wait that retires `other` where only the barrier is missing, or the write whose value the offender replaces.
    third: Event | None = None
    recount: Recount | None = None
    # The register in which the two meet.
    register: str = ""
    # The trip count, or the wait states that are missing.
    number: int = 0

    @property
    def places(self) -> tuple[str, ...]:
        return tuple(event.instruction.place for event in (self.offender, self.other, self.third) if event)

    @property
    def crosses_paths(self) -> bool:
        return self.fault in (Fault.LOAD_ON_OTHER_PATH, Fault.READ_ON_OTHER_PATH)

    @property
    def identity(self) -> Hashable:
        """Equal for the same fault in another iteration, tile or code path."""
        return self.fault, self.places[:2], self.register[:1]

    @property
    def tensor(self) -> str:
        """The tensor whose LDS data or pointer is at stake, or else an empty string."""
        effect = self.offender.instruction.effect if self.offender else None
        return effect.tensor if effect else ""

    def violation(self, kind: str, template: str, label: Callable[[Event], str]) -> Violation:
        """The template's fields are offender, other, third, tensor and number."""
        offender = self.offender
        if offender is None:
            return Violation(kind, template.format(number=self.number))
        other, third = (label(one) + _where(one, offender) if one else "" for one in (self.other, self.third))
        message = template.format(
            offender=label(offender), other=other, third=third, tensor=self.tensor, number=self.number
        )
        here = offender.context
        there = self.other.context.code_path if self.other and self.crosses_paths else None
        return Violation(kind, message, self.places, here.code_path, here.block, other_code_path=there)


def _where(event: Event, offender: Event) -> str:
    """Where an event runs, as seen from the offender."""
    here, there = offender.context, event.context
    path = f" on code path {there.code_path}" if there.code_path != here.code_path else ""
    if there.block != here.block:
        return f"{path} in the {there.block}"
    distance = there.iteration - here.iteration
    if abs(distance) > 1:
        return f"{path} of {abs(distance)} iterations {'later' if distance > 0 else 'earlier'}"
    return path + {-1: " of the previous iteration", 0: "", 1: " of the next iteration"}[distance]
