"""Standard output holds the result alone. Everything else goes to standard error."""

import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

from synth.cli.exits import say
from synth.errors import InputError
from synth.families.assembly.signs import CODE_OBJECT_SUFFIXES
from synth.files import STANDARD_STREAM, write_atomically
from synth.inputs.schedules import ScheduleInput


def say_assumptions(given: ScheduleInput) -> None:
    for assumption in given.assumptions:
        say(f"{given.name}: {assumption}")


def emit(text: str, output: Path | None) -> None:
    if output and output != STANDARD_STREAM:
        write_atomically(output, text)
        return
    if sys.stdout is None:
        raise InputError("cannot write to standard output: it is closed")
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from None


def require_writable(*paths: Path | None, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuses a path before the work that it would lose, and one that would overwrite one of the `inputs`."""
    for path in filter(None, paths):
        if problem := _obstacle(path):
            raise InputError(f"cannot write {path}: {problem}")
    require_apart(*paths, inputs=inputs)


def require_apart(*paths: Path | None, inputs: Iterable[Path | str | None]) -> None:
    inputs, outputs = list(inputs), set()
    for path in filter(None, paths):
        if is_among(path, inputs) or os.path.realpath(path) in outputs:
            raise InputError(f"{path} is already an input or an output of this command: name another file")
        outputs.add(os.path.realpath(path))


def is_among(path: Path, inputs: Iterable[Path | str | None]) -> bool:
    """An input may be given as FILE::NAME."""
    files = (file for given in inputs if given for file in (given, os.fspath(given).rpartition("::")[0]))
    return os.path.realpath(path) in {os.path.realpath(file) for file in files if os.path.exists(file)}  # noqa: PTH110


def _obstacle(path: Path) -> str | None:
    if path.suffix.lower() in CODE_OBJECT_SUFFIXES:
        return "synth writes text, and no code object: name a file such as fast.s"
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        mode = stat.S_IFREG
    except OSError as error:
        return error.strerror
    folder = Path(os.path.realpath(path)).parent
    if stat.S_ISDIR(mode) or (stat.S_ISREG(mode) and not folder.is_dir()):
        return "name a file in a folder that exists"
    may_write = path == STANDARD_STREAM or not stat.S_ISREG(mode) or os.access(folder, os.W_OK)
    return None if may_write else "its folder may not be written to"
