"""What `repair` answers."""

from dataclasses import asdict, dataclass, field
from typing import Any

from synth.families.editor import Edit
from synth.inputs.schedules import ScheduleInput
from synth.report.formats import Against, is_patch
from synth.result import Result

REPAIR_TIME_LIMIT = 10.0


@dataclass(frozen=True)
class Repair(Result):
    """A Result whose schedule is the given one after `edits`."""

    edits: tuple[Edit, ...] = ()
    # False unless fewer edits were ruled out.
    edits_proved_minimal: bool = False
    # From the given schedule to the mended one, as a unified diff.
    diff: str = ""
    # The given schedule's name, if it had one.
    name: str = ""
    given: ScheduleInput | None = field(default=None, repr=False, compare=False)

    def text(self, format: str | None = None, *, part: str = "main", against: Against = None) -> str:
        """A patch changes the file that the schedule came from, unless `against` names another."""
        if is_patch(format) and self.schedule and self.given and part == "main":
            from synth.repairer.rewriting.patch import repair_patch

            return repair_patch(self, self.given, [edit.message for edit in self.edits], against)[1].diff()
        return super().text(format, part=part, against=against)

    def record(self) -> dict[str, Any]:
        record = super().record()
        if record["schedule"] and self.name:
            record["schedule"]["name"] = self.name
        return record | {"edits": list(map(asdict, self.edits)), "edits_proved_minimal": self.edits_proved_minimal}
