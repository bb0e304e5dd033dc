"""The edits between two CMS schedules."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

from pydantic.alias_generators import to_camel

from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Nop, Wait
from synth.families.cms.streams import StreamKind
from synth.repairer.cms_editing import (
    CODED,
    Row,
    has_rows,
    inserted,
    rows_of,
    with_key_at,
    with_rows,
    with_slot,
    with_slot_exchanged,
    with_values,
)
from synth.repairer.edits import Change, Edit, EditKind, common, gap_of, in_same_gap, spliced

CmsChange = Change[CmsSchedule]

COUNTERS = ("dscnt", "vlcnt", "vscnt")
_SETTINGS = ("num_mfma", "nglshift", "nllshift", "nll_zero_dscnt")
# The kernel keys that a schedule's function sets for itself.
_SWITCHES = {"swap_global_read_order": "SwapGlobalReadOrder", "use_plr_pack": "UsePLRPack"}
# A move's size is its distance. These put a setting, then a count, then a short move, before what is new or reordered.
_SETTING_SIZE, _COUNT_SIZE, _LARGE_SIZE = -1, 0, 4


def cms_changes(before: CmsSchedule, after: CmsSchedule) -> list[CmsChange]:
    """Both must have equally many lists under each key that they share."""
    changes = [*_settings(before, after), *_key_order(before, after)]
    for key in before.opt_schedule | after.opt_schedule | CODED:
        old, new = before.opt_schedule.get(key, ()), after.opt_schedule.get(key, ())
        if old is new and (key not in CODED or getattr(before, CODED[key]) is getattr(after, CODED[key])):
            continue
        if key in CODED and has_rows(before, key) and has_rows(after, key):
            readings = [list(_rows(before, after, key))]
            if getattr(before, CODED[key]) == getattr(after, CODED[key]):
                readings.append(list(_lists(after, key, old, new)))
            changes.extend(sorted(readings, key=len)[0])
            continue
        if key in CODED:
            old_code, new_code = (list(map(spelled, getattr(side, CODED[key]))) for side in (before, after))
            changes += _items(to_camel(CODED[key]), "", old_code, new_code, "recount")
        if old != new or (key in before.opt_schedule and key not in after.opt_schedule):
            changes += _lists(after, key, old, new)
    return changes


def spelled(code: Wait | Barrier | Nop) -> str:
    counts = ", ".join(f"{name}={count}" for name, count in _counts(code).items() if count != NO_WAIT)
    return f"{code.op}({counts})"


def _counts(code: Wait | Barrier | Nop) -> dict[str, int]:
    if isinstance(code, Wait):
        return {"dscnt": code.dscnt, "vlcnt": code.vlcnt, "vscnt": code.vscnt}
    return {"waitState": code.wait_state} if isinstance(code, Nop) else {}


def _on_path(which: int, lists: Sequence[Any]) -> str:
    return f" on code path {which}" if len(lists) > 1 else ""


def _settings(before: CmsSchedule, after: CmsSchedule) -> Iterator[CmsChange]:
    for field, name in _SWITCHES.items():
        if (value := getattr(after.kernel, field)) != getattr(before.kernel, field):
            yield Change(Edit("set", name, f"set the kernel's {name} to {value}"), _LARGE_SIZE)
    for field in _SETTINGS:
        if (old := getattr(before, field)) != (new := getattr(after, field)):
            edit = Edit("set", to_camel(field), f"change {to_camel(field)} from {old} to {new}")
            yield Change(edit, _SETTING_SIZE, partial(with_values, after, **{field: old}))
    yield from _items("mfmaReorder", "", before.mfma_reorder, after.mfma_reorder, "set")


def _key_order(before: CmsSchedule, after: CmsSchedule) -> Iterator[CmsChange]:
    old, new = [key for key in before.opt_schedule if key in after.opt_schedule], list(after.opt_schedule)
    kept = common(old, new)
    for index, key in enumerate(old):
        if index not in kept:
            now, home = new.index(key), gap_of(index, kept)
            edit = Edit("reorder", key, f"put the key {key} " + (f"after {new[now - 1]}" if now else "first"))
            yield Change(edit, _LARGE_SIZE, partial(with_key_at, after, key, home - (now < home)))


def _lists(
    after: CmsSchedule, key: str, old: Sequence[Sequence[int]], new: Sequence[Sequence[int]]
) -> Iterator[CmsChange]:
    if old and key not in after.opt_schedule and not any(old):
        yield Change(Edit("delete", key, f"delete the empty key {key}"), _LARGE_SIZE)
    lists = old or new
    for which in range(len(lists)):
        was, now, path = old[which] if old else (), new[which] if new else (), _on_path(which, lists)
        if len(was) != len(now):
            yield from _items(key, path, was, now, "move")
            continue
        for i, j in _moved_entries(was, now, in_place=key.startswith(StreamKind.PACK)):
            passing = "" if i == j else f", where it becomes entry {j}"
            edit = Edit("move", f"{key}[{i}]", f"move {key}[{i}]{path} from slot {was[i]} to {now[j]}{passing}")
            undo = with_slot if i == j else with_slot_exchanged
            yield Change(edit, abs(now[j] - was[i]), partial(undo, after, key, which, j, was[i]))


@lru_cache(maxsize=1024)
def _moved_entries(was: Sequence[int], now: Sequence[int], in_place: bool) -> list[tuple[int, int]]:
    """Each moved entry's old and new index. Packs differ from each other, so they never trade places."""
    differing = [(i, i) for i in range(len(was)) if was[i] != now[i]]
    if in_place or len(differing) < 2:
        return differing
    kept = common(was, now)
    fresh = [j for j in range(len(now)) if j not in kept.values()]
    return min(differing, list(zip((i for i in range(len(was)) if i not in kept), fresh, strict=True)), key=len)


