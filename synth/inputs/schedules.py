"""Schedules from records, paths text, pasted Python and live objects."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, cast

from synth.errors import InputError, validated
from synth.families import FAMILIES, Schedule, family_named, kernel_from_record, kernel_record, schedule_record
from synth.families.answer import Answer
from synth.families.choices import LDS_LAYOUT_KEYS
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import live_record
from synth.families.subtile.text import parse_paths
from synth.files import STANDARD_STREAM, name_of
from synth.inputs import documents
from synth.inputs.assembly import assembly_kernels, content_of, holds_assembly
from synth.inputs.documents import located, within
from synth.inputs.kernels import KernelInput, KernelSpec, names_a_kernel, read_kernel
from synth.inputs.options import CMS, NO_OPTIONS, SUBTILE, KernelOptions
from synth.loop.machine import Machine, builtin_machine

if TYPE_CHECKING:
    from synth.inputs.python.origin import Origin

# What comes along when paths text is copied out of a test: comments, and the quotes of its string.
_AROUND_PATHS = re.compile(r"#.*|^[ \t]*(?:\w+[ \t]*=[ \t]*)?\"\"\"\\?|\"\"\"$", re.MULTILINE)
_PATHS_LINE = re.compile(r"^[ \t]*(?:MAINLOOP\b|Partition[ \t]*[0-9]+:|MFMA:)", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class ScheduleInput:
    name: str
    family: str
    # As JSON would hold it, with the kernel that applies. It is not validated until `schedule` is asked for.
    record: Mapping[str, Any]
    assumptions: tuple[str, ...] = ()
    # The file and line, for messages.
    place: str = ""
    # The caller's, or else the one that a result stores. None leaves it to the kernel's architecture.
    machine: Machine | None = None
    # Where its parts were written, if it was read from Python.
    origin: "Origin | None" = None
    # The file that it was read from.
    path: Path | None = None
    # The record as its family has read it, if that is done.
    parsed: Schedule | None = None
    # Those of the kernel that was named in place of its own.
    pins: Mapping[str, tuple[int, int]] = field(default_factory=dict)

    @cached_property
    def schedule(self) -> Schedule:
        if self.parsed:
            return self.parsed
        with located(self.place):
            schedule: Schedule = family_named(self.family).schedule_from_record(self.record)
            return schedule


def read_schedule(
    source: object, kernel: KernelSpec | None = None, options: KernelOptions = NO_OPTIONS
) -> ScheduleInput:
    """The one schedule that `source` holds."""
    first, *others = read_schedules(source, kernel, options)
    if not others:
        return first
    names = [one.origin.selector for one in (first, *others) if one.origin and one.origin.selector]
    way = f"pick one with --layout or --kernel, or as FILE::{names[0]}" if names else "keep only one"
    # Where a schedule cannot take another kernel, --kernel picks by name.
    if not family_named(first.family).kernel_key:
        way = f"pick one with --kernel, such as {first.name[:100]}"
    raise InputError(f"the input holds {len(others) + 1} schedules, and one is needed: {way}")


def _raise(error: InputError) -> NoReturn:
    raise error


def read_schedules(
    source: object,
    kernel: KernelSpec | None = None,
    options: KernelOptions = NO_OPTIONS,
    refuse: Callable[[InputError], object] = _raise,
) -> Iterator[ScheduleInput]:
    """Each schedule in a file, a text, a record, a Result or a live ScheduleInfo. `kernel` replaces its own.

    `refuse` is told of each function, branch or record that cannot be read. If it returns, the others follow.
    """
    path, selector = _path_of(source), ""
    if path and "::" in path.name and not os.path.lexists(path):
        file, _, selector = os.fspath(path).rpartition("::")
        path = Path(file)
    if path and not os.path.lexists(path) and names_a_kernel(str(path)):
        raise InputError(
            f"{str(path)[:60]} names a kernel, and a schedule is wanted: "
            "give a file that holds one, such as `synth solve KERNEL --format json -o FILE` writes"
        )
    reader = _Reader(kernel, options, path, selector)
    content = content_of(path) if path else source
    text = content if isinstance(content, str) else None
    is_assembly = bool(path or text) and holds_assembly(path, text)
    for found in reader.assembly(path, text) if is_assembly else reader.read(content):
        if isinstance(found, InputError):
            refuse(InputError(within(reader.origin, str(found))))
        else:
            pins = reader.named[found.family].pins if found.family in reader.named else found.pins
            yield replace(found, pins=pins, path=None if path == STANDARD_STREAM else path)


def _path_of(source: object) -> Path | None:
    """A string is a path unless it looks like the text of a file."""
    if isinstance(source, str):
        return None if re.search(r"[\n\0{]|^\s*(\[|$)", source) else Path(source)
    return Path(source) if isinstance(source, os.PathLike) else None


class _Reader:
    def __init__(self, kernel: KernelSpec | None, options: KernelOptions, path: Path | None, selector: str) -> None:
        self.origin = name_of(path) if path else ""
        self._spec, self._options, self._selector = kernel, options, selector
        self._path = None if path == STANDARD_STREAM else path
        self.named: dict[str, KernelInput] = {}

    def assembly(self, path: Path | None, text: str | None) -> Iterator[ScheduleInput]:
        from synth.families.assembly.kernel import AssemblySchedule

        with located(self.origin):
            for kernel in assembly_kernels(path, text, self._selector or self._spec, self._options):
                yield self._parsed(AssemblySchedule(kernel), kernel.assumptions)

    def _parsed(self, schedule: Schedule, assumed: tuple[str, ...] = ()) -> ScheduleInput:
        kernel, record, machine = schedule.kernel, schedule_record(schedule), self._options.machine
        return ScheduleInput(kernel.name, kernel.family, record, assumed, self.origin, machine, parsed=schedule)

    def read(self, content: object) -> Iterator[ScheduleInput | InputError]:
        self._options.choices()
        with located(self.origin):
            found = self._text(content) if isinstance(content, str) else self._objects(content)
            if (first := next(found, None)) is None:
                raise InputError(
                    "there is no schedule in it: give a JSON record, paths text, a pasted function or assembly"
                )
            yield first
            yield from found

    def _text(self, text: str) -> Iterator[ScheduleInput | InputError]:
        text = documents.uniform_text(text)
        if self._selector:
            yield from self._python(text)
        elif documents.is_json(text) or (self._path and self._path.suffix.lower() in (".json", ".jsonl")):
            for place, value in documents.json_values(text):
                yield self._record(value, place)
        elif _PATHS_LINE.search(bare := _AROUND_PATHS.sub("", text)):
            yield self._paths(bare)
        elif re.search("optSchedule|ScheduleInfo|RegisterSchedule|_get_schedule", text):
            yield from self._python(text)

    def _objects(self, source: object) -> Iterator[ScheduleInput | InputError]:
        if isinstance(source, list | tuple):
            yield from (self._record(item, f"item {number}") for number, item in enumerate(source, 1))
        else:
            yield self._record(source, "")

    def _record(self, value: object, place: str) -> ScheduleInput | InputError:
        try:
            document = _as_document(value)
            record, family = _schedule_in(document)
            if kernel_key := family_named(family).kernel_key:
                kernel = self._kernel_of(record, family, kernel_key)
                found = self._input(record, family, place, kernel)
            else:
                kernel, found = None, self._parsed(family_named(family).schedule_from_record(record))
            return found if found.machine else _on_stored_machine(found, document.get("problem"), kernel)
        except InputError as error:
            return InputError(within(place, str(error)))

    def _kernel_of(self, record: Mapping[str, Any], family: str, kernel_key: str) -> KernelInput | None:
        """None where the record's own kernel stands as it is."""
        if named := self._named_kernel(family):
            return named
        options = self._options_for(family)
        if record.get(kernel_key) is None:
            return self._inferred(record, family)
        is_plain = not isinstance(record.get("kernel"), str) and not any(key in record for key in LDS_LAYOUT_KEYS)
        if is_plain and replace(options, family=None, machine=None) == NO_OPTIONS:
            return None
        keys = ("config", "kernel", *LDS_LAYOUT_KEYS)
        return read_kernel({key: record[key] for key in keys if key in record}, options)

    def _paths(self, text: str) -> ScheduleInput:
        parse_paths(text)
        record = {"paths": text}
        kernel = self._named_kernel(SUBTILE) or self._kernel_beside() or self._inferred(record, SUBTILE)
        return self._input(record, SUBTILE, "", kernel)

    def _python(self, text: str) -> Iterator[ScheduleInput | InputError]:
        from synth.inputs.python.reader import read_python

        named = self._named_kernel(CMS)
        kernel = cast(CmsKernel, named.kernel) if named else None
        found = read_python(text, kernel, self._options_for(CMS).choices(), self._path, self._selector)
        for one in found:
            if isinstance(one, InputError):
                yield one
                continue
            record, assumptions, origin = one
            # Branches often share their kernel's name.
            label = ": ".join(filter(None, (origin.selector, origin.branch))) if len(found) > 1 else ""
            name = f"{record['name']} ({label})" if label else record["name"]
            assumed = (*(named.assumptions if named else ()), *assumptions)
            place = within(self.origin, origin.selector if label else "")
            yield ScheduleInput(name, CMS, record, assumed, place, self._options.machine, origin)

    def _named_kernel(self, family: str) -> KernelInput | None:
        if self._spec is not None and family not in self.named:
            self.named[family] = read_kernel(self._spec, self._options_for(family))
        return self.named.get(family)

    def _kernel_beside(self) -> KernelInput | None:
        beside = self._path and self._path.with_suffix(".json")
        return read_kernel(beside, self._options_for(SUBTILE)) if beside and beside.is_file() else None

    def _inferred(self, record: Mapping[str, Any], family: str) -> KernelInput | None:
        if not (inferred := family_named(family).inferred_kernel(record)):
            return None
        found = read_kernel(kernel_record(inferred) | {"kernel": record.get("kernel")}, self._options_for(family))
        kernel = found.kernel
        assumed = f"no kernel was given, so {kernel.name} on {kernel.arch} is assumed: name another with --kernel"
        return replace(found, assumptions=(assumed,))

    def _options_for(self, family: str) -> KernelOptions:
        """A bare tile is of the schedule's family."""
        if (asked := self._options.choices().family) not in (None, family):
            raise InputError(f"this is a {family} schedule, but {asked} is asked for: drop --family or --format")
        return replace(self._options, family=family)

    def _input(self, record: Mapping[str, Any], family: str, place: str, found: KernelInput | None) -> ScheduleInput:
        if found:
            record = {**record, **kernel_record(found.kernel)}
        name = record.get("name") or within(self._path.stem if self._path else "", place) or "schedule"
        # JSON can spell half of a surrogate pair, which no output could encode.
        printable = str(name).encode(errors="replace").decode()
        assumed = found.assumptions if found else ()
        return ScheduleInput(printable, family, record, assumed, within(self.origin, place), self._options.machine)


