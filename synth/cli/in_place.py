"""Whether a result may replace the file that its schedule was read from."""

import ast
import re
from contextlib import suppress
from pathlib import Path

from synth.cli.output import is_among
from synth.errors import InputError
from synth.files import read_text
from synth.inputs.documents import is_json, json_values, uniform_text

# The formats that can stand for a whole file. The empty one is the family's own.
_JSON, _PATHS, _FUNCTION = ("json",), ("", "paths"), ("", "cms")
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def require_nothing_lost(
    output: Path | None, file: Path | None, kernel: str | None, format: str | None, part: str = "main"
) -> None:
    """Only a file that holds one schedule and nothing else is replaced, and only in its own format."""
    if not (output and file and output.is_file()):
        return
    holds_its_kernel = (
        not kernel and file.is_file() and is_among(output, [file.with_suffix(".json")]) and _formats_of(file) == _PATHS
    )
    if not (holds_its_kernel or is_among(output, [file])):
        return
    formats = _formats_of(output)
    if (format or "").lower() not in formats or (formats == _PATHS and part.lower() != "main"):
        reason = f"its {formats[-1]} text" if formats else "what else it holds"
        raise InputError(f"{output} is already an input, and {reason} would be lost: name another file")


def _formats_of(path: Path) -> tuple[str, ...]:
    with suppress(InputError):
        text = uniform_text(read_text(path))
        if is_json(text):
            return _JSON if len(list(json_values(text))) == 1 and re.search('"(optSchedule|paths)"', text) else ()
        if re.search(r"^\s*MFMA:", text, re.MULTILINE | re.IGNORECASE):
            # Quotes show that the text is a string of a Python file.
            return () if '"""' in text else _PATHS
        return _python_formats(text)
    return ()


def _python_formats(text: str) -> tuple[str, ...]:
    from synth.inputs.python.origin import Source
    from synth.repairer.rewriting.python import schedules_in

    tree = Source(text, None).tree
    # A branch that cannot be read, or only with --kernel, still shows by its table.
    tables = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node.value == "LCC"]
    if len(tables) > 1 or len(schedules_in(text, None, "")) > 1:
        return ()
    if not any(isinstance(node, _DEFINITIONS) for node in tree.body):
        return (*_FUNCTION, "cms-branch")
    return _FUNCTION if len(tree.body) == 1 else ()
