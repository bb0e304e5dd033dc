"""One golden: a checked result, its name, and the data that a test keeps of it."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from synth.checker.verdict import Verdict
from synth.errors import InputError
from synth.explore.table import schedule_files
from synth.families import Schedule, family_of, judge
from synth.files import read_text
from synth.inputs.documents import is_json, json_values, located, within
from synth.loop.machine import Machine
from synth.report.summary import counted, number
from synth.result import Result
from synth.solving.requests import checked_time_limit

# The prose of a result may change between releases, so a golden does without it.
_KEPT = (
    *("format_version", "name", "family", "status", "cycles", "lower_bound", "baseline_cycles", "mfma_cycles"),
    *("schedule", "problem"),
)
_NOT_IN_A_NAME = re.compile(r"\W", re.ASCII)
_LIST_OF_NUMBERS = re.compile(r"\[\n(?:\s*-?[0-9]+,?\n)+\s*\]")


@dataclass(frozen=True)
class Golden:
    result: Result
    schedule: Schedule
    cycles: Fraction
    # The limit that it was solved with, where that is known.
    time_limit: float | None

    @classmethod
    def from_record(cls, record: Any) -> "Golden":
        """From a result, a sweep's stored result or a golden's own data."""
        result = Result.from_record(record)
        if result.schedule is None or not result.cycles:
            raise InputError(f"this result is {result.status} and holds no schedule: leave it out")
        if not result.reproducible:
            raise InputError("this result's search was cut short, so it is not reproducible: solve again")
        seconds = (record["sweep"] if isinstance(record.get("sweep"), Mapping) else record).get("time_limit")
        known = checked_time_limit(seconds) if isinstance(seconds, int | float) else None
        return cls(result, result.schedule, result.cycles, known)

    @property
    def name(self) -> str:
        """The kernel's name, which leaves out its finer parameters, and a digest of the whole question."""
        kernel = self.result.kernel
        record = family_of(kernel).identity(kernel)
        question = json.dumps([record, self.result.limits.model_dump(), self.result.machine.name], sort_keys=True)
        return f"{_NOT_IN_A_NAME.sub('_', kernel.name)[:80]}-{hashlib.sha256(question.encode()).hexdigest()[:6]}"

    def data(self) -> str:
        record = self.result.record()
        kept = {key: record[key] for key in _KEPT} | {"time_limit": self.time_limit}
        return _LIST_OF_NUMBERS.sub(lambda found: str(json.loads(found[0])), json.dumps(kept, indent=1)) + "\n"

    def text(self) -> str:
        """The schedule in its family's form, without comment lines, whose wording may change."""
        return "".join(line for line in self.result.text().splitlines(True) if not line.lstrip().startswith("#"))

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.schedule, self.result.machine)

    @property
    def faults(self) -> list[str]:
        return [*(violation.message for violation in self.verdict.violations), *self.verdict.race_warnings]

    def require_sound(self) -> None:
        """A golden's tests must pass on the day that they are made."""
        if self.faults:
            raise InputError(f"the schedule is not safe ({self.faults[0]}): mend it with `synth repair`")
        if self.verdict.cycles != self.cycles:
            takes = number(self.verdict.cycles or 0)
            raise InputError(
                f"the result says {number(self.cycles)} cycles, but its schedule takes {takes}: solve again"
            )

    def safe_cycles(self, machine: Machine) -> Fraction | None:
        """Timed afresh, so that neither a recalibration nor a corrected clock is taken for a slower schedule."""
        return None if self.faults else judge(self.schedule, machine).cycles


def read_goldens(sources: Iterable[Path], on_note: Callable[[str], object]) -> dict[str, Golden]:
    """By name, from result files and sweep folders. Of two results for one question, the faster counts."""
    goldens: dict[str, Golden] = {}
    for source in sources:
        files, left_out = schedule_files(source) if source.is_dir() else ([source], 0)
        if left_out:
            on_note(f"{source}: left out {counted(left_out, 'row')} with no stored schedule")
        for golden in (golden for file in files for golden in _sound_goldens(file)):
            rival = goldens.setdefault(golden.name, golden)
            if golden.cycles != rival.cycles:
                on_note(f"{golden.name}: two results were given, and the faster is kept")
                goldens[golden.name] = min(rival, golden, key=lambda one: one.cycles)
    if not goldens:
        raise InputError("there is no schedule to keep: give a result of `--format json`, or a sweep's folder")
    return goldens


def _sound_goldens(path: Path) -> Iterator[Golden]:
    text = read_text(path)
    if not is_json(text):
        raise InputError(f"{path} is no result: make one with `synth solve --format json`")
    with located(str(path)):
        records = list(json_values(text))
    for place, record in records:
        with located(within(str(path), place)):
            golden = Golden.from_record(record)
            golden.require_sound()
        yield golden
