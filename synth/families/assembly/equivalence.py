"""Whether a kernel computes what an original does. The solver's dependences play no part in this."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from itertools import count, zip_longest

from synth.checker.verdict import Violation
from synth.families.assembly.access_order import Role, Waits, role_of, swapped
from synth.families.assembly.flow import Flow
from synth.families.assembly.in_flight import COUNTER_NAMES
from synth.families.assembly.kernel import AssemblyKernel
from synth.families.assembly.rules import Rules
from synth.families.assembly.statement import FILE_SIZES, Statement, register_text
from synth.families.assembly.surroundings import changes_around, does_the_same
from synth.families.assembly.symbolic import Mismatch, is_numbered, paired
from synth.loop.instruction import Unit

# A result of more registers than this is written while the sources are still being read.
_WRITTEN_AT_ONCE = 4


def differences(new: AssemblyKernel, original: AssemblyKernel) -> tuple[Violation, ...]:
    """None, if `new` is `original` with its loops of MFMAs rescheduled as docs/assembly.md allows.

    That holds provided that `new` awaits its registers and keeps the wait states, which `added_faults` checks.
    """
    if new.listing.is_printed or original.listing.is_printed:
        new, original = _unaligned(new), _unaligned(original)
    comparison = _Comparison(new, original)
    if found := next(comparison.of_frame(), None):
        return (found,)
    try:
        pairs = paired(new.flow, original.flow, comparison.loops)
    except Mismatch as mismatch:
        return (comparison.of_values(mismatch),)
    return (*comparison.of_registers(pairs), *(tuple(comparison.of_order(pairs)) or comparison.of_waits(pairs)))


def added_faults(new: AssemblyKernel, original: AssemblyKernel) -> tuple[Violation, ...]:
    """The violations of `new`, unless each of its early uses and short distances is one that the original has too."""
    rules = Rules(new)
    faults = rules.faults()
    return rules.violations() if faults and not faults <= Rules(original).faults() else ()


class _Comparison:
    def __init__(self, new: AssemblyKernel, original: AssemblyKernel) -> None:
        self._new, self._original = new, original
        # No wait or s_nop can be derived around an instruction of unknown effects, so its loop stays as it is.
        self.loops = [
            loop.members
            for loop in original.flow.loops
            if all(original.statements[index].known for index in loop.members)
        ]
        self._changed = frozenset[int]().union(*self.loops)

    def of_frame(self) -> Iterator[Violation]:
        """All but the loops' bodies. Only the first is reliable."""
        new, original = self._new, self._original
        if new.arch != original.arch:
            yield self._violation("changed", f"it is for {new.arch}, and the original for {original.arch}")
        for one, other in zip_longest(_branches(new.flow), _branches(original.flow)):
            if not (one and other and one[1] == other[1]):
                at, old = (each[0] if each else len(of.statements) - 1 for each, of in ((one, new), (other, original)))
                text = f"the branches or their targets part here from those at {self._old(old)}"
                yield self._violation("changed", text, at)
        for block, old_block in zip(new.flow.blocks.values(), original.flow.blocks.values(), strict=True):
            if old_block.start not in self._changed:
                yield from self._of_kept_block(block, old_block)
        for line, text in changes_around(new, original):
            places = (f"line {line}",) if line else ()
            yield Violation("changed", f"{', '.join((new.listing.name, *places))}: {text}.", places)

    def _of_kept_block(self, block: range, old_block: range) -> Iterator[Violation]:
        is_linked = self._new.listing.is_printed or self._original.listing.is_printed
        for index, old in zip_longest(block, old_block):
            at, old_at = block[-1] if index is None else index, old_block[-1] if old is None else old
            other = self._original.statements[old_at]
            if None in (index, old) or not does_the_same(self._new.statements, at, other, is_linked=is_linked):
                in_loop = any(old_at in loop.members for loop in self._original.flow.loops)
                why = "its loop has an instruction of unknown effects" if in_loop else "it lies outside the loops"
                text = f"the code parts from `{other.text[:80]}` of {self._old(old_at)}, and may not, since {why}"
                yield self._violation("changed", text, at)

    def of_values(self, mismatch: Mismatch) -> Violation:
        index, old, register, writers = mismatch.new, mismatch.original, mismatch.register, mismatch.writers
        if old is None:
            assert index is not None
            text = f"`{self._new.statements[index].text[:80]}` is one more than the original has between these branches"
            return self._violation("changed", text, index)
        cited = f"`{self._original.statements[old].text[:80]}` of {self._old(old)}"
        if index is None:
            starts = dict(zip(self._original.flow.blocks, self._new.flow.blocks, strict=True))
            start = starts[max(start for start in starts if start <= old)]
            return self._violation("changed", f"{cited} is missing between here and the next branch", start)
        statement = self._new.statements[index]
        if writers is None:
            return self._violation("changed", f"`{statement.text[:80]}` has taken the place of {cited}", index)
        source = "an older value" if writers.new is None else f"the result of {self._new.statements[writers.new].place}"
        wanted = (
            "another" if writers.original is None else f"that of {self._original.statements[writers.original].place}"
        )
        verb = "reads" if register in statement.uses else "may read"
        text = f"{statement.opcode} {verb} {source} in {register}, where {cited} gets {wanted}"
        return self._violation("wrong-value", text, index, *([] if writers.new is None else [writers.new]))

    def of_registers(self, pairs: Mapping[int, int]) -> Iterator[Violation]:
        """The first renamed operand that the hardware cannot take."""
        allowed = _allowed_registers(self._original)
        for old, index in sorted(pairs.items()):
            statement, before = self._new.statements[index], self._original.statements[old]
            if statement.text != before.text and (fault := _register_fault(statement, before, allowed)):
                yield self._violation("register", f"{statement.opcode} {fault}", index)
                return

    def of_order(self, pairs: Mapping[int, int]) -> Iterator[Violation]:
        """The first in each block."""
        flow = self._original.flow
        for block in (block for start, block in flow.blocks.items() if start in self._changed):
            if found := next(swapped(flow, block, pairs), None):
                earlier, later = (self._new.statements[pairs[index]] for index in found)
                text = (
                    f"{later.opcode} has moved above the {earlier.opcode} of {earlier.place}, which it follows at "
                    f"{self._old(found[1])}: {_why_ordered(earlier, later)}"
                )
                yield self._violation("reordered", text, pairs[found[1]], pairs[found[0]])

    def of_waits(self, pairs: Mapping[int, int]) -> Iterator[Violation]:
        """One for each wait of the original that has lost its effect."""
        lost = Waits(self._new.flow, self._original.flow, pairs).lost(self._changed)
        for access, later, counter, wait in {(each.wait, each.counter): each for each in lost}.values():
            source, user = (self._new.statements[pairs[index]] for index in (access, later))
            name = COUNTER_NAMES[counter]
            text = (
                f"the {source.opcode} of {source.place} may be in flight at {user.opcode}, "
                f"where the wait of {self._old(wait)} has awaited it: wait for it on {name} before this line"
            )
            yield self._violation("missing-wait", text, pairs[later], pairs[access], counter=name)

    def _old(self, index: int) -> str:
        return f"{self._original.listing.name}, {self._original.statements[index].place}"

    def _violation(self, kind: str, text: str, *involved: int, counter: str | None = None) -> Violation:
        places = tuple(str(self._new.statements[index].place) for index in involved)
        return Violation(kind, f"{', '.join((self._new.listing.name, *places[:1]))}: {text}.", places, counter=counter)


