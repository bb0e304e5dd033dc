"""Judges a CMS schedule: by TensileLite's validator alone, or by every rule."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import islice
from typing import Any

from synth.checker.verdict import Verdict, Violation
from synth.errors import unknown_choice
from synth.families.cms.capacity import excesses
from synth.families.cms.completeness import gaps
from synth.families.cms.examiner import Examiner, without_counts
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.streams import mfma_cost
from synth.families.cms.support import require_buildable
from synth.families.cms.timeline import Emitter
from synth.families.cms.validator import passes
from synth.families.cms.validator.subject import Subject
from synth.families.protocol import RULES
from synth.loop.machine import Machine, Ways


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

    validator = partial(passes.violations, only=only, disabled=disabled, path=path, exact_counts=rules == "all")
    off = dict.fromkeys(subject.schedule.disabled_passes if only is None else (), "the schedule says so")
    warnings = [f"the validator's {rule} is switched off: {why}" for rule, why in (off | dict(disabled or {})).items()]
    skipped = ["some of the validator's passes"] * bool(warnings or only is not None or path is not None)
    if rules == "tensile":
        skipped += ["the instruction counts"] * (subject.kernel is None) + ["the rules beyond TensileLite's validator"]
        return Verdict(name, without_counts(islice(validator(source), 1)), tuple(warnings), skipped=tuple(skipped))
    if subject.foreign_sync is not None:
        message = f"syncCode may hold only SWaitCnt and SBarrier, not {subject.foreign_sync[:40]!r}."
        return Verdict(name, (Violation("sync-code", message),), tuple(warnings))
    if not isinstance(source, CmsSchedule):
        warnings.append("the kernel is partial, so only the validator ran: add MIWaveGroup, or name one with --kernel")
        skipped.append("every rule that needs the whole kernel")
        found = without_counts(validator(source))
        return Verdict(name, found, tuple(warnings), skipped=tuple(skipped), decided=only is not None)

    if not gaps(source):
        require_buildable(source.kernel)
    examiner = Examiner(Emitter(source.kernel, machine, ways), validator)
    violations, races = examiner.diagnosis(source)
    warnings += [race.as_race_warning(when) for race, when in races.items()]
    warnings += excesses(source.kernel, machine)
    busy = source.kernel.num_mfma * mfma_cost(source.kernel, machine).service
    cycles = examiner.cycles(source) if timed else None
    return Verdict(name, tuple(violations), tuple(warnings), cycles, busy, tuple(skipped))
