"""A profiler's kernel name, whole or cut short, as Tensile's parameters."""

import re
from typing import Any

from synth.errors import InputError
from synth.families.cms.data_types import DATA_TYPES, data_type_letter
from synth.families.cms.defaults import THREADS

MAX_NAME_LENGTH = 4096

_PARAMETERS = {
    "DPLB": "DtlPlusLdsBuf",
    "EPS": "ExpandPointerSwap",
    "FUSI": "ForceUnrollSubIter",
    "IU": "InnerUnroll",
    "LDSB": "1LDSBuffer",
    "LDSTI": "LDSTrInst",
    "LSU": "LocalSplitU",
    "PGR": "PrefetchGlobalRead",
    "PLR": "PrefetchLocalRead",
    "SGRO": "SwapGlobalReadOrder",
    "SIA": "ScheduleIterAlg",
    "TLDS": "TransposeLDS",
    "U64SL": "Use64bShadowLimit",
    "UPLRP": "UsePLRPack",
    "USI": "UseSubtileImpl",
    "WS": "WavefrontSize",
} | {
    short + side: name + side
    for short, name in {
        "DTL": "DirectToLds",
        "DTV": "DirectToVgpr",
        "GRVW": "GlobalReadVectorWidth",
        "LRVW": "LocalReadVectorWidth",
        "VW": "VectorWidth",
        "WSGR": "WaveSeparateGlobalRead",
    }.items()
    for side in ("", "A", "B")
}
_NUMBERED = re.compile(rf"({'|'.join(_PARAMETERS)})(N?[0-9]{{1,6}})")
_PROBLEM = re.compile(r"CIJK_A(LIK|ILK)_B(LJK|JLK)_(.*?)_?(?<![A-Z0-9])MT(?=[0-9])(.*)")
_TYPE = re.compile(r"[FB]8N?|I8|[FB][46]|[A-Z]")
_ELLIPSIS = re.compile(r"\.{2,}|\N{HORIZONTAL ELLIPSIS}")
_LAST_FIELD = re.compile(r"WG[0-9]+_[0-9]+_[0-9]+")
_DEPTHS = ("32", "64", "128", "256")


def is_kernel_name(text: str) -> bool:
    return "cijk_" in text.lower()


def parse_kernel_name(name: str) -> tuple[dict[str, Any], list[str]]:
    """The parameters that the name gives, and what was assumed of a field that is cut."""
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"the kernel name is longer than the limit of {MAX_NAME_LENGTH:,} characters: give one name")
    head, *rest = _ELLIPSIS.split(name.upper(), maxsplit=1)
    words = re.findall(r"CIJK_[A-Z0-9_]*", head)
    if len(words) > 1:
        raise InputError("there are several kernel names on one line: give each its own line")
    found = _PROBLEM.fullmatch(words[0]) if words else None
    if not found:
        raise InputError(
            f"the kernel name {name.strip()[:60]!r} lacks its layout or its MT field: "
            "give it at least as far as in Cijk_Alik_Bljk_BBS_BH_MT256x256x64"
        )
    problem = _problem_type(found[3].split("_")) | {"TransposeA": found[1] == "LIK", "TransposeB": found[2] == "JLK"}
    fields, notes = _fields("MT" + found[4]), []
    if not found[4].endswith("_") and not _LAST_FIELD.fullmatch(fields[-1]):
        last = fields.pop()
        kept = _reliable_part(last, fields, str(problem["DataType"]))
        fields += [kept] if kept else []
        if kept != last:
            notes.append(f"the name may end inside {last}, which is " + (f"read as {kept}" if kept else "ignored"))
    # After an ellipsis in the middle, the first word is only the end of a field.
    fields += _fields("_".join(re.findall(r"[A-Z0-9]+", "".join(rest).partition("_")[2])))
    return _parameters(fields, problem), notes


def _fields(text: str) -> list[str]:
    """A number after an underscore continues the field before it, as in MIWT4_15."""
    return [field for field in re.split(r"_(?![0-9]+(?:_|$))", text) if field]


