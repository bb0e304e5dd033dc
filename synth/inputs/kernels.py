"""Kernels from tiles, names, files and objects."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from synth.errors import InputError, unknown_choice, validated
from synth.families import FAMILIES, Kernel, configuration_of, holder_of, kernel_record
from synth.families.choices import LDS_LAYOUT_KEYS, Configuration, as_typed
from synth.families.tensile.origin import Solution
from synth.families.tensile.refusal import UnmodelledError
from synth.families.tiled import tiled_families, tiled_family_of
from synth.inputs import documents
from synth.inputs.assembly import assembly_kernels, content_of, holds_assembly
from synth.inputs.documents import within
from synth.inputs.families import solution_kernel, tile_kernel
from synth.inputs.forks import MAX_FORKS, expand_forks
from synth.inputs.kernel_name import is_kernel_name, parse_kernel_name
from synth.inputs.logic import is_logic, logic_solutions
from synth.inputs.logs import Logged, is_bench_log, is_table, logged_kernels, traced_kernels, without_line_tags
from synth.inputs.next_steps import next_steps, tile_of
from synth.inputs.options import NO_OPTIONS, OPTION_NAMES, KernelOptions, is_tile, parse_tile
from synth.loop.limits import Limits

_SHORT_FORM_KEYS = ("tile", *OPTION_NAMES, "pins", *LDS_LAYOUT_KEYS, "name", "format_version")
_SUFFIXES = (".json", ".jsonl", ".toml", ".yaml", ".yml", ".txt", ".csv", ".log")
_YAML = re.compile(r"^[ \t]*(?:BenchmarkProblems|ProblemType|(?:- *\{? *)?MinimumRequiredVersion)[ \t]*:", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CATALOGUE_NAME = re.compile(r"[0-9]+x[0-9]+x[0-9]+_\w+", re.IGNORECASE)


@dataclass(frozen=True)
class KernelInput:
    kernel: Kernel
    pins: dict[str, tuple[int, int]] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    # False where we chose the partition, so that another may be tried.
    partition_given: bool = False
    # All its runs together, where a log or a profiler's table has timed them.
    microseconds: float | None = None
    # The file that holds it, and where.
    place: str = ""
    # How many of the file's kernels have this loop.
    count: int = field(default=1, compare=False)


class EntryError(InputError):
    """An entry of the input that gives no kernel."""

    def __init__(
        self,
        message: str,
        cause: str = "",
        place: str = "",
        microseconds: float | None = None,
        tile: Configuration | None = None,
    ) -> None:
        super().__init__(message)
        self.cause, self.place, self.microseconds, self.tile = cause, place, microseconds, tile

    @property
    def name(self) -> str:
        """Its tile as Tensile spells it, which is no modelled kernel's name, or else its place."""
        return f"MT{self.tile.tile}" if self.tile and self.place else self.place


KernelSpec = str | os.PathLike[str] | Mapping[str, Any] | Kernel | KernelInput


def read_kernel(spec: KernelSpec, options: KernelOptions = NO_OPTIONS) -> KernelInput:
    """The one kernel that `spec` stands for."""
    if isinstance(spec, KernelInput):
        return spec
    first, *others = each_kernel(spec, options)
    usable = [found for found in (first, *others) if isinstance(found, KernelInput)]
    if others and usable:
        count, refused = sum(found.count for found in usable), len(others) + 1 - len(usable)
        modelled = f" ({count} of them modelled)" if refused else ""
        way = f"pick one as {_selection(usable)}" if is_file(spec) else "give one alone"
        raise InputError(
            f"the input holds {count + refused} kernels{modelled}, and one is needed: "
            f"{way}, or solve them all with `synth sweep`"
        )
    if isinstance(first, InputError):
        raise first
    return first


def each_kernel(spec: KernelSpec, options: KernelOptions = NO_OPTIONS) -> Iterator[KernelInput | EntryError]:
    """Each distinct kernel, or the error that names it. Raises only if the options or the input as a whole are bad."""
    origin = os.fspath(spec) if is_file(spec) and isinstance(spec, str | os.PathLike) else ""
    path, name = _file_and_name(origin)
    origin = origin.removesuffix(f"::{name}")
    text = content_of(path) if path else None
    source = spec if isinstance(spec, str) and "\n" in spec else text
    if (path or source) and holds_assembly(path, source):
        with documents.located(origin):
            kernels = list(assembly_kernels(path, source, name, options))
        return (KernelInput(one, assumptions=one.assumptions, place=origin) for one in kernels)
    options.choices()
    with documents.located(origin):
        entries = _listed(_entries(spec) if text is None else _text_entries(text, Path(origin).suffix.lower()))
    read = [_read_entry(within(origin, where), entry, options) for where, entry in entries]
    if name is not None:
        read = [found for found in read if _is_selected(found, name, within(origin, name))]
        if not read:
            raise InputError(f"{path} has no kernel by the name or place {name[:100]!r}: `synth sweep` lists both")
    distinct: dict[object, KernelInput | EntryError] = {}
    for found in read:
        identity = found if isinstance(found, EntryError) else (found.kernel, tuple(sorted(found.pins.items())))
        first = distinct.setdefault(identity, found)
        if first is not found and isinstance(first, KernelInput):
            microseconds = total_time(first.microseconds, found.microseconds)
            distinct[identity] = replace(first, microseconds=microseconds, count=first.count + 1)
    return iter(distinct.values())


