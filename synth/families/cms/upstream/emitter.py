"""Whether a CustomSchedule.py emits a slot's instructions in the order of optSchedule's keys, told from its text.

One shape is accepted: a loop over the slots that emits the MFMA, and then all else in one loop over those keys.
Older emitters have two: shared lists first, then each code path's.
"""

import ast
from collections import Counter
from collections.abc import Iterator

from synth.errors import InputError
from synth.patches.source import Source

EMITTER = "customMainLoopSchedule"
_ADDING = ("add", "addItems", "append", "extend")
_COPYING = ("list", "dict", "tuple", "enumerate", "deepcopy")
_VIEWS = ("items", "keys", "values", "copy")
_COMPREHENSIONS = ast.ListComp | ast.DictComp | ast.SetComp | ast.GeneratorExp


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
    loops = reading.emitting_loops()
    if len(loops) > 1:
        lines = " and ".join(str(loop.lineno) for loop in loops)
        cause = f"does not follow key order: it goes over a slot's keys more than once (lines {lines})"
    elif doubt := next(reading.doubts(loops[0]), None) if loops else emitter:
        cause = f"cannot be seen to follow key order (line {getattr(doubt, 'lineno', emitter.lineno)})"
    else:
        return
    raise InputError(
        f"{source.path}: the emitter {EMITTER} {cause}. A schedule is safe only in the order of optSchedule's keys: "
        "update TensileLite to a revision that emits a slot's shared and per-path lists in one loop"
    )


