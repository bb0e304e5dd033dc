"""Kernel options as users type them, and their one spelling inside."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import TypeVar

from synth.errors import InputError, unknown_choice
from synth.families import FAMILIES
from synth.families.choices import LAYOUTS, Choices, Sizes
from synth.families.tensile.data_types import dtype_named
from synth.loop.machine import Machine, builtin_machine
from synth.loop.occupancy import MOST_WAVES

SUBTILE, CMS = "subtile", "cms"
ASSEMBLY = "assembly"
ASSEMBLY_OPTIONS = ("label", "waves")

_NUMBER = "[0-9]{1,7}"
TIMES = "[x*\N{MULTIPLICATION SIGN}]"
_TILE = re.compile(rf"(?:mt ?)?({_NUMBER}) ?{TIMES} ?({_NUMBER})(?: ?{TIMES} ?({_NUMBER}))?")

Parsed = TypeVar("Parsed")


@dataclass(frozen=True, kw_only=True)
class KernelOptions:
    """What is said about a kernel beside its tile, name or file. None leaves the choice open."""

    family: str | None = None
    dtype: str | None = None
    layout: str | None = None
    arch: str | None = None
    pgr: int | str | None = None
    wave_group: str | Sequence[int] | None = None
    partition: str | Sequence[int | Sequence[int]] | None = None
    lds_buffers: int | str | None = None
    data_depth: int | str | None = None
    lds_layout: str | None = None
    label: str | None = None
    waves: int | str | None = None
    # Its registers decide the partition of a tile that is given none.
    machine: Machine | None = None

    def choices(self) -> Choices:
        if given := next((name for name in ASSEMBLY_OPTIONS if getattr(self, name) is not None), None):
            raise InputError(f"--{given} is for a file of assembly: drop it")
        return Choices(
            family=_if_given(self.family, lambda text: _one_of("family", text, FAMILIES)),
            dtype=_if_given(self.dtype, dtype_named),
            layout=_if_given(self.layout, lambda text: _one_of("layout", text, LAYOUTS)),
            arch=_if_given(self.arch, _architecture),
            pgr=_if_given(self.pgr, lambda text: _count("pgr", text)),
            wave_group=_if_given(self.wave_group, parse_wave_group),
            partition=_if_given(self.partition, parse_partition),
            lds_buffers=_if_given(self.lds_buffers, lambda text: _count("lds_buffers", text)),
            data_depth=_if_given(self.data_depth, lambda text: _count("data_depth", text)),
            lds_layout=_if_given(self.lds_layout, str),
            machine=self.machine,
        )

    def wave_count(self) -> int | None:
        if self.waves is not None and str(self.waves).strip() not in map(str, range(1, MOST_WAVES + 1)):
            raise InputError(f"--waves is {str(self.waves)[:20]!r}: a SIMD holds 1 to {MOST_WAVES} waves")
        return None if self.waves is None else int(self.waves)


NO_OPTIONS = KernelOptions()
OPTION_NAMES = tuple(option.name for option in fields(KernelOptions) if option.name != "machine")


def is_tile(text: str) -> bool:
    return _TILE.fullmatch(_tidy(text)) is not None


def parse_tile(text: str) -> tuple[int, ...]:
    """(MacroTile0, MacroTile1), with DepthU as a third number if the text has one."""
    found = _TILE.fullmatch(_tidy(text))
    if not found:
        raise InputError(f"cannot read {text[:60]!r} as a tile: write it like 256x256x64")
    tile = tuple(int(number) for number in found.groups() if number)
    if not all(tile):
        raise InputError(f"the tile {_tidy(text)} has a size of 0: use positive sizes, such as 256x256x64")
    return tile


def parse_wave_group(text: str) -> tuple[int, int]:
    found = re.fullmatch(rf"[\[(]? ?({_NUMBER}) ?(?:{TIMES}|[,_ ]) ?({_NUMBER}) ?[\])]?", _tidy(text))
    if not found:
        raise InputError(f"cannot read {text[:60]!r} as a wave group: use 2x2, 4x1 or 1x4")
    return int(found[1]), int(found[2])


def parse_partition(text: str) -> tuple[Sizes, Sizes]:
    """The sizes along M and along N: `4x4`, `8x3,5`, or a printed pair such as `[8, [3, 5]]`."""
    sizes = rf"{_NUMBER}(?:[,+]{_NUMBER})*"
    item = rf"({_NUMBER}|[\[(]{sizes},?[\])])"
    packed = re.sub(r" ?([^0-9 ]) ?", r"\1", _tidy(text))
    found = re.fullmatch(rf"({sizes}){TIMES}({sizes})", packed) or re.fullmatch(rf"[\[(]{item},{item}[\])]", packed)
    if not found:
        raise InputError(
            f"cannot read {text[:60]!r} as a partition: give its sizes in a wave's tiles as MxN, "
            "such as 4x4, 0x2 (0 is the whole axis) or 8x3,5"
        )
    along_m, along_n = (tuple(map(int, re.findall(_NUMBER, axis))) for axis in found.groups())
    return along_m if along_m[1:] else along_m[0], along_n if along_n[1:] else along_n[0]


def _if_given(value: object, parse: Callable[[str], Parsed]) -> Parsed | None:
    return None if value is None else parse(str(value))


def _one_of(what: str, text: str, choices: Iterable[str]) -> str:
    for choice in choices:
        if choice.lower() == _tidy(text):
            return choice
    raise unknown_choice(what, text, choices)


def _architecture(text: str) -> str:
    builtin_machine(_tidy(text))
    return _tidy(text)


def _count(what: str, text: str) -> int:
    if not re.fullmatch(_NUMBER, text.strip()):
        raise InputError(f"{what} must be a whole number such as 2, not {text[:40]!r}")
    return int(text)


def _tidy(text: str) -> str:
    return " ".join(text.lower().split())
