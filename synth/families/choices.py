"""What a user says about a kernel beside its tile, name or file, and a kernel's configuration in the same terms."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.loop.machine import Machine

LAYOUTS = ("TN", "NN", "NT", "TT")
USUAL_LAYOUT = "TN"
USUAL_DTYPE = "bf16"
LDS_LAYOUT_KEYS = ("LdsLayoutA", "LdsLayoutB")

Sizes = int | tuple[int, ...]


class Choices(NamedTuple):
    """Options, checked and in one spelling. None leaves the choice open."""

    family: str | None = None
    dtype: str | None = None
    layout: str | None = None
    arch: str | None = None
    pgr: int | None = None
    wave_group: tuple[int, int] | None = None
    partition: tuple[Sizes, Sizes] | None = None
    lds_buffers: int | None = None
    data_depth: int | None = None
    lds_layout: str | None = None
    machine: Machine | None = None

    def require_agreement(self, **found: object) -> None:
        for name, value in found.items():
            if (wanted := getattr(self, name)) not in (None, value):
                raise InputError(
                    f"{flag(name)} {as_typed(wanted)} contradicts the kernel, which has {as_typed(value)}: "
                    "drop the option, or give a bare tile"
                )


class Configuration(NamedTuple):
    """Each field is spelt as its option takes it. None is open, or does not apply."""

    macro_tile_0: int
    macro_tile_1: int
    depth_u: int | None = None
    family: str | None = None
    dtype: str | None = None
    layout: str | None = None
    arch: str | None = None
    wave_group: str | None = None
    pgr: int | None = None
    partition: str | None = None
    lds_buffers: int | None = None

    def options(self) -> dict[str, str | int]:
        """The keywords of `solve` that, with the tile, give this kernel."""
        return without_none(dict(zip(self._fields[3:], self[3:], strict=True)))

    @property
    def tile(self) -> str:
        return "x".join(str(size) for size in self[:3] if size)

    @property
    def command(self) -> str:
        return " ".join(
            ["synth solve", self.tile, *(f"{flag(name)} {value}" for name, value in self.options().items())]
        )


def as_typed(value: object) -> str:
    """An option's value as the command line takes it: sizes such as (2, 2) become 2x2."""
    return "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
