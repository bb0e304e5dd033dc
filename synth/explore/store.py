"""A sweep's finished results: one file each, which `synth check` reads like any other result."""

import hashlib
import json
from pathlib import Path
from typing import Any

from synth.explore.jobs import Job
from synth.files import make_folder, read_text, write_atomically

RESULTS = "results"


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        make_folder(folder / RESULTS)

    @staticmethod
    def file_of(job: Job) -> str:
        return f"{RESULTS}/{job.question.name}-{job.key}.json"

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
