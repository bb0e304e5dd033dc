"""Ways to write one change to a CMS schedule into its Python, from the smallest to the largest.

None is sure to work, since a literal may feed several places: the caller reads the edited text again. Unless
`in_place`, nothing is edited where it stands, since it may serve other kernels too.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from synth.families.cms.export import call_source
from synth.families.cms.schedule import Barrier, Wait
from synth.inputs.python.origin import Origin, Span
from synth.inputs.python.records import INFO_FIELDS
from synth.patches.source import Edit
from synth.repairer.rewriting import items

Lists = Sequence[Sequence[int]]
Attempts = Iterator[list[Edit]]


def slots(origin: Origin, key: str, old: Lists, new: Lists, in_place: bool) -> Attempts:
    """The numbers that differ, the statements or lists that differ, or all that stands under the key."""
    if len(old) == len(new):
        changed = [path for path in range(len(old)) if old[path] != new[path]]
        if in_place and all(len(old[path]) == len(new[path]) for path in changed):
            rows = (row for path in changed for row in zip(origin.slots[key][path], old[path], new[path], strict=True))
            yield _replacing([(span, str(now)) for span, was, now in rows if was != now])
            if key == "SYNC" and len(set(new)) == 1:
                yield _with_added_slots(origin, old[0], new[0])
        yield _replacing([(origin.lists[key][path], str(list(new[path]))) for path in changed])
        if len(lists := items.elements(origin.text, origin.entries.get(key))) == len(new):
            literals = [(lists[path], str(list(new[path]))) for path in changed]
            if in_place:
                ways = (_reassignments(origin, origin.text[slice(*span)], source) for span, source in literals)
                yield from (list(chain(*edits)) for edits in zip(*ways, strict=False))
            yield _replacing(literals)
    if in_place and (entry := origin.entries.get(key)):
        yield from _reassignments(origin, origin.text[slice(*entry)], _literal(new))
    yield _replacing([(origin.entries.get(key), _literal(new))])


def new_key(origin: Origin, keys: Sequence[str], key: str, lists: Lists) -> Attempts:
    """After the last key."""
    if keys and (last := _entry(origin, keys[-1])):
        quote = origin.text[last.start]
        yield items.inserted(origin.text, last, f"{quote}{key}{quote}: {_literal(lists)}", is_after=True)


def dropped_key(origin: Origin, key: str) -> Attempts:
    if entry := _entry(origin, key):
        yield [items.removed(origin.text, entry)]


def moved_key(origin: Origin, key: str, neighbour: str, *, is_after: bool) -> Attempts:
    """The entry takes its comment along."""
    entry, beside = _entry(origin, key), _entry(origin, neighbour)
    if entry and beside:
        source, (whole, comment) = origin.text[entry.start : entry.end], items.with_comment(origin.text, entry)
        *others, last = items.inserted(origin.text, beside, source, is_after=is_after)
        commented = last.text.replace(f"{source},", f"{source},  {comment}") if comment else last.text
        yield [items.removed(origin.text, whole), *others, last._replace(text=commented)]


def count(origin: Origin, index: int, counter: str, value: int, in_place: bool) -> Attempts:
    if in_place:
        yield _replacing([(origin.counts[index].get(counter), str(value))])
    if call := origin.syncs[index] or _adding_statement(origin, index):
        yield items.with_argument(origin.text, call, counter, str(value))


def new_sync(origin: Origin, index: int, at: Sequence[int], sync: Wait | Barrier) -> Attempts:
    """`at` has its slot on each code path."""
    text, neighbour, is_after = origin.text, max(0, index - 1), index > 0
    if not origin.syncs:
        return
    if statement := _adding_statement(origin, neighbour):
        if is_after and isinstance(sync, Barrier):
            yield items.with_argument(text, statement, "barrier", "True")
        holder, start = text[statement.start :].partition(".")[0], items.line_start(text, statement.start)
        arguments = call_source(sync).removeprefix("SWaitCnt(")
        line = f"add({at[0]}, {arguments}" if isinstance(sync, Wait) else f"schedule.append(({at[0]}, {arguments}))"
        place = text.find("\n", statement.end) + 1 if is_after else start
        yield [Edit(place, place, f"{text[start : statement.start]}{holder}.{line}\n")]
    elif parts := _parts(origin, neighbour):
        values = [form.format(*at, call=call_source(sync)) for _, form in parts]
        pairs = zip(parts, values, strict=True)
        yield [edit for (span, _), item in pairs for edit in items.inserted(text, span, item, is_after=is_after)]


def dropped_sync(origin: Origin, index: int) -> Attempts:
    if statement := _adding_statement(origin, index):
        yield [items.removed(origin.text, statement)]
        yield items.with_argument(origin.text, statement, "barrier", "False")
    elif parts := _parts(origin, index):
        yield [items.removed(origin.text, span) for span, _ in parts]


def argument(origin: Origin, name: str, source: str, in_place: bool) -> Attempts:
    """One of ScheduleInfo's: its literal, its variable, its place in a call, or without a call a last assignment."""
    text = origin.text
    calls = list(items.calls_of(text, "ScheduleInfo", origin.definition or Span(0, len(text))))
    in_calls = [items.with_argument(text, call, name, source, INFO_FIELDS) for call in calls]
    if in_place:
        yield _replacing([(origin.fields.get(name), source)])
        for variable in dict.fromkeys(text[edit.start : edit.end] for edit in chain(*in_calls)) or [name]:
            yield from _reassignments(origin, variable, source)
    yield from in_calls
    if not calls and (first := re.search(r"^([ \t]*)optSchedule\b", text, re.MULTILINE)):
        end = len(text.rstrip())
        yield [Edit(end, end, f"\n{first[1]}{name} = {source}")]


