"""A CMS schedule with one code path as the model has planned it."""

from collections.abc import Iterator

from synth.families.cms.editing.copies import CODED, Row, rows_of, with_list, with_rows
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Nop, Wait
from synth.loop.form import Form
from synth.loop.instruction import Kind
from synth.loop.lowering import Lowered, purpose

Code = Wait | Barrier | Nop


def grafts(schedule: CmsSchedule, form: Form[CmsSchedule], safe: Lowered, path: int) -> Iterator[CmsSchedule]:
    """With its own waits, barriers and nops; with the plan's as well; and with the plan's alone."""
    slots: dict[str, list[int]] = {}
    for atom in form.movable:
        slots.setdefault(form.loop.atoms[atom].stream, []).append(safe.plan.stations[atom] - 1)
    for key, own in slots.items():
        schedule = with_list(schedule, key, path, own)
    yield schedule
    for keeps_the_rest in (True, False):
        changed = schedule
        for key in CODED:
            planned = [(slot, code) for slot, code in _fences(form, safe) if isinstance(code, Nop) == (key == "SNOP")]
            if planned:
                changed = with_rows(changed, _rows(schedule, key, path, planned, keeps_the_rest), key)
        # Barriers may move, but to win cycles by dropping one is tuning.
        if _barriers(changed) >= _barriers(schedule):
            yield changed


def _barriers(schedule: CmsSchedule) -> int:
    return sum(isinstance(code, Barrier) for code in schedule.sync_code)


def _fences(form: Form[CmsSchedule], safe: Lowered) -> Iterator[tuple[int, Code]]:
    for step in (step for step in safe.steps if step.atom is None):
        slot, instruction = step.station - 1, step.instruction
        counts = {"dscnt": instruction.reads_left, "vlcnt": instruction.loads_left}
        if instruction.kind is Kind.NOP:
            yield slot, Nop(wait_state=instruction.states - 1, comment="wait states between a pack and its MFMA")
        elif used := {name: count for name, count in counts.items() if count is not None}:
            yield slot, Wait.model_validate(used | {"comment": purpose(form, safe, step)})
        else:
            yield slot, Barrier(comment=purpose(form, safe, step))


def _rows(
    schedule: CmsSchedule, key: str, path: int, planned: list[tuple[int, Code]], keeps_the_rest: bool
) -> list[Row]:
    """Own rows stand for the planned ones that they can. Those in a planned one's slot stay in any case."""
    own, lists = rows_of(schedule, key), len(schedule.opt_schedule.get(key, ())) or 1
    rows = [row for row in own if keeps_the_rest or row.slots[path % lists] in dict(planned)]
    for slot, code in planned:
        here = [row for row in rows if row.slots[path % lists] == slot]
        if not _purposes(code) <= set().union(*(_purposes(row.code) for row in here)):
            at = sum(row.slots[path % lists] < slot for row in rows) + len(here) * (not isinstance(code, Wait))
            # On the other code paths too, it stays between its neighbours.
            slots = (slot,) * lists
            slots = tuple(map(max, slots, rows[at - 1].slots)) if at else slots
            rows.insert(at, Row(tuple(map(min, slots, rows[at].slots)) if at < len(rows) else slots, code))
    return rows


def _purposes(code: Code) -> set[str]:
    """What an instruction is, and what it waits on."""
    return {code.op, *(name for name in ("dscnt", "vlcnt") if getattr(code, name, NO_WAIT) != NO_WAIT)}
