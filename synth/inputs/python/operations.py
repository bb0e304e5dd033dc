"""The operators, methods and built-in functions that interpreted Python may use. Each pays before it works."""

import ast
import itertools
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from string import Formatter
from typing import Any, NamedTuple

from synth.inputs.python.values import (
    Class,
    Instance,
    Meter,
    Namespace,
    Opaque,
    Stopped,
    Stream,
    Switch,
    Table,
    Unreadable,
)

MAX_NUMBER = 10**18

_ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_CHANGING = {"append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse"}
_CHANGING |= {"update", "setdefault", "popitem", "add", "discard"}
_READING = {"copy", "count", "index", "get", "keys", "values", "items", "join", "replace", "split", "strip"}
_READING |= {"startswith", "endswith", "lower", "upper", "removeprefix", "removesuffix", "isdigit"}
# These take no longer on a large container.
_QUICK = {"append", "extend", "add", "get", "setdefault", "keys", "values", "items"}
_ORDERLESS = (sorted, set, len, isinstance, bool, min, max, any, all)
_WIDE_FIELD = re.compile(r"\d{3}|\*")


@dataclass(eq=False, repr=False)
class Native(Opaque):
    """A function of Python's or ours, or a method of `receiver`."""

    function: Callable[..., Any]
    meter: Meter
    receiver: Any = None

    def __call__(self, /, *values: Any, **keywords: Any) -> Any:
        self.meter.spend(1)
        if self.function is not len:
            for value in (*values, *keywords.values()):
                self.meter.weigh(value if self.function in _ORDERLESS else in_order(value))
        result = self.function(*values, **keywords)
        return (
            Stream(result, self.meter) if isinstance(result, Iterator) and type(result) is not Stream else small(result)
        )


class Field(NamedTuple):
    """What dataclasses.field returns."""

    make: Callable[[], Any]


def small(value: Any) -> Any:
    if isinstance(value, int) and abs(value) > MAX_NUMBER:
        raise Stopped("a number is above the limit of 10**18")
    return value


def in_order(items: Any) -> Any:
    if isinstance(items, set) and len(items) > 1:
        raise Stopped("the order of a set depends on the Python that runs it: sort it")
    return items


