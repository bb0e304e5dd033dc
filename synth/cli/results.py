"""For the commands that print a result: the family that its format implies, and the printing."""

from dataclasses import replace
from pathlib import Path

import typer

from synth.cli.exits import Exit, say
from synth.cli.output import emit, require_writable
from synth.errors import InputError
from synth.families import Schedule, family_named
from synth.families.answer import Answer
from synth.families.tiled import TiledFamily
from synth.inputs.kernels import read_kernel
from synth.inputs.options import KernelOptions
from synth.patches.patch import Patch
from synth.report.formats import NO_CHECKOUT, SHARED_FORMATS, family_for, format_name, is_patch
from synth.report.pull_request import description
from synth.report.render import patch_of, render
from synth.report.summary import summary

_FORMAT_OF_SUFFIX = {".json": "json", ".html": "html", ".yaml": "tensile-yaml", ".patch": "patch"}


def emit_patch(result: Answer, patch: Patch, output: Path | None, before: Schedule | None = None) -> None:
    require_writable(output, inputs=[patch.named, *(source.path for source in patch.texts)])
    emit(patch.diff(), output)
    say(description(result, patch, before))


def emit_result(
    result: Answer, format: str | None, output: Path | None, part: str = "main", against: Path | None = None
) -> None:
    """Prints the result and its summary, and exits with its status if it holds no schedule."""
    if result.schedule and is_patch(format):
        emit_patch(result, patch_of(result, against), output)
        return
    if result.schedule or (format or "").lower() == "json":
        emit(render(result, format, part), output)
    say(summary(result))
    if result.schedule and output and not format and (likely := _FORMAT_OF_SUFFIX.get(output.suffix.lower())):
        say(f"note: {output} holds the family's own form; for what its name suggests, add --format {likely}")
    if not result.schedule:
        raise typer.Exit(Exit.REFUTED if result.status == "infeasible" else Exit.UNDECIDED)


def for_format(
    options: KernelOptions, format: str | None, against: Path | None = None, kernel: str | None = None
) -> KernelOptions:
    """With the family that a format implies. A shared format gives way to the other options and to the kernel."""
    if against or (format or "").lower() not in SHARED_FORMATS:
        return _with_implied_family(options, format, against)
    if options.family:
        return options
    try:
        implied = _with_implied_family(options, format, against)
        if kernel:
            read_kernel(kernel, implied)
    except InputError:
        return options
    return implied


def _with_implied_family(options: KernelOptions, format: str | None, against: Path | None) -> KernelOptions:
    family = family_for(format, against)
    if is_patch(format) and against is None:
        raise InputError(NO_CHECKOUT)
    # Only a tile needs to be told its family.
    if family is None or not isinstance(family_named(family), TiledFamily):
        return options
    choices = options.choices()
    other = family_named(family).foreign_option(choices)
    if against and (choices.family not in (None, family) or other):
        raise InputError(f"a patch of one file is for {family} kernels: give --against TensileLite's folder")
    name = format_name(choices.family or family, format)
    if other:
        raise InputError(f"the format {name} is for {family} kernels, and {other} is not: drop one of the two")
    return replace(options, family=family)
