"""How a family writes its schedules for their users."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Generic, NamedTuple

from synth.errors import InputError
from synth.families.protocol import K, S
from synth.loop.machine import Machine
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch


class Collected(NamedTuple):
    """Many schedules in one file."""

    file_name: str
    text: str
    held: int
    # Why each of the others is not in it.
    left_out: list[str]


class Exporter(ABC, Generic[K, S]):
    # The output formats that only this family has, its own form first.
    formats: ClassVar[tuple[str, ...]]

    @abstractmethod
    def text(self, schedule: S, format: str, part: str, remarks: Sequence[str]) -> str:
        """The schedule in one of `formats`, headed by `remarks` if that format has comments."""

    def require_part(self, kernel: K, part: str) -> None:
        """Refuses a `--part` that this kernel's schedules lack."""

    def require_format(self, kernel: K, format: str) -> None:
        """Refuses, before any solving, a kernel whose schedules one of `formats` cannot hold."""

    def collected(self, schedules: Iterable[tuple[S, Sequence[str]]], format: str) -> Collected | None:
        """Schedules with their remarks, the fastest first, as one file. None if the format holds only one."""
        return None

    def require_patchable(self, kernel: K, checkout: Checkout) -> None:
        """Refuses, before any solving, a kernel or a checkout for which `patch` could do nothing."""
        raise InputError(f"a {kernel.family} schedule makes no patch for TensileLite: use --format {self.formats[0]}")

    def patch(self, schedule: S, machine: Machine, checkout: Checkout, remarks: Sequence[str]) -> Patch:
        """What makes the checkout build this valid schedule. `require_patchable` has let both pass."""
        raise NotImplementedError

    def result_fields(self, schedule: S) -> dict[str, Any]:
        """What a result's record holds beside the schedule."""
        return {}

    def notes(self, schedule: S, machine: Machine) -> list[str]:
        """Lines for a result's summary."""
        return []
