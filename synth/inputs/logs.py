"""The kernels of a benchmark's log or of a profiler's table or trace, with the time that each took."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from synth.errors import InputError
from synth.families.tensile.origin import SIZES_KEPT
from synth.inputs.documents import located
from synth.inputs.kernel_name import NAME_IN_TEXT, is_kernel_name
from synth.inputs.options import is_tile

# Its table, its banner, a command line that the library logs, or an entry of the library's profile.
_BENCH_SIGN = re.compile(
    r"^[ \t]*(?:\"?(?:\[[0-9]+\]:)?(?:function,)?transA,transB,|hipBLASLt version|[\w/.-]*hipblaslt-bench +-"
    r"|- *\{ *function: *matmul)",
    re.MULTILINE,
)
# What a CI system or a launcher puts before each line: tags in brackets, or a time.
_LINE_TAGS = re.compile(r'^(?:\[[^][{}"\n]+\](?=[ :\[\w]):? ?|[0-9-]{10}T[0-9:.]{8,}Z )+', re.MULTILINE)
_CLIENT_SIGN = "problem-progress,solution-progress"
# Tensile's helper kernels, which scale or sum the output, name no A.
_HAS_A_LOOP = re.compile("Cijk_A[ikl]{3}", re.IGNORECASE)
_MICROSECONDS = {"ns": 1e-3, "nsec": 1e-3, "us": 1.0, "usec": 1.0, "ms": 1e3, "msec": 1e3, "s": 1e6, "sec": 1e6}
_UNITS = "|".join(_MICROSECONDS)
# Headings, in lower-case letters alone. Where a heading has no unit, its cells do.
_TOTAL = re.compile(rf"(?:(?:total|cuda|gpu)?(?:duration|time|sum)|total)({_UNITS})?|(us)|selfcuda|selfgpu")
_NAME_HEADINGS = ("name", "kernelname", "kernel", "solution")
# rocmProfileData's summary is in microseconds, which its older versions do not say.
_RPD_HEADINGS = {"totalcalls", "totalduration", "ave"}
_STAMPS = (("starttimestamp", "endtimestamp"), ("beginns", "endns"))
_SIZE_HEADINGS = ("m", "n", "batchcount", "k")

# Its place, the kernel's name, and its cells by heading.
_Run = tuple[str, str, dict[str, str]]


@dataclass
class Logged:
    """All the runs of one kernel."""

    name: str
    # The log's one GPU, for a name that gives none.
    arch: str | None
    microseconds: float | None = None
    # M, N, batch and K.
    sizes: list[tuple[int, ...]] = field(default_factory=list)


def without_line_tags(text: str) -> str:
    return _LINE_TAGS.sub("", text)


def is_bench_log(text: str) -> bool:
    return _BENCH_SIGN.search(text) is not None


def is_table(text: str) -> bool:
    """Whether a kernel name shares its line with anything else, or stands under a heading."""
    lines = [line for line in (line.partition("#")[0].strip(" \t\"'") for line in text.split("\n")) if line]
    if lines and _letters(lines[0]) in _NAME_HEADINGS:
        return True
    return any(is_kernel_name(line) and not NAME_IN_TEXT.fullmatch(line) for line in lines)


def logged_kernels(text: str) -> Iterator[tuple[str, Logged | str]]:
    """Each kernel, at the line where it first appears. A line that holds just a tile is one too."""
    devices = set(re.findall(r"^[ \t]*Device ID.*?\b(gfx[0-9a-f]{3,4})\b", text, re.MULTILINE))
    arch = devices.pop() if len(devices) == 1 else None
    runs = _bench_runs(text) if is_bench_log(text) else _table_runs(text)
    return _summed(runs, arch, "line", "run hipblaslt-bench with --print_kernel_info")


def traced_kernels(trace: Mapping[str, Any]) -> Iterator[tuple[str, Logged | str]]:
    """Each kernel of a trace in Chrome's format, as PyTorch writes it, at its first event."""
    events = trace["traceEvents"] if isinstance(trace["traceEvents"], list) else []
    runs = (
        (f"event {number}", name, {"us": str(event.get("dur"))})
        for number, event in enumerate(events, 1)
        if isinstance(event, Mapping) and str(event.get("cat")).lower() == "kernel"
        if (name := _gemm_name(str(event.get("name"))))
    )
    return _summed(runs, None, "kernel event of the trace", "record the GPU's activity too")


def _summed(runs: Iterable[_Run], arch: str | None, part: str, remedy: str) -> Iterator[tuple[str, Logged | str]]:
    found: dict[str, tuple[str, Logged | str]] = {}
    for place, name, row in runs:
        _, kernel = found.setdefault(name, (place, name if is_tile(name) else Logged(name, arch)))
        if isinstance(kernel, Logged):
            with located(place):
                _add_run(kernel, row)
    if not found:
        raise InputError(
            f"no {part} names a GEMM kernel of Tensile's (Cijk_A...): {remedy}, "
            "or give another kernel's assembly to `synth solve kernel.s -o fast.s`"
        )
    return iter(found.values())


def _gemm_name(line: str) -> str | None:
    return next(filter(_HAS_A_LOOP.search, NAME_IN_TEXT.findall(line)), None)


