"""The paths form for the solver: a station per gap between MFMAs, and a few more where two slots meet."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import chain, islice
from typing import Self

from synth.families.subtile.demand import tensors_to_reread
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.loop import SubtileLoop
from synth.families.subtile.lowering import Lowering
from synth.families.subtile.operations import Operation
from synth.families.subtile.paths import NodeKind, PathsSchedule
from synth.families.subtile.verdict import completed
from synth.families.tiled import LdsUse
from synth.loop.form import Form
from synth.loop.instruction import Unit
from synth.loop.limits import Limits
from synth.loop.lowering import fits_registers, lowered
from synth.loop.machine import Machine
from synth.loop.plan import Cover, Plan

# Under PGR 0 a preMFMA path loads, reads after a barrier, and awaits the reads. Each step needs a fence of its own.
# A loop far shorter than a load has too few gaps to await its loads one by one, and gets twice as many.
_PRE_STATIONS = 3
# How many slots ahead of its MFMAs the search may place a read. Further gains nothing, and holds registers.
_READ_AHEAD = 3


class PathsForm(Form[PathsSchedule]):
    """A slot has the stations of its preMFMA path, a gap before each further MFMA, and a station after the last."""

    joint_waits = False
    # Further ahead than one chunk, reads outgrow TensileLite's two register sets.
    drawback = 1
    _wider: Self | None = None

    def __init__(self, built: SubtileLoop, machine: Machine, vgprs: int) -> None:
        self.built, self.geometry = built, built.geometry
        closers: list[int | None] = []
        starts = []
        is_short = built.loop.mfma_cycles < machine.loads.latency / 2
        self._pre_stations = _PRE_STATIONS * (1 + is_short)
        for mfmas in built.mfmas:
            starts.append(len(closers))
            closers += [*[None] * (self._pre_stations - 1), *mfmas, None]
        closers[-1] = len(built.atoms) - 1
        super().__init__(built.loop, machine, closers, range(built.mfmas[0][0]))
        self.slot_starts, self.operand_budget = starts, vgprs - built.loop.fixed_vgprs
        self._lowering = Lowering(self, built)
        for operation in built.operations:
            for atom in operation.instructions:
                self.windows[atom] = self._window(operation)
        within_a_path = [s for start, end in self._regular_gaps() for s in range(start, end)]
        for edge in self.spaced_edges:
            self.confine(edge.source, within_a_path)
        self.apply_pins()

    def _regular_gaps(self) -> Iterator[tuple[int, int]]:
        """Per slot, the stations that an MFMA other than its first closes."""
        for slot, start in enumerate(self.slot_starts):
            yield start + self._pre_stations, self.start_of(slot + 1) - 1

    def _window(self, operation: Operation) -> tuple[int, int]:
        count, pgr = self.station_count, self.geometry.pgr
        if operation.kind is NodeKind.GR:
            # Under PGR 1 and 2 a load for its own iteration would only stall.
            return -pgr * count, -1 if pgr else count - 1
        # The inc that opens a chain leaves the previous iteration's data, so the preloop has none to undo.
        chains = self.built.load_chains if operation.kind is NodeKind.GR_INC else self.built.read_chains
        opens = operation is chains[operation.tensor.name][0]
        if operation.kind is NodeKind.GR_INC:
            return -(pgr + 1) * count, -1 if pgr or opens else count - 1
        if operation.kind is NodeKind.LR_INC:
            return -count, -1 if opens else count - 1
        ahead = len(self.slot_starts) if self.loop.pins else _READ_AHEAD
        first = max(self.start_of(operation.first_slot - ahead), -count if pgr else 0)
        return first, self.start_of(operation.first_slot + 1) - 1

    def reading_ahead(self, slots: Mapping[str, int], drawback: int, first: int | None = None) -> Self:
        """This form with each tensor's reads at most so many slots before their MFMAs, and from station `first` on."""
        narrow = copy(self)
        narrow.windows, narrow.drawback, narrow._wider = list(self.windows), drawback, self
        narrow.__dict__.pop("room", None)
        for read in (operation for operation in self.built.operations if operation.kind is NodeKind.LR):
            earliest, last = self.windows[read.instructions[0]]
            earliest = max(earliest, self.start_of(read.first_slot - slots[read.tensor.name]))
            narrow.windows[read.instructions[0]] = (earliest if first is None else max(earliest, first), last)
        return narrow

    def wider(self) -> Self | None:
        return self._wider

    def awaits_before(self, unit: Unit, station: int) -> int | None:
        if unit is Unit.READ:
            return station
        if self.geometry.drains_at_every_wait:
            return station if self.geometry.tdm else self.start_of(self.slot_of(station))
        return None

    def counts_before(self, unit: Unit, station: int) -> int | None:
        return None if unit is Unit.READ or self.geometry.tdm else self.start_of(self.slot_of(station))

    def follows_its_loads(self, station: int) -> bool:
        is_before_mfmas = station < self.start_of(self.slot_of(station)) + self._pre_stations
        return is_before_mfmas and not self.geometry.drains_at_every_wait

    def counts(
        self, plan: Plan, covers: Sequence[Cover], unit: Unit, loosest: Mapping[int, int]
    ) -> Mapping[int, int] | None:
        # wait_lr has no count: it waits for every read.
        return dict.fromkeys(loosest, 0) if unit is Unit.READ else self._lowering.load_counts(plan, covers, loosest)

    def schedules(self, plan: Plan) -> Iterator[PathsSchedule]:
        if safe := lowered(self, plan):
            main, order = self._lowering.slots(safe)
            yield completed(PathsSchedule(self.built.kernel, main, order=order))


