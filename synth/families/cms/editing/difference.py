"""The edits between two CMS schedules."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic.alias_generators import to_camel

from synth.families.cms.editing.copies import CODED, Row, has_rows, rows_of
from synth.families.cms.schedule import NO_WAIT, Barrier, CmsSchedule, Nop, Wait
from synth.families.cms.streams import StreamKind
from synth.families.editor import Edit, EditKind, common

_SETTINGS = ("num_mfma", "nglshift", "nllshift", "nll_zero_dscnt")
# The kernel keys that a schedule's function sets for itself.
_SWITCHES = {"swap_global_read_order": "SwapGlobalReadOrder", "use_plr_pack": "UsePLRPack"}


def cms_edits(before: CmsSchedule, after: CmsSchedule) -> list[Edit]:
    """Both must have equally many lists under each key that they share."""
    edits = [*_settings(before, after), *_key_order(before, after)]
    for key in before.opt_schedule | after.opt_schedule | CODED:
        entries = list(_lists(key, before.opt_schedule.get(key, ()), after.opt_schedule.get(key, ())))
        if key in CODED:
            old, new = (list(map(_spelled, getattr(side, CODED[key]))) for side in (before, after))
            entries += _items(to_camel(CODED[key]), "", old, new, "recount")
            if has_rows(before, key) and has_rows(after, key):
                by_rows = list(_rows(key, rows_of(before, key), rows_of(after, key)))
                entries = min(by_rows, entries, key=len) if old == new else by_rows
        elif key not in after.opt_schedule and not entries:
            entries = [Edit("delete", key, f"delete the empty key {key}")]
        edits += entries
    return edits


def _counts(code: Wait | Barrier | Nop) -> dict[str, int]:
    return {name: value for name, value in code.record().items() if isinstance(value, int)}


def _spelled(code: Wait | Barrier | Nop) -> str:
    return f"{code.op}({', '.join(f'{name}={count}' for name, count in _counts(code).items() if count != NO_WAIT)})"


def _on_path(which: int, lists: Sequence[Any]) -> str:
    return f" on code path {which}" if len(lists) > 1 else ""


def _settings(before: CmsSchedule, after: CmsSchedule) -> Iterator[Edit]:
    for field, name in _SWITCHES.items():
        if (value := getattr(after.kernel, field)) != getattr(before.kernel, field):
            yield Edit("set", name, f"set the kernel's {name} to {value}")
    for field in _SETTINGS:
        if (old := getattr(before, field)) != (new := getattr(after, field)):
            yield Edit("set", to_camel(field), f"change {to_camel(field)} from {old} to {new}")
    yield from _items("mfmaReorder", "", before.mfma_reorder, after.mfma_reorder, "set")


def _key_order(before: CmsSchedule, after: CmsSchedule) -> Iterator[Edit]:
    old, new = [key for key in before.opt_schedule if key in after.opt_schedule], list(after.opt_schedule)
    kept = common(old, new)
    for key in (key for index, key in enumerate(old) if index not in kept):
        now = new.index(key)
        yield Edit("reorder", key, f"put the key {key} " + (f"after {new[now - 1]}" if now else "first"))


def _lists(key: str, old: Sequence[Sequence[int]], new: Sequence[Sequence[int]]) -> Iterator[Edit]:
    for which in range(len(old or new)):
        was, now, path = old[which] if old else (), new[which] if new else (), _on_path(which, old or new)
        if len(was) != len(now):
            yield from _items(key, path, was, now, "move")
            continue
        moves = [(i, i) for i in range(len(was)) if was[i] != now[i]]
        # Packs differ from each other, so they never trade places.
        if len(moves) > 1 and not key.startswith(StreamKind.PACK):
            kept, indices = common(was, now), set(range(len(was)))
            passing = zip(sorted(indices - kept.keys()), sorted(indices - set(kept.values())), strict=True)
            moves = min(moves, list(passing), key=len)
        for i, j in moves:
            yield Edit("move", f"{key}[{i}]", f"move {key}[{i}]{path} from slot {was[i]} to {now[j]}{_as(i != j, j)}")


def _as(passes_others: bool, index: int) -> str:
    return f", where it becomes entry {index}" if passes_others else ""


def _items(name: str, path: str, old: Sequence[Any], new: Sequence[Any], kind: EditKind) -> Iterator[Edit]:
    """Between what two lists have in common, items are replaced as far as they go, and then deleted or inserted."""
    kept = common(old, new) if len(old) != len(new) else {}
    i = j = 0
    for old_stop, new_stop in [*kept.items(), (len(old), len(new))]:
        while i < old_stop or j < new_stop:
            place, has_old, has_new = f"{name}[{i}]", i < old_stop, j < new_stop
            if not has_new:
                yield Edit("delete", place, f"delete {place}{path}, which is {old[i]}")
            elif not has_old:
                yield Edit("insert", f"{name}[{j}]", f"insert {new[j]} as {name}[{j}]{path}")
            elif old[i] != new[j]:
                yield Edit(kind, place, f"change {place}{path} from {old[i]} to {new[j]}")
            i, j = i + has_old, j + has_new
        i, j = i + 1, j + 1


def _rows(key: str, old: Sequence[Row], new: Sequence[Row]) -> Iterator[Edit]:
    kept = common(*([(row.slots, _spelled(row.code)) for row in rows] for rows in (old, new)))
    gone, fresh = (
        [index for index in range(len(rows)) if index not in same] for rows, same in ((old, kept), (new, kept.values()))
    )
    pairings = []
    for i, j in ((i, j) for i in gone for j in fresh if old[i].code.op == new[j].code.op):
        passes_others = any((a < i) != (b < j) for a, b in kept.items())
        changes = list(_row_changes(f"{key}[{i}]", old[i], new[j], _as(passes_others, j)))
        pairings.append((len(changes), abs(old[i].slots[0] - new[j].slots[0]), i, j, changes))
    # A row counts as changed where that takes no more edits than deleting it and inserting another.
    for count, _, i, j, changes in sorted(pairings, key=lambda pairing: pairing[:4]):
        if count <= 2 and i in gone and j in fresh:
            gone.remove(i)
            fresh.remove(j)
            yield from changes
    for i in gone:
        yield Edit("delete", f"{key}[{i}]", f"delete {key}[{i}], the {_spelled(old[i].code)} at {_at(old[i])}")
    for j in fresh:
        yield Edit("insert", f"{key}[{j}]", f"insert {_spelled(new[j].code)} at {_at(new[j])}, as {key}[{j}]")


def _at(row: Row) -> str:
    return "slot " + " and ".join(map(str, dict.fromkeys(row.slots)))


def _row_changes(place: str, old: Row, new: Row, passing: str) -> Iterator[Edit]:
    for which, (source, target) in enumerate(zip(old.slots, new.slots, strict=True)):
        if source != target:
            text = f"move {place} ({old.code.op}){_on_path(which, old.slots)} from slot {source} to {target}{passing}"
            yield Edit("move", place, text)
    if old.slots == new.slots and passing:
        yield Edit("move", place, f"move {place} ({old.code.op}) within {_at(old)}{passing}")
    for (name, source), target in zip(_counts(old.code).items(), _counts(new.code).values(), strict=True):
        if source != target:
            yield Edit("recount", place, f"change the {name} of {place} from {source} to {target}")