def _reassignments(origin: Origin, variable: str, source: str) -> Attempts:
    """Each of the function's branches may have its own."""
    return items.reassignments(origin.text, origin.definition or Span(0, len(origin.text)), variable, source)


def _with_added_slots(origin: Origin, old: Sequence[int], new: Sequence[int]) -> list[Edit]:
    """In the `syncs.add(...)` statements, where one number may place both a wait and its barrier."""
    text, edits, statements = origin.text, [], [_adding_statement(origin, index) for index in range(len(old))]
    for index, call in enumerate(statements):
        if call and index and call == statements[index - 1]:
            is_apart = "barrier_idx" in text[call.start : call.end]
            if new[index] != (old[index] if is_apart else new[index - 1]):
                edits += items.with_argument(text, call, "barrier_idx", str(new[index]))
        elif call and new[index] != old[index]:
            edits += items.with_argument(text, call, "idx", str(new[index]), ["idx"])
    return edits


def _replacing(changes: Sequence[tuple[Span | None, str]]) -> list[Edit]:
    """Nothing, unless each has its place."""
    edits = [Edit(*span, source) for span, source in changes if span]
    return edits if len(edits) == len(changes) else []


def _literal(lists: Lists) -> str:
    return str([list(one) for one in lists])


def _entry(origin: Origin, key: str) -> Span | None:
    """From the key to the end of its value."""
    if (value := origin.entries.get(key)) and origin.table:
        found = re.compile(rf"""(['"]){re.escape(key)}\1\s*:\s*\Z""").search(
            origin.text, origin.table.start, value.start
        )
        return found and Span(found.start(), value.end)
    return None


def _parts(origin: Origin, index: int) -> list[tuple[Span, str]]:
    """The list items that make up one sync, each with a template for another. A table's row holds a slot and a call."""
    text, call = origin.text, origin.syncs[index]
    numbers = [path[index] for path in origin.slots["SYNC"]]
    if call is None:
        return []
    parts, row = [], (call, "{call}")
    for path, number in enumerate(numbers):
        if number is None:
            return []
        if not re.fullmatch(r"\s*,\s*", text[number.end : call.start]):
            parts.append((number, f"{{{path}}}"))
        elif text[number.start - 1] + text[call.end : call.end + 1] == "()":
            row = Span(number.start - 1, call.end + 1), f"({{{path}}}, {{call}})"
        else:
            row = Span(number.start, call.end), f"{{{path}}}, {{call}}"
    return [*parts, row]


def _adding_statement(origin: Origin, index: int) -> Span | None:
    """The `syncs.add(...)` that made a sync, in a function that uses a SyncSchedule. A barrier shares its wait's."""
    calls = list(items.calls_of(origin.text, r"\w+\.add", origin.definition or Span(0, len(origin.text))))
    # Where no number of its own tells, it is counted back from the table.
    counted = [
        call
        for call in calls
        if origin.table and call.start < origin.table.start
        for _ in range(2 if re.search(r"\bbarrier\s*=\s*True", origin.text[call.start : call.end]) else 1)
    ]

    def holding(sync: int) -> list[Span]:
        spans = filter(None, (origin.slots["SYNC"][0][sync], *origin.counts[sync].values()))
        return [call for span in spans for call in calls if call.start <= span.start < call.end]

    by_count = counted[-len(origin.syncs) :][index:] if len(counted) >= len(origin.syncs) else []
    return next(iter(holding(index) or by_count or holding(max(0, index - 1))), None)
