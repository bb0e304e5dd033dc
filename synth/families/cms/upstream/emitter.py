"""Whether a CustomSchedule.py emits a slot's instructions in the order of optSchedule's keys, told from its text.

It does if one loop over those keys emits them all. Older emitters have two: shared lists first, then each code path's.
"""

import ast
from collections.abc import Iterator

from synth.errors import InputError
from synth.patches.source import Source

EMITTER = "customMainLoopSchedule"
_ADDING = ("add", "addItems", "append", "extend")
_COPYING = ("list", "dict", "tuple", "enumerate", "deepcopy")
_VIEWS = ("items", "keys", "values", "copy")


def find_emitter(source: Source) -> ast.FunctionDef | None:
    """None also for a mere stub, in a file that was cut down to its schedules."""
    for node in reversed(source.tree.body):
        if isinstance(node, ast.FunctionDef) and node.name == EMITTER:
            return node if any(isinstance(inner, ast.For | ast.While | ast.Call) for inner in ast.walk(node)) else None
    return None


def require_key_order(source: Source) -> None:
    if (emitter := find_emitter(source)) is None:
        return
    reading = _Reading(source.tree, emitter)
    loops = [(loop, outer) for loop, outer in reading.loops(emitter, ()) if outer and reading.receivers(loop)]
    over_keys = [(loop, outer) for loop, outer in loops if reading.is_in_key_order(loop.iter)]
    if len(over_keys) == 1:
        ((loop, outer),) = over_keys
        if len(reading.receivers(loop)) == 1 and not any(isinstance(one.iter, ast.Tuple | ast.List) for one in outer):
            return
    lines = " and ".join(str(loop.lineno) for loop, _ in over_keys)
    cause = (
        f"does not follow key order: it goes over a slot's keys more than once (lines {lines})"
        if len(over_keys) > 1
        else "cannot be seen to follow key order"
    )
    raise InputError(
        f"{source.path}: the emitter {EMITTER} {cause}. A schedule is safe only in the order of optSchedule's keys: "
        "update TensileLite to a revision that emits a slot's shared and per-path lists in one loop"
    )


class _Reading:
    def __init__(self, module: ast.Module, emitter: ast.FunctionDef) -> None:
        self._functions = {
            node.name: node for node in (*module.body, *ast.walk(emitter)) if isinstance(node, ast.FunctionDef)
        }
        # The variables that hold optSchedule's keys in their order.
        self._ordered = {"optSchedule"}
        statements = [node for node in ast.walk(emitter) if isinstance(node, ast.Assign | ast.For)]
        for statement in sorted(statements, key=lambda node: node.lineno):
            self._follow(statement)

    def _follow(self, statement: ast.Assign | ast.For) -> None:
        if isinstance(statement, ast.Assign):
            names = {target.id for target in statement.targets if isinstance(target, ast.Name)}
            self._ordered = self._ordered | names if self.is_in_key_order(statement.value) else self._ordered - names
        elif self.is_in_key_order(statement.iter):
            for inner in statement.body:
                match inner:
                    case ast.Assign([ast.Subscript(ast.Name(table))]):
                        self._ordered.add(table)

    def is_in_key_order(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(name):
                return name in self._ordered
            case ast.Attribute(_, "optSchedule"):
                return True
            case ast.Call(ast.Attribute(holder, view), []) if view in _VIEWS:
                return self.is_in_key_order(holder)
            case ast.Call(ast.Name(function), [argument]) if function in _COPYING:
                return self.is_in_key_order(argument)
            case ast.DictComp(generators=[generator]) | ast.ListComp(generators=[generator]):
                return self.is_in_key_order(generator.iter)
        return False

    def loops(self, node: ast.AST, outer: tuple[ast.For, ...]) -> Iterator[tuple[ast.For, tuple[ast.For, ...]]]:
        """Each loop under `node`, with the loops around it."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.For):
                yield child, outer
            yield from self.loops(child, (*outer, child) if isinstance(child, ast.For) else outer)

    def receivers(self, node: ast.AST, entered: frozenset[str] = frozenset()) -> set[str]:
        """The variables from outside `node` to which it adds something, itself or through the functions it calls."""
        found, own = set(), set()
        for inner in ast.walk(node):
            match inner:
                case ast.Name(name, ast.Store()):
                    own.add(name)
                case ast.Yield() | ast.YieldFrom():
                    found.add("yield")
                case ast.Call(ast.Attribute(holder, method)) if method in _ADDING:
                    found.add(_variable(holder))
                case ast.AugAssign(target, ast.Add(), ast.List() | ast.ListComp()):
                    found.add(f"{_variable(target)} +=")
                case ast.Call(ast.Name(name)) if name in self._functions and name not in entered:
                    entered |= {name}
                    found |= self.receivers(self._functions[name], entered)
        return found - own


def _variable(node: ast.expr) -> str:
    return _variable(node.value) if isinstance(node, ast.Subscript) else ast.unparse(node)
