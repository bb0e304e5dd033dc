"""What the abstract machine finds, and how a kernel family puts it into its own words."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from synth.checker.program import Advance, Load, Op, Read
from synth.checker.trace import Event
from synth.checker.verdict import Violation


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
    # An MFMA or a pack, against what writes its registers.
    NEVER_READ = auto()
    OPERAND_NOT_ISSUED = auto()
    OPERAND_NOT_AWAITED = auto()
    OPERAND_OVERWRITTEN = auto()
    # An access, against its pointer.
    WRONG_VERSION = auto()
    WRONG_BUFFER = auto()
    LOAD_BESIDE_ADVANCE = auto()
    READ_BESIDE_ADVANCE = auto()
    # The preloop's skips run too many iterations, or too few.
    TRIP_COUNT = auto()


# Per fault, its kind and a message template. The fields are offender, other, wait, tensor and trips.
Wording = Mapping[Fault, tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Finding:
    fault: Fault
    offender: Event[Op] | None = None
    other: Event[Op] | None = None
    # The wait that retires `other`, where only the barrier is missing.
    wait: Event[Op] | None = None
    trips: int = 0

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(event.op.site.group for event in (self.offender, self.other) if event)

    @property
    def crosses_paths(self) -> bool:
        return self.fault in (Fault.LOAD_ON_OTHER_PATH, Fault.READ_ON_OTHER_PATH)

    @property
    def identity(self) -> Hashable:
        """Equal for the same fault in another iteration, tile or code path."""
        return self.fault, self.groups

    @property
    def tensor(self) -> str:
        """The tensor whose LDS data or pointer is at stake, or else an empty string."""
        op = self.offender.op if self.offender else None
        return op.tensor if isinstance(op, Load | Read | Advance) else ""

    def violation(self, wording: Wording) -> Violation:
        kind, template = wording[self.fault]
        message = template.format(
            offender=self.offender.op.site.label if self.offender else "",
            other=self._relative_label(self.other),
            wait=self._relative_label(self.wait),
            tensor=self.tensor,
            trips=self.trips,
        )
        events = (self.offender, self.other, self.wait)
        return Violation(kind, message, tuple(event.op.site.place for event in events if event))

    def _relative_label(self, event: Event[Op] | None) -> str:
        """An event's label, with where it runs as seen from the offender."""
        if event is None or self.offender is None:
            return ""
        here, there = self.offender.context, event.context
        label = event.op.site.label
        if there.code_path != here.code_path:
            label += f" on code path {there.code_path}"
        if there.block != here.block:
            return f"{label} in the {there.block}"
        distance = there.iteration - here.iteration
        if abs(distance) > 1:
            return f"{label} of {abs(distance)} iterations {'later' if distance > 0 else 'earlier'}"
        return label + {-1: " of the previous iteration", 0: "", 1: " of the next iteration"}[distance]
