"""What `repair` answers."""

from dataclasses import asdict, dataclass
from typing import Any

from synth.repairer.edits import Edit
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

    def record(self) -> dict[str, Any]:
        record = super().record()
        if record["schedule"] and self.name:
            record["schedule"]["name"] = self.name
        return record | {"edits": list(map(asdict, self.edits)), "edits_proved_minimal": self.edits_proved_minimal}
