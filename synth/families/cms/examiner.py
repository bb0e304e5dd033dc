"""Every rule on the schedules of one CMS kernel: the validator's and the abstract machine's, each fault once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from synth.checker import clock
from synth.checker.verdict import Violation
from synth.errors import InputError
from synth.families.cms import streams
from synth.families.cms.completeness import gaps, unfit_counts
from synth.families.cms.hazards import blamed_streams, hazards
from synth.families.cms.program import NLL
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.timeline import Emitter
from synth.families.cms.validator import passes
from synth.families.cms.validator.passes import Pass
from synth.families.recounts import Recounts, recounted

# The violations, and the possible races, each with when it happens.
Faults = tuple[Sequence[Violation], dict[Violation, str]]

# Per kind of ours, the validator's kinds that can report the same fault.
_ALSO_REPORTED_AS = {
    "instruction-count": {Pass.VERIFY_CORRECT_NUMBER_OF_INSTRUCTIONS},
    "ascending-order": {Pass.VERIFY_ASCENDING_ORDER},
    "read-before-use": {Pass.ADD_LOCAL_READ_CONSTRAINTS, Pass.ADD_PACK_CONSTRAINTS},
    "wait-states": {Pass.ADD_PACK_CONSTRAINTS},
    "load-too-early": {Pass.ADD_GR_NOT_TOO_EARLY_CONSTRAINTS},
    "wrong-buffer": {Pass.ADD_GR_NOT_TOO_EARLY_CONSTRAINTS},
    "load-not-landed": {Pass.ADD_GR_FINISH_BEFORE_LR_CONSTRAINTS},
    "scc": {Pass.VERIFY_SCC_OVERLAP},
}
_VALIDATOR = partial(passes.violations, exact_counts=True)


class Examiner:
    def __init__(self, emitter: Emitter, validator: Callable[[CmsSchedule], Iterable[Violation]] = _VALIDATOR) -> None:
        self._emitter, self._validator = emitter, validator
        self._seen: dict[str, Faults] = {}

    def faults(self, schedule: CmsSchedule) -> Faults:
        """As the rules find them. One wrong count may be behind many."""
        if (key := repr(schedule.model_dump(exclude={"kernel"}))) not in self._seen:
            self._seen[key] = self._examined(schedule)
        return self._seen[key]

    def _examined(self, schedule: CmsSchedule) -> Faults:
        reported = list(self._validator(schedule))
        own, races = (missing, {}) if (missing := gaps(schedule)) else hazards(schedule, self._emitter)
        blamed = {(each.kind, blamed_streams(each.places)) for each in reported}
        news = [each for each in own if each.wait or not _is_among(each, blamed)]
        return [*reported, *unfit_counts(schedule, self._emitter.machine), *news], races

    def diagnosis(self, schedule: CmsSchedule) -> Faults:
        """Each wrong count once, with the right one, and whatever remains once the counts are right."""
        faults, races = self.faults(schedule)
        if any(fault.wait for fault in faults) and gaps(schedule):
            return without_counts(_once_each(faults)), races
        recounts, mended, remaining = recounted(schedule, faults, with_counts, lambda one: self.faults(one)[0])
        if recounts:
            as_given = {_identity(fault): fault for fault in faults if not fault.wait}
            ranks = {_identity(fault): rank for rank, fault in reversed(list(enumerate(faults)))}
            oversized = [each for each in unfit_counts(schedule, self._emitter.machine) if each.wait]
            found = [_with_count(schedule, fault, count) for fault, count in recounts.values()]
            found += [each for each in oversized if each not in [fault for fault, _ in recounts.values()]]
            found += [as_given.get(_identity(fault), fault) for fault in remaining]
            faults = sorted(found, key=lambda fault: ranks.get(_identity(fault), len(ranks)))
            races = self.faults(mended)[1]
        return list(_once_each(faults)), {
            _with_count(schedule, race, race.safe_count): when for race, when in races.items()
        }

    def cycles(self, schedule: CmsSchedule) -> Fraction | None:
        """Those of the slowest code path, if there is a loop to time."""
        try:
            bodies = [self._emitter.body(schedule, path) for path in range(schedule.num_code_paths)]
        except InputError:
            # The violations say why there is none.
            return None
        distinct = (body for index, body in enumerate(bodies) if body not in bodies[:index])
        return max(clock.cycles(body, self._emitter.machine) for body in distinct)


def with_counts(schedule: CmsSchedule, recounts: Recounts) -> CmsSchedule:
    codes = {f"SYNC[{index}]": code for index, code in enumerate(schedule.sync_code)}
    for (wait, counter), (_, count) in recounts.items():
        codes[wait] = codes[wait].model_copy(update={counter: count})
    return schedule.model_copy(update={"sync_code": tuple(codes.values())})


def without_counts(faults: Iterable[Violation]) -> tuple[Violation, ...]:
    """No count can be called safe unless every rule has run."""
    return tuple(replace(fault, wait=None, counter=None, safe_count=None) for fault in faults)


def _once_each(faults: Iterable[Violation]) -> Iterator[Violation]:
    """The validator objects anew on each code path, and for each entry of a run that has one cause."""
    seen: set[tuple[object, int]] = set()
    for fault in faults:
        offender, *others = fault.places or [""]
        stream, _, number = offender.removesuffix("]").partition("[")
        # A wait or an SCC group is a cause of its own. Other entries go with the offender's.
        causes = tuple(place if place.startswith(("SYNC", "GRInc")) else place.partition("[")[0] for place in others)
        what = (stream, causes) if offender else fault.message.removeprefix(f"Code path {fault.code_path}: ")
        cause, index = (fault.kind, what, fault.wait, fault.counter), int(number) if number.isdigit() else 0
        # Loads are every second entry of their stream.
        reach = 2 if stream in ("GRA", "GRB") else int(stream != "SYNC")
        if not any((cause, index + step) in seen for step in range(-reach, reach + 1)):
            yield fault
        seen.add((cause, index))


def _identity(fault: Violation) -> tuple[object, ...]:
    return fault.kind, fault.places[:2] or fault.message, fault.code_path, fault.body


def _is_among(violation: Violation, blamed: Iterable[tuple[str, frozenset[str]]]) -> bool:
    """Whether the validator has already blamed the same streams under its own rule for this."""
    kinds, own = _ALSO_REPORTED_AS.get(violation.kind, ()), blamed_streams(violation.places[:2])
    return any(kind in kinds and own <= keys for kind, keys in blamed)


def _with_count(schedule: CmsSchedule, fault: Violation, count: int | None) -> Violation:
    if count is None:
        return fault
    advice = f"The largest safe {fault.counter} for {fault.wait} is {count}"
    loads = streams.loads_per_iteration(schedule.kernel)
    if fault.counter == "vlcnt" and (schedule.nglshift or 0) < loads:
        advice += f", as long as nglshift is {schedule.nglshift} and not {loads}"
    elif fault.counter == "dscnt" and fault.body == NLL:
        advice += ", unless nllZeroDscnt is set"
    return replace(fault, message=f"{fault.message} {advice}.", safe_count=count)
