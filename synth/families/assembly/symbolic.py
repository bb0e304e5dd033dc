"""Symbolic execution of two kernels side by side, which pairs the instructions that get the same inputs."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from synth.families.assembly.flow import Flow
from synth.families.assembly.in_flight import counters
from synth.families.assembly.lines import SYMBOL
from synth.families.assembly.liveness import masked_statements
from synth.families.assembly.statement import FILE_SIZES, Statement
from synth.loop.instruction import EXEC, Kind, Unit

_WORD = re.compile(r"[^\s,]+")
_INTEGER = re.compile(r"(?<![\w.])-?(?:0x[0-9a-fA-F]+|[1-9][0-9]*|0)(?![\w.])")


class Writers(NamedTuple):
    """The statement that last wrote a register in each kernel. None is whatever did before the block."""

    new: int | None
    original: int | None


# The registers in which the two kernels may hold different values.
Parted = Mapping[str, Writers]


class Mismatch(Exception):
    """An instruction that only one kernel has, or that reads another value from `register` than its counterpart."""

    def __init__(
        self, new: int | None, original: int | None, register: str = "", writers: Writers | None = None
    ) -> None:
        self.new, self.original, self.register, self.writers = new, original, register, writers


class _Step(NamedTuple):
    statement: int
    operation: Hashable
    # Beside each of the statement's `uses`: the value, and the statement of this block that wrote it.
    inputs: tuple[Hashable, ...]
    writers: tuple[int | None, ...]


class _Run(NamedTuple):
    # By the term of each step, and how many with that term came before it.
    steps: dict[tuple[int, int], _Step]
    values: dict[str, Hashable]
    writers: dict[str, int]


def is_filler(statement: Statement) -> bool:
    """It only delays the others."""
    return statement.unit is Unit.WAIT or statement.kind is Kind.NOP


def is_numbered(register: str) -> bool:
    return register[0] in FILE_SIZES and register[1:].isdecimal()


def words_of(text: str) -> list[str]:
    """With every integer in decimal."""
    return _WORD.findall(_INTEGER.sub(lambda number: str(int(number[0], 0)), text))


def operation(statement: Statement) -> Hashable:
    """What a statement does, whichever numbered registers it does it to and however its constants are spelled."""
    if statement.unit is Unit.WAIT:
        return statement.reads_left, statement.loads_left
    text = statement.text
    for operand in reversed(statement.operands):
        if operand.registers and is_numbered(operand.registers[0]):
            # Memory and matrix instructions take either vector file.
            file = operand.registers[0][0].replace("a", "a" if statement.unit is Unit.VECTOR else "v")
            text = f"{text[: operand.start]}{file}*{len(operand.registers)}{text[operand.end :]}"
    words = words_of(text)[1:]
    if statement.unit is Unit.BRANCH:
        words = []
    elif statement.opcode == "s_add_i32" and not statement.operands[1].registers and re.match(SYMBOL, words[1]):
        # The label of a long branch, whose target is compared as any branch's is.
        del words[1]
    return statement.opcode, *(word for word in words if word != "offset:0")


def paired(new: Flow, original: Flow, loops: Sequence[frozenset[int]]) -> dict[int, int]:
    """Per statement of the original, fillers aside, the new one that does the same to the same values.

    The two have the same blocks and branches, and the same statements outside the `loops`. Raises Mismatch.
    """
    return _Pairing(new, original, loops).run()


class _Pairing:
    def __init__(self, new: Flow, original: Flow, loops: Sequence[frozenset[int]]) -> None:
        self._new, self._original = new, original
        self._blocks = dict(zip(original.blocks, new.blocks.values(), strict=True))
        self._changed = frozenset().union(*loops)
        self._masked = self._masked_in(original, loops)
        members = [
            frozenset(index for start in loop.intersection(self._blocks) for index in self._blocks[start])
            for loop in loops
        ]
        self._masked_new = self._masked_in(new, members)
        self._terms: dict[Hashable, int] = {}
        self._pairs: dict[int, int] = {}

    @staticmethod
    def _masked_in(flow: Flow, loops: Sequence[frozenset[int]]) -> frozenset[int]:
        """Lanes that are off throughout a loop take no part in it."""
        steady = (loop for loop in loops if all(EXEC not in flow.statements[index].writes for index in loop))
        return masked_statements(flow).difference(*steady)

    def run(self) -> dict[int, int]:
        nothing: Parted = {}
        self._original.forward(nothing, self._through, lambda one, other: {**other, **one})
        return self._pairs

    def _through(self, block: range, parted: Parted) -> Parted:
        new_block = self._blocks[block.start]
        is_kept = block.start not in self._changed
        if is_kept and not parted:
            self._pairs.update(zip(block, new_block, strict=True))
            return parted
        # A parted register starts with a value that only one of the two has.
        new = self._execute(self._new, new_block, self._masked_new, {name: ("new", name) for name in parted}, is_kept)
        original = self._execute(self._original, block, self._masked, {}, is_kept)
        if new.steps.keys() != original.steps.keys():
            raise self._mismatch(new, original, parted)
        self._pairs.update((step.statement, new.steps[key].statement) for key, step in original.steps.items())
        after = {
            name: _blamed(name, Writers(new.writers.get(name), original.writers.get(name)), parted)
            for name in sorted({*new.values, *original.values})
            if new.values.get(name, name) != original.values.get(name, name)
        }
        if after and self._original.escapes(block[-1]):
            raise Mismatch(new_block[-1], block[-1], *next(iter(after.items())))
        return after

    def _execute(
        self, flow: Flow, block: range, masked: frozenset[int], values: dict[str, Hashable], is_kept: bool
    ) -> _Run:
        run, seen = _Run({}, values, {}), Counter[int]()
        for index in block:
            statement = flow.statements[index]
            if is_filler(statement):
                continue
            inputs = tuple(values.get(name, name) for name in statement.uses)
            everything = None if statement.known else frozenset(values.items())
            what = index - block.start if is_kept else operation(statement)
            term = self._term(what, inputs, everything)
            writers = tuple(map(run.writers.get, statement.uses))
            run.steps[term, seen[term]] = _Step(index, what, inputs, writers)
            # Two reads of one address need not bring the same.
            occasion = seen[term] if counters(statement) or statement.fixed else 0
            seen[term] += 1
            for position, name in enumerate(statement.writes):
                keeps_lanes = index in masked and is_numbered(name) and name[0] != "s"
                values[name] = self._term(term, occasion, position, values.get(name, name) if keeps_lanes else None)
                run.writers[name] = index
        return run

    def _term(self, *parts: Hashable) -> int:
        return self._terms.setdefault(parts, len(self._terms))

    def _mismatch(self, new: _Run, original: _Run, parted: Parted) -> Mismatch:
        """The first cause. All that depends on it differs as well."""
        extra = [step for key, step in new.steps.items() if key not in original.steps]
        missing = [step for key, step in original.steps.items() if key not in new.steps]
        alike: dict[Hashable, list[_Step]] = defaultdict(list)
        for step in missing:
            alike[step.operation].append(step)
        surplus = Counter(step.operation for step in extra)
        surplus.subtract(step.operation for step in missing)
        added = next((step.statement for step in extra if surplus[step.operation] > 0), None)
        dropped = next((step.statement for step in missing if surplus[step.operation] < 0), None)
        if added is not None or dropped is not None:
            return Mismatch(added, dropped)
        step, statement = extra[0], self._new.statements[extra[0].statement]

        def likeness(other: _Step) -> tuple[bool, int]:
            same_text = self._original.statements[other.statement].text == statement.text
            return same_text, sum(one == two for one, two in zip(step.inputs, other.inputs, strict=True))

        twin = max(alike[step.operation], key=likeness)
        for name, one, two, *writers in zip(
            statement.uses, step.inputs, twin.inputs, step.writers, twin.writers, strict=True
        ):
            if one != two:
                return Mismatch(step.statement, twin.statement, name, _blamed(name, Writers(*writers), parted))
        # An instruction of unknown effects may read any register.
        return Mismatch(step.statement, twin.statement, *next(iter(parted.items())))


def _blamed(register: str, in_block: Writers, parted: Parted) -> Writers:
    return parted.get(register, in_block) if in_block == Writers(None, None) else in_block
