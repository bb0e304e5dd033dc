"""A Python file's top level: the names that it defines, and the schedule functions that it registers."""

import ast
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, NamedTuple

from synth.families.cms.validator.passes import Pass
from synth.inputs.python.expressions import bound_names, in_own_scope
from synth.inputs.python.operations import Native
from synth.inputs.python.statements import Interpreter, unknown
from synth.inputs.python.values import Class, Exhausted, Function, Namespace, Scope, Stopped, Unreadable

REGISTER = "RegisterSchedule"
ARGUMENTS = ("kernel", "useLDSTr", "TLDS")
# What these change cannot be told from the names beside them.
_UNTRACEABLE = {"exec", "eval", "globals", "vars", "locals", "setattr", "__import__", "*"}


class Criteria(NamedTuple):
    """RegisterSchedule's arguments."""

    tile_config: Any
    dtype_predicate: Any
    vector_widths: Any
    matrix_inst: Any
    mfma_wave_group: Any


class Entry(NamedTuple):
    """A schedule function, or why it cannot be had."""

    node: ast.FunctionDef
    function: Function | Unreadable
    criteria: Criteria | None = None


class Module:
    def __init__(self, tree: ast.Module) -> None:
        self.interpreter = Interpreter()
        self.entries: list[Entry] = []
        self._tree = tree
        self._mentions: dict[str, set[str]] = {}
        self.standard = self._standard_scope()
        self.scope = Scope({"__name__": "CustomSchedule"}, self.standard)

    @cached_property
    def is_fragment(self) -> bool:
        """Whether the text is statements from inside a function."""
        return not any(_is_registered(node) or _looks_like_a_schedule(node) for node in in_own_scope(self._tree.body))

    def load(self) -> None:
        """Follows the top level. A statement that cannot be followed costs only the names that it could affect."""
        for statement in self._tree.body:
            if isinstance(statement, ast.ClassDef) and statement.name == REGISTER:
                continue
            for name in bound_names([statement]):
                self._mentions.setdefault(name, set()).update(_names(statement))
            try:
                self.interpreter.run([statement], self.scope)
            except Exhausted as error:
                self.interpreter.meter.start_function()
                self._forget(statement, Stopped(str(error), statement.lineno))
            except Unreadable as error:
                self._forget(statement, error)
        self.interpreter.meter.protect(self.scope)
        self._add_unregistered()

    def _standard_scope(self) -> Scope:
        interpreter = self.interpreter
        meter, modules = interpreter.meter, interpreter.modules
        validator = Namespace({"ValidatorPass": Pass})
        names = {"Pass": Pass, "ValidatorPass": Pass, "cmsv": validator, "CMSValidator": validator}
        names |= modules["dataclasses"].attributes | modules["copy"].attributes
        names |= {"product": modules["itertools"].attributes["product"], "printWarning": Native(_nothing, meter)}
        names |= {REGISTER: Native(self._register, meter), "CallableGuard": Native(lambda function: function, meter)}
        names |= {"IsaVersion": Native(lambda major, minor, patch: (major, minor, patch), meter)}
        scope = Scope(interpreter.operations.built_in() | names)
        interpreter.run(_standard_statements(), scope)
        interpreter.standard = scope.names
        return scope

    def _register(self, *values: Any, **keywords: Any) -> Native:
        criteria = Criteria(*values, **keywords)

        def decorate(function: Any) -> Any:
            if not (isinstance(function, Function) and isinstance(function.node, ast.FunctionDef)):
                raise Unreadable(f"{REGISTER} is given something other than a function of this file")
            self.entries.append(Entry(function.node, function, criteria))
            return function

        return Native(decorate, self.interpreter.meter)

    def _add_unregistered(self) -> None:
        """Those without a decorator, unless they serve another function."""
        used = {name for owner, names in self._mentions.items() for name in names if name != owner}
        taken = {entry.node for entry in self.entries}
        for value in self.scope.names.values():
            node = value.node if isinstance(value, Function) else None
            if isinstance(node, ast.FunctionDef) and _looks_like_a_schedule(node):
                if node not in taken and node.name not in used:
                    self.entries.append(Entry(node, value))
                taken.add(node)
        self.entries.sort(key=lambda entry: entry.node.lineno)

    def _forget(self, statement: ast.stmt, error: Unreadable) -> None:
        nodes = list(in_own_scope([statement]))
        for node in nodes:
            if isinstance(node, ast.FunctionDef) and (_is_registered(node) or _looks_like_a_schedule(node)):
                self.entries = [*(entry for entry in self.entries if entry.node is not node), Entry(node, error)]
        lost = set(bound_names([statement]))
        if isinstance(statement, ast.ClassDef):
            nodes += in_own_scope(statement.body)
        elif not isinstance(statement, ast.FunctionDef):
            nodes = list(ast.walk(statement))
        reached = self._reached({node.id for node in nodes if isinstance(node, ast.Name)})
        if (reached | lost) & _UNTRACEABLE:
            raise Stopped(f"{error.cause}, and the statement could change anything: take it out", error.line)
        lost |= {name for node in nodes if _is_stored_into(node) for name in _names(node)}
        lost |= reached & {name for node in ast.walk(self._tree) if isinstance(node, ast.Global) for name in node.names}
        if any(isinstance(node, ast.Call | ast.AugAssign | ast.For) or _is_stored_into(node) for node in nodes):
            lost |= self._sharing_with(reached)
        for name in lost:
            self.scope.names[name] = unknown(f"{name[:60]} depends on line {statement.lineno}, where {error.cause}")

    def _reached(self, names: set[str]) -> set[str]:
        """With every name that their definitions mention."""
        pending = list(names)
        while pending:
            mentioned = self._mentions.get(pending.pop(), set())
            self.interpreter.meter.spend(len(mentioned))
            pending += mentioned - names
            names = names | mentioned
        return names

    def _sharing_with(self, names: set[str]) -> set[str]:
        changeable = self.interpreter.meter.changeable
        data = {name: value for name, value in self.scope.names.items() if not isinstance(value, Function | Class)}
        exposed = changeable(data[name] for name in names & data.keys()).keys()
        return {name for name, value in data.items() if exposed and exposed & changeable([value]).keys()}


@cache
def _standard_statements() -> list[ast.stmt]:
    """Without line numbers, so that an error in them is blamed on the user's call."""
    tree = ast.parse(files(__package__).joinpath("standard.py").read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            node.lineno = 0
    return [statement for statement in tree.body if not isinstance(statement, ast.ImportFrom)]


def _nothing(*_values: Any) -> None:
    return None


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _is_stored_into(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)


def _is_registered(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) and any(REGISTER in ast.unparse(call) for call in node.decorator_list)


def _looks_like_a_schedule(node: ast.AST) -> bool:
    if not isinstance(node, ast.FunctionDef):
        return False
    return node.name.startswith("_get_schedule") or tuple(argument.arg for argument in node.args.args) == ARGUMENTS
