"""What interpreted Python computes with besides numbers, strings and containers, and the meter that bounds its work."""

import ast
from collections.abc import Callable, Collection, ItemsView, Iterable, Iterator, KeysView, ValuesView
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from synth.inputs.documents import MAX_NESTING

MAX_STEPS = 2_000_000
MAX_STEPS_PER_FILE = 10_000_000
_COLLECTIONS: tuple[type[Collection[Any]], ...] = (list, tuple, set, KeysView, ValuesView, ItemsView)


class Unreadable(Exception):
    """Code whose effect only Python could tell. It is no ValueError, which would pass for the code's own error."""

    def __init__(self, cause: str, line: int = 0) -> None:
        self.cause, self.line = cause, line

    def __str__(self) -> str:
        return f"line {self.line}: " * bool(self.line) + self.cause


class Stopped(Unreadable):
    """Python itself would stop here, or a limit does."""


class Exhausted(Exception):
    """The meter has run out, which ends every branch of a function at once."""


class Declined(Stopped):
    """The code turns this kernel away by an error of its own."""


class Literal(int):
    """A number that remembers where it was written."""

    node: ast.expr


class Switch(int):
    """A parameter's 0 or 1, which Tensile holds as a number or as a boolean, by where the kernel comes from."""


class Deferred(NamedTuple):
    """The value of a name, worked out when the name is read."""

    read: Callable[[], Any]


class Opaque:
    """Passed around and compared by identity. What Python would make of it as a condition is not known."""

    may_be_none = False

    def __bool__(self) -> bool:
        raise Unreadable("a function or the kernel stands as a condition: call it, or test one of its parameters")


@dataclass(eq=False)
class Table(Opaque):
    """An object that is only indexed by name, such as the kernel."""

    read: Callable[[str], Any]
    write: Callable[[str, Any], None] | None = None

    def __getitem__(self, key: str) -> Any:
        return self.read(key)

    def __setitem__(self, key: str, value: Any) -> None:
        if self.write is None:
            raise Unreadable(f"{key!s:.40} is changed, which makes another kernel")
        self.write(key, value)

    def __iter__(self) -> Iterator[str]:
        raise Unreadable("the kernel's keys are searched, and only a live kernel has them all")

    def get(self, key: str, _default: Any = None) -> Any:
        return self.read(key)

    def update(self, /, *values: Any, **keywords: Any) -> None:
        for key, value in dict(*values, **keywords).items():
            self[key] = value


@dataclass(eq=False)
class Namespace(Opaque):
    """A module or another object of ours, with just these attributes."""

    attributes: dict[str, Any]


@dataclass(eq=False)
class Scope:
    names: dict[str, Any]
    outer: "Scope | None" = None
    # The names that a function binds anywhere in its body, and so never looks for outside.
    own: frozenset[str] = frozenset()
    # The scopes of the names that it declares global or nonlocal.
    shared: dict[str, "Scope"] = field(default_factory=dict)
    is_comprehension: bool = False


@dataclass(eq=False, repr=False)
class Function(Opaque):
    node: ast.FunctionDef | ast.Lambda
    defaults: dict[str, Any]
    scope: Scope
    invoke: Callable[["Function", tuple[Any, ...], dict[str, Any]], Any]

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "lambda")[:80]

    def __call__(self, /, *values: Any, **keywords: Any) -> Any:
        return self.invoke(self, values, keywords)


@dataclass(eq=False, repr=False)
class Class(Opaque):
    name: str
    attributes: dict[str, Any]
    annotated: tuple[str, ...]
    is_dataclass: bool = False
    is_frozen: bool = False


@dataclass(eq=False, repr=False)
class Instance:
    kind: Class
    attributes: dict[str, Any] = field(default_factory=dict)
    call: ast.Call | None = None

    def __eq__(self, other: object) -> bool:
        if self.kind.is_dataclass and isinstance(other, Instance) and other.kind is self.kind:
            return all(self.attributes[name] == other.attributes[name] for name in self.kind.annotated)
        return self is other

    def __hash__(self) -> int:
        raise Unreadable(f"a {self.kind.name} is used as a key")


class Meter:
    """The work left. A step is a node evaluated or an item handled, and is paid for before it is done."""

    def __init__(self) -> None:
        self._left, self._left_in_file = MAX_STEPS, MAX_STEPS_PER_FILE
        self._lasting: dict[int, Any] = {}

    def start_function(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int) -> None:
        if steps > self._left:
            raise Exhausted(f"reading this takes more than the limit of {MAX_STEPS:,} steps: write its lists out")
        if steps > self._left_in_file:
            raise Exhausted(f"reading the file takes more than the limit of {MAX_STEPS_PER_FILE:,} steps: split it")
        self._left -= steps
        self._left_in_file -= steps

    def parts(self, value: Any) -> Iterator[Any]:
        """Everything in `value`, as often as comparing or printing it would come by."""
        level = [value]
        for _ in range(MAX_NESTING):
            yield from level
            inner: list[Any] = []
            for part in level:
                if isinstance(part, str | range):
                    self.spend(len(part) // 16 if isinstance(part, str) else len(part))
                elif not isinstance(part, int):
                    inner += (contents := _contents(part))
                    self.spend(len(contents))
            if not (level := inner):
                return
        raise Stopped(f"a value is nested deeper than the limit of {MAX_NESTING} levels: flatten it")

    def weigh(self, value: Any) -> Any:
        if not isinstance(value, int):
            for _ in self.parts(value):
                pass
        return value

    def changeable(self, values: Iterable[Any]) -> dict[int, Any]:
        """By identity, everything that can be changed through `values`."""
        seen, pending = {}, list(values)
        while pending:
            self.spend(1)
            if id(value := pending.pop()) not in seen:
                seen[id(value)] = value
                pending += _contents(value) or _captured(value)
        return {key: part for key, part in seen.items() if isinstance(part, list | dict | set | Instance | Stream)}

    def protect(self, scope: Scope) -> None:
        """Tensile calls a function many times over, so what outlives a call must not change in one."""
        self.start_function()
        self._lasting = self.changeable([scope.names])

    def keep(self, value: Any) -> None:
        self._lasting[id(value)] = value

    def before_change(self, value: Any) -> None:
        if id(value) in self._lasting:
            raise Stopped("this changes a value that outlives the call, so every call would differ: change a copy")


class Stream:
    """An iterator, whose items are paid for as they come."""

    def __init__(self, items: Iterator[Any], meter: Meter) -> None:
        self._items, self._meter = items, meter

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        self._meter.before_change(self)
        self._meter.spend(1)
        return self._meter.weigh(next(self._items))


def _contents(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, Instance):
        return list(value.attributes.values())
    return list(value) if isinstance(value, _COLLECTIONS) else []


def _captured(value: Any) -> list[Any]:
    match value:
        case Function():
            return [*value.defaults.values(), value.scope]
        case Scope():
            return [value.names, value.outer]
        case Class():
            return [value.attributes]
    return [value.receiver] if hasattr(value, "receiver") else []
