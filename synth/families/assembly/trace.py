"""rocprofv3's thread traces, as assembly with the cycles measured on each line."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.families.assembly.disassembly import labelled
from synth.families.assembly.lines import SYMBOL
from synth.families.assembly.listing import Listing, Sample, read_listing, traced_line
from synth.families.assembly.signs import CODE_FILE, trace_files
from synth.families.assembly.traced_waves import traced_occupancy
from synth.files import read_text
from synth.loop.occupancy import Occupancy

_COLUMNS = ("instruction", "vaddr", "hitcount", "latency")
_CUT_SHORT = "it is cut short, or is no thread trace of rocprofv3"
_JUMPS = ("s_branch", "s_cbranch", "s_setpc", "s_swappc", "s_call", "s_endpgm")
# In bytes: an MFMA with scales.
_LONGEST_INSTRUCTION = 16


class Row(NamedTuple):
    text: str
    address: int
    sample: Sample
    # What the waves' own files call it.
    key: int | None = None
    code_object: str = ""

    @property
    def is_code(self) -> bool:
        return bool(self.text) and not self.text.startswith(";")


def read_trace(path: Path | None, text: str | None, name: str, arch: str | None) -> Listing:
    """From a folder, or from the text of code.json or of the statistics. A line's number is its row's."""
    if path and text is None:
        path = _only_trace(path)
        text = read_text(path)
    assert text is not None
    is_json = text.lstrip().startswith("{") or bool(path and path.name == CODE_FILE)
    # code.json may list instructions in the order in which they first ran, and a spreadsheet in any.
    rows = sorted(_json_rows(text) if is_json else _csv_rows(text), key=_position)
    _require_unbroken(rows)
    if not any(row.sample.hits for row in rows):
        raise InputError("the trace holds no instruction that ran: trace a compute unit that the kernel runs on")
    seen = _waves_beside(path, rows) if path else None
    assembly = _assembly(rows) + (traced_line(seen) if seen else "")
    listing = read_listing(assembly, name, arch, is_printed=True, is_fragment=True)
    return replace(listing, measured={line: row.sample for line, row in enumerate(rows, 1)})


def _position(row: Row) -> tuple[str, int, bool]:
    return row.code_object, row.address, row.is_code


def _require_unbroken(rows: Sequence[Row]) -> None:
    """Only code that did not run may be left out."""
    for one, other in pairwise(row for row in rows if row.is_code):
        if _position(one) == _position(other):
            raise InputError(f"it has two rows for the address {one.address}: give one dispatch's trace")
        runs_on = one.sample.hits == other.sample.hits > 1 and not one.text.startswith(_JUMPS)
        if runs_on and one.code_object == other.code_object and other.address - one.address > _LONGEST_INSTRUCTION:
            raise InputError(f"rows are missing between the addresses {one.address} and {other.address}: give them all")


def _waves_beside(path: Path, rows: Iterable[Row]) -> Occupancy | None:
    """The statistics lie beside the folder that they are named after."""
    code = path if path.name == CODE_FILE else path.parent / path.stem.removeprefix("stats_") / CODE_FILE
    if not code.is_file():
        return None
    rows = rows if code == path else _json_rows(read_text(code))
    return traced_occupancy(code.parent, {row.key for row in rows if row.text == "s_barrier"})


def _only_trace(folder: Path) -> Path:
    found = trace_files(folder)
    if len(found) > 1:
        raise InputError(f"it holds {len(found)} traces: name one, such as {found[0]}")
    return found[0]


def _assembly(rows: Sequence[Row]) -> str:
    """A row that names a function is a comment, and declares the label of the next."""
    lines = labelled([f" {row.text}" for row in rows], [row.address if row.is_code else None for row in rows])
    for index, (row, following) in enumerate(pairwise(rows)):
        if not row.is_code and following.is_code and re.fullmatch(SYMBOL, symbol := row.text.lstrip("; ")):
            lines[index], lines[index + 1] = f".type {symbol},@function", f"{symbol}: {lines[index + 1]}"
    return "\n".join(lines) + "\n"


def _json_rows(text: str) -> Iterator[Row]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{_CUT_SHORT}: it is not valid JSON") from None
    if not isinstance(document, dict) or "code" not in document:
        raise InputError('it is no thread trace of rocprofv3: it has no "code"')
    code = document["code"] or []
    for number, row in enumerate(code if isinstance(code, list) else [code], 1):
        if not (isinstance(row, list) and len(row) >= 8 and isinstance(row[0], str)):
            raise InputError(f"row {number} lacks the eight fields from instruction to latency: {_CUT_SHORT}")
        found = _row(number, row[0], row[5], row[6], row[7], row[9] if len(row) > 9 else 0)
        yield found._replace(key=_count(row[2], number), code_object=str(row[4]))


def _csv_rows(text: str) -> Iterator[Row]:
    try:
        heading, *rows = [row for row in csv.reader(io.StringIO(text), strict=True) if any(map(str.strip, row))] or [[]]
    except csv.Error as error:
        raise InputError(f"{_CUT_SHORT}: {error}") from None
    names = [name.strip().lower() for name in heading]
    if missing := [name for name in _COLUMNS if name not in names]:
        raise InputError(
            f"it has no column {missing[0].capitalize()}: give rocprofv3's statistics, with commas between fields"
        )
    # The heading takes the first line.
    yield Row("", 0, Sample(0, 0))
    for number, row in enumerate(rows, 2):
        if len(row) < len(names):
            raise InputError(f"row {number} has {len(row)} of {len(names)} fields: {_CUT_SHORT}")
        fields = dict(zip(names, row, strict=False))
        instruction, address, hits, latency = (fields[name] for name in _COLUMNS)
        found = _row(number, instruction, address, hits, latency, fields.get("idle", 0))
        yield found._replace(code_object=fields.get("codeobj", ""))


def _row(number: int, text: str, address: Any, hits: Any, latency: Any, idle: Any) -> Row:
    sample = Sample(_count(hits, number), _count(latency, number) + _count(idle, number))
    return Row(" ".join(text.encode(errors="replace").decode().split()), _count(address, number), sample)


def _count(value: Any, row: int) -> int:
    if not re.fullmatch("[0-9]{1,20}", text := str(value).strip()):
        raise InputError(f"row {row} has {text[:20]!r} where a count belongs: {_CUT_SHORT}")
    return int(text)
