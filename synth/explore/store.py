"""A sweep's finished results: one file each, which `synth check` reads like any other result."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from synth.explore.jobs import Job
from synth.files import make_folder, read_text, write_atomically

RESULTS = "results"
# A kernel of assembly may be called anything, and Tensile's names are longer than a file's may be.
_NOT_IN_A_NAME, _LONGEST_NAME = re.compile(r"[/\\\0]|[^ -~]"), 160


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        make_folder(folder / RESULTS)

    @staticmethod
    def file_of(job: Job) -> str:
        return f"{RESULTS}/{_NOT_IN_A_NAME.sub('_', job.question.name)[:_LONGEST_NAME]}-{job.key}.json"

    def load(self, job: Job) -> dict[str, Any] | None:
        """None if the file is missing, or is not what was stored."""
        try:
            stored = json.loads(read_text(self._folder / self.file_of(job)))
        except (ValueError, RecursionError):
            return None
        if isinstance(stored, dict) and stored.pop("sweep", None) == _seal(job, stored):
            return stored
        return None

    def save(self, job: Job, record: dict[str, Any]) -> None:
        write_atomically(self._folder / self.file_of(job), json.dumps(record | {"sweep": _seal(job, record)}) + "\n")


def _seal(job: Job, record: dict[str, Any]) -> dict[str, Any]:
    checksum = hashlib.sha256(json.dumps(record).encode()).hexdigest()
    return {"key": job.key, "time_limit": job.seconds, "software": job.software, "checksum": checksum}
