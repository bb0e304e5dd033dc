"""One golden: a checked result, its name, and the data that a test keeps of it."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from synth.errors import InputError
from synth.explore.table import schedule_files
from synth.families import Schedule, judge, kernel_record
from synth.files import read_text
from synth.inputs.documents import is_json, json_values, located, within
from synth.report.summary import counted, number
from synth.result import Result
from synth.solving.requests import checked_time_limit

# The prose of a result may change between releases, so a golden does without it.
_KEPT = (
    *("format_version", "name", "family", "status", "cycles", "lower_bound", "baseline_cycles", "mfma_cycles"),
    *("schedule", "problem"),
)
# The solver sets these, so two results for one kernel may differ in them.
_SOLVERS_CHOICES = ("SwapGlobalReadOrder", "UsePLRPack")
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
        record = kernel_record(self.schedule.kernel)
        record["kernel"] = {key: value for key, value in record["kernel"].items() if key not in _SOLVERS_CHOICES}
        question = json.dumps([record, self.result.limits.model_dump(), self.result.machine.name], sort_keys=True)
        return f"{self.schedule.kernel.name}-{hashlib.sha256(question.encode()).hexdigest()[:6]}"

    def data(self) -> str:
        record = self.result.record()
        kept = {key: record[key] for key in _KEPT} | {"time_limit": self.time_limit}
        return _LIST_OF_NUMBERS.sub(lambda found: str(json.loads(found[0])), json.dumps(kept, indent=1)) + "\n"

    def text(self) -> str:
        """The schedule in its family's form, without comment lines, whose wording may change."""
        return "".join(line for line in self.result.text().splitlines(True) if not line.lstrip().startswith("#"))

    def require_sound(self) -> None:
        """A golden's tests must pass on the day that they are made."""
        verdict = judge(self.schedule, self.result.machine)
        if faults := [*(violation.message for violation in verdict.violations), *verdict.race_warnings]:
            raise InputError(f"the schedule is not safe ({faults[0]}): mend it with `synth repair`")
        if verdict.cycles != self.cycles:
            takes = number(verdict.cycles or 0)
            raise InputError(
                f"the result says {number(self.cycles)} cycles, but its schedule takes {takes}: solve again"
            )

    def cycles_beside(self, other: "Golden") -> Fraction:
        """This one's cycles on the other's machine, so that a recalibration is not taken for a slower schedule."""
        if self.result.machine == other.result.machine:
            return self.cycles
        return judge(self.schedule, other.result.machine).cycles or self.cycles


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
