"""The words of a kernel's name between its layout and its tile, as a ProblemType."""

import re
from typing import Any

from synth.errors import InputError

_TYPE = r"(?:[FB]8N?|I8|[FB][46]|[SDCZHBIX])"
_GRADIENT = "_(?:FDM?N_)?GRAD"
_SWITCHES: dict[str, dict[str, Any]] = {
    "MX": {"F32XdlMathOp": "X"},
    "STA": {"SwizzleTensorA": True},
    "STB": {"SwizzleTensorB": True},
    "AMAXD": {"OutputAmaxD": True},
    "SPA": {"Sparse": 1},
    "SPB": {"Sparse": 2},
    "GG": {"GroupedGemm": True},
    "GB": {"StridedBatched": False},
    "SAB": {"UseScaleAB": "Scalar"},
    "SABV": {"UseScaleAB": "Vector"},
    "SCD": {"UseScaleCD": True},
    "SAV": {"UseScaleAlphaVec": 1},
    "USERARGS": {"SupportUserArgs": True},
}
# Older names join an option and its data types, and newer ones part them with an underscore.
_TYPES = re.compile(rf"(?:({_TYPE}{{2}})_(?={_TYPE}{{2,3}}[SI]_))?({_TYPE}+)_")
_OPTION = re.compile(
    rf"(?:BIAS(?:_?(?P<bias>{_TYPE}+)(?!{_GRADIENT}))?(?:_?(?P<bias_source>[ABD])(?={_GRADIENT}))?"
    rf"|(?P<activation>H?A)_?(?P<activation_type>[SHI])(?P<unguarded>NG)?"
    rf"|(?P<extra>AUX|GRAD)(?P<extra_type>{_TYPE})"
    r"|MX(?P<scaled>[AB])(?P<scale_type>[A-Z0-9]+?)?B?(?P<block>16|32)"
    r"|FD(?P<factors>M?N)"
    r"|(?P<flags>BH?|H)"
    r"|(?P<word>[A-Z0-9]*))_"
)


def parse_problem(text: str) -> tuple[dict[str, Any], list[str]]:
    """From upper-case text such as BBS_BH_BIAS: the ProblemType, and the words that are not known."""
    if not (types := _TYPES.match(text + "_")):
        raise InputError("the kernel name has no data type: it follows the layout, as in Cijk_Alik_Bljk_BBS")
    problem = {"OperationType": "GEMM", "Batched": True, "UseBeta": False, "SupportUserArgs": False}
    problem |= _data_types(types[1] or "", types[2])
    unknown, factors = [], 1
    for option in _OPTION.finditer(text + "_", types.end()):
        factors = {"N": 2, "MN": 3}.get(option["factors"], factors)
        problem |= _meaning(option)
        if option["word"] and option["word"] not in _SWITCHES:
            unknown.append(option["word"])
    return problem | {key: factors for key in ("UseBias", "UseScaleAlphaVec") if key in problem}, unknown


def _data_types(in_memory: str, word: str) -> dict[str, Any]:
    """One type for all, or those of the input, the output and the sum. A mixed input is two types."""
    types = re.findall(_TYPE, word)
    sides = dict(zip(("DataTypeA", "DataTypeB"), re.findall(_TYPE, in_memory), strict=False))
    if types[1:] == ["B"]:
        return {"DataType": types[0], "UseBeta": True}
    inputs, results = (types[:-2], types[-2:]) if types[2:] else (types, [])
    if len(inputs) > 2:
        raise InputError(f"cannot read {word[:20]} as the kernel name's data types: write them like BBS or F8BS")
    if inputs[1:] and set(inputs) != {"F8", "B8"}:
        sides = dict(zip(("DataTypeA", "DataTypeB"), inputs, strict=True))
        inputs = inputs[:1]
    return {
        "DataType": "".join(inputs),
        **sides,
        **dict(zip(("DestDataType", "ComputeDataType"), results, strict=False)),
    }


def _meaning(option: re.Match[str]) -> dict[str, Any]:
    if option["word"] is not None:
        if scaled := re.match("MX([AB])", option["word"]):
            raise InputError(f"cannot read the block size of {scaled[1]}'s scales in the kernel name: write MXAE8B32")
        return _SWITCHES.get(option["word"], {})
    if option["flags"]:
        return {"UseBeta": "B" in option["flags"], "HighPrecisionAccumulate": "H" in option["flags"]}
    if option["activation"]:
        return {
            "Activation": True,
            "ActivationType": "hipblaslt_all" if option["activation"] == "HA" else "all",
            "ActivationComputeDataType": option["activation_type"],
            "ActivationNoGuard": bool(option["unguarded"]),
        }
    if option["extra"]:
        return {"UseE": True, "Gradient": option["extra"] == "GRAD", "DataTypeE": option["extra_type"]}
    if side := option["scaled"]:
        scale_type = option["scale_type"] if option["scale_type"] != "E8" else None
        return {f"MXBlock{side}": int(option["block"]), f"DataTypeMXS{side}": scale_type}
    if option["factors"]:
        return {}
    types = re.findall(_TYPE, option["bias"] or "")
    return {"UseBias": 1, "BiasDataTypeList": types or None, "BiasSrc": option["bias_source"]}
