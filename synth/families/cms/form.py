"""The CMS form for the solver: a station per gap, and one order of the streams inside all of them."""

from collections.abc import Iterator, Sequence
from itertools import product

from synth.families.cms import streams
from synth.families.cms.any_order import in_any_mfma_order
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.loop import LOAD_KEYS, Arrangement, Increments, build_loop
from synth.families.cms.operands import mfma_orders
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Nop, Wait
from synth.families.cms.stagger import staggered
from synth.families.tiled import LdsUse
from synth.loop.builder import plain_name
from synth.loop.form import Form
from synth.loop.graph import Edge, Loop
from synth.loop.instruction import Kind
from synth.loop.limits import Limits
from synth.loop.lowering import Lowered, lowered, purpose
from synth.loop.machine import Machine
from synth.loop.plan import Plan


class GapForm(Form[CmsSchedule]):
    """Station s is the gap before MFMA s, which is slot s - 1. The MFMA, or at last the branch, closes it."""

    ranks_by_stream = True

    def __init__(
        self, kernel: CmsKernel, machine: Machine, lds: LdsUse, limits: Limits, arrangement: Arrangement
    ) -> None:
        self.kernel, self.arrangement = kernel, arrangement
        loop = build_loop(kernel, machine, arrangement, lds, limits.pins)
        movable = len(loop.atoms) - kernel.num_mfma - 1
        super().__init__(loop, machine, range(movable, len(loop.atoms)), range(movable))
        self.apply_pins()

    def takes_nops(self, atom: int) -> bool:
        return self.loop.atoms[atom].kind is Kind.MFMA

    def provides_states(self, edge: Edge, atom: int, laps: int) -> bool:
        """Only what the drain loops keep beside the source, and the validator sees."""
        filler, source = (self.loop.atoms[index].instruction for index in (atom, edge.source))
        if filler.kind not in (Kind.LR, Kind.PACK):
            return filler.kind is Kind.MFMA
        return not filler.writes[0].ahead or (not laps and source.writes[0].ahead > 0)

    def schedules(self, plan: Plan) -> Iterator[CmsSchedule]:
        if (first := lowered(self, plan)) is None:
            return
        second = staggered(self, first)
        for paths in [[first]] if second is first else [[first, second], [first]]:
            schedule = self._schedule(paths)
            yield schedule
            # A count that allows for younger reads is too loose in the NLL, which omits them.
            yield schedule.replace(nll_zero_dscnt=True)

    def _schedule(self, paths: Sequence[Lowered]) -> CmsSchedule:
        made = [step for step in paths[0].steps if step.atom is None]
        syncs = [step for step in made if step.instruction.kind is Kind.SYNC]
        nops = [step for step in made if step.instruction.kind is Kind.NOP for _ in range(step.instruction.states)]
        members: dict[str, list[int]] = {}
        for atom in self.movable:
            members.setdefault(self.loop.atoms[atom].stream, []).append(atom)
        slots = {
            key: tuple(dict.fromkeys(tuple(path.plan.stations[atom] - 1 for atom in atoms) for path in paths))
            for key, atoms in members.items()
        }
        slots["SYNC"] = (tuple(step.station - 1 for step in syncs),)
        ranks = {key: self.ranks[atoms[0]] for key, atoms in members.items()} | {"SYNC": self.fence_rank}
        slots = {key: slots[key] for key in sorted(slots, key=ranks.__getitem__)}
        slots |= {key: ((),) for key, length in streams.stream_lengths(self.kernel).items() if not length}
        if nops:
            slots["SNOP"] = (tuple(step.station - 1 for step in nops),)
        code: list[Wait | Barrier] = []
        for step in syncs:
            counts, comment = (step.instruction.reads_left, step.instruction.loads_left), purpose(self, paths[0], step)
            dscnt, vlcnt = (NO_WAIT if count is None else count for count in counts)
            is_wait = counts != (None, None)
            code.append(Wait(dscnt=dscnt, vlcnt=vlcnt, comment=comment) if is_wait else Barrier(comment=comment))
        loads, why = streams.loads_per_iteration(self.kernel), "wait states between a pack and its MFMA"
        return CmsSchedule(
            kernel=self.kernel,
            name=self.kernel.name,
            num_code_paths=len(paths),
            num_mfma=self.kernel.num_mfma,
            opt_schedule=slots,
            sync_code=tuple(code),
            snop_code=tuple(Nop(comment=why) for _ in nops),
            nglshift=loads,
            nllshift=loads,
            mfma_reorder=self.arrangement.mfma_reorder,
        )

    def plan_of(self, schedule: CmsSchedule, path: int = 0) -> Plan:
        """Where one code path of a complete schedule has each atom and fence. It need not be safe."""
        slots, stations = schedule.slots(path), [first for first, _ in self.windows]
        entries = {key: iter(own) for key, own in slots.items()}
        for atom in self.movable:
            stations[atom] = next(entries[self.loop.atoms[atom].stream]) + 1
        syncs = list(zip(slots.get("SYNC", ()), schedule.sync_code, strict=False))
        return Plan(
            tuple(stations),
            frozenset(slot + 1 for slot, sync in syncs if isinstance(sync, Wait) and sync.dscnt != NO_WAIT),
            frozenset(slot + 1 for slot, sync in syncs if isinstance(sync, Wait) and sync.vlcnt != NO_WAIT),
            frozenset(slot + 1 for slot, sync in syncs if isinstance(sync, Barrier)),
        )


