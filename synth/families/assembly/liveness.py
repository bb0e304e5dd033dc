"""Which registers hold a value that may still be read."""

from collections.abc import Iterable

from synth.families.assembly.flow import Flow, MatrixLoop
from synth.families.assembly.statement import FILE_SIZES, Statement
from synth.loop.instruction import EXEC, M0, SCC, VCC

EVERY_REGISTER = frozenset(
    {SCC, M0, VCC, EXEC, *(f"{file}{n}" for file, size in FILE_SIZES.items() for n in range(size))}
)
_LANE_REGISTERS = frozenset(register for register in EVERY_REGISTER if register[0] in "va" and register != VCC)


def masked_statements(flow: Flow) -> frozenset[int]:
    """Those that may run with some lanes switched off."""

    def through(block: Iterable[int], full: frozenset[str]) -> frozenset[str]:
        for index in block:
            full = _full_masks(flow.statements[index], full)
        return full

    masked = set()
    for start, full in flow.forward(frozenset({EXEC}), through, frozenset.intersection).items():
        for index in flow.blocks[start]:
            if EXEC not in full:
                masked.add(index)
            full = through([index], full)
    return frozenset(masked)


def _full_masks(statement: Statement, full: frozenset[str]) -> frozenset[str]:
    """The registers that have every lane's bit set after the statement, given those before it."""
    if not statement.known:
        return frozenset()
    gained: tuple[str, ...] = ()
    if statement.opcode in ("s_mov_b64", "s_or_b64"):
        result, *sources = statement.operands
        is_constant = statement.operand_text(1) in ("-1", "0xffffffffffffffff")
        if is_constant or any(source.registers and full.issuperset(source.registers) for source in sources):
            gained = result.registers
    elif statement.opcode.endswith("_saveexec_b64") and EXEC in full:
        gained = tuple(register for register in statement.operands[0].registers if register != EXEC)
    return full.difference(statement.writes).union(gained) if statement.writes else full


class Liveness:
    """As one loop sees it: a vector register is dead if no lane that runs the loop reads its value again.

    A write under a mask leaves the other lanes' values alive. Code that cannot be followed reads everything.
    """

    def __init__(self, flow: Flow, loop: MatrixLoop) -> None:
        self._flow = flow
        self.masked = masked_statements(flow)
        keeps_mask = all(EXEC not in (one := flow.statements[index]).writes and one.known for index in loop.members)
        self._partial = self.masked - loop.members if keeps_mask else self.masked
        self._at_start: dict[int, frozenset[str]] = dict.fromkeys(flow.blocks, frozenset())
        effects = {start: self._effect(block) for start, block in flow.blocks.items()}
        pending = list(flow.blocks)
        while pending:
            start = pending.pop()
            read, overwritten = effects[start]
            live = read | (self.after(flow.blocks[start][-1]) - overwritten)
            if live != self._at_start[start]:
                self._at_start[start] = live
                pending += [earlier for earlier in flow.predecessors[start] if earlier not in pending]

    def before(self, index: int) -> frozenset[str]:
        if index in self._at_start:
            return self._at_start[index]
        block = next(block for block in self._flow.blocks.values() if index in block)
        read, overwritten = self._effect(range(index, block.stop))
        return read | (self.after(block[-1]) - overwritten)

    def after(self, index: int) -> frozenset[str]:
        """On any way that the statement may go on."""
        if self._flow.escapes(index):
            return EVERY_REGISTER
        return frozenset().union(*map(self.before, self._flow.after(index)))

    def _effect(self, run: range) -> tuple[frozenset[str], frozenset[str]]:
        """What the statements read before they overwrite it, and what they overwrite."""
        read: set[str] = set()
        overwritten: set[str] = set()
        for index in reversed(run):
            statement = self._flow.statements[index]
            gone = set(statement.writes) - _LANE_REGISTERS if index in self._partial else set(statement.writes)
            read -= gone
            read.update(statement.uses if statement.known else EVERY_REGISTER)
            overwritten |= gone
        return frozenset(read), frozenset(overwritten)
