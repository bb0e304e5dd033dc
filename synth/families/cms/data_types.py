"""The input data types that have custom schedules."""

from typing import Any, NamedTuple

from synth.families.tensile.data_types import NAMES, letters_of
from synth.families.tensile.refusal import UnmodelledError


class DataType(NamedTuple):
    bytes: int
    # How kernel names and hipBLASLt's schedule registry group the types.
    family: str
    # The MFMA shapes (M, N, K) that take this type, the preferred one first.
    shapes: tuple[tuple[int, int, int], ...]


_SHAPES_16 = ((16, 16, 32), (32, 32, 16))
FLOAT_SHAPES_8 = ((16, 16, 128), (32, 32, 64))

# Keyed by Tensile's letters. S stands for TF32, the only use of four-byte data that has custom schedules.
DATA_TYPES = {
    "B": DataType(2, "16bit", _SHAPES_16),
    "H": DataType(2, "16bit", _SHAPES_16),
    "S": DataType(4, "tf32", _SHAPES_16),
    **dict.fromkeys(("F8", "B8", "F8B8", "B8F8"), DataType(1, "8bit", FLOAT_SHAPES_8)),
    # The last two are no integer instructions. Stored results may name them, and `require_buildable` refuses them.
    "I8": DataType(1, "8bit", ((16, 16, 64), (32, 32, 32), *FLOAT_SHAPES_8)),
}
DTYPE_OF_LETTER = {letter: NAMES[letter][0] for letter in DATA_TYPES}


def data_type_letter(value: Any, what: str = "DataType") -> str:
    letter = letters_of(value, what)
    if letter not in DATA_TYPES:
        known = ", ".join(DTYPE_OF_LETTER.values())
        raise UnmodelledError(f"{what} {letter} has no custom schedules, which exist for {known}", "DataType")
    return letter
