"""Brings a text of one statement a line up to date with a newer printing of it."""

import re
from difflib import SequenceMatcher

from synth.patches.source import lines_of

# The statement, and what may follow it in a test's file: the quotes that close its string, and a comment.
_LINE = re.compile(r'([ \t]*)(.*?)((?:""")?[ \t]*(?:#.*)?\n?)', re.DOTALL)


def with_lines_of(text: str, before: str, after: str) -> str | None:
    """`before` is our printing of `text`. None if their statements cannot be paired."""
    lines, old, new = lines_of(text), before.splitlines(), after.splitlines()
    parts = {number: found for number, line in enumerate(lines) if (found := _LINE.fullmatch(line)) and found[2]}
    first = next((number for number, found in parts.items() if _bare(old[1]) == _bare(found[2])), None)
    # The first line is a heading, which a text may lack.
    numbers, old, new = [number for number in parts if first is not None and number >= first], old[1:], new[1:]
    if len(numbers) < len(old):
        return None
    margin = parts[numbers[0]][1].removesuffix(old[0][: -len(old[0].lstrip())])
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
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
