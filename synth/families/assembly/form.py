"""The form of assembly: any order, with the MFMAs and the walls closing the stations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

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

# Renaming plans for reads this many times slower than the machine's, which leaves room for its corners.
_READ_CAUTION = 1.5
# How far the order that registers are given for lies from the original's towards the ideal one, until they suffice.
_BLENDS = (1, 0.75, 0.5, 0.25)


class Variant(NamedTuple):
    """A body's statements in some registers, their Loop, and an order of its atoms that is a schedule."""

    statements: Sequence[Statement]
    loop: Loop
    order: Sequence[int]


class AssemblyForm(Form[AssemblySchedule]):
    def __init__(
        self, body: Body, variant: Variant, machine: Machine, closers: Sequence[int | None], ranked: Sequence[int]
    ) -> None:
        super().__init__(variant.loop, machine, closers, ranked)
        self.body, self.statements = body, variant.statements
        self.slot_starts = [0, *(self.windows[mfma][0] + 1 for mfma in self.loop.on_unit(Unit.MFMA))]
        self.drawback = int(self.statements != body.statements)
        self.apply_pins()

    def takes_nops(self, atom: int) -> bool:
        return True

    def schedules(self, plan: Plan) -> Iterator[AssemblySchedule]:
        if (safe := lowered(self, plan)) is not None:
            # Some texts, such as one whose macros set symbols, do not survive a change of their lines.
            with suppress(InputError):
                yield rewritten(self.body.kernel, blocks_of(self.body, self.statements, safe))


def as_written(body: Body, machine: Machine, limits: Limits) -> tuple[AssemblyForm, Plan]:
    """The original as a plan. A gap has a further station for each wait that follows an instruction in it."""
    order = range(len(body.statements))
    loop = build_loop(body, atoms_of(body, machine), order, machine, limits.pins)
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
        # The original may lack a wait.
        guarded = (edge for edge in loop.edges_to(atom) if edge.guard is not Guard.ORDER and not edge.distance)
        if any(stations[edge.source] == len(closers) for edge in guarded):
            closers.append(None)
        stations.append(len(closers))
        if atom in body.closers:
            closers.append(atom)
    movable = [atom for atom in order if atom not in body.closers]
    form = AssemblyForm(body, Variant(body.statements, loop, order), machine, closers, movable)
    return form, Plan(tuple(stations), *(frozenset(waits[unit]) for unit in MEMORY_UNITS))


def renamed_form(body: Body, machine: Machine, limits: Limits) -> AssemblyForm:
    """Its registers suit the times at which the atoms would be due if no temporaries shared any."""
    atoms, renaming, original = atoms_of(body, machine), Renaming(body), range(len(body.statements))
    free = Variant(body.statements, build_loop(body, renaming.without_reuse(atoms), original, machine, {}), original)
    ideal = _packed(body, free, machine)
    latencies = {Unit.READ: round(machine.lds.latency * _READ_CAUTION), Unit.LOAD: machine.loads.latency}
    due = Deadlines(ideal, machine, float(ideal.least_period(machine)), latencies).within(ideal.room or ideal.windows)
    orders = chain((_in_order_of(free.loop, due, blend) for blend in _BLENDS), [original])
    order, statements = next((order, found) for order in orders if (found := renaming.statements_for(order, due)))
    renamed = [_with_operands(*pair, machine) for pair in zip(atoms, statements, strict=True)]
    return _packed(body, Variant(statements, build_loop(body, renamed, order, machine, limits.pins), order), machine)


def _with_operands(atom: Instruction, statement: Statement, machine: Machine) -> Instruction:
    new = instruction(statement, machine)
    return replace(atom, text=new.text, uses=new.uses + atom.uses[len(new.uses) :], writes=new.writes)


def _in_order_of(loop: Loop, due: Sequence[float], blend: float) -> list[int]:
    """A schedule that follows the times. A live stretch of SCC, and all that must lie inside it, stays together."""
    import networkx as nx

    graph = loop.precedence.copy()
    graph.add_edges_from((last, first) for first, last, _, _ in loop.exclusions)
    groups = nx.condensation(graph)
    members = {group: sorted(groups.nodes[group]["members"]) for group in groups}
    turn = {atom: turn for turn, atom in enumerate(sorted(range(len(due)), key=due.__getitem__))}
    urgency = {
        group: min((blend * turn[atom] + (1 - blend) * atom, atom) for atom in atoms)
        for group, atoms in members.items()
    }
    return [atom for group in nx.lexicographical_topological_sort(groups, urgency.get) for atom in members[group]]


def _packed(body: Body, variant: Variant, machine: Machine) -> AssemblyForm:
    """Scalar instructions go first in a station, since only they fit the slot right after an MFMA.

    A gap has further stations only if its closer cannot do with one, however early everything issues.
    """
    statements, loop, order = variant
    movable = (atom for atom in order if atom not in body.closers)
    ranked = sorted(movable, key=lambda atom: statements[atom].unit not in SCALAR_UNITS)
    ranks = defaultdict(lambda: len(order), {atom: rank for rank, atom in enumerate(ranked)})
    turn = {atom: turn for turn, atom in enumerate(order)}
    apart = defaultdict(list)
    for first, last, intruder, _ in loop.exclusions:
        earlier, later = (intruder, first) if turn[intruder] < turn[first] else (last, intruder)
        apart[later].append((earlier, False))
    closers: list[int | None] = []
    earliest: dict[int, int] = {}
    for atom in order:
        sources = [(edge.source, edge.guard is not Guard.ORDER) for edge in loop.edges_to(atom) if not edge.distance]
        earliest[atom] = max(
            (earliest[other] + (waits or ranks[other] >= ranks[atom]) for other, waits in (*sources, *apart[atom])),
            default=0,
        )
        if atom in body.closers:
            if (lacking := earliest[atom] - len(closers)) > 0:
                closers += [None] * (lacking + 1)
            earliest[atom] = len(closers)
            closers.append(atom)
    return AssemblyForm(body, variant, machine, closers, ranked)