class Operations:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter

    def arithmetic(self, kind: ast.operator, left: Any, right: Any, *, in_place: bool = False) -> Any:
        meter, name = self._meter, _ARITHMETIC[type(kind)]
        if isinstance(left, int | float) and isinstance(right, int | float):
            if name in ("pow", "lshift") and right > 64:
                small(MAX_NUMBER + 1)
        elif name == "mod" and isinstance(left, str):
            for field in re.findall(r"%(?:\([^)]*\))?([^a-zA-Z%]*)[a-zA-Z%]", left):
                self._require_narrow(field)
            meter.spend(len(left) + left.count("%(") * len(self.printable(right, repr)))
        elif name == "mul":
            items, times = (left, right) if isinstance(right, int) else (right, left)
            meter.spend(len(items) * max(times, 1) if isinstance(items, Sequence) and isinstance(times, int) else 0)
        else:
            meter.weigh(in_order(right) if isinstance(left, list) else right)
            meter.weigh(None if in_place and isinstance(left, list) else left)
        if in_place:
            meter.before_change(left)
        return small(getattr(operator, f"__{'i' * in_place}{name}__")(left, right))

    def compare(self, kind: ast.cmpop, left: Any, right: Any) -> Any:
        if not isinstance(kind, ast.Is | ast.IsNot):
            self._meter.weigh(left)
            self._meter.weigh(None if isinstance(kind, ast.In | ast.NotIn) and isinstance(right, dict | set) else right)
        elif _hides_identity(left, right) or _hides_identity(right, left):
            raise Stopped("`is` tests a parameter whose type is not known: use ==, or test its truth")
        elif not any(side is None or isinstance(side, bool | list | dict | Instance) for side in (left, right)):
            raise Stopped("`is` between such values depends on the Python that runs it: use ==")
        return _COMPARISONS[type(kind)](left, right)

    def printable(self, value: Any, convert: Callable[[Any], str] = str) -> str:
        for part in self._meter.parts(value):
            if not (part is None or isinstance(part, int | float | str | list | tuple | dict | range)):
                raise Unreadable("an object is turned into text")
        self._meter.spend(len(text := convert(value)))
        return text

    def formatted(self, value: Any, conversion: str | None, specification: str) -> str:
        self._require_narrow(specification)
        text = self.printable(value, {None: str, "s": str, "r": repr, "a": ascii}[conversion])
        return format(text if conversion else value, specification)

    def method(self, receiver: Any, name: str) -> Native | None:
        if isinstance(receiver, str) and name == "format":
            return Native(partial(self._format, receiver), self._meter)
        if isinstance(receiver, Native) and (receiver.function, name) == (dict, "fromkeys"):
            return Native(dict.fromkeys, self._meter)
        if isinstance(receiver, Native) and (receiver.function, name) == (itertools.chain, "from_iterable"):
            return Native(lambda lists: itertools.chain.from_iterable(map(in_order, lists)), self._meter)
        if isinstance(receiver, Table) and name in ("get", "update"):
            return Native(getattr(receiver, name), self._meter, receiver)
        if type(receiver) in (list, dict, set, tuple, str) and (name in _READING or name in _CHANGING):
            return Native(partial(self._call_method, receiver, name), self._meter, receiver)
        return None

    def built_in(self) -> dict[str, Any]:
        functions: list[Callable[..., Any]] = [len, list, tuple, dict, set, int, float, bool, range, abs, divmod]
        functions += [sorted, reversed, enumerate, zip, map, filter, iter, next, min, max, any, all]
        named = {function.__name__: function for function in functions}
        named |= {"sum": self._sum, "str": self._str, "isinstance": self._is_instance, "round": _round}
        return self._natives(named | {"print": self._print})

    def modules(self) -> dict[str, Namespace]:
        contents: dict[str, dict[str, Any]] = {
            "copy": {"deepcopy": lambda value: _deep_copy(value, {})},
            "math": {"ceil": math.ceil, "floor": math.floor, "gcd": math.gcd},
            "itertools": {"product": self._product, "chain": itertools.chain},
            "dataclasses": {"dataclass": self._dataclass, "field": _field},
        }
        return {name: Namespace(self._natives(functions)) for name, functions in contents.items()}

    def _natives(self, functions: Mapping[str, Callable[..., Any]]) -> dict[str, Any]:
        return {name: Native(function, self._meter) for name, function in functions.items()}

    def _call_method(self, receiver: Any, name: str, /, *values: Any, **keywords: Any) -> Any:
        if name in _CHANGING:
            self._meter.before_change(receiver)
        if name not in _QUICK:
            self._meter.weigh(in_order(receiver) if name == "pop" else receiver)
        if name in ("join", "replace") and values:
            values = (list(values[0]), *values[1:]) if name == "join" else values
            self._meter.spend((len(receiver) + 1) * sum(len(value) for value in values[:2]))
        return getattr(receiver, name)(*values, **keywords)

    def _format(self, template: str, /, *values: Any, **keywords: Any) -> str:
        longest = max((len(self.printable(value, repr)) for value in (*values, *keywords.values())), default=0)
        for _, name, specification, _ in Formatter().parse(template):
            if not re.fullmatch(r"\w*", name or "") or "{" in (specification or ""):
                raise Unreadable("a format field looks inside its value")
            self._require_narrow(specification or "")
            self._meter.spend(longest)
        self._meter.spend(len(template))
        return template.format(*values, **keywords)

    def _require_narrow(self, specification: str) -> None:
        self._meter.spend(100 * bool(specification))
        if _WIDE_FIELD.search(specification):
            raise Stopped("a format's width is above the limit of 99")

    def _sum(self, items: Any, /, start: Any = 0) -> Any:
        items = list(items)
        if isinstance(start, list | tuple):
            return reduce(partial(self.arithmetic, ast.Add()), items, start)
        return sum(items, start)

    def _str(self, value: Any = "", /) -> str:
        return self.printable(value)

    def _print(self, *_values: Any, **_keywords: Any) -> None:
        """Its arguments have been evaluated, and nobody reads its output."""

    def _product(self, *lists: Any, repeat: int = 1) -> Iterator[Any]:
        self._meter.spend(abs(repeat) * len(lists))
        return itertools.product(*lists, repeat=repeat)

    def _is_instance(self, value: Any, kind: Any) -> bool:
        if isinstance(kind, tuple):
            return any(self._is_instance(value, one) for one in kind)
        if isinstance(value, Opaque | Switch):
            raise Unreadable("the type of a function or of a kernel's parameter is tested")
        if isinstance(kind, Class):
            return isinstance(value, Instance) and value.kind is kind
        if isinstance(kind, Native):
            kind = str if kind.function == self._str else kind.function
        return isinstance(value, kind)

    def _dataclass(self, kind: Class | None = None, /, *, frozen: bool = False) -> Any:
        if kind is None:
            return Native(partial(self._dataclass, frozen=frozen), self._meter)
        return replace(kind, is_dataclass=True, is_frozen=frozen)


def _hides_identity(value: Any, other: Any) -> bool:
    if other is None:
        return isinstance(value, Opaque) and value.may_be_none
    return isinstance(value, Switch) or (isinstance(value, Opaque) and not isinstance(other, Opaque))


def _round(number: float, ndigits: int | None = None) -> float:
    if abs(ndigits or 0) > 18:
        small(MAX_NUMBER + 1)
    return round(number, ndigits)


def _field(*, default_factory: Callable[[], Any] | None = None, default: Any = None) -> Field:
    return Field((lambda: default) if default_factory is None else default_factory)


def _deep_copy(value: Any, copies: dict[int, Any]) -> Any:
    """What was shared is shared in the copy too."""
    if id(value) not in copies:
        match value:
            case list() | tuple() | set():
                copies[id(value)] = type(value)(_deep_copy(item, copies) for item in value)
            case dict():
                copies[id(value)] = {key: _deep_copy(item, copies) for key, item in value.items()}
            case Instance():
                copies[id(value)] = Instance(value.kind, _deep_copy(value.attributes, copies))
            case None | int() | float() | str() | range():
                return value
            case _:
                raise Unreadable("an object is copied")
    return copies[id(value)]
