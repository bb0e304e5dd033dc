"""What a user asks of a schedule, beyond safety."""

from fractions import Fraction
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from synth.loop.machine import Machine


def exact_cycles(printed: float) -> Fraction:
    """A period is a small fraction, and a figure that we printed must come back as the same one."""
    return Fraction(printed).limit_denominator(1000)


def _slot_range(value: Any) -> Any:
    return (value, value) if isinstance(value, int) else value


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    max_cycles: Annotated[float, Field(gt=0, le=1e9, allow_inf_nan=False)] | None = None
    max_barriers: Annotated[int, Field(ge=0, le=10**9)] | None = None
    max_vgprs: Annotated[int, Field(ge=0, le=10**9)] | None = None
    # The first and last slot for an atom or a stream.
    pins: dict[str, Annotated[tuple[int, int], BeforeValidator(_slot_range)]] = {}

    @property
    def cycle_budget(self) -> Fraction | None:
        return None if self.max_cycles is None else exact_cycles(self.max_cycles)

    def vgpr_budget(self, machine: Machine) -> int:
        return machine.registers.vgprs if self.max_vgprs is None else min(self.max_vgprs, machine.registers.vgprs)
