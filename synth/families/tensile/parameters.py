"""The parameters that a benchmark file may set, and the types that Tensile demands of their values."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from synth.families.tensile.values import CHOOSE, LARGEST_VALUE

_NUMBER = re.compile(r"-?[0-9]{1,9}(?:\.[0-9]{1,9})?")
_TRUTHS = {"0": False, "1": True, "false": False, "true": True}


class Table(NamedTuple):
    # From each name to its type: boolean, integer, fraction, list, text or data_type.
    solution: Mapping[str, str]
    problem: Mapping[str, str]
    # The values of the solution's parameters of type text.
    choices: Mapping[str, list[str]]
    data_types: list[str]


@cache
def table() -> Table:
    stored = tomllib.loads((files("synth.models") / "kernels" / "tensile.toml").read_text(encoding="utf-8"))
    choices = stored["solution"].pop("choices")
    solution, problem = (
        {name: kind for kind, names in stored[part].items() for name in names.split()}
        for part in ("solution", "problem")
    )
    return Table(solution | dict.fromkeys(choices, "text"), problem, choices, stored["data_types"].split())


def typed(key: str, value: Any) -> Any:
    """The value in the type that Tensile demands of a solution's or a problem's `key`, where it has such a form."""
    kind = table().solution.get(key) or table().problem.get(key)
    if isinstance(value, list | tuple):
        return [typed(key, item) for item in value]
    if kind == "data_type":
        return type_letters(value)
    if kind == "boolean":
        return _TRUTHS.get(str(value).strip().lower(), value)
    if kind in ("integer", "fraction", "list") and isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value) if "." in value else int(value)
    if kind == "integer" and (isinstance(value, bool) or (isinstance(value, float) and value.is_integer())):
        return int(value)
    if kind == "fraction" and isinstance(value, int) and abs(value) <= LARGEST_VALUE:
        return CHOOSE if value == CHOOSE else float(value)
    return getattr(value, "value", value) if kind == "text" else value


def type_letters(value: Any) -> Any:
    """Tensile's letters for a logic file's number or a live data type. Anything else stays as it is."""
    if type(value) is int and 0 <= value < len(table().data_types):
        return table().data_types[value]
    return value.toChar() if hasattr(value, "toChar") else value
