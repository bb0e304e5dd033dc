"""The paths form for the solver: four stations per slot, lowered to chains and then interleaved."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial

from synth.families.subtile.chains import Phase, Placed, Station, chained_slot
from synth.families.subtile.drain import derive_ngll, derive_nll
from synth.families.subtile.interleave import Interleaver
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.loop import SubtileLoop
from synth.families.subtile.operations import Operation
from synth.families.subtile.paths import Body, Node, NodeKind, PathsSchedule, wait_gr
from synth.families.subtile.preloop import derive_preloop
from synth.families.subtile.registers import two_sets_hold
from synth.loop.graph import Edge, Rule
from synth.loop.guards import awaited, covers
from synth.loop.instruction import Instruction, Unit
from synth.loop.machine import Machine, Ways
from synth.loop.plan import Form, Plan

PHASES = len(Phase)
# How many slots ahead of its MFMAs the search may place a read. Further gains nothing, and holds registers.
_READ_AHEAD = 3


class SlotForm(Form[PathsSchedule]):
    joint_waits = False

    def __init__(self, kernel: SubtileKernel, machine: Machine, built: SubtileLoop, ways: Ways, vgprs: int) -> None:
        self.kernel, self.machine, self.built, self.loop = kernel, machine, built, built.loop
        self.geometry = geometry = kernel.geometry
        self.operand_budget = vgprs - self.loop.fixed_vgprs
        self.station_count = count = PHASES * len(geometry.slots)
        self.style_count = len(geometry.slots)
        self.ranks = range(len(self.loop.atoms))
        self.fences = frozenset(station for station in range(count) if station % PHASES != Phase.PRE_OPENING)
        self.pinned = {}
        for pin in self.loop.pins:
            for atom in pin.atoms:
                allowed = self.pinned.get(atom, range(count))
                self.pinned[atom] = range(
                    max(allowed.start, PHASES * pin.first), min(allowed.stop, PHASES * (pin.last + 1))
                )
        windows = [(count - 1, count - 1)] * len(self.loop.atoms)
        for operation in built.operations:
            for atom in operation.instructions:
                windows[atom] = self._window(operation)
        for slot, mfmas in enumerate(built.mfmas):
            for mfma in mfmas:
                windows[mfma] = (PHASES * slot + Phase.EARLY,) * 2
        self.windows = windows
        self._interleaver = Interleaver(kernel, machine, ways)
        self._chained = lru_cache(maxsize=4096)(partial(chained_slot, geometry))
        self._operation = {operation.instructions[0]: operation for operation in built.operations}

    def _window(self, operation: Operation) -> tuple[int, int]:
        count, pgr = self.station_count, self.geometry.pgr
        if operation.kind is NodeKind.GR:
            # The NLL drops every load, so under PGR 1 and 2 none may serve its own iteration.
            return -pgr * count, -1 if pgr else count - 1
        # The inc that opens a chain leaves the previous iteration's data, so the preloop has none to undo.
        chains = self.built.load_chains if operation.kind is NodeKind.GR_INC else self.built.read_chains
        opens = operation is chains[operation.tensor.name][0]
        if operation.kind is NodeKind.GR_INC:
            return -(pgr + 1) * count, -1 if pgr or opens else count - 1
        if operation.kind is NodeKind.LR_INC:
            return -count, -1 if opens else count - 1
        ahead = len(self.geometry.slots) if self.pinned else _READ_AHEAD
        first = max(PHASES * (operation.first_slot - ahead), -count if pgr else 0)
        return first, PHASES * operation.first_slot + Phase.PRE_CLOSING

    def largest_count(self, unit: Unit) -> int:
        # wait_lr has no count: it waits for every read.
        return 0 if unit is Unit.READ else self.machine.loads.max_count

    def earliest_fence(self, edge: Edge) -> int | None:
        """TensileLite's preloop leaves its reads and the second iteration's loads in flight, so the loop awaits them.

        A preloop of our own could do that instead, but the loop would then race behind any other.
        """
        count = self.station_count
        if edge.rule is Rule.READ_AFTER_LOAD:
            return -count
        # Under multi-DU with PGR 2 the overwriting load can itself lie in the preloop, which must then guard it.
        return 0 if edge.rule is Rule.OPERAND or edge.distance >= self.geometry.pgr else None

    def fits_registers(self, plan: Plan) -> bool:
        slots = len(self.geometry.slots)
        live: dict[str, list[int]] = {}
        for read, last_use, vgprs in self.loop.lifetimes:
            pool = live.setdefault(self.loop.atoms[read].stream, [0] * slots)
            for slot in range(plan.stations[read] // PHASES, plan.stations[last_use] // PHASES + 1):
                pool[slot % slots] += vgprs
        return sum(map(max, live.values())) <= self.operand_budget

    def two_set_windows(self) -> list[tuple[int, int]] | None:
        """The windows with no read more than a chunk ahead, which is as far as TensileLite's two sets reach."""
        windows = list(self.windows)
        for read in (operation for operation in self.built.operations if operation.kind is NodeKind.LR):
            ahead = read.tensor.read.k if self.geometry.pgr else 0
            first, last = windows[read.instructions[0]]
            windows[read.instructions[0]] = (max(first, PHASES * (read.first_slot - ahead)), last)
        return self.tightened(windows)

    def body(self, plan: Plan) -> list[Instruction] | None:
        main = self.main(plan)
        return None if main is None else self._interleaver.body(main)

    def drawback(self, plan: Plan) -> int:
        main = self.main(plan)
        return int(main is None or not two_sets_hold(self.geometry, main))

    def schedules(self, plan: Plan) -> Iterator[PathsSchedule]:
        if main := self.main(plan):
            around = (derive(self.kernel, main) for derive in (derive_ngll, derive_nll))
            yield PathsSchedule(self.kernel, main, derive_preloop(self.kernel, main), *around)

    def main(self, plan: Plan) -> Body | None:
        """The plan as slots of chains, or None if the form cannot express it."""
        if (found := covers(self, plan)) is None:
            return None
        placed, load_waits = self._placed(plan), awaited(self, plan, found, Unit.LOAD)
        loads = self.issue_order(plan, self.accesses[Unit.LOAD])
        issued = Counter(plan.stations[load] % self.station_count for load in loads)
        slots = []
        earlier = 0
        for index, shape in enumerate(self.geometry.slots):
            stations, in_slot, awaits_own_loads = [], 0, False
            for station in range(PHASES * index, PHASES * (index + 1)):
                fence = [Node(NodeKind.WAIT_LR)] if station in plan.read_waits else []
                if station in load_waits:
                    # The text counts up to the slot's start; the interleaver adds the loads since.
                    left = load_waits[station].left - in_slot
                    fence.append(self._wait_gr([loads[(earlier - back) % len(loads)] for back in range(1, left + 1)]))
                    if left < 0 and station % PHASES == Phase.LATE:
                        awaits_own_loads = True
                        if not issued[station - 1]:
                            return None  # a wait beside the MFMAs cannot name a load of the preMFMA path
                if station in plan.barriers:
                    fence.append(Node(NodeKind.SYNC))
                stations.append(Station(tuple(fence), tuple(placed[station])))
                in_slot += issued[station]
            earlier += in_slot
            slots.append(self._chained(shape, tuple(stations), plan.styles[index], awaits_own_loads))
        return tuple(slots)

    def _placed(self, plan: Plan) -> list[list[Placed]]:
        """Per station of the body, its operations in issue order."""
        placed: list[list[Placed]] = [[] for _ in range(self.station_count)]
        for atom in self.issue_order(plan, list(self._operation)):
            lap, station = divmod(plan.stations[atom], self.station_count)
            placed[station].append(Placed(self._operation[atom], -lap))
        return placed

    def _wait_gr(self, in_flight: list[int]) -> Node:
        """Counts whole atoms, youngest first, as far as the counter can hold them."""
        in_flight = in_flight[: self.machine.loads.max_count]
        tensors = self.geometry.tensors
        loads = Counter(self.loop.atoms[load].stream.split()[1] for load in in_flight)
        return wait_gr({name: count // tensors[name].loads_per_atom for name, count in loads.items()})
