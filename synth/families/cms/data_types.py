"""Input data types, as users, Tensile's files and live kernels spell them."""

from typing import Any, NamedTuple

from synth.errors import InputError, unknown_choice


class DataType(NamedTuple):
    bytes: int
    # How kernel names and hipBLASLt's schedule registry group the types.
    family: str
    # The MFMA shapes (M, N, K) that take this type, the preferred one first.
    shapes: tuple[tuple[int, int, int], ...]


_SHAPES_16 = ((16, 16, 32), (32, 32, 16))
_SHAPES_8 = ((16, 16, 128), (32, 32, 64))

# Keyed by Tensile's letters. S stands for TF32, the only use of four-byte data that has custom schedules.
DATA_TYPES = {
    "B": DataType(2, "16bit", _SHAPES_16),
    "H": DataType(2, "16bit", _SHAPES_16),
    "S": DataType(4, "tf32", _SHAPES_16),
    "F8": DataType(1, "8bit", _SHAPES_8),
    "B8": DataType(1, "8bit", _SHAPES_8),
    "I8": DataType(1, "8bit", ((16, 16, 64), (32, 32, 32), *_SHAPES_8)),
}

_COMMON_NAMES = {
    "B": ("bf16", "bfloat16", "16bit"),
    "H": ("fp16", "f16", "half", "float16"),
    "S": ("tf32", "xf32"),
    "F8": ("fp8", "float8", "e4m3", "8bit"),
    "B8": ("bf8", "bfloat8", "e5m2"),
    "I8": ("int8",),
}
_LETTERS = {name: letter for letter, names in _COMMON_NAMES.items() for name in (*names, letter.lower())}
_PREDICATES = (("isHalf", "H"), ("isBFloat16", "B"), ("isInt8", "I8"), ("isBFloat8", "B8"), ("is8bitFloat", "F8"))


def data_type_letter(value: Any, what: str = "DataType") -> str:
    """Tensile's letter for a name such as bf16, a letter in either case, or a live data-type object."""
    if not hasattr(value, "numBytes"):
        name = str(value).strip().lower()
        if name not in _LETTERS:
            raise unknown_choice(f"{what} for a CMS kernel", value, [names[0] for names in _COMMON_NAMES.values()])
        return _LETTERS[name]
    for predicate, letter in _PREDICATES:
        if hasattr(value, predicate) and getattr(value, predicate)() is True:
            return letter
    if value.numBytes() == 4:
        return "S"
    raise InputError(f"{what} of {value.numBytes()} bytes is not modelled: use bf16, fp16, fp8, int8 or tf32")