def paths_forms(kernel: SubtileKernel, machine: Machine, lds: LdsUse, limits: Limits) -> Iterator[PathsForm]:
    """The forms in which a list scheduler can fill every gap without running out of registers."""
    vgprs, tensors = limits.vgpr_budget(machine), kernel.geometry.tensors
    reread, pgr = tensors_to_reread(kernel, machine, vgprs), kernel.geometry.pgr

    @cache
    def wide(drawback: int, **options: bool) -> PathsForm:
        built = SubtileLoop(kernel, machine, lds, limits.pins, reread, **options)
        form = PathsForm(built, machine, vgprs)
        form.drawback += drawback
        return form

    def just_in_time() -> Iterator[PathsForm]:
        """Slot 0 awaits and reads its own operands, so that the next loads can go first."""
        for form in (*([wide(3, spare_load=True)] if _needs_spare_load(kernel) else ()), wide(2)):
            yield from filter(_fits, [form.reading_ahead(dict.fromkeys(tensors, 1), form.drawback, first=0)])

    # Under PGR 0 the first loads lie in a preMFMA path, which has no MFMA to put after an m0 write.
    if not pgr:
        yield from _narrowed(wide(0))
    elif _waits_for_memory(wide(0, spaced=True)):
        yield from chain(just_in_time(), _narrowed(wide(0, spaced=True)), _narrowed(wide(2)))
    else:
        yield from _narrowed(wide(0, spaced=True))
        yield from chain(_narrowed(wide(2)), just_in_time())


def _narrowed(wide: PathsForm) -> Iterator[PathsForm]:
    """With reads within TensileLite's two register sets, then two slots ahead. Short of registers, less far."""
    tensors = wide.geometry.tensors
    two_sets = {name: tensor.read.k if wide.geometry.pgr else 0 for name, tensor in tensors.items()}
    usual = [
        wide.reading_ahead(two_sets, wide.drawback - 1),
        wide.reading_ahead(dict.fromkeys(tensors, 2), wide.drawback),
    ]
    yield from filter(_fits, usual)
    if not all(map(_fits, usual)):
        choices = ({name: name in ahead for name in tensors} for ahead in (tensors, ("A", "SA"), ("B", "SB"), ()))
        yield from islice(filter(_fits, (wide.reading_ahead(slots, wide.drawback) for slots in choices)), 1)


def _waits_for_memory(form: PathsForm) -> bool:
    """Whether the loads of one slice take longer to arrive than the prefetch gives them."""
    geometry, machine = form.geometry, form.machine
    service = sum(form.loop.atoms[load].cost.service for load in form.accesses[Unit.LOAD])
    groups = max(len(geometry.slots) // len(geometry.partitions) // geometry.tensors["A"].load.k, 1)
    return service / groups + machine.loads.latency > geometry.pgr * form.least_period(machine)


def _needs_spare_load(kernel: SubtileKernel) -> bool:
    """Behind its own slot's loads, a wait_gr drains them or leaves an older atom in flight too.

    So under PGR 1, slot 0 can issue the next loads before it awaits its own only if one of those is to spare.
    """
    geometry = kernel.geometry
    return geometry.pgr == 1 and not (geometry.tdm or geometry.multi_du) and len(geometry.partitions) == 1


def open_paths_forms(kernel: SubtileKernel, machine: Machine, lds: LdsUse, limits: Limits) -> Iterator[PathsForm]:
    vgprs = limits.vgpr_budget(machine)
    for reread in dict.fromkeys((tensors_to_reread(kernel, machine, vgprs), ())):
        for in_order in (True, False):
            yield PathsForm(SubtileLoop(kernel, machine, lds, limits.pins, reread, in_order=in_order), machine, vgprs)


def _fits(form: PathsForm) -> bool:
    return form.room is not None and fits_registers(form, Plan(tuple(first for first, _ in form.room)))
