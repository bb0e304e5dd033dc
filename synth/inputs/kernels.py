"""Kernels from tiles, names, files and objects."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from synth.errors import InputError, unknown_choice, validated
from synth.families import Kernel
from synth.families.cms.catalogue import known_kernel
from synth.families.cms.data_types import DATA_TYPES, data_type_letter
from synth.families.cms.kernel import CmsKernel
from synth.families.subtile.kernel import SubtileKernel
from synth.files import read_text
from synth.inputs import documents
from synth.inputs.documents import within
from synth.inputs.families import LDS_LAYOUT_KEYS, assumed_parameters, cms_kernel, subtile_kernel, tile_kernel
from synth.inputs.forks import MAX_FORKS, Fork, expand_forks
from synth.inputs.kernel_name import is_kernel_name, parse_kernel_name
from synth.inputs.options import DTYPE_OF_LETTER, NO_OPTIONS, OPTION_NAMES, KernelOptions, as_typed, is_tile, parse_tile
from synth.loop.limits import Limits

KernelSpec = str | os.PathLike[str] | Mapping[str, Any] | Kernel

_SHORT_FORM_KEYS = ("tile", *OPTION_NAMES, "pins", *LDS_LAYOUT_KEYS, "name", "format_version")
_CATALOGUE_NAME = re.compile(r"[0-9]+x[0-9]+x[0-9]+_\w+", re.IGNORECASE)


@dataclass(frozen=True)
class KernelInput:
    kernel: Kernel
    pins: dict[str, tuple[int, int]] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    # False where we chose the partition, so that another may be tried.
    partition_given: bool = False


def read_kernel(spec: KernelSpec, options: KernelOptions = NO_OPTIONS) -> KernelInput:
    """The one kernel that `spec` stands for."""
    first, *others = each_kernel(spec, options)
    usable = sum(isinstance(found, KernelInput) for found in (first, *others))
    if others and usable:
        modelled = f" ({usable} of them modelled)" if usable <= len(others) else ""
        raise InputError(
            f"the input holds {len(others) + 1} kernels{modelled}, and one is needed: "
            "keep one, or solve them all with `synth sweep`"
        )
    if isinstance(first, InputError):
        raise first
    return first


def each_kernel(spec: KernelSpec, options: KernelOptions = NO_OPTIONS) -> Iterator[KernelInput | InputError]:
    """Each distinct kernel, or the error that names it. Raises only if the options or the input as a whole are bad."""
    options.choices()
    origin = os.fspath(spec) if is_file(spec) and isinstance(spec, str | os.PathLike) else ""
    text = read_text(Path(origin)) if origin else None
    with documents.located(origin):
        entries = _listed(_entries(spec) if text is None else _text_entries(text, Path(origin).suffix.lower()))
    seen = set()
    for place, entry in entries:
        try:
            found = _kernel_input(entry, options)
        except InputError as error:
            yield InputError(within(within(origin, place), str(error)))
            continue
        if (identity := (found.kernel, tuple(sorted(found.pins.items())))) not in seen:
            seen.add(identity)
            yield found


def is_file(spec: object) -> bool:
    """A string is a path unless it is a tile, a name, or the text of a file."""
    if not isinstance(spec, str):
        return isinstance(spec, os.PathLike)
    if "\n" in spec or "\0" in spec or is_tile(spec) or _CATALOGUE_NAME.fullmatch(spec.strip()):
        return False
    if os.path.lexists(spec):
        return True
    if is_kernel_name(spec):
        return spec.lower().endswith((".json", ".jsonl", ".toml", ".yaml", ".yml", ".txt"))
    return not documents.is_json(spec) and bool(re.search(r"/|\.[A-Za-z]+$", spec))


def names_a_kernel(text: str) -> bool:
    """Whether the text is a tile, a catalogue name or a profiler's name."""
    return not is_file(text) and (is_tile(text) or is_kernel_name(text) or bool(_CATALOGUE_NAME.fullmatch(text)))


