"""New texts for some files, what a reviewer should know of them, and their diff."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import Any

from synth.patches.source import Source, lines_of


@dataclass(frozen=True)
class Patch:
    # The file or folder that the user named.
    named: Path
    # Each file's whole new text, with LF line ends.
    texts: Mapping[Source, str]
    # Sentences for the description: what changes, what was checked, and what was not.
    changes: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    # Where the files may hold a schedule for the kernel today: its text and its kernel, as `check` takes them.
    present: tuple[str, Mapping[str, Any]] | None = None

    @property
    def root(self) -> Path:
        """Where to apply it. Inside a repository, `git apply` silently skips a path that is not given from the top."""
        folder = self.named.parent if self.named.is_file() else self.named
        common = Path(os.path.commonpath([folder, *(source.path.parent for source in self.texts)]))
        return next((top for top in (common, *common.parents) if os.path.lexists(top / ".git")), common)

    def diff(self) -> str:
        root = self.root
        return "".join(line for source, text in self.texts.items() for line in _file_diff(source, text, root))


def _file_diff(source: Source, text: str, root: Path) -> Iterator[str]:
    if text == source.text:
        return
    name = source.path.relative_to(root).as_posix()
    before, after = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    yield f"diff --git {before} {after}\n"
    if source.stored is None:
        yield "new file mode 100644\n"
        before = "/dev/null"
    for line in unified_diff(lines_of(source.stored or ""), lines_of(source.as_stored(text)), before, after):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _quoted(name: str) -> str:
    """Git's spelling of a path: in quotes, with octal escapes, unless it is plain."""
    if re.fullmatch(r"[\w./+-]+", name, re.ASCII):
        return name
    plain = set(range(ord(" "), ord("~"))) - set(b'"\\')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in os.fsencode(name)) + '"'
