"""LLVM's tools, which disassemble code objects and expand macros."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from synth.errors import InputError
from synth.files import MAX_FILE_BYTES

# Names the folder of the tools, in place of the search path and ROCm's.
TOOLS_VARIABLE = "SYNTH_LLVM"
SECONDS = 60


class ToolError(InputError):
    """A tool's first complaint, and the line of its input that it is about, if any."""

    def __init__(self, message: str, line: int | None) -> None:
        super().__init__(message)
        self.line = line


def find_tool(name: str) -> str | None:
    """The newest of Debian's numbered builds or ROCm's, since an old one does not know gfx950."""
    if folder := os.environ.get(TOOLS_VARIABLE):
        return shutil.which(name, path=folder)
    rocm = shutil.which(name, path=Path(os.environ.get("ROCM_PATH", "/opt/rocm")) / "llvm" / "bin")
    numbered = {
        int(version): str(path)
        for folder in os.get_exec_path()
        for path in Path(folder).glob(f"{name}-*")
        if (version := path.name.removeprefix(f"{name}-")).isdecimal()
    }
    return rocm or (numbered[max(numbered)] if numbered else shutil.which(name))


def run_tool(name: str, arguments: Sequence[str], purpose: str, text: str = "") -> str:
    """What the tool prints, given `text` as its standard input."""
    tool = find_tool(name)
    if tool is None:
        raise InputError(
            f"{name} is needed {purpose}, and is not installed: install LLVM 20 or later, or ROCm, "
            f"or name its folder in {TOOLS_VARIABLE}"
        )
    with tempfile.TemporaryFile() as output:
        try:
            done = subprocess.run(
                [tool, *arguments], input=text.encode(), stdout=output, stderr=subprocess.PIPE, timeout=SECONDS
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{name} took more than the limit of {SECONDS} seconds {purpose}") from None
        except OSError as error:
            raise InputError(f"cannot run {tool}: {error.strerror}") from None
        if done.returncode:
            raise _complaint(name, done.stderr.decode(errors="replace"))
        if output.tell() > 4 * MAX_FILE_BYTES:
            raise InputError(f"it expands to more than the limit of {MAX_FILE_BYTES >> 18} MiB: split it")
        output.seek(0)
        return output.read().decode(errors="replace")


def _complaint(name: str, errors: str) -> ToolError:
    if "is not a recognized processor" in errors:
        return ToolError(f"this {name} is too old for the architecture: install LLVM 20 or later", None)
    message = re.search(r"error: (?:'.*?': )?(.*)", errors)
    line = re.search(
        r"^<stdin>:([0-9]+):", errors[errors.rfind("\n", 0, message.start()) + 1 :] if message else "", re.M
    )
    return ToolError(f"{name} says: {message[1][:200] if message else 'it failed'}", int(line[1]) if line else None)
