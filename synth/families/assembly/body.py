"""One way round a loop as the solver takes it: the atoms, which of them stay in place, and what is awaited where."""

from collections import Counter
from functools import cached_property

from synth.families.assembly.flow import MatrixLoop
from synth.families.assembly.in_flight import InFlight, accesses_of, counters, returns_in_order
from synth.families.assembly.kernel import AssemblyKernel
from synth.families.assembly.liveness import Liveness
from synth.families.assembly.statement import FILE_SIZES, Statement
from synth.families.assembly.symbolic import is_filler, is_numbered
from synth.loop.instruction import MEMORY_UNITS, Unit

# No wait of this iteration has named the counter yet.
NOTHING = -(10**9)


def count_of(wait: Statement, counter: Unit) -> int | None:
    return wait.reads_left if counter is Unit.READ else wait.loads_left


def obstacle(kernel: AssemblyKernel, loop: MatrixLoop) -> str | None:
    """Why a loop cannot be rewritten at all."""
    members = [kernel.statements[number] for number in sorted(loop.members)]
    if strange := next((one for one in members if not one.known), None):
        return (
            f"no wait can be derived around the {strange.opcode[:40]} of {strange.place}, whose effects are not known"
        )
    lines = Counter(one.place.line for one in members if one.place.line == one.place.outer_line)
    if repeated := [line for line, count in lines.items() if count > 1]:
        return f"a directive repeats line {repeated[0]}, so write that out or put it into a macro"
    return None


class Body:
    """Atoms are the body's statements in their order, without the waits and nops that are derived afresh.

    An access has a serial number on its counter. An iteration's first has 0, and the youngest before it has -1.
    """

    def __init__(self, kernel: AssemblyKernel, loop: MatrixLoop) -> None:
        self.kernel, self.loop, self._all = kernel, loop, kernel.statements
        self._in_flight = accesses_of(kernel.flow)
        self.liveness = Liveness(kernel.flow, loop)
        last = {block[-1] for block in loop.blocks}
        # Per atom, the number of its statement in the function.
        self.numbers = [
            number
            for number in loop.body
            if number in last or not is_filler(self._all[number]) or self._must_stay(number)
        ]
        self.statements = [self._all[number] for number in self.numbers]
        self.atom_of = {number: atom for atom, number in enumerate(self.numbers)}
        self.block_ends = [self.atom_of[block[-1]] for block in loop.blocks]
        # Nothing crosses these.
        self.walls = sorted(
            {*self.block_ends, *(atom for atom, one in enumerate(self.statements) if one.fixed or is_filler(one))}
        )
        self.closers = {*self.walls, *(atom for atom, one in enumerate(self.statements) if one.unit is Unit.MFMA)}
        self.accesses = {
            unit: [atom for atom, one in enumerate(self.statements) if one.unit is unit] for unit in MEMORY_UNITS
        }

    @cached_property
    def keeps_waits(self) -> bool:
        """Whether the accesses in flight depend on the way taken, or do not return in order, so that counts do too."""
        flow, loop = self.kernel.flow, self.loop
        has_joins = any(len(flow.predecessors[block.start]) > 1 for block in loop.blocks[1:])
        met = (self._all[number] for number in (*loop.body, *(access.statement for access in self.at_head)))
        return has_joins or len(loop.members) > len(loop.body) or any(one.fixed and counters(one) for one in met)

    def _must_stay(self, number: int) -> bool:
        """A wait does if it awaits what no count on the loop's own accesses can stand for."""
        wait = self._all[number]
        if wait.unit is not Unit.WAIT or self.keeps_waits:
            return wait.unit is Unit.WAIT
        in_flight = self._in_flight.before(number) if self._uncounted else {}
        return any(
            access.statement in self._uncounted and age.younger >= left
            for access, age in in_flight.items()
            if (left := count_of(wait, access.counter)) is not None
        )

    @cached_property
    def _uncounted(self) -> set[int]:
        """The accesses that return out of order, or that are in flight on a counter which the loop does not raise."""
        raised = {self._all[number].unit for number in self.loop.body}
        found = {number for number in self.loop.body if not returns_in_order(self._all[number])}
        return found | {n for n, counter in self.at_head if counter not in raised or not returns_in_order(self._all[n])}

    @cached_property
    def at_head(self) -> InFlight:
        """On entry, or after the back edge."""
        return self._in_flight.before(self.loop.body[0])

    @cached_property
    def busy_on_entry(self) -> set[Unit]:
        """The counters on which the code before the loop may leave an access in flight."""
        flow, found = self.kernel.flow, set[Unit]()
        for start in set(flow.predecessors[self.loop.body[0]]) - self.loop.members:
            found |= {access.counter for access in self._in_flight.after(flow.blocks[start][-1])}
        return found

    @cached_property
    def awaited(self) -> list[dict[Unit, int]]:
        """Per atom and counter: the original's waits since the loop's head have retired every serial below this."""
        issued, retired, found = dict.fromkeys(MEMORY_UNITS, 0), dict.fromkeys(MEMORY_UNITS, NOTHING), []
        for number in self.loop.body:
            statement = self._all[number]
            if number in self.atom_of:
                found.append(retired)
            if statement.unit in issued:
                issued[statement.unit] += 1
            for unit in MEMORY_UNITS:
                if (left := count_of(statement, unit)) is not None:
                    retired = retired | {unit: max(retired[unit], issued[unit] - left)}
        return found

    @cached_property
    def live_after(self) -> dict[int, frozenset[str]]:
        """Per atom that ends a block."""
        return {atom: self.liveness.after(self.numbers[atom]) for atom in self.block_ends}

    @cached_property
    def allocation(self) -> dict[str, int]:
        """Per file, how many registers the kernel has: those of its descriptor, and those up to the last it names."""
        sizes = self.kernel.function.resources.allocation or dict.fromkeys(FILE_SIZES, 0)
        for run in {operand.registers for one in self._all for operand in one.operands}:
            if run and is_numbered(run[-1]):
                sizes[run[-1][0]] = max(sizes[run[-1][0]], int(run[-1][1:]) + 1)
        return {file: min(size, FILE_SIZES[file]) for file, size in sizes.items()}
