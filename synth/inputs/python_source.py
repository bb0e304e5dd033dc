"""Schedule records from Python pasted out of hipBLASLt's CustomSchedule.py."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.families.cms import streams
from synth.families.cms.kernel import LAYOUTS, CmsKernel
from synth.inputs.documents import located, require_short
from synth.inputs.families import USUAL_LAYOUT, assumed_parameters, cms_kernel, problem_type
from synth.inputs.options import DTYPE_OF_LETTER, Choices
from synth.inputs.python_branches import LAYOUT, WIDTHS, Branch, branches
from synth.inputs.python_values import Budget, Computed, Evaluator

# These run inside a Tensile build, where synth need not be installed.
DUMP_LINES = """\
import json


def fields(value, names):
    return {name: getattr(value, name) for name in names.split() if hasattr(value, name)}


def plain(value):
    if hasattr(value, "keys"):
        return dict(value)
    if hasattr(value, "numBytes"):
        tests = dict(H="isHalf", B="isBFloat16", I8="isInt8", B8="isBFloat8", F8="is8bitFloat", X="isXFloat32")
        return next((letter for letter, test in tests.items() if getattr(value, test, bool)()), "S")
    return dict(fields(value, "dscnt vlcnt vscnt waitState comment"), op=type(value).__name__)


