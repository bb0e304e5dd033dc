"""Typed access to a Tensile kernel dict, live or stored."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from synth.errors import InputError

CHOOSE = -1
LARGEST_VALUE = 1_000_000
_TRUTH_WORDS = {"true": 1, "false": 0}


class Parameters:
    """Wraps anything that can be indexed by name. A key that is absent, null or -1 reads as None."""

    def __init__(self, mapping: Any, what: str = "kernel") -> None:
        if isinstance(mapping, str | bytes | list | tuple) or not hasattr(mapping, "__getitem__"):
            raise InputError(f"{what} must be a map from Tensile's parameter names to values")
        self._mapping = mapping

    def raw(self, key: str) -> Any:
        try:
            return self._mapping[key]
        except KeyError:
            return None

    def names(self) -> list[str]:
        return [str(key) for key in self._mapping] if isinstance(self._mapping, Mapping) else []

    def problem_type(self) -> "Parameters":
        problem = self.raw("ProblemType")
        return Parameters({} if problem is None else problem, "ProblemType")

    def integer(self, key: str) -> int | None:
        value = self.raw(key)
        number = CHOOSE if value is None else _whole_number(key, value)
        return None if number == CHOOSE else number

    def integer_or(self, key: str, default: int) -> int:
        value = self.integer(key)
        return default if value is None else value

    def size(self, key: str) -> int | None:
        value = self.integer(key)
        if value is not None and value < 1:
            raise InputError(f"{key} is {value}: it must be at least 1")
        return value

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.integer_or(key, default)
        if value not in (0, 1):
            raise InputError(f"{key} is {value}: use 0 or 1")
        return bool(value)

    def sizes(self, key: str, *lengths: int) -> tuple[int, ...]:
        """A list of positive numbers, of one of the given lengths; empty if the key is left out."""
        value = self.raw(key)
        if value is None or value == CHOOSE:
            return ()
        if not isinstance(value, list | tuple) or len(value) not in (0, *lengths):
            raise InputError(f"{key} must be a list of {' or '.join(map(str, lengths))} numbers")
        numbers = tuple(_whole_number(key, item) for item in value)
        if any(number < 1 for number in numbers):
            raise InputError(f"{key} is {list(numbers)}: every item must be at least 1")
        return numbers


def _whole_number(key: str, value: Any) -> int:
    if isinstance(value, str):
        try:
            value = float(_TRUTH_WORDS.get(value.strip().lower(), value))
        except ValueError:
            raise InputError(f"{key} must be a whole number, not {value[:40]!r}") from None
    if type(value) not in (int, bool) and not isinstance(value, Real):
        raise InputError(f"{key} must be a whole number, not a {type(value).__name__}")
    if not abs(value) <= LARGEST_VALUE or value != int(value):
        raise InputError(f"{key} must be a whole number of at most {LARGEST_VALUE:,}")
    return int(value)
