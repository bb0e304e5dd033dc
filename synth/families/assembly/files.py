"""A file of assembly, or a code object, as a Listing."""

from pathlib import Path

from synth.errors import InputError
from synth.families.assembly.disassembly import disassemble
from synth.families.assembly.listing import Listing, read_listing
from synth.families.assembly.signs import BUNDLES, is_code_object
from synth.files import MAX_FILE_BYTES, name_of, opening_bytes, read_text


def read_file(path: Path, arch: str | None = None) -> Listing:
    if not is_code_object(path):
        return read_listing(read_text(path), name_of(path), arch, path.parent)
    if opening_bytes(path).startswith(BUNDLES):
        raise InputError("this is a bundle of code objects: take one out with `clang-offload-bundler --unbundle`")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB: split it")
    return read_listing(disassemble(path), str(path), arch, is_printed=True)
