"""One instruction of an assembly file: its operands, its effects and where it stands."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from synth.families.assembly.opcodes import Form, forms_of, without_encoding
from synth.loop.instruction import EXEC, M0, SCALAR_UNITS, SCC, VCC, Kind, Unit
from synth.loop.wait_states import ACCUMULATOR, instruction_set

# The widest operands of s_waitcnt, which stand for a counter that is not named.
MOST_READS_LEFT, MOST_LOADS_LEFT = 15, 63

_TOKEN = re.compile(r"(?:[^\s,\[(]|\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\)|[\[(])+")
_MODIFIER = re.compile(
    r"[a-z_0-9]+:.*|offen|idxen|lds|sc[01]|nt|glc|slc|nv|clamp|row_(half_)?mirror|(vm|exp|lgkm)cnt\(.*|&"
)
_REGISTER = re.compile(r"(?<![\w.])(v|s|a|acc)(?:([0-9]{1,3})|\[([0-9]{1,3})(?::([0-9]{1,3}))?\])(?![\w.])")
_AROUND = re.compile(r"^(?:-|\||neg\(|abs\(|sext\()*|[|)]*$")
_SPECIAL = {VCC: VCC, EXEC: EXEC, M0: M0, SCC: SCC, "src_scc": SCC}
_SPECIAL |= {"vccz": VCC, "src_vccz": VCC, "execz": EXEC, "src_execz": EXEC}
_HALVES = {"vcc_lo": VCC, "vcc_hi": VCC, "exec_lo": EXEC, "exec_hi": EXEC}
_UNTRACKED = re.compile(r"(ttmp|flat_scratch|xnack_mask|tba|tma)(?![a-z])|(src_)?lds_direct$|\[|(v|s|a|acc)\[")
FILE_SIZES = {"v": 256, "a": 256, "s": 102}
_ROLES = {"c": ACCUMULATOR, "y": ACCUMULATOR, "d": "data", "l": "lane"}
_MATRIX = re.compile(r"v_(mfma|smfmac).*?_([0-9]+x[0-9]+x[0-9]+).*_([a-z]+)([0-9]+)")
_DPP = re.compile(r"quad_perm|row_|wave_(sh|ro)")
_WRITES_A_BYTE = re.compile(r"v_cvt_(scalef32_)?(sr|pk_fp4)")
_UNITS_BY_PREFIX = {"s": Unit.SCALAR, "ds": Unit.READ, "v": Unit.VECTOR}


class Operand(NamedTuple):
    # A letter of the table of operands.
    role: str
    # None of them for a constant or a label.
    registers: tuple[str, ...]
    # Where the statement's text names them, without a sign or bars.
    start: int
    end: int

    @property
    def is_read(self) -> bool:
        return self.role != "w"

    @property
    def is_written(self) -> bool:
        return self.role in "wxy"


class Place(NamedTuple):
    # The line that holds the text, and the line outside every macro that brought it forth. Most often they are one.
    line: int = 0
    outer_line: int = 0
    # As the file has it, with its opening sign.
    comment: str = ""
    labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"line {self.line}" + (f" (from line {self.outer_line})" if self.outer_line != self.line else "")


@dataclass(frozen=True, slots=True)
class Statement:
    # Without labels and comments, and with symbols and macros expanded.
    text: str
    # Without a suffix such as _e32.
    opcode: str
    unit: Unit
    kind: Kind = Kind.OTHER
    traits: frozenset[str] = frozenset()
    operands: tuple[Operand, ...] = ()
    # Every register, named or not. What is written in part is among both. `roles` stand beside `uses`.
    uses: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    reads_left: int | None = None
    loads_left: int | None = None
    states: int = 1
    # A matrix instruction's shape and input bits, such as "16x16x32_b16".
    shape: str = ""
    # Nothing may cross it: it has an effect outside the registers, or is not `known`.
    fixed: bool = False
    # If not, it may read and write any register.
    known: bool = True
    place: Place = Place()  # noqa: RUF009

    def operand_text(self, index: int) -> str:
        return self.text[self.operands[index].start : self.operands[index].end]

    def renamed(self, registers: Mapping[int, tuple[str, ...]], arch: str) -> "Statement":
        """With other runs of registers for the operands of these numbers."""
        text = self.text
        for index in sorted(registers, reverse=True):
            operand = self.operands[index]
            text = text[: operand.start] + register_text(registers[index]) + text[operand.end :]
        return replace(decode(text, arch), place=self.place)


class NotPlainError(Exception):
    """The text is no instruction as LLVM prints one. LLVM's assembler may still understand it."""


