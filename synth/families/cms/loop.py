"""A CMS kernel as a Loop."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from synth.families.cms import capacity, streams
from synth.families.cms.dataflow import dataflow
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.operands import Half, Operands
from synth.families.cms.streams import KEYS, SIDES
from synth.loop.builder import LoopBuilder
from synth.loop.graph import Atom, Demand, Edge, Exclusion, Guard, Loop, Rule
from synth.loop.instruction import Kind, Unit
from synth.loop.machine import Machine, Ways

_KINDS = {
    streams.StreamKind.READ: Kind.LR,
    streams.StreamKind.PACK: Kind.PACK,
    streams.StreamKind.LOAD: Kind.GR,
    streams.StreamKind.INCREMENT: Kind.GR_INC,
    streams.StreamKind.READ_SWAP: Kind.SWAP,
    streams.StreamKind.WRITE_SWAP: Kind.SWAP,
    streams.StreamKind.COUNTER: Kind.COUNTER,
}


class Increments(StrEnum):
    """Where the pointer increments go. Each way keeps all writers of SCC out of their groups by order alone."""

    BEFORE_LOADS = "both before the loads"
    BETWEEN_LOADS = "each before its own loads"
    REVERSED = "both before the loads, the second side's first"


class Arrangement(NamedTuple):
    """Choices that are made before the Loop is built. They narrow the search, and no proof rests on them."""

    increments: Increments = Increments.BEFORE_LOADS
    mfma_reorder: tuple[int, ...] = ()
    # An MFMA between each m0 write and its load. Most shipped schedules do without, as a loop of few MFMAs must.
    spaced_loads: bool = True


def build_loop(
    kernel: CmsKernel,
    machine: Machine,
    arrangement: Arrangement,
    ways: Ways,
    lds_bytes: Demand,
    pins: Mapping[str, tuple[int, int]],
) -> Loop:
    # A pin counts slots in the natural order of the MFMAs, so a pinned kernel keeps that order.
    builder = _Builder(kernel, machine, arrangement, ways, keeps_mfma_order=bool(pins))
    count, mfmas = kernel.num_mfma, builder.mfmas
    prologue_awaits_reads = kernel.use_plr_pack and any(streams.packs(kernel, side).length for side in SIDES)
    return Loop(
        name=kernel.name,
        atoms=tuple(builder.atoms),
        edges=tuple(builder.edges),
        vgprs=Demand((("operands, staging, addresses and spilled accumulators", capacity.vgprs(kernel, machine)),)),
        lds_bytes=lds_bytes,
        slot_bounds={
            slot: (mfmas[slot] if slot >= 0 else None, mfmas[slot + 1] if slot + 1 < count else None)
            for slot in range(-1, count)
        },
        pins=builder.pins(pins, range(-1, count)),
        # Only a pin can force a writer into a group, so the proofs of other problems need not weigh these.
        exclusions=tuple(builder.scc_exclusions()) if pins else (),
        vgpr_doubt=int(machine.registers.vgprs * (capacity.NEAR_MISS - 1)),
        entry_reads=tuple(read for side in SIDES for read in builder.stream("LR", Half(side, True))),
        opens_with_wait=not prologue_awaits_reads,
        case=f"{streams.loaded_side(kernel, 'GRA')} loaded first",
    )


def key_order(kernel: CmsKernel, increments: Increments) -> list[str]:
    """The order inside a gap: scalar work first, since the slot after an MFMA takes nothing else."""
    x, y = (streams.loaded_side(kernel, key) for key in ("GRA", "GRB"))
    scalars = {
        Increments.BEFORE_LOADS: [f"GRInc{x}", f"GRInc{y}", "GRA", "GRB"],
        Increments.BETWEEN_LOADS: [f"GRInc{x}", "GRA", f"GRInc{y}", "GRB"],
        Increments.REVERSED: [f"GRInc{y}", f"GRInc{x}", "GRA", "GRB"],
    }[increments]
    upcoming = streams.next_suffix(kernel)
    keys = [*scalars, "LWSA", "LWSB", "LCC", f"LR{x}0", f"LR{y}0", "LRSA", "LRSB"]
    keys += [f"LR{x}{upcoming}", f"LR{y}{upcoming}"]
    keys += [f"Pack{side}{suffix}" for suffix in (0, upcoming) for side in (x, y)]
    lengths = streams.stream_lengths(kernel)
    return [key for key in keys if key in lengths]


class _Builder(LoopBuilder):
    """Atoms are added in the order that they take inside a gap, so an atom's index is its rank."""

    def __init__(
        self, kernel: CmsKernel, machine: Machine, arrangement: Arrangement, ways: Ways, keeps_mfma_order: bool
    ) -> None:
        super().__init__()
        self.kernel = kernel
        self.operands = Operands(kernel, arrangement.mfma_reorder)
        self.keeps_mfma_order = keeps_mfma_order
        costs = streams.stream_costs(kernel, machine, ways)
        self.streams: dict[str, list[int]] = {}
        for key in key_order(kernel, arrangement.increments):
            self.streams[key] = []
            for index, cost in enumerate(costs[key]):
                kind = _KINDS[KEYS[key].kind]
                if kind is Kind.GR and index % 2 == 0:
                    kind = Kind.M0
                self.streams[key].append(self.add(Atom(f"{key}[{index}]", kind, key, cost)))
        mfma = streams.mfma_cost(kernel, machine)
        self.mfmas = [self.add(Atom(f"MFMA[{slot}]", Kind.MFMA, "MFMA", mfma)) for slot in range(kernel.num_mfma)]
        branch = self.add(Atom("branch", Kind.BRANCH, "branch", machine.plain(Unit.BRANCH)))

        self.chain([*self.mfmas, branch], Rule.STREAM_ORDER)
        for key, atoms in self.streams.items():
            if KEYS[key].kind is not streams.StreamKind.PACK:
                self.chain(atoms, Rule.STREAM_ORDER)
        self._m0(arrangement.spaced_loads)
        self._scc(arrangement.increments)
        for side in SIDES:
            self._lds(side)
            self._swaps(side)
            for half in (Half(side, False), Half(side, True)):
                self._reads(half)
                if streams.packs(kernel, side).length:
                    self._packs(half)

    def stream(self, prefix: str, half: Half) -> list[int]:
        return self.streams[f"{prefix}{half.side}{streams.next_suffix(self.kernel) if half.upcoming else 0}"]

    def scc_exclusions(self) -> Iterator[Exclusion]:
        writers = {key: self.streams[key] for key in ("GRIncA", "GRIncB", "LWSA", "LWSB", "LCC")}
        writers |= {key: self.streams[key][2::2] for key in ("GRA", "GRB")}
        if self.kernel.dtl_plus_lds_buf:
            writers["LRSA"] = self.streams["LRSA"]
        for key, atoms in writers.items():
            others = [writer for other in writers if other != key for writer in writers[other]]
            for group in streams.scc_groups(self.kernel, key):
                yield from (Exclusion(atoms[group[0]], atoms[group[-1]], writer, Rule.SCC) for writer in others)

    def _m0(self, spaced_loads: bool) -> None:
        # The prologue issues GRA and then GRB, and the first iteration's counts hold only if the loop does too.
        self.edges.append(Edge(self.streams["GRA"][-1], self.streams["GRB"][0], Rule.M0))
        # A load must not directly follow its m0 write; an MFMA between them is enough.
        if spaced_loads:
            for key in ("GRA", "GRB"):
                pairs = zip(self.streams[key][::2], self.streams[key][1::2], strict=True)
                self.edges += [Edge(m0, load, Rule.M0, required=False, separation=1) for m0, load in pairs]

    def _scc(self, increments: Increments) -> None:
        keys = [key for key in self.streams if key.startswith("GR")]
        for earlier, later in pairwise(keys):
            self.edges.append(Edge(self.streams[earlier][-1], self.streams[later][0], Rule.SCC, required=False))
        last_increment = self.streams[[key for key in keys if key.startswith("GRInc")][-1]][-1]
        writers = [self.streams[key] for key in ("LWSA", "LWSB") if self.streams[key]]
        if self.kernel.dtl_plus_lds_buf:
            rotation = self.streams["LRSA"]
            if increments is Increments.BETWEEN_LOADS:
                self.chain(rotation, Rule.SCC, required=False, together=True)
            else:
                self.edges.append(Edge(self.streams["GRB"][-2], rotation[0], Rule.SCC, required=False))
            self.edges.append(Edge(rotation[-1], self.streams["LWSA"][0], Rule.SCC, required=False))
            writers.append(rotation)
        self.edges += [Edge(last_increment, swap[0], Rule.SCC, required=False) for swap in writers]
        last_writers = [atoms[-1] for atoms in (*writers, self.streams["GRIncA"], self.streams["GRIncB"])]
        last_writers += [self.streams[key][-2] for key in ("GRA", "GRB") if len(self.streams[key]) > 2]
        self.edges += [Edge(writer, self.streams["LCC"][-1], Rule.SCC) for writer in last_writers]
        self.edges += [Edge(writer, self.streams["LCC"][0], Rule.SCC, required=False) for writer in last_writers]

    def _lds(self, side: str) -> None:
        loads = self.streams[streams.load_key(self.kernel, side)][1::2]
        last_read, next_read = self.stream("LR", Half(side, False))[-1], self.stream("LR", Half(side, True))[0]
        spare_buffers = self.kernel.lds_buffers - 2
        rule = Rule.THIRD_BUFFER if spare_buffers else Rule.LOAD_AFTER_READ
        self.edges += [
            Edge(last_read, loads[0], rule, Guard.WAIT_BARRIER, spare_buffers),
            Edge(loads[-1], next_read, Rule.READ_AFTER_LOAD, Guard.WAIT_BARRIER, 1, on_entry=True),
            Edge(self.streams[f"GRInc{side}"][-1], loads[0], Rule.POINTER),
        ]

    def _swaps(self, side: str) -> None:
        before, after = self.stream("LR", Half(side, False))[-1], self.stream("LR", Half(side, True))[0]
        loads = self.streams[streams.load_key(self.kernel, side)]
        if self.kernel.dtl_plus_lds_buf:
            self.chain([before, self.streams["LRSA"][0]], Rule.BUFFER_SWAP)
            self.chain([self.streams["LRSA"][-1], *self.streams["LRSB"], after], Rule.BUFFER_SWAP)
            self.chain([loads[-1], self.streams["LWSA"][0]], Rule.BUFFER_SWAP)
        else:
            self.chain([before, *self.streams[f"LRS{side}"], after], Rule.BUFFER_SWAP)
            self.chain([loads[0], *self.streams[f"LWS{side}"]], Rule.BUFFER_SWAP)

    def _reads(self, half: Half) -> None:
        packed = bool(streams.packs(self.kernel, half.side).length)
        # With UsePLRPack the prologue has packed what it read, so nothing of this side is in flight on entry.
        on_entry = half.upcoming and not (packed and self.kernel.use_plr_pack)
        # Which tiles a vector read across the tile feeds is inferred, on the safe side, so no proof rests on it.
        across = streams.tiles_per_read(self.kernel, half.side) > 1
        for index, read in enumerate(self.stream("LR", half)):
            user = self.mfmas[self.operands.read_deadline(half, index, direct=not packed)]
            required = self.keeps_mfma_order and (packed or not across)
            self.edges.append(Edge(read, user, Rule.OPERAND, Guard.WAIT, int(half.upcoming), required, on_entry))
            if self.kernel.is_tf32 or not packed:
                for tile in self.operands.tiles_read(half.side, index):
                    self._after_last_use(half, tile, read, certain=not across)

    def _after_last_use(self, half: Half, tile: int, writer: int, certain: bool = True) -> None:
        # The other half's last users lie in the previous iteration.
        if half.upcoming:
            user = self.mfmas[self.operands.last_use(half, tile)]
            self.edges.append(Edge(user, writer, Rule.REGISTER_REUSE, required=self.keeps_mfma_order and certain))

    def _packs(self, half: Half) -> None:
        shape = streams.packs(self.kernel, half.side)
        packs, reads = self.stream("Pack", half), self.stream("LR", half)
        # Without UsePLRPack the next iteration packs these reads itself, before its own reads reuse the staging set.
        deferred = half.upcoming and not self.kernel.use_plr_pack
        self._pack_inputs(half, deferred)
        if deferred:
            self.edges += [Edge(pack, reads[0], Rule.REGISTER_REUSE) for pack in packs]
        size = shape.group_size
        groups = [packs[start : start + size] for start in range(shape.swaps, shape.length, size)]
        if size == 10:
            self._interleavable_groups(packs[: shape.swaps], groups)
        else:
            self.chain(packs, Rule.STREAM_ORDER, required=False)
        for tile, group in enumerate(groups):
            if self.kernel.is_tf32:
                self._tf32_group(half, tile, group)
                continue
            user = self.mfmas[self.operands.pack_deadline(half, tile, low_part=False)]
            laps = int(half.upcoming and not deferred)
            self.edges += [Edge(pack, user, Rule.PACK, distance=laps, required=self.keeps_mfma_order) for pack in group]
            if not deferred:
                for pack in group:
                    self._after_last_use(half, tile, pack)

    def _pack_inputs(self, half: Half, deferred: bool) -> None:
        """The search waits for the read that is inferred to feed a pack, and proofs for the one that `check` names."""
        packs, reads = self.stream("Pack", half), self.stream("LR", half)
        inputs = dataflow(self.kernel).pack_inputs[self.atoms[packs[0]].stream]
        for pack, inferred, used in zip(packs, self.operands.pack_sources(half.side), inputs, strict=True):
            checked = max((index for key, index in used if key.startswith("LR")), default=None)
            for source in (source for source in dict.fromkeys((inferred, checked)) if source is not None):
                required = source == checked
                self.edges.append(
                    Edge(reads[source], pack, Rule.OPERAND, Guard.WAIT, int(deferred), required, on_entry=deferred)
                )

    def _interleavable_groups(self, swaps: list[int], groups: list[list[int]]) -> None:
        """Groups of 10 may overlap, so that their 4x4 MFMAs can run in one batch."""
        self.chain([*swaps, groups[0][0]], Rule.STREAM_ORDER, required=False)
        for atoms in (*groups, *zip(*groups, strict=True)):
            self.chain(atoms, Rule.STREAM_ORDER, required=False)

    def _tf32_group(self, half: Half, tile: int, group: list[int]) -> None:
        needs: tuple[tuple[int, int], ...]
        if len(group) == 10:
            needs = ((0, 4), (1, 4), (2, 5), (3, 5), (5, 6), (6, 7), (4, 8), (7, 8), (8, 9))
            # A conversion reads a 4x4 MFMA's result five slots later at the soonest; two MFMAs always span that.
            self.edges.append(Edge(group[5], group[6], Rule.PACK, required=False, separation=2))
        else:
            needs = (
                *(((entry - 4) // 4, entry) for entry in range(4, 20, 2)),
                *((entry - 1, entry) for entry in range(5, 20, 2)),
                *((entry, 20 + (19 - entry) // 4) for entry in range(5, 20, 2)),
                *pairwise(range(20, 24)),
            )
            # These pairs share one scratch register, and nothing comes between two entries in the same gap.
            for first in range(4, 20, 2):
                self.chain(group[first : first + 2], Rule.PACK, required=False, together=True)
        self.edges += [Edge(group[a], group[b], Rule.PACK) for a, b in needs]
        for pack, low_part in ((group[3], False), (group[-1], True)):
            # An MFMA reads a conversion two slots later at the soonest, so the MFMA before it lies in between.
            laps, slot = divmod(self.operands.pack_deadline(half, tile, low_part) - 1, len(self.mfmas))
            self.edges.append(Edge(pack, self.mfmas[slot], Rule.PACK, distance=laps + half.upcoming, required=False))
            user = self.mfmas[self.operands.first_use(half, tile, low_part)]
            self.edges.append(Edge(pack, user, Rule.PACK, distance=int(half.upcoming), required=self.keeps_mfma_order))
