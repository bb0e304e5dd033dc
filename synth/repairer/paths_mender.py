"""Mending a paths schedule.

A stored preloop or drain loop that is just what the main loop implies is left out during the search, and so follows
the main loop. Any other is the user's own: it stays, or its changes count as edits.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from synth.checker import clock
from synth.checker.races import find_races
from synth.checker.verdict import Violation
from synth.families import judge
from synth.families.subtile import conformance
from synth.families.subtile.family import FAMILY
from synth.families.subtile.interleave import Interleaver
from synth.families.subtile.paths import Body, Node, NodeKind, PathsSchedule, Slot, wait_gr
from synth.families.subtile.preloop import tensile_preloop
from synth.families.subtile.program import MAIN, under_every_merge
from synth.families.subtile.verdict import completed
from synth.families.subtile.wording import worded
from synth.loop.machine import Machine
from synth.repairer.edits import Change, Edit
from synth.repairer.mender import Examination, Mender, loosest
from synth.repairer.paths_difference import body_changes
from synth.repairer.paths_editing import nodes_of, replaced
from synth.repairer.paths_proposals import Remedies

# The parts around the main loop, with their names in messages.
PARTS = {"preloop": "preloop", "ngll": "NGLL", "nll": "NLL"}
# Seconds per node and per MFMA.
_GLANCE, _EXAMINATION, _TIMING = 50e-6, 170e-6, 20e-6
_INCOMPLETE = ("slot-mismatch", "bad-node", "incomplete")
_INCOMPLETE_DISTANCE = 20


class PathsMender(Mender[PathsSchedule]):
    def __init__(self, stored: PathsSchedule, machine: Machine) -> None:
        self._geometry = stored.kernel.geometry
        self._stored = [part for part in PARTS if getattr(stored, part) is not None]
        implied = stored if any(conformance.malformed_body(self._geometry, stored.main)) else _rederived(stored)
        self._own = [
            part for part in self._stored if implied is stored or getattr(stored, part) != getattr(implied, part)
        ]
        super().__init__(self._with_own_parts(stored), machine)
        self._interleaver = Interleaver(stored.kernel, machine, FAMILY.lds_use(stored.kernel, machine).ways)
        size = len(nodes_of(stored.main)) + self._geometry.mfmas
        self.glance_cost, self.examination_cost, self.timing_cost = size * _GLANCE, size * _EXAMINATION, size * _TIMING

    def _with_own_parts(self, schedule: PathsSchedule) -> PathsSchedule:
        return _with(schedule, **{part: None for part in PARTS if part not in self._own})

    def identity(self, schedule: PathsSchedule) -> Hashable:
        return schedule.main, schedule.preloop, schedule.ngll, schedule.nll

    def glance(self, schedule: PathsSchedule) -> Iterator[Violation]:
        """The main loop's form, and the shortest run that has an iteration of it."""
        geometry, main = self._geometry, schedule.main
        malformed = list(conformance.malformed_preloop(geometry, schedule.preloop or ()))
        for body in filter(None, (main, schedule.ngll, schedule.nll)):
            malformed += conformance.malformed_body(geometry, body)
        if blocking := malformed or list(conformance.miscounted_incs(geometry, main).values()):
            yield from blocking
            return
        yield from conformance.too_far_ahead(geometry, MAIN, main)
        yield from conformance.shared_scalars(main)
        program = under_every_merge(completed(schedule), self.machine)
        yield from worded(completed(schedule), find_races(program, [geometry.pgr + 2]))

    def examine(self, schedule: PathsSchedule) -> Examination:
        return Examination(judge(schedule, self.machine, timed=False).violations)

    def cycles(self, schedule: PathsSchedule) -> Fraction:
        return clock.cycles(self._interleaver.body(schedule.main), self.machine)

    def changes(self, schedule: PathsSchedule) -> list[Change[PathsSchedule]]:
        changes = []
        for part in ("main", *self._own):
            for edit, size, undone in body_changes(_body(self.given, part), _body(schedule, part)):
                if part == "preloop":
                    edit = Edit(edit.kind, _in_preloop(edit.place), _in_preloop(edit.message))
                elif part != "main":
                    edit = replace(edit, message=f"in the {PARTS[part]}, {edit.message}")
                changes.append(Change(edit, size, partial(_with_body, schedule, part, undone) if undone else None))
        return changes

    def distance(self, faults: Sequence[Violation]) -> float:
        incomplete = sum(fault.kind in _INCOMPLETE for fault in faults)
        return _INCOMPLETE_DISTANCE * incomplete + len({(fault.kind, fault.places[:1]) for fault in faults})

    def proposals(self, schedule: PathsSchedule, faults: Sequence[Violation]) -> Iterator[PathsSchedule]:
        yield from self._with_parts_rederived(schedule)
        for main in Remedies(self._geometry, schedule.main).likely(faults):
            yield replace(schedule, main=main)

    def _with_parts_rederived(self, schedule: PathsSchedule) -> Iterator[PathsSchedule]:
        if self._own and not any(conformance.malformed_body(self._geometry, schedule.main)):
            implied = _rederived(schedule)
            yield from (_with(schedule, **{part: getattr(implied, part)}) for part in self._own)
            yield self._with_own_parts(implied)

    def single_edits(self, faults: Sequence[Violation]) -> Iterator[PathsSchedule]:
        return (replace(self.given, main=main) for main in Remedies(self._geometry, self.given.main).unlikely(faults))

    def loosened(self, schedule: PathsSchedule, holds: Callable[[PathsSchedule], bool]) -> PathsSchedule:
        if self._geometry.multi_du and self._geometry.pgr == 1:
            return schedule  # every wait_gr drains the queue, whatever it prints
        counted = {change.edit.place: change.edit.kind for change in self.changes(schedule)}
        given = {self.given.main[at.slot].place(node.number): node for at, node in nodes_of(self.given.main).items()}
        for spot, node in nodes_of(schedule.main).items():
            place = schedule.main[spot.slot].place(node.number)
            if node.kind is NodeKind.WAIT_GR and not node.counts and counted.get(place) in ("recount", "insert"):
                was = given.get(place) if counted[place] == "recount" else None
                waits = self._lowered(was) if was else self._counting_back(schedule.main, spot.slot)
                schedule = loosest([replace(schedule, main=replaced(schedule.main, spot, w)) for w in waits], holds)
        return schedule

    def _lowered(self, wait: Node) -> list[Node]:
        """From no atoms in flight to all that `wait` allows, with the first tensor's count the last to grow."""
        counts: dict[str, int] = {}
        waits = [wait_gr(counts)]
        for name, most in reversed(wait.counts):
            for count in range(1, min(most, self.machine.loads.max_count) + 1 if name in self._geometry.tensors else 0):
                waits.append(wait_gr(counts := counts | {name: count}))
        return waits

    def _counting_back(self, main: Body, slot: int) -> list[Node]:
        """From no atoms in flight to those of two iterations, the youngest before a slot first."""
        loads = [node for one in (*main[slot:], *main[:slot]) * 2 for node in one.nodes() if node.kind is NodeKind.GR]
        counts: dict[str, int] = {}
        waits = [wait_gr(counts)]
        for load in reversed(loads):
            for _ in self._geometry.tensors[load.tensor].load_atoms(load.tiles, load.steps):
                waits.append(wait_gr(counts := counts | {load.tensor: counts.get(load.tensor, 0) + 1}))
        return waits[: self.machine.loads.max_count + 1]

    def projections(self) -> Iterator[PathsSchedule]:
        return iter(())

    def adopted(self, schedule: PathsSchedule) -> PathsSchedule:
        return self._with_own_parts(schedule)

    def finished(self, schedule: PathsSchedule) -> PathsSchedule:
        """With the parts that were stored, and with the preloop if TensileLite's will not do."""
        whole = completed(schedule)
        wanted = [*self._stored, *(["preloop"] if whole.preloop != tensile_preloop(whole.kernel) else [])]
        return _with(whole, **{part: None for part in PARTS if part not in wanted})


def _with(schedule: PathsSchedule, **parts: Any) -> PathsSchedule:
    return replace(schedule, **parts)


def _rederived(schedule: PathsSchedule) -> PathsSchedule:
    return completed(PathsSchedule(schedule.kernel, schedule.main))


def _body(schedule: PathsSchedule, part: str) -> Body:
    """A preloop is compared as the preMFMA path of a single slot."""
    if part == "preloop":
        return (Slot(0, 0, range(1), range(1), schedule.preloop or ()),)
    return getattr(schedule, part) or ()


def _in_preloop(text: str) -> str:
    return text.replace("P0 k0", "preloop").replace(" on the preMFMA path", "")


def _with_body(schedule: PathsSchedule, part: str, body: Callable[[], Body]) -> PathsSchedule:
    if part == "preloop":
        return replace(schedule, preloop=tuple(replace(node, number=n) for n, node in enumerate(body()[0].pre)))
    return _with(schedule, **{part: body()})
