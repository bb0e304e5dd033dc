"""What is wrong with a kernel's waits and wait states, and what cannot be judged, in the user's terms."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from synth.checker.program import MAIN
from synth.checker.verdict import Violation
from synth.families.assembly.flow import Flow
from synth.families.assembly.in_flight import COUNTER_NAMES, MOST_LEFT, EarlyUse, accesses_of, returns_in_order
from synth.families.assembly.instructions import instruction
from synth.families.assembly.kernel import AssemblyKernel
from synth.families.assembly.resources import GRANULE
from synth.families.assembly.spacing import Shortfall, shortfalls, unrepeatable
from synth.families.assembly.statement import FILE_SIZES, MOST_LOADS_LEFT, register_text
from synth.loop.instruction import Kind, Unit
from synth.loop.machine import builtin_machine
from synth.loop.wait_states import instruction_set

_MOST_LINES = 5
_NUMBER = re.compile(r"(lit\()?-?[0-9]\w*\)?")
_REPLAY = "follows an access that a page fault could not replay together with it"


@lru_cache(maxsize=4)
def _findings(flow: Flow) -> tuple[list[EarlyUse], list[Shortfall]]:
    """`solve` judges each text several times."""
    arch = flow.function.arch
    instructions = [instruction(statement, builtin_machine(arch)) for statement in flow.statements]
    short = shortfalls(flow, instructions, instruction_set(arch), with_precautions=False)
    return list(accesses_of(flow).early_uses()), list(short)


class Rules:
    def __init__(self, kernel: AssemblyKernel) -> None:
        self._kernel, self._statements = kernel, kernel.statements
        self._accesses = accesses_of(kernel.flow)
        self._early, self._short = _findings(kernel.flow)

    def violations(self) -> tuple[Violation, ...]:
        """In the order of the file. A macro's fault is told once, however often the macro is used."""
        found = [*self._early_uses(), *self._shortfalls(), *self._unawaited_fills(), *self._replays()]
        once: dict[tuple[str, str | None, int, int], Violation] = {}
        for index, violation in sorted(found, key=lambda each: each[0]):
            place = self._statements[index].place
            in_macro = place.line != place.outer_line
            once.setdefault((violation.kind, violation.counter, place.line, -1 if in_macro else len(once)), violation)
        return tuple(once.values())

    def faults(self) -> Counter[tuple[str, str, str]]:
        """Every place that breaks a rule, in terms that outlast a move of its lines."""
        statements = self._statements
        pairs = [(use.access.statement, use.statement, "wait") for use in self._early]
        pairs += [(each.earlier, each.later, f"{each.rule.cause}, {each.states}") for each in self._short]
        pairs += [(index, index, found.kind) for index, found in (*self._unawaited_fills(), *self._replays())]
        return Counter((statements[earlier].text, statements[later].text, rule) for earlier, later, rule in pairs)

    def warnings(self) -> Iterator[str]:
        statements, flow = self._statements, self._kernel.flow
        if strange := [index for index, statement in enumerate(statements) if not statement.known]:
            opcodes = ", ".join(list(dict.fromkeys(statements[index].opcode[:40] for index in strange))[:5])
            yield (
                f"{self._at(strange)}: the effects of {opcodes} are not known here, "
                "so no rule was checked for them, and nothing is moved across them"
            )
        if lost := [
            index for index, one in enumerate(statements) if one.opcode == "s_setpc_b64" and flow.escapes(index)
        ]:
            yield f"{self._at(lost)}: where s_setpc_b64 leads is not known, so no rule was checked across it"
        if fixed := list(self._distances_as_numbers()):
            yield (
                f"{self._at(fixed)}: the distance from s_getpc_b64 is a number, as in a disassembly, "
                "and goes wrong if this text is changed and assembled: reschedule the kernel's source"
            )
        if beyond := list(self._beyond_the_allocation()):
            yield f"{self._at(beyond)}: a vector register lies beyond those that the kernel's descriptor allocates"
        if barriers := list(self._barriers_before_writes_land()):
            yield (
                f"{self._at(barriers)}: a write to LDS may still be in flight at s_barrier. "
                "That is a race if another wave reads it before the next barrier"
            )

    def limits(self) -> Iterator[str]:
        """What cannot be judged without addresses."""
        if any(one.kind is Kind.LW or "into-lds" in one.traits for one in self._statements):
            yield (
                "not judged, since it needs addresses: whether the waits and barriers around LDS keep each read behind "
                "the write or load of its data, and ahead of the next. `--against` holds them to an original's"
            )
        if self._kernel.listing.replays is None and (risky := list(unrepeatable(self._statements))):
            yield f"{self._at(risky)}: an access {_REPLAY}, which matters only with XNACK on"

    def _early_uses(self) -> Iterator[tuple[int, Violation]]:
        """One for each wait that is too loose, or stretch that lacks one."""
        by_cause: dict[tuple[Unit, int], list[EarlyUse]] = defaultdict(list)
        for use in self._early:
            by_cause[use.access.counter, self._cause(use)].append(use)
        for uses in by_cause.values():
            yield uses[0].statement, self._early_use(uses)

    def _cause(self, use: EarlyUse) -> int:
        """The wait that lets the access pass, or else the start of the stretch without one."""
        if use.age.wait >= 0:
            return use.age.wait
        stretch = reversed(range(use.statement))
        return next((index + 1 for index in stretch if self._statements[index].unit in (Unit.WAIT, Unit.BRANCH)), 0)

    def _early_use(self, uses: Sequence[EarlyUse]) -> Violation:
        index, access, age = uses[0]
        user, source, counter = (
            self._statements[index],
            self._statements[access.statement],
            COUNTER_NAMES[access.counter],
        )
        verb, touched = "reads", user.uses
        if set(touched).isdisjoint(source.writes):
            verb, touched = "overwrites", user.writes
        registers = register_text(tuple(register for register in source.writes if register in touched))
        more = f" ({len(uses) - 1} more uses follow)" if len(uses) > 2 else " (1 more use follows)" * (len(uses) - 1)
        text = f"{user.opcode} {verb} {registers} while the {source.opcode} of {source.place} may be in flight{more}"
        if not returns_in_order(source):
            text += ", and it returns out of order"
        if age.wait < 0:
            left = min(age.younger, MOST_LEFT[access.counter] - 1)
            remedy = f"put `s_waitcnt {counter}({left})` before it" + ", and so on" * (len(uses) > 1)
            return self._violation("missing-wait", f"{text}: {remedy}", index, access.statement, counter=counter)
        safe, wait = min(use.age.younger_at_wait for use in uses), str(self._statements[age.wait].place)
        text += f": lower the wait of {wait} to {counter}({safe}), or add one"
        involved = index, access.statement, age.wait
        return self._violation("missing-wait", text, *involved, wait=wait, counter=counter, safe_count=safe)

    def _shortfalls(self) -> Iterator[tuple[int, Violation]]:
        """One for each cause in the main loops, and one for each outside them."""
        by_cause: dict[tuple[str, bool], list[Shortfall]] = defaultdict(list)
        for each in self._short:
            by_cause[each.rule.cause, self._copy_of(each.later) is None].append(each)
        for (later, earlier, rule, _, states), *others in by_cause.values():
            first, second = self._statements[earlier], self._statements[later]
            text = (
                f"{rule.cause}: {second.opcode} needs {rule.states} wait state{'s' * (rule.states > 1)} after the "
                f"{first.opcode} of {first.place}, and has {states}: put {_nops(rule.states - states)} before it"
            )
            alike = {self._statements[other.later].place.line: other.later for other in others}
            alike.pop(second.place.line, None)
            if alike:
                more = f" and {len(alike) - _MOST_LINES} more" * (len(alike) > _MOST_LINES)
                text += f". Likewise at line {', '.join(map(str, list(alike)[:_MOST_LINES]))}{more}"
            yield later, self._violation("wait-states", text, later, earlier, *alike.values())

    def _unawaited_fills(self) -> Iterator[tuple[int, Violation]]:
        for loop in self._kernel.loops:
            inside = {index: self._statements[index] for index in sorted(loop.members)}
            fill = next((index for index, one in inside.items() if "into-lds" in one.traits), None)
            awaits = any(one.loads_left not in (None, MOST_LOADS_LEFT) for one in inside.values())
            if fill is not None and not awaits and any(one.kind is Kind.LR for one in inside.values()):
                text = "the loop loads into LDS and reads LDS, but never awaits a load: add a wait on vmcnt"
                yield fill, self._violation("missing-wait", text, fill, counter=COUNTER_NAMES[Unit.LOAD])

    def _replays(self) -> Iterator[tuple[int, Violation]]:
        for index in unrepeatable(self._statements) if self._kernel.listing.replays else ():
            text = f"{self._statements[index].opcode} {_REPLAY}: put {_nops(1)} before it"
            yield index, self._violation("wait-states", text, index, index - 1)

    def _distances_as_numbers(self) -> Iterator[int]:
        for index, (statement, following) in enumerate(pairwise(self._statements)):
            constants = (following.text[one.start : one.end] for one in following.operands if not one.registers)
            if statement.opcode == "s_getpc_b64" and _NUMBER.fullmatch(next(constants, "")):
                yield index

    def _beyond_the_allocation(self) -> Iterator[int]:
        resources = self._kernel.function.resources
        if resources.registers is None or resources.accumulator_offset is None:
            return
        total = -(-resources.registers // GRANULE) * GRANULE
        sizes = {"v": min(total, resources.accumulator_offset), "a": max(total - resources.accumulator_offset, 0)}
        beyond = {f"{file}{number}" for file, size in sizes.items() for number in range(size, FILE_SIZES[file])}
        yield from (index for index, one in enumerate(self._statements) if not beyond.isdisjoint(one.uses + one.writes))

    def _barriers_before_writes_land(self) -> Iterator[int]:
        for index, statement in enumerate(self._statements):
            if statement.unit is Unit.BARRIER:
                in_flight = self._accesses.before(index)
                if any(self._statements[access.statement].kind is Kind.LW for access in in_flight):
                    yield index

    def _violation(
        self,
        kind: str,
        text: str,
        *involved: int,
        wait: str | None = None,
        counter: str | None = None,
        safe_count: int | None = None,
    ) -> Violation:
        places = tuple(str(self._statements[index].place) for index in involved)
        copy = self._copy_of(involved[0])
        body = None if copy is None else MAIN
        message = f"{self._at(involved[:1])}: {text}."
        return Violation(kind, message, places, copy, body, wait=wait, counter=counter, safe_count=safe_count)

    def _copy_of(self, index: int) -> int | None:
        return next((number for number, loop in enumerate(self._kernel.loops) if index in loop.members), None)

    def _at(self, indices: Sequence[int]) -> str:
        more = f" and {len(indices) - 1} more" * (len(indices) > 1)
        return f"{self._kernel.listing.name}, {self._statements[indices[0]].place}{more}"


def _nops(states: int) -> str:
    return " and ".join(f"`s_nop {min(left, 16) - 1}`" for left in range(states, 0, -16))
