"""A user's file as text to edit, and as the bytes that a diff must match."""

import ast
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from synth.errors import InputError
from synth.files import read_verbatim

MAX_PYTHON_CHARACTERS = 4_000_000
_BYTE_ORDER_MARK = "\ufeff"


class Edit(NamedTuple):
    """`text` takes the place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `str.splitlines`, git and Python's parser break at no form feed."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The edits must not overlap. Insertions at one place keep their order."""
    parts, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[done : edit.start], edit.text]
        done = edit.end
    return "".join(parts) + text[done:]


@dataclass(frozen=True)
class Source:
    path: Path
    # With its own line ends and byte-order mark. None for a file that does not exist yet.
    stored: str | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = read_verbatim(path)
        if re.search(r"\r(?!\n)", stored):
            raise InputError(f"{path} has a line that ends in a bare carriage return: save it with LF or CRLF")
        return cls(path.resolve(), stored)

    @cached_property
    def text(self) -> str:
        """What is edited: LF line ends, and no byte-order mark."""
        return (self.stored or "").removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n")

    @cached_property
    def tree(self) -> ast.Module:
        if len(self.text) > MAX_PYTHON_CHARACTERS:
            raise InputError(f"{self.path} is longer than the limit of {MAX_PYTHON_CHARACTERS:,} characters")
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text)
        except SyntaxError as error:
            raise InputError(f"{self.path}: line {error.lineno or 1}: not valid Python: {error.msg}") from None
        except (ValueError, MemoryError, RecursionError):
            raise InputError(f"{self.path}: not valid Python: it has a stray character or nests too deeply") from None

    @cached_property
    def lines(self) -> list[str]:
        return lines_of(self.text)

    def line_start(self, number: int) -> int:
        """The offset of a line, counted from 1. Past the last line, it is the end of the text."""
        return sum(map(len, self.lines[: number - 1]))

    def span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        """The offsets of a node of `tree`, whose own columns count bytes."""
        ends = (node.lineno, node.col_offset), (node.end_lineno or node.lineno, node.end_col_offset)
        start, end = (
            self.line_start(line) + len(self.lines[line - 1].encode()[:column].decode()) for line, column in ends
        )
        return start, end

    def after_line(self, number: int, lines: str) -> Edit:
        """Inserts whole lines. A file that lacks its final newline goes on lacking it."""
        place = self.line_start(number + 1)
        is_open = place == len(self.text) > 0 and not self.text.endswith("\n")
        return Edit(place, place, "\n" + lines.removesuffix("\n") if is_open else lines)

    def as_stored(self, text: str) -> str:
        """A new `text` in this file's conventions. A line that stays keeps its own end."""
        stored = self.stored or ""
        mark = _BYTE_ORDER_MARK if stored.startswith(_BYTE_ORDER_MARK) else ""
        old, new = lines_of(stored.removeprefix(mark)), lines_of(text)
        usual = "\r\n" if 2 * stored.count("\r\n") > stored.count("\n") else "\n"
        result = [line.replace("\n", usual) for line in new]
        for there, here, count in SequenceMatcher(None, self.lines, new).get_matching_blocks():
            result[here : here + count] = old[there : there + count]
        return mark + "".join(result)
