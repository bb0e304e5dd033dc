"""Writes reordered blocks into the text that they came from. Labels, directives and all else stay where they are."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from synth.families.assembly.kernel import AssemblyKernel, AssemblySchedule, Blocks, kernels_in
from synth.families.assembly.lines import Line, split_lines
from synth.families.assembly.listing import read_listing
from synth.families.assembly.statement import Statement

_LOCATION = re.compile(r"\.loc\s")
_COMMENT_COLUMN = 40


def rewritten(kernel: AssemblyKernel, blocks: Blocks) -> AssemblySchedule:
    """The new text is read as any file is, so that what is judged is what will be written."""
    if not blocks:
        return AssemblySchedule(kernel, kernel)
    old = kernel.listing
    listing = read_listing(_Text(kernel).with_blocks(blocks), old.name, old.arch, old.folder)
    return AssemblySchedule(next(kernels_in(listing, kernel.name, kernel.label, kernel.waves)), kernel, blocks)


class _Text:
    def __init__(self, kernel: AssemblyKernel) -> None:
        self._statements, self._code = kernel.statements, kernel.function.lines
        self._texts = ["", *kernel.listing.text.split("\n")]
        self._lines = {line.number: line for line in split_lines(self._texts[1:])}
        # Per line, the .loc that gives its place in the source.
        self._locations: dict[int, str] = {}
        location = ""
        for number, line in self._lines.items():
            self._locations[number] = location = self._texts[number] if _is_location(line) else location
        self._replaced: dict[int, list[str]] = {}

    def with_blocks(self, blocks: Blocks) -> str:
        """A block's new statements take the lines of its old ones in turn. A macro that brought any is written out."""
        slots: dict[int, list[str]] = {}
        for block, statements in blocks.items():
            *others, last = self._written(block, statements)
            slots |= {number: [] for number in block} | dict(zip(block[:-1], others, strict=False))
            slots[block[-1]] = [text for texts in (*others[len(block) - 1 :], last) for text in texts]
        changed = {self._statements[number].place.outer_line for number in slots}
        emitted: dict[int, list[str]] = defaultdict(list)
        numbers = iter(range(len(self._statements)))
        for line in self._code:
            number = next(numbers) if line.code else None
            if line.outer in changed:
                emitted[line.outer] += [f"{label}:" for label in line.labels]
                if number is not None:
                    emitted[line.outer] += slots[number] if number in slots else [_line(self._statements[number], "\t")]
        replaced = self._replaced | emitted
        return "\n".join(text for number in self._lines for text in replaced.get(number, [self._texts[number]]))

    def _written(self, block: range, statements: Sequence[tuple[int | None, Statement]]) -> Iterator[list[str]]:
        """The lines of each statement: the comments above it, its .loc where that changes, and its own."""
        places = [self._statements[number].place for number in block]
        span = range(places[0].outer_line, places[-1].outer_line)
        above = self._lifted(
            span, {self._statements[n].place.outer_line: n for n, _ in reversed(statements) if n is not None}
        )
        occupied = {place.outer_line for place in places}
        # A symbol may have another value on another line of the block.
        keeps_symbols = not any(
            self._lines[number].code and not _is_location(self._lines[number]) for number in set(span) - occupied
        )
        indent = re.split(r"\S", self._texts[span.stop])[0] if not self._lines[span.stop].labels else "\t"
        location = self._locations[span.start]
        for number, statement in statements:
            if number is None:
                yield [_line(statement, indent)]
                continue
            at, texts = statement.place.outer_line, above.get(number, [])
            if self._locations[at] != location:
                texts.append(location := self._locations[at])
            is_whole_line = at == statement.place.line and not self._lines[at].labels
            is_same = keeps_symbols and is_whole_line and statement.text == self._statements[number].text
            yield [*texts, self._texts[at] if is_same else _line(statement, indent)]

    def _lifted(self, span: range, kept: dict[int, int]) -> dict[int, list[str]]:
        """Takes out the .loc lines, and the lines of comments, which go with the next statement that is kept."""
        above: dict[int, list[str]] = {}
        comments: list[str] = []
        for number in range(span.start, span.stop + 1):
            line = self._lines[number]
            if number in kept:
                above[kept[number]], comments = comments, []
            elif _is_location(line) or not (line.code or line.labels):
                self._replaced[number] = []
                comments += [] if line.code else [self._texts[number]]
        return above


def _is_location(line: Line) -> bool:
    return not line.labels and _LOCATION.match(line.code) is not None


def _line(statement: Statement, indent: str) -> str:
    return f"{indent}{statement.text:{_COMMENT_COLUMN - 1}} {statement.place.comment}".rstrip()
