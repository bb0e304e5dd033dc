"""What the abstract machine finds in a CMS schedule whose streams are all complete, each fault once."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial

from synth.checker.finding import Finding
from synth.checker.program import MAIN
from synth.checker.races import findings
from synth.checker.trace import Event
from synth.checker.verdict import Violation
from synth.families.cms.instructions import MFMA
from synth.families.cms.program import NGL, NLL, PROLOGUE, CmsPrograms
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.timeline import Emitter, entries
from synth.families.cms.wording import worded
from synth.loop.instruction import Unit

COUNTERS = {Unit.READ: "dscnt", Unit.LOAD: "vlcnt"}

_ENTERING = "in the first iteration, which starts with the prologue's loads and reads in flight"
_LEAVING = "on leaving the loop, where every wave goes on with code path 0"


def hazards(schedule: CmsSchedule, emitter: Emitter) -> tuple[list[Violation], dict[Violation, str]]:
    """The violations, and the races that need the real prologue or drain loops, each with when it happens."""
    programs = CmsPrograms(schedule, emitter)
    generated = programs.as_generated()
    longest = generated.trip_counts[-1]
    # A run with fewer main-loop iterations shows nothing new, unless it has none.
    real = _distinct(findings(generated, (1, 2, longest)))
    if not real:
        return [], {}
    own = _distinct(findings(programs.settled(), [longest]))
    slots = [{entry.place: entry.slot for entry in entries(schedule, path)} for path in range(schedule.num_code_paths)]
    violation = partial(_violation, schedule, slots)
    races = {violation(finding): _when(finding) for cause, finding in real.items() if cause not in own}
    return [violation(finding) for cause, finding in own.items() if cause in real], races


def blamed_streams(places: Iterable[str]) -> frozenset[str]:
    """A load that races with one stream of reads often does with the other, to the same cure."""
    keys = frozenset(place.partition("[")[0] for place in places) - {"SYNC"}
    return (keys & {"GRA", "GRB"}) or keys


def _distinct(found: Iterable[Finding]) -> dict[Hashable, Finding]:
    """One finding for each rule between the same streams, and for each wrong count the one that asks the most."""
    distinct: dict[Hashable, Finding] = {}
    within = set()
    for finding in found:
        if recount := finding.recount:
            kept = distinct.setdefault((recount.place, recount.counter), finding)
            if kept.recount and recount.excess > kept.recount.excess:
                distinct[recount.place, recount.counter] = finding
            continue
        streams = blamed_streams(finding.places[:2])
        # Streams that race within one code path race across them too, which would be no news.
        if not finding.crosses_paths:
            within.add(streams)
        elif streams in within:
            continue
        if finding.number > distinct.setdefault(cause := (worded(finding)[0], streams), finding).number:
            distinct[cause] = finding
    return distinct


def _violation(schedule: CmsSchedule, slots: list[dict[str, int]], finding: Finding) -> Violation:
    def slot(event: Event) -> int | None:
        block, path = event.context.block, event.context.code_path
        return None if block == PROLOGUE else slots[path if block == MAIN else 0].get(event.instruction.place)

    def label(event: Event) -> str:
        if event.instruction.stream == MFMA:
            return f"MFMA {slot(event)}"
        place = event.instruction.place if event.instruction.stream else "the set-up"
        return place if slot(event) is None else f"{place} at slot {slot(event)}"

    violation = finding.violation(*worded(finding), label)
    loop = f"Loop {violation.body}: " if violation.body in (NGL, NLL) else ""
    message = f"Code path {violation.code_path}: {loop}{violation.message}"
    violation = replace(violation, message=message, slot=slot(finding.offender) if finding.offender else None)
    if not (recount := finding.recount):
        return violation
    shifts = {NGL: schedule.nglshift, NLL: schedule.nllshift} if recount.counter is Unit.LOAD else {}
    safe = recount.wait.left - recount.excess + (shifts.get(recount.wait.event.context.block) or 0)
    return replace(violation, wait=recount.place, counter=COUNTERS[recount.counter], safe_count=safe)


def _when(finding: Finding) -> str:
    entering = any(event and event.context.block == PROLOGUE for event in (finding.offender, finding.other))
    return _ENTERING if entering else _LEAVING
