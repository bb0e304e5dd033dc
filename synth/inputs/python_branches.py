"""Follows the statements of a schedule function down each branch that some kernel could take."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.families.cms.defaults import REQUIRED
from synth.families.cms.kernel import LAYOUTS
from synth.inputs.python_values import MISUSE, Budget, Computed, Evaluator, Table, misuse

# The layout is tested like a parameter, and is tried under this key.
LAYOUT = "layout"
INFO_FIELDS = (
    *("numCodePaths", "numMfma", "optSchedule", "syncCode", "nglshift", "nllshift"),
    *("nllZeroDscnt", "mfmaReorder", "snopCode"),
)
WIDTHS = (1, 2, 4, 8, 16)
# The values to try for a parameter that a guard reads, the likeliest first. Any other is a flag.
_CANDIDATES: dict[str, Sequence[Any]] = {
    LAYOUT: LAYOUTS,
    "LDSTrInst": (True, False),
    "TransposeLDS": (1, 0, 2),
    "Use64bShadowLimit": (1, 0),
    "VectorWidthA": WIDTHS,
    "VectorWidthB": WIDTHS,
} | {key: (value,) for key, value in REQUIRED.items()}


class Branch(NamedTuple):
    guards: dict[str, Any]  # the open parameters that were read on the way here, with the values that lead here
    settings: dict[str, Any]  # the kernel keys that it sets
    info: dict[str, Any] | Computed  # ScheduleInfo's arguments


class _Undecided(Exception):
    def __init__(self, key: str, values: Sequence[Any]) -> None:
        self.key, self.values = key, values


class _Info(dict[str, Any]):
    """A ScheduleInfo's arguments, told apart from a dict of the user's."""


def branches(
    body: Sequence[ast.stmt], arguments: Sequence[str], known: Mapping[str, Any], budget: Budget
) -> Iterator[Branch]:
    """Each way through `body` that ends in a schedule. `arguments` names its kernel, useLDSTr and TLDS."""
    pending: list[dict[str, Any]] = [{}]
    while pending:
        guards = pending.pop()
        walk = _Walk({**known, **guards}, arguments, budget)
        try:
            info = walk.result(body)
        except _Undecided as undecided:
            pending += [guards | {undecided.key: value} for value in reversed(undecided.values)]
        except Computed as computed:
            yield Branch(guards, walk.settings, computed)
        else:
            if info is not None:
                yield Branch(guards, walk.settings, info)


def _constructor(name: str, fields: Sequence[str], by_name: bool = False) -> Callable[..., Any]:
    def construct(*values: Any, **keywords: Any) -> dict[str, Any]:
        if len(values) > (0 if by_name else len(fields)) or not keywords.keys() <= set(fields[len(values) :]):
            raise TypeError(f"{name} takes {', '.join(fields)}" + ", by name" * by_name)
        arguments = dict(zip(fields, values, strict=False)) | keywords
        return _Info(arguments) if name == "ScheduleInfo" else {"op": name} | arguments

    return construct


_CONSTRUCTORS = {
    "ScheduleInfo": _constructor("ScheduleInfo", INFO_FIELDS),
    "SWaitCnt": _constructor("SWaitCnt", ("dscnt", "vlcnt", "vscnt", "comment"), by_name=True),
    "SBarrier": _constructor("SBarrier", ("comment",)),
    "SNop": _constructor("SNop", ("waitState", "comment")),
}


class _Walk:
    """One way through the statements, for one kernel."""

    def __init__(self, parameters: dict[str, Any], arguments: Sequence[str], budget: Budget) -> None:
        self.settings: dict[str, Any] = {}
        self._parameters = parameters
        tests = {f"is{layout}": partial(self._has_layout, layout) for layout in LAYOUTS}
        self._evaluator = Evaluator({**_CONSTRUCTORS, **tests}, budget)
        kernel = Table(self._read, self.settings.__setitem__)
        values = kernel, partial(self._read, "LDSTrInst"), partial(self._read, "TransposeLDS")
        self._evaluator.names.update(zip(arguments, values, strict=False))

    def result(self, body: Sequence[ast.stmt]) -> dict[str, Any] | None:
        """The schedule that is returned or, where nothing is, the one that the assignments make up."""
        evaluator = self._evaluator
        if ending := self._block(body):
            returned = evaluator.whole(evaluator.value(ending.value)) if ending.value else None
            if isinstance(returned, tuple) and len(returned) == 2:
                returned = returned[1] if returned[0] else None
            return dict(returned) if isinstance(returned, _Info) else None
        infos = [value for value in evaluator.names.values() if isinstance(value, _Info)]
        if not infos and "optSchedule" not in evaluator.names:
            return None
        assigned = {name: evaluator.names[name] for name in INFO_FIELDS if name in evaluator.names}
        return dict(evaluator.whole(infos[-1] if infos else assigned))

    def _has_layout(self, layout: str, _kernel: object) -> bool:
        return bool(self._read(LAYOUT) == layout)

    def _read(self, key: str, *default: Any) -> Any:
        for source in (self.settings, self._parameters):
            if key in source:
                return source[key]
        if key == "ProblemType":
            layout = self._read(LAYOUT)
            transposed = layout[0] == "T", layout[1] == "T"
            return {"TransposeA": transposed[0], "TransposeB": transposed[1]} | {
                "TLUA": not transposed[0],
                "TLUB": transposed[1],
            }
        raise _Undecided(key, _CANDIDATES.get(key) or list(dict.fromkeys((*default, 0, 1))))

    def _block(self, body: Sequence[ast.stmt]) -> ast.Return | None:
        for statement in body:
            if isinstance(statement, ast.Return):
                return statement
            if isinstance(statement, ast.If):
                if ending := self._block(statement.body if self._evaluator.value(statement.test) else statement.orelse):
                    return ending
                continue
            try:
                self._follow(statement)
            except Computed as computed:
                self._forget(statement, computed)
            except InputError:
                raise
            except MISUSE as error:
                raise misuse(statement, error) from None
        return None

    def _follow(self, statement: ast.stmt) -> None:
        evaluator = self._evaluator
        evaluator.budget.spend(1)
        match statement:
            case ast.Assign([ast.Attribute(holder, name)], expression) if name in INFO_FIELDS:
                if not isinstance(info := evaluator.value(holder), _Info):
                    raise Computed(statement)
                info[name] = evaluator.value(expression)
            case ast.Assign(targets, expression):
                value = evaluator.value(expression)
                for target in targets:
                    evaluator.bind(target, value)
            case ast.AnnAssign(target, _, expression):
                if expression:
                    evaluator.bind(target, evaluator.value(expression))
            case ast.AugAssign(target, _, expression):
                old = evaluator.value(target)
                new = evaluator.arithmetic(statement, old, evaluator.value(expression))
                if isinstance(old, list):
                    old[:] = new
                else:
                    evaluator.bind(target, new)
            case ast.Expr(ast.Call(ast.Name("print"))) | ast.Assert() | ast.Pass() | ast.Import() | ast.ImportFrom():
                pass
            case ast.Expr(ast.Call(ast.Attribute(_, method))) if method.startswith("disableValidation"):
                pass
            case ast.Expr(expression):
                evaluator.value(expression)
            case _:
                raise Computed(statement)

    def _forget(self, statement: ast.stmt, cause: Computed) -> None:
        """Whatever an unread statement could assign or change is unknown from here on."""
        evaluator = self._evaluator
        for node in ast.walk(statement):
            evaluator.budget.spend(1)
            if isinstance(node, ast.Return) and not isinstance(statement, ast.FunctionDef | ast.ClassDef):
                raise cause
            if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
                if isinstance(evaluator.names.get(getattr(node.value, "id", "")), Table):
                    raise cause
            elif isinstance(node, ast.Name):
                is_assigned = not isinstance(node.ctx, ast.Load)
                if not is_assigned or isinstance(statement, ast.AugAssign):
                    evaluator.spoil(evaluator.names.get(node.id), cause)
                if is_assigned:
                    evaluator.names[node.id] = cause
