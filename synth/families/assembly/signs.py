"""Telling assembly and code objects from other input."""

import re
from pathlib import Path

from synth.files import opening_bytes

SUFFIXES = (".s", ".asm", ".amdgcn", ".co", ".hsaco")
BUNDLES = (b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")

_CODE_OBJECT = b"\x7fELF"
_SIGNS = re.compile(r"^[ \t]*(?:\.amdgcn_target\b|s_endpgm\b|v_mfma_\w+[ \t]+(?:v|a|acc)[\[0-9])", re.MULTILINE)


def is_code_object(path: Path) -> bool:
    return opening_bytes(path).startswith((_CODE_OBJECT, *BUNDLES))


def is_assembly(text: str) -> bool:
    return _SIGNS.search(text) is not None
