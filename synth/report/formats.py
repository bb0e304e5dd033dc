"""The names of the output formats, and the families that have them."""

import os

from synth.errors import InputError, unknown_choice
from synth.families import exporter_named
from synth.patches.checkout import Checkout

# Each format, with the family that a bare tile is taken to be of. Another family may have the format too.
FORMATS = {
    "paths": "subtile",
    "subtile": "subtile",
    "cms": "cms",
    "cms-branch": "cms",
    "tensile-yaml": "cms",
    "assembly": "assembly",
    "patch": None,
    "listing": None,
    "json": None,
    "html": None,
    "perfetto": None,
}
SHARED_FORMATS = ("tensile-yaml",)
PARTS = ("main", "preloop", "nll", "ngll")
NO_CHECKOUT = "a patch needs files to change: add --against with TensileLite's folder, or its CustomSchedule.py"

Against = str | os.PathLike[str] | None


def is_patch(format: str | None) -> bool:
    return (format or "").lower() == "patch"


def family_for(format: str | None, against: Against = None) -> str | None:
    """The family that asking for a format implies. A patch of one file can only add a CMS function to it."""
    if against is not None and not is_patch(format):
        raise InputError("--against names what a patch is for: add --format patch")
    if against is not None and Checkout.at(against).package is None:
        return FORMATS["cms"]
    if format is not None and format.lower() not in FORMATS:
        raise unknown_choice("format", format, FORMATS)
    return FORMATS[format.lower()] if format else None


def format_name(family: str, format: str | None) -> str:
    """The format's one spelling, if the family has it. The default is the family's own."""
    own, *others = exporter_named(family).formats
    if family_for(format) not in (None, family) and str(format).lower() not in others:
        raise InputError(f"the format {format} is not for {family} kernels: use {own}")
    return (format or own).lower()
