"""Families whose kernels are described by a tile: what their LDS layouts cost in bank conflicts and in bytes."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from synth.checker.verdict import Verdict
from synth.errors import InputError
from synth.families import FAMILIES, family_named, family_of
from synth.families.choices import Choices, Configuration
from synth.families.kernels import Kernels
from synth.families.protocol import Family, K, Kernel, S
from synth.loop.graph import Demand
from synth.loop.machine import Machine

if TYPE_CHECKING:
    from synth.layout import OperandTile, PricedLayout

SIDES = ("A", "B")


class LdsUse(NamedTuple):
    # Only for a side whose layout the kernel states. The others are taken as conflict-free.
    ways: dict[str, int]
    bytes: Demand


class TiledFamily(Family[K, S]):
    kernels: Kernels[K]

    @abstractmethod
    def buffers(self, kernel: K) -> tuple[int, dict[str, int]]:
        """How many LDS buffers there are, and each tensor's bytes in one, without padding."""

    @abstractmethod
    def layouts(self, kernel: K) -> tuple[str | None, str | None]: ...

    @abstractmethod
    def with_layouts(self, kernel: K, a: str | None, b: str | None) -> K: ...

    @abstractmethod
    def with_kernel(self, schedule: S, kernel: K) -> S: ...

    @abstractmethod
    def operand_tile(self, kernel: K, side: str) -> "OperandTile":
        """One side's share of one buffer, and how the MFMAs' operands are read from it."""

    def chosen_kernel(self, record: Mapping[str, Any], choices: Choices) -> K:
        self.kernels.require_options(choices)
        return self.kernels.of_record(record, choices)

    def foreign_option(self, choices: Choices) -> str | None:
        return self.kernels.foreign_option(choices)

    def configuration(self, kernel: K) -> Configuration:
        return self.kernels.configuration(kernel)

    def stated_layouts(self, kernel: K) -> dict[str, str]:
        return {side: text for side, text in zip(SIDES, self.layouts(kernel), strict=True) if text}

    def assumes_conflict_free_lds(self, kernel: K) -> bool:
        return not all(self.layouts(kernel))

    def lds_use(self, kernel: K, machine: Machine) -> LdsUse:
        count, sizes = self.buffers(kernel)
        ways = {}
        for side, text in self.stated_layouts(kernel).items():
            priced = self.priced_side(kernel, side, text, machine)
            ways[side], sizes[side] = priced.ways, max(sizes[side], priced.bytes)
        terms = tuple((f"{count} buffers of {name}, {size:,} bytes each", count * size) for name, size in sizes.items())
        return LdsUse(ways, Demand(terms))

    def priced_side(self, kernel: K, side: str, text: str, machine: Machine) -> "PricedLayout":
        from synth.layout import price

        tile = self.operand_tile(kernel, side)
        try:
            return price(tile, text, machine)
        except InputError as error:
            if tile.k_contiguous or "row" not in text.lower():
                raise InputError(f"side {side}: {error}") from None
            raise InputError(
                f"side {side} is stored transposed (TLU{side}), with its rows adjacent and not its K, and {error}. "
                "Since --lds-layout sets both sides, use a pad or a swizzle, or put LdsLayoutA and LdsLayoutB in a "
                "kernel file"
            ) from None


def with_lds_warning(verdict: Verdict, lds: LdsUse, machine: Machine) -> Verdict:
    if not lds.ways or lds.bytes.total <= machine.lds.bytes:
        return verdict
    warning = f"its LDS layouts need {lds.bytes.total:,} bytes, and {machine.name} has {machine.lds.bytes:,}"
    return replace(verdict, warnings=(*verdict.warnings, warning))


def tiled_families() -> Iterator[TiledFamily[Any, Any]]:
    return (family for family in map(family_named, FAMILIES) if isinstance(family, TiledFamily))


def tiled_family_of(kernel: Kernel) -> TiledFamily[Any, Any]:
    family = family_of(kernel)
    if not isinstance(family, TiledFamily):
        raise InputError(f"{kernel.name} does not say how its LDS is laid out: give its tile instead")
    return family
