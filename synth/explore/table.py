"""A sweep's table, as CSV and as JSON. It holds no wall times, so equal sweeps give equal bytes."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from synth.errors import InputError, validated
from synth.explore.gain import Basis, gain_of
from synth.families import configuration_of
from synth.families.choices import Configuration
from synth.files import write_atomically
from synth.inputs.documents import read_json
from synth.result import Result

FORMAT_VERSION = 1
JSON_TABLE, CSV_TABLE = "table.json", "table.csv"

# Beside a result's own statuses: the entry is no kernel that we model, or its job crashed.
REFUSED, FAILED = "refused", "failed"

_FIGURES = ("cycles", "lower_bound", "baseline_cycles", "mfma_cycles", "efficiency")
_FORMULA_STARTS = ("=", "+", "-", "@")


class Row(NamedTuple):
    name: str
    configuration: Configuration | None
    status: str
    cycles: float | None = None
    lower_bound: float | None = None
    baseline_cycles: float | None = None
    mfma_cycles: int | None = None
    efficiency: float | None = None
    cycles_per_k: float | None = None
    reproducible: bool = True
    # The stored result, from the sweep's folder.
    file: str | None = None
    note: str = ""
    # For a refused one, the parameter or the feature at fault.
    cause: str = ""
    # Where a file has it, and the time that a log or a profiler's table gives it.
    place: str = ""
    microseconds: float | None = None
    # The share of the loop's cycles that the schedule saves.
    gain: float | None = None
    gain_basis: Basis | None = None
    # How many kernels of the input share the row.
    kernels: int = 1

    @property
    def is_mapped(self) -> bool:
        """Whether the heat map has a panel for it. An entry that gave no kernel has a tile at most."""
        return bool(self.configuration and self.configuration.arch)

    @property
    def cycles_won(self) -> float:
        """For a kernel that is no tile, and so comes with a loop of its own."""
        is_own = self.configuration is None and self.cycles and self.baseline_cycles
        return (self.baseline_cycles or 0) - (self.cycles or 0) if is_own else 0

    def record(self) -> dict[str, Any]:
        name, configuration, *_ = self
        shape = configuration._asdict() if configuration else dict.fromkeys(Configuration._fields)
        # A kernel's name ends in the counts of its partitions, which look just like their sizes.
        shape = {"partition_sizes" if key == "partition" else key: value for key, value in shape.items()}
        return {"name": name, **shape, **dict(zip(self._fields[2:], self[2:], strict=True))}


def kernels_in(rows: Iterable[Row]) -> int:
    return sum(row.kernels for row in rows)


def result_row(record: Mapping[str, Any], file: str | None) -> Row:
    result = Result.from_record(record)
    configuration, cycles = configuration_of(result.kernel), record["cycles"]
    # A search's winner is another kernel than the user's.
    gain, basis = (None, None) if "candidates" in record else gain_of(result)
    return Row(
        record["name"],
        configuration,
        record["status"],
        **{name: record[name] for name in _FIGURES},
        cycles_per_k=cycles / configuration.depth_u if cycles and configuration else None,
        reproducible=record["reproducible"],
        file=file,
        note="; ".join(record["warnings"] if cycles else record["reasons"] or record["conflict"].values()),
        gain=gain,
        gain_basis=basis,
    )


def write_tables(folder: Path, rows: Sequence[Row]) -> None:
    lines = ",\n".join(json.dumps(row.record()) for row in rows)
    write_atomically(folder / JSON_TABLE, f'{{"format_version": {FORMAT_VERSION}, "rows": [\n{lines}\n]}}\n')
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*rows[0].record(), "format_version"])
    writer.writerows([*map(_cell, row.record().values()), FORMAT_VERSION] for row in rows)
    write_atomically(folder / CSV_TABLE, text.getvalue().encode(errors="replace"))


def _cell(value: object) -> object:
    """A spreadsheet takes text after an apostrophe as text."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS) else value


class _StoredRow(BaseModel):
    name: str
    cycles: float | None
    file: str | None


class _StoredTable(BaseModel):
    format_version: Literal[1]
    rows: list[_StoredRow]


def schedule_files(folder: Path) -> tuple[list[Path], int]:
    """The stored results of a sweep's table that hold a schedule, and how many rows have none."""
    path = folder / JSON_TABLE
    if not path.is_file():
        raise InputError(f"{folder} has no {JSON_TABLE}: let `synth sweep` finish there, or name result files")
    rows = validated(_StoredTable, read_json(path), str(path)).rows
    files = [folder / row.file for row in rows if row.file and row.cycles]
    return files, len(rows) - len(files)
