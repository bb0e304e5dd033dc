"""A kernel of assembly as JSON holds it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from synth.errors import validated
from synth.families.assembly.kernel import AssemblyKernel, kernels_in
from synth.families.assembly.listing import read_listing
from synth.loop.occupancy import MOST_WAVES

KEY = "assembly"


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    file: str
    arch: str
    kernel: str
    label: str | None = None
    waves: Annotated[int, Field(ge=1, le=MOST_WAVES)] | None = None
    text: str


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
    return {KEY: record.model_dump()}


def kernel_from_record(record: Mapping[str, Any]) -> AssemblyKernel:
    stored = validated(_Record, record[KEY], "the assembly record")
    return next(
        kernels_in(read_listing(stored.text, stored.file, stored.arch), stored.kernel, stored.label, stored.waves)
    )
