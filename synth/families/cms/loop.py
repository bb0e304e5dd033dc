"""A CMS kernel as a Loop. Operands and effects give its edges; the validator's formulas and the search add some."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from synth.families.cms import capacity, streams
from synth.families.cms.instructions import MFMA, branch, mfma_instructions, stream_instructions, wait_states
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.mfma_order import logical_mfmas
from synth.families.cms.streams import KEYS, SIDES, StreamKind
from synth.families.cms.validator_edges import ValidatorEdges
from synth.families.tiled import LdsUse
from synth.loop.builder import LoopBuilder
from synth.loop.dependences import RegisterDependences, lds_edges
from synth.loop.graph import Atom, Demand, Edge, Exclusion, Guard, Loop, Rule
from synth.loop.instruction import Kind
from synth.loop.machine import Machine

LOAD_KEYS = ("GRA", "GRB")


class Increments(StrEnum):
    """Where the pointer increments go. All but the last keep every writer of SCC out of their groups by order alone."""

    BEFORE_LOADS = "both before the loads"
    BETWEEN_LOADS = "each before its own loads"
    REVERSED = "both before the loads, the second side's first"
    ANYWHERE = "wherever the rules allow"


class Arrangement(NamedTuple):
    """Choices that are made before the Loop is built. They narrow the search."""

    increments: Increments = Increments.ANYWHERE
    mfma_reorder: tuple[int, ...] = ()
    # An MFMA between each m0 write and its load. Most shipped schedules do without, as a loop of few MFMAs must.
    spaced_loads: bool = False
    # The two streams cannot interleave, since each adds to m0. Proofs take each order as a case.
    load_keys: tuple[str, ...] = LOAD_KEYS
    # Two MFMAs between a 4x4 MFMA and its conversion. With fewer, only the checker can tell whether that is enough.
    spaced_packs: bool = True


def build_loop(
    kernel: CmsKernel, machine: Machine, arrangement: Arrangement, lds: LdsUse, pins: Mapping[str, tuple[int, int]]
) -> Loop:
    builder = _Builder(kernel, machine, arrangement, lds, pins)
    count, mfmas, suffix = kernel.num_mfma, builder.streams[MFMA], streams.next_suffix(kernel)
    return Loop(
        name=kernel.name,
        atoms=tuple(builder.atoms),
        graph=builder.graph,
        vgprs=Demand((("operands, staging, addresses and spilled accumulators", capacity.vgprs(kernel, machine)),)),
        lds_bytes=lds.bytes,
        slot_bounds={
            slot: (mfmas[slot] if slot >= 0 else None, mfmas[slot + 1] if slot + 1 < count else None)
            for slot in range(-1, count)
        },
        pins=builder.pins(pins, range(-1, count)),
        exclusions=builder.exclusions,
        vgpr_doubt=int(machine.registers.vgprs * (capacity.NEAR_MISS - 1)),
        entry_reads=tuple(
            read for side in SIDES for read in builder.streams[f"LR{side}{suffix}"] if builder.reads_on_entry
        ),
        opens_with_wait=builder.reads_on_entry,
        case=f"{streams.loaded_side(kernel, arrangement.load_keys[0])} loaded first",
        convention="the MFMAs keep their natural order" if builder.keeps_mfma_order else "",
    )


def key_order(kernel: CmsKernel, arrangement: Arrangement) -> list[str]:
    """The order inside a gap: scalar work first, since the slot after an MFMA takes nothing else."""
    first, second = arrangement.load_keys
    x, y = (streams.loaded_side(kernel, key) for key in (first, second))
    scalars = {
        Increments.BETWEEN_LOADS: [f"GRInc{x}", first, f"GRInc{y}", second],
        Increments.REVERSED: [f"GRInc{y}", f"GRInc{x}", first, second],
    }.get(arrangement.increments, [f"GRInc{x}", f"GRInc{y}", first, second])
    upcoming = streams.next_suffix(kernel)
    keys = [*scalars, "LWSA", "LWSB", "LCC", f"LR{x}0", f"LR{y}0", "LRSA", "LRSB"]
    keys += [f"LR{x}{upcoming}", f"LR{y}{upcoming}"]
    keys += [f"Pack{side}{suffix}" for suffix in (0, upcoming) for side in (x, y)]
    lengths = streams.stream_lengths(kernel)
    return [key for key in keys if key in lengths]


class _Builder(LoopBuilder):
    """Atoms are added in the order that they take inside a gap."""

    def __init__(
        self,
        kernel: CmsKernel,
        machine: Machine,
        arrangement: Arrangement,
        lds: LdsUse,
        pins: Mapping[str, tuple[int, int]],
    ) -> None:
        super().__init__()
        self.kernel, self.arrangement = kernel, arrangement
        # Whoever pins an instruction has the natural order of the MFMAs in mind, so a conflict in it is worth telling.
        self.keeps_mfma_order = bool(pins)
        # With UsePLRPack the prologue has packed what it read, so no read is in flight on entry.
        self.reads_on_entry = not (kernel.use_plr_pack and any(streams.packs(kernel, side).length for side in SIDES))
        made, logical = stream_instructions(kernel, machine, lds.ways), logical_mfmas(kernel)
        made[MFMA] = mfma_instructions(kernel, machine, [logical[i] for i in arrangement.mfma_reorder] or logical)
        keys = [*key_order(kernel, arrangement), MFMA]
        self.streams = {key: [self.add(Atom(instruction)) for instruction in made[key]] for key in keys}
        self.chain([self.streams[MFMA][-1], self.add(Atom(branch(machine)))], Rule.STREAM_ORDER)

        in_order = [key for key in keys if key == MFMA or KEYS[key].kind is not StreamKind.PACK]
        for key in in_order:
            self.chain(self.streams[key], Rule.STREAM_ORDER)
        body = [atom.instruction for atom in self.atoms]
        registers = RegisterDependences(body, wait_states(kernel.arch), in_order)
        validator = ValidatorEdges(kernel, arrangement.mfma_reorder, self.streams)
        shared = lds_edges(body, kernel.lds_buffers, dict.fromkeys(SIDES, 1))
        edges = (*registers.edges, *shared, *validator.edges(), *self._load_order())
        self.link(*dict.fromkeys(map(self._qualified, edges)))
        if arrangement.increments is not Increments.ANYWHERE:
            self._narrow()
        self.exclusions = self.unsettled([*registers.exclusions, *self._first_m0_writes(registers.exclusions)])

    def _qualified(self, edge: Edge) -> Edge:
        """With what depends on the prologue, on the order of the MFMAs and on the validator."""
        source, target = self.atoms[edge.source], self.atoms[edge.target]
        # What was loaded two iterations ago, the prologue has awaited and published.
        awaits_prologue = edge.distance == 1 and (
            edge.rule is Rule.READ_AFTER_LOAD or (edge.guard is Guard.WAIT and self.reads_on_entry)
        )
        edge = edge._replace(on_entry=awaits_prologue)
        if edge.rule is Rule.PACK and not self.arrangement.spaced_packs:
            edge = edge._replace(separation=0)
        if Kind.MFMA in (source.kind, target.kind):
            return edge._replace(required=False, conventional=edge.required and self.keeps_mfma_order)
        return edge

    def _load_order(self) -> Iterator[Edge]:
        first, second = (self.streams[key] for key in self.arrangement.load_keys)
        yield Edge(first[-1], second[0], Rule.M0)
        if self.arrangement.load_keys != LOAD_KEYS:
            # The prologue issues GRB last, so in the first iteration its count must leave none of those loads out.
            side = streams.loaded_side(self.kernel, "GRB")
            read = self.streams[f"LR{side}{streams.next_suffix(self.kernel)}"][0]
            yield Edge(second[-1], read, Rule.READ_AFTER_LOAD, Guard.WAIT_BARRIER, 1, required=False)
        if self.arrangement.spaced_loads:
            for loads in (first, second):
                pairs = zip(loads[::2], loads[1::2], strict=True)
                yield from (Edge(m0, load, Rule.M0, required=False, separation=1) for m0, load in pairs)

    def _first_m0_writes(self, exclusions: list[Exclusion]) -> Iterator[Exclusion]:
        """A stream's first m0 write leaves SCC alone, but the validator keeps it out of the increments' groups too."""
        groups = dict.fromkeys(one[:2] for one in exclusions if self.atoms[one.first].kind is Kind.GR_INC)
        for first, last in groups:
            if any(first < one.last <= last and one.first == first and one.rule is Rule.SCC for one in exclusions):
                yield from (Exclusion(first, last, self.streams[key][0], Rule.SCC) for key in LOAD_KEYS)

    def _narrow(self) -> None:
        """Settles by order who may write SCC when, and keeps the packs of a stream in order."""
        keys = [key for key in self.streams if key.startswith("GR")]
        pairs = [(self.streams[earlier][-1], self.streams[later][0]) for earlier, later in pairwise(keys)]
        last_increment = self.streams[[key for key in keys if key.startswith("GRInc")][-1]][-1]
        swaps = [self.streams[key] for key in ("LWSA", "LWSB") if self.streams[key]]
        last_m0 = self.streams[self.arrangement.load_keys[-1]][-2]
        if self.kernel.dtl_plus_lds_buf:
            rotation = self.streams["LRSA"]
            if self.arrangement.increments is Increments.BETWEEN_LOADS:
                self.chain(rotation, Rule.SCC, required=False, together=True)
            else:
                pairs.append((last_m0, rotation[0]))
            pairs.append((rotation[-1], self.streams["LWSA"][0]))
            swaps.append(rotation)
        pairs += [(last_increment, swap[0]) for swap in swaps]
        pairs += [(writer, self.streams["LCC"][0]) for writer in (last_m0, *(swap[-1] for swap in swaps))]
        self.link(*(Edge(*pair, Rule.SCC, required=False) for pair in pairs))
        for key, packs in self.streams.items():
            if key.startswith("Pack"):
                self._pack_order(packs, streams.packs(self.kernel, KEYS[key].side))

    def _pack_order(self, packs: list[int], shape: streams.Packs) -> None:
        chains = [packs]
        if any(map(shape.is_mfma, range(shape.length))):
            # Groups may overlap, so that their 4x4 MFMAs can run in one batch.
            groups = [packs[start:][: shape.group_size] for start in range(shape.swaps, shape.length, shape.group_size)]
            chains = [packs[: shape.swaps + 1], *groups, *map(list, zip(*groups, strict=True))]
        for chain in chains:
            self.chain(chain, Rule.STREAM_ORDER, required=False)
