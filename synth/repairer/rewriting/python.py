"""Turns the Python of one CMS schedule into that of another, one change at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice
from typing import Any

from pydantic.alias_generators import to_camel

from synth.errors import InputError
from synth.families.choices import Choices
from synth.families.cms.export import call_source
from synth.families.cms.schedule import Barrier, CmsSchedule, Nop, Wait
from synth.inputs.python.origin import Origin
from synth.inputs.python.reader import Pasted, read_python
from synth.patches.source import edited
from synth.repairer.rewriting import attempts
from synth.repairer.rewriting.attempts import Attempts

_ARGUMENTS = ("num_mfma", "nglshift", "nllshift", "nll_zero_dscnt", "mfma_reorder", "snop_code")
_COUNTERS = ("dscnt", "vlcnt", "vscnt")


class Unwritable(Exception):
    """No edit that was tried makes the text give the wanted schedule."""


def schedules_in(text: str, given: CmsSchedule | None, function: str) -> list[Pasted]:
    """Those that can be read: of one kernel if it is `given`, and of one function if it is named."""
    kernel = given.kernel if given else None
    try:
        found = read_python(text.replace("\N{NO-BREAK SPACE}", " "), kernel, Choices(), None, function)
    except InputError:
        return []
    return [one for one in found if isinstance(one, Pasted)]


def rewritten(text: str, function: str, given: CmsSchedule, wanted: CmsSchedule, *, in_place: bool) -> str:
    """Unless `in_place`, no number is edited where it stands, since it may serve other kernels too."""
    if given.kernel != wanted.kernel:
        raise Unwritable
    draft = _Draft(text, function, given, in_place)
    if wanted.num_code_paths > given.num_code_paths:
        draft.set_argument("num_code_paths", wanted.num_code_paths)
    _rewrite_syncs(draft, wanted)
    _rewrite_table(draft, wanted)
    # One number often gives both shifts.
    with suppress(Unwritable):
        literal = islice(attempts.argument(draft.origin, "nglshift", str(wanted.nglshift), in_place), 1)
        draft.change(literal, nglshift=wanted.nglshift, nllshift=wanted.nllshift)
    for name in ("num_code_paths", *_ARGUMENTS):
        draft.set_argument(name, getattr(wanted, name))
    return draft.text


class _Draft:
    """A text, and the schedule that it is known to give."""

    def __init__(self, text: str, function: str, schedule: CmsSchedule, in_place: bool) -> None:
        self._function, self.in_place = function, in_place
        if (origin := self._origin_of(text, schedule)) is None:
            raise Unwritable
        self.text, self.schedule, self.origin = text, schedule, origin

    def change(self, ways: Attempts, **changes: Any) -> None:
        wanted = self.schedule.model_copy(update=changes)
        if meaning(wanted) == meaning(self.schedule):
            return
        for edits in filter(None, ways):
            text = edited(self.text, edits)
            if origin := self._origin_of(text, wanted):
                self.text, self.schedule, self.origin = text, wanted, origin
                return
        raise Unwritable

    def set_argument(self, name: str, value: Any) -> None:
        ways = attempts.argument(self.origin, to_camel(name), _source(value), self.in_place)
        self.change(ways, **{name: value})

    def with_lists(self, key: str, lists: Iterable[Sequence[int]]) -> dict[str, Any]:
        return self.schedule.opt_schedule | {key: tuple(map(tuple, lists))}

    def _origin_of(self, text: str, wanted: CmsSchedule) -> Origin | None:
        for found in schedules_in(text, wanted, self._function):
            try:
                schedule = CmsSchedule.from_record(found.record)
            except InputError:
                continue
            if schedule.kernel == wanted.kernel and meaning(schedule) == meaning(wanted):
                return found.origin
        return None


def meaning(schedule: CmsSchedule) -> list[object]:
    """All but the comments."""
    codes = [[_bare(one) for one in code] for code in (schedule.sync_code, schedule.snop_code)]
    numbers = [getattr(schedule, name) for name in ("num_code_paths", *_ARGUMENTS[:-1])]
    return [list(schedule.opt_schedule.items()), codes, numbers]


def _bare(instruction: Wait | Barrier | Nop) -> Wait | Barrier | Nop:
    return instruction.model_copy(update={"comment": ""})


def _source(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(str(item) if isinstance(item, int) else call_source(item) for item in value)}]"
    return str(value)


def _rewrite_syncs(draft: _Draft, wanted: CmsSchedule) -> None:
    """Item by item, or else as a whole. The slots of those that stay are left for the table."""
    before = draft.text, draft.schedule, draft.origin
    try:
        for index, target in _alignment(draft.schedule, wanted):
            _rewrite_sync(draft, wanted, index, target)
    except Unwritable:
        draft.text, draft.schedule, draft.origin = before
        draft.set_argument("sync_code", wanted.sync_code)


def _alignment(given: CmsSchedule, wanted: CmsSchedule) -> Iterator[tuple[int | None, int | None]]:
    """Pairs of a sync's place, once those before it are done, and its wanted one. None: it is new, or it goes."""
    old, new = (
        list(zip(one.slots(0).get("SYNC", ()), map(_bare, one.sync_code), strict=False)) for one in (given, wanted)
    )
    lengths = [
        (len(slots), len(one.sync_code)) for one in (given, wanted) for slots in one.opt_schedule.get("SYNC", [()])
    ]
    if any(slots != code for slots, code in lengths) or "SYNC" not in given.opt_schedule:
        raise Unwritable
    for _, i, old_end, j, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        while i < old_end or j < new_end:
            if i < old_end and j < new_end and old[i][1].op == new[j][1].op:
                yield j, j
                i, j = i + 1, j + 1
            elif old_end - i > new_end - j:
                yield j, None
                i += 1
            else:
                yield None, j
                j += 1


