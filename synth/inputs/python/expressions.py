"""The values of Python expressions, worked out from their syntax tree. Nothing of the user's is executed."""

import ast
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, EnumType
from functools import partial
from typing import Any, NamedTuple

from synth.inputs.documents import duplicate_key
from synth.inputs.python.operations import Native, Operations, in_order, small
from synth.inputs.python.values import (
    Class,
    Deferred,
    Function,
    Instance,
    Meter,
    Namespace,
    Scope,
    Stopped,
    Stream,
    Table,
    Unreadable,
)

# What Python's own operations raise when the code misuses them.
MISUSE = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RuntimeError, StopIteration)
_SIGNS: dict[type, Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
}


class Display(NamedTuple):
    """A list or dict as it was written, and what it held then."""

    node: ast.List | ast.Dict
    value: Any
    held: Any


def at_line(node: ast.AST | None, error: Exception) -> Unreadable:
    """The error with the innermost line of the user's that led to it."""
    if isinstance(error, RecursionError):
        error = Stopped("the code is nested too deeply: write its lists out")
    if not isinstance(error, Unreadable):
        cause = " ".join(str(error).split()).replace("Literal", "int")[:120]
        error = Stopped(f"Python would stop with {type(error).__name__}: {cause}")
    error.line = error.line or getattr(node, "lineno", 0)
    return error


