"""The Editor of a CMS schedule."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from synth.checker.verdict import Violation
from synth.families.cms.editing.completion import completions
from synth.families.cms.editing.copies import (
    CODED,
    Row,
    rows_of,
    with_list,
    with_rows,
    with_values,
)
from synth.families.cms.editing.corrections import corrections
from synth.families.cms.editing.difference import cms_edits
from synth.families.cms.examiner import Examiner
from synth.families.cms.hazards import blamed_streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.recounts import recounted
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Nop, Wait
from synth.families.cms.streams import stream_lengths, swap_lengths
from synth.families.cms.timeline import Emitter
from synth.families.editor import INCOMPLETE, Edit, Editor
from synth.loop.machine import Machine, Ways


class CmsEditor(Editor[CmsSchedule]):
    def __init__(self, given: CmsSchedule, machine: Machine, ways: Ways) -> None:
        self.given, self._machine, self._ways = given, machine, ways
        self.size = given.num_code_paths * (given.kernel.num_mfma + sum(stream_lengths(given.kernel).values()))
        self._examiners: dict[CmsKernel, Examiner] = {}
        violations, races = self._examiner(given).diagnosis(given)
        # A wait that has to be recounted anyway gets a count that is safe on entry too.
        recounts = {(each.wait, each.counter) for each in violations if each.wait}
        self._known_races = {_cause(race) for race in races if (race.wait, race.counter) not in recounts}

    def _examiner(self, schedule: CmsSchedule) -> Examiner:
        if schedule.kernel not in self._examiners:
            self._examiners[schedule.kernel] = Examiner(Emitter(schedule.kernel, self._machine, self._ways))
        return self._examiners[schedule.kernel]

    def faults(self, schedule: CmsSchedule) -> Sequence[Violation]:
        violations, races = self._examiner(schedule).faults(schedule)
        return [*violations, *(race for race in races if _cause(race) not in self._known_races)]

    def recounted(self, schedule: CmsSchedule, faults: Sequence[Violation]) -> tuple[CmsSchedule, Sequence[Violation]]:
        if any(fault.kind in (*INCOMPLETE, "ascending-order") for fault in faults):
            return schedule, faults
        return recounted(schedule, faults, self.faults)[1:]

    def corrections(self, schedule: CmsSchedule, faults: Sequence[Violation]) -> Iterator[CmsSchedule]:
        fuller = list(completions(schedule))
        return iter(fuller) if fuller else corrections(schedule, faults, self._machine)

    def grafted(self, schedule: CmsSchedule, solved: CmsSchedule, code_path: int) -> Iterator[CmsSchedule]:
        """With its own waits, barriers and nops, and then with those of the solver where it has none."""
        for key, length in stream_lengths(solved.kernel).items():
            schedule = with_list(schedule, key, code_path, solved.slots(0)[key]) if length else schedule
        yield schedule
        for key in (key for key in CODED if key in solved.opt_schedule):
            own, lists = list(rows_of(schedule, key)), len(schedule.opt_schedule.get(key, ())) or 1
            rows = []
            for (slot, *_), code in rows_of(solved, key):
                alike = [
                    row
                    for row in own
                    if row.slots[code_path % lists] == slot and _counters(code) <= _counters(row.code)
                ]
                rows.append(own.pop(own.index(alike[0])) if alike else Row((slot,) * lists, code))
            schedule = with_rows(schedule, rows, key)
        yield schedule

    def adopted(self, solved: CmsSchedule) -> CmsSchedule:
        """Every code path runs the solver's first."""
        given = self.given
        lists = {key: (slots,) * (len(given.opt_schedule.get(key, ())) or 1) for key, slots in solved.slots(0).items()}
        lists |= {key: given.opt_schedule[key] for key in ("LWA", "LWB") if given.slots(0).get(key) == ()}
        own = {name: getattr(given, name) for name in ("name", "num_code_paths", "disabled_passes")}
        schedule = with_values(solved, opt_schedule=lists, **own)
        comments = {(row.slots[0], row.code.op): row.code.comment for row in rows_of(given)}
        return with_rows(
            schedule,
            [
                Row(slots, code.model_copy(update={"comment": comments.get((slots[0], code.op), code.comment)}))
                for slots, code in rows_of(schedule)
            ],
        )

    def cycles(self, schedule: CmsSchedule) -> Fraction | None:
        return self._examiner(schedule).cycles(schedule)

    def edits(self, schedule: CmsSchedule) -> list[Edit]:
        return cms_edits(self.given, schedule)

    def doubts(self) -> list[str]:
        other, slots = not self.given.kernel.dtl_plus_lds_buf, self.given.slots(0)
        if all(len(slots.get(key, ())) == length for key, length in swap_lengths(other).items()):
            return [f"the given swap streams fit DtlPlusLdsBuf = {other}: if that is meant, change the kernel instead"]
        return []


def _cause(race: Violation) -> tuple[str, frozenset[str]]:
    return race.kind, blamed_streams(race.places[:2])


def _counters(code: Wait | Barrier | Nop) -> set[str]:
    """What an instruction is, and what it waits on."""
    return {code.op, *(name for name, count in code if isinstance(count, int) and count != NO_WAIT)}
