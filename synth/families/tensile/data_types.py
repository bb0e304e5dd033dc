"""The type and the layout of a problem's inputs, as users, Tensile's files and live kernels spell them."""

from typing import Any

from synth.errors import InputError, unknown_choice
from synth.families.tensile.parameters import table, type_letters
from synth.families.tensile.refusal import UnmodelledError
from synth.families.tensile.values import Parameters

# By Tensile's letters, with our own name first. Of four-byte data, only TF32 is modelled.
NAMES = {
    "B": ("bf16", "bfloat16", "16bit"),
    "H": ("fp16", "f16", "half", "float16"),
    "S": ("tf32", "xf32"),
    "F8": ("fp8", "float8", "e4m3", "8bit"),
    "B8": ("bf8", "bfloat8", "e5m2"),
    "F8B8": ("fp8_bf8", "fp8bf8"),
    "B8F8": ("bf8_fp8", "bf8fp8"),
    "I8": ("int8",),
    "F4": ("fp4", "mxfp4", "mxf4", "float4", "e2m1"),
}
_LETTERS = {name: letters for letters, names in NAMES.items() for name in (*names, letters.lower())}
_DTYPES = {name: NAMES[letters][0] for name, letters in _LETTERS.items()} | {"x": "tf32", "mxf8": "mxfp8"}
_PREDICATES = (("isHalf", "H"), ("isBFloat16", "B"), ("isInt8", "I8"), ("isBFloat8", "B8"), ("is8bitFloat", "F8"))
# What A and B are each made of, where one name stands for both.
_PAIRS = {"F8B8": ("F8", "B8"), "B8F8": ("B8", "F8")}


def dtype_named(text: str) -> str:
    """The one spelling of a `--dtype`. hipblaslt-bench writes bf16_r."""
    name, dtypes = text.strip().lower().removesuffix("_r"), [*(names[0] for names in NAMES.values()), "mxfp8"]
    if name in ("s", "f32", "fp32", "float", "float32", "single"):
        raise InputError(f"data type {name} is modelled only as TF32: use tf32")
    if _DTYPES.get(name, name) not in dtypes:
        raise unknown_choice("data type", text, dtypes)
    return _DTYPES.get(name, name)


def letters_of(value: Any, what: str) -> str:
    """Tensile's letters for a name such as bf16, letters in either case, a logic file's number or a live type."""
    value = type_letters(value)
    if hasattr(value, "numBytes"):
        for predicate, letters in _PREDICATES:
            if hasattr(value, predicate) and getattr(value, predicate)() is True:
                return letters
        if value.numBytes() != 4:
            raise UnmodelledError(f"{what} of {value.numBytes()} bytes is not modelled", "DataType")
        return "S"
    name = str(value).strip().lower()
    known = {letters.lower(): letters for letters in table().data_types} | _LETTERS
    if name not in known:
        raise unknown_choice(what, value, [names[0] for names in NAMES.values()])
    return known[name]


def input_type(problem: Parameters) -> str:
    """The letters of what the MFMAs multiply, which must also be what memory holds."""
    keys = ("DataType", "DataTypeA", "DataTypeB", "MacDataTypeA", "MacDataTypeB")
    letters = {key: letters_of(problem.raw(key), key) for key in keys if problem.raw(key) is not None}
    if not letters:
        raise InputError("ProblemType.DataType is missing: give B (bf16), H (fp16), F8, I8 or S (tf32)")
    held = set(letters.values())
    if len(held) == 1:
        return held.pop()
    if held <= {"F8", "B8", *_PAIRS}:
        whole = next(iter(letters.values()))
        sides = (letters.get(f"MacDataType{side}", letters.get(f"DataType{side}", whole)) for side in "AB")
        a, b = (_PAIRS.get(each, (each, each))[index] for index, each in enumerate(sides))
        return a if a == b else a + b
    (first, one), *others = letters.items()
    key, other = next(item for item in others if item[1] != one)
    raise UnmodelledError(f"{key} is {other} and {first} is {one}: mixed input types are not modelled", "mixed types")


def tile_major_sides(problem: Parameters) -> tuple[bool, bool]:
    """TLUA and TLUB. A problem that says nothing is NT, as in Tensile."""
    tlu_a = not problem.flag("TransposeA", not problem.flag("TLUA", True))
    tlu_b = problem.flag("TransposeB", problem.flag("TLUB", True))
    for side, tlu in zip("AB", (tlu_a, tlu_b), strict=True):
        if problem.flag(f"TLU{side}", tlu) != tlu:
            raise InputError(f"TLU{side} contradicts Transpose{side}: set it to {tlu}, or leave it out")
    return tlu_a, tlu_b


def layout_of(problem: Parameters) -> str:
    tlu_a, tlu_b = tile_major_sides(problem)
    return ("N" if tlu_a else "T") + ("T" if tlu_b else "N")


def problem_type(dtype: str, layout: str) -> dict[str, Any]:
    return {"DataType": dtype, "TransposeA": layout[0] == "T", "TransposeB": layout[1] == "T"}
