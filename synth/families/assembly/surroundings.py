"""What a file holds beside a kernel's instructions, against an original's: directives, data and other functions."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from synth.families.assembly.flow import Flow
from synth.families.assembly.kernel import AssemblyKernel
from synth.families.assembly.lines import SYMBOL, Line, split_lines
from synth.families.assembly.listing import ASSIGNMENT, SECTION, Function, Listing
from synth.families.assembly.resources import GRANULE
from synth.families.assembly.statement import Statement
from synth.families.assembly.symbolic import operation, words_of

# These change nothing that runs, or only through the instructions and the target, which are compared by themselves.
_INERT = re.compile(
    r"\.(loc|file|cfi_\w+|ident|amdgcn_target|include|macro|endm|endmacro|if\w*|else\w*|endif|rept|irpc?|endr)\b"
)
_REMARKS = (".debug", ".comment")


class Change(NamedTuple):
    # In the new file.
    line: int | None
    text: str


def changes_around(new: AssemblyKernel, original: AssemblyKernel) -> Iterator[Change]:
    """A disassembly has no directives, and may be of one kernel out of many."""
    if new.listing.is_printed or original.listing.is_printed:
        yield from _of_resources(new.function, original.function)
    else:
        yield from _of_directives(new, original)
    if new.listing.is_printed == original.listing.is_printed and original.function.is_whole:
        others = _of_functions(new.listing, original.listing)
        yield from (change for name, change in others if name != original.name)


def does_the_same(statements: Sequence[Statement], index: int, other: Statement, *, is_linked: bool) -> bool:
    """Where either `is_linked`, it has a number of its own for the distance from s_getpc_b64 to data or a function."""
    one = statements[index]
    if (one.opcode, one.uses, one.writes) != (other.opcode, other.uses, other.writes):
        return False
    follows_getpc = any(earlier.opcode == "s_getpc_b64" for earlier in statements[max(index - 2, 0) : index])
    is_distance = is_linked and follows_getpc and one.opcode in ("s_add_u32", "s_addc_u32")
    return is_distance or one.text == other.text or operation(one) == operation(other)


def _of_resources(new: Function, original: Function) -> Iterator[Change]:
    names = {
        "registers": "count of vector registers",
        "accumulator_offset": "offset of the accumulators",
        "lds_bytes": "size of LDS",
        "threads": "size of a workgroup",
    }
    for field, name in names.items():
        one, other = getattr(new.resources, field), getattr(original.resources, field)
        step = GRANULE if field == "registers" else 1
        if None not in (one, other) and -one // step != -other // step:
            yield Change(None, f"the {name} is {one}, and {other} in the original")


def _of_directives(new: AssemblyKernel, original: AssemblyKernel) -> Iterator[Change]:
    if new.listing.replays not in (None, original.listing.replays):
        yield Change(None, "its target sets XNACK otherwise than the original's")
    for one, other in zip_longest(_directives(new.listing), _directives(original.listing)):
        if one and other and (one.code == other.code or _words(one, new.name) == _words(other, original.name)):
            continue
        has, had = (f"`{line.code[:80]}`" if line else "nothing" for line in (one, other))
        place = f"{original.listing.name}, line {other.number}" if other else original.listing.name
        yield Change(one.number if one else None, f"{has} stands where {place} has {had}")


def _words(line: Line, name: str) -> list[str]:
    """The kernel may have another name."""
    return words_of(re.sub(rf"(?<![\w.]){re.escape(name)}(?!\w)", "", line.code))


@lru_cache(maxsize=4)
def _directives(listing: Listing) -> list[Line]:
    """With descriptors, metadata, the labels of data, and the assignments that any of these depend on."""
    kept, assignments, section = [], [], ".text"
    for line in split_lines(listing.text.split("\n"), with_blocks=True):
        if found := SECTION.match(line.code):
            section = found[2] if found[1] == "section" else f".{found[1]}"
        if section.startswith(_REMARKS) or _INERT.match(line.code):
            continue
        if found := ASSIGNMENT.match(line.code):
            assignments.append((found[1] or found[2], line))
        elif not section.startswith(".text") and (line.labels or line.code):
            kept.append(line._replace(code="".join(f"{label}: " for label in line.labels) + line.code))
        elif line.code.startswith((".", "- .")):
            kept.append(line)
    named = {symbol for line in kept for symbol in re.findall(SYMBOL, line.code)}
    while needed := [line for symbol, line in assignments if symbol in named]:
        assignments = [each for each in assignments if each[0] not in named]
        named.update(symbol for line in needed for symbol in re.findall(SYMBOL, line.code))
        kept += needed
    return sorted(kept)


@lru_cache(maxsize=1)
def _of_functions(new: Listing, original: Listing) -> list[tuple[str, Change]]:
    """By name. A kernel with a loop of MFMAs gets a verdict of its own."""
    functions, found = {one.name: one for one in (*new.functions, *new.subroutines)}, []
    for old in (*original.functions, *original.subroutines):
        if (function := functions.get(old.name)) is None:
            found.append((old.name, Change(None, f"the function {old.name[:60]} of {original.name} is missing")))
        elif not _are_alike(function, old, new.is_printed) and not _has_verdict(function, new):
            text = f"{old.name[:60]} parts from that of {original.name}, and is no kernel with a loop of MFMAs"
            found.append((old.name, Change(function.lines[0].outer, text)))
    return found


def _has_verdict(function: Function, listing: Listing) -> bool:
    return function in listing.functions and bool(Flow(function).loops)


def _are_alike(one: Function, other: Function, is_linked: bool) -> bool:
    if [(line.labels, line.code) for line in one.lines] == [(line.labels, line.code) for line in other.lines]:
        return True
    same_code = len(one.statements) == len(other.statements) and all(
        does_the_same(one.statements, index, old, is_linked=is_linked) for index, old in enumerate(other.statements)
    )
    return same_code and Flow(one).targets == Flow(other).targets
