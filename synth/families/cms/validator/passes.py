"""Runs the seven passes in TensileLite's order."""

from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from itertools import chain
from operator import attrgetter
from typing import Any

from synth.checker.verdict import Violation
from synth.errors import InputError, unknown_choice
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.validator import lists, loads, packs, reads
from synth.families.cms.validator.subject import Abort, Objection, Subject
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
            for rule, objection in _path_objections(subject, slots, passes, exact_counts):
                message = f"Code path {number}: {objection.text}"
                where = objection.places, number, objection.body, objection.slot
                yield Violation(rule.value, message, *where, *(objection.recount or ()))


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


def _path_objections(
    subject: Subject, slots: lists.Slots, passes: list[Pass], exact_counts: bool
) -> Iterator[tuple[Pass, Objection]]:
    list_passes = {
        Pass.VERIFY_CORRECT_NUMBER_OF_INSTRUCTIONS: lists.instruction_counts(subject, slots, exact_counts),
        Pass.VERIFY_ASCENDING_ORDER: lists.ascending_order(slots),
        Pass.VERIFY_SCC_OVERLAP: lists.scc_overlap(subject, slots),
    }
    loop = None
    for rule in passes:
        try:
            if rule in list_passes:
                yield from ((rule, objection) for objection in list_passes[rule])
                continue
            first_scan = loop is None
            loop = loop or Unrolled(subject, slots)
            found = chain(_TIMELINE_PASSES[rule](loop), loop.invalid_waits() if first_scan else ())
            yield from ((rule, objection) for objection in _earliest_per_offender(found))
        except Abort as abort:
            yield rule, Objection(0, f"The validator aborts: {abort}.", ())
            if rule in _TIMELINE_PASSES and loop is None:
                return


def _earliest_per_offender(objections: Iterable[Objection]) -> Iterable[Objection]:
    earliest: dict[str, Objection] = {}
    for objection in sorted(objections, key=attrgetter("order")):
        earliest.setdefault(objection.places[0], objection)
    return earliest.values()
