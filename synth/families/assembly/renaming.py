"""Moves temporaries to other registers, so that reusing a register no longer chains together what could overlap.

A temporary only ever moves to registers that are free in the original order, so that order stays a schedule.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import inf

from synth.families.assembly.body import Body
from synth.families.assembly.in_flight import returns_in_order
from synth.families.assembly.statement import Statement
from synth.families.assembly.symbolic import is_numbered
from synth.loop.instruction import EXEC, Instruction, Unit, Value

# The gaps between MFMAs that should pass from a value's last use to the next write of its register.
_SLACK = 6
_ROUNDS = 3


@dataclass(eq=False)
class _Life:
    """One value of one register. `writer` is -1 for what the iteration begins with."""

    register: str
    writer: int
    users: list[int] = field(default_factory=list)
    is_pinned: bool = False

    @property
    def last(self) -> int:
        return self.users[-1] if self.users else self.writer


@dataclass(eq=False)
class _Temporary:
    """Values that some operands name together, so that they can only move together."""

    lives: list[_Life]
    # As (atom, number of the operand).
    operands: list[tuple[int, int]]
    shift: int = 0


class Renaming:
    def __init__(self, body: Body) -> None:
        import networkx as nx

        self._body = body
        self._lives: dict[str, list[_Life]] = defaultdict(list)
        named: nx.Graph[_Life | tuple[int, int]] = nx.Graph(self._operands_and_lives())
        self._temporaries: list[_Temporary] = []
        for group in nx.connected_components(named):
            lives = sorted((one for one in group if isinstance(one, _Life)), key=lambda one: (one.writer, one.register))
            if self._may_move(temporary := _Temporary(lives, sorted(one for one in group if isinstance(one, tuple)))):
                self._temporaries.append(temporary)
        self._temporaries.sort(key=lambda temporary: temporary.operands)

    def _operands_and_lives(self) -> list[tuple[tuple[int, int], _Life]]:
        body, pairs = self._body, []
        for atom, statement in enumerate(body.statements):
            operands = [
                (number, operand)
                for number, operand in enumerate(statement.operands)
                if operand.registers and is_numbered(operand.registers[0])
            ]
            for number, operand in operands:
                if operand.is_read:
                    pairs += [((atom, number), self._used(register, atom)) for register in operand.registers]
            for number, operand in operands:
                for register in operand.registers if operand.is_written else ():
                    self._lives[register].append(life := _Life(register, atom))
                    pairs.append(((atom, number), life))
            for register in filter(is_numbered, body.live_after.get(atom, ())):
                self._used(register, atom).is_pinned = True
        return pairs

    def _used(self, register: str, atom: int) -> _Life:
        if not self._lives[register]:
            self._lives[register].append(_Life(register, -1, is_pinned=True))
        life = self._lives[register][-1]
        life.users.append(atom)
        return life

    def _may_move(self, temporary: _Temporary) -> bool:
        """Accumulators stay, since wait states depend on how they overlap. Under a mask, vector registers do."""
        body = self._body
        if any(life.is_pinned for life in temporary.lives):
            return False
        if temporary.lives[0].register[0] != "s" and self._is_masked:
            return False
        for atom, number in temporary.operands:
            statement = body.statements[atom]
            operand = statement.operands[number]
            if statement.fixed or (statement.unit is Unit.MFMA and (operand.is_written or operand.role == "c")):
                return False
            # An access whose result nothing awaits may land at any time.
            is_awaited = any(life.users for life in temporary.lives if life.writer == atom)
            is_access = statement.unit in (Unit.READ, Unit.LOAD)
            if operand.is_written and (not returns_in_order(statement) or (is_access and not is_awaited)):
                return False
        return True

    @property
    def _is_masked(self) -> bool:
        body = self._body
        return not body.liveness.masked.isdisjoint(body.numbers) or any(EXEC in one.writes for one in body.statements)

    def without_reuse(self, atoms: Sequence[Instruction]) -> list[Instruction]:
        """The atoms as if each temporary had registers of its own."""
        used: dict[tuple[int, str], str] = {}
        written: dict[tuple[int, str], str] = {}
        for number, temporary in enumerate(self._temporaries):
            for life in temporary.lives:
                written[life.writer, life.register] = name = f"{life.register}.{number}"
                used |= {(user, life.register): name for user in life.users}
        return [
            replace(
                one,
                uses=tuple(Value(used.get((atom, register), register)) for register, *_ in one.uses),
                writes=tuple(Value(written.get((atom, register), register)) for register, *_ in one.writes),
            )
            for atom, one in enumerate(atoms)
        ]

    def statements_for(self, due: Sequence[float]) -> list[Statement]:
        """The body's statements, in the registers that suit atoms which issue at these times."""
        files = _Files(self._body, self._lives, due)
        for _ in range(_ROUNDS):
            for temporary in self._temporaries:
                files.move(temporary)
        runs: dict[int, dict[int, tuple[str, ...]]] = defaultdict(dict)
        for temporary in self._temporaries:
            for atom, number in temporary.operands if temporary.shift else ():
                run = self._body.statements[atom].operands[number].registers
                runs[atom][number] = tuple(_shifted(register, temporary.shift) for register in run)
        arch = self._body.kernel.arch
        return [
            one.renamed(runs[atom], arch) if atom in runs else one for atom, one in enumerate(self._body.statements)
        ]