def _rewrite_sync(draft: _Draft, wanted: CmsSchedule, index: int | None, target: int | None) -> None:
    code, lists = draft.schedule.sync_code, draft.schedule.opt_schedule["SYNC"]
    if index is not None and target is None:
        table = draft.with_lists("SYNC", ((*slots[:index], *slots[index + 1 :]) for slots in lists))
        ways = attempts.dropped_sync(draft.origin, index)
        draft.change(ways, sync_code=(*code[:index], *code[index + 1 :]), opt_schedule=table)
    elif index is None and target is not None:
        sync, at = wanted.sync_code[target], [wanted.slots(path)["SYNC"][target] for path in range(len(lists))]
        pairs = zip(lists, at, strict=True)
        table = draft.with_lists("SYNC", ((*slots[:target], slot, *slots[target:]) for slots, slot in pairs))
        ways = attempts.new_sync(draft.origin, target, at, sync)
        draft.change(ways, sync_code=(*code[:target], sync, *code[target:]), opt_schedule=table)
    elif index is not None and isinstance(wait := wanted.sync_code[index], Wait):
        for counter in _COUNTERS:
            code, value = draft.schedule.sync_code, getattr(wait, counter)
            recounted = (*code[:index], code[index].model_copy(update={counter: value}), *code[index + 1 :])
            draft.change(attempts.count(draft.origin, index, counter, value, draft.in_place), sync_code=recounted)


def _rewrite_table(draft: _Draft, wanted: CmsSchedule) -> None:
    """Key by key, or else as a whole."""
    before = draft.text, draft.schedule, draft.origin
    try:
        _rewrite_keys(draft, wanted.opt_schedule)
        _reorder_keys(draft, list(wanted.opt_schedule))
    except Unwritable:
        draft.text, draft.schedule, draft.origin = before
        source = str(wanted.record()["optSchedule"])
        draft.change(
            attempts.argument(draft.origin, "optSchedule", source, draft.in_place), opt_schedule=wanted.opt_schedule
        )


def _rewrite_keys(draft: _Draft, wanted: dict[str, tuple[tuple[int, ...], ...]]) -> None:
    for key in draft.schedule.opt_schedule | wanted:
        table = draft.schedule.opt_schedule
        if key not in wanted:
            rest = {other: lists for other, lists in table.items() if other != key}
            draft.change(attempts.dropped_key(draft.origin, key), opt_schedule=rest)
        elif key not in table:
            ways = attempts.new_key(draft.origin, list(table), key, wanted[key])
            draft.change(ways, opt_schedule=draft.with_lists(key, wanted[key]))
        else:
            ways = attempts.slots(draft.origin, key, table[key], wanted[key], draft.in_place)
            draft.change(ways, opt_schedule=draft.with_lists(key, wanted[key]))


def _reorder_keys(draft: _Draft, order: list[str]) -> None:
    blocks = SequenceMatcher(None, list(draft.schedule.opt_schedule), order, autojunk=False).get_matching_blocks()
    staying = {key for _, start, size in blocks for key in order[start : start + size]}
    for position, key in enumerate(order):
        if key not in staying:
            table = draft.schedule.opt_schedule
            keys = [other for other in table if other != key]
            neighbour = order[position - 1] if position else keys[0]
            keys.insert(keys.index(neighbour) + bool(position), key)
            ways = attempts.moved_key(draft.origin, key, neighbour, is_after=position > 0)
            draft.change(ways, opt_schedule={other: table[other] for other in keys})
