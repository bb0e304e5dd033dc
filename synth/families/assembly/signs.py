"""Telling assembly and code objects from other input."""

import re
from pathlib import Path

from synth.files import opening_bytes

CODE_OBJECT_SUFFIXES = (".co", ".hsaco")
SUFFIXES = (".s", ".asm", ".amdgcn", *CODE_OBJECT_SUFFIXES)
BUNDLES = (b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")
CODE_FILE = "code.json"

_CODE_OBJECT = b"\x7fELF"
_SIGNS = re.compile(r"^[ \t]*(?:\.amdgcn_target\b|s_endpgm\b|v_mfma_\w+[ \t]+(?:v|a|acc)[\[0-9])", re.MULTILINE)
_TRACE = re.compile(
    r'\s*(?:\{\s*(?:"(?:header|version)"\s*:\s*"[^"]*"\s*,\s*)*"code"\s*:|[^\n{]*\bHitcount\b)', re.IGNORECASE
)


def is_code_object(path: Path) -> bool:
    return opening_bytes(path).startswith((_CODE_OBJECT, *BUNDLES))


def is_assembly(text: str) -> bool:
    return _SIGNS.search(text) is not None


def is_trace(path: Path | None, text: str) -> bool:
    return (path is not None and path.name == CODE_FILE) or _TRACE.match(text) is not None


def trace_files(folder: Path) -> list[Path]:
    """The traces in one dispatch's folder, or in the folder that rocprofv3 wrote them all to."""
    for pattern in (CODE_FILE, f"ui_output_*/{CODE_FILE}", "stats_ui_output_*.csv"):
        if found := sorted(folder.glob(pattern)):
            return found
    return []