def total_time(first: float | None, second: float | None) -> float | None:
    return first if second is None else (first or 0) + second


def _read_entry(place: str, entry: Any, options: KernelOptions) -> KernelInput | EntryError:
    microseconds = entry.microseconds if isinstance(entry, Logged) else None
    try:
        return replace(_kernel_input(entry, options), place=place, microseconds=microseconds)
    except InputError as error:
        cause = error.cause if isinstance(error, UnmodelledError) else ""
        return EntryError(within(place, str(error)), cause, place, microseconds, _tile_in(entry))


def _tile_in(entry: Any) -> Configuration | None:
    text = entry.name if isinstance(entry, Logged) else entry
    with suppress(InputError):
        if isinstance(text, str) and is_tile(text):
            m, n, *depth = parse_tile(text)
            return Configuration(m, n, depth[0] if depth else None)
        solution = parse_kernel_name(text) if isinstance(text, str) else entry
        return tile_of(solution) if isinstance(solution, Solution) else None
    return None


def _is_selected(found: KernelInput | EntryError, name: str, place: str) -> bool:
    return found.place == place or (found.kernel if isinstance(found, KernelInput) else found).name == name


def _selection(kernels: list[KernelInput]) -> str:
    """How to pick the first: by its name, unless another shares that."""
    first, *others = kernels
    if any(other.kernel.name == first.kernel.name for other in others):
        return f"'FILE::{first.place.rpartition(': ')[2]}'"
    return f"FILE::{first.kernel.name[:100]}"


def _file_and_name(origin: str) -> tuple[Path | None, str | None]:
    """FILE::NAME is one kernel of the file."""
    file, _, name = origin.rpartition("::")
    if file and not os.path.lexists(origin):
        return Path(file), name
    return Path(origin) if origin else None, None


def is_file(spec: object) -> bool:
    """A string is a path unless it is a tile, a name, or the text of a file."""
    if not isinstance(spec, str):
        return isinstance(spec, os.PathLike)
    if "\n" in spec or "\0" in spec or is_tile(spec) or _CATALOGUE_NAME.fullmatch(spec.strip()):
        return False
    if os.path.lexists(spec) or os.path.lexists(spec.rpartition("::")[0]):
        return True
    if is_kernel_name(spec):
        return spec.lower().endswith(_SUFFIXES)
    return not documents.is_json(spec) and bool(re.search(r"/|\.[A-Za-z]+($|::)", spec))


def names_a_kernel(text: str) -> bool:
    """Whether the text is a tile, a catalogue name or a profiler's name."""
    return not is_file(text) and (is_tile(text) or is_kernel_name(text) or bool(_CATALOGUE_NAME.fullmatch(text)))


