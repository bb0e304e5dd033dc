"""Turns what a user asks to sweep into jobs, one at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from synth.errors import InputError
from synth.explore.configuration import configuration_of
from synth.explore.jobs import Job, Search, Solve, installed_software
from synth.explore.ranges import is_range, tiles_in
from synth.families import Kernel
from synth.families.cms.catalogue import known_kernels as cms_kernels
from synth.families.subtile.catalogue import known_kernels as subtile_kernels
from synth.inputs.kernels import KernelInput, each_kernel, is_file, read_kernel
from synth.inputs.options import NO_OPTIONS, KernelOptions, as_typed, is_tile, parse_tile
from synth.loop.limits import Limits
from synth.loop.machine import builtin_machine
from synth.solving.requests import machine_for

# On the catalogue, these options choose kernels rather than change them.
_FILTERS = ("family", "dtype", "layout", "arch", "wave_group", "pgr")


@dataclass(frozen=True)
class Rejected:
    """An entry that is no kernel. It gets a row, and the sweep goes on."""

    name: str
    message: str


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
        """In the order given, without repeats."""
        seen: set[object] = set()
        for question in self._questions():
            entry = question if isinstance(question, Rejected) else Job(question, self.seconds, installed_software())
            if (identity := entry.key if isinstance(entry, Job) else entry) not in seen:
                seen.add(identity)
                yield entry

    def _questions(self) -> Iterator[Solve | Search | Rejected]:
        self.options.choices()
        for source in self.sources:
            if is_range(source):
                yield from map(self._of_tile, tiles_in(source))
            elif is_tile(source):
                yield self._of_tile(parse_tile(source))
            elif is_file(source):
                for found in each_kernel(source, self.options):
                    yield Rejected(source, str(found)) if isinstance(found, InputError) else self._of_kernel(found)
            else:
                yield self._of_kernel(read_kernel(source, self.options))
        if self.catalogue:
            yield from self._of_catalogue()

    def _of_catalogue(self) -> Iterator[Solve | Search | Rejected]:
        kernels: list[Kernel] = [*subtile_kernels().values(), *cms_kernels().values()]
        for kernel in filter(self._is_chosen, kernels):
            try:
                yield self._of_kernel(read_kernel(kernel, self.options))
            except InputError as error:
                yield Rejected(kernel.name, str(error))

    def _is_chosen(self, kernel: Kernel) -> bool:
        choices, has = self.options.choices(), configuration_of(kernel)
        wanted = choices._asdict() | {"wave_group": choices.wave_group and as_typed(choices.wave_group)}
        return all(wanted[name] in (None, getattr(has, name)) for name in _FILTERS)

    def _of_tile(self, tile: tuple[int, ...]) -> Solve | Search | Rejected:
        if self.search:
            return self._search(tile, self.options)
        text = as_typed(tile)
        if len(tile) < 3:
            raise InputError(f"the tile {text} has no DepthU: add one, as in {text}x64, or add --search")
        try:
            return self._of_kernel(read_kernel(text, self.options))
        except InputError as error:
            return Rejected(text, str(error))

    def _of_kernel(self, found: KernelInput) -> Solve | Search:
        if not self.search:
            return Solve(found, machine_for(found.kernel, self.options.machine), self.limits)
        has = configuration_of(found.kernel)
        options = replace(self.options, dtype=has.dtype, layout=has.layout, arch=has.arch)
        return self._search((has.macro_tile_0, has.macro_tile_1), options)

    def _search(self, tile: tuple[int, ...], options: KernelOptions) -> Search:
        given = options.choices()
        dtype, layout, arch = given.dtype or "bf16", given.layout or "TN", given.arch or "gfx950"
        choices = given._replace(dtype=dtype, layout=layout, arch=arch)
        return Search(tile, choices, given.machine or builtin_machine(arch), self.beyond_tensile)
