"""Edits to the items of a Python list, dict or call that keep the author's layout and comments."""

import ast
import re
from collections.abc import Iterator, Sequence

from synth.inputs.python.origin import Source, Span
from synth.patches.source import Edit

_REST_OF_LINE = re.compile(r"[ \t]*(,?)[ \t]*(#.*)?$", re.MULTILINE)
_COMMA = re.compile(r"[ \t]*,[ \t]*")


def line_start(text: str, place: int) -> int:
    return text.rfind("\n", 0, place) + 1


def inserted(text: str, neighbour: Span, item: str, *, is_after: bool) -> list[Edit]:
    """On a line of its own if the neighbour has one."""
    before = text[line_start(text, neighbour.start) : neighbour.start]
    rest, indent = _REST_OF_LINE.match(text, neighbour.end), re.sub(r"\S", " ", before)
    has_line = not before.strip() or bool(rest and rest[1] and before.rstrip().endswith("["))
    if not is_after:
        return [Edit(neighbour.start, neighbour.start, f"{item},\n{indent}" if has_line and rest else f"{item}, ")]
    if has_line and rest:
        return [
            Edit(neighbour.end, neighbour.end, "" if rest[1] else ","),
            Edit(rest.end(), rest.end(), f"\n{indent}{item},"),
        ]
    return [Edit(neighbour.end, neighbour.end, f",\n{indent}{item}" if has_line else f", {item}")]


def removed(text: str, item: Span) -> Edit:
    """With its comma, and with its line if nothing else is on it."""
    start, comma = line_start(text, item.start), _COMMA.match(text, item.end)
    end = comma.end() if comma else item.end
    if not text[start : item.start].strip() and text[end:].partition("\n")[0].strip() == "":
        return Edit(start, text.find("\n", end) + 1 or len(text), "")
    last_comma = None if comma else re.search(r",[ \t]*$", text[start : item.start])
    return Edit(start + last_comma.start() if last_comma else item.start, end, "")


def with_comment(text: str, item: Span) -> tuple[Span, str]:
    """An item up to the end of its line if only a comment follows it, and that comment."""
    rest = _REST_OF_LINE.match(text, item.end)
    return (Span(item.start, rest.end()), rest[2]) if rest and rest[2] else (item, "")


def calls_of(text: str, function: str, within: Span) -> Iterator[Span]:
    for found in re.compile(rf"\b{function}\s*\(").finditer(text, *within):
        ends = (closing.end() for closing in re.compile(r"\)").finditer(text, found.end(), within.end))
        if end := next((end for end in ends if _call(text[found.start() : end])), None):
            yield Span(found.start(), end)


def with_argument(text: str, call: Span, name: str, value: str, positional: Sequence[str] = ()) -> list[Edit]:
    """Replaces the argument, or adds it by name."""
    source = text[call.start : call.end]
    if (node := _call(source)) is None:
        return []
    given = dict(zip(positional, node.args, strict=False)) | {str(one.arg): one.value for one in node.keywords}
    lines = source.split("\n")

    def place(line: int | None, column: int | None) -> int:
        *earlier, own = lines[:line]
        return call.start + sum(len(one) + 1 for one in earlier) + len(own.encode()[:column].decode())

    if old := given.get(name):
        return [Edit(place(old.lineno, old.col_offset), place(old.end_lineno, old.end_col_offset), value)]
    arguments: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
    ends = [place(one.end_lineno, one.end_col_offset) for one in arguments]
    end = max(ends, default=call.end - 1)
    return [Edit(end, end, f"{', ' if ends else ''}{name}={value}")]


def elements(text: str, display: Span | None) -> list[Span]:
    """Nothing, unless it is a list in brackets."""
    if display is None or text[display.start] != "[":
        return []
    # The outer brackets let an expression run over several lines.
    source = Source(f"({text[display.start : display.end]})", None)
    match source.tree.body:
        case [ast.Expr(ast.List(nodes))]:
            shift = display.start - 1
            return [Span(shift + start, shift + end) for start, end in filter(None, map(source.span, nodes))]
    return []


def reassignments(text: str, within: Span, variable: str, value: str) -> Iterator[list[Edit]]:
    """For each statement that sets the variable, the last first. Others that it sets keep their value."""
    if not variable.isidentifier():
        return
    source = Source(text, None)
    statements = (node for node in ast.walk(source.tree) if isinstance(node, ast.Assign))
    for node in sorted(statements, key=lambda node: -node.lineno):
        names, whole, old = list(map(ast.unparse, node.targets)), source.span(node), source.span(node.value)
        if not (variable in names and whole and old and within.start <= whole.start < within.end):
            continue
        if others := "".join(f"{name} = " for name in names if name != variable):
            indent = text[line_start(text, whole.start) : whole.start]
            yield [Edit(whole.start, old.start, f"{variable} = {value}\n{indent}{others}")]
        elif "#" not in text[old.start : old.end]:
            yield [Edit(*old, value)]


def _call(source: str) -> ast.Call | None:
    try:
        node = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError):
        return None
    return node if isinstance(node, ast.Call) else None