class Evaluator(ABC):
    def __init__(self) -> None:
        self.meter = Meter()
        self.operations = Operations(self.meter)
        self.displays: dict[int, Display] = {}

    @abstractmethod
    def function(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Function: ...

    @abstractmethod
    def instance(self, kind: Class, values: Sequence[Any], keywords: dict[str, Any]) -> Instance: ...

    def value(self, node: ast.expr, scope: Scope) -> Any:
        try:
            self.meter.spend(1)
            return self._evaluate(node, scope)
        except (Unreadable, *MISUSE) as error:
            raise at_line(node, error) from None

    def bind(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                self.assign(name, value, scope)
            case ast.Tuple(targets) | ast.List(targets):
                self._unpack(targets, list(self.iterate(value)), scope)
            case _:
                self.store(*self.place(target, scope), value)

    def assign(self, name: str, value: Any, scope: Scope) -> None:
        names = scope.shared.get(name, scope).names
        self.meter.before_change(names)
        names[name] = value

    def place(self, target: ast.expr, scope: Scope) -> tuple[Any, Any]:
        """The container and the key that an item or an attribute is stored under."""
        if isinstance(target, ast.Subscript):
            holder, key = self.value(target.value, scope), self.meter.weigh(self.value(target.slice, scope))
            self.meter.before_change(holder)
            return holder, key
        if isinstance(target, ast.Attribute) and isinstance(holder := self.value(target.value, scope), Instance):
            self.meter.before_change(holder)
            if holder.kind.is_frozen:
                raise AttributeError(f"{holder.kind.name} is frozen")
            return holder.attributes, target.attr
        raise Unreadable("an attribute of something other than an instance is set")

    def store(self, holder: Any, key: Any, value: Any) -> None:
        if isinstance(key, slice):
            self.meter.weigh((holder, in_order(value)))
        holder[key] = value

    def iterate(self, items: Any) -> Iterator[Any]:
        self.meter.spend(len(items) if isinstance(items, range) else 0)
        return Stream(iter(in_order(items)), self.meter)

    def call(self, callee: Any, values: Sequence[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(callee, Class):
            return self.instance(callee, values, keywords)
        if not isinstance(callee, Function | Native):
            raise TypeError("the object is not callable")
        return callee(*values, **keywords)

    def _evaluate(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.Constant(constant) if constant is None or isinstance(constant, int | float | str):
                return small(constant)
            case ast.Name(name):
                return _look_up(name, scope)
            case ast.Call():
                return self._call(node, scope)
            case ast.BinOp(left, kind, right):
                return self.operations.arithmetic(kind, self.value(left, scope), self.value(right, scope))
            case ast.List(elements):
                items = self._items(elements, scope)
                self.displays[id(items)] = Display(node, items, items.copy())
                return items
            case ast.Tuple(elements):
                return tuple(self._items(elements, scope))
            case ast.Set(elements):
                return self._set(self._items(elements, scope))
            case ast.Dict():
                return self._dict(node, scope)
            case ast.UnaryOp(sign, operand):
                return _SIGNS[type(sign)](self.value(operand, scope))
            case ast.BoolOp(kind, [*operands, last]):
                for operand in operands:
                    if bool(result := self.value(operand, scope)) == isinstance(kind, ast.Or):
                        return result
                return self.value(last, scope)
            case ast.Compare():
                return self._compare(node, scope)
            case ast.IfExp(test, then, otherwise):
                return self.value(then if self.value(test, scope) else otherwise, scope)
            case ast.Slice(lower, upper, step):
                return slice(*(bound and self.value(bound, scope) for bound in (lower, upper, step)))
            case ast.Subscript(holder, index):
                container, key = self.value(holder, scope), self.meter.weigh(self.value(index, scope))
                self.meter.spend(len(container) if isinstance(key, slice) else 0)
                return container[key]
            case ast.Attribute(holder, name):
                return self._attribute(self.value(holder, scope), name)
            case ast.GeneratorExp(element, loops):
                return Stream((self.value(element, inner) for inner in self._rounds(loops, scope)), self.meter)
            case ast.ListComp(element, loops):
                return [self.value(element, inner) for inner in self._rounds(loops, scope)]
            case ast.SetComp(element, loops):
                return self._set([self.value(element, inner) for inner in self._rounds(loops, scope)])
            case ast.DictComp(key, element, loops):
                rounds = self._rounds(loops, scope)
                return {self.meter.weigh(self.value(key, inner)): self.value(element, inner) for inner in rounds}
            case ast.JoinedStr(parts):
                return "".join(self.meter.weigh(self.value(part, scope)) for part in parts)
            case ast.FormattedValue(inner_node, conversion, specification):
                shown, form = self.value(inner_node, scope), self.value(specification, scope) if specification else ""
                return self.operations.formatted(shown, chr(conversion) if conversion > 0 else None, form)
            case ast.NamedExpr(target, expression):
                result = self.value(expression, scope)
                while scope.is_comprehension and scope.outer:
                    scope = scope.outer
                self.bind(target, result, scope)
                return result
            case ast.Lambda():
                return self.function(node, scope)
        raise Unreadable(f"the expression {ast.unparse(node)[:40]} is of a kind that is not followed")

    def _items(self, nodes: list[ast.expr], scope: Scope) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += self.iterate(self.value(node.value, scope))
            else:
                items.append(self.value(node, scope))
        return items

    def _set(self, items: list[Any]) -> set[Any]:
        return set(self.meter.weigh(items))

    def _dict(self, node: ast.Dict, scope: Scope) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        written = {}
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            if key_node is None:
                result = {**result, **self.meter.weigh(self.value(value_node, scope))}
                self.meter.spend(len(result))
            elif (key := self.meter.weigh(self.value(key_node, scope))) in written:
                raise Stopped(str(duplicate_key(key)), key_node.lineno)
            else:
                result[key] = self.value(value_node, scope)
                written[key] = value_node, result[key]
        self.displays[id(result)] = Display(node, result, written)
        return result

    def _compare(self, node: ast.Compare, scope: Scope) -> bool:
        left = self.value(node.left, scope)
        for kind, other in zip(node.ops, node.comparators, strict=True):
            if not self.operations.compare(kind, left, left := self.value(other, scope)):
                return False
        return True

    def _rounds(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        """A comprehension's scope, once a round. As in Python, only the first iterable is evaluated at once."""
        inner = Scope({}, scope, bound_names([loop.target for loop in loops]), is_comprehension=True)

        def rounds(depth: int, items: Iterator[Any]) -> Iterator[Scope]:
            for item in items:
                self.bind(loops[depth].target, item, inner)
                if not all(self.value(condition, inner) for condition in loops[depth].ifs):
                    continue
                if depth + 1 == len(loops):
                    yield inner
                else:
                    yield from rounds(depth + 1, self.iterate(self.value(loops[depth + 1].iter, inner)))

        return rounds(0, self.iterate(self.value(loops[0].iter, scope)))

    def _unpack(self, targets: list[ast.expr], items: list[Any], scope: Scope) -> None:
        for index, target in enumerate(targets):
            if isinstance(target, ast.Starred) and (end := len(items) - len(targets) + index + 1) >= index:
                items[index:end] = [items[index:end]]
        if len(items) != len(targets):
            raise ValueError(f"{len(items)} values cannot be unpacked into {len(targets)} names")
        for target, item in zip(targets, items, strict=True):
            self.bind(target.value if isinstance(target, ast.Starred) else target, item, scope)

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        callee, values = self.value(node.func, scope), self._items(node.args, scope)
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            given = self.value(keyword.value, scope)
            for name, value in [(keyword.arg, given)] if keyword.arg else self.iterate({**given}.items()):
                if name in keywords:
                    raise TypeError(f"the keyword {name} is given twice")
                keywords[name] = value
        result = self.call(callee, values, keywords)
        if isinstance(callee, Class):
            result.call = node
        return result

    def _attribute(self, holder: Any, name: str) -> Any:
        if isinstance(holder, Instance | Namespace) and name in holder.attributes:
            return holder.attributes[name]
        if isinstance(holder, Instance):
            if name not in holder.kind.attributes:
                raise AttributeError(f"{holder.kind.name} has no attribute {name}")
            found = holder.kind.attributes[name]
            return Native(partial(found, holder), self.meter, holder) if isinstance(found, Function) else found
        if isinstance(holder, Class) and name in holder.attributes:
            return holder.attributes[name]
        if isinstance(holder, EnumType):
            member: Enum = holder[name]
            return member
        if (method := self.operations.method(holder, name)) is None:
            raise Unreadable(f"{'the kernel' if isinstance(holder, Table) else 'a value'} is asked for .{name[:60]}")
        return method


def _look_up(name: str, innermost: Scope) -> Any:
    scope: Scope | None = innermost
    while scope:
        scope = scope.shared.get(name, scope)
        if name in scope.names:
            found = scope.names[name]
            return found.read() if isinstance(found, Deferred) else found
        if name in scope.own:
            raise Stopped(f"Python would stop with UnboundLocalError: {name[:60]} has no value yet")
        scope = scope.outer
    raise Unreadable(f"{name[:60]} is not defined here")


def in_own_scope(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Every node below these, except in the bodies of functions and classes and the targets of comprehensions."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            pending += [*node.decorator_list, node.args]
        elif isinstance(node, ast.ClassDef):
            pending += [*node.decorator_list, *node.bases]
        elif not isinstance(node, ast.Lambda):
            pending += ast.iter_child_nodes(node)


def bound_names(nodes: Sequence[ast.AST]) -> frozenset[str]:
    names = set()
    for node in in_own_scope(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(name := getattr(node, "name", None), str):
            names.add(name)
    return frozenset(names)
