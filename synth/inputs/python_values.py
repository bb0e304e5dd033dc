"""The values of Python expressions, worked out from their syntax tree. Nothing of the user's is executed."""

import ast
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.inputs.documents import MAX_NESTING, duplicate_key

MAX_STEPS = 2_000_000
MAX_NUMBER = 10**9

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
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
_BUILTINS: dict[str, Callable[..., Any]] = {
    function.__name__: function for function in (len, list, tuple, sorted, min, max, abs, int, bool, dict)
} | {
    "sum": lambda numbers: sum(numbers),
    "reversed": lambda items: list(reversed(items)),
    "enumerate": lambda *arguments: list(enumerate(*arguments)),
    "zip": lambda *lists: list(zip(*lists, strict=False)),
}
MISUSE = (TypeError, ValueError, LookupError, ZeroDivisionError, OverflowError)


class Computed(Exception):
    """A value that only running the code would give."""

    def __init__(self, node: ast.AST) -> None:
        cause = f"{node.id} is not defined here" if isinstance(node, ast.Name) else "it is computed by code"
        call = next((part for part in ast.walk(node) if isinstance(part, ast.Call)), None)
        if call is node and isinstance(node, ast.Call):
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            cause = f"it is computed by the helper function {name[:60]}()"
        super().__init__(f"line {getattr(node, 'lineno', 1)}: cannot read the schedule without running it: {cause}")


