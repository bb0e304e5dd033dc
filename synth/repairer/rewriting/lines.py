"""Brings a text of one statement a line up to date with a newer printing of it."""

import re
from difflib import SequenceMatcher
from itertools import dropwhile

from synth.patches.source import lines_of

# The statement, and what may follow it in a test's file: the quotes that close its string, and a comment.
_LINE = re.compile(r'([ \t]*)(.*?)((?:""")?[ \t]*(?:#.*)?\n?)', re.DOTALL)


def with_lines_of(text: str, printing: str) -> str | None:
    """Statements that differ only in spacing stay as they are. None if the text has no partition."""
    # The first line is a heading, which may share its line with the quotes of a string.
    lines, new = lines_of(text), printing.splitlines()[1:]
    parts = {number: found for number, line in enumerate(lines) if (found := _LINE.fullmatch(line)) and found[2]}
    statements = {number: _bare(found[2]) for number, found in parts.items() if not found[2].startswith("```")}
    numbers = list(dropwhile(lambda number: not statements[number].startswith("partition"), statements))
    if not numbers:
        return None
    margin = parts[numbers[0]][1].removesuffix(new[0][: -len(new[0].lstrip())])
    matcher = SequenceMatcher(None, [statements[number] for number in numbers], list(map(_bare, new)), autojunk=False)
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            continue
        fresh = [margin + line for line in new[new_start:new_end]]
        for number in numbers[start:end]:
            ending = parts[number][3]
            lines[number] = fresh.pop(0) + ending if fresh else (ending.lstrip(" \t") if ending.strip() else "")
        if fresh:
            last = numbers[end - 1]
            lines[last] = "\n".join([lines[last].removesuffix("\n"), *fresh]) + "\n" * lines[last].endswith("\n")
    return "".join(lines)


def _bare(line: str) -> str:
    return "".join(line.split()).lower()
