"""Turns what a user asks to sweep into jobs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from synth.errors import InputError
from synth.explore.jobs import Job, Search, Solve, installed_software
from synth.explore.ranges import is_range, tiles_in
from synth.families import configuration_of, family_of
from synth.families.choices import USUAL_DTYPE, USUAL_LAYOUT, Configuration, as_typed
from synth.families.tiled import tiled_families
from synth.inputs.assembly import assembly_files
from synth.inputs.families import require_tile
from synth.inputs.kernels import EntryError, KernelInput, KernelSpec, each_kernel, is_file, read_kernel, total_time
from synth.inputs.options import NO_OPTIONS, KernelOptions, is_tile, parse_tile
from synth.loop.limits import Limits
from synth.loop.machine import DEFAULT_ARCH, builtin_machine
from synth.solving.requests import machine_for

# On the catalogue, these options choose kernels rather than change them.
_FILTERS = ("family", "dtype", "layout", "arch", "wave_group", "pgr")


@dataclass(frozen=True)
class Rejected:
    """An entry that is no kernel. It gets a row, and the sweep goes on."""

    name: str
    message: str
    cause: str = ""
    place: str = ""
    microseconds: float | None = None
    tile: Configuration | None = None
    count: int = 1


@dataclass(frozen=True, kw_only=True)
class SweepPlan:
    sources: Sequence[str] = ()
    catalogue: bool = False
    options: KernelOptions = NO_OPTIONS
    limits: Limits = field(default_factory=Limits)
    seconds: float
    search: bool = False
    beyond_tensile: bool = False

    def entries(self) -> Iterator[Job | Rejected]:
        """In the order given, with repeats added to their first. All of the input is read before the first."""
        distinct: dict[object, Job | Rejected] = {}
        for entry in self._entries():
            identity = entry.key if isinstance(entry, Job) else entry
            first = distinct.setdefault(identity, entry)
            if first is not entry:
                microseconds = total_time(first.microseconds, entry.microseconds)
                distinct[identity] = replace(first, microseconds=microseconds, count=first.count + entry.count)
        return iter(distinct.values())

    def _entries(self) -> Iterator[Job | Rejected]:
        self.options.choices()
        for source in self.sources:
            if is_range(source):
                for tile in tiles_in(source):
                    yield from self._of_tile(tile)
            elif is_tile(source):
                yield from self._of_tile(parse_tile(source))
            elif os.path.isdir(source):  # noqa: PTH112, since a name may be too long for a path
                yield from self._of_folder(Path(source))
            elif is_file(source):
                yield from self._of_each(source, source)
            else:
                yield self._of_kernel(read_kernel(source, self.options))
        if self.catalogue:
            for family in tiled_families():
                for kernel in family.kernels.catalogue().values():
                    if self._is_chosen(family.kernels.configuration(kernel)):
                        yield from self._of_each(kernel, kernel.name)

    def _is_chosen(self, has: Configuration) -> bool:
        choices = self.options.choices()
        wanted = choices._asdict() | {"wave_group": choices.wave_group and as_typed(choices.wave_group)}
        return all(wanted[name] in (None, getattr(has, name)) for name in _FILTERS)

    def _of_tile(self, tile: tuple[int, ...]) -> Iterator[Job | Rejected]:
        text = as_typed(tile)
        if self.search or len(tile) < 3:
            require_tile(tile)
        if self.search:
            yield self._job(self._search(tile, self.options))
        elif len(tile) < 3:
            raise InputError(f"the tile {text} has no DepthU: add one, as in {text}x64, or add --search")
        else:
            yield from self._of_each(text, text)

    def _of_each(self, spec: KernelSpec, name: str) -> Iterator[Job | Rejected]:
        for found in each_kernel(spec, self.options):
            if isinstance(found, EntryError):
                yield Rejected(found.name or name, str(found), found.cause, found.place, found.microseconds, found.tile)
            else:
                yield self._of_kernel(found)

    def _of_folder(self, folder: Path) -> Iterator[Job | Rejected]:
        for path in assembly_files(folder):
            try:
                yield from self._of_each(path, path.name)
            except InputError as error:
                yield Rejected(path.name, str(error), place=str(path))

    def _of_kernel(self, found: KernelInput) -> Job:
        found = replace(found, kernel=family_of(found.kernel).standalone(found.kernel))
        has = configuration_of(found.kernel)
        if self.search and has:
            options = replace(self.options, dtype=has.dtype, layout=has.layout, arch=has.arch)
            job = self._job(self._search((has.macro_tile_0, has.macro_tile_1), options))
        else:
            job = self._job(Solve(found, machine_for(found.kernel, self.options.machine), self.limits))
        return replace(job, place=found.place, microseconds=found.microseconds, count=found.count)

    def _search(self, tile: tuple[int, ...], options: KernelOptions) -> Search:
        given = options.choices()
        dtype, layout, arch = given.dtype or USUAL_DTYPE, given.layout or USUAL_LAYOUT, given.arch or DEFAULT_ARCH
        choices = given._replace(dtype=dtype, layout=layout, arch=arch)
        return Search(tile, choices, given.machine or builtin_machine(arch), self.beyond_tensile)

    def _job(self, question: Solve | Search) -> Job:
        return Job(question, self.seconds, installed_software())
