"""How a family's kernels and schedules are read and judged. `Scheduler` makes them, and `Exporter` writes them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from synth.checker.profile import Profile, profile
from synth.checker.program import Program
from synth.checker.verdict import Verdict
from synth.errors import InputError
from synth.families.choices import Choices, Configuration
from synth.loop.instruction import Instruction
from synth.loop.machine import Machine
from synth.loop.occupancy import ALONE, Occupancy


class Kernel(Protocol):
    # The name under which its Family is registered.
    family: ClassVar[str]

    @property
    def name(self) -> str: ...

    @property
    def arch(self) -> str: ...


class Schedule(Protocol):
    @property
    def kernel(self) -> Kernel: ...


K = TypeVar("K", bound=Kernel)
S = TypeVar("S", bound=Schedule)

RULES = ("all", "tensile")


class Family(ABC, Generic[K, S]):
    # Where a schedule's record holds its kernel, if users may also keep the two apart.
    kernel_key: ClassVar[str | None] = None
    # Whether TensileLite has a validator for its schedules, which `judge_record` runs.
    has_validator: ClassVar[bool] = False
    # Whether its users name the gap after MFMA n "slot n", beside each instruction's place.
    numbers_slots: ClassVar[bool] = False
    # What its users call the `baseline`.
    baseline_name: ClassVar[str] = "TensileLite's heuristic"

    @abstractmethod
    def holds(self, record: Mapping[str, Any]) -> bool:
        """Whether a stored kernel or schedule is of this family."""

    @abstractmethod
    def kernel_record(self, kernel: K) -> dict[str, Any]: ...

    @abstractmethod
    def kernel_from_record(self, record: Mapping[str, Any]) -> K: ...

    @abstractmethod
    def schedule_record(self, schedule: S) -> dict[str, Any]: ...

    @abstractmethod
    def schedule_from_record(self, record: Mapping[str, Any]) -> S: ...

    @abstractmethod
    def bodies(self, schedule: S, machine: Machine) -> list[list[Instruction]]:
        """The main loop's instructions in issue order, per code path. The slowest sets the cycles."""

    @abstractmethod
    def judge(self, schedule: S, machine: Machine, *, timed: bool = True) -> Verdict:
        """Every rule, and the cycles if `timed`."""

    def judge_record(
        self,
        record: Mapping[str, Any],
        machine: Machine | None,
        rules: str,
        only: Iterable[str] | None,
        disabled: Mapping[str, str] | None,
    ) -> Verdict:
        """Under one of `RULES`, with a choice of the validator's passes. The record's kernel may be partial."""
        raise NotImplementedError

    def judge_against(self, schedule: S, original: S, machine: Machine) -> Verdict:
        """Every rule, and whether the schedule computes what the original does."""
        raise InputError(f"a {schedule.kernel.family} schedule is judged by its kernel alone: drop --against")

    def inferred_kernel(self, record: Mapping[str, Any]) -> K | None:
        """The kernel that a schedule's record suggests, though it holds none."""
        return None

    def chosen_kernel(self, record: Mapping[str, Any], choices: Choices) -> K:
        """A record's kernel under the user's options."""
        return self.kernel_from_record(record)

    def foreign_option(self, choices: Choices) -> str | None:
        """The first option, as it is typed, that no kernel of the family can have."""
        return None

    def configuration(self, kernel: K) -> Configuration | None:
        """The tile and the options that give the kernel, if any do."""
        return None

    def has_custom_schedule(self, kernel: K) -> bool:
        """Whether the user's kernel already has a hand-written schedule, which is not its `baseline`."""
        return False

    def standalone(self, kernel: K) -> K:
        """The kernel without the others of its file, which a sweep would otherwise store with each result."""
        return kernel

    def identity(self, kernel: K) -> dict[str, Any]:
        """The kernel's record, without what leaves its loop the same or is the solver's to choose. It names goldens."""
        return {key: value for key, value in self.kernel_record(kernel).items() if key != "origin"}

    def body_name(self, schedule: S, index: int) -> str:
        """What one of several `bodies` is called."""
        return f"code path {index}"

    def program(self, schedule: S, machine: Machine) -> Program | None:
        """What the checker runs, with main loops in the order of `bodies`. None if there is nothing to run."""
        return None

    def profiles(self, schedule: S, machine: Machine) -> list[Profile]:
        """Where the cycles of each code path go."""
        return [profile(body, machine) for body in self.bodies(schedule, machine)]

    def occupancy(self, kernel: K, machine: Machine) -> Occupancy:
        """The waves on a SIMD that a verdict's cycles are for."""
        return ALONE

    def assumes_conflict_free_lds(self, kernel: K) -> bool:
        return True

    def why_no_baseline(self, kernel: K) -> str | None:
        """Why `--baseline` has no placement of TensileLite's to show."""
        return "only Subtile kernels have a baseline: drop --baseline, or use --family subtile"

    def baseline(self, kernel: K) -> S | None:
        """The schedule that the user gets without synth, if that is known."""
        return None
