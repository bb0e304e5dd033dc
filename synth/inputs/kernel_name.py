"""A profiler's kernel name, whole or cut short, as Tensile's parameters."""

import re
from functools import cache
from typing import Any

from synth.errors import InputError
from synth.families.tensile.origin import Solution
from synth.families.tensile.parameters import table
from synth.families.tensile.refusal import UnmodelledError
from synth.inputs.problem_name import parse_problem

MAX_NAME_LENGTH = 4096
NAME_IN_TEXT = re.compile(r"(?<!\w)\w*?Cijk_\w*(?:(?:\.{2,}|\N{HORIZONTAL ELLIPSIS})\w*)?(?:\.kd)?", re.IGNORECASE)

# What names hold, or once held, beside the parameters that a benchmark file may set.
_DERIVED = ("DirectToLdsA", "DirectToLdsB", "ForceUnrollSubIter", "Kernel", "LocalSplitU")
_FOR_BOTH_SIDES = ("GlobalReadVectorWidth", "VectorWidth")
_FIELD = re.compile(r"([A-Z]+?)(N?[0-9]{1,6}(?:P[0-9]{2})?(?:_[0-9]{1,6})*)")
# A name omits the MFMA's K. By the input type, these are the K of gfx950's widest 16x16 MFMA.
_WIDEST_K = {"I8": 64} | dict.fromkeys(("F8", "B8", "F8B8", "B8F8", "F4"), 128)
_PROBLEM = re.compile(r"CIJK_A(LIK|ILK)_B(LJK|JLK)_(.*?)_?(?<![A-Z0-9])MT(?=[0-9])(.*)")
_ELLIPSIS = re.compile(r"\.{2,}|\N{HORIZONTAL ELLIPSIS}")
_LAST_FIELD = re.compile(r"WG[0-9]+_[0-9]+_[0-9]+")
_CUT_SHORT = "name cut short"
_DEPTHS = ("32", "64", "128", "256")


def is_kernel_name(text: str) -> bool:
    return "cijk_" in text.lower()


def parse_kernel_name(name: str, arch: str | None = None) -> Solution:
    """`arch` is the GPU of a name that gives none."""
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"the kernel name is longer than the limit of {MAX_NAME_LENGTH:,} characters: give one name")
    head, *rest = _ELLIPSIS.split(name.upper(), maxsplit=1)
    words = re.findall(r"CIJK_[A-Z0-9_]*", head)
    if len(words) > 1:
        raise InputError("there are several kernel names on one line: give each its own line")
    found = _PROBLEM.fullmatch(words[0]) if words else None
    marks = _marks(name, arch)
    if not found and marks["CustomKernelName"]:
        return Solution("the name", marks)
    if not found:
        raise UnmodelledError(
            f"the kernel name {name.strip()[:60]!r} lacks its layout or its MT field: "
            "give it at least as far as in Cijk_Alik_Bljk_BBS_BH_MT256x256x64",
            _CUT_SHORT,
        )
    problem, unknown = parse_problem(found[3])
    problem |= {"TransposeA": found[1] == "LIK", "TransposeB": found[2] == "JLK"}
    fields, notes = _fields("MT" + found[4]), []
    if not found[4].endswith("_") and not any(map(_LAST_FIELD.fullmatch, fields)):
        last = fields.pop()
        kept = _reliable_part(last, fields, problem["DataType"])
        fields += filter(None, [kept])
        if kept != last:
            notes.append(f"the name may end inside {last}, which is " + (f"read as {kept}" if kept else "ignored"))
    # After an ellipsis in the middle, the first word is only the end of a field.
    fields += _fields("_".join(re.findall(r"[A-Z0-9]+", "".join(rest).partition("_")[2].removesuffix(".KD"))))
    parameters, unread = _parameters(fields, problem)
    if unknown := unknown + unread:
        notes.append(
            f"these fields of the name are not known, so a benchmark file omits them: {' '.join(unknown):.200}"
        )
    return Solution("the name", _implied(marks | parameters), tuple(notes))


def _marks(name: str, arch: str | None) -> dict[str, Any]:
    """A hand-written kernel's name opens with Custom, and may end with its GPU."""
    gpu = re.search(r"_(gfx[0-9a-f]{3,4})(?![0-9a-z])", name, re.IGNORECASE)
    custom = re.search(r"(?<![a-z0-9])Custom\w*?_Cijk_\w*", name, re.IGNORECASE)
    return {"ISA": gpu[1] if gpu else arch, "CustomKernelName": custom and custom[0]}


def _fields(text: str) -> list[str]:
    """A number after an underscore continues the field before it, as in MIWT4_15."""
    return [field for field in re.split(r"_(?![0-9]+(?:_|$))", text) if field]


def _reliable_part(field: str, before: list[str], letter: str) -> str:
    """What can be trusted of a last field, whose number may have lost digits."""
    if not before:
        return _completed_tile(field)
    if tiles := re.fullmatch(r"MIWT([0-9]{1,6})(?:_([0-9]{1,6}))?", field):
        if not tiles[2]:
            return ""
        sizes = re.findall("[0-9]{1,6}", before[0])
        unit = 32 if any(other.startswith("MI32") for other in before) else 16
        four_waves = len(sizes) > 1 and int(sizes[0]) * int(sizes[1]) == 4 * unit**2 * int(tiles[1]) * int(tiles[2])
        return field if four_waves or len(tiles[2]) > 1 else f"MIWT{tiles[1]}"
    if shape := re.fullmatch(r"MI(1|3)(?:[62](?:X(?:[13](?:[62]X?)?)?)?)?", field):
        return "MI16X16X1" if shape[1] == "1" else "MI32X32X1"
    could_be_16 = letter in _WIDEST_K and re.fullmatch("(GR|LR)?VW[AB]?1", field)
    could_go_on = re.fullmatch(r"(LBSPP|LP|MO|NEPBS|ASEM|AFEM|SU|GSU|WGM)[A-Z]*[1-9][0-9]*|WG[0-9_]*|[A-Z]+", field)
    return "" if could_be_16 or could_go_on or field in ("ISA9", "ISA95", "ISA12", "ISA125", "WS6") else field


