"""Follows Python statements, functions and plain classes as Python would run them, or refuses."""

import ast
import re
from collections.abc import Mapping, Sequence
from functools import partial
from inspect import Parameter, Signature
from typing import Any, NamedTuple, NoReturn

from synth.inputs.python.expressions import MISUSE, Evaluator, at_line, bound_names, in_own_scope
from synth.inputs.python.operations import Field
from synth.inputs.python.values import (
    Class,
    Declined,
    Deferred,
    Function,
    Instance,
    Namespace,
    Scope,
    Stopped,
    Table,
    Unreadable,
)

MAX_CALL_DEPTH = 30
# Any other special method would change what an operator does.
_HARMLESS_SPECIALS = ("__init__", "__post_init__", "__repr__", "__str__")
# The last two are where CustomSchedule is a package with a file for each function.
_STANDARD_MODULE = re.compile(r"(Tensile|rocisa)(\..*)?|.*CustomSchedule|\.+shared|\.+dispatch")


class Ending(NamedTuple):
    """A return, break or continue on its way out."""

    node: ast.stmt
    value: Any = None


class _Body(NamedTuple):
    statements: list[ast.stmt]
    own: frozenset[str]
    declarations: list[ast.Global | ast.Nonlocal]
    is_generator: bool


def unknown(cause: str) -> Deferred:
    """A name that may be bound, but not read."""

    def refuse() -> NoReturn:
        raise Unreadable(cause)

    return Deferred(refuse)


