"""Exit statuses. 1 is a verdict, so no mishap may end in it."""

import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from io import TextIOWrapper

from synth.errors import InputError


class Exit(IntEnum):
    DONE = 0
    REFUTED = 1  # invalid or infeasible
    BAD_INPUT = 2
    UNDECIDED = 3
    FAULT = 4  # of synth's own
    CLOSED_PIPE = 141  # what a shell reports for SIGPIPE


def say(text: str) -> None:
    """A message that cannot be shown is not worth the result."""
    if sys.stderr:
        with suppress(OSError):
            print(text, file=sys.stderr)


def exit_status(command: Callable[[], None]) -> int | str | None:
    """Runs a command, and turns whatever ends it into a status and at most a message."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        command()
    except (Exception, SystemExit) as error:
        return _status_after(error)
    finally:
        _drop_unwritable_output()
    return Exit.DONE


def _status_after(error: BaseException) -> int | str | None:
    # Typer and Rich answer a closed pipe with exit 1, and a library that Ctrl-C finds loading raises ImportError.
    if isinstance(error, SystemExit):
        return Exit.CLOSED_PIPE if _arose_from(error, BrokenPipeError) else error.code
    if _arose_from(error, KeyboardInterrupt):
        raise KeyboardInterrupt
    match error:
        case BrokenPipeError():
            return Exit.CLOSED_PIPE
        case InputError():
            say(f"error: {error}")
        case OSError():
            say(f"error: cannot use {error.filename or 'a file or stream'}: {error.strerror or error}")
        case MemoryError():
            say("error: out of memory")
            return Exit.UNDECIDED
        case _:
            say(f"{''.join(traceback.format_exception(error))}This is a fault in synth, and no verdict on the input.")
            return Exit.FAULT
    return Exit.BAD_INPUT


def _arose_from(error: BaseException | None, kind: type[BaseException]) -> bool:
    return error is not None and (isinstance(error, kind) or _arose_from(error.__cause__ or error.__context__, kind))


def _drop_unwritable_output() -> None:
    """Python would try again on its way out, complain, and change the status."""
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
