"""Kernels from assembly, code objects and thread traces."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from synth.errors import InputError
from synth.families.assembly.signs import CODE_FILE, SUFFIXES, is_assembly, is_code_object, is_trace, trace_files
from synth.files import name_of, read_text
from synth.inputs.documents import is_json, uniform_text
from synth.inputs.options import ASSEMBLY, ASSEMBLY_OPTIONS, KernelOptions
from synth.loop.machine import architectures

if TYPE_CHECKING:
    from synth.families.assembly.kernel import AssemblyKernel


def content_of(path: Path) -> str | None:
    """A file's text, or None if only `assembly_kernels` can read it."""
    if path.is_dir() and not trace_files(path):
        raise InputError(f"cannot read {path}: Is a directory, and holds no thread trace ({CODE_FILE})")
    return None if is_code_object(path) or path.is_dir() else read_text(path)


def assembly_files(folder: Path) -> list[Path]:
    """At any depth. A folder that is a trace stands for itself."""
    if trace_files(folder):
        return [folder]
    found = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and not path.is_dir())
    if not found:
        raise InputError(f"the folder {folder} holds no assembly and no code object ({', '.join(SUFFIXES)})")
    return found


def holds_assembly(path: Path | None, text: str | None) -> bool:
    if text is None or is_trace(path, text):
        return True
    return not is_json(text) and (is_assembly(text) or bool(path and path.suffix.lower() in SUFFIXES))


def assembly_kernels(
    path: Path | None, text: str | None, name: object, options: KernelOptions
) -> Iterator["AssemblyKernel"]:
    """Each kernel with a loop of MFMAs, or those that `name` picks. `text` is the `content_of` the path."""
    from synth.families.assembly.files import read_file
    from synth.families.assembly.kernel import kernels_in
    from synth.families.assembly.listing import read_listing
    from synth.families.assembly.trace import read_trace

    _require_fitting(options)
    arch, origin = options.arch.strip().lower() if options.arch else None, name_of(path) if path else "the text"
    text = text and uniform_text(text)
    if (path and path.is_dir()) or (text is not None and is_trace(path, text)):
        # A machine that was calibrated on such traces names their GPU.
        named = options.machine.name if options.machine and options.machine.name in architectures() else None
        listing = read_trace(path, text, origin, arch or named)
    elif path and text is None:
        listing = read_file(path, arch)
    else:
        listing = read_listing(text or "", origin, arch, path.parent if path else None)
    return kernels_in(listing, None if name is None else str(name), options.label, options.wave_count())


def _require_fitting(options: KernelOptions) -> None:
    for option in fields(options):
        is_foreign = option.name not in ("arch", "machine", *ASSEMBLY_OPTIONS)
        if is_foreign and getattr(options, option.name) not in (None, ASSEMBLY):
            raise InputError(f"--{option.name.replace('_', '-')} does not apply to assembly: drop it")
