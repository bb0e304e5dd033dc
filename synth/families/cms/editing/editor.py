"""The Editor of a CMS schedule."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from synth.checker.verdict import Violation
from synth.families.cms.editing.completion import completions
from synth.families.cms.editing.copies import (
    Row,
    rows_of,
    with_rows,
    with_values,
)
from synth.families.cms.editing.corrections import corrections
from synth.families.cms.editing.difference import cms_edits
from synth.families.cms.editing.grafts import grafts
from synth.families.cms.examiner import Examiner, with_counts
from synth.families.cms.hazards import blamed_streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.streams import stream_lengths, swap_lengths
from synth.families.cms.support import require_buildable
from synth.families.cms.timeline import Emitter
from synth.families.editor import HIDING, Edit, Editor
from synth.families.recounts import recounted
from synth.loop.form import Form
from synth.loop.lowering import Lowered
from synth.loop.machine import Machine, Ways

# The share of the cycles that is given up to be rid of a possible race that the given schedule has.
_PRICE_OF_A_WARNING = Fraction(2, 100)


class CmsEditor(Editor[CmsSchedule]):
    def __init__(self, given: CmsSchedule, machine: Machine, ways: Ways) -> None:
        require_buildable(given.kernel)
        self.given, self._machine, self._ways = given, machine, ways
        self.code_paths = given.num_code_paths
        self.size = given.num_code_paths * (given.kernel.num_mfma + sum(stream_lengths(given.kernel).values()))
        self._examiners: dict[CmsKernel, Examiner] = {}
        violations, races = self._examiner(given).diagnosis(given)
        self._known_races = every_race = set(map(_cause, races))
        # A wait that has to be recounted anyway gets a count that is safe on entry too, if that is cheap.
        recounts = {(each.wait, each.counter) for each in violations if each.wait}
        if curable := {_cause(race) for race in races if (race.wait, race.counter) in recounts}:
            lenient = self._recounted_cycles()
            self._known_races = every_race - curable
            if self._recounted_cycles() > lenient * (1 + _PRICE_OF_A_WARNING):
                self._known_races = every_race

    def _recounted_cycles(self) -> Fraction:
        return self.cycles(self.recounted(self.given, self.faults(self.given))[0]) or Fraction(0)

    def _examiner(self, schedule: CmsSchedule) -> Examiner:
        if schedule.kernel not in self._examiners:
            self._examiners[schedule.kernel] = Examiner(Emitter(schedule.kernel, self._machine, self._ways))
        return self._examiners[schedule.kernel]

    def faults(self, schedule: CmsSchedule) -> Sequence[Violation]:
        violations, races = self._examiner(schedule).faults(schedule)
        return [*violations, *(race for race in races if _cause(race) not in self._known_races)]

    def recounted(self, schedule: CmsSchedule, faults: Sequence[Violation]) -> tuple[CmsSchedule, Sequence[Violation]]:
        if any(fault.kind in HIDING for fault in faults):
            return schedule, faults
        return recounted(schedule, faults, with_counts, self.faults, is_a_trial=True)[1:]

    def corrections(self, schedule: CmsSchedule, faults: Sequence[Violation]) -> Iterator[CmsSchedule]:
        fuller = list(completions(schedule))
        return iter(fuller) if fuller else corrections(schedule, faults, self._machine)

    def grafts(
        self, schedule: CmsSchedule, form: Form[CmsSchedule], safe: Lowered, code_path: int
    ) -> Iterator[CmsSchedule]:
        return grafts(schedule, form, safe, code_path)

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
