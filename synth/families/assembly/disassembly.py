"""Code objects and llvm-objdump's text, turned into assembly line for line."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from synth.errors import InputError
from synth.families.assembly.llvm import run_tool

_SYMBOL_LINE = re.compile(r"^(?:([0-9a-f]{8,16}) )?<(.+)>:\s*$", re.MULTILINE)
_HEADING = re.compile(r".*:\s+file format \S+\s*|Disassembly of section .*|\s*\.\.\.\s*")
_ADDRESS = re.compile(r"// ([0-9A-F]{12,16}):")
_ENCODED_OFFSET = re.compile(rf"{_ADDRESS.pattern} BF[0-9A-F]{{2}}([0-9A-F]{{4}})\b")
_BRANCH = re.compile(r"(\s*s_(?:branch|cbranch_\w+)\s+)(\S+)(.*)")
# After s_getpc, this opens a long branch of TensileLite's.
_DISTANCE = re.compile(r"(\s*s_add_i32 s[0-9]+, )(0x[0-9a-f]{1,8}|lit\(0x[0-9a-f]{1,8}\))(, 4\b.*)")
_LOCAL_NAME = re.compile(r"label_|\.?L[0-9]|\.?L?BB[0-9]")
_WORD = 4
# A descriptor counts vcc, flat_scratch and xnack_mask among the scalar registers.
_RESERVED = 6


def is_disassembly(text: str) -> bool:
    return _SYMBOL_LINE.search(text) is not None


def target_line(arch: str) -> str:
    return f'.amdgcn_target "amdgcn-amd-amdhsa--{arch}"'


def disassemble(path: Path) -> str:
    """Assembly whose lines are those of `llvm-objdump -d`, followed by what the code object says of its kernels."""
    file, purpose = str(path.absolute()), "to read a code object"
    header = run_tool("llvm-readelf", ["--file-header", "--symbols", "--notes", file], purpose)
    arch = re.search(r"Flags:.*\b(gfx\w+)", header)
    if "EM_AMDGPU" not in header or not arch:
        raise InputError("this is no code object for an AMD GPU that the installed LLVM knows")
    functions = {name: at for at, name in re.findall(r"([0-9a-f]{16}) +\w+ FUNC +\w+ +\w+ +[0-9]+ (\S+)", header)}
    lines = as_assembly(run_tool("llvm-objdump", ["-d", file], purpose).split("\n"), functions)
    # In place of the file's path, which would make equal kernels differ.
    lines[:2] = target_line(arch[1]), ""
    descriptors = run_tool("llvm-objdump", ["-D", "-j", ".rodata", file], purpose) if ".kd" in header else ""
    descriptors = re.sub(
        r"(?<=next_free_sgpr )[0-9]+", lambda count: str(max(int(count[0]) - _RESERVED, 0)), descriptors
    )
    facts = re.findall(r"^\s*\.(?:amdhsa_(?:kernel|accum_offset|next_free_\w+|group_segment\w+)) .*", descriptors, re.M)
    facts += re.findall(r"^ +\.(?:max_flat_workgroup_size|symbol): .*", header, re.M)
    return "\n".join([*lines, *(f"// {fact.strip()}" for fact in facts), ""])


def as_assembly(lines: Sequence[str], functions: Mapping[str, str] | None = None) -> list[str]:
    """Without `functions` and their addresses, a symbol is one unless it is a branch's target or named like a label."""
    addresses = [int(found[1], 16) if (found := _ADDRESS.search(line)) else None for line in lines]
    headings = {int(symbol[1], 16): symbol[2] for line in lines if (symbol := _SYMBOL_LINE.match(line)) and symbol[1]}
    result = labelled([_with_a_known_target(line, headings) for line in lines], addresses)
    targets = {branch[2] for line in result if (branch := _BRANCH.match(line))}
    # Of the symbols at one address only one is printed, and TensileLite opens each kernel with a label.
    printed = {symbol[2] for line in lines if (symbol := _SYMBOL_LINE.match(line))}
    hidden = {address: name for name, address in (functions or {}).items() if name not in printed}
    for index, line in enumerate(result):
        if symbol := _SYMBOL_LINE.match(line):
            name = hidden.get(symbol[1], symbol[2])
            result[index] = " ".join(f"{label}:" for label in dict.fromkeys((name, symbol[2])))
            is_function = name in functions if functions else name not in targets and not _LOCAL_NAME.match(name)
            if is_function and index and not result[index - 1].strip():
                result[index - 1] = f".type {name},@function"
        elif _HEADING.fullmatch(line):
            result[index] = f"// {line.strip()}"
    return result


def _with_a_known_target(line: str, headings: Mapping[int, str]) -> str:
    """Of two labels at one address, a branch may name the one that is not printed. Its offset then takes the place."""
    if (branch := _BRANCH.match(line)) and (code := _ENCODED_OFFSET.search(line)):
        target = _target(int(code[1], 16), offset := int(code[2], 16))
        if headings.get(target) != branch[2]:
            return f"{branch[1]}{offset}{branch[3]}"
    return line


def _target(address: int, offset: int) -> int:
    return address + _WORD * (1 + (offset + 2**15) % 2**16 - 2**15)


def labelled(lines: Sequence[str], addresses: Sequence[int | None]) -> list[str]:
    """With labels in place of the offsets that branches have in a disassembly."""
    result, targets, starts = list(lines), set(), set(addresses)
    for index, (line, address) in enumerate(zip(lines, addresses, strict=True)):
        if address is not None and (branch := _BRANCH.match(line)) and re.fullmatch("-?[0-9]{1,5}", branch[2]):
            targets.add(target := _target(address, int(branch[2])))
            result[index] = f"{branch[1]}L{target:x}{branch[3]}"
        elif address is not None and (far := _DISTANCE.match(line)) and index and "s_getpc_b64" in lines[index - 1]:
            target = address + _WORD + (int(far[2].strip("lit()"), 0) + 2**31) % 2**32 - 2**31
            if target in starts:
                targets.add(target)
                result[index] = f"{far[1]}L{target:x}{far[3]}"
    return [f"L{at:x}:{line}" if at in targets else line for line, at in zip(result, addresses, strict=True)]
