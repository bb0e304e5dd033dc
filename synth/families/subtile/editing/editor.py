"""The Editor of a paths schedule.

A stored preloop or drain loop that is just what the main loop implies follows the main loop, as its `order` does.
Any other is the user's own: it stays, or its changes count as edits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from synth.checker import clock
from synth.checker.verdict import Violation
from synth.families.editor import INCOMPLETE, Edit, Editor
from synth.families.recounts import recounted
from synth.families.subtile.conformance import malformed_body
from synth.families.subtile.editing.corrections import Corrections
from synth.families.subtile.editing.difference import body_edits
from synth.families.subtile.interleave import Interleaver
from synth.families.subtile.order import carried_order, misfits
from synth.families.subtile.paths import Body, PathsSchedule, Slot, nodes_of
from synth.families.subtile.preloop import tensile_preloop
from synth.families.subtile.recounts import with_counts
from synth.families.subtile.registers import live_vgprs, two_set_clobbers
from synth.families.subtile.verdict import check_paths, completed
from synth.loop.machine import Machine, Ways

# The parts around the main loop, with their names in messages.
_PARTS = {"preloop": "preloop", "ngll": "NGLL", "nll": "NLL"}


class PathsEditor(Editor[PathsSchedule]):
    def __init__(self, stored: PathsSchedule, machine: Machine, ways: Ways) -> None:
        self._geometry, self._machine = stored.kernel.geometry, machine
        self._interleaver = Interleaver(stored.kernel, machine, ways)
        self._stored = [part for part in _PARTS if getattr(stored, part) is not None]
        implied = self._rederived(stored)
        self._own = [part for part in self._stored if not implied or getattr(stored, part) != getattr(implied, part)]
        self.given = _keeping(stored, self._own)
        self.keeps_the_models_times = stored.order is not None
        # A node or a path of its own costs a check more than an instruction does.
        self.size = 3 * self._geometry.mfmas + 5 * sum(1 for _ in nodes_of(stored.main))

    def _runs(self, schedule: PathsSchedule) -> bool:
        return not any(malformed_body(self._geometry, schedule.main))

    def _rederived(self, schedule: PathsSchedule) -> PathsSchedule | None:
        return completed(_keeping(schedule, ())) if self._runs(schedule) else None

    def _with_main(self, schedule: PathsSchedule, main: Body) -> PathsSchedule:
        changed = replace(schedule, main=main, order=None)
        if schedule.order and self._is_timed(schedule) and self._runs(changed):
            return replace(changed, order=carried_order(self._geometry, schedule.main, schedule.order, main))
        return changed

    def _is_timed(self, schedule: PathsSchedule) -> bool:
        order = schedule.order
        return self._runs(schedule) and not (order is not None and any(misfits(self._geometry, schedule.main, order)))

    def faults(self, schedule: PathsSchedule) -> Sequence[Violation]:
        return check_paths(schedule, self._machine, timed=False).violations

    def recounted(
        self, schedule: PathsSchedule, faults: Sequence[Violation]
    ) -> tuple[PathsSchedule, Sequence[Violation]]:
        return recounted(schedule, faults, with_counts, self.faults, is_a_trial=True)[1:]

    def corrections(self, schedule: PathsSchedule, faults: Sequence[Violation]) -> Iterator[PathsSchedule]:
        if any(fault.kind == "order-mismatch" for fault in faults):
            yield replace(schedule, order=None)
        if self._own and (implied := self._rederived(schedule)):
            for parts in (*([part] for part in self._own), self._own):
                yield _with(schedule, **{part: getattr(implied, part) for part in parts})
        for main in Corrections(self._geometry, schedule.main, self._machine.loads.max_count).of(faults):
            yield self._with_main(schedule, main)

    def adopted(self, solved: PathsSchedule) -> PathsSchedule:
        """Without an `order` if the given schedule has none, since its user's build would not follow one."""
        bare = replace(_keeping(solved, ()), order=self.given.order and solved.order)
        return _keeping(completed(bare), self._own)

    def cycles(self, schedule: PathsSchedule) -> Fraction | None:
        if not self._is_timed(schedule):
            return None
        return clock.cycles(self._interleaver.body(schedule.main, schedule.order), self._machine)

    def edits(self, schedule: PathsSchedule) -> list[Edit]:
        edits = list(body_edits(self.given.main, schedule.main))
        if self.given.order is not None and schedule.order is None:
            edits.append(Edit("delete", "order", "delete `order`, and leave the merge to TensileLite's interleaver"))
        for part in self._own:
            is_preloop = part == "preloop"
            for edit in body_edits(_body(self.given, part), _body(schedule, part), is_preloop=is_preloop):
                edits.append(edit if is_preloop else replace(edit, message=f"in the {_PARTS[part]}, {edit.message}"))
        return edits

    def is_harder_to_build(self, schedule: PathsSchedule) -> bool:
        return self._register_troubles(schedule) > self._given_troubles

    @cached_property
    def _given_troubles(self) -> int:
        is_whole = not any(fault.kind in INCOMPLETE for fault in self.faults(self.given))
        return self._register_troubles(self.given) if is_whole else 2

    def _register_troubles(self, schedule: PathsSchedule) -> int:
        is_too_large = live_vgprs(schedule.kernel, self._machine, schedule.main) > self._machine.registers.vgprs
        return is_too_large + bool(two_set_clobbers(self._geometry, schedule.main))

    def finished(self, schedule: PathsSchedule) -> PathsSchedule:
        """With the parts that were stored, and with the preloop if TensileLite's will not do."""
        whole = completed(schedule)
        return _keeping(
            whole, [*self._stored, *(["preloop"] if whole.preloop != tensile_preloop(whole.kernel) else [])]
        )


def _with(schedule: PathsSchedule, **parts: Any) -> PathsSchedule:
    return replace(schedule, **parts)


def _keeping(schedule: PathsSchedule, parts: Sequence[str]) -> PathsSchedule:
    return _with(schedule, **{part: None for part in _PARTS if part not in parts})


def _body(schedule: PathsSchedule, part: str) -> Body:
    """A preloop is compared as the preMFMA path of a single slot."""
    if part == "preloop":
        return (Slot(0, 0, range(1), range(1), schedule.preloop or ()),)
    return getattr(schedule, part) or ()