def _bench_runs(text: str) -> Iterator[_Run]:
    """A run is a line of headings, a line of values, and names: its solution's, which says more, and its kernel's."""
    headings: list[str] = []
    row: dict[str, str] = {}
    listed = set()
    named = is_winner = False
    lines = text.split("\n")
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if "transA,transB," in line:
            headings = _headings(line.rpartition("]:")[2].split(","))
        elif line.strip().startswith("Winner"):
            is_winner = True
        elif headings[1:] and line.count(",") + 1 == len(headings):
            row, named = dict(zip(headings, line.split(","), strict=True)), False
        # While tuning, the values name the kernel too.
        if (name := _gemm_name(line)) and not ("kernelname" in row and "--Solution index" in following):
            run = name, *map(row.get, _SIZE_HEADINGS)
            if not (named and "kernel name" in line.lower()):
                # A winner repeats a run, unless the log was cut down to its winners.
                yield f"line {number}", name, {} if is_winner and run in listed else row
            if not is_winner:
                listed.add(run)
            row, named, is_winner = {}, "solution name" in line.lower(), False


def _table_runs(text: str) -> Iterator[_Run]:
    headings: list[str] = []
    separator = ","
    dispatches = set()
    is_client = _CLIENT_SIGN in text
    for number, line in enumerate(text.split("\n"), 1):
        if name := _gemm_name(line.partition("#")[0]):
            row = _row(headings, _cells(line, separator), name) if headings else {}
            if separator == ";":
                row = {heading: cell.replace(",", ".") for heading, cell in row.items()}
            if "countername" in row:
                # A dispatch has a row for each counter, and all give its time.
                if (dispatch := (name, row.get("dispatchid"), row.get("starttimestamp"))) in dispatches:
                    continue
                dispatches.add(dispatch)
            # Around its rows, Tensile prints folders and problem types that look like names.
            if not is_client or "Contraction" in row.get("operation", ""):
                yield f"line {number}", name, row
        elif is_tile(tile := line.partition("#")[0]):
            yield f"line {number}", tile, {}
        elif any(word in line.lower() for word in _NAME_HEADINGS):
            mark = next((mark for mark in "\t|\N{BOX DRAWINGS LIGHT VERTICAL};," if mark in line), " ")
            cells = _cells(line, mark)
            if set(_NAME_HEADINGS) & set(_headings(cells)) and not any(map(_is_number, cells)):
                headings, separator = _headings(cells), mark


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"\s*[0-9][0-9.,]*\s*", cell) is not None


def _row(headings: list[str], cells: list[str], name: str) -> dict[str, str]:
    """Where an index or a tree's branches add cells, the name still belongs under its heading."""
    if len(cells) > len(headings):
        column = next(index for index, heading in enumerate(headings) if heading in _NAME_HEADINGS)
        at = next((index for index, cell in enumerate(cells) if name in cell), column)
        cells = cells[min(max(at - column, 0), len(cells) - len(headings)) :]
    return dict(zip(headings, cells, strict=False))


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return re.split(r" {2,}", line.strip())
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"a line of the table cannot be split into cells: {error}") from None


def _headings(cells: list[str]) -> list[str]:
    return [_letters(cell) for cell in cells]


def _letters(text: str) -> str:
    return re.sub("[^a-z%]", "", text.lower().replace("\N{MICRO SIGN}", "u"))


def _add_run(kernel: Logged, row: dict[str, str]) -> None:
    if (microseconds := _microseconds(row)) is not None:
        kernel.microseconds = (kernel.microseconds or 0) + microseconds
    cells = [({"batchcount": "1"} | row).get(heading, "").strip() for heading in _SIZE_HEADINGS]
    cells = re.findall("[0-9]+", row.get("problemsizes", "")) or cells
    if len(cells) == len(_SIZE_HEADINGS) and all(re.fullmatch("[0-9]{1,9}", cell) for cell in cells):
        kernel.sizes = list(dict.fromkeys([*kernel.sizes, tuple(map(int, cells))]))[:SIZES_KEPT]


def _microseconds(row: dict[str, str]) -> float | None:
    # A run that failed or was skipped has a word, a dash or -1 for its time.
    given = {heading: cell for heading, cell in row.items() if re.match(r"(?!\s*-)[^0-9]*[0-9]", cell)}
    for heading, cell in given.items():
        if total := _TOTAL.fullmatch(heading):
            implied = total[1] or total[2] or ("us" if row.keys() >= _RPD_HEADINGS else None)
            # Without a unit, a total may be a count, and a time the time of day.
            if implied or cell.rstrip().lower().endswith(tuple(_MICROSECONDS)):
                amount, unit = _amount(cell)
                return amount * _MICROSECONDS[unit or implied or ""]
    for start, end in _STAMPS:
        if start in given and end in given:
            return max(0, _amount(row[end])[0] - _amount(row[start])[0]) * _MICROSECONDS["ns"]
    return None


def _amount(cell: str) -> tuple[float, str | None]:
    text = re.sub(r",(?=[0-9]{3}(?![0-9]))|[_\s]", "", cell.lower().replace("\N{MICRO SIGN}", "u"))
    found = re.fullmatch(rf"([0-9]+(?:\.[0-9]*)?(?:e[+-]?[0-9]+)?)({_UNITS})?", text)
    if not found or not isfinite(float(found[1])):
        raise InputError(f"cannot read {cell.strip()[:30]!r} as a time: write it like 1234.5")
    return float(found[1]), found[2]
