"""An assembly file as its functions and their statements."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from synth.errors import InputError
from synth.families.assembly.disassembly import as_assembly, is_disassembly, target_line
from synth.families.assembly.lines import SYMBOL, Line, expanded, split_lines
from synth.families.assembly.opcodes import forms_of
from synth.families.assembly.resources import Resources, declaration, declared_resources
from synth.families.assembly.signs import CODE_FILE
from synth.families.assembly.statement import NotPlainError, Place, Statement, decode, unknown
from synth.loop.instruction import Unit
from synth.loop.machine import DEFAULT_ARCH, architectures
from synth.loop.occupancy import Occupancy
from synth.loop.wait_states import instruction_set

_TARGET = re.compile(r"^\s*(?:\.amdgcn_target|amdhsa\.target:).*?(gfx[0-9a-z-]+)(\S*)", re.MULTILINE)
_TRACED = re.compile(r"^// Traced on a SIMD: workgroups ([1-8]), waves of each ([1-8])(, staggered)?$", re.MULTILINE)
_FUNCTION = re.compile(rf'\.type\s+"?({SYMBOL})"?\s*,\s*@function')
ASSIGNMENT = re.compile(rf"\.(?:set|equ|equiv)\s+({SYMBOL})|({SYMBOL})\s*=")
_MACRO = re.compile(r"\.(macro|if\w*|rept|irpc?|include)\b", re.IGNORECASE)
SECTION = re.compile(r"\.(text|data|rodata|bss|section)\b\s*\"?([\w.]*)")
_RAW_WORDS = re.compile(r"\.(long|int|word|short|byte|quad|inst|[248]byte)\b")
_INSTRUCTION = re.compile(r"(s|v|ds|buffer|tbuffer|global|flat|scratch|image)_\w+(\s|$)")


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    arch: str
    resources: Resources
    lines: Sequence[Line]
    # It is declared as a function, and so is not a fragment that may stop anywhere.
    is_whole: bool
    # Every subroutine of its file begins by awaiting all accesses, as LLVM's calling convention has it.
    calls_await: bool = False

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        """A label after the last instruction belongs to none of them."""
        found, is_indexed = [], False
        labels: tuple[str, ...] = ()
        for line in self.lines:
            labels += line.labels
            if not line.code:
                continue
            statement = _plain(line.code, self.arch) or unknown(line.code)
            # Between these two, vector instructions add an index to the registers that they name.
            if statement.opcode in ("s_set_gpr_idx_on", "s_set_gpr_idx_off"):
                is_indexed = statement.opcode.endswith("on")
            elif is_indexed and statement.unit in (Unit.VECTOR, Unit.MFMA):
                statement = unknown(line.code)
            elif self.calls_await and statement.opcode == "s_swappc_b64":
                statement = replace(statement, reads_left=0, loads_left=0)
            found.append(replace(statement, place=Place(line.number, line.outer, line.comment, labels)))
            labels = ()
        return tuple(found)

    @cached_property
    def labels(self) -> dict[str, int]:
        """The number of the statement that each stands before."""
        ending: dict[str, int] = {}
        for number, label in ((line.number, label) for line in self.lines for label in line.labels):
            if label in ending and not label.isdecimal():
                raise InputError(
                    f"line {number} defines {label[:60]} again: if another kernel begins here, give the code "
                    "object, or the text of `llvm-objdump -d --show-all-symbols`"
                )
            ending[label] = len(self.statements)
        return ending | {label: index for index, one in enumerate(self.statements) for label in one.place.labels}


class Sample(NamedTuple):
    """How often a traced instruction ran, and the cycles of all those runs."""

    hits: int
    cycles: int


@dataclass(frozen=True, eq=False)
class Listing:
    # What messages call the file.
    name: str
    # Assembly, even where a disassembly was read. Statements cite its lines.
    text: str
    arch: str
    functions: tuple[Function, ...]
    # Whether the target has page faults replayed (XNACK). None where it must run either way.
    replays: bool | None
    assumptions: tuple[str, ...]
    # By line, if it is a trace.
    measured: Mapping[int, Sample] | None = None
    # It holds what the text includes.
    folder: Path | None = None
    # LLVM's disassembler wrote it.
    is_printed: bool = False
    # Where some functions have descriptors, the others.
    subroutines: tuple[Function, ...] = ()

    @cached_property
    def traced_waves(self) -> Occupancy | None:
        found = _TRACED.search(self.text)
        return found and Occupancy(int(found[1]), int(found[2]), bool(found[3]))


def traced_line(waves: Occupancy) -> str:
    """It keeps with the text what the trace showed."""
    workgroups, each, staggered = waves
    return f"// Traced on a SIMD: workgroups {workgroups}, waves of each {each}{', staggered' * staggered}\n"


def read_listing(
    text: str,
    name: str,
    arch: str | None = None,
    folder: Path | None = None,
    *,
    is_printed: bool = False,
    is_fragment: bool = False,
) -> Listing:
    """`arch` is for a text that names none, and `folder` holds what it includes.

    LLVM wrote a text that `is_printed`. In one that `is_fragment`, a function may stop anywhere.
    """
    if is_disassembly(text):
        text, is_printed = "\n".join(as_assembly(text.split("\n"))), True
    target = _TARGET.search(text)
    assumed = () if target or arch else (f"{name} names no architecture, so it is read as {DEFAULT_ARCH} (--arch)",)
    if target and arch not in (None, target[1]):
        raise InputError(f"this is assembly for {target[1]}, not for {arch}: drop --arch")
    arch = _readable(target[1] if target else arch or DEFAULT_ARCH)
    if is_printed and not target:
        # At the end, so that the lines keep their numbers.
        text = f"{text.rstrip()}\n{target_line(arch)}\n"
    lines = list(split_lines(text.split("\n")))
    printed = None if is_printed else _through_llvm(lines, arch, folder)
    kernels = declared_resources(text)
    found = list(_functions(printed or lines, arch, kernels, _stem(Path(name))))
    has_kernels = any(one.name in kernels for one in found)
    subroutines = tuple(one for one in found if has_kernels and one.name not in kernels)
    calls_await = bool(subroutines) and all(map(_awaits_on_entry, subroutines))
    functions = tuple(
        replace(one, is_whole=one.is_whole and not is_fragment, calls_await=calls_await)
        for one in found
        if one not in subroutines
    )
    features = target[2] if target else ""
    replays = "xnack+" in features if "xnack" in features else None
    return Listing(name, text, arch, functions, replays, assumed, None, folder, is_printed, subroutines)


def _awaits_on_entry(function: Function) -> bool:
    first = _plain(next(line.code for line in function.lines if line.code), function.arch)
    return first is not None and first.reads_left == first.loads_left == 0


def excerpt(listing: Listing, function: Function) -> Listing:
    """One function of a disassembly, which has no symbols or macros to depend on, with what is known of it."""
    code = listing.text.split("\n")[function.lines[0].number - 1 : function.lines[-1].number]
    head = [target_line(listing.arch), f".type {function.name},@function"]
    facts = [f"// {fact}" for fact in declaration(function.name, function.resources)]
    return read_listing("\n".join([*head, *code, *facts, ""]), listing.name, is_printed=True)


def _stem(path: Path) -> str:
    """A trace is named by its folder."""
    return (path.absolute().parent if path.name == CODE_FILE else path).stem or "kernel"


def _readable(arch: str) -> str:
    known = [name for name in architectures() if instruction_set(name).opcodes]
    if arch not in known:
        raise InputError(f"assembly for {arch[:20]} cannot be read: synth reads that of {' and '.join(known)}")
    return arch


def _plain(code: str, arch: str) -> Statement | None:
    try:
        return decode(code, arch)
    except NotPlainError:
        return None


def _through_llvm(lines: Sequence[Line], arch: str, folder: Path | None) -> list[Line] | None:
    """The lines as LLVM's assembler prints them, unless they are so already."""
    if macro := next((line for line in lines if _MACRO.match(line.code)), None):
        return expanded(lines, arch, f"to expand the {macro.code.split()[0]} on line {macro.number}", folder)
    symbols = {found[1] or found[2] for line in lines if (found := ASSIGNMENT.match(line.code))}
    has_foreign_opcode = False
    for line in lines:
        if not line.code or line.code.startswith(".") or ASSIGNMENT.match(line.code):
            continue
        if symbols and not symbols.isdisjoint(re.findall(SYMBOL, line.code)):
            return expanded(lines, arch, f"for the symbols on line {line.number}", folder)
        if not _plain(line.code, arch):
            if not _is_foreign(line.code, arch):
                return expanded(lines, arch, f"to read {line.code[:40]!r} on line {line.number}", folder)
            has_foreign_opcode = True
    # It may be another name of a known one. If LLVM cannot tell, its effects stay unknown.
    with suppress(InputError):
        return expanded(lines, arch, "for another name of an opcode", folder) if has_foreign_opcode else None
    return None