def _items(name: str, path: str, old: Sequence[Any], new: Sequence[Any], kind: EditKind) -> Iterator[CmsChange]:
    """Between what two lists have in common, items are replaced as far as they go, and then deleted or inserted."""
    if old == new:
        return
    kept = common(old, new) if len(old) != len(new) else {}
    i = j = 0
    for old_stop, new_stop in [*kept.items(), (len(old), len(new))]:
        while i < old_stop or j < new_stop:
            place, has_old, has_new = f"{name}[{i}]", i < old_stop, j < new_stop
            if not has_new:
                yield Change(Edit("delete", place, f"delete {place}{path}, which is {old[i]}"), _LARGE_SIZE)
            elif not has_old:
                yield Change(Edit("insert", f"{name}[{j}]", f"insert {new[j]} as {name}[{j}]{path}"), _LARGE_SIZE)
            elif old[i] != new[j]:
                yield Change(Edit(kind, place, f"change {place}{path} from {old[i]} to {new[j]}"), _COUNT_SIZE)
            i, j = i + has_old, j + has_new
        i, j = i + 1, j + 1


def _rows(before: CmsSchedule, after: CmsSchedule, key: str) -> Iterator[CmsChange]:
    old, new = rows_of(before, key), rows_of(after, key)
    if old == new:
        return
    kept, pairs = matched(old, new)

    def undone(i: int | None, j: int | None) -> CmsSchedule:
        rows = new if j is None else spliced(new, j, j + 1)
        if i is not None:
            home = gap_of(i, kept)
            rows = inserted(rows, home - (j is not None and j < home), old[i])
        return with_rows(after, rows, key)

    for i, row in enumerate(old):
        place = f"{key}[{i}]"
        if (j := pairs.get(i)) is not None:
            yield from _row_changes(place, row, new[j], None if in_same_gap(i, j, kept) else j, partial(undone, i, j))
        elif i not in kept:
            edit = Edit("delete", place, f"delete {place}, the {spelled(row.code)} at {_at(row)}")
            yield Change(edit, _LARGE_SIZE, partial(undone, i, None))
    for j in sorted(set(range(len(new))) - {*kept.values(), *pairs.values()}):
        edit = Edit("insert", f"{key}[{j}]", f"insert {spelled(new[j].code)} at {_at(new[j])}, as {key}[{j}]")
        yield Change(edit, _LARGE_SIZE, partial(undone, None, j))


def _at(row: Row) -> str:
    return "slot " + " and ".join(map(str, dict.fromkeys(row.slots)))


def matched(old: Sequence[Row], new: Sequence[Row]) -> tuple[dict[int, int], dict[int, int]]:
    """The rows that are unchanged, and those that changed by no more than deleting and inserting them would take."""
    before, after = ([(row.slots, row.code.op, _counts(row.code)) for row in rows] for rows in (old, new))
    kept = common(before, after)
    fresh = [j for j in range(len(new)) if j not in kept.values()]
    options = []
    for i, (slots, op, counts) in enumerate(before):
        for j in fresh if i not in kept else ():
            if op == after[j][1]:
                shifts = [abs(a - b) for a, b in zip(slots, after[j][0], strict=True) if a != b]
                moves = len(shifts) or int(not in_same_gap(i, j, kept))
                options.append((moves + len(counts.items() - after[j][2].items()), sum(shifts), i, j))
    pairs: dict[int, int] = {}
    for edits, _, i, j in sorted(options):
        if edits <= 2 and i not in pairs and j not in pairs.values():
            pairs[i] = j
    return kept, pairs


def _row_changes(
    place: str, old: Row, new: Row, index: int | None, undone: Callable[[], CmsSchedule]
) -> Iterator[CmsChange]:
    """`index` is the row's new one, if it has passed others."""
    passing = "" if index is None else f", where it becomes entry {index}"
    for which, (source, target) in enumerate(zip(old.slots, new.slots, strict=True)):
        if source != target:
            text = f"move {place} ({old.code.op}){_on_path(which, old.slots)} from slot {source} to {target}{passing}"
            yield Change(Edit("move", place, text), abs(target - source), undone)
    if old.slots == new.slots and passing:
        yield Change(Edit("move", place, f"move {place} ({old.code.op}) within {_at(old)}{passing}"), 1, undone)
    for (name, source), target in zip(_counts(old.code).items(), _counts(new.code).values(), strict=True):
        if source != target:
            edit = Edit("recount", place, f"change the {name} of {place} from {source} to {target}")
            yield Change(edit, _COUNT_SIZE + (source == NO_WAIT), undone)
