"""The Python source of golden tests. Only numbers and names of our own making enter it: no text of a user's."""

from collections.abc import Iterable
from importlib.resources import files
from string import Template
from textwrap import indent

from synth.explore.golden.settings import Settings
from synth.solving.requests import DEFAULT_TIME_LIMIT

PLAIN_FILE = "test_synth_goldens.py"


def filled(template: str, **values: object) -> str:
    return Template((files(__package__) / f"{template}.tmpl").read_text(encoding="utf-8")).substitute(values)


def items(lines: Iterable[str]) -> str:
    return indent("\n".join(f"{line}," for line in lines), "    ")


def plain_source(names: Iterable[str], settings: Settings) -> str:
    text = filled("plain", names=items(f'"{name}"' for name in names))
    if not settings.resolve:
        return text
    seconds = settings.time_limit or f'golden["time_limit"] or {DEFAULT_TIME_LIMIT}'
    return text + filled("resolve", seconds=seconds)
