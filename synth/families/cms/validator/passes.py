"""Runs the seven passes in TensileLite's order."""

from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from synth.errors import InputError, unknown_choice
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.validator import lists, loads, packs, reads
from synth.families.cms.validator.subject import Abort, Finding, Subject
from synth.families.cms.validator.unrolled import Unrolled


class Pass(StrEnum):
    """The name is TensileLite's; the value is the kind of the pass's violations."""

    VERIFY_CORRECT_NUMBER_OF_INSTRUCTIONS = "instruction-count"
    VERIFY_ASCENDING_ORDER = "ascending-order"
    VERIFY_SCC_OVERLAP = "scc-overlap"
    ADD_LOCAL_READ_CONSTRAINTS = "local-read"
    ADD_PACK_CONSTRAINTS = "pack"
    ADD_GR_NOT_TOO_EARLY_CONSTRAINTS = "gr-not-too-early"
    ADD_GR_FINISH_BEFORE_LR_CONSTRAINTS = "gr-finish-before-lr"

    @classmethod
    def named(cls, name: str) -> "Pass":
        """By TensileLite's name or by kind, in either case and with either separator."""
        spelled = name.strip().lower().replace("_", "-")
        for candidate in cls:
            if spelled in (candidate.value, candidate.name.lower().replace("_", "-")):
                return candidate
        raise unknown_choice("validator pass", name, cls.__members__)


class Violation(NamedTuple):
    kind: Pass
    path: int
    # The message without its code path.
    text: str
    # Such as "LRA0[3]" or "MFMA[17]", the offender first. Empty if no single instruction is at fault.
    places: tuple[str, ...]

    @property
    def message(self) -> str:
        return f"Code path {self.path}: {self.text}"


_TIMELINE_PASSES = {
    Pass.ADD_LOCAL_READ_CONSTRAINTS: reads.reads_are_in_time,
    Pass.ADD_PACK_CONSTRAINTS: packs.packs_are_in_time,
    Pass.ADD_GR_NOT_TOO_EARLY_CONSTRAINTS: loads.loads_are_not_early,
    Pass.ADD_GR_FINISH_BEFORE_LR_CONSTRAINTS: loads.loads_land_before_reads,
}
# An earlier revision's eighth pass, which a schedule may still switch off.
_RETIRED_PASS = "VERIFY_GR_INC_ORDER"


def first_violation(source: CmsSchedule | Mapping[str, Any], **options: Any) -> Violation | None:
    """TensileLite's verdict: None if it accepts the schedule. The options are those of `violations`."""
    return next(violations(source, **options), None)


def violations(
    source: CmsSchedule | Mapping[str, Any],
    *,
    only: Iterable[str] | None = None,
    disabled: Mapping[str, str] | None = None,
    path: int | None = None,
    exact_counts: bool = False,
) -> Iterator[Violation]:
    """Every violation of a schedule or record, TensileLite's first; each instruction at most once per pass and path.

    `only` names the passes to run, in place of all that the schedule leaves on. `disabled` maps further passes to the
    reason for switching them off. `exact_counts` makes pass 1 also reject stream lengths that fit only the other
    value of SwapGlobalReadOrder or DtlPlusLdsBuf.
    """
    subject = Subject.of(source)
    schedule = subject.schedule
    if path is not None and not 0 <= path < schedule.num_code_paths:
        raise InputError(f"the schedule has no code path {path}: choose from 0 to {schedule.num_code_paths - 1}")
    passes = _enabled(only, disabled or {}, schedule.disabled_passes)
    seen = []
    for number in range(schedule.num_code_paths) if path is None else [path]:
        slots = schedule.slots(number)
        if slots not in seen:
            seen.append(slots)
            for rule, finding in _path_findings(subject, slots, passes, exact_counts):
                yield Violation(rule, number, finding.text, finding.places)


def _enabled(only: Iterable[str] | None, disabled: Mapping[str, str], by_author: tuple[str, ...]) -> list[Pass]:
    for name, reason in disabled.items():
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(f"{Pass.named(name).name} can be switched off only with a reason: state one")
    if only is None:
        wanted = set(Pass) - {Pass.named(name) for name in by_author if name != _RETIRED_PASS}
    else:
        wanted = {Pass.named(name) for name in only}
    wanted -= {Pass.named(name) for name in disabled}
    return [rule for rule in Pass if rule in wanted]


def _path_findings(
    subject: Subject, slots: lists.Slots, passes: list[Pass], exact_counts: bool
) -> Iterator[tuple[Pass, Finding]]:
    list_passes = {
        Pass.VERIFY_CORRECT_NUMBER_OF_INSTRUCTIONS: lists.instruction_counts(subject, slots, exact_counts),
        Pass.VERIFY_ASCENDING_ORDER: lists.ascending_order(slots),
        Pass.VERIFY_SCC_OVERLAP: lists.scc_overlap(subject, slots),
    }
    loop = None
    for rule in passes:
        try:
            if rule in list_passes:
                yield from ((rule, finding) for finding in list_passes[rule])
                continue
            first_scan = loop is None
            loop = loop or Unrolled(subject, slots)
            found = chain(_TIMELINE_PASSES[rule](loop), loop.invalid_waits() if first_scan else ())
            yield from ((rule, finding) for finding in _earliest_per_offender(found))
        except Abort as abort:
            yield rule, Finding(0, f"The validator aborts: {abort}.", ())
            if rule in _TIMELINE_PASSES and loop is None:
                return


def _earliest_per_offender(findings: Iterable[Finding]) -> Iterable[Finding]:
    earliest: dict[str, Finding] = {}
    for finding in sorted(findings, key=attrgetter("order")):
        earliest.setdefault(finding.places[0], finding)
    return earliest.values()