def _problem_type(words: list[str]) -> dict[str, Any]:
    types = _TYPE.findall(words[0])
    if not types:
        raise InputError("the kernel name has no data type: it follows the layout, as in Cijk_Alik_Bljk_BBS")
    # Input, output and compute type; or one type for all, which older names follow with B for beta.
    if len(types) not in (1, 3) and (types[1:] != ["B"] or re.fullmatch(r"[BH].{1,2}S", "".join(words[1:2]))):
        raise InputError(f"DataType {words[0][:20]} mixes input types, which is not modelled: use one type for A and B")
    problem: dict[str, Any] = {"DataType": data_type_letter(types[0])}
    for word in words[1:]:
        if word == "MX":
            problem["F32XdlMathOp"] = "X"
        elif re.match("SP[AB]", word):
            problem["Sparse"] = 1 if word[2] == "A" else 2
        elif re.match("MX[AB]", word):
            raise InputError(f"MXBlock{word[2]} is set ({word[:20]}), but CMS has no scales: give a tile and --dtype")
    return problem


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
    could_be_16 = DATA_TYPES[letter].bytes == 1 and re.fullmatch("(GR|LR)?VW[AB]?1", field)
    return "" if could_be_16 or field in ("ISA9", "ISA95", "WS6") else field


def _completed_tile(field: str) -> str:
    found = re.fullmatch(r"(MT[0-9]+X(?:[0-9]+(?=X)|[0-9]{3}))X?([0-9]*)", field)
    if not found:
        raise InputError(f"the kernel name ends inside its tile, at {field[:30]}: give all of it, as in MT256x256x64")
    if not found[2]:
        return found[1]
    return f"{found[1]}X{next((depth for depth in _DEPTHS if depth.startswith(found[2])), found[2])}"


def _parameters(fields: list[str], problem: dict[str, Any]) -> dict[str, Any]:
    tile = re.fullmatch(r"MT([0-9]{1,6})X([0-9]{1,6})(?:X([0-9]{1,6}))?", fields[0])
    if not tile:
        raise InputError(f"cannot read {fields[0][:30]} as the kernel name's tile: write it like MT256x256x64")
    parameters: dict[str, Any] = {"ProblemType": problem}
    parameters |= {
        key: int(n) for key, n in zip(("MacroTile0", "MacroTile1", "DepthU"), tile.groups(), strict=True) if n
    }
    for field in fields[1:]:
        for key, value in _meaning(field, parameters).items():
            if parameters.setdefault(key, value) != value:
                raise InputError(f"the kernel name gives {key} twice, with different values: keep one")
    if "MatrixInstruction" not in parameters and any(re.match("TT[0-9]", field) for field in fields):
        raise InputError("the kernel name has a ThreadTile and no MatrixInstruction: only MFMA kernels are modelled")
    return parameters


def _meaning(field: str, known: dict[str, Any]) -> dict[str, Any]:
    if found := _NUMBERED.fullmatch(field):
        return {_PARAMETERS[found[1]]: int(found[2].replace("N", "-"))}
    if found := re.fullmatch(r"ISA([0-9][0-9A-F]*)", field):
        return {"ISA": found[1]}
    if found := re.fullmatch(r"MIWT([0-9]{1,6})(?:_([0-9]{1,6}))?", field):
        return {f"MIWaveTile{side}": int(tiles) for side, tiles in zip("AB", found.groups(), strict=True) if tiles}
    if found := re.fullmatch(r"MI([0-9]{1,6})X([0-9]{1,6})X([0-9]{1,6})", field):
        m, n, blocks = map(int, found.groups())
        depths = [shape[2] for shape in DATA_TYPES[known["ProblemType"]["DataType"]].shapes if shape[:2] == (m, n)]
        fitting = [k for k in depths if known.get("DepthU") in (k, 2 * k)]
        return {"MatrixInstruction": [m, n, (fitting or depths or [1])[0], blocks]}
    if found := re.fullmatch(r"WG([0-9]{1,6})_([0-9]{1,6})_([0-9]{1,6})", field):
        x, y, split = map(int, found.groups())
        if split == 1 and x * y != THREADS:
            raise InputError(f"WorkGroup has {x * y} threads ({field}), but CMS needs four waves: {THREADS} threads")
        return {"LocalSplitU": split}
    return {}
