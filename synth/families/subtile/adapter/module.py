"""Writes the generated module, and reads the entries of one that was written before."""

import ast
from collections.abc import Iterable, Sequence
from importlib.resources import files
from operator import itemgetter
from string import Template

from synth.errors import InputError
from synth.families.exporter import Collected
from synth.families.subtile.adapter import upstream
from synth.families.subtile.adapter.entries import Entry, entry, kernel_key
from synth.families.subtile.adapter.refusals import require_buildable_kernel
from synth.families.subtile.paths import PathsSchedule
from synth.families.subtile.targets import targets
from synth.loop.machine import builtin_machine
from synth.patches.checkout import REVISION
from synth.patches.source import Source

FORMAT_VERSION = 1
_WIDTH = 116
_INDENT = "    "


def module_text(entries: Sequence[Entry]) -> str:
    (arch,) = (arch for arch, target in targets().items() if target.adapter)
    digits = arch.removeprefix("gfx")
    template = Template((files(__package__) / f"{upstream.MODULE}.py.tmpl").read_text(encoding="utf-8"))
    return template.substitute(
        revision=REVISION,
        switch=upstream.SWITCH,
        version=FORMAT_VERSION,
        schedules=_literal(sorted(entries, key=itemgetter("name"))),
        classes=_literal(list(upstream.CLASSES)),
        methods=_literal(list(upstream.METHODS)),
        other_loops=_literal(list(upstream.OTHER_LOOPS)),
        isa=(int(digits[:-2]), int(digits[-2]), int(digits[-1], 16)),
        max_count=builtin_machine(arch).loads.max_count,
    )


def collected(schedules: Iterable[tuple[PathsSchedule, Sequence[str]]]) -> Collected:
    """Of several schedules for one of TensileLite's kernels, the first that it can build is kept."""
    entries: dict[str, Entry] = {}
    left_out = []
    for schedule, remarks in schedules:
        try:
            require_buildable_kernel(schedule.kernel)
            if rival := entries.get(key := repr(kernel_key(schedule.kernel))):
                left_out.append(f"{schedule.kernel.name} is the same kernel to TensileLite as {rival['name']}")
            else:
                entries[key] = entry(schedule, remarks)
        except InputError as refusal:
            left_out.append(str(refusal))
    return Collected(f"{upstream.MODULE}.py", module_text(list(entries.values())), len(entries), left_out)


def entries_in(source: Source) -> list[Entry]:
    """The file is parsed, and never run."""
    if source.stored is None:
        return []
    values = {
        ast.unparse(statement.targets[0]): statement.value
        for statement in source.tree.body
        if isinstance(statement, ast.Assign)
    }
    try:
        version, entries = (ast.literal_eval(values[name]) for name in ("FORMAT_VERSION", "SCHEDULES"))
        is_ours = all(isinstance(each["name"], str) and isinstance(each["kernel"], dict) for each in entries)
    except (KeyError, ValueError, TypeError):
        is_ours = False
    if not is_ours:
        raise InputError(f"{source.path} is not as synth wrote it, so its schedules would be lost: move it away")
    if version != FORMAT_VERSION:
        raise InputError(f"{source.path} has format {version!r}, and this synth writes {FORMAT_VERSION}: upgrade synth")
    return list(entries)


def _literal(value: object, margin: str = "", lead: int = 0) -> str:
    """Python for a value, on one line if it fits there."""
    inner = margin + _INDENT
    if isinstance(value, str) and value.endswith("\n") and repr(value.replace("\n", "")).count("\\") == 0:
        return repr(value) if '"' in value else f'"""\\\n{value}"""'
    if len(margin) + lead + len(repr(value)) <= _WIDTH:
        return repr(value)
    if isinstance(value, dict) and not all(isinstance(item, int) for item in value.values()):
        lines = (f"{inner}{key!r}: {_literal(item, inner, len(repr(key)) + 2)},\n" for key, item in value.items())
        return f"{{\n{''.join(lines)}{margin}}}"
    if isinstance(value, list) and not all(isinstance(item, int) for item in value):
        lines = (f"{inner}{_literal(item, inner)},\n" for item in value)
        return f"[\n{''.join(lines)}{margin}]"
    return repr(value)
