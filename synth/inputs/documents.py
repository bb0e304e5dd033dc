"""JSON and TOML text as plain values, within limits on size and nesting."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

from synth.errors import InputError
from synth.files import name_of, read_text

MAX_NESTING = 100
# TOML and Python are parsed far more slowly than JSON.
MAX_SOURCE_CHARACTERS = 2**20
FORMAT_VERSION = 1

_FENCE = re.compile(r"^[ \t]*```.*$", re.MULTILINE)
_BLANKS = re.compile(r"\s*")
_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\[\]{}"]+')
TOO_DEEP = f"values are nested deeper than the limit of {MAX_NESTING} levels: flatten them"


@contextmanager
def located(place: str) -> Iterator[None]:
    """Says where an InputError arose."""
    try:
        yield
    except InputError as error:
        raise InputError(within(place, str(error))) from None


def within(place: str, text: str) -> str:
    return ": ".join(filter(None, (place, text)))


def uniform_text(text: str) -> str:
    """Text with one kind of line end, and without the fences and hard spaces of a page that it was copied from."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
    return _FENCE.sub("", text) if "```" in text else text


def require_short(text: str, language: str) -> None:
    if len(text) > MAX_SOURCE_CHARACTERS:
        raise InputError(f"the {language} text is larger than the limit of {MAX_SOURCE_CHARACTERS >> 20} MiB: split it")


def is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def json_values(text: str) -> Iterator[tuple[str, Any]]:
    """Each value of a JSON text, a JSON list or JSON Lines, with its place among several."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_duplicates)
    start = _after_blanks(text, 0)
    line, first = 1 + text.count("\n", 0, start), start
    while start < len(text):
        value, end = _json_value(decoder, text, start, line)
        following = _after_blanks(text, end)
        place = "" if start == first and following == len(text) else f"line {line}"
        if isinstance(value, list):
            yield from ((within(place, f"item {number}"), item) for number, item in enumerate(value, 1))
        else:
            yield place, value
        line += text.count("\n", start, following)
        start = following


def read_json(path: Path) -> Any:
    """The value of a JSON file; None unless it holds exactly one."""
    text = read_text(path)
    with located(name_of(path)):
        values = [value for _, value in json_values(text)]
    return values[0] if len(values) == 1 else None


def _after_blanks(text: str, start: int) -> int:
    blanks = _BLANKS.match(text, start)
    return blanks.end() if blanks else start


def _json_value(decoder: json.JSONDecoder, text: str, start: int, line: int) -> tuple[Any, int]:
    try:
        value, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        # A record that is cut short shows only where the next line begins.
        begun = f", in the value that starts on line {line}" if error.lineno != line else ""
        raise InputError(f"line {error.lineno}, column {error.colno}{begun}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"line {line}: {TOO_DEEP}") from None
    except InputError as error:
        raise InputError(f"line {line}: {error}") from None
    except ValueError:
        raise InputError(f"line {line}: a number has too many digits: shorten it") from None
    if text.count("[", start, end) + text.count("{", start, end) > MAX_NESTING:
        brackets = _ALL_BUT_BRACKETS.sub("", text[start:end])
        if max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0) > MAX_NESTING:
            raise InputError(f"line {line}: {TOO_DEEP}")
    return value, end


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise duplicate_key(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return mapping


def duplicate_key(key: object) -> InputError:
    return InputError(f"the key {str(key)[:40]!r} appears twice, which is ambiguous: keep one")


def toml_value(text: str) -> dict[str, Any]:
    require_short(text, "TOML")
    # The parser takes quadratic time over a dotted key.
    if re.search(rf"^(?:[^.\n=#]*+\.){{{MAX_NESTING}}}", text, re.MULTILINE):
        raise InputError(TOO_DEEP)
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"not valid TOML: {str(error)[:200]}") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    level: list[Any] = [document]
    for _ in range(MAX_NESTING):
        nested = (value.values() if isinstance(value, dict) else value for value in level)
        level = [item for items in nested for item in items if isinstance(item, dict | list)]
    if level:
        raise InputError(TOO_DEEP)
    return document


def inner_record(document: Mapping[str, Any]) -> Mapping[str, Any]:
    """The record inside a result of `solve`, or the document itself if it holds none."""
    version = document.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(
            f"format_version is {version!r:.20}, but this synth reads {FORMAT_VERSION}: use the synth that wrote it"
        )
    inner = document.get("schedule")
    return inner if isinstance(inner, Mapping) else document
