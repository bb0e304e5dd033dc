"""Registers, and the issue port under the paths form.

TensileLite's interleaver decides the gaps, so these times follow its habits without being exact: every solution is
interleaved and clocked before it counts. The stations, and with them safety, are exact.
"""

from itertools import pairwise

from synth.families.subtile.chains import Phase
from synth.families.subtile.form import PHASES, SlotForm
from synth.loop.instruction import MEMORY_UNITS, SCALAR_UNITS, Unit
from synth.loop.plan import Plan
from synth.solver.variables import Literal, Time, Variables, negated


class SlotRules:
    def __init__(self, variables: Variables, form: SlotForm, guide: Plan) -> None:
        self.v, self.form, self.guide = variables, form, guide
        self.count = count = form.station_count
        self.costs = [atom.cost for atom in form.loop.atoms]
        self.movable = range(form.built.mfmas[0][0])
        self.mfma = self.costs[self.movable.stop]
        model = variables.model
        self.opens = [
            variables.fence_start[station]
            if station in variables.fence_start
            else model.new_int_var(0, variables.horizon, "")
            for station in range(count)
        ]
        self.opens.append(variables.start[-1])
        # Per station of the body: each atom that may be there, with the station as that atom counts it.
        self.candidates: list[list[tuple[int, int]]] = [[] for _ in range(count)]
        for atom in self.movable:
            first, last = variables.windows[atom]
            for station in range(first, last + 1):
                self.candidates[station % count].append((atom, station))

    def add_all(self) -> None:
        self.live_registers_fit_the_budget()
        self.a_late_wait_names_no_load_of_the_pre_path()
        self.a_wait_drains_the_loads_on_its_own_chain()
        self.accesses_issue_within_their_stations()
        self.the_pre_path_holds_up_the_mfmas()
        for slot in range(len(self.form.geometry.slots)):
            self.the_late_fence_splits_the_mfmas(slot)
        self.the_interleaver_spaces_accesses_out()
        self.the_port_issues_one_access_at_a_time()

    def live_registers_fit_the_budget(self) -> None:
        """A tile is live from the slot of its read to that of its last MFMA, and each tensor has its own pool."""
        v, slots = self.v, len(self.form.geometry.slots)
        live: dict[str, list[Time]] = {}
        for read, last_use, vgprs in self.form.loop.lifetimes:
            pool = live.setdefault(self.form.loop.atoms[read].stream, [0] * slots)
            for slot in range(v.windows[read][0] // PHASES, v.windows[last_use][0] // PHASES + 1):
                pool[slot % slots] += vgprs * v.before(read, PHASES * (slot + 1))
        peaks = [v.model.new_int_var(0, max(0, self.form.operand_budget), "") for _ in live]
        for peak, pool in zip(peaks, live.values(), strict=True):
            for vgprs_live in pool:
                v.require(peak >= vgprs_live)
        v.require(sum(peaks) <= self.form.operand_budget)

    def a_late_wait_names_no_load_of_the_pre_path(self) -> None:
        v = self.v
        for load in self.form.accesses[Unit.LOAD]:
            first, last = v.windows[load]
            for slot in range(first // PHASES, last // PHASES + 1):
                late_wait = v.waits[Unit.LOAD].get((PHASES * slot + Phase.LATE) % self.count, False)
                v.any_of(
                    v.before(load, PHASES * slot), v.at_or_after(load, PHASES * slot + Phase.EARLY), negated(late_wait)
                )

    def a_wait_drains_the_loads_on_its_own_chain(self) -> None:
        """The text cannot leave loads of a wait's own slot in flight, unless they are on another path."""
        v = self.v
        for fence, waits in v.waits[Unit.LOAD].items():
            shares_chain: Literal = True
            if fence % PHASES == Phase.LATE and not self.form.geometry.tdm:
                shares_chain = v.model.new_bool_var("")
                for atom, station in self.candidates[fence]:
                    if self.costs[atom].unit is Unit.LOAD:
                        v.any_of(shares_chain, *map(negated, v.at(atom, station)))
            for atom, station in (
                pair for earlier in range(fence - fence % PHASES, fence) for pair in self.candidates[earlier]
            ):
                if self.costs[atom].unit is Unit.LOAD:
                    drained = v.fence_start[fence] + station // self.count * v.period >= v.arrival(atom)
                    v.require(drained, waits, shares_chain, *v.at(atom, station))

    def accesses_issue_within_their_stations(self) -> None:
        v = self.v
        for access in (atom for unit in MEMORY_UNITS for atom in self.form.accesses[unit]):
            first, last = v.windows[access]
            for station in range(first, last + 1):
                lap, own = divmod(station, self.count)
                end = v.start[access] + v.ticks(self.costs[access].issue)
                v.require(v.start[access] >= self._after_fence(own) + lap * v.period, v.at_or_after(access, station))
                v.require(end <= self.opens[own + 1] + lap * v.period, v.before(access, station + 1))

    def the_pre_path_holds_up_the_mfmas(self) -> None:
        v, busy = self.v, self.v.ticks(self.mfma.service)
        mfmas = [mfma for slot in self.form.built.mfmas for mfma in slot]
        for earlier, later in pairwise(mfmas):
            v.require(v.start[later] >= v.start[earlier] + busy)
        v.require(v.start[mfmas[0]] + v.period >= v.start[mfmas[-1]] + busy)
        v.require(v.start[-1] + v.ticks(self.costs[-1].issue) == v.period)
        for station in range(self.count):
            v.require(self.opens[station + 1] >= self._after_fence(station) + self._issue_time(station))
        for slot, own in enumerate(self.form.built.mfmas):
            v.require(v.start[own[0]] >= self._after_fence(PHASES * slot + Phase.EARLY))
            v.require(self.opens[PHASES * (slot + 1)] >= v.start[own[-1]] + v.ticks(self.mfma.issue))

    def the_late_fence_splits_the_mfmas(self, slot: int) -> None:
        """A chain with a wait_gr is packed against the slot's end, and any other against its start."""
        v, mfmas = self.v, self.form.built.mfmas[slot]
        early, late = PHASES * slot + Phase.EARLY, PHASES * slot + Phase.LATE
        first, last, busy = v.start[mfmas[0]], v.start[mfmas[-1]], v.ticks(self.mfma.service)
        span = (len(mfmas) - 1) * busy
        hold = v.ticks(v.machine.mfma_hold)
        vector_time = self._issue_time(early, scalars=False) + self._issue_time(late, scalars=False)
        v.require(self.opens[late + 1] >= first + (len(mfmas) - 1) * hold + vector_time)
        if late not in v.fence_start:
            return
        # The matrix time that passes before the fence; the rest comes after it, and so after any stall.
        ahead = v.model.new_int_var(0, span, "")
        v.require(v.fence_start[late] >= first + ahead)
        v.require(last >= v.fence_start[late] + span - ahead)
        packed_late, drains = v.waits[Unit.LOAD][late], v.waits[Unit.READ][late]
        after_reads = v.machine.read_to_wait_mfmas * busy * drains
        v.require(
            ahead <= self._chain_time(early, Unit.READ) + after_reads + self._chain_time(early, Unit.LOAD), ~packed_late
        )
        chain = self._chain_time(late, Unit.READ) + self._chain_time(late, Unit.LOAD)
        v.require(ahead >= span - chain, packed_late)
        fills_slot = v.model.new_bool_var("")
        v.require(ahead <= span - chain, packed_late, ~fills_slot)
        v.require(ahead == 0, fills_slot)

    def the_interleaver_spaces_accesses_out(self) -> None:
        """Beside the MFMAs there is a read per gap, and loads are spread over the slot unless they are packed late."""
        v = self.v
        for unit in MEMORY_UNITS:
            order = self.form.issue_order(self.guide, self.form.accesses[unit])
            strides = {
                station: self._stride(station, unit) for station in range(self.count) if station % PHASES >= Phase.EARLY
            }
            for earlier, later in pairwise([*order, order[0]]):
                laps = self.guide.stations[earlier] // self.count - self.guide.stations[later] // self.count
                laps += later == order[0]
                first, last = v.windows[earlier]
                for station in range(first, last + 1):
                    if station % self.count in strides:
                        spaced = v.start[later] + laps * v.period >= v.start[earlier] + strides[station % self.count]
                        v.require(spaced, *v.at(earlier, station), *v.at(later, station - laps * self.count))

    def the_port_issues_one_access_at_a_time(self) -> None:
        for unit in MEMORY_UNITS:
            self.v.model.add_no_overlap(self.v.intervals[access] for access in self.form.accesses[unit])

    def _stride(self, station: int, unit: Unit) -> Time:
        """Work that overflows a slot is forced in at its edge, so a stride shrinks as the accesses grow in number."""
        v, busy = self.v, self.v.ticks(self.mfma.service)
        span = (self.form.geometry.slots[station // PHASES].mfmas - 1) * busy
        widest_for_loads = 2 * busy if station % PHASES == Phase.LATE else span
        widest = busy if unit is Unit.READ else widest_for_loads
        candidates = [(atom, own) for atom, own in self.candidates[station] if self.costs[atom].unit is unit]
        strides = [min(widest, span // max(1, number)) for number in range(len(candidates) + 1)]
        if strides[0] == strides[-1]:
            return strides[0]
        number, stride = v.model.new_int_var(0, len(candidates), ""), v.model.new_int_var(0, widest, "")
        v.require(number == sum(v.count_at(atom, own) for atom, own in candidates))
        v.model.add_element(number, strides, stride)
        return stride

    def _after_fence(self, station: int) -> Time:
        return self.opens[station] + self.v.fence_length.get(station, 0)

    def _issue_time(self, station: int, scalars: bool = True) -> Time:
        return sum(
            self.v.ticks(self.costs[atom].issue) * self.v.count_at(atom, own)
            for atom, own in self.candidates[station]
            if scalars or self.costs[atom].unit not in SCALAR_UNITS
        )

    def _chain_time(self, station: int, unit: Unit) -> Time:
        """A read takes a gap, and a load two with its m0 write."""
        gaps = 1 if unit is Unit.READ or self.form.geometry.tdm else 2
        number = sum(
            self.v.count_at(atom, own) for atom, own in self.candidates[station] if self.costs[atom].unit is unit
        )
        return gaps * self.v.ticks(self.mfma.service) * number
