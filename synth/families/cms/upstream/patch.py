"""The change that makes a TensileLite checkout build a CMS schedule."""

import ast
import re
from collections.abc import Sequence
from itertools import count

from synth.errors import InputError
from synth.families.cms import export
from synth.families.cms.export import INDENT, PARAMETERS
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.upstream import suite
from synth.families.cms.upstream.emitter import EMITTER, find_emitter, require_key_order
from synth.families.cms.upstream.registry import Registry
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch
from synth.patches.source import Edit, Source, edited

SCHEDULES = "Components/CustomSchedule.py"


def require_patchable(kernel: CmsKernel, checkout: Checkout) -> None:
    source = _schedule_file(checkout)
    require_key_order(source)
    Registry(source).function_for(export.registration(kernel))


def cms_patch(schedule: CmsSchedule, checkout: Checkout, remarks: Sequence[str]) -> Patch:
    source, kernel = _schedule_file(checkout), schedule.kernel
    registry = Registry(source)
    if function := registry.function_for(export.registration(kernel)):
        name = function.name
        edits, change = _branch(schedule, source, registry, function, remarks)
    else:
        name = _free_name(export.function_name(kernel), registry)
        edits, change = [_function(schedule, source, registry, name, remarks)], f"Adds the function `{name}`."
    tests = suite.additions(schedule, name, checkout)
    checked, unchecked = ["TensileLite's validator, as synth implements it, accepts the schedule."], []
    if find_emitter(source):
        checked.append(f"`{EMITTER}` in this file emits a slot's instructions in the order of the keys.")
    else:
        unchecked.append(f"The file has no `{EMITTER}`, so nothing shows that instructions are emitted in key order.")
    if function:
        unchecked.append(f"A test of `{name}` that asserts details of this kernel's old schedule may now fail.")
    # Tensile clears these two before it looks for a schedule.
    arriving = kernel.record() | {"SwapGlobalReadOrder": False, "UsePLRPack": False}
    return Patch(
        checkout.path,
        {source: edited(source.text, edits), **tests.texts},
        (change, *tests.changes),
        tuple(checked),
        (*unchecked, *tests.unchecked),
        (source.text, arriving) if function else None,
    )


def _schedule_file(checkout: Checkout) -> Source:
    if source := checkout.find(SCHEDULES) if checkout.package else Source.read(checkout.path):
        return source
    raise InputError(
        f"{checkout.package} has no {SCHEDULES}: if its schedules are a package with a file for each tile, "
        "use --format cms and paste the function in"
    )


def _free_name(usual: str, registry: Registry) -> str:
    return next(name for n in count(1) if (name := usual if n == 1 else f"{usual}_{n}") not in registry.names)


def _function(schedule: CmsSchedule, source: Source, registry: Registry, name: str, remarks: Sequence[str]) -> Edit:
    registration = registry.as_written_here(export.registration(schedule.kernel))
    text = export.registered(registration, name, export.branch_source(schedule, remarks, is_alone=True))
    registry.require_understood(ast.parse(text))
    last = registry.functions[-1].end_lineno if registry.functions else None
    return source.after_line(last or len(source.lines), f"\n{text}")


def _branch(
    schedule: CmsSchedule, source: Source, registry: Registry, function: ast.FunctionDef, remarks: Sequence[str]
) -> tuple[list[Edit], str]:
    """The branch opens the function, and one that we wrote earlier for the same kernel goes."""
    place = f"{source.path}: line {function.lineno}: {function.name}"
    first = function.body[0]
    indent = source.text[source.line_start(first.lineno) : source.span(first)[0]]
    if indent.strip() or tuple(argument.arg for argument in function.args.args) != PARAMETERS:
        raise InputError(f"{place} must take ({', '.join(PARAMETERS)}), and start its body on a line of its own")
    text = export.branch_source(schedule, remarks, is_alone=not registry.serves_others(function))
    wrapped = ast.parse(f"def _({', '.join(PARAMETERS)}):\n{text}")
    registry.require_understood(wrapped)
    if hidden := _stored(wrapped) & _loaded(function) - _stored(function):
        raise InputError(f"{place} reads {min(hidden)} from outside, which a new branch would hide: rename that")
    text = re.sub(f"^(?:{INDENT})+", lambda found: indent * (len(found[0]) // len(INDENT)), text, flags=re.MULTILINE)
    line = (first.end_lineno or 0) if ast.get_docstring(function) is not None else _header_end(source, first)
    test = next(ast.dump(node.test) for node in ast.walk(wrapped) if isinstance(node, ast.If))
    outdated = [
        Edit(source.line_start(node.lineno), source.line_start((node.end_lineno or 0) + 1), "")
        for node in function.body
        if isinstance(node, ast.If) and not node.orelse and ast.dump(node.test) == test
    ]
    change = "Replaces this kernel's branch of" if outdated else "Adds a first branch, for this kernel alone, to"
    return [source.after_line(line, text), *outdated], f"{change} `{function.name}`."


def _header_end(source: Source, first: ast.stmt) -> int:
    """The last line of the `def`. Comments above the first statement stay with it."""
    line = min(node.lineno for node in (first, *getattr(first, "decorator_list", ()))) - 1
    while source.lines[line - 1].lstrip()[:1] in ("", "#"):
        line -= 1
    return line


def _stored(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)}


def _loaded(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Load)}
