"""What a kernel family provides. Everything outside its own folder reaches it through this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from synth.checker.profile import Profile, profile
from synth.checker.program import Program
from synth.checker.verdict import Verdict
from synth.errors import InputError
from synth.families.choices import Choices, Configuration
from synth.families.editor import Editor
from synth.loop.form import Form
from synth.loop.graph import Loop
from synth.loop.instruction import Instruction
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.occupancy import ALONE, Occupancy
from synth.loop.plan import Plan
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch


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

# A change to a kernel in the user's words, and how to make the changed kernel.
Change = tuple[str, Callable[[], Kernel]]


class Collected(NamedTuple):
    """Many schedules in one file."""

    file_name: str
    text: str
    held: int
    # Why each of the others is not in it.
    left_out: list[str]


class Family(ABC, Generic[K, S]):
    # The output formats that only this family has, its own form first.
    formats: ClassVar[tuple[str, ...]]
    # The key by which a record of one of its schedules is known.
    schedule_key: ClassVar[str]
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

    @abstractmethod
    def text(self, schedule: S, format: str, part: str, remarks: Sequence[str]) -> str:
        """The schedule in one of `formats`, headed by `remarks` if that format has comments."""

    def judge_against(self, schedule: S, original: S, machine: Machine) -> Verdict:
        """Every rule, and whether the schedule computes what the original does."""
        raise InputError(f"a {schedule.kernel.family} schedule is judged by its kernel alone: drop --against")

    def cases(self, kernel: K, machine: Machine, limits: Limits) -> tuple[Loop, ...]:
        """Every legal schedule is a schedule of one of these Loops, once all that is not `required` is left out."""
        raise NotImplementedError

    def forms(self, kernel: K, machine: Machine, limits: Limits) -> Iterator[Form[S]]:
        """The forms to search in, narrowed enough for a list scheduler. The likeliest comes first."""
        raise NotImplementedError

    def open_forms(self, kernel: K, machine: Machine, limits: Limits) -> Iterator[Form[S]]:
        """The widest forms, for CP-SAT to find any order in when the list scheduler has none."""
        return self.forms(kernel, machine, limits)

    def starts(self, schedule: S, machine: Machine, limits: Limits) -> Iterator[tuple[Form[S], Plan]]:
        """A complete schedule as plans, each in a form that can say it. They need not be safe."""
        return iter(())

    def fits_registers(self, schedule: S, machine: Machine, vgprs: int) -> bool:
        """Whether it keeps within a budget that the kernel itself is known to allow."""
        return True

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

    def body_names(self, schedule: S) -> list[str] | None:
        """What each of `bodies` is called, if they are not code paths."""
        return None

    def editor(self, schedule: S, machine: Machine) -> Editor[S]:
        """How `repair` may change an invalid schedule."""
        raise InputError(f"`repair` does not take {schedule.kernel.family} schedules: `synth solve` makes one afresh")

    def program(self, schedule: S, machine: Machine) -> Program | None:
        """What the checker runs, with main loops in the order of `bodies`. None if there is nothing to run."""
        return None

    def profiles(self, schedule: S, machine: Machine) -> list[Profile]:
        """Where the cycles of each code path go."""
        return [profile(body, machine) for body in self.bodies(schedule, machine)]

    def occupancy(self, kernel: K, machine: Machine) -> Occupancy:
        """The waves on a SIMD that a verdict's cycles are for."""
        return ALONE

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

    def assumes_conflict_free_lds(self, kernel: K) -> bool:
        return True

    def baseline(self, kernel: K) -> S | None:
        """The schedule that the user gets without synth, if that is known."""
        return None

    def parts(self, kernel: K) -> Sequence[K]:
        """If its loops are solved one by one: the kernel narrowed to each of them."""
        return ()

    def joined(self, kernel: K, schedules: Sequence[S]) -> S:
        """The kernel with a schedule for each of its `parts`."""
        raise NotImplementedError

    def as_solvable(self, kernel: K) -> tuple[K, list[str]]:
        """The kernel with any switch set that a good schedule needs, and a warning for each."""
        return kernel, []

    def fitted(self, kernel: K, machine: Machine, limits: Limits) -> K:
        """The kernel with what the user left open chosen to fit the machine."""
        return kernel

    def changes(self, kernel: K, machine: Machine, *, lacks_lds: bool, lacks_registers: bool) -> Iterator[list[Change]]:
        """Kinds of change that may make an infeasible kernel feasible, each from the smallest to the largest."""
        return iter(())
