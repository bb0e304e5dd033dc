"""Small random changes to a Subtile plan."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from synth.families.subtile.chains import STYLES
from synth.families.subtile.form import SlotForm
from synth.families.subtile.loop import is_load_side
from synth.loop.plan import Plan

_STEPS = (1, 1, 1, 2, 3, 3, 4, 4, 5)
_FENCE_PARTS = (
    ("read_waits",),
    ("read_waits", "barriers"),
    ("load_waits", "barriers"),
    ("read_waits", "load_waits", "barriers"),
)


class Moves:
    def __init__(self, form: SlotForm, windows: Sequence[tuple[int, int]], rng: Random) -> None:
        self.form, self.windows, self.rng = form, windows, rng
        self.fences = sorted(form.fences)
        self.sides = [
            [op.instructions[0] for op in form.built.operations if is_load_side(op) == loads] for loads in (False, True)
        ]
        # Per direction and atom: the atoms that it pushes that way, and how far beyond itself.
        self.pushes: dict[int, list[list[tuple[int, int]]]] = {way: [[] for _ in windows] for way in (1, -1)}
        for a, b, gap in form.spacings:
            self.pushes[1][a].append((b, gap))
            self.pushes[-1][b].append((a, gap))

    def neighbour(self, plan: Plan) -> Plan | None:
        """It may lack fences or have idle ones; `made_safe` mends both."""
        rng = self.rng
        kind = rng.choices(("shift", "shift and fence", "fence", "style"), (6, 3, 2, 1))[0]
        if kind == "style":
            slot = rng.randrange(len(plan.styles))
            return plan.restyled(slot, rng.randrange(STYLES))
        if kind == "fence":
            return self._refenced(plan, rng.choice(self.fences) if rng.random() < 0.7 else None)
        side = rng.choice(self.sides)
        atom = rng.choice(side)
        shifted = self._shifted(plan, atom, side)
        if shifted is None or kind == "shift":
            return shifted
        return self._refenced(shifted, (shifted.stations[atom] + rng.choice((0, 0, 1))) % self.form.station_count)

    def _shifted(self, plan: Plan, chosen: int, side: list[int]) -> Plan | None:
        """Moves an atom, or the head or the tail of its station's reads or loads, and whatever that pushes."""
        rng, stations = self.rng, list(plan.stations)
        way, step = rng.choice((-1, 1)), rng.choice(_STEPS)
        end = [atom for atom in side if stations[atom] == stations[chosen]][::-way]
        pending = list(rng.choice(([chosen], end[:1], end[:2], end[: rng.randint(1, len(end))], end)))
        for atom in pending:
            stations[atom] += way * step
        while pending:
            atom = pending.pop()
            if not self.windows[atom][0] <= stations[atom] <= self.windows[atom][1]:
                return None
            for other, gap in self.pushes[way][atom]:
                if way * (stations[other] - stations[atom]) < gap:
                    stations[other] = stations[atom] + way * gap
                    pending.append(other)
        return replace(plan, stations=tuple(stations))

    def _refenced(self, plan: Plan, station: int | None) -> Plan:
        """Opens a fence at `station`, clears one at random, or both."""
        parts = {name: getattr(plan, name) for name in self.rng.choice(_FENCE_PARTS)}
        used = sorted(frozenset().union(*parts.values()))
        cleared = {self.rng.choice(used)} if used and (station is None or self.rng.random() < 0.5) else set()
        opened = self.form.fences & {station}
        return replace(plan, **{name: (fences - cleared) | opened for name, fences in parts.items()})
