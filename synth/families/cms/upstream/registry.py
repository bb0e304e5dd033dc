"""The registered functions of a CustomSchedule.py, and which of them a kernel reaches, told from its text."""

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property

from synth.errors import InputError
from synth.families.cms.defaults import ISA
from synth.families.cms.export import TILE_FIELDS, Registration
from synth.patches.source import Source

DECORATOR = "RegisterSchedule"
_THIRD_BUFFER = "dtl_plus_lds_buf"
_PREDICATES = ("is16bit", "is8bit", "isTF32")


class Registry:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._statements = source.tree.body
        self.functions = [node for node in self._statements if isinstance(node, ast.FunctionDef) and _decorators(node)]
        if not self.functions and DECORATOR not in self.names:
            raise InputError(f"{source.path} has no {DECORATOR}: name the CustomSchedule.py of a recent TensileLite")
        if sum(map(len, map(_decorators, self.functions))) != sum(map(_is_registration, ast.walk(source.tree))):
            raise InputError(
                f"{source.path} calls {DECORATOR} elsewhere than on a top-level function, so the order of its "
                "registrations is unclear: use --format cms, and paste the function in"
            )

    @cached_property
    def names(self) -> set[str]:
        """Those that the file defines or imports."""
        return set(_bound_names(self._statements))

    @cached_property
    def tile_fields(self) -> tuple[str, ...]:
        """Older files have no field for a third LDS buffer."""
        fields = [node for node in self._class_body("TileConfig") if isinstance(node, ast.AnnAssign) and not node.value]
        lacks_third_buffer = len(fields) == len(TILE_FIELDS) - 1
        return tuple(field for field in TILE_FIELDS if not (lacks_third_buffer and field == _THIRD_BUFFER))

    def as_written_here(self, registration: Registration) -> Registration:
        tile = dict(zip(TILE_FIELDS, registration.tile_config, strict=True))
        if tile[_THIRD_BUFFER] and _THIRD_BUFFER not in self.tile_fields:
            raise InputError(f"{self._source.path} registers no DtlPlusLdsBuf kernel: update it, or --lds-buffers 2")
        return registration._replace(tile_config=tuple(tile[field] for field in self.tile_fields))

    def function_for(self, registration: Registration) -> ast.FunctionDef | None:
        """The first whose decorator matches. The search ends there, even if that function declines the kernel."""
        wanted = self.as_written_here(registration)
        matching = (one for one in self.functions if any(self._matches(call, wanted) for call in _decorators(one)))
        return next(matching, None)

    def serves_others(self, function: ast.FunctionDef) -> bool:
        """A mirrored tile's function may call this one, and swap A and B in what it returns."""
        mentions = (node for node in ast.walk(self._source.tree) if isinstance(node, ast.Name))
        return len(_decorators(function)) > 1 or any(node.id == function.name for node in mentions)

    def require_understood(self, code: ast.AST) -> None:
        """Refuses code that needs a name, or an argument of ScheduleInfo, that this revision lacks."""
        if DECORATOR not in self.names or "*" in self.names:
            return
        nodes = list(ast.walk(code))
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        missing = used - self.names - set(_bound_names([code])) - {n.arg for n in nodes if isinstance(n, ast.arg)}
        for method in self._class_body("ScheduleInfo"):
            if isinstance(method, ast.FunctionDef) and method.name == "__init__" and not method.args.kwarg:
                calls = [node for node in nodes if isinstance(node, ast.Call) and _name(node.func) == "ScheduleInfo"]
                known = {argument.arg for argument in (*method.args.args, *method.args.kwonlyargs)}
                missing |= {str(keyword.arg) for call in calls for keyword in call.keywords} - known
        if missing:
            names = ", ".join(sorted(missing))
            raise InputError(f"{self._source.path} lacks {names}, which this schedule needs: update TensileLite")

    def _class_body(self, name: str) -> list[ast.stmt]:
        classes = (node for node in self._statements if isinstance(node, ast.ClassDef))
        return next((node.body for node in classes if node.name == name), [])

    def _matches(self, call: ast.Call, wanted: Registration) -> bool:
        given = self._arguments(call, Registration._fields)
        tile, predicate = given.get("tile_config"), _name(given.get("dtype_predicate"))
        sizes = self._arguments(tile, self.tile_fields) if isinstance(tile, ast.Call) else {}
        expected = dict(zip(self.tile_fields, wanted.tile_config, strict=True))
        answers = [
            *(_equals(sizes.pop(field, None), value) for field, value in expected.items()),
            *(_equals(node, ISA) if field == "isa" else None for field, node in sizes.items()),
            predicate == wanted.dtype_predicate if predicate in _PREDICATES else None,
            *(_equals(given.get(field), getattr(wanted, field)) for field in Registration._fields[2:]),
        ]
        if False not in answers and None in answers:
            raise InputError(
                f"{self._source.path}: line {call.lineno}: cannot tell whether this {DECORATOR} takes the kernel: "
                "write its arguments as plain values, or use --format cms and paste the function in"
            )
        return all(answers)

    def _arguments(self, call: ast.Call, names: Sequence[str]) -> dict[str, ast.expr]:
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return {}
        given = {names[index] if index < len(names) else str(index): node for index, node in enumerate(call.args)}
        given |= {str(keyword.arg): keyword.value for keyword in call.keywords}
        return {name: self._resolved(node) for name, node in given.items()}

    def _resolved(self, node: ast.expr) -> ast.expr:
        """A constant of the file stands for its value."""
        values = self._assigned.get(_name(node), [])
        return values[0] if len(values) == 1 and _name(node) not in _PREDICATES else node

    @cached_property
    def _assigned(self) -> dict[str, list[ast.expr]]:
        values: dict[str, list[ast.expr]] = {}
        for statement in self._statements:
            match statement:
                case ast.Assign([ast.Name(name)], value):
                    values.setdefault(name, []).append(value)
        return values


def _name(node: ast.AST | None) -> str:
    return node.id if isinstance(node, ast.Name) else ""


def _is_registration(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and _name(node.func) == DECORATOR


def _decorators(function: ast.FunctionDef) -> list[ast.Call]:
    return [node for node in function.decorator_list if isinstance(node, ast.Call) and _is_registration(node)]


def _equals(node: ast.expr | None, value: object) -> bool | None:
    """None if that takes running the file."""
    try:
        return None if node is None else bool(ast.literal_eval(node) == value)
    except (ValueError, TypeError):
        return None


def _bound_names(statements: Sequence[ast.AST]) -> Iterator[str]:
    for node in (inner for statement in statements for inner in ast.walk(statement)):
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                yield name
            case ast.alias(name, alias):
                yield alias or name
