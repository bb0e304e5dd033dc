"""Judges a CMS schedule: by TensileLite's validator alone, or by every rule."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

from synth.checker import clock
from synth.checker.finding import Finding
from synth.checker.races import find_races
from synth.checker.verdict import Verdict, Violation
from synth.errors import InputError, unknown_choice
from synth.families.cms import completeness
from synth.families.cms.capacity import excesses
from synth.families.cms.hazards import PathHazards, accumulator_order, counter_width
from synth.families.cms.program import NGL, NLL, PROLOGUE, CmsPrograms
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.streams import mfma_cost
from synth.families.cms.timeline import Entry, entries, instructions
from synth.families.cms.validator import passes
from synth.families.cms.validator.passes import Pass
from synth.families.cms.validator.subject import Subject
from synth.families.cms.wording import WORDING
from synth.loop.machine import Machine, Ways

RULES = ("all", "tensile")

# Per kind of ours, the validator's kinds that can report the same fault.
_ALSO_REPORTED_AS = {
    "instruction-count": {Pass.VERIFY_CORRECT_NUMBER_OF_INSTRUCTIONS},
    "ascending-order": {Pass.VERIFY_ASCENDING_ORDER},
    "read-before-use": {Pass.ADD_LOCAL_READ_CONSTRAINTS, Pass.ADD_PACK_CONSTRAINTS},
    "load-too-early": {Pass.ADD_GR_NOT_TOO_EARLY_CONSTRAINTS},
    "wrong-buffer": {Pass.ADD_GR_NOT_TOO_EARLY_CONSTRAINTS},
    "load-not-landed": {Pass.ADD_GR_FINISH_BEFORE_LR_CONSTRAINTS},
    "scc": {Pass.VERIFY_SCC_OVERLAP},
}


def check_cms(
    source: CmsSchedule | Mapping[str, Any],
    machine: Machine,
    rules: str = "all",
    ways: Ways | None = None,
    *,
    only: Iterable[str] | None = None,
    disabled: Mapping[str, str] | None = None,
    timed: bool = True,
) -> Verdict:
    """The verdict on a schedule, or on a record, whose kernel may be partial.

    `only` names the validator's passes to run. `disabled` maps passes to the reason for switching them off. Neither
    touches the rules that "all" adds. A record's `rule` and `codePath` narrow the validator to that pass and path.
    Cycles are those of the slowest code path, under "all" and if `timed`.
    """
    if rules not in RULES:
        raise unknown_choice("rules", rules, RULES)
    subject, path = Subject.of(source), None
    if subject.refusal and rules == "all":
        raise subject.refusal
    name = source.name if isinstance(source, CmsSchedule) else str(source.get("name") or "")
    name = name or (subject.kernel.name if subject.kernel else "schedule")
    if not isinstance(source, CmsSchedule):
        only = [str(source["rule"])] if only is None and source.get("rule") else only
        path = source["codePath"] if isinstance(source.get("codePath"), int) else None
        if subject.kernel and subject.foreign_sync is None:
            source = CmsSchedule.model_construct(**dict(subject.schedule), kernel=subject.kernel, name=name)

    found = passes.violations(source, only=only, disabled=disabled, path=path, exact_counts=rules == "all")
    first_or_all = islice(found, 1 if rules == "tensile" else None)
    reported = [Violation(str(each.kind), each.message, each.places) for each in first_or_all]
    off = dict.fromkeys(subject.schedule.disabled_passes if only is None else (), "the schedule says so")
    warnings = [f"the validator's {rule} is switched off: {why}" for rule, why in (off | dict(disabled or {})).items()]
    skipped = ["some of the validator's passes"] * bool(warnings or only is not None or path is not None)
    if rules == "tensile":
        skipped += ["the instruction counts"] * (subject.kernel is None) + ["the rules beyond TensileLite's validator"]
        return Verdict(name, tuple(reported), tuple(warnings), skipped=tuple(skipped))
    if subject.foreign_sync is not None:
        message = f"syncCode may hold only SWaitCnt and SBarrier, not {subject.foreign_sync[:40]!r}."
        return Verdict(name, (Violation("sync-code", message),), tuple(warnings))
    if not isinstance(source, CmsSchedule):
        warnings.append("the kernel is partial, so only the validator ran: add MIWaveGroup, or name one with --kernel")
        skipped.append("every rule that needs the whole kernel")
        return Verdict(name, tuple(reported), tuple(warnings), skipped=tuple(skipped), decided=only is not None)

    violations, suspicions = _beyond_the_validator(source, machine)
    reported += [violation for violation in violations if not _is_among(violation, reported)]
    warnings += [*suspicions, *excesses(source.kernel, machine)]
    busy = source.kernel.num_mfma * mfma_cost(source.kernel, machine).service
    cycles = _cycles(source, machine, ways) if timed else None
    return Verdict(name, tuple(reported), tuple(warnings), cycles, busy, skipped=tuple(skipped))


def _streams(violation: Violation) -> frozenset[str]:
    """The streams to blame. A load that races with one stream of reads often does with the other, to the same cure."""
    keys = frozenset(place.partition("[")[0] for place in violation.places) - {"SYNC"}
    return (keys & {"GRA", "GRB"}) or keys


def _is_among(violation: Violation, reported: Sequence[Violation]) -> bool:
    """Whether the validator has already blamed the same streams under its own rule for this."""
    kinds = _ALSO_REPORTED_AS.get(violation.kind, ())
    return any(other.kind in kinds and _streams(violation) <= _streams(other) for other in reported)


def _beyond_the_validator(schedule: CmsSchedule, machine: Machine) -> tuple[list[Violation], list[str]]:
    """The violations, and the warnings of a possible race."""
    paths = range(schedule.num_code_paths)
    timelines = [entries(schedule, path) for path in paths]
    incomplete = list(completeness.mfma_faults(schedule))
    incomplete += _on_paths(completeness.stream_faults(schedule, schedule.slots(path)) for path in paths)
    incomplete += completeness.barrier_faults(schedule, timelines)
    if incomplete:
        return [*incomplete, *counter_width(schedule, machine)], []
    hazards = [PathHazards(schedule.kernel, timeline) for timeline in timelines]
    races, warnings = _races(schedule, timelines, machine)
    suspicions = _on_paths(path.suspicions() for path in hazards)
    return (
        [
            *counter_width(schedule, machine),
            *accumulator_order(schedule),
            *_on_paths(path.violations() for path in hazards),
            *races,
        ],
        warnings + [suspicion.as_race_warning("under an inferred rule") for suspicion in suspicions],
    )


def _races(
    schedule: CmsSchedule, timelines: Sequence[Sequence[Entry]], machine: Machine
) -> tuple[list[Violation], list[str]]:
    programs = CmsPrograms(schedule, timelines, machine)
    settled, generated = programs.settled(), programs.as_generated()
    # With nothing in flight on entry, the longest run shows all that a shorter one would.
    own = find_races(settled, settled.trip_counts[-1:])
    seen: set[tuple[str, frozenset[str]]] = set()

    def news(findings: Iterable[Finding]) -> Iterator[tuple[Finding, Violation]]:
        for finding in findings:
            violation = _worded(finding)
            if (identity := (violation.kind, _streams(violation))) not in seen:
                seen.add(identity)
                yield finding, violation

    violations = [violation for _, violation in news(own)]
    at_the_ends = news(find_races(generated, generated.trip_counts[:-1]))
    return violations, [violation.as_race_warning(_when(finding)) for finding, violation in at_the_ends]


def _worded(finding: Finding) -> Violation:
    violation = finding.violation(WORDING)
    if finding.offender is None:
        return violation
    context = finding.offender.context
    loop = f"Loop {context.block}: " if context.block in (NGL, NLL) else ""
    return replace(violation, message=f"Code path {context.code_path}: {loop}{violation.message}")


def _when(finding: Finding) -> str:
    if any(event and event.context.block == PROLOGUE for event in (finding.offender, finding.other)):
        return "in the first iteration, which starts with the prologue's loads and reads in flight"
    return "on leaving the loop, where every wave goes on with code path 0"


def _on_paths(per_path: Iterable[Iterable[Violation]]) -> list[Violation]:
    """Each code path's violations under its number, without those that an earlier path has too."""
    seen: set[tuple[str, object]] = set()
    violations = []
    for path, found in enumerate(per_path):
        for violation in found:
            if (identity := (violation.kind, violation.places or violation.message)) not in seen:
                seen.add(identity)
                violations.append(replace(violation, message=f"Code path {path}: {violation.message}"))
    return violations


def _cycles(schedule: CmsSchedule, machine: Machine, ways: Ways | None) -> Fraction | None:
    try:
        bodies = [instructions(schedule, path, machine, ways) for path in range(schedule.num_code_paths)]
    except InputError:
        # The violations already say why there is no loop to time.
        return None
    return max(clock.cycles(body, machine) for index, body in enumerate(bodies) if body not in bodies[:index])
