"""A kernel of assembly as JSON holds it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from synth.errors import validated
from synth.families.assembly.kernel import AssemblyKernel, AssemblySchedule, kernels_in
from synth.families.assembly.listing import read_listing
from synth.loop.occupancy import MOST_WAVES, Occupancy

KEY = "assembly"
_Waves = Annotated[int, Field(ge=1, le=MOST_WAVES)]


def _possible(traced: Occupancy) -> Occupancy:
    if traced.workgroups < 1 or not 1 <= traced.waves <= MOST_WAVES:
        raise ValueError(f"a SIMD holds 1 to {MOST_WAVES} waves")
    return traced


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    file: str
    arch: str
    kernel: str
    label: str | None = None
    waves: _Waves | Annotated[Occupancy, AfterValidator(_possible)] | None = None
    text: str
    # For what `solve` made: the text that it was made from.
    original: str | None = None


def kernel_record(kernel: AssemblyKernel) -> dict[str, Any]:
    listing = kernel.listing
    record = _Record(
        file=listing.name,
        arch=kernel.arch,
        kernel=kernel.name,
        label=kernel.label,
        waves=kernel.waves,
        text=listing.text,
    )
    return {KEY: record.model_dump(mode="json", exclude={"original"})}


def kernel_from_record(record: Mapping[str, Any]) -> AssemblyKernel:
    stored = validated(_Record, record[KEY], "the assembly record")
    listing = read_listing(stored.text, stored.file, stored.arch, Path(stored.file).parent)
    return next(kernels_in(listing, stored.kernel, stored.label, stored.waves))


def schedule_record(schedule: AssemblySchedule) -> dict[str, Any]:
    original = {"original": schedule.original.listing.text} if schedule.original else {}
    return {KEY: kernel_record(schedule.kernel)[KEY] | original}


def schedule_from_record(record: Mapping[str, Any]) -> AssemblySchedule:
    kernel, original = kernel_from_record(record), record[KEY].get("original")
    if original is None:
        return AssemblySchedule(kernel)
    return AssemblySchedule(kernel, kernel_from_record({KEY: {**record[KEY], "text": original}}))