def _listed(entries: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    listed: list[tuple[str, Any]] = []
    for place, entry in entries:
        if isinstance(entry, Mapping) and "BenchmarkProblems" in entry:
            listed += [(within(place, fork.place), fork) for fork in expand_forks(entry)]
        else:
            listed.append((place, entry))
        if len(listed) > MAX_FORKS:
            raise InputError(f"there are more than the limit of {MAX_FORKS:,} kernels: split the file")
    if not listed:
        raise InputError("there is no kernel in it: give a tile such as 256x256x64, a kernel name or a record")
    return listed


def _entries(spec: object) -> Iterable[tuple[str, Any]]:
    if isinstance(spec, str) and ("\n" in spec or documents.is_json(spec)):
        return _text_entries(spec, "")
    return [("", spec)]


def _text_entries(text: str, suffix: str) -> Iterable[tuple[str, Any]]:
    text = documents.uniform_text(text)
    if suffix == ".toml" or (not suffix and re.search(r"^[ \t]*(tile[ \t]*=|\[(kernel|config)\b)", text, re.MULTILINE)):
        return [("", documents.toml_value(text))]
    if suffix in (".yaml", ".yml") or re.search(r"^[ \t]*BenchmarkProblems[ \t]*:", text, re.MULTILINE):
        document = documents.yaml_value(text)
        return [] if document is None else [("", document)]
    if suffix in (".json", ".jsonl") or documents.is_json(text):
        return documents.json_values(text)
    lines = ((number, line.partition("#")[0].strip()) for number, line in enumerate(text.split("\n"), 1))
    return ((f"line {number}", line) for number, line in lines if line)


def _kernel_input(entry: Any, options: KernelOptions) -> KernelInput:
    if isinstance(entry, str):
        return _named(entry, options)
    if isinstance(entry, Fork):
        kernel = cms_kernel(entry.parameters, options.choices())
        assumed = assumed_parameters("the benchmark file", entry.parameters, kernel)
        return KernelInput(kernel, assumptions=(*entry.assumptions, *assumed))
    if isinstance(entry, SubtileKernel):
        return _recorded(entry.record(), options)
    if isinstance(entry, Mapping):
        return _recorded(documents.inner_record(entry), options)
    return KernelInput(cms_kernel(entry.record() if isinstance(entry, CmsKernel) else entry, options.choices()))


def _named(text: str, options: KernelOptions) -> KernelInput:
    choices, text = options.choices(), text.strip().strip("\"'")
    if is_tile(text):
        kernel, assumed = tile_kernel(parse_tile(text), choices)
        return KernelInput(kernel, assumptions=assumed, partition_given=choices.partition is not None)
    if is_kernel_name(text):
        parameters, notes = parse_kernel_name(text)
        named = cms_kernel(parameters, choices)
        return KernelInput(named, assumptions=(*notes, *assumed_parameters("the name", parameters, named)))
    if _CATALOGUE_NAME.fullmatch(text):
        known = known_kernel(text)
        # A catalogue name gives only the size of the type.
        letter = data_type_letter(choices.dtype) if choices.dtype in DTYPE_OF_LETTER.values() else known.data_type
        if DATA_TYPES[letter].family == known.type_family:
            known = known.replace(data_type=letter)
        return KernelInput(cms_kernel(known.record(), choices))
    raise InputError(
        f"cannot read {text[:60]!r} as a kernel: give a tile such as 256x256x64, a kernel name, or a file that exists"
    )


def _recorded(record: Mapping[str, Any], options: KernelOptions) -> KernelInput:
    if "config" in record or "numMFMATilesM" in record:
        parts = record if "config" in record else {"config": record}
        found = KernelInput(subtile_kernel(parts, options.choices()), partition_given=True)
    elif isinstance(record.get("kernel"), str):
        found = _named(record["kernel"], _short_form_options(record, options, "kernel"))
    elif "kernel" in record or "ProblemType" in record:
        found = KernelInput(cms_kernel(record.get("kernel", record), options.choices()))
    elif "tile" in record:
        found = _named(as_typed(record["tile"]), _short_form_options(record, options, "tile"))
    else:
        raise InputError("the record holds no kernel: it needs `tile`, `config`, `kernel` or `BenchmarkProblems`")
    layouts = {key: record[key] for key in LDS_LAYOUT_KEYS if record.get(key) is not None}
    if layouts and options.lds_layout is None:
        found = replace(found, kernel=_with_parameters(found.kernel, layouts))
    return replace(found, pins=_pins(record))


def _short_form_options(record: Mapping[str, Any], options: KernelOptions, head: str) -> KernelOptions:
    """The file's options, under the caller's. A key that we do not know is likely a misspelt option."""
    in_file = {}
    for key, value in record.items():
        name = str(key).strip().lower().replace("-", "_")
        if name in OPTION_NAMES:
            if name in in_file:
                raise documents.duplicate_key(name)
            in_file[name] = value
        elif key not in (head, *_SHORT_FORM_KEYS[1:]):
            raise unknown_choice("key", key, _SHORT_FORM_KEYS)
    return replace(options, **{name: value for name, value in in_file.items() if getattr(options, name) is None})


def _with_parameters(kernel: Kernel, parameters: dict[str, Any]) -> Kernel:
    record = kernel.record()
    if isinstance(kernel, CmsKernel):
        return CmsKernel.from_tensile(record | parameters)
    return SubtileKernel.from_record(record | {"kernel": record["kernel"] | parameters})


def _pins(record: Mapping[str, Any]) -> dict[str, tuple[int, int]]:
    # In TOML, a `pins = {...}` line at the end of the file falls into the last table.
    holders = (part for part in (record, record.get("kernel"), record.get("config")) if isinstance(part, Mapping))
    given = [holder["pins"] for holder in holders if holder.get("pins") is not None]
    if len(given) > 1:
        raise documents.duplicate_key("pins")
    return validated(Limits, {"pins": given[0]}, "kernel file").pins if given else {}
