"""A repair as a patch of the file that was given."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from synth.errors import InputError
from synth.families import Schedule, exporter_of, judge, kernel_record
from synth.families.answer import Answer
from synth.families.cms.schedule import CmsSchedule
from synth.families.cms.upstream.emitter import EMITTER, require_key_order
from synth.inputs.documents import is_json
from synth.inputs.schedules import ScheduleInput, read_schedule
from synth.loop.machine import Machine
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch
from synth.patches.source import Source
from synth.repairer.rewriting.lines import with_lines_of
from synth.repairer.rewriting.python import Unwritable, meaning, rewritten, schedules_in
from synth.report.formats import Against
from synth.report.render import patch_of, require_printable

_AS_A_BRANCH = (
    "The old lines serve other kernels too, or are computed, so they stay as they are. "
    "Their fault stays too, and a kernel that the new branch does not take still reaches it."
)


def require_rewritable(given: ScheduleInput, against: Against) -> Source | None:
    """The file to change in place. None if the schedule is to be added to another, which `against` names."""
    if against is not None and not (
        given.origin and given.path and given.path.resolve().is_relative_to(Checkout.at(against).path)
    ):
        require_printable(given.schedule.kernel, "patch", against=against)
        return None
    if given.path is None or not given.path.is_file() or is_json((source := Source.read(given.path)).text):
        raise InputError(
            "a repair is written only into a file of Python or of paths text: "
            "add --against to put the schedule into TensileLite, or use another --format"
        )
    if given.origin and f"def {EMITTER}" in source.text:
        require_key_order(source)
    return source


def repair_patch(result: Answer, given: ScheduleInput, edits: Sequence[str], against: Against) -> tuple[Answer, Patch]:
    """The result as the patched file gives it, and the patch."""
    if (source := require_rewritable(given, against)) is None:
        patch = patch_of(result, against)
        return result, replace(patch, changes=(*edits, *patch.changes))
    named = Checkout.at(against).path if against else source.path
    old, new = given.schedule, result.schedule
    assert new
    if not edits:
        return result, Patch(named, {})
    if given.origin and isinstance(old, CmsSchedule) and isinstance(new, CmsSchedule):
        patch = _python_patch(result, source, given.origin.function, old, new, named)
    else:
        text, new = _printed_patch(source, new, result.machine)
        patch, result = Patch(named, {source: text}), replace(result, schedule=new)
    checked = ("The patched text was read again, and gives the mended schedule.",) if patch.present is None else ()
    return result, replace(patch, changes=(*edits, *patch.changes), checked=(*checked, *patch.checked))


def _python_patch(
    result: Answer, source: Source, function: str, old: CmsSchedule, new: CmsSchedule, named: Path
) -> Patch:
    for in_place in (True, False):
        with suppress(Unwritable):
            text = rewritten(source.text, function, old, new, in_place=in_place)
            others = list(_others_changed(source.text, text, function, old, result.machine))
            return Patch(
                named, {source: text}, tuple(f"This also changes {one}, which is then valid." for one in others)
            )
    if not function:
        raise InputError(f"{source.path}: the repair cannot be written into these statements: use --format cms-branch")
    patch = patch_of(result, source.path)
    return replace(patch, named=named, changes=(*patch.changes, _AS_A_BRANCH))


def _others_changed(before: str, after: str, function: str, ours: CmsSchedule, machine: Machine) -> Iterator[str]:
    """The other branches that the edit reaches. It may not lose one, or leave one that it changes invalid."""
    old, new = (
        {(one.origin.function, one.origin.branch): one.record for one in schedules_in(text, None, "")}
        for text in (before, after)
    )
    try:
        # A branch that was split may have been mended in part.
        if not all(_is_valid(CmsSchedule.from_record(new[key]), machine) for key in new.keys() - old.keys()):
            raise Unwritable
        changed = [(key, CmsSchedule.from_record(record)) for key, record in old.items() if record != new.get(key)]
        for (name, branch), was in changed:
            # Branches that now end alike are read as one, under other words, so the kernel has to find its own.
            records = (
                [new[name, branch]] if (name, branch) in new else [one.record for one in schedules_in(after, was, name)]
            )
            if not records:
                raise Unwritable
            now = CmsSchedule.from_record(records[0])
            is_ours = (name, was.kernel.name, meaning(was)) == (function, ours.kernel.name, meaning(ours))
            if not is_ours and (now.kernel, meaning(now)) != (was.kernel, meaning(was)):
                if _is_valid(was, machine) or not _is_valid(now, machine):
                    raise Unwritable
                yield f"`{name}` for {was.kernel.name}"
    except InputError:
        raise Unwritable from None


def _is_valid(schedule: CmsSchedule, machine: Machine) -> bool:
    return judge(schedule, machine, timed=False).valid


def _printed_patch(source: Source, new: Schedule, machine: Machine) -> tuple[str, Schedule]:
    exporter = exporter_of(new.kernel)
    after = exporter.text(new, exporter.formats[0], "main", ())
    with suppress(InputError):
        if text := with_lines_of(source.text, after):
            schedule = read_schedule(text, kernel_record(new.kernel)).schedule
            if exporter.text(schedule, exporter.formats[0], "main", ()) == after and judge(schedule, machine).valid:
                return text, schedule
    raise InputError(f"{source.path}: the repair cannot be written into this text: use --format {exporter.formats[0]}")
