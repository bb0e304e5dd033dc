"""Moves temporaries to other registers, so that reusing a register no longer chains together what could overlap."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf

from synth.families.assembly.body import Body
from synth.families.assembly.in_flight import returns_in_order
from synth.families.assembly.statement import Statement
from synth.families.assembly.symbolic import is_numbered
from synth.loop.instruction import EXEC, MEMORY_UNITS, Instruction, Unit, Value

# The gaps between MFMAs that should pass from a value's last use to the next write of its register.
_SLACK = 6
_ROUNDS = 2


@dataclass(eq=False)
class _Life:
    """One value of one register. `writer` is -1 for what the iteration begins with."""

    register: str
    writer: int
    users: list[int] = field(default_factory=list)
    is_pinned: bool = False


@dataclass(eq=False)
class _Temporary:
    """Values that some operands name together, so that they can only move together."""

    lives: list[_Life]
    # As (atom, number of the operand).
    operands: list[tuple[int, int]]


class Renaming:
    """A temporary is a value that is live at no branch."""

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
        if any(life.is_pinned or life.register in self._barred for life in temporary.lives):
            return False
        if temporary.lives[0].register[0] != "s" and self._is_masked:
            return False
        for atom, number in temporary.operands:
            statement = self._body.statements[atom]
            operand = statement.operands[number]
            if statement.fixed or (statement.unit is Unit.MFMA and (operand.is_written or operand.role == "c")):
                return False
            # An access whose result nothing awaits may land at any time.
            is_awaited = any(life.users for life in temporary.lives if life.writer == atom)
            if operand.is_written and statement.unit in MEMORY_UNITS and not is_awaited:
                return False
        return True

    @cached_property
    def _is_masked(self) -> bool:
        body = self._body
        return not body.liveness.masked.isdisjoint(body.numbers) or any(EXEC in one.writes for one in body.statements)

    @cached_property
    def _barred(self) -> set[str]:
        """Registers in which an access may land that no count of the loop awaits."""
        body = self._body
        met = (body.kernel.statements[n] for n in (*body.loop.members, *(access.statement for access in body.at_head)))
        unsure = (one for one in met if not returns_in_order(one) or (body.keeps_waits and one.unit in MEMORY_UNITS))
        return {register for one in unsure for register in one.writes}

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

    def statements_for(self, order: Sequence[int], due: Sequence[float]) -> list[Statement] | None:
        """The body's statements in registers that allow this order of them, and suit these times of issue.

        None if the registers do not suffice, which they always do for the original's order.
        """
        body, files = self._body, _Files(self._body, self._lives, order, due, self._barred)
        shifts = dict.fromkeys(self._temporaries, 0)
        unplaced = set() if list(order) == sorted(order) else set(self._temporaries)
        files.hold({life for held in self._lives.values() for life in held}.difference(*(t.lives for t in unplaced)), 0)
        in_turn = sorted(self._temporaries, key=lambda one: (-len(one.lives), min(map(files.first, one.lives))))
        for temporary in in_turn * _ROUNDS:
            if temporary not in unplaced:
                files.release(temporary.lives, shifts[temporary])
            if (shift := files.roomiest(temporary, shifts[temporary])) is None:
                return None
            files.hold(temporary.lives, shift)
            shifts[temporary] = shift
            unplaced.discard(temporary)
        runs: dict[int, dict[int, tuple[str, ...]]] = defaultdict(dict)
        for temporary, shift in shifts.items():
            for atom, number in temporary.operands if shift else ():
                run = body.statements[atom].operands[number].registers
                runs[atom][number] = tuple(_shifted(register, shift) for register in run)
        arch = body.kernel.arch
        return [one.renamed(runs[atom], arch) if atom in runs else one for atom, one in enumerate(body.statements)]


class _Files:
    """The values that each register holds in turn, in one order of the atoms."""

    def __init__(
        self,
        body: Body,
        lives: Mapping[str, list[_Life]],
        order: Sequence[int],
        due: Sequence[float],
        barred: set[str],
    ) -> None:
        self._body, self._barred = body, barred
        self._held: dict[str, list[_Life]] = defaultdict(list)
        self._turn = {-1: -1} | {atom: turn for turn, atom in enumerate(order)}
        atoms = {life: life.users or [life.writer] for held in lives.values() for life in held}
        self._last = {life: max(map(self._turn.__getitem__, own)) for life, own in atoms.items()}
        self._begins = {life: due[life.writer] if life.writer >= 0 else -inf for life in atoms}
        self._ends = {life: max(due[atom] for atom in own) for life, own in atoms.items()}

    def first(self, life: _Life) -> int:
        return self._turn[life.writer]

    def hold(self, lives: Iterable[_Life], shift: int) -> None:
        for life in lives:
            insort(self._held[_shifted(life.register, shift)], life, key=self.first)

    def release(self, lives: Iterable[_Life], shift: int) -> None:
        for life in lives:
            self._held[_shifted(life.register, shift)].remove(life)

    def roomiest(self, temporary: _Temporary, usual: int) -> int | None:
        """The shift at which it holds the others up least, and is least held up by them."""
        least, best = inf, None
        for shift in (usual, *self._shifts(temporary)):
            if (crowding := self._crowding(temporary, shift)) < least:
                least, best = crowding, shift
            if not least:
                break
        return best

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
            if (register := _shifted(life.register, shift)) in self._barred:
                return inf
            held = self._held[register]
            index = bisect_left(held, self.first(life), key=self.first)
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
        if self._last[earlier] != self.first(later) or earlier.writer == later.writer:
            return self._last[earlier] >= self.first(later)
        statement = self._body.statements[later.writer]
        is_simple = statement.unit in (Unit.SCALAR, Unit.VECTOR) and sum(map(is_numbered, statement.writes)) == 1
        return not is_simple and earlier.register != later.register


def _shifted(register: str, shift: int) -> str:
    return f"{register[0]}{int(register[1:]) + shift}" if shift else register