def register_text(run: tuple[str, ...]) -> str:
    return run[0] if len(run) == 1 else f"{run[0][0]}[{run[0][1:]}:{run[-1][1:]}]"


def unknown(text: str) -> Statement:
    opcode = without_encoding(text.split()[0])
    unit = _UNITS_BY_PREFIX.get(opcode.partition("_")[0], Unit.SCALAR)
    return Statement(text, opcode, unit, fixed=True, known=False)


@lru_cache(maxsize=1 << 16)
def decode(text: str, arch: str) -> Statement:
    """The statement that `text` is, at no place. Raises NotPlainError."""
    mnemonic = text.split()[0]
    opcode, tokens = without_encoding(mnemonic), list(_TOKEN.finditer(text, len(mnemonic)))
    if opcode == "s_waitcnt":
        return _wait(text, text[len(mnemonic) :].strip())
    words = [token[0] for token in tokens if _MODIFIER.fullmatch(token[0])]
    modifiers = {name: value for name, _, value in (word.partition(":") for word in words)}
    named = [token for token in tokens if token[0] not in words]
    form = next((form for form in forms_of(opcode, arch) if len(form.roles) == len(named)), None)
    if form is None or ("lds" in modifiers) != (opcode.startswith("buffer") and "into-lds" in form.group.traits):
        raise NotPlainError
    traits = form.group.traits | {opcode} | _traits_of_modifiers(form, opcode, modifiers)
    operands = [_operand(role, token) for role, token in zip(form.roles, named, strict=True)]
    if _keeps_part_of_result(opcode, traits, modifiers) and operands[0].registers[:1] not in ((), (VCC,)):
        operands[0] = operands[0]._replace(role={"w": "x", "d": "x"}.get(operands[0].role, operands[0].role))
    if _is_wide_store(form, opcode, operands):
        traits |= {"wide-store"}
    statement = _with_registers(Statement(text, opcode, form.group.unit, form.group.kind, traits), form, operands)
    if statement.unit is Unit.MFMA:
        return _as_matrix(statement, modifiers, arch)
    # Only the operand's low four bits count.
    return replace(statement, states=_integer(statement.operand_text(0)) % 16 + 1) if opcode == "s_nop" else statement


def _integer(text: str) -> int:
    try:
        return int(text, 0)
    except ValueError:
        raise NotPlainError from None


def _wait(text: str, operands: str) -> Statement:
    field = r"(vm|exp|lgkm)cnt\((\w+)\)"
    counts = {counter: _integer(count) for counter, count in re.findall(field, operands)}
    if counts and re.sub(field, "", operands).strip(" \t&,"):
        raise NotPlainError
    if not counts:
        bits = _integer(operands)
        counts = {"vm": bits & 15 | bits >> 10 & 48, "lgkm": bits >> 8 & 15}
    reads, loads = counts.get("lgkm"), counts.get("vm")
    if (reads or 0) > MOST_READS_LEFT or (loads or 0) > MOST_LOADS_LEFT:
        raise NotPlainError
    return Statement(text, "s_waitcnt", Unit.WAIT, Kind.SYNC, reads_left=reads, loads_left=loads)


def _operand(role: str, token: re.Match[str]) -> Operand:
    bare = _AROUND.sub("", token[0])
    start = token.start() + token[0].find(bare)
    registers: tuple[str, ...] = ()
    if found := _REGISTER.fullmatch(bare):
        file, first = found[1][0], int(found[2] or found[3])
        last = int(found[4] or first)
        if not first <= last < FILE_SIZES[file]:
            raise NotPlainError
        registers = tuple(f"{file}{number}" for number in range(first, last + 1))
    elif bare in _SPECIAL:
        registers = (_SPECIAL[bare],)
    elif bare in _HALVES:
        registers, role = (_HALVES[bare],), role.replace("w", "x")
    elif bare.startswith("hwreg("):
        registers = ("h" + bare.removeprefix("hwreg(").partition(",")[0],)
    elif role in "wxy" or _UNTRACKED.match(bare) or _REGISTER.search(bare):
        raise NotPlainError
    else:
        return Operand(role, (), *token.span())
    return Operand(role, registers, start, start + len(bare))


