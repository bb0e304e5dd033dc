"""YAML text as plain values, built straight from the parser's events.

`yaml.load` first builds a node for each value, which takes fifty times the size of a library-logic file.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

from synth.errors import InputError
from synth.inputs.documents import MAX_NESTING, TOO_DEEP, within

# With every alias written out.
MAX_VALUES = 8_000_000

_MERGE = object()


def yaml_value(text: str) -> Any:
    try:
        return _Builder(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))).document()
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(within(place, f"not valid YAML: {str(error.problem)[:200]}")) from None
    # The constructors of dates, numbers and tagged values let Python's own errors through.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())[:200]}") from None


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        # Each finished anchor's value, with how many values it holds and how deep they lie.
        self._anchored: dict[str, tuple[Any, int, int]] = {}
        self._count = self._deepest = 0

    def document(self) -> Any:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        values = [value for value in (self._value(next(self._events), 0) for _ in starts) if value is not None]
        if values[1:]:
            raise InputError("the YAML holds several documents, parted by ---: give each its own file")
        return values[0] if values else None

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchored:
                raise _invalid(event, f"the alias *{event.anchor:.40} follows no whole value of that name")
            value, size, height = self._anchored[str(event.anchor)]
            self._add(size, depth + height)
            return value
        if event.anchor is None:
            return self._written(event, depth)
        count, deepest, self._deepest = self._count, self._deepest, depth
        value = self._written(event, depth)
        self._anchored[event.anchor] = value, self._count - count, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return value

    def _written(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            self._add(1, depth)
            return _scalar(event.value, event.tag, event.implicit)
        if event.tag not in (None, "tag:yaml.org,2002:seq", "tag:yaml.org,2002:map"):
            raise _invalid(event, f"the tag {event.tag:.60} is not plain data")
        self._add(1, depth + 1)
        items = []
        while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
            items.append(self._value(inner, depth + 1))
        if isinstance(event, yaml.SequenceStartEvent):
            return items
        own = dict(zip(items[::2], items[1::2], strict=True))
        inherited = own.pop(_MERGE, [])
        for source in inherited if isinstance(inherited, list) else [inherited]:
            if not isinstance(source, dict):
                raise _invalid(event, "<< takes a map, or a list of maps")
            own = source | own
        return own

    def _add(self, values: int, depth: int) -> None:
        self._count += values
        if self._count > MAX_VALUES:
            raise InputError(f"the YAML passes the limit of {MAX_VALUES:,} values, with aliases written out: split it")
        if depth > self._deepest:
            if depth > MAX_NESTING:
                raise InputError(TOO_DEEP)
            self._deepest = depth


@lru_cache(maxsize=4096)
def _scalar(text: str, tag: str | None, implicit: tuple[bool, bool]) -> Any:
    """The solutions of a logic file repeat the same few hundred keys and values."""
    tag = tag or yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, implicit)  # type: ignore[no-untyped-call]
    if tag == "tag:yaml.org,2002:merge":
        return _MERGE
    return yaml.constructor.SafeConstructor().construct_object(yaml.ScalarNode(tag, text), deep=True)


def _invalid(event: Any, problem: str) -> InputError:
    return InputError(f"line {event.start_mark.line + 1}: not valid YAML: {problem}")
