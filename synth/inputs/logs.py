"""The kernels of a hipblaslt-bench log or of a profiler's table, with the time that each took."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isfinite

from synth.errors import InputError
from synth.families.tensile.origin import SIZES_KEPT
from synth.inputs.kernel_name import NAME_IN_TEXT, is_kernel_name
from synth.inputs.options import is_tile

# Its table, its banner, a command line that the library logs, or an entry of the library's profile.
_BENCH_SIGN = re.compile(
    r"^[ \t]*(?:\"?(?:\[[0-9]+\]:)?(?:function,)?transA,transB,|hipBLASLt version|[\w/.-]*hipblaslt-bench +-"
    r"|- *\{ *function: *matmul)",
    re.MULTILINE,
)
# Tensile's helper kernels, which scale or sum the output, name no A.
_HAS_A_LOOP = re.compile("Cijk_A[ikl]{3}", re.IGNORECASE)
_MICROSECONDS = {"ns": 1e-3, "nsec": 1e-3, "us": 1.0, "usec": 1.0, "ms": 1e3, "msec": 1e3, "s": 1e6, "sec": 1e6}
_UNITS = "|".join(_MICROSECONDS)
# Headings, in lower-case letters alone. Where a heading has no unit, its cells do.
_TOTAL = re.compile(
    rf"(?:(?:total)?(?:duration|time|sum)|total)({_UNITS})|(us)|selfcuda|selfgpu|(?:total)?(?:duration|time)"
)
_STAMPS = (("starttimestamp", "endtimestamp"), ("beginns", "endns"))
_SIZE_HEADINGS = ("m", "n", "batchcount", "k")


@dataclass
class Logged:
    """All the runs of one kernel."""

    name: str
    # The log's one GPU, for a name that gives none.
    arch: str | None
    microseconds: float | None = None
    # M, N, batch and K.
    sizes: list[tuple[int, ...]] = field(default_factory=list)


def is_bench_log(text: str) -> bool:
    return _BENCH_SIGN.search(text) is not None


def is_table(text: str) -> bool:
    """Whether a kernel name shares its line with anything else, or stands under a heading."""
    lines = [line for line in (line.partition("#")[0].strip(" \t\"'") for line in text.split("\n")) if line]
    if lines and _letters(lines[0]) in ("name", "kernelname"):
        return True
    return any(is_kernel_name(line) and not NAME_IN_TEXT.fullmatch(line) for line in lines)


def logged_kernels(text: str) -> Iterator[tuple[str, Logged | str]]:
    """Each kernel, at the line where it first appears. A line that holds just a tile is one too."""
    devices = set(re.findall(r"^[ \t]*Device ID.*?\b(gfx[0-9a-f]{3,4})\b", text, re.MULTILINE))
    arch = devices.pop() if len(devices) == 1 else None
    found: dict[str, tuple[str, Logged | str]] = {}
    for number, name, row in _bench_rows(text) if is_bench_log(text) else _table_rows(text):
        if not (is_tile(name) or _HAS_A_LOOP.search(name)):
            continue
        _, kernel = found.setdefault(name, (f"line {number}", name if is_tile(name) else Logged(name, arch)))
        if isinstance(kernel, Logged):
            _add_run(kernel, row, number)
    if not found:
        raise InputError(
            "no line names a GEMM kernel of Tensile's (Cijk_A...): run hipblaslt-bench with --print_kernel_info, "
            "or give another kernel's assembly to `synth solve kernel.s -o fast.s`"
        )
    return iter(found.values())


def _bench_rows(text: str) -> Iterator[tuple[int, str, dict[str, str]]]:
    """A run is a line of headings, a line of values, and names: its solution's, which says more, and its kernel's."""
    headings: list[str] = []
    row: dict[str, str] = {}
    named = repeats = False
    for number, line in enumerate(text.split("\n"), 1):
        if "transA,transB," in line:
            headings = _headings(line.rpartition("]:")[2].split(","))
        elif line.strip().startswith("Winner"):
            repeats = True
        elif name := NAME_IN_TEXT.search(line):
            if not (named and "kernel name" in line.lower()):
                yield number, name[0], row
            row, named = {}, "solution name" in line.lower()
        elif headings and line.count(",") + 1 == len(headings):
            row = {} if repeats else dict(zip(headings, line.split(","), strict=True))
            named = repeats = False


def _table_rows(text: str) -> Iterator[tuple[int, str, dict[str, str]]]:
    headings: list[str] = []
    separator = ","
    for number, line in enumerate(text.split("\n"), 1):
        if name := NAME_IN_TEXT.search(line.partition("#")[0]):
            cells = _cells(line, separator) if headings else []
            if separator == ";":
                cells = [cell.replace(",", ".") for cell in cells]
            yield number, name[0], dict(zip(headings, cells, strict=False))
        elif is_tile(tile := line.partition("#")[0]):
            yield number, tile, {}
        elif "name" in line.lower():
            mark = next((mark for mark in "\t|\N{BOX DRAWINGS LIGHT VERTICAL};," if mark in line), " ")
            if {"name", "kernelname"} & set(found := _headings(_cells(line, mark))):
                headings, separator = found, mark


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


def _add_run(kernel: Logged, row: dict[str, str], number: int) -> None:
    try:
        microseconds = _microseconds(row)
    except ValueError as error:
        raise InputError(f"line {number}: {error}") from None
    if microseconds is not None:
        kernel.microseconds = (kernel.microseconds or 0) + microseconds
    cells = [({"batchcount": "1"} | row).get(heading, "").strip() for heading in _SIZE_HEADINGS]
    if all(re.fullmatch("[0-9]{1,9}", cell) for cell in cells):
        kernel.sizes = list(dict.fromkeys([*kernel.sizes, tuple(map(int, cells))]))[:SIZES_KEPT]


def _microseconds(row: dict[str, str]) -> float | None:
    for heading, cell in row.items():
        if cell.strip() and (total := _TOTAL.fullmatch(heading)):
            amount, unit = _amount(cell)
            if unit := unit or total[1] or total[2]:
                return amount * _MICROSECONDS[unit]
    for start, end in _STAMPS:
        if row.get(start) and row.get(end):
            return max(0, _amount(row[end])[0] - _amount(row[start])[0]) * _MICROSECONDS["ns"]
    return None


def _amount(cell: str) -> tuple[float, str | None]:
    text = re.sub(r",(?=[0-9]{3}(?![0-9]))|[_\s]", "", cell.lower().replace("\N{MICRO SIGN}", "u"))
    found = re.fullmatch(rf"([0-9]+(?:\.[0-9]*)?(?:e[+-]?[0-9]+)?)({_UNITS})?", text)
    if not found or not isfinite(float(found[1])):
        raise InputError(f"cannot read {cell.strip()[:30]!r} as a time: write it like 1234.5")
    return float(found[1]), found[2]
