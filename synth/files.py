"""Reading users' files and writing ours."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from synth.errors import InputError

MAX_FILE_BYTES = 64 * 2**20
# Standard input where a file is read, and standard output after -o.
STANDARD_STREAM = Path("-")


def name_of(path: Path) -> str:
    """What messages call a file that is read."""
    return "standard input" if path == STANDARD_STREAM else str(path)


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with any byte-order mark dropped and line ends made uniform."""
    return _read(path, "utf-8-sig", newline=None)


def read_verbatim(path: Path) -> str:
    """A UTF-8 file's text with its own mark and line ends, which a diff must match."""
    return _read(path, "utf-8", newline="")


def opening_bytes(path: Path) -> bytes:
    """Enough to tell a file's kind. Nothing of a stream, which can be read but once, or of what cannot be read."""
    with suppress(OSError, ValueError):
        if path != STANDARD_STREAM and path.is_file():
            with path.open("rb") as file:
                return file.read(32)
    return b""


def _read(path: Path, encoding: str, newline: str | None) -> str:
    is_file, name = path != STANDARD_STREAM, name_of(path)
    try:
        with open(path if is_file else 0, encoding=encoding, newline=newline, closefd=is_file) as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text: save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"cannot read {name!r:.200}: no file can have that name") from None
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB: split it")
    return text


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file whole."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if path.is_char_device() or path.is_fifo():
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{uuid4().hex}.tmp")
        try:
            with draft.open("wb") as file:
                if os.path.lexists(target):
                    shutil.copymode(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
