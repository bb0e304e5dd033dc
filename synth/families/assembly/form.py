"""The form of assembly: any order, with the MFMAs and the walls closing the stations."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from synth.errors import InputError
from synth.families.assembly.body import Body, count_of
from synth.families.assembly.instructions import instruction
from synth.families.assembly.kernel import AssemblySchedule
from synth.families.assembly.loop import atoms_of, build_loop
from synth.families.assembly.lowering import blocks_of
from synth.families.assembly.renaming import Renaming
from synth.families.assembly.rewriting import rewritten
from synth.families.assembly.statement import Statement
from synth.loop.deadlines import Deadlines
from synth.loop.form import Form
from synth.loop.graph import Guard, Loop
from synth.loop.instruction import MEMORY_UNITS, SCALAR_UNITS, Instruction, Unit
from synth.loop.limits import Limits
from synth.loop.lowering import lowered
from synth.loop.machine import Machine
from synth.loop.plan import Plan

# Renaming plans for latencies this many times the machine's, which leaves room for its corners.
_CAUTION = 1.5


class AssemblyForm(Form[AssemblySchedule]):
    """A gap has as many stations as the original's order needs in it, so that order is always one of the plans."""

    def __init__(
        self, body: Body, statements: Sequence[Statement], loop: Loop, machine: Machine, *, scalars_first: bool
    ) -> None:
        """`statements` are the body's, perhaps renamed. Only a scalar instruction fits the slot right after an MFMA."""
        self.body, self.statements = body, statements
        fixed = {*body.walls, *loop.on_unit(Unit.MFMA)}
        order = sorted(
            set(range(len(loop.atoms))) - fixed,
            key=lambda atom: (scalars_first and statements[atom].unit not in SCALAR_UNITS, atom),
        )
        closers, self.original = _stations(body, loop, order)
        super().__init__(loop, machine, closers, order)
        self.slot_starts = [0, *(self.original.stations[mfma] + 1 for mfma in loop.on_unit(Unit.MFMA))]
        self.drawback = int(statements != body.statements)
        self.apply_pins()

    def takes_nops(self, atom: int) -> bool:
        return True

    def schedules(self, plan: Plan) -> Iterator[AssemblySchedule]:
        if (safe := lowered(self, plan)) is not None:
            # Some texts, such as one that repeats lines with .rept, do not survive a change of their lines.
            with suppress(InputError):
                yield rewritten(self.body.kernel, blocks_of(self.body, self.statements, safe))


def _stations(body: Body, loop: Loop, order: Sequence[int]) -> tuple[list[int | None], Plan]:
    """The closer of each station, and the original as a plan."""
    ranks = {atom: rank for rank, atom in enumerate(order)}
    closers: list[int | None] = []
    stations: list[int] = []
    waits: dict[Unit, set[int]] = {unit: set() for unit in MEMORY_UNITS}
    for number in body.loop.body:
        statement, atom = body.kernel.statements[number], body.atom_of.get(number)
        if atom is None:
            if statement.unit is Unit.WAIT and stations[-1:] == [len(closers)]:
                closers.append(None)
            for unit in MEMORY_UNITS:
                if count_of(statement, unit) is not None:
                    waits[unit].add(len(closers))
            continue
        if any(
            edge.guard is not Guard.ORDER or ranks[edge.source] > ranks.get(atom, len(ranks))
            for edge in loop.edges_to(atom)
            if not edge.distance and stations[edge.source] == len(closers)
        ):
            closers.append(None)
        stations.append(len(closers))
        if atom not in ranks:
            closers.append(atom)
    return closers, Plan(tuple(stations), *(frozenset(waits[unit]) for unit in MEMORY_UNITS))


def as_written(body: Body, loop: Loop, machine: Machine) -> AssemblyForm:
    """The form that has the original's registers, and its order inside each station."""
    return AssemblyForm(body, body.statements, loop, machine, scalars_first=False)


def renamed_form(body: Body, machine: Machine, limits: Limits) -> AssemblyForm:
    """The registers suit the times at which the atoms would be due if no temporary shared one."""
    atoms, renaming = atoms_of(body, machine), Renaming(body)
    free = build_loop(body, renaming.without_reuse(atoms), machine, {})
    ideal = AssemblyForm(body, body.statements, free, machine, scalars_first=True)
    latencies = {unit: round(machine.pipe(unit).latency * _CAUTION) for unit in MEMORY_UNITS}
    due = Deadlines(ideal, machine, float(ideal.least_period(machine)), latencies).within(ideal.room or ideal.windows)
    statements = renaming.statements_for(due)
    atoms = [
        one if new is old else _in_registers_of(one, instruction(new, machine))
        for one, new, old in zip(atoms, statements, body.statements, strict=True)
    ]
    return AssemblyForm(body, statements, build_loop(body, atoms, machine, limits.pins), machine, scalars_first=True)


def _in_registers_of(atom: Instruction, renamed: Instruction) -> Instruction:
    return replace(atom, text=renamed.text, uses=renamed.uses + atom.uses[len(renamed.uses) :], writes=renamed.writes)
