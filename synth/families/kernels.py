"""How a tiled family's kernels are read, described and varied."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import Any, ClassVar, Generic, NamedTuple

from synth.errors import InputError
from synth.families.choices import Choices, Configuration, flag
from synth.families.protocol import K
from synth.families.tensile.origin import Solution
from synth.loop.machine import Machine

SEARCHED_WAVE_GROUPS = ((2, 2), (4, 1), (1, 4))

Assumptions = tuple[str, ...]


class Padding(NamedTuple):
    """One side's LdsPad and LdsBlockSizePerPad, under their names, and the LDS layout that they give."""

    parameters: dict[str, int]
    layout: str
    # What the kernel gives for them, where Tensile sets something else.
    overridden: Mapping[str, int] = {}


class Kernels(ABC, Generic[K]):
    """Each option among the `choices` takes effect or is refused."""

    name: ClassVar[str]
    # What messages call the family.
    title: ClassVar[str]
    # The values of each option that the family limits; none where the option does not apply.
    allowed: ClassVar[Mapping[str, Collection[object]]]
    # Those of Tensile's parameters that shape its loop.
    loop_parameters: ClassVar[frozenset[str]]

    def foreign_option(self, choices: Choices) -> str | None:
        """The first option, as it is typed, that no kernel of the family can have."""
        for name, values in self.allowed.items():
            if (value := getattr(choices, name)) not in (None, *values):
                return f"{flag(name)} {value}" if isinstance(value, str | int) and values else flag(name)
        return None

    def require_options(self, choices: Choices) -> None:
        """For a kernel that is known to be of this family."""
        if choices.family not in (None, self.name):
            raise InputError(
                f"this is a {self.title} kernel, but {choices.family} is asked for: "
                "drop --family or --format, or give a bare tile"
            )
        if option := self.foreign_option(choices):
            raise InputError(f"{option} does not apply to a {self.title} kernel: drop it, or give a bare tile")

    @abstractmethod
    def of_tile(self, tile: tuple[int, ...], choices: Choices) -> tuple[K, Assumptions]: ...

    @abstractmethod
    def builds(self, solution: Solution) -> bool:
        """Whether Tensile would give the solution this family's kind of loop."""

    @abstractmethod
    def of_solution(self, solution: Solution, choices: Choices) -> tuple[K, Assumptions]: ...

    @abstractmethod
    def of_record(self, record: Mapping[str, Any], choices: Choices) -> K: ...

    @abstractmethod
    def catalogue(self, dtype: str | None = None) -> Mapping[str, K]:
        """The shipped kernels, by name. One whose name gives only the size of its type takes a `dtype` of that size."""

    @abstractmethod
    def configuration(self, kernel: K) -> Configuration: ...

    @abstractmethod
    def element_bits(self, dtype: str) -> int: ...

    @abstractmethod
    def searched(self, tile: tuple[int, ...], beyond_tensile: bool) -> Mapping[str, Collection[Any]]:
        """The values that a search tries for each option that is left open, the usual one first."""

    def variants(self, kernel: K, choices: Choices, machine: Machine) -> Iterator[K]:
        """The kernel of a tile, and others that a search tries under the same choices."""
        yield kernel

    def paddings(self, kernel: K, side: str) -> list[Padding]:
        """What Tensile's parameters can make of a side, the kernel's own first. Empty if they have no say."""
        return []

    @abstractmethod
    def vgprs(self, kernel: K, machine: Machine) -> int:
        """An estimate."""

    def obstacle(self, kernel: K, machine: Machine) -> str | None:
        """Why TensileLite cannot run the kernel."""
        return None

    @abstractmethod
    def doubt(self, kernel: K, machine: Machine) -> str | None:
        """Why a schedule of ours may not get built, although no `obstacle` is certain."""
