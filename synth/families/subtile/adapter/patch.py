"""The patch that adds a schedule to a checkout's module, and has Kernel.py call that module."""

import ast
import json
from collections.abc import Sequence
from typing import Any

from synth.errors import InputError
from synth.families.subtile.adapter import upstream
from synth.families.subtile.adapter.entries import Entry, entry
from synth.families.subtile.adapter.module import entries_in, module_text
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import PathsSchedule
from synth.patches.checkout import REVISION, Checkout
from synth.patches.patch import Patch
from synth.patches.source import Edit, Source, edited

_STOCK, _FACTORY, _CALLER = "LogicalScheduler", "makeScheduler", "mainLoop"
_OTHER_REVISION = f"use a TensileLite near {REVISION}"


def require_patchable(checkout: Checkout) -> None:
    entries_in(_module(checkout))
    _require_interface(_file(checkout, _STOCK))
    _hooked(_file(checkout, "Kernel"))


def patch(schedule: PathsSchedule, checkout: Checkout, remarks: Sequence[str]) -> Patch:
    module, caller, new = _module(checkout), _file(checkout, "Kernel"), entry(schedule, remarks)
    present = entries_in(module)
    kept = [old for old in present if old["kernel"] != new["kernel"]]
    replaced = next((old for old in present if old not in kept), None)
    hooked, copies = _hooked(caller), new["registers"]["copies"]
    changes = [
        f"{module.path.name} {'replaces its' if replaced else 'gains a'} schedule for this kernel"
        + (f", and keeps {len(kept)} more." if kept else "."),
    ]
    if copies > 1:
        changes.append(f"The loop and its drains are emitted {copies} times, since their registers rotate.")
    if hooked != caller.text:
        changes.append(f"{_CALLER}() of Kernel.py asks that module for its scheduler. Other kernels get the stock one.")
    unchecked = [
        "That each node becomes the instructions that were timed: the module stops the build if it does not.",
        "That the operands fit the free VGPRs: if not, the module says so and leaves the kernel its stock loop.",
    ]
    if schedule.kernel.kernel.LdsLayoutA or schedule.kernel.kernel.LdsLayoutB:
        unchecked.append("That TensileLite uses the LDS layout that the cycles assume: the patch does not set it.")
    return Patch(
        checkout.path,
        {module: module_text([*kept, new]), caller: hooked},
        tuple(changes),
        (f"{_STOCK}.py has every class and method that the module uses.",),
        tuple(unchecked),
        _as_input(replaced, schedule.kernel) if replaced else None,
    )


def _as_input(old: Entry, kernel: SubtileKernel) -> tuple[str, dict[str, Any]] | None:
    """An entry for this kernel as `check` takes it, under its own partition."""
    match old:
        case {"partition": [along_m, along_n], "order": {"paths": order}}:
            record = kernel.record()
            record["config"] |= {"partitionSizeM": along_m, "partitionSizeN": along_n}
            parts = {name: old.get(name) for name in ("preloop", "paths", "ngll", "nll")}
            return json.dumps(record | parts | {"order": order}, default=str), record
    return None


def _module(checkout: Checkout) -> Source:
    return checkout.target(f"{upstream.FOLDER}/{upstream.MODULE}.py")


def _file(checkout: Checkout, name: str) -> Source:
    if (source := checkout.find(f"{upstream.FOLDER}/{name}.py")) is None:
        raise InputError(f"{checkout.path} has no Tensile/{upstream.FOLDER}/{name}.py: {_OTHER_REVISION}")
    return source


def _require_interface(source: Source) -> None:
    classes = {node.name: node for node in source.tree.body if isinstance(node, ast.ClassDef)}
    imports = [node for node in source.tree.body if isinstance(node, ast.ImportFrom)]
    known = classes.keys() | {alias.asname or alias.name for node in imports for alias in node.names}
    members = classes[_STOCK].body if _STOCK in classes else []
    methods = {node.name for node in members if isinstance(node, ast.FunctionDef)}
    missing = [name for name in upstream.CLASSES if name not in known]
    missing += [f"{_STOCK}.{name}" for name in upstream.METHODS if name not in methods]
    if missing:
        raise InputError(f"{source.path} lacks {', '.join(missing[:4])}, which the module needs: {_OTHER_REVISION}")


def _hooked(source: Source) -> str:
    """Kernel.py with its scheduler made by the module."""
    callers = [node for node in source.tree.body if isinstance(node, ast.FunctionDef) and node.name == _CALLER]
    made = [
        (statement, statement.value)
        for caller in callers
        for statement in ast.walk(caller)
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call)
        if ast.unparse(statement.value.func) in (_STOCK, _FACTORY)
    ]
    if len(made) == 1 and [argument.arg for argument in callers[-1].args.args][:2] == ["writer", "kernel"]:
        ((statement, call),) = made
        if ast.unparse(call.func) == _FACTORY:
            return source.text
        start = source.span(statement)[0]
        indent = source.text[source.line_start(statement.lineno) : start]
        if len(call.args) == 1 and not call.keywords and indent.isspace():
            config = source.text[slice(*source.span(call.args[0]))]
            importing = Edit(start, start, f"from .{upstream.MODULE} import {_FACTORY}\n{indent}")
            return edited(source.text, [importing, Edit(*source.span(call), f"{_FACTORY}({config}, writer, kernel)")])
    raise InputError(
        f"{source.path} has no {_CALLER}(writer, kernel) with one line `scheduler = {_STOCK}(cfg)`: "
        "use --format subtile, and call the module as its head says"
    )