class _Reading:
    def __init__(self, module: ast.Module, emitter: ast.FunctionDef) -> None:
        self._nodes = list(ast.walk(emitter))
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        self._functions = {
            node.name: node for node in (*module.body, *self._nodes) if isinstance(node, ast.FunctionDef)
        }
        # The variables that hold optSchedule's keys in their order.
        self._ordered: set[str] = set()
        self._find_ordered()

    def emitting_loops(self) -> list[ast.For]:
        """Those over the keys, inside another loop, that add to something."""
        loops = (node for node in self._nodes if isinstance(node, ast.For) and self._is_ordered(node.iter))
        return [loop for loop in loops if self._loops_around(loop) and self._receivers(loop)]

    def doubts(self, keys: ast.For) -> Iterator[ast.AST]:
        """Each part of the emitter that could put an instruction elsewhere than the loop `keys` does."""
        slots, *further = self._loops_around(keys)
        receivers = self._receivers(keys)
        if further or len(receivers) > 1 or not _is_slot_loop(slots):
            yield slots
        elsewhere = [
            node
            for node in self._nodes
            if isinstance(node, ast.Call)
            and self._receivers(node) & receivers
            and slots in (around := self._around(node))
            and not any(one is keys or isinstance(one, ast.FunctionDef) for one in around[: around.index(slots)])
        ]
        for index, call in enumerate(elsewhere):
            is_single = isinstance(call.func, ast.Attribute) and self._loops_around(call) == [slots]
            # Only the slot's MFMA may come before the keys.
            if index or not is_single or call.lineno > keys.lineno:
                yield call
        for node in self._nodes:
            if isinstance(node, ast.expr) and self._is_ordered(node) and not self._keeps_order(node):
                yield node
            if isinstance(node, ast.Name) and node.id in receivers and not self._only_grows(node):
                yield node

    def _find_ordered(self) -> None:
        bindings = Counter(node.id for node in self._nodes if isinstance(node, ast.Name) and _is_stored(node))
        items = [node for node in self._nodes if isinstance(node, ast.Subscript) and _is_stored(node)]
        fillings = Counter(_variable(item) for item in items)
        empty = set()
        assignments = [node for node in self._nodes if isinstance(node, ast.Assign)]
        for statement in sorted(assignments, key=lambda node: node.lineno):
            match statement.targets, statement.value:
                case [ast.Name(name)], value if bindings[name] == 1 and self._is_ordered(value):
                    self._ordered.add(name)
                case [ast.Name(name)], (ast.Dict([]) | ast.Call(ast.Name("dict"), [], [])) if bindings[name] == 1:
                    empty.add(name)
                case [ast.Subscript(ast.Name(name)) as item], _ if name in empty and fillings[name] == 1:
                    is_one_pass = all(map(_is_slot_loop, self._loops_around(item)[1:]))
                    self._ordered |= {name} if is_one_pass and self._is_at_current_key(item) else set()

    def _is_ordered(self, node: ast.AST) -> bool:
        match node:
            case ast.Name(name):
                return name in self._ordered
            case ast.Attribute(_, "optSchedule"):
                return True
            case ast.Call(ast.Attribute(holder, view), []) if view in _VIEWS:
                return self._is_ordered(holder)
            case ast.Call(ast.Name(function), [argument]) if function in _COPYING:
                return self._is_ordered(argument)
            case ast.DictComp(generators=[generator]) | ast.ListComp(generators=[generator]):
                return self._is_ordered(generator.iter)
        return False

    def _keeps_order(self, table: ast.expr) -> bool:
        """Whether this use of the keys can neither move one nor single one out."""
        match parent := self._parents[table]:
            case ast.For() | ast.comprehension() | ast.Compare() | ast.Call(ast.Name("len")):
                return True
            case ast.Assign([ast.Name(name)]):
                return name in self._ordered
            case ast.Attribute():
                return self._is_ordered(self._parents[parent])
            case ast.Subscript(ctx=ast.Load() | ast.Store()):
                return self._is_at_current_key(parent)
        return self._is_ordered(parent)

    def _only_grows(self, receiver: ast.Name) -> bool:
        """Whether this use of the emitted code makes it, adds to its end or hands it on."""
        match parent := self._parents[receiver]:
            case ast.Assign() if _is_stored(receiver):
                return not self._loops_around(receiver) and receiver.id not in _names(parent.value)
            case ast.Attribute(_, method) if isinstance(call := self._parents[parent], ast.Call):
                return method.startswith(_ADDING) and call.func is parent and len(call.args + call.keywords) == 1
            case ast.Call(ast.Attribute(_, method)):
                return method in _ADDING
            case ast.Tuple():
                return isinstance(self._parents[parent], ast.Return)
        return isinstance(parent, ast.Return)

    def _is_at_current_key(self, item: ast.Subscript) -> bool:
        loops = [loop for loop in self._around(item) if isinstance(loop, ast.For) and self._is_ordered(loop.iter)]
        return isinstance(item.slice, ast.Name) and any(item.slice.id in _names(loop.target) for loop in loops)

    def _around(self, node: ast.AST) -> list[ast.AST]:
        """The innermost first."""
        found = []
        while node in self._parents:
            found.append(node := self._parents[node])
        return found

    def _loops_around(self, node: ast.AST) -> list[ast.AST]:
        return [one for one in self._around(node) if isinstance(one, ast.For | ast.While | _COMPREHENSIONS)]

    def _receivers(self, node: ast.AST, entered: frozenset[str] = frozenset()) -> set[str]:
        """The variables from outside `node` to which it adds something, itself or through the functions it calls."""
        found, own = set(), set()
        for inner in ast.walk(node):
            match inner:
                case ast.Name(name, ast.Store()):
                    own.add(name)
                case ast.Call(ast.Attribute(holder, method)) if method in _ADDING:
                    found.add(_variable(holder))
                case ast.Call(ast.Name(name)) if name in self._functions and name not in entered:
                    entered |= {name}
                    found |= self._receivers(self._functions[name], entered)
        return found - own


def _is_slot_loop(node: ast.AST) -> bool:
    return isinstance(node, ast.For) and ast.unparse(node.iter).startswith("range(-1, ")


def _is_stored(node: ast.Name | ast.Subscript) -> bool:
    return not isinstance(node.ctx, ast.Load)


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _variable(node: ast.expr) -> str:
    return _variable(node.value) if isinstance(node, ast.Subscript) else ast.unparse(node)