def _unaligned(kernel: AssemblyKernel) -> AssemblyKernel:
    """Without the `s_nop 0`s before a branch's target, which is how a disassembly shows its alignment."""
    targets, padding = set(kernel.flow.targets.values()), set[int]()
    for index in reversed(range(len(kernel.statements))):
        if kernel.statements[index].text == "s_nop 0" and (index + 1 in targets or index + 1 in padding):
            padding.add(index)
    numbers = count()
    lines = [
        line._replace(code="") if line.code and next(numbers) in padding else line for line in kernel.function.lines
    ]
    return replace(kernel, function=replace(kernel.function, lines=lines)) if padding else kernel


def _branches(flow: Flow) -> Iterator[tuple[int, Hashable]]:
    """Each block's last statement, and how the block ends."""
    numbers = {start: number for number, start in enumerate(flow.blocks)}
    for block in flow.blocks.values():
        last = flow.statements[block[-1]]
        target = numbers[flow.targets[block[-1]]] if block[-1] in flow.targets else None
        yield block[-1], (last.opcode if last.unit is Unit.BRANCH else None, target)


def _allowed_registers(kernel: AssemblyKernel) -> Mapping[str, int]:
    """Per file. Whatever its descriptor says, a kernel has the registers up to the last that it names."""
    sizes = dict(kernel.function.resources.allocation or dict.fromkeys(FILE_SIZES, 0))
    for register in {register for one in kernel.statements for register in (*one.uses, *one.writes)}:
        if is_numbered(register):
            sizes[register[0]] = max(sizes[register[0]], int(register[1:]) + 1)
    return sizes


def _register_fault(statement: Statement, before: Statement, allowed: Mapping[str, int]) -> str | None:
    for operand, old in zip(statement.operands, before.operands, strict=True):
        if operand.registers == old.registers:
            continue
        run, file = operand.registers, operand.registers[0][0]
        if int(run[-1][1:]) >= allowed[file]:
            return f"names {register_text(run)}, and the kernel has only {allowed[file]} of these registers"
        if int(run[0][1:]) % (multiple := min(len(run), 4 if file == "s" else 2)):
            return f"names {register_text(run)}, which must start at a multiple of {multiple}"
    if _early_overlaps(statement) - _early_overlaps(before):
        return "writes its result over a source that it is still reading"
    return None


def _early_overlaps(statement: Statement) -> set[int]:
    """The operands that a long result overlaps, other than an accumulator that it replaces."""
    result = statement.operands[0].registers if statement.operands and statement.operands[0].is_written else ()
    return {
        number
        for number, (role, registers, *_) in enumerate(statement.operands[1:])
        if len(result) > _WRITTEN_AT_ONCE and set(result) & set(registers) and (role, registers) != ("c", result)
    }


def _why_ordered(earlier: Statement, later: Statement) -> str:
    if earlier.fixed or later.fixed:
        return f"nothing may cross {(earlier if earlier.fixed else later).opcode}"
    if Role.FENCE in (role_of(earlier), role_of(later)):
        return "each access stays between the same two barriers"
    return "the two may touch the same memory"