def _listed(entries: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    listed: list[tuple[str, Any]] = []
    for place, entry in entries:
        if isinstance(entry, Mapping) and "BenchmarkProblems" in entry:
            listed += [(within(place, where), solution) for where, solution in expand_forks(entry)]
        elif isinstance(entry, Mapping) and "traceEvents" in entry:
            listed += [(within(place, where), kernel) for where, kernel in traced_kernels(entry)]
        elif is_logic(entry):
            listed += [(within(place, where), solution) for where, solution in logic_solutions(entry)]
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
    text = _COLOUR.sub("", documents.uniform_text(text))
    if suffix == ".toml" or (not suffix and re.search(r"^[ \t]*(tile[ \t]*=|\[(kernel|config)\b)", text, re.MULTILINE)):
        return [("", documents.toml_value(text))]
    log = without_line_tags(text)
    if _YAML.search(text) or (suffix in (".yaml", ".yml") and not is_bench_log(log)):
        from synth.inputs.yaml_text import yaml_value

        document = yaml_value(text)
        if isinstance(document, list) and not is_logic(document):
            return ((f"item {number}", item) for number, item in enumerate(document, 1))
        return [] if document is None else [("", document)]
    if suffix in (".json", ".jsonl") or (documents.is_json(text) and documents.is_json(log) and not is_bench_log(log)):
        return documents.json_values(text)
    if suffix == ".csv" or is_bench_log(log) or is_table(log):
        return logged_kernels(log)
    lines = ((number, line.partition("#")[0].strip()) for number, line in enumerate(log.split("\n"), 1))
    return ((f"line {number}", line) for number, line in lines if line)


def _kernel_input(entry: Any, options: KernelOptions) -> KernelInput:
    if isinstance(entry, str):
        return _named(entry, options)
    if isinstance(entry, Logged):
        return _of_solution(parse_kernel_name(entry.name, entry.arch)._replace(sizes=tuple(entry.sizes)), options)
    if isinstance(entry, Solution):
        return _of_solution(entry, options)
    if isinstance(entry, Mapping):
        record = documents.inner_record(entry)
        # A result without a schedule still has the kernel that was asked about.
        return _recorded(record["problem"] if isinstance(record.get("problem"), Mapping) else record, options)
    if getattr(entry, "family", None) in FAMILIES:
        # Options can change only a kernel that they describe.
        return _recorded(kernel_record(entry), options) if configuration_of(entry) else KernelInput(entry)
    return _of_solution(Solution("the kernel", entry), options)


def _of_solution(solution: Solution, options: KernelOptions) -> KernelInput:
    choices = options.choices()
    try:
        kernel, assumed = solution_kernel(solution, choices)
    except UnmodelledError as error:
        raise UnmodelledError(f"{error}. Otherwise, {next_steps(solution)}", error.cause) from None
    return KernelInput(kernel, assumptions=assumed, partition_given=choices.partition is not None)


def _named(text: str, options: KernelOptions) -> KernelInput:
    choices, text = options.choices(), text.strip().strip("\"'")
    if is_tile(text):
        kernel, assumed = tile_kernel(parse_tile(text), choices)
        return KernelInput(kernel, assumptions=assumed, partition_given=choices.partition is not None)
    if is_kernel_name(text):
        return _of_solution(parse_kernel_name(text), options)
    if _CATALOGUE_NAME.fullmatch(text):
        return _recorded(kernel_record(_of_catalogue(text, choices.dtype)), options)
    raise InputError(
        f"cannot read {text[:60]!r} as a kernel: give a tile such as 256x256x64, a name of Tensile's (Cijk_...), "
        "or a file that exists, such as the kernel's assembly"
    )


def _of_catalogue(name: str, dtype: str | None) -> Kernel:
    known = {key.lower(): (key, family) for family in tiled_families() for key in family.kernels.catalogue()}
    if name.lower() not in known:
        nearest, _ = known[get_close_matches(name[:60].lower(), known, n=1, cutoff=0)[0]]
        raise InputError(f"no kernel in the catalogue is named {name[:60]!r}: did you mean {nearest}?")
    key, family = known[name.lower()]
    kernel: Kernel = family.kernels.catalogue(dtype)[key]
    return kernel


def _recorded(record: Mapping[str, Any], options: KernelOptions) -> KernelInput:
    if isinstance(record.get("kernel"), str) and "config" not in record:
        found = _named(record["kernel"], _short_form_options(record, options, "kernel"))
    elif "numMFMATilesM" in record:
        found = _recorded({"config": record}, options)
    elif "ProblemType" in record:
        found = _of_solution(Solution("the kernel", record), options)
    elif "tile" in record and not {"config", "kernel"} & record.keys():
        found = _named(as_typed(record["tile"]), _short_form_options(record, options, "tile"))
    else:
        found = KernelInput(holder_of(record).chosen_kernel(record, options.choices()), partition_given=True)
    if any(record.get(key) is not None for key in LDS_LAYOUT_KEYS) and options.lds_layout is None:
        family = tiled_family_of(found.kernel)
        layouts = (
            record.get(key) or own for key, own in zip(LDS_LAYOUT_KEYS, family.layouts(found.kernel), strict=True)
        )
        found = replace(found, kernel=family.with_layouts(found.kernel, *layouts))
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


def _pins(record: Mapping[str, Any]) -> dict[str, tuple[int, int]]:
    # In TOML, a `pins = {...}` line at the end of the file falls into the last table.
    holders = (part for part in (record, record.get("kernel"), record.get("config")) if isinstance(part, Mapping))
    given = [holder["pins"] for holder in holders if holder.get("pins") is not None]
    if len(given) > 1:
        raise documents.duplicate_key("pins")
    return validated(Limits, {"pins": given[0]}, "kernel file").pins if given else {}
