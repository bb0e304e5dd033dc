"""What the page knows of one schedule: its verdict, and a track for each of its loop bodies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

from synth.checker.profile import Loss, Profile
from synth.checker.program import MAIN
from synth.checker.verdict import Verdict, Violation
from synth.families import Schedule, family_of, judge, profiles
from synth.loop.instruction import Unit
from synth.loop.machine import Machine
from synth.report.awaits import Link, Role, awaits
from synth.report.summary import number


@dataclass(frozen=True)
class Track:
    # Unique in the page.
    key: str
    title: str
    profile: Profile
    awaits: Mapping[int, Mapping[Role, Sequence[Link]]]
    has_slots: bool

    @property
    def measured(self) -> Sequence[float]:
        """Each instruction's cycles on the GPU, if there is a trace."""
        return self.profile.measured.steps if self.profile.measured else ()

    @cached_property
    def slots(self) -> list[int]:
        """Beside each instruction, the number of the last MFMA up to it."""
        return [
            count - 1
            for count in accumulate(int(step.instruction.cost.unit is Unit.MFMA) for step in self.profile.steps)
        ]

    def site(self, step: int) -> str:
        """Where the user finds an instruction, in the words of a violation."""
        instruction = self.profile.steps[step].instruction
        is_in_slot = self.has_slots and instruction.cost.unit not in (Unit.MFMA, Unit.BRANCH)
        return f"{instruction.place} at slot {self.slots[step]}" if is_in_slot else instruction.place

    def describe(self, loss: Loss) -> str:
        first, last = self.site(loss.steps[0]), self.site(loss.steps[-1])
        where = f", from {first} to {last}" if first != last else f", at {first}" * (first not in loss.cause)
        return f"{number(loss.cycles)} cycles, {loss.cause}{where}"

    def loss_key(self, loss: Loss) -> str:
        return f"{self.key}@{loss.start}"

    def measured_key(self, step: int) -> str:
        return f"{self.key}~{step}"

    def steps_at(self, places: Sequence[str | None]) -> list[int]:
        return [step for place in places for step in self._steps_by_place.get(place, ())]

    def marks(self, steps: Sequence[int]) -> str:
        """The keys by which the script finds these instructions."""
        return " ".join(f"{self.key}.{step}" for step in steps)

    @cached_property
    def _steps_by_place(self) -> dict[str | None, list[int]]:
        found: dict[str | None, list[int]] = {}
        for index, step in enumerate(self.profile.steps):
            found.setdefault(step.instruction.place, []).append(index)
        return found


@dataclass(frozen=True)
class Fault:
    """A violation under its number in the page, and where it shows."""

    label: str
    violation: Violation
    offenders: list[tuple[Track, list[int]]]
    # The keys of the other instructions involved.
    others: str

    @property
    def text(self) -> str:
        return f"{self.label}. {self.violation.kind}: {self.violation.message}"

    @property
    def sources(self) -> str:
        return " ".join(track.marks(steps) for track, steps in self.offenders)


@dataclass(frozen=True)
class Subject:
    name: str
    schedule: Schedule
    verdict: Verdict
    # Empty if there is no loop to time.
    tracks: list[Track]
    faults: list[Fault]

    @property
    def cycles(self) -> Fraction:
        return self.verdict.cycles or Fraction(0)

    @property
    def slowest(self) -> Track:
        return max(self.tracks, key=lambda track: track.profile.cycles)


def subjects_of(named: Sequence[tuple[str, Schedule]], machine: Machine) -> list[Subject]:
    subjects: list[Subject] = []
    for name, schedule in named:
        verdict = judge(schedule, machine)
        tracks = list(_tracks(len(subjects), name, schedule, machine)) if verdict.cycles else []
        numbered = enumerate(verdict.violations, 1 + sum(len(earlier.faults) for earlier in subjects))
        faults = [_fault(str(label), violation, tracks) for label, violation in numbered]
        subjects.append(Subject(name, schedule, verdict, tracks, faults))
    return subjects


def _tracks(order: int, name: str, schedule: Schedule, machine: Machine) -> Iterator[Track]:
    family, paths = family_of(schedule.kernel), profiles(schedule, machine)
    for index, path in enumerate(paths):
        title = f"{name}, {family.body_name(schedule, index)}" if len(paths) > 1 else name
        links = awaits(schedule, index, [step.instruction for step in path.steps], machine)
        yield Track(f"{order}.{index}", title, path, links, family.numbers_slots)


def _fault(label: str, violation: Violation, tracks: list[Track]) -> Fault:
    """The places of another body, such as a drain loop, mean other instructions."""
    if violation.body not in (None, MAIN):
        return Fault(label, violation, [], "")

    def on(code_path: int | None) -> list[Track]:
        return tracks if code_path is None else tracks[code_path : code_path + 1]

    own = on(violation.code_path)
    racing = own if violation.other_code_path is None else on(violation.other_code_path)
    offenders = [(track, steps) for track in own if (steps := track.steps_at(violation.places[:1]))]
    others = [track.marks(track.steps_at([*violation.places[1:], violation.wait])) for track in racing]
    return Fault(label, violation, offenders, " ".join(filter(None, others)))