class Budget:
    """The work left for one text. A step is a node evaluated or an item handled."""

    def __init__(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise InputError(f"reading the Python text takes more than the limit of {MAX_STEPS:,} steps: paste less")


class Table(NamedTuple):
    """An object that is only indexed by name, such as the kernel. `read` takes the key and any default."""

    read: Callable[..., Any]
    write: Callable[[str, Any], None]


class Evaluator:
    def __init__(self, functions: Mapping[str, Callable[..., Any]], budget: Budget) -> None:
        self.names: dict[str, Any] = {}
        self.budget = budget
        self._functions = {**_BUILTINS, "range": self._range, **functions}
        # Containers that unread code may have changed, by identity. Holding them keeps the identities unique.
        self._spoiled: dict[int, tuple[Any, Computed]] = {}

    def value(self, node: ast.AST) -> Any:
        self.budget.spend(1)
        try:
            return self._intact(self._evaluate(node))
        except InputError:
            raise
        except MISUSE as error:
            raise misuse(node, error) from None

    def whole(self, value: Any) -> Any:
        """`value`, once everything in it is known to be intact and is paid for."""
        for part in self._parts(value):
            self._intact(part)
        return value

    def spoil(self, value: Any, cause: Computed) -> None:
        for part in self._parts(value):
            if isinstance(part, list | dict):
                self._spoiled.setdefault(id(part), (part, cause))

    def bind(self, target: ast.AST, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = value
            case ast.Tuple(targets) | ast.List(targets):
                for inner, item in zip(targets, value, strict=True):
                    self.bind(inner, item)
            case ast.Subscript(holder, index):
                container, key = self.value(holder), self.whole(self.value(index))
                if isinstance(container, Table):
                    container.write(key, self.whole(value))
                else:
                    container[key] = self.whole(value)
            case _:
                raise Computed(target)

    def arithmetic(self, node: ast.BinOp | ast.AugAssign, left: Any, right: Any) -> Any:
        if type(node.op) not in _ARITHMETIC or (isinstance(node.op, ast.Mod) and not isinstance(left, int)):
            raise Computed(node)
        for items, other in ((left, right), (right, left)):
            if isinstance(items, list | tuple | str):
                repeats = other if isinstance(node.op, ast.Mult) and isinstance(other, int) else 1
                self.budget.spend(len(items) * max(repeats, 0))
        return _small(_ARITHMETIC[type(node.op)](left, right))

    def _evaluate(self, node: ast.AST) -> Any:
        match node:
            case ast.Constant(constant) if constant is None or isinstance(constant, int | str):
                return _small(constant)
            case ast.Name(name) if name in self.names:
                found = self.names[name]
                return found() if callable(found) else found
            case ast.List(items):
                return self._items(items)
            case ast.Tuple(items):
                return tuple(self._items(items))
            case ast.Dict():
                return self._dict(node)
            case ast.UnaryOp(ast.USub() | ast.UAdd() | ast.Not() as sign, operand):
                inner = self.value(operand)
                return (not inner) if isinstance(sign, ast.Not) else -inner if isinstance(sign, ast.USub) else +inner
            case ast.BinOp(left, _, right):
                return self.arithmetic(node, self.value(left), self.value(right))
            case ast.BoolOp(kind, operands):
                for operand in operands:
                    if bool(result := self.value(operand)) == isinstance(kind, ast.Or):
                        break
                return result
            case ast.Compare(first, comparisons, others):
                sides = [self.whole(self.value(side)) for side in (first, *others)]
                return all(_COMPARISONS[type(kind)](*sides[i : i + 2]) for i, kind in enumerate(comparisons))
            case ast.IfExp(test, then, otherwise):
                return self.value(then if self.value(test) else otherwise)
            case ast.Slice(lower, upper, step):
                return slice(*(bound and self.value(bound) for bound in (lower, upper, step)))
            case ast.Subscript(holder, index):
                container, key = self.value(holder), self.whole(self.value(index))
                self.budget.spend(len(container) if isinstance(key, slice) else 0)
                return container.read(key) if isinstance(container, Table) else container[key]
            case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
                return self._comprehension(element, loops)
            case ast.JoinedStr(parts):
                return "".join(str(self.whole(self.value(part))) for part in parts)
            case ast.FormattedValue(inner_node):
                return self.value(inner_node)
            case ast.Call():
                return self._call(node)
        raise Computed(node)

    def _items(self, nodes: list[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            items += self.whole(self.value(node.value)) if isinstance(node, ast.Starred) else [self.value(node)]
        return items

    def _dict(self, node: ast.Dict) -> dict[Any, Any]:
        result, written = {}, set()
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            if key_node is None:
                result.update(self.whole(self.value(value_node)))
                continue
            if (key := self.whole(self.value(key_node))) in written:
                raise InputError(f"line {key_node.lineno}: {duplicate_key(key)}")
            written.add(key)
            result[key] = self.value(value_node)
        return result

    def _comprehension(self, element: ast.expr, loops: list[ast.comprehension]) -> list[Any]:
        if not loops:
            return [self.value(element)]
        outer, results = self.names, []
        items = self.value(loops[0].iter)
        self.budget.spend(len(outer) + len(items))
        self.names = dict(outer)
        try:
            for item in items:
                self.bind(loops[0].target, item)
                if all(self.value(condition) for condition in loops[0].ifs):
                    results += self._comprehension(element, loops[1:])
        finally:
            self.names = outer
        return results

    def _call(self, node: ast.Call) -> Any:
        function = self._callee(node)
        keywords = {keyword.arg: self.value(keyword.value) for keyword in node.keywords if keyword.arg}
        if len(keywords) < len(node.keywords):
            raise Computed(node)
        return _small(function(*self.whole(self._items(node.args)), **self.whole(keywords)))

    def _callee(self, node: ast.Call) -> Callable[..., Any]:
        match node.func:
            case ast.Name(name) if name in self._functions and name not in self.names:
                return self._functions[name]
            case ast.Attribute(holder, "get" | "append" | "extend" | "copy" | "update" as method):
                container = self.value(holder)
                if isinstance(container, Table) and method == "get":
                    return container.read
                if type(container) in (list, dict) and hasattr(container, method):
                    self.budget.spend(len(container) if method == "copy" else 0)
                    bound: Callable[..., Any] = getattr(container, method)
                    return bound
        raise Computed(node)

    def _range(self, *bounds: int) -> list[int]:
        self.budget.spend(len(range(*bounds)))
        return list(range(*bounds))

    def _intact(self, value: Any) -> Any:
        if isinstance(value, Computed):
            raise value.with_traceback(None)
        if id(value) in self._spoiled:
            raise self._spoiled[id(value)][1].with_traceback(None)
        return value

    def _parts(self, value: Any) -> Iterator[Any]:
        level = [value]
        for _ in range(MAX_NESTING):
            yield from level
            inner: list[Any] = []
            for part in level:
                if isinstance(part, str | list | tuple | dict):
                    self.budget.spend(len(part))
                    inner += () if isinstance(part, str | Table) else part.values() if isinstance(part, dict) else part
            if not (level := inner):
                return
        raise InputError(f"a value is nested deeper than the limit of {MAX_NESTING} levels: flatten it")


def misuse(node: ast.AST, error: Exception) -> InputError:
    cause = " ".join(str(error).split()).replace("<lambda>", "")[:120]
    return InputError(f"line {getattr(node, 'lineno', 1)}: Python would stop with {type(error).__name__}: {cause}")


def _small(value: Any) -> Any:
    if isinstance(value, int) and abs(value) > MAX_NUMBER:
        raise OverflowError(f"a number is above the limit of {MAX_NUMBER:,}")
    return value
