"""Mending a CMS schedule."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from math import sqrt

from synth.checker import clock
from synth.checker.verdict import Violation
from synth.families import bodies, judge
from synth.families.cms import completeness
from synth.families.cms.family import FAMILY
from synth.families.cms.schedule import NO_WAIT, CmsSchedule, Wait
from synth.families.cms.validator import passes
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.repairer import cms_editing as editing
from synth.repairer import cms_single_edits
from synth.repairer.cms_completion import INCOMPLETE, completions, runnable
from synth.repairer.cms_difference import cms_changes, matched
from synth.repairer.cms_editing import Row, keys_named, rows_of
from synth.repairer.cms_proposals import group_of, proposals
from synth.repairer.edits import Change
from synth.repairer.mender import Examination, Mender, loosest

# Seconds per entry of optSchedule and per MFMA.
_GLANCE, _EXAMINATION, _TIMING = 5e-6, 120e-6, 25e-6
# TF32's packs have more rules than other entries.
_TF32_FACTOR = 1.5
# A fault that keeps a schedule from being run hides all its races.
_INCOMPLETE_DISTANCE = 20


class CmsMender(Mender[CmsSchedule]):
    def __init__(self, given: CmsSchedule, machine: Machine) -> None:
        super().__init__(given, machine)
        size: float = given.kernel.num_mfma + sum(map(len, given.slots(0).values()))
        size *= _TF32_FACTOR if given.kernel.is_tf32 else 1
        self.glance_cost, self.examination_cost, self.timing_cost = size * _GLANCE, size * _EXAMINATION, size * _TIMING

    def identity(self, schedule: CmsSchedule) -> Hashable:
        code = tuple(
            (sync.dscnt, sync.vlcnt, sync.vscnt) if isinstance(sync, Wait) else () for sync in schedule.sync_code
        )
        shifts = schedule.nglshift, schedule.nllshift, schedule.nll_zero_dscnt
        switches = schedule.kernel.swap_global_read_order, schedule.kernel.use_plr_pack
        return tuple(schedule.opt_schedule.items()), code, schedule.snop_code, shifts, _mfmas(schedule), switches

    def glance(self, schedule: CmsSchedule) -> Iterator[Violation]:
        """Everything but the abstract machine."""
        yield from (gaps := completeness.gaps(schedule))
        if not any(fault.kind in INCOMPLETE for fault in gaps):
            yield from completeness.oversized_counts(schedule, self.machine)
            yield from passes.violations(schedule, exact_counts=True)

    def examine(self, schedule: CmsSchedule) -> Examination:
        verdict = judge(schedule, self.machine, timed=False)
        if verdict.violations or not verdict.race_warnings:
            return Examination(verdict.violations)
        new = tuple(race for cause, race in self._possible_races(schedule).items() if cause not in self._given_races)
        return Examination(new, max(0, len(verdict.race_warnings) - self._given_warnings))

    @cached_property
    def _given_races(self) -> frozenset[Hashable]:
        return frozenset(self._possible_races(runnable(self.given)))

    @cached_property
    def _given_warnings(self) -> int:
        return len(judge(self.given, self.machine, timed=False).race_warnings)

    def _possible_races(self, schedule: CmsSchedule) -> dict[Hashable, Violation]:
        """The races with the generated prologue and drain loops, and under inferred rules, by kind and streams."""
        races = judge(schedule, self.machine, timed=False).possible_races
        return {(race.kind, frozenset(keys_named(race)) - {"SYNC"}): race for race in races}

    def cycles(self, schedule: CmsSchedule) -> Fraction:
        return max(clock.cycles(body, self.machine) for body in bodies(schedule, self.machine))

    def changes(self, schedule: CmsSchedule) -> list[Change[CmsSchedule]]:
        return cms_changes(self.given, schedule)

    def distance(self, faults: Sequence[Violation]) -> float:
        incomplete = sum(fault.kind in INCOMPLETE for fault in faults)
        return _INCOMPLETE_DISTANCE * incomplete + len(set(map(group_of, faults))) / 2 + sqrt(len(faults)) / 2

    def proposals(self, schedule: CmsSchedule, faults: Sequence[Violation]) -> Iterator[CmsSchedule]:
        is_incomplete = any(fault.kind in INCOMPLETE or not fault.places for fault in faults)
        if is_incomplete and (fuller := list(completions(schedule))):
            yield from fuller
            return
        if faults[0].kind == "register-overwrite":
            # Only a stream's first such fault is reported, so entry by entry would take a step for each.
            yield self._with_free_registers(schedule, keys_named(faults[0])[0])
        yield from proposals(schedule, faults)

    def _with_free_registers(self, schedule: CmsSchedule, key: str) -> CmsSchedule:
        """With no entry of a stream earlier than its dependencies allow."""
        earliest = self._earliest_slots.get(key) or [-1] * len(schedule.slots(0)[key])
        return editing.with_lists(schedule, key, (list(map(max, one, earliest)) for one in schedule.opt_schedule[key]))

    @cached_property
    def _earliest_slots(self) -> dict[str, list[int]]:
        start = runnable(self.given)
        form, _ = next(FAMILY.starts(start, self.machine, Limits()))
        slots: dict[str, list[int]] = {}
        for atom, (first, _) in zip(form.loop.atoms, form.tightened(form.windows) or (), strict=False):
            slots.setdefault(atom.stream, []).append(first - 1)
        return slots

    def single_edits(self, faults: Sequence[Violation]) -> Iterator[CmsSchedule]:
        return cms_single_edits.single_edits(self.given, faults, self.machine.loads.max_count)

    def lists_every_single_edit(self, faults: Sequence[Violation]) -> bool:
        return cms_single_edits.is_exhaustive(self.given, faults)

    def loosened(self, schedule: CmsSchedule, holds: Callable[[CmsSchedule], bool]) -> CmsSchedule:
        if schedule.sync_code == self.given.sync_code:
            return schedule
        old, new = rows_of(self.given), rows_of(schedule)
        kept, pairs = matched(old, new)
        origins = {j: old[i].code for i, j in pairs.items()}
        for index, (_, code) in enumerate(new):
            if not isinstance(code, Wait) or index in kept.values():
                continue
            for counter, pipe in (("dscnt", self.machine.lds), ("vlcnt", self.machine.loads)):
                now, was = getattr(code, counter), getattr(origins.get(index), counter, NO_WAIT)
                if now not in (was, NO_WAIT):
                    stop = min(was, pipe.max_count + 1) if was > now else pipe.max_count + 1
                    counts = [*range(now, max(stop, now + 1)), *([] if was > now else [NO_WAIT])]
                    schedule = loosest([editing.with_code(schedule, index, **{counter: n}) for n in counts], holds)
        return schedule

    def projections(self) -> Iterator[CmsSchedule]:
        start = runnable(self.given)
        for form, plan in FAMILY.starts(start, self.machine, Limits()):
            yield from form.schedules(plan)

    def adopted(self, schedule: CmsSchedule) -> CmsSchedule:
        """Every code path runs the new first one."""
        given = self.given
        slots = schedule.slots(0)
        lists = {key: (slots[key],) * (len(given.opt_schedule.get(key, ())) or 1) for key in slots}
        lists |= {key: given.opt_schedule[key] for key in ("LWA", "LWB") if given.slots(0).get(key) == ()}
        own = {name: getattr(given, name) for name in ("name", "num_code_paths", "disabled_passes")}
        schedule = editing.with_values(schedule, opt_schedule=lists, **own)
        old, new = rows_of(given), list(rows_of(schedule))
        for i, j in matched(old, new)[0].items():
            new[j] = Row(new[j].slots, old[i].code)
        return editing.with_rows(schedule, new)


def _legal_reorder(schedule: CmsSchedule) -> tuple[int, ...]:
    return schedule.mfma_reorder


def _mfmas(schedule: CmsSchedule) -> Hashable:
    return schedule.num_mfma, schedule.mfma_reorder
