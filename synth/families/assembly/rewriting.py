"""Writes reordered blocks into the text that they came from. Labels, directives and all else stay where they are."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from synth.errors import InputError
from synth.families.assembly.equivalence import differences
from synth.families.assembly.flow import MatrixLoop
from synth.families.assembly.kernel import AssemblyKernel, AssemblySchedule, Blocks, kernels_in
from synth.families.assembly.lines import Line, long_comments, split_lines
from synth.families.assembly.listing import ASSIGNMENT, read_listing
from synth.families.assembly.statement import Statement

_DEBUGGING = re.compile(r"\.(loc|file)\s")
_MACRO = re.compile(r"^[ \t]*\.macro\b.*?^[ \t]*\.endm", re.MULTILINE | re.DOTALL)
_LASTING = re.compile(rf"\\@|^[ \t]*(?:{ASSIGNMENT.pattern})", re.MULTILINE)
_COMMENT_COLUMN = 40


def rewritten(kernel: AssemblyKernel, blocks: Blocks) -> AssemblySchedule:
    """The new text is read as any file is, so that what is judged is what will be written."""
    if not blocks:
        return AssemblySchedule(kernel, kernel)
    old = kernel.listing
    listing = read_listing(_Text(kernel, blocks).changed(), old.name, old.arch, old.folder)
    return AssemblySchedule(next(kernels_in(listing, kernel.name, kernel.label, kernel.waves)), kernel, blocks)


@lru_cache(maxsize=4)
def macro_obstacle(kernel: AssemblyKernel, loop: MatrixLoop) -> str | None:
    """Why its macro cannot be written out: other code depends on a symbol that it sets, or on the count of its uses."""
    places = (kernel.statements[number].place for number in loop.body)
    place = next((place for place in places if place.line != place.outer_line), None)
    if place is None or not any(map(_LASTING.search, _MACRO.findall(kernel.listing.text))):
        return None
    blocks = {block: [(number, kernel.statements[number]) for number in block] for block in loop.blocks}
    with suppress(InputError):
        if not differences(rewritten(kernel, blocks).kernel, kernel):
            return None
    return f"other code depends on a `.set` or `\\@` in the macro of line {place.outer_line}, so write that macro out"


class _Text:
    def __init__(self, kernel: AssemblyKernel, blocks: Blocks) -> None:
        self._blocks = blocks
        self._statements, self._code = kernel.statements, kernel.function.lines
        self._texts = ["", *kernel.listing.text.split("\n")]
        for run in long_comments(self._texts[1:]):
            ends = ([self._statements[number].place.outer_line for number in (block[0], block[-1])] for block in blocks)
            if any(first <= max(run) and min(run) <= last for first, last in ends):
                self._texts[min(run) : max(run) + 1] = run.values()
        self._lines = {line.number: line for line in split_lines(self._texts[1:])}
        # Per line, the .loc that gives its place in the source.
        self._locations: dict[int, str] = {}
        location = ""
        for number, line in self._lines.items():
            is_location = not line.labels and line.code.split()[:1] == [".loc"]
            self._locations[number] = location = self._texts[number] if is_location else location
        self._replaced: dict[int, list[str]] = {}

    def changed(self) -> str:
        """A block's new statements take the lines of its old ones in turn. A macro that brought any is written out."""
        slots: dict[int, list[str]] = {}
        for block, statements in self._blocks.items():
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
        occupied = [self._statements[number].place.outer_line for number in block]
        lines = [self._lines[number] for number in range(occupied[0], occupied[-1] + 1)]
        between = [self._lines[number] for number in sorted({line.number for line in lines}.difference(occupied))]
        lifted = [line for line in between if not line.labels and (not line.code or _DEBUGGING.match(line.code))]
        self._replaced |= {line.number: [] for line in lifted}
        # A file is declared before the first .loc that names it.
        files = [self._texts[line.number] for line in lifted if line.code.startswith(".file")]
        above = self._comments_above(sorted(number for number, _ in statements if number is not None), lifted)
        # A symbol may have another value on another line of the block.
        keeps_symbols = not any(line.code and not _DEBUGGING.match(line.code) for line in between)
        indent = "\t" if lines[-1].labels else re.split(r"\S", self._texts[occupied[-1]])[0]
        location = self._locations[occupied[0]]
        for number, statement in statements:
            if number is None:
                yield [_line(statement, indent)]
                continue
            at, texts, files = statement.place.outer_line, [*files, *above[number]], []
            if self._locations[at] != location:
                texts.append(location := self._locations[at])
            is_whole_line = at == statement.place.line and not self._lines[at].labels
            is_same = keeps_symbols and is_whole_line and statement.text == self._statements[number].text
            yield [*texts, self._texts[at] if is_same else _line(statement, indent)]

    def _comments_above(self, kept: Sequence[int], lifted: Sequence[Line]) -> dict[int, list[str]]:
        """A line of comment goes with the next statement that is kept."""
        above: dict[int, list[str]] = defaultdict(list)
        for line in (line for line in lifted if not line.code):
            index = bisect_left(kept, line.number, key=lambda number: self._statements[number].place.outer_line)
            above[kept[index]].append(self._texts[line.number])
        return above


def _line(statement: Statement, indent: str) -> str:
    return f"{indent}{statement.text:{_COMMENT_COLUMN - 1}} {statement.place.comment}".rstrip()
