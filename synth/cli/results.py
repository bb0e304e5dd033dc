"""Prints a result, or the patch made of it."""

from pathlib import Path

import typer

from synth.cli.exits import Exit, say
from synth.cli.output import emit, require_writable
from synth.families import Schedule
from synth.families.answer import Answer
from synth.patches.patch import Patch
from synth.report.formats import is_patch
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