class _Files:
    """The values that each register holds in turn."""

    def __init__(self, body: Body, lives: dict[str, list[_Life]], due: Sequence[float]) -> None:
        self._body, self._held = body, defaultdict(list, {register: list(held) for register, held in lives.items()})
        every_life = [life for held in lives.values() for life in held]
        self._begins = {life: due[life.writer] if life.writer >= 0 else -inf for life in every_life}
        self._ends = {life: max(due[atom] for atom in life.users or [life.writer]) for life in every_life}
        statements = body.kernel.statements
        met = (statements[number] for number in (*body.loop.members, *(access.statement for access in body.at_head)))
        # What returns out of order may land long after its last use in the text.
        self._barred = {register for one in met if not returns_in_order(one) for register in one.writes}

    def move(self, temporary: _Temporary) -> None:
        """To where it holds the others up least, and is least held up by them."""
        for life in temporary.lives:
            self._held[_shifted(life.register, temporary.shift)].remove(life)
        least = self._crowding(temporary, temporary.shift)
        for shift in self._shifts(temporary):
            if least and (crowding := self._crowding(temporary, shift)) < least:
                least, temporary.shift = crowding, shift
        for life in temporary.lives:
            insort(self._held[_shifted(life.register, temporary.shift)], life, key=lambda one: one.writer)

    def _shifts(self, temporary: _Temporary) -> Iterator[int]:
        """Those that keep its runs aligned, and within the kernel's registers."""
        file, numbers = temporary.lives[0].register[0], [int(life.register[1:]) for life in temporary.lives]
        longest = max(len(self._body.statements[atom].operands[at].registers) for atom, at in temporary.operands)
        step = 1 if longest == 1 else 4 if file == "s" and longest > 2 else 2
        return (shift for shift in range(-min(numbers), self._body.allocation[file] - max(numbers)) if not shift % step)

    def _crowding(self, temporary: _Temporary, shift: int) -> float:
        """By how many gaps it comes too close to the values before and after it. Infinite if a register is taken."""
        before = after = 0.0
        for life in temporary.lives:
            register = _shifted(life.register, shift)
            held = self._held[register]
            index = bisect_left(held, life.writer, key=lambda one: one.writer)
            if shift and register in self._barred:
                return inf
            if index:
                if self._clashes(held[index - 1], life):
                    return inf
                before = max(before, self._ends[held[index - 1]] + _SLACK - self._begins[life])
            if index < len(held):
                if self._clashes(life, held[index]):
                    return inf
                after = max(after, self._ends[life] + _SLACK - self._begins[held[index]])
        return before + after

    def _clashes(self, earlier: _Life, later: _Life) -> bool:
        """An instruction with a result of one register may write what it reads. Others only where the original does."""
        if earlier.last != later.writer or earlier.writer == later.writer:
            return earlier.last >= later.writer
        statement = self._body.statements[later.writer]
        is_simple = statement.unit in (Unit.SCALAR, Unit.VECTOR) and sum(map(is_numbered, statement.writes)) == 1
        return not is_simple and earlier.register != later.register


def _shifted(register: str, shift: int) -> str:
    return f"{register[0]}{int(register[1:]) + shift}" if shift else register