def form_like(schedule: CmsSchedule, machine: Machine, lds: LdsUse, limits: Limits) -> GapForm:
    """The form that has a complete schedule's order of keys, of MFMAs and of loads."""
    slots, keys = schedule.slots(0), list(schedule.opt_schedule)
    load_keys = tuple(sorted(LOAD_KEYS, key=lambda key: (slots[key][0], keys.index(key))))
    arrangement = Arrangement(mfma_reorder=schedule.mfma_reorder, load_keys=load_keys)
    form = GapForm(schedule.kernel, machine, lds, limits, arrangement)
    turns = {atom: keys.index(form.loop.atoms[atom].stream) for atom in form.movable}
    fence = keys.index("SYNC") if "SYNC" in keys else -1
    form.rank_as(sorted(turns, key=turns.__getitem__), sum(turn < fence for turn in turns.values()))
    return form


def _load_orders(kernel: CmsKernel, limits: Limits) -> list[tuple[CmsKernel, tuple[str, ...]]]:
    """Each side first. GRA goes first, as in the prologue, unless a pin names the streams of the kernel as it is."""
    if any(plain_name(name).startswith(("gra", "grb")) for name in limits.pins):
        return [(kernel, LOAD_KEYS), (kernel, LOAD_KEYS[::-1])]
    return [(kernel.replace(swap_global_read_order=swap), LOAD_KEYS) for swap in (False, True)]


def cms_cases(kernel: CmsKernel, machine: Machine, lds: LdsUse, limits: Limits) -> tuple[Loop, ...]:
    return tuple(
        in_any_mfma_order(build_loop(variant, machine, Arrangement(load_keys=keys), lds, limits.pins), variant, machine)
        for variant, keys in _load_orders(kernel, limits)
    )


def gap_forms(kernel: CmsKernel, machine: Machine, lds: LdsUse, limits: Limits) -> Iterator[GapForm]:
    """The narrowed forms, the likeliest first."""
    placements = [Increments.BETWEEN_LOADS, Increments.BEFORE_LOADS, *([Increments.REVERSED] if limits.pins else [])]
    orders = [()] if limits.pins else mfma_orders(kernel)
    for spaced in (True, False):
        has_room = False
        for increments, reorder, (variant, keys) in product(placements, orders, _load_orders(kernel, limits)):
            form = GapForm(variant, machine, lds, limits, Arrangement(increments, reorder, spaced, keys))
            if form.room is not None:
                has_room = True
                yield from _reading_first(form)
                yield form
        if has_room:
            return


def _reading_first(form: GapForm) -> Iterator[GapForm]:
    """Where a load's latency sets the pace, what the first load needs goes even before the first wait.

    In TF32 the port sets it, and the wait should have the scalar-only slot.
    """
    is_short = form.least_period(form.machine) < 1.5 * form.machine.loads.latency
    if is_short and not form.kernel.is_tf32 and form.arrangement.increments is Increments.BETWEEN_LOADS:
        side = streams.loaded_side(form.kernel, form.arrangement.load_keys[0])
        first = [a for key in (f"LR{side}0", f"GRInc{side}") for a in form.movable if form.loop.atoms[a].stream == key]
        early = form.reranked(list(dict.fromkeys([*first, *form.movable])), len(first))
        if early.room is not None:
            yield early


def open_gap_forms(kernel: CmsKernel, machine: Machine, lds: LdsUse, limits: Limits) -> Iterator[GapForm]:
    orders = sorted(_load_orders(kernel, limits), key=lambda order: order[0] != kernel)
    spacings = (True, False) if limits.pins and kernel.is_tf32 else (True,)
    for spaced, reorder, (variant, keys) in product(spacings, mfma_orders(kernel), orders):
        arrangement = Arrangement(mfma_reorder=reorder, load_keys=keys, spaced_packs=spaced)
        yield GapForm(variant, machine, lds, limits, arrangement)
