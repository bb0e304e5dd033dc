"""Telling assembly and code objects from other input, and reading them."""

import re
from pathlib import Path

from synth.errors import InputError
from synth.families.assembly.disassembly import BUNDLES, CODE_OBJECT, disassemble
from synth.families.assembly.listing import Listing, read_listing
from synth.files import MAX_FILE_BYTES, STANDARD_STREAM, name_of, read_text

SUFFIXES = (".s", ".asm", ".amdgcn", ".isa", ".co", ".hsaco")

_SIGNS = re.compile(r"^[ \t]*(?:\.amdgcn_target\b|s_endpgm\b|v_mfma_\w+[ \t]+(?:v|a|acc)[\[0-9])", re.MULTILINE)


def is_assembly(text: str) -> bool:
    return _SIGNS.search(text) is not None


def is_code_object(path: Path) -> bool:
    return _opening(path).startswith((CODE_OBJECT, *BUNDLES))


def read_file(path: Path, arch: str | None = None) -> Listing:
    """Assembly, llvm-objdump's text or a code object."""
    if _opening(path).startswith(BUNDLES):
        raise InputError("this is a bundle of code objects: take one out with `clang-offload-bundler --unbundle`")
    if not is_code_object(path):
        return read_listing(read_text(path), name_of(path), arch, path.parent)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB: split it")
    return read_listing(disassemble(path), str(path), arch, is_printed=True)


def _opening(path: Path) -> bytes:
    """Nothing of a stream, which can be read but once."""
    try:
        if path != STANDARD_STREAM and path.is_file():
            with path.open("rb") as file:
                return file.read(32)
    except OSError:
        pass
    return b""