def _on_stored_machine(found: ScheduleInput, problem: object, kernel: KernelInput | None) -> ScheduleInput:
    """A result's machine applies unless `kernel`, which replaces the result's own, is of another architecture."""
    if not isinstance(problem, Mapping) or "machine" not in problem:
        return found
    arch = kernel_from_record(problem).arch
    if kernel and kernel.kernel.arch != arch:
        return found
    machine = validated(Machine, problem["machine"], "the result's machine")
    note = f"the machine is the result's own, which differs from the shipped {arch}: --machine names another"
    notes = () if machine.describes(builtin_machine(arch)) else (note,)
    return replace(found, machine=machine, assumptions=(*found.assumptions, *notes))


def _as_document(value: object) -> Mapping[str, Any]:
    if isinstance(value, Answer):
        return value.record()
    if getattr(getattr(value, "kernel", None), "family", None) in FAMILIES:
        return schedule_record(cast(Schedule, value))
    if hasattr(value, "optSchedule"):
        return live_record(value)
    if not isinstance(value, Mapping):
        raise InputError(f"a schedule must be a record with `optSchedule` or `paths`, not a {type(value).__name__}")
    return value


def _schedule_in(document: Mapping[str, Any]) -> tuple[Mapping[str, Any], str]:
    """With the name of its family."""
    record = documents.inner_record(document)
    for family, registration in FAMILIES.items():
        if registration.schedule_key in record:
            return record, family
    if "claim" in record:
        raise InputError("this is a certificate, not a schedule: give it to `synth verify`")
    if "status" in record:
        raise InputError(f"this result holds no schedule, since its status is {record['status']!s:.20}: solve again")
    raise InputError("the record holds no schedule: it needs `optSchedule` (CMS) or `paths` (Subtile)")
