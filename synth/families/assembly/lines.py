"""The lines of an assembly text, taken apart into labels, code and comments, with macros expanded where need be."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from synth.errors import InputError
from synth.families.assembly.llvm import ToolError, run_tool

SYMBOL = r"[A-Za-z_.$][\w.$@]*"

_LABEL = re.compile(rf'\s*({SYMBOL}|[0-9]+|"[^"]*"):')
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"?|/\*|//|;|^\s*#')
_OPENS_BLOCK = re.compile(r"\.(amdgpu_metadata|amdhsa_kernel|amd_kernel_code_t)\b")
_MARK = "synth-line"


class Line(NamedTuple):
    number: int
    # The line outside every macro that brought this one forth.
    outer: int
    labels: tuple[str, ...]
    # An instruction, a directive or nothing.
    code: str
    comment: str


def split_lines(texts: Iterable[str], *, with_blocks: bool = False) -> Iterator[Line]:
    """Kernel descriptors and metadata count as empty lines, unless `with_blocks`."""
    in_comment, block_end = False, ""
    for number, text in enumerate(texts, 1):
        if block_end:
            block_end = "" if text.lstrip().startswith(block_end) else block_end
            yield Line(number, number, (), _without_comments(text, False)[0].strip() if with_blocks else "", "")
            continue
        code, comment, in_comment = _without_comments(text, in_comment)
        labels = []
        while label := _LABEL.match(code):
            labels.append(label[1].strip('"'))
            code = code[label.end() :]
        code = code.strip()
        if block := _OPENS_BLOCK.match(code):
            code, block_end = code * with_blocks, f".end_{block[1]}"
        yield Line(number, number, tuple(labels), code, comment)


def long_comments(texts: Iterable[str]) -> Iterator[dict[int, str]]:
    """Each run of lines that comments tie together, by number, with every comment closed on its own line."""
    in_comment, run = False, {}
    for number, text in enumerate(texts, 1):
        was_open, in_comment = in_comment, _without_comments(text, in_comment)[2]
        if was_open or in_comment:
            run[number] = "/* " * was_open + text + " */" * in_comment
        if run and not in_comment:
            yield run
            run = {}


def _without_comments(text: str, in_comment: bool) -> tuple[str, str, bool]:
    """The code, its comments, and whether one is still open at the line's end."""
    code, position = "", 0
    comments: list[str] = []
    if in_comment and (position := text.find("*/") + 2) < 2:
        return "", "", True
    while found := _STRING_OR_COMMENT.search(text, position):
        code += text[position : found.start()]
        if found[0].startswith('"'):
            code, position = code + found[0], found.end()
        elif found[0] != "/*":
            return code, " ".join([*comments, text[found.start() :].strip()]), False
        elif (position := text.find("*/", found.end()) + 2) < 2:
            return code, " ".join([*comments, text[found.start() :].rstrip() + " */"]), True
        else:
            code += " "
            comments.append(text[found.start() : position])
    return code + text[position:], " ".join(comments), False


def expanded(lines: Sequence[Line], arch: str, purpose: str, folder: Path | None) -> list[Line]:
    """The lines as LLVM's assembler prints them. Marks that it passes through tell where each came from."""
    marked, depth = [], 0
    for line in lines:
        directive = line.code.split()[0].lower() if line.code else ""
        # LLVM builds disagree on how the target and the code object's version are spelled.
        code = "" if directive in (".amdgcn_target", ".amdhsa_code_object_version", ".loc", ".file") else line.code
        mark = f'.ident "{_MARK} {line.number} {depth}"' if code or line.labels else ""
        depth += (directive == ".macro") - (directive in (".endm", ".endmacro"))
        marked += [mark, "".join(f"{label}: " for label in line.labels) + code]
    arguments = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", *([f"-I={folder}"] if folder else [])]
    try:
        printed = run_tool("llvm-mc", arguments, purpose, "\n".join(marked) + "\n")
    except ToolError as error:
        place = f"line {(error.line + 1) // 2}: " if error.line else ""
        remedy = ": put it beside this file" if "include file" in str(error) else ""
        raise InputError(f"{place}{error}{remedy}") from None
    return list(_traced_back(split_lines(printed.split("\n")), lines))


def _traced_back(printed: Iterable[Line], lines: Sequence[Line]) -> Iterator[Line]:
    number = outer = 1
    for line in printed:
        if mark := re.fullmatch(rf'\.ident\s+"{_MARK} ([0-9]+) (-?[0-9]+)"', line.code):
            number = min(int(mark[1]), len(lines))
            outer = number if mark[2] == "0" else outer
        elif line.code or line.labels:
            yield Line(number, outer, line.labels, line.code, lines[number - 1].comment)