def _traits_of_modifiers(form: Form, opcode: str, modifiers: Mapping[str, str]) -> set[str]:
    if form.group.unit is not Unit.VECTOR:
        return set()
    # Beyond the bits for the sources, op_sel picks the half or the byte that is written.
    picks = modifiers.get("op_sel", "").strip("[]").split(",")[len(form.roles) - 1 :]
    is_packed = opcode.startswith(("v_pk_", "v_dot2_", "v_dot4_", "v_dot8_", "v_fma_mix"))
    picks_byte = _WRITES_A_BYTE.match(opcode) is not None and "1" in modifiers.get("op_sel", "")
    is_partial = modifiers.get("dst_sel", "DWORD") != "DWORD" or picks_byte or (not is_packed and "1" in "".join(picks))
    takes_high_half = is_packed and modifiers.get("op_sel_hi", "[0" if "mix" in opcode else "[1").startswith("[1")
    facts = {"dpp": any(map(_DPP.match, modifiers)), "partial-result": is_partial, "packed": takes_high_half}
    return {name for name, holds in facts.items() if holds}


def _keeps_part_of_result(opcode: str, traits: frozenset[str], modifiers: Mapping[str, str]) -> bool:
    """Whether the first operand is read and written, whatever the table says."""
    returns = opcode.startswith("buffer_atomic") and ("sc0" in modifiers or "glc" in modifiers)
    keeps = "partial-result" in traits and modifiers.get("dst_unused") not in ("UNUSED_PAD", "UNUSED_SEXT")
    return returns or keeps or "dpp" in traits


def _is_wide_store(form: Form, opcode: str, operands: list[Operand]) -> bool:
    """A buffer store whose offset is in a scalar register reads its data soon enough."""
    if form.group.unit is not Unit.LOAD or "d" not in form.roles:
        return False
    is_wide = len(operands[form.roles.index("d")].registers) > 2
    return is_wide and not (opcode.startswith("buffer") and operands[-1].registers)


def _with_registers(statement: Statement, form: Form, operands: list[Operand]) -> Statement:
    read = [
        (register, _ROLES.get(letter, ""))
        for letter, operand in zip(form.roles, operands, strict=True)
        if operand.is_read
        for register in operand.registers
    ]
    read += [(register, "") for register in form.group.uses]
    if statement.unit not in SCALAR_UNITS:
        read.append((EXEC, "mask"))
    written = [register for operand in operands if operand.is_written for register in operand.registers]
    return replace(
        statement,
        operands=tuple(operands),
        uses=tuple(register for register, _ in read),
        roles=tuple(role for _, role in read),
        writes=(*written, *form.group.writes),
        fixed=form.group.fixed,
    )


def _as_matrix(statement: Statement, modifiers: Mapping[str, str], arch: str) -> Statement:
    """With its shape, and its class in the table of wait states."""
    opcode = statement.opcode.replace("f8f6f4", "f8")
    found = _MATRIX.fullmatch(opcode)
    if not found:
        raise NotPlainError
    bits = 19 if found[3] == "xf" else int(found[4])
    # These two give the formats of the factors: 0 and 1 have 8 bits. Those of 6 bits are as fast as those of 4.
    if opcode != statement.opcode and min(_integer(modifiers.get(name, "0")) for name in ("cbsz", "blgp")) > 1:
        bits = 4
    shape = "sparse_" * (found[1] == "smfmac") + f"{found[2]}_b{bits}"
    for name, shapes in instruction_set(arch).matrix.items():
        if shape in shapes:
            traits = statement.traits - {statement.opcode} | {name, name.partition("-")[0]}
            return replace(statement, shape=shape, traits=traits)
    return unknown(statement.text)
