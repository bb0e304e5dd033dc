"""The CMS form for the solver: a station per gap, and a fixed order of the streams inside each."""

from collections.abc import Iterator
from functools import cached_property

from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.loop import Arrangement, key_order
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Wait
from synth.families.cms.stagger import staggered
from synth.loop.graph import Loop
from synth.loop.guards import Awaited, Cover, awaited, covers, made_safe
from synth.loop.instruction import MEMORY_UNITS, Instruction, Kind, Unit
from synth.loop.machine import Machine
from synth.loop.plan import Form, Plan


class GapForm(Form[CmsSchedule]):
    """Station s is the gap before MFMA s, which is slot s - 1. The MFMA, or at last the branch, closes it."""

    joint_waits = True

    def __init__(self, kernel: CmsKernel, machine: Machine, loop: Loop, arrangement: Arrangement) -> None:
        self.kernel, self.machine, self.loop, self.arrangement = kernel, machine, loop, arrangement
        self.station_count = kernel.num_mfma + 1
        self.ranks = range(len(loop.atoms))
        self.closers = self.ranks[-self.station_count :]
        self.fences = frozenset(range(self.station_count))
        windows = [(0, kernel.num_mfma)] * self.closers.start + [(s, s) for s in range(self.station_count)]
        for pin in loop.pins:
            for atom in pin.atoms:
                windows[atom] = (max(windows[atom][0], pin.first + 1), min(windows[atom][1], pin.last + 1))
        self.windows = windows
        self.pinned = {atom: range(windows[atom][0], windows[atom][1] + 1) for pin in loop.pins for atom in pin.atoms}

    def largest_count(self, unit: Unit) -> int:
        return self.machine.pipe(unit).max_count

    @cached_property
    def _instructions(self) -> list[Instruction]:
        return [Instruction(atom.cost, atom.name) for atom in self.loop.atoms]

    def body(self, plan: Plan) -> list[Instruction] | None:
        if (found := covers(self, plan)) is None:
            return None
        reads, loads = (self._counts(awaited(self, plan, found, unit), unit) for unit in MEMORY_UNITS)
        gaps: list[list[Instruction]] = [[] for _ in range(self.station_count)]
        wait, barrier = self.machine.plain(Unit.WAIT), Instruction(self.machine.plain(Unit.BARRIER), "barrier")
        for station in reads | loads:
            gaps[station].append(Instruction(wait, "wait", "", reads.get(station), loads.get(station)))
        for station in plan.barriers:
            gaps[station].append(barrier)
        for instruction, station in zip(self._instructions, plan.stations, strict=True):
            gaps[station].append(instruction)
        return [instruction for gap in gaps for instruction in gap]

    def _counts(self, waits: dict[int, Awaited], unit: Unit) -> dict[int, int]:
        return {station: min(wait.left, self.largest_count(unit)) for station, wait in waits.items()}

    def schedules(self, plan: Plan) -> Iterator[CmsSchedule]:
        second = staggered(self, plan)
        choices = [[plan]] if second == plan else [[plan, second], [plan]]
        for paths in choices:
            schedule = self._schedule(paths)
            yield schedule
            # A count that allows for younger reads is too loose in the NLL, which omits them.
            yield schedule.replace(nll_zero_dscnt=True)

    def _schedule(self, paths: list[Plan]) -> CmsSchedule:
        syncs = self._syncs(paths[0])
        slots: dict[str, tuple[tuple[int, ...], ...]] = {"SYNC": (tuple(station - 1 for station, _ in syncs),)}
        for key in key_order(self.kernel, self.arrangement.increments):
            members = [index for index, atom in enumerate(self.loop.atoms) if atom.stream == key]
            slots[key] = tuple(dict.fromkeys(tuple(path.stations[atom] - 1 for atom in members) for path in paths))
        loads = streams.loads_per_iteration(self.kernel)
        return CmsSchedule(
            kernel=self.kernel,
            name=self.kernel.name,
            num_code_paths=len(paths),
            num_mfma=self.kernel.num_mfma,
            opt_schedule=slots,
            sync_code=tuple(sync for _, sync in syncs),
            nglshift=loads,
            nllshift=loads,
            mfma_reorder=self.arrangement.mfma_reorder,
        )

    def _syncs(self, plan: Plan) -> list[tuple[int, Wait | Barrier]]:
        found = covers(self, plan) or []
        waits = [awaited(self, plan, found, unit) for unit in MEMORY_UNITS]
        reads, loads = (self._counts(wait, unit) for wait, unit in zip(waits, MEMORY_UNITS, strict=True))
        syncs: list[tuple[int, Wait | Barrier]] = []
        for station in range(self.station_count):
            if served := [cover for wait in waits if station in wait for cover in wait[station].covers]:
                counts = {"dscnt": reads.get(station, NO_WAIT), "vlcnt": loads.get(station, NO_WAIT)}
                syncs.append((station, Wait.model_validate(counts | {"comment": "wait for " + self._purpose(served)})))
            if station in plan.barriers:
                served = [c for c in found if c.barrier is not None and c.barrier % self.station_count == station]
                syncs.append((station, Barrier(comment="all waves are done with " + self._purpose(served))))
        return syncs

    def _purpose(self, served: list[Cover]) -> str:
        """Per awaited stream, its youngest entry and the first instruction that needs the stream."""
        atoms = self.loop.atoms
        by_stream: dict[str, list[Cover]] = {}
        for cover in served:
            by_stream.setdefault(atoms[cover.edge.source].stream, []).append(cover)
        parts = []
        for group in by_stream.values():
            youngest = max(group, key=lambda cover: cover.edge.source).edge
            user = atoms[min(cover.edge.target for cover in group)]
            earlier = " of the previous iteration" if youngest.distance else ""
            parts.append(f"{atoms[youngest.source].name}{earlier}, for {user.name}")
        return "; ".join(parts)

    def plan_of(self, schedule: CmsSchedule) -> Plan | None:
        """The plan nearest to a schedule's first code path, to start a search from."""
        slots, windows = schedule.slots(0), self.tightened(self.windows)
        if windows is None:
            return None
        stations = []
        seen: dict[str, int] = {}
        for atom, (first, last) in zip(self.loop.atoms, windows, strict=True):
            index = seen[atom.stream] = seen.get(atom.stream, -1) + 1
            given = () if atom.kind in (Kind.MFMA, Kind.BRANCH) else slots.get(atom.stream, ())
            stations.append(min(last, max(first, given[index] + 1)) if index < len(given) else first)
        pushed = self.tightened([(station, last) for station, (_, last) in zip(stations, windows, strict=True)])
        return None if pushed is None else made_safe(self, Plan(tuple(first for first, _ in pushed)))
