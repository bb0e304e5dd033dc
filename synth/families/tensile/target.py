"""Which GPU a solution is for, and whether its loop is of a kind that any family models."""

import re
from collections.abc import Collection
from typing import Any

from synth.errors import InputError
from synth.families.tensile.refusal import UnmodelledError
from synth.families.tensile.values import Parameters


def architecture(given: Parameters) -> str | None:
    """Such as gfx90a, from an ISA such as [9, 0, 10], "90A" or "gfx90a:xnack-"."""
    isa: Any = given.raw("ISA")
    if isa is None:
        return None
    if isinstance(isa, list | tuple) and len(isa) == 3 and all(type(part) is int and 0 <= part < 16 for part in isa):
        return "gfx{}{}{:x}".format(*isa)
    text = "".join(map(str, isa[:3])) if isinstance(isa, list | tuple) else str(isa)
    if not (found := re.fullmatch(r"(?:gfx)?([0-9][0-9a-f]{2,3})(?:[:-].*)?", text.strip().lower())):
        raise InputError(f"cannot read the ISA {text[:30]!r}: write it like [9, 5, 0] or gfx950")
    return f"gfx{found[1]}"


def require_generated_for(given: Parameters, architectures: Collection[str], schedules: str) -> None:
    """`schedules` is what messages call the family's."""
    arch = architecture(given)
    if arch not in (None, *architectures):
        raise UnmodelledError(f"ISA is {arch}, but {schedules} exist only for {' and '.join(architectures)}", "ISA")
    if given.raw("CustomKernelName"):
        raise UnmodelledError(
            "a Custom_ kernel (CustomKernelName) is hand-written assembly, which no CMS or Subtile schedule changes",
            "CustomKernelName",
        )
    if (split := given.integer("LocalSplitU") or (*given.sizes("WorkGroup", 3)[2:], 1)[0]) != 1:
        raise UnmodelledError(f"LocalSplitU is {split}, but {schedules} are modelled only with 1", "LocalSplitU")
    if not given.flag("EnableMatrixInstruction", True):
        raise UnmodelledError(
            "the kernel has no MatrixInstruction, and only MFMA loops are modelled", "MatrixInstruction"
        )
