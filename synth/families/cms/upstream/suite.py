"""What TensileLite's own test suite asks of a new schedule."""

import ast
import hashlib
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from synth.families.cms import export
from synth.families.cms.benchmark_yaml import benchmark
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import CmsSchedule
from synth.patches.checkout import Checkout
from synth.patches.source import Edit, Source, edited

LAYOUT_LIST = "Tests/unit/test_CustomSchedule_LayoutAutoDetection.py"
UNIT_TESTS = "Tests/unit/test_CustomSchedule.py"
GPU_TESTS = "Tests/common/gemm/gfx950/custom_mainloop_scheduling.yaml"

_UNIT_TEST = '''\
def {name}():
    """The schedule for {kernel} is found, and is valid."""
    from types import SimpleNamespace

    from Tensile.Common import IsaVersion
    from Tensile.Components.CMSValidator import isValid
    from Tensile.Components.CustomSchedule import hasCustomSchedule

    kernel = {parameters}
    answers = {answers}
    dtype = SimpleNamespace(**{{name: lambda answer=answer: answer for name, answer in answers.items()}})
    kernel["ProblemType"].update(DataType=dtype, DataTypeA=dtype, DataTypeB=dtype)
    kernel["ISA"] = IsaVersion(*kernel["ISA"])

    found, info = hasCustomSchedule(kernel)
    assert found
    assert (info.numCodePaths, info.numMfma) == {sizes}
    valid, message = isValid(info, {{"kernel": kernel}})
    assert valid, message
'''


class Additions(NamedTuple):
    texts: dict[Source, str]
    changes: list[str]
    unchecked: list[str]


def additions(schedule: CmsSchedule, function: str, checkout: Checkout) -> Additions:
    """For each of the three files that the checkout has, and has in a form that we know."""
    found = Additions({}, [], [])
    if checkout.package is None:
        found.unchecked.append("No tests were added, nor the entry in `EXPECTED`: give --against the whole folder.")
        return found
    kernel = schedule.kernel
    makers: dict[str, tuple[str, Callable[[Source], list[Edit] | None]]] = {
        UNIT_TESTS: ("a unit test", lambda source: _unit_test(source, schedule)),
        GPU_TESTS: ("a problem to validate on a GPU", lambda source: _gpu_test(source, kernel)),
    }
    if export.is_listed(kernel):
        makers[LAYOUT_LIST] = ("the layout in `EXPECTED`", lambda source: _listing(source, function, kernel.layout))
    else:
        found.changes.append("Registration probes no kernel like this one, so `query_cms_kernels` will not list it.")
    for name, (what, make) in makers.items():
        source = checkout.find(name)
        if source is None or (edits := make(source)) is None:
            found.unchecked.append(f"{name} is missing or of an unknown form, so it did not get {what}.")
        elif (text := edited(source.text, edits)) != source.text:
            found.texts[source] = text
            found.changes.append(f"Adds {what} to {source.path.name}.")
    return found


def arriving_kernel(kernel: CmsKernel) -> dict[str, Any]:
    """The keys that the registry and the validator read, as Tensile passes them. Types and ISA are still plain."""
    record = kernel.replace(lds_layout_a=None, lds_layout_b=None).record()
    record.pop("origin", None)
    return record | {
        "UseCustomMainLoopSchedule": 1,
        "EnableMatrixInstruction": True,
        "UnrollLoopSwapGlobalReadOrder": 0,
        "LocalReadVectorWidth": kernel.local_read_vector_width,
        "SwapGlobalReadOrder": False,
        "UsePLRPack": False,
    }


def type_answers(kernel: CmsKernel) -> dict[str, int]:
    """What the methods of the kernel's DataType return."""
    answers = {"isHalf": "H", "isBFloat16": "B", "isInt8": "I8"}
    tests = {method: kernel.data_type == letters for method, letters in answers.items()}
    return tests | {"is8bitFloat": kernel.element_bytes == 1 and not tests["isInt8"], "numBytes": kernel.element_bytes}


def _unit_test(source: Source, schedule: CmsSchedule) -> list[Edit]:
    kernel = schedule.kernel
    digest = hashlib.sha256(repr((export.registration(kernel), export.guards(kernel))).encode()).hexdigest()
    name = f"test_schedule_{kernel.name}_{digest[:4]}"
    rows = [f'"{key}": {value!r},' for key, value in arriving_kernel(kernel).items()]
    text = _UNIT_TEST.format(
        name=name,
        kernel=kernel.name,
        parameters="\n        ".join(["{", *rows]).replace("'", '"') + "\n    }",
        answers=repr(type_answers(kernel)).replace("'", '"'),
        sizes=(schedule.num_code_paths, schedule.num_mfma),
    )
    for node in source.tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return [Edit(*source.span(node), text.rstrip())]
    return [source.after_line(len(source.lines), f"\n\n{text}")]


def _listing(source: Source, function: str, layout: str) -> list[Edit] | None:
    for node in ast.walk(source.tree):
        match node:
            case ast.Assign([ast.Name("EXPECTED")], ast.Dict() as table):
                return _entry(source, table, function, layout)
    return None


def _entry(source: Source, table: ast.Dict, function: str, layout: str) -> list[Edit] | None:
    brackets = "[{}]" if table.values and isinstance(table.values[0], ast.List) else "{{{}}}"
    for key, value in zip(table.keys, table.values, strict=True):
        if isinstance(key, ast.Constant) and key.value == function:
            if not isinstance(value, ast.Set | ast.List):
                return None
            listed = {str(item.value) for item in value.elts if isinstance(item, ast.Constant)}
            layouts = ", ".join(f'"{one}"' for one in sorted({*listed, layout}))
            return [] if layout in listed else [Edit(*source.span(value), brackets.format(layouts))]
    entry = f'"{function}": ' + brackets.format(f'"{layout}"') + ","
    start, end = source.span(table)
    if not table.values or (last := table.values[-1].end_lineno or 0) == table.end_lineno:
        return [Edit(start + 1, start + 1, f"{entry} ")]
    after, line = source.span(table.values[-1])[1], source.lines[last - 1]
    comma = "" if source.text[after:end].lstrip().startswith(",") else ","
    return [Edit(after, after, comma), source.after_line(last, f"{line[: -len(line.lstrip())]}{entry}\n")]


def _gpu_test(source: Source, kernel: CmsKernel) -> list[Edit] | None:
    try:
        document = yaml.compose(source.text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        return None
    for key, problems in document.value if isinstance(document, yaml.MappingNode) else ():
        if key.value == "BenchmarkProblems" and isinstance(problems, yaml.SequenceNode) and not problems.flow_style:
            text = textwrap.indent(benchmark(kernel).validation(), " " * problems.start_mark.column)
            is_there = text.rstrip() in source.text
            last = problems.end_mark.line + (problems.end_mark.column > 0)
            return [] if is_there else [source.after_line(last, text)]
    return None