names = "numCodePaths numMfma optSchedule syncCode nglshift nllshift nllZeroDscnt mfmaReorder snopCode"
with open("schedule.json", "w") as file:
    json.dump(dict(fields(info, names), kernel=kernel, format_version=1), file, default=plain, skipkeys=True)"""

_ARGUMENTS = ("kernel", "useLDSTr", "TLDS")
_KEYWORDS = ("tile_config", "dtype_predicate", "vector_widths", "matrix_inst", "mfma_wave_group")
_TILE_KEYS = (
    *("MacroTile0", "MacroTile1", "DepthU", "PrefetchGlobalRead", "PrefetchLocalRead", "DirectToLds"),
    *("DtlPlusLdsBuf", "WaveSeparateGlobalReadA", "WaveSeparateGlobalReadB"),
)
_WIDTH_KEYS = ("GlobalReadVectorWidthA", "GlobalReadVectorWidthB", "LocalReadVectorWidthA")
_DTYPES = {"is16bit": ("bf16", "fp16"), "is8bit": ("fp8", "bf8", "int8"), "isTF32": ("tf32",)}
_MAX_INDENTS = 4


class Pasted(NamedTuple):
    record: dict[str, Any]
    assumptions: tuple[str, ...]


class _Function(NamedTuple):
    name: str
    body: list[ast.stmt]
    arguments: tuple[str, ...]
    decorator: ast.Call | None


def read_python(text: str, kernel: CmsKernel | None, choices: Choices) -> list[Pasted]:
    """The schedule of each function in the text, or the one that its bare statements make up."""
    require_short(text, "Python")
    budget = Budget()
    found: list[Pasted] = []
    offered: list[str] = []
    try:
        for function in _functions(_parsed(text)):
            with located(function.name):
                registered, dtypes = _registration(function, budget)
                if kernel and not _is_registered(kernel, registered, dtypes):
                    continue
                known = kernel.record() | {LAYOUT: kernel.layout} if kernel else registered
                ways = list(branches(function.body, function.arguments, known, budget))
                offered += _layouts(ways)
                if ways and not (kernel or registered):
                    raise InputError("no RegisterSchedule decorator gives the kernel: name it with --kernel")
                dtype = choices.dtype if choices.dtype in dtypes else next(iter(dtypes), "")
                found += _schedules(_in_layout(ways, choices.layout), known, dtype, choices)
    except RecursionError:
        raise InputError("the Python text is nested too deeply: write its lists out") from None
    if found:
        return found
    if offered:
        raise InputError(f"no branch is for layout {choices.layout}: use {' or '.join(dict.fromkeys(offered))}")
    if kernel:
        raise InputError(f"no decorator and branch in the text give a schedule for {kernel.name}: check --kernel")
    raise InputError("the text holds no schedule: paste a whole function, or its optSchedule and syncCode")


def _parsed(text: str) -> ast.Module:
    """The tree of text that may be indented, perhaps with the first line's indentation lost in copying."""
    lines = text.expandtabs(4).split("\n")
    code = [index for index, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#")]
    if not code:
        return ast.Module([], [])
    first = re.sub(r"^elif\b", "if", lines[code[0]].lstrip())
    indents = [len(lines[index]) - len(lines[index].lstrip()) for index in code]
    failures = []
    for indent in list(dict.fromkeys([indents[0], *sorted(indents)]))[:_MAX_INDENTS]:
        lines[code[0]] = first
        shifted = "\n".join(line[min(indent, len(line) - len(line.lstrip(" "))) :] for line in lines)
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(shifted)
        except SyntaxError as error:
            failures.append(f"line {error.lineno or 1}: not valid Python: {error.msg}")
        except (ValueError, MemoryError):
            failures.append("not valid Python: it holds a stray character or is nested too deeply")
    raise InputError(failures[0])


def _functions(module: ast.Module) -> Iterator[_Function]:
    shared = [statement for statement in module.body if not isinstance(statement, ast.FunctionDef | ast.ClassDef)]
    functions = []
    for node in module.body:
        if isinstance(node, ast.FunctionDef):
            calls = (call for call in node.decorator_list if isinstance(call, ast.Call))
            decorator = next((call for call in calls if getattr(call.func, "id", "") == "RegisterSchedule"), None)
            if decorator or node.name.startswith("_get_schedule"):
                arguments = tuple(argument.arg for argument in node.args.args)
                functions.append(_Function(node.name[:80], [*shared, *node.body], arguments, decorator))
    yield from functions or [_Function("", shared, _ARGUMENTS, None)]


def _registration(function: _Function, budget: Budget) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The parameters that the decorator fixes, and the data types that it admits."""
    if function.decorator is None:
        return {}, ()
    nodes = dict(zip(_KEYWORDS, function.decorator.args, strict=False))
    nodes |= {keyword.arg or "": keyword.value for keyword in function.decorator.keywords}
    evaluator = Evaluator({"TileConfig": lambda *values: values}, budget)
    try:
        dtypes = _DTYPES[getattr(nodes["dtype_predicate"], "id", "")]
        tile, widths, shape, group = (evaluator.value(nodes[key]) for key in _KEYWORDS if key != "dtype_predicate")
        if not all(isinstance(number, int) for numbers in (tile, widths, shape, group) for number in numbers):
            raise TypeError
        parameters = dict(zip(_TILE_KEYS, tile, strict=True)) | dict(zip(_WIDTH_KEYS, widths, strict=True))
        parameters |= {f"MIWaveTile{side}": tile[i] // (shape[i] * group[i]) for i, side in enumerate("AB")}
    except (Computed, LookupError, TypeError, ValueError, ZeroDivisionError):
        raise InputError(
            f"line {function.decorator.lineno}: cannot read RegisterSchedule: give {', '.join(_KEYWORDS)} as plain "
            f"numbers, nine of them in TileConfig, and one of {', '.join(_DTYPES)}"
        ) from None
    return parameters | {"MatrixInstruction": list(shape), "MIWaveGroup": list(group)}, dtypes


def _is_registered(kernel: CmsKernel, registered: dict[str, Any], dtypes: tuple[str, ...]) -> bool:
    record = kernel.record()
    has_type = not dtypes or DTYPE_OF_LETTER[kernel.data_type] in dtypes
    return has_type and all(record[key] == value for key, value in registered.items())


def _layouts(ways: list[Branch]) -> list[str]:
    return [layout for layout in LAYOUTS if any(way.guards.get(LAYOUT) == layout for way in ways)]


def _in_layout(ways: list[Branch], layout: str | None) -> list[Branch]:
    if layout is None and len(layouts := _layouts(ways)) > 1:
        raise InputError(f"there are branches for {', '.join(layouts)}: pick one with --layout")
    return [way for way in ways if layout is None or way.guards.get(LAYOUT, layout) == layout]


def _schedules(ways: list[Branch], known: dict[str, Any], dtype: str, choices: Choices) -> Iterator[Pasted]:
    """One for each distinct schedule. A layout has several where its branches part on LDSTrInst or the like."""
    alike: dict[str, list[Branch]] = {}
    for way in ways:
        alike.setdefault(repr((way.info, way.settings)), []).append(way)
    for group in alike.values():
        info = group[0].info
        if isinstance(info, Computed):
            raise InputError(f"{info}. Dump it where `info` and `kernel` are live, and give that file:\n{DUMP_LINES}")
        kernel, assumptions = _fitting_kernel(group, info, known, dtype, choices)
        record, filled = _completed(info, kernel)
        yield Pasted(record, (*assumptions, *filled))


def _fitting_kernel(
    ways: list[Branch], info: dict[str, Any], known: dict[str, Any], dtype: str, choices: Choices
) -> tuple[CmsKernel, tuple[str, ...]]:
    """Among the kernels that reach a schedule, the first whose streams are as long as its lists."""
    if LAYOUT in known:
        return cms_kernel(known | ways[0].settings, choices), ()
    layout = ways[0].guards.get(LAYOUT, choices.layout)
    notes = () if layout else (f"the function tests no layout, so {USUAL_LAYOUT} is assumed",)
    base = known | {"ProblemType": problem_type(dtype, layout or USUAL_LAYOUT)}
    stated = [base | way.guards | way.settings for way in ways]
    best: tuple[int, CmsKernel, dict[str, Any]] | None = None
    for guess, parameters in product(_guesses(), stated[:16]):
        with suppress(InputError):
            kernel = cms_kernel(guess | parameters, choices)
            misfits = _misfits(kernel, info.get("optSchedule"))
            if best is None or misfits < best[0]:
                best = misfits, kernel, parameters
            if not misfits:
                break
    _, kernel, parameters = best or (0, cms_kernel(stated[0], choices), stated[0])
    certain = {key: value for key, value in parameters.items() if all(other.get(key) == value for other in stated)}
    return kernel, (*notes, *assumed_parameters("the function", certain, kernel))


def _guesses() -> Iterator[dict[str, Any]]:
    """Values for the parameters that shape streams and that a function may rely on without testing them."""
    keys = ("VectorWidthA", "VectorWidthB", "LDSTrInst", "UseMFMAF32XEmulation")
    widths = (None, *WIDTHS[:-1])
    for values in product(widths, widths, (None, False), (None, False)):
        yield dict(zip(keys, values, strict=True))


def _misfits(kernel: CmsKernel, table: Any) -> int:
    lists = table if isinstance(table, dict) else {}
    firsts = {key: paths[0] for key, paths in lists.items() if isinstance(paths, list) and paths}
    lengths = {key: len(slots) for key, slots in firsts.items() if isinstance(slots, list)}
    expected = streams.stream_lengths(kernel)
    return sum(lengths.get(key, 0) != expected.get(key, 0) for key in {*lengths, *expected} - {"SYNC", "SNOP"})


def _completed(info: dict[str, Any], kernel: CmsKernel) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The record, with the counts that bare lists leave out taken from the lists and the kernel."""
    table = info.get("optSchedule")
    if not isinstance(table, dict):
        raise InputError("optSchedule must be a dict from keys such as 'LRA0' to lists of slots")
    if "syncCode" not in info and table.get("SYNC"):
        raise InputError("optSchedule has SYNC slots, but there is no syncCode: paste it too")
    paths = max((len(lists) for lists in table.values() if isinstance(lists, list | tuple)), default=1)
    loads = streams.loads_per_iteration(kernel)
    usual = {"numCodePaths": max(paths, 1), "numMfma": kernel.num_mfma, "nglshift": loads, "nllshift": loads}
    missing = ", ".join(f"{key} {value}" for key, value in usual.items() if key not in info)
    notes = (f"the text leaves these out, so they are assumed: {missing}",) if missing else ()
    return {"name": kernel.name, "kernel": kernel.record(), **usual, **info}, notes
