"""Standard output holds the result alone. Everything else goes to standard error."""

import sys
from enum import IntEnum
from pathlib import Path

import typer

from synth.errors import InputError
from synth.files import write_atomically
from synth.report.formats import render
from synth.report.summary import summary
from synth.result import Result


class Exit(IntEnum):
    DONE = 0
    REFUTED = 1  # invalid or infeasible
    BAD_INPUT = 2
    UNDECIDED = 3


def say(text: str) -> None:
    print(text, file=sys.stderr)


def emit(text: str, output: Path | None) -> None:
    if output:
        write_atomically(output, text)
    else:
        sys.stdout.write(text)


def require_writable(*paths: Path | None) -> None:
    """Refuses a path before the work that it would lose."""
    for path in filter(None, paths):
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise InputError(f"cannot write {path}: name a file in a folder that exists")


def emit_result(result: Result, format: str | None, output: Path | None, part: str = "main") -> None:
    """Prints the result and its summary, and exits with its status if it holds no schedule."""
    if result.schedule or (format or "").lower() == "json":
        emit(render(result, format, part), output)
    say(summary(result))
    if not result.schedule:
        raise typer.Exit(Exit.REFUTED if result.status == "infeasible" else Exit.UNDECIDED)
