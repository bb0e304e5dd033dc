"""A sweep's schedules as one file, in a format that holds many."""

from collections.abc import Sequence
from pathlib import Path

from synth.errors import InputError
from synth.explore.table import Row
from synth.families import exporter_named
from synth.files import write_atomically
from synth.inputs.documents import read_json
from synth.report.formats import FORMATS, family_for
from synth.report.render import remarks_on
from synth.report.summary import counted
from synth.result import Result

_REASONS_SHOWN = 10


def collecting_family(format: str) -> str:
    """The family whose schedules the format collects. One that holds a single schedule is refused."""
    family_for(format)
    known = {name: family for name, family in FORMATS.items() if family and exporter_named(family).collected((), name)}
    if format.lower() not in known:
        raise InputError(f"the format {format} holds one schedule, and a sweep has many: use {' or '.join(known)}")
    return known[format.lower()]


def write_collection(folder: Path, rows: Sequence[Row], format: str) -> list[str]:
    """Writes the file beside the table, and says what it holds."""
    family = collecting_family(format)
    stored = sorted((row.cycles, row.file) for row in rows if row.cycles and row.file)
    results = (Result.from_record(read_json(folder / file)) for _, file in stored)
    schedules = ((each.schedule, remarks_on(each)) for each in results if each.kernel.family == family)
    collected = exporter_named(family).collected(schedules, format.lower())
    assert collected
    write_atomically(folder / collected.file_name, collected.text)
    lines = [f"left out: {reason}" for reason in collected.left_out[:_REASONS_SHOWN]]
    return [*lines, f"wrote {collected.file_name}, which holds {collected.held:,} of {counted(len(rows), 'row')}"]