class Interpreter(Evaluator):
    def __init__(self) -> None:
        super().__init__()
        self.modules: dict[str, Namespace] = self.operations.modules()
        # What is imported from Tensile or rocisa, under whichever module path.
        self.standard: Mapping[str, Any] = {}
        self.last_return: ast.stmt | None = None
        self._bodies: dict[ast.AST, _Body] = {}
        self._depth = 0

    def run(self, statements: Sequence[ast.stmt], scope: Scope) -> Ending | None:
        for statement in statements:
            try:
                self.meter.spend(1)
                if ending := self._follow(statement, scope):
                    return ending
            except (Unreadable, *MISUSE) as error:
                raise at_line(statement, error) from None
        return None

    def function(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Function:
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        pairs = [
            *zip(positional[len(positional) - len(arguments.defaults) :], arguments.defaults, strict=True),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        defaults = {argument.arg: self.value(default, scope) for argument, default in pairs if default}
        return Function(node, defaults, scope, self._invoke)

    def instance(self, kind: Class, values: Sequence[Any], keywords: dict[str, Any]) -> Instance:
        made, members = Instance(kind), kind.attributes
        if "__init__" in members:
            self.call(members["__init__"], [made, *values], keywords)
            return made
        names = kind.annotated if kind.is_dataclass else ()
        defaults = {name: members[name] for name in names if name in members}
        parameters = [(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names]
        for name, value in self._bound(kind.name, parameters, defaults, values, keywords).items():
            made.attributes[name] = value.make() if isinstance(value, Field) else value
        if kind.is_dataclass and "__post_init__" in members:
            self.call(members["__post_init__"], [made], {})
        return made

    def _follow(self, statement: ast.stmt, scope: Scope) -> Ending | None:
        match statement:
            case ast.Assign(targets, expression):
                value = self.value(expression, scope)
                for target in targets:
                    self.bind(target, value, scope)
            case ast.Expr(expression):
                self.value(expression, scope)
            case ast.If(test, then, otherwise):
                return self.run(then if self.value(test, scope) else otherwise, scope)
            case ast.Return(result):
                return Ending(statement, result and self.value(result, scope))
            case ast.AnnAssign(target, annotation, given) if not _holds(annotation, ast.Call, ast.NamedExpr):
                if given:
                    self.bind(target, self.value(given, scope), scope)
            case ast.AugAssign():
                self._change_in_place(statement, scope)
            case ast.For() | ast.While():
                return self._loop(statement, scope)
            case ast.Break() | ast.Continue():
                return Ending(statement)
            case ast.FunctionDef() | ast.ClassDef():
                self._define(statement, scope)
            case ast.Assert(test):
                if not self.value(test, scope):
                    failure = Declined if _tests_the_kernel(test, scope) else Stopped
                    raise failure(f"Python would stop with AssertionError: {ast.unparse(test)[:80]}")
            case ast.Raise():
                raise Declined(f"Python would stop at `{ast.unparse(statement)[:80]}`")
            case ast.Delete(targets):
                for target in targets:
                    self._delete(target, scope)
            case ast.Import() | ast.ImportFrom():
                self._import(statement, scope)
            case ast.Pass() | ast.Global() | ast.Nonlocal():
                pass
            case _:
                raise Unreadable(f"a statement of the kind {type(statement).__name__} is not followed")
        return None

    def _change_in_place(self, statement: ast.AugAssign, scope: Scope) -> None:
        change = partial(self.operations.arithmetic, statement.op, in_place=True)
        if isinstance(target := statement.target, ast.Name):
            self.bind(target, change(self.value(target, scope), self.value(statement.value, scope)), scope)
        else:
            holder, key = self.place(target, scope)
            self.store(holder, key, change(holder[key], self.value(statement.value, scope)))

    def _delete(self, target: ast.expr, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            holder, key = scope.shared.get(target.id, scope).names, target.id
            self.meter.before_change(holder)
        else:
            holder, key = self.place(target, scope)
        self.meter.spend(len(holder))
        del holder[key]

    def _loop(self, loop: ast.For | ast.While, scope: Scope) -> Ending | None:
        if isinstance(loop, ast.For):
            rounds = self.iterate(self.value(loop.iter, scope))
        else:
            rounds = iter(lambda: bool(self.value(loop.test, scope)), False)
        for item in rounds:
            if isinstance(loop, ast.For):
                self.bind(loop.target, item, scope)
            ending = self.run(loop.body, scope)
            if ending and not isinstance(ending.node, ast.Continue):
                return None if isinstance(ending.node, ast.Break) else ending
        return self.run(loop.orelse, scope)

    def _define(self, node: ast.FunctionDef | ast.ClassDef, scope: Scope) -> None:
        decorators = [self.value(decorator, scope) for decorator in node.decorator_list]
        defined: Any = self._class(node, scope) if isinstance(node, ast.ClassDef) else self.function(node, scope)
        for decorator in reversed(decorators):
            defined = self.call(decorator, [defined], {})
        self.assign(node.name, defined, scope)

    def _class(self, node: ast.ClassDef, scope: Scope) -> Class:
        if node.bases or node.keywords:
            raise Unreadable(f"the class {node.name[:60]} inherits")
        inside = Scope({}, scope)
        self.run(node.body, inside)
        for name, member in inside.names.items():
            if name.startswith("__") and name not in _HARMLESS_SPECIALS:
                raise Unreadable(f"the class {node.name[:60]} defines {name[:60]}")
            # A method does not see the names of its class.
            if isinstance(member, Function) and member.scope is inside:
                member.scope = scope
        targets = (line.target for line in node.body if isinstance(line, ast.AnnAssign))
        return Class(node.name[:60], inside.names, tuple(name.id for name in targets if isinstance(name, ast.Name)))

    def _import(self, statement: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in statement.names:
            if isinstance(statement, ast.ImportFrom):
                path, name = "." * statement.level + (statement.module or ""), alias.name
                members = self.modules[path].attributes if path in self.modules else {}
            else:
                path, name = alias.name, alias.name.rpartition(".")[2]
                members = self.modules if name == path else {}
            if _STANDARD_MODULE.fullmatch(path):
                members = dict(self.standard)
            if name != "*":
                (bound,) = bound_names([alias])
                found = members.get(name if alias.asname else bound)
                self.assign(bound, unknown(f"{bound[:60]} comes from {path[:60]}") if found is None else found, scope)
            elif members:
                for member, value in members.items():
                    self.assign(member, value, scope)
            elif path != "typing":
                raise Unreadable(f"any name may come from {path[:60]}")

    def _invoke(self, function: Function, values: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        body = self._body(function.node)
        if body.is_generator:
            raise Unreadable(f"{function.name}() yields")
        if self._depth >= MAX_CALL_DEPTH:
            raise Stopped(f"calls are nested deeper than the limit of {MAX_CALL_DEPTH}")
        names = self._bound(function.name, _parameters(function.node.args), function.defaults, values, keywords)
        scope = Scope(names, function.scope, body.own)
        for declaration in body.declarations:
            self.meter.spend(len(declaration.names))
            scope.shared |= {name: _declared_scope(declaration, name, function.scope) for name in declaration.names}
        self._depth += 1
        try:
            ending = self.run(body.statements, scope)
        finally:
            self._depth -= 1
        self.last_return = ending.node if ending else None
        return ending.value if ending else None

    def _body(self, node: ast.FunctionDef | ast.Lambda) -> _Body:
        if node not in self._bodies:
            statements = node.body if isinstance(node.body, list) else [ast.copy_location(ast.Return(node.body), node)]
            inner = list(in_own_scope(statements))
            own = bound_names(statements) | {name for name, _ in _parameters(node.args)}
            declarations = [part for part in inner if isinstance(part, ast.Global | ast.Nonlocal)]
            yields = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in inner)
            self._bodies[node] = _Body(list(statements), own, declarations, yields)
        return self._bodies[node]

    def _bound(
        self,
        callee: str,
        parameters: Sequence[tuple[str, Any]],
        defaults: Mapping[str, Any],
        values: Sequence[Any],
        keywords: dict[str, Any],
    ) -> dict[str, Any]:
        self.meter.spend(5 * (1 + len(parameters)))
        signature = Signature(
            [Parameter(name, kind, default=defaults.get(name, Parameter.empty)) for name, kind in parameters]
        )
        try:
            arguments = signature.bind(*values, **keywords)
        except TypeError as error:
            raise TypeError(f"{callee}(): {error}") from None
        arguments.apply_defaults()
        return dict(arguments.arguments)


def _parameters(arguments: ast.arguments) -> list[tuple[str, Any]]:
    groups = {
        Parameter.POSITIONAL_ONLY: arguments.posonlyargs,
        Parameter.POSITIONAL_OR_KEYWORD: arguments.args,
        Parameter.VAR_POSITIONAL: [arguments.vararg] if arguments.vararg else [],
        Parameter.KEYWORD_ONLY: arguments.kwonlyargs,
        Parameter.VAR_KEYWORD: [arguments.kwarg] if arguments.kwarg else [],
    }
    return [(argument.arg, kind) for kind, group in groups.items() for argument in group]


def _declared_scope(declaration: ast.Global | ast.Nonlocal, name: str, scope: Scope) -> Scope:
    """The file's scope is the one just inside the outermost, which holds the standard names."""
    while scope.outer and scope.outer.outer and not (isinstance(declaration, ast.Nonlocal) and name in scope.own):
        scope = scope.outer
    return scope.shared.get(name, scope) if isinstance(declaration, ast.Nonlocal) else scope


def _holds(node: ast.AST, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in ast.walk(node))


def _tests_the_kernel(test: ast.expr, scope: Scope) -> bool:
    names = (part.id for part in ast.walk(test) if isinstance(part, ast.Name))
    return any(isinstance(scope.names.get(name), Table | Deferred) for name in names)
