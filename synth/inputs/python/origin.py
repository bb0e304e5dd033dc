"""Python text as a syntax tree, and where in that text the parts of a schedule were written."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.inputs.python.expressions import Display
from synth.inputs.python.values import Literal

_MAX_INDENTS = 4


class Span(NamedTuple):
    """Character offsets into the text."""

    start: int
    end: int


@dataclass(frozen=True)
class Origin:
    """A span is None, or left out, where the part was computed or its source stands for several parts.

    The source may still serve another branch or a later computation: read an edited text again before trusting it.
    """

    text: str
    path: Path | None
    # Empty for bare statements.
    function: str
    # The kernels that take this way through it, such as "TN, TransposeLDS 1".
    branch: str
    # What picks this schedule, after the file's name and `::`.
    selector: str
    definition: Span | None
    # The return statement that was taken.
    ending: Span | None
    # optSchedule's braces, and in them the expression under each key.
    table: Span | None
    entries: Mapping[str, Span]
    # Per key and code path: the brackets of the list, and each of its numbers.
    lists: Mapping[str, tuple[Span | None, ...]]
    slots: Mapping[str, tuple[tuple[Span | None, ...], ...]]
    # Per item of syncCode: its call, and each counter's number or else its argument.
    syncs: tuple[Span | None, ...]
    counts: tuple[Mapping[str, Span], ...]
    # ScheduleInfo's other numbers, such as nglshift.
    fields: Mapping[str, Span]


class Source:
    """Text that may be indented, perhaps with the first line's indentation lost in copying."""

    def __init__(self, text: str, path: Path | None) -> None:
        self.text, self.path = text, path
        lines = text.split("\n")
        self._line_ends = [end - 1 for end in accumulate(len(line) + 1 for line in lines)]
        self.tree, self._parsed_lines = _parsed(lines)
        _mark_numbers(self.tree)

    def span(self, node: ast.expr | ast.stmt | None) -> Span | None:
        if node is None or not node.lineno or node.end_lineno is None or node.end_col_offset is None:
            return None
        first = next(iter(getattr(node, "decorator_list", ())), node)
        start = self._offset(first.lineno, first.col_offset)
        start = start if first is node else self.text.rindex("@", 0, start)
        return Span(start, self._offset(node.end_lineno, node.end_col_offset))

    def places(self, info: Mapping[str, Any], displays: Mapping[int, Display]) -> dict[str, Any]:
        """The fields of an Origin that tell where ScheduleInfo's arguments, which are well formed, were written."""
        table, code = info["optSchedule"], info.get("syncCode", ())
        written = displays.get(id(table))
        entries = {
            key: node for key, (node, held) in (written.held if written else {}).items() if table.get(key) is held
        }
        lists = {key: [_display_of(slots, displays) for slots in paths] for key, paths in table.items()}
        slots = {key: [[_literal(slot) for slot in path] for path in paths] for key, paths in table.items()}
        calls = [instruction.call for instruction in code]
        counts = [_counts(instruction.attributes, instruction.call) for instruction in code]
        numbers = chain.from_iterable(chain.from_iterable(slots.values()))
        uses = Counter(chain(numbers, calls, *(count.values() for count in counts)))

        def spans(nodes: Iterable[ast.expr | None]) -> tuple[Span | None, ...]:
            return tuple(self.span(node) if uses[node] <= 1 else None for node in nodes)

        def named(nodes: Mapping[str, ast.expr | None]) -> dict[str, Span]:
            return {name: span for name, span in zip(nodes, spans(nodes.values()), strict=True) if span}

        return {
            "table": self.span(written.node if written else None),
            "entries": named(entries),
            "lists": {key: spans(nodes) for key, nodes in lists.items()},
            "slots": {key: tuple(map(spans, paths)) for key, paths in slots.items()},
            "syncs": spans(calls),
            "counts": tuple(map(named, counts)),
            "fields": named({name: _literal(value) for name, value in info.items()}),
        }

    def _offset(self, line: int, column: int) -> int:
        """Only the starts of lines were changed for parsing, so their ends are the fixed points."""
        parsed = self._parsed_lines[line - 1]
        rest = len(parsed) - column if parsed.isascii() else len(parsed.encode()[column:].decode())
        return self._line_ends[line - 1] - rest


def _literal(value: object) -> ast.expr | None:
    return value.node if isinstance(value, Literal) else None


def _display_of(slots: list[int], displays: Mapping[int, Display]) -> ast.expr | None:
    display = displays.get(id(slots))
    return display.node if display and display.held == slots else None


def _counts(attributes: Mapping[str, Any], call: ast.Call | None) -> dict[str, ast.expr | None]:
    arguments = {keyword.arg: keyword.value for keyword in call.keywords} if call else {}
    counters = (name for name in attributes if name.endswith("cnt"))
    return {name: _literal(attributes[name]) or arguments.get(name) for name in counters}


def _parsed(given: list[str]) -> tuple[ast.Module, list[str]]:
    lines = [re.sub(r"^[ \t]+", lambda blanks: blanks[0].expandtabs(4), line) for line in given]
    code = [index for index, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#")]
    if not code:
        return ast.Module([], []), lines
    indents = [len(lines[index]) - len(lines[index].lstrip()) for index in code]
    lines[code[0]] = re.sub(r"^elif\b", "if", lines[code[0]].lstrip())
    failures = []
    for indent in list(dict.fromkeys([indents[0], *sorted(indents)]))[:_MAX_INDENTS]:
        shifted = [line[min(indent, len(line) - len(line.lstrip(" "))) :] for line in lines]
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse("\n".join(shifted)), shifted
        except SyntaxError as error:
            failures.append(f"line {error.lineno or 1}: not valid Python: {error.msg}")
        except (ValueError, MemoryError, RecursionError):
            failures.append("not valid Python: it holds a stray character or is nested too deeply")
    raise InputError(failures[0])


def _mark_numbers(tree: ast.Module) -> None:
    """Turns every whole number into a Literal, with its minus sign if it has one."""
    for parent in ast.walk(tree):
        for name, child in ast.iter_fields(parent):
            if isinstance(child, list):
                child[:] = map(_marked, child)
            else:
                setattr(parent, name, _marked(child))


def _marked(node: Any) -> Any:
    is_negative = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
    constant = node.operand if is_negative else node
    if not (isinstance(constant, ast.Constant) and type(constant.value) is int):
        return node
    number = Literal(-constant.value if is_negative else constant.value)
    number.node = ast.copy_location(ast.Constant(number), node)
    return number.node
