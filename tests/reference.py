"""AMD's schedules and measurements, which are kept beside the checkout rather than in it."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

needs_reference = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data in ../shared is absent")


def records(pattern):
    """Every record in the JSON and JSON Lines files that match; a file's stem names a record that has no name."""
    found = []
    for path in sorted(SHARED.glob(pattern)):
        text = path.read_text()
        found += [
            {"name": path.stem} | json.loads(part)
            for part in (text.splitlines() if path.suffix == ".jsonl" else [text])
        ]
    return found
