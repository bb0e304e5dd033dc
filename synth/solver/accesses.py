"""The order in which one pipe meets its accesses, as far as a neighbourhood decides it."""

from collections.abc import Iterator
from functools import cached_property

from synth.loop.instruction import Unit
from synth.solver.variables import Literal, Variables

# An access, and by how many iterations it lies after the one in question.
Instance = tuple[int, int]


class Accesses:
    def __init__(self, variables: Variables, unit: Unit) -> None:
        self.v, self.unit, self.atoms = variables, unit, variables.form.accesses[unit]
        guide = variables.around.guide
        self._laps = [station // variables.count for station in guide.stations] if guide else []
        # The guide's order, where it is kept. Only in a known order can a counter's width be stated.
        self.order: list[int] = []
        if guide and (variables.around.keeps_accesses or self.may_overflow):
            self.order = variables.form.issue_order(guide, self.atoms)
        self._position = {atom: index for index, atom in enumerate(self.order)}
        self._successors: dict[int, list[Instance]] = {}

    @cached_property
    def may_overflow(self) -> bool:
        """Whether an access can still be in flight when more than the largest count have followed it."""
        form = self.v.form
        quickest = min((form.loop.atoms[access].cost.service for access in self.atoms), default=0)
        largest, machines = form.largest_count(self.unit), (form.machine, *form.machine.corners().values())
        pipes = [machine.pipe(self.unit) for machine in machines]
        hidden = all((largest - pipe.queue) * quickest >= pipe.latency for pipe in pipes)
        return not hidden and largest < 3 * len(self.atoms)

    def ahead(self, access: int, steps: int) -> Instance:
        """The access that the pipe meets `steps` later in the kept order."""
        laps, index = divmod(self._position[access] + steps, len(self.order))
        return self.order[index], laps + self._laps[access] - self._laps[self.order[index]]

    def surely_follows(self, earlier: int, later: int, laps: int) -> bool:
        if self.order:
            bodies = laps + self._laps[later] - self._laps[earlier]
            return (bodies, self._position[later]) > (0, self._position[earlier])
        if laps >= 0 and self.v.form.loop.descendants[earlier] >> later & 1:
            return True
        first, last = self.v.stations[later].first + laps * self.v.count, self.v.stations[earlier].last
        return (earlier == later and laps > 0) or first >= last + self.v.overtakes(earlier, later)

    def _instances(self, access: int) -> Iterator[Instance]:
        """Those that may lie up to an iteration after it."""
        own, count = self.v.stations[access], self.v.count
        for other in self.atoms:
            choice = self.v.stations[other]
            for laps in range(-((choice.last - own.first) // count), (own.last - choice.first) // count + 2):
                yield other, laps

    def successors(self, access: int) -> list[Instance]:
        """Accesses that surely follow it, such that any other that does follows one of them. The soonest is first."""
        if self.order:
            return [self.ahead(access, 1)]
        if access not in self._successors:
            self._successors[access] = self._successors_in_any_order(access)
        return self._successors[access]

    def _successors_in_any_order(self, access: int) -> list[Instance]:
        stations, count = self.v.stations, self.v.count
        sure = [instance for instance in self._instances(access) if self.surely_follows(access, *instance)]
        sure.sort(key=lambda one: (stations[one[0]].last + one[1] * count, self.v.rank(one[0])))
        found: list[Instance] = []
        for later, laps in sure:
            if not any(self.surely_follows(other, later, laps - its_laps) for other, its_laps in found):
                found.append((later, laps))
        return found

    @cached_property
    def open_pairs(self) -> list[tuple[int, int, int, Literal]]:
        """Two accesses that may go in either order, the laps between them, and a literal that holds for this order."""
        pairs = []
        for earlier in () if self.order else self.atoms:
            for later, laps in self._instances(earlier):
                is_known = self.surely_follows(earlier, later, laps) or self.surely_follows(later, earlier, -laps)
                if earlier < later and not is_known:
                    literal = self.v.model.new_bool_var("")
                    pairs += [(earlier, later, laps, literal), (later, earlier, -laps, ~literal)]
        return pairs