def _is_foreign(code: str, arch: str) -> bool:
    """It looks like an instruction, of an opcode that the table lacks."""
    return bool(_INSTRUCTION.match(code)) and not forms_of(unknown(code).opcode, arch)


def _functions(lines: Sequence[Line], arch: str, kernels: Mapping[str, Resources], stem: str) -> Iterator[Function]:
    declared = {found[1] for line in lines if (found := _FUNCTION.match(line.code))} | set(kernels)
    bodies: dict[str, list[Line]] = {}
    name, in_text = stem, True
    for line in lines:
        if section := SECTION.match(line.code):
            in_text = section[1] == "text" or section[2].startswith(".text")
        if in_text:
            name = next((label for label in line.labels if label in declared), name)
            is_code = _RAW_WORDS.match(line.code) or not (line.code.startswith(".") or ASSIGNMENT.match(line.code))
            if line.labels or (line.code and is_code):
                bodies.setdefault(name, []).append(line if is_code else line._replace(code=""))
    for name, body in bodies.items():
        if any(line.code for line in body):
            yield Function(name, arch, kernels.get(name, Resources()), list(_without_padding(body)), name in declared)


def _without_padding(lines: Sequence[Line]) -> Iterator[Line]:
    """A disassembly shows as s_nop what aligns the code, where nothing leads."""
    is_reached = True
    for line in lines:
        is_reached |= bool(line.labels) or line.code != "s_nop 0"
        if is_reached:
            yield line
            is_reached = not line.code.startswith(("s_branch", "s_endpgm"))
