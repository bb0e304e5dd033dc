"""A CMS schedule as a program for the abstract machine: prologue, main loop, NGL and NLL."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from synth.checker import program as ops
from synth.checker.program import Block, CodePath, Op, Pointer, Program, Site, Skip, Value
from synth.families.cms import streams
from synth.families.cms.dataflow import Result, dataflow
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Wait
from synth.families.cms.streams import KEYS, SIDES, StreamKind
from synth.families.cms.timeline import MFMA, Entry, executed_mfmas
from synth.loop.machine import Machine

PROLOGUE, MAIN, NGL, NLL = "prologue", "main loop", "NGL", "NLL"

# Any read may touch what any load of its side wrote, so a buffer is a single cell.
_BUFFER = (0,)
_LOADS_AHEAD = 2
_DRAIN = ops.Wait(Site(PROLOGUE, "a wait", "SYNC"), 0, 0)
_BARRIER = ops.Barrier(Site(PROLOGUE, "a barrier", "SYNC"))


def label(entry: Entry) -> str:
    return f"MFMA {entry.slot}" if entry.key == MFMA else f"{entry.place} at slot {entry.slot}"


class CmsPrograms:
    """The two programs of a schedule whose streams are all complete. `timelines` holds each code path's entries."""

    def __init__(self, schedule: CmsSchedule, timelines: Sequence[Sequence[Entry]], machine: Machine) -> None:
        self._schedule = schedule
        self._kernel = schedule.kernel
        self._machine = machine
        self._dataflow = dataflow(schedule.kernel)
        self._operands = self._first_and_last_uses()
        self._bodies = [self._loops(timeline) for timeline in timelines]

    def settled(self) -> Program:
        """Nothing is in flight on entry, and each code path drains by itself. These races are the loop's own."""
        prologue = [*self._prologue(), Block(PROLOGUE, [[[_DRAIN, _BARRIER]]])]
        return self._program([CodePath(prologue, loop, drains) for loop, *drains in self._bodies])

    def as_generated(self) -> Program:
        """The prologue leaves loads and reads in flight, and every wave drains on code path 0."""
        prologue = self._prologue()
        return self._program([CodePath(prologue, loop, self._bodies[0][1:]) for loop, *_ in self._bodies])

    def _program(self, code_paths: Sequence[CodePath]) -> Program:
        widths = self._machine.lds.max_count, self._machine.loads.max_count
        return Program(code_paths, self._kernel.lds_buffers, dict.fromkeys(SIDES, 1), *widths, reuses_registers=True)

    def _first_and_last_uses(self) -> dict[int, list[Value]]:
        """Per slot, the registers that its MFMA uses first or last. Uses in between add no constraint."""
        first: dict[Result, int] = {}
        last: dict[Result, int] = {}
        for slot, mfma in enumerate(executed_mfmas(self._schedule)):
            for register in self._dataflow.operands(mfma):
                first.setdefault(register, slot)
                last[register] = slot
        uses = defaultdict(list)
        for register, slot in dict.fromkeys([*first.items(), *last.items()]):
            uses[slot].append(Value(register))
        return uses

    def _prologue(self) -> list[Block | Skip]:
        suffix = streams.next_suffix(self._kernel)
        lengths = streams.stream_lengths(self._kernel)

        def stream(key: str) -> Iterator[tuple[Site, str, int]]:
            return ((Site(f"{key}[{i}]", f"{key}[{i}]", key), key, i) for i in range(lengths.get(key, 0)))

        def loads(version: int) -> list[Op]:
            sides = {key: streams.loaded_side(self._kernel, key) for key in ("GRA", "GRB")}
            return [
                ops.Load(Site(key, key, key), side, version, _BUFFER, _BUFFER, lengths[key] // 2)
                for key, side in sides.items()
            ]

        first = [*loads(0), *(ops.Advance(_DRAIN.site, side, Pointer.GLOBAL) for side in SIDES), _DRAIN, _BARRIER]
        first += [self._read(*entry, ahead=0) for side in SIDES for entry in stream(f"LR{side}{suffix}")]
        packs = [self._pack(*entry, ahead=0) for side in SIDES for entry in stream(f"Pack{side}{suffix}")]
        if packs and self._kernel.use_plr_pack:
            first += [_DRAIN, *packs]
        return [Block(PROLOGUE, [[first]]), Skip(1, NLL), Block(PROLOGUE, [[loads(1)]]), Skip(2, NGL)]

    def _loops(self, timeline: Sequence[Entry]) -> list[Block]:
        """The main loop, the NGL and the NLL of one code path."""
        main, ngl, nll = chains = list[Op](), list[Op](), list[Op]()
        schedule = self._schedule
        for entry, op in self._operations(timeline):
            main.append(op)
            if entry.key == "SYNC" and isinstance(wait := schedule.sync_code[entry.index], Wait):
                ngl.append(_wait(op.site, wait, schedule.nglshift or 0))
                nll.append(_wait(op.site, wait, schedule.nllshift or 0, zero_dscnt=schedule.nll_zero_dscnt))
            elif entry.key == MFMA or KEYS[entry.key].kind not in (StreamKind.LOAD, StreamKind.INCREMENT):
                ngl.append(op)
                if not (isinstance(op, ops.Read | ops.Compute) and op.writes and op.writes[0].ahead):
                    nll.append(op)
        return [Block(name, [[chain]]) for name, chain in zip((MAIN, NGL, NLL), chains, strict=True)]

    def _operations(self, timeline: Sequence[Entry]) -> Iterator[tuple[Entry, Op]]:
        loads = [entry for entry in timeline if entry.key in ("GRA", "GRB") and entry.index % 2]
        first_loads = {entry.key: entry for entry in reversed(loads)}
        last = {entry.key: entry for entry in timeline} | {entry.key: entry for entry in loads}
        for entry in timeline:
            site = Site(entry.place, label(entry), entry.key)
            if entry.key == MFMA:
                if entry.slot in self._operands:
                    yield entry, ops.Compute(site, self._operands[entry.slot])
            elif op := self._operation(site, entry, first_loads.get(entry.key) == entry, last[entry.key] == entry):
                yield entry, op

    def _operation(self, site: Site, entry: Entry, is_first_load: bool, is_last: bool) -> Op | None:
        kind, side, suffix = KEYS[entry.key]
        if kind is StreamKind.READ:
            return self._read(site, entry.key, entry.index, ahead=int(suffix != 0))
        if kind is StreamKind.PACK:
            return self._pack(site, entry.key, entry.index, ahead=int(suffix != 0 and self._kernel.use_plr_pack))
        if kind is StreamKind.LOAD and entry.index % 2:
            cells = _BUFFER if is_first_load else (), _BUFFER if is_last else ()
            return ops.Load(site, streams.loaded_side(self._kernel, entry.key), _LOADS_AHEAD, *cells)
        if kind in (StreamKind.INCREMENT, StreamKind.READ_SWAP) and is_last:
            return ops.Advance(site, side, Pointer.GLOBAL if kind is StreamKind.INCREMENT else Pointer.READ)
        if kind is StreamKind.SYNC:
            sync = self._schedule.sync_code[entry.index]
            return ops.Barrier(site) if isinstance(sync, Barrier) else _wait(site, sync)
        return None

    def _read(self, site: Site, key: str, index: int, ahead: int) -> Op:
        return ops.Read(site, KEYS[key].side, ahead, _BUFFER, [Value((key, index), ahead)])

    def _pack(self, site: Site, key: str, index: int, ahead: int) -> Op:
        uses = [Value(register, ahead) for register in self._dataflow.pack_inputs[key][index]]
        return ops.Compute(site, uses, [Value((key, index), ahead)])


def _wait(site: Site, wait: Wait, shift: int = 0, *, zero_dscnt: bool = False) -> Op:
    dscnt, vlcnt = 0 if zero_dscnt else wait.dscnt, max(0, wait.vlcnt - shift)
    return ops.Wait(site, None if wait.dscnt < 0 else dscnt, None if wait.vlcnt == NO_WAIT else vlcnt)