def _completed_tile(field: str) -> str:
    found = re.fullmatch(r"(MT[0-9]+X(?:[0-9]+(?=X)|[0-9]{3}))X?([0-9]*)", field)
    if not found:
        raise UnmodelledError(
            f"the kernel name ends inside its tile, at {field[:30]}: give all of it, as in MT256x256x64", _CUT_SHORT
        )
    if not found[2]:
        return found[1]
    return f"{found[1]}X{next((depth for depth in _DEPTHS if depth.startswith(found[2])), found[2])}"


def _parameters(fields: list[str], problem: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """With the fields that are not known, unless their value is 0."""
    tile = re.fullmatch(r"MT([0-9]{1,6})X([0-9]{1,6})(?:X([0-9]{1,6}))?", fields[0])
    if not tile:
        raise InputError(f"cannot read {fields[0][:30]} as the kernel name's tile: write it like MT256x256x64")
    parameters: dict[str, Any] = {"ProblemType": problem}
    parameters |= {
        key: int(n) for key, n in zip(("MacroTile0", "MacroTile1", "DepthU"), tile.groups(), strict=True) if n
    }
    unknown = []
    for field in fields[1:]:
        meaning = _meaning(field, parameters)
        if meaning is None and not re.fullmatch("[A-Z]+0|SFA|GFX.*", field):
            unknown.append(field)
        for key, value in (meaning or {}).items():
            if parameters.setdefault(key, value) != value:
                raise InputError(f"the kernel name gives {key} twice, with different values: keep one")
    if "MatrixInstruction" not in parameters and any(re.match("TT[0-9]", field) for field in fields):
        parameters["EnableMatrixInstruction"] = False
    return parameters, unknown


def _meaning(field: str, known: dict[str, Any]) -> dict[str, Any] | None:
    if field in ("CMS", "SN"):
        # CMS stands before SN, or not at all.
        return {"UseCustomMainLoopSchedule": known.get("UseCustomMainLoopSchedule", int(field == "CMS"))}
    if found := re.fullmatch(r"ISA([0-9][0-9A-F]*)", field):
        return {"ISA": found[1]}
    if found := re.fullmatch(r"MIWT([0-9]{1,6})(?:_([0-9]{1,6}))?", field):
        return {f"MIWaveTile{side}": int(tiles) for side, tiles in zip("AB", found.groups(), strict=True) if tiles}
    if found := re.fullmatch(r"MI([0-9]{1,6})X([0-9]{1,6})X([0-9]{1,6})", field):
        m, n, blocks = map(int, found.groups())
        return {
            "MatrixInstruction": [m, n, _WIDEST_K.get(known["ProblemType"]["DataType"], 32) * 16 // max(m, 16), blocks]
        }
    for key, values in table().choices.items():
        for value in values:
            if field == _abbreviation(key + value):
                return {key: value}
    if not (found := _FIELD.fullmatch(field)):
        return None
    short, text = found.groups()
    # In NTN1 the N is a minus sign, and in TIN1 it ends the abbreviation.
    if text.startswith("N") and short + "N" in _keys():
        short, text = short + "N", text[1:]
    if short not in _keys():
        return None
    # Tensile lists the fields by their parameters' names, which tells the two AFEM apart.
    key = next((key for key in _keys()[short] if key not in known), _keys()[short][-1])
    numbers = [
        float(part.replace("P", ".")) if "P" in part else int(part) for part in text.replace("N", "-").split("_")
    ]
    if key == "WorkGroup" and len(numbers) < 3:
        return {}
    return {key: numbers if numbers[1:] or table().solution.get(key) == "list" else numbers[0]}


@cache
def _keys() -> dict[str, list[str]]:
    """The parameters that have each abbreviation."""
    keys: dict[str, list[str]] = {}
    for key in sorted((*table().solution, *_DERIVED, *_FOR_BOTH_SIDES)):
        keys.setdefault(_abbreviation(key), []).append(key)
    return keys


def _abbreviation(name: str) -> str:
    return "".join(filter(str.isupper, name))


def _implied(parameters: dict[str, Any]) -> dict[str, Any]:
    """With the parameters that a benchmark file would set to get the derived ones of a name."""
    direct = parameters.get("DirectToLdsA"), parameters.get("DirectToLdsB")
    problem = parameters["ProblemType"]
    implied: dict[str, Any] = {"DirectToLds": 1} if all(direct) else {}
    # Transposing reads force a side's vector width to 1, and a name gives the width that came out.
    transposed = [
        side for side, tlu in zip("AB", (not problem["TransposeA"], problem["TransposeB"]), strict=True) if tlu
    ]
    if problem["DataType"] in ("B", "H") and any(parameters.get(f"VectorWidth{side}", 1) != 1 for side in transposed):
        return implied | parameters | {"LDSTrInst": 0}
    return implied | parameters
