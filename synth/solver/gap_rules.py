"""The issue port and the matrix pipe under the CMS form. The gaps fix the whole order, so these times are exact."""

from synth.families.cms.form import GapForm
from synth.loop.instruction import MEMORY_UNITS, SCALAR_UNITS, Unit
from synth.solver.variables import Time, Variables

# Only these can stall, so only they need a time of their own to pass on to the rest of the gap.
_STALLING = frozenset({*MEMORY_UNITS, Unit.PACK_MFMA})


class GapRules:
    def __init__(self, variables: Variables, form: GapForm) -> None:
        self.v, self.form = variables, form
        self.costs = [atom.cost for atom in form.loop.atoms]
        self.mfma_hold = variables.ticks(variables.machine.mfma_hold)
        self.candidates: list[list[int]] = [[] for _ in range(form.station_count)]
        for atom, (first, last) in enumerate(variables.windows[: form.closers.start]):
            for station in range(first, last + 1):
                self.candidates[station].append(atom)

    def add_all(self) -> None:
        self.the_matrix_pipe_takes_one_mfma_at_a_time()
        self.each_gap_issues_in_key_order()
        self.the_port_issues_one_instruction_at_a_time()

    def the_matrix_pipe_takes_one_mfma_at_a_time(self) -> None:
        v, mfmas = self.v, self.form.closers[:-1]
        change, busy = v.ticks(v.machine.matrix.shape_change), v.ticks(self.costs[mfmas[0]].service)
        # With the neighbouring iterations' MFMAs at both ends, gap s lies between starts s and s + 1.
        starts = [v.start[mfmas[-1]] - v.period, *(v.start[mfma] for mfma in mfmas), v.start[mfmas[0]] + v.period]
        for station, candidates in enumerate(self.candidates):
            v.require(starts[station + 1] >= starts[station] + busy)
            for atom in candidates:
                if self.costs[atom].unit is Unit.PACK_MFMA:
                    here, own = v.at(atom, station), v.ticks(self.costs[atom].service)
                    v.require(v.start[atom] >= starts[station] + busy + change, *here)
                    v.require(starts[station + 1] >= v.start[atom] + own + change, *here)

    def each_gap_issues_in_key_order(self) -> None:
        v, closers = self.v, self.form.closers
        for station, closer in enumerate(closers):
            opener = closers[station - 1]
            cursor: Time = v.start[opener] + v.ticks(self.costs[opener].issue) if station else 0
            if station in v.fence_start:
                v.require(v.fence_start[station] >= cursor)
                cursor = v.fence_start[station] + v.fence_length[station]
            cursor = self._through_gap(station, cursor, v.start[opener] + self.mfma_hold if station else None)
            v.require(v.start[closer] >= cursor)
        v.require(v.start[closers[-1]] + v.ticks(self.costs[closers[-1]].issue) == v.period)

    def _through_gap(self, station: int, cursor: Time, vector_ready: Time) -> Time:
        """When the port is free again after a gap's atoms."""
        v, candidates = self.v, self.candidates[station]
        scalars_left = sum(self.costs[atom].unit in SCALAR_UNITS for atom in candidates)
        scalars_left += station == self.form.station_count - 1
        for atom in candidates:
            unit, issue, service = self.costs[atom]
            scalars_left -= unit in SCALAR_UNITS
            shadowed = vector_ready is not None and unit not in SCALAR_UNITS
            if shadowed and not scalars_left:
                # The slot after the MFMA is over for all that follows, whether or not this atom is here.
                cursor, vector_ready, shadowed = self._no_earlier_than(cursor, vector_ready), None, False
            length = max(self.mfma_hold, v.ticks(service)) if unit is Unit.PACK_MFMA else v.ticks(issue)
            here = v.at(atom, station)
            if unit not in _STALLING and not shadowed:
                cursor = cursor + length * v.count_at(atom, station)
                continue
            v.require(v.start[atom] >= cursor, *here)
            if shadowed:
                v.require(v.start[atom] >= vector_ready, *here)
            if all(condition is True for condition in here):
                cursor = v.start[atom] + length
            else:
                cursor = self._no_earlier_than(cursor + length * v.count_at(atom, station))
                v.require(cursor >= v.start[atom] + length, *here)
        return cursor

    def _no_earlier_than(self, *times: Time) -> Time:
        latest = self.v.model.new_int_var(0, self.v.horizon, "")
        for time in times:
            self.v.require(latest >= time)
        return latest

    def the_port_issues_one_instruction_at_a_time(self) -> None:
        """Implied by the gaps, but it tells the solver early when the accesses of a window cannot all fit."""
        v = self.v
        moving = [a for a, (first, last) in enumerate(v.windows) if first < last and self.costs[a].unit in _STALLING]
        v.model.add_no_overlap(v.intervals[atom] for atom in moving)
