"""A result as text, in each of the output formats."""

import json
import os

from synth.errors import InputError, unknown_choice
from synth.families import Kernel, exporter_named, exporter_of, judge
from synth.families.answer import Answer
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch
from synth.report.summary import figures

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


def require_printable(kernel: Kernel, format: str | None, part: str = "main", against: Against = None) -> str:
    """The format's one spelling, if this kernel's schedules can be printed so."""
    name, part = format_name(kernel.family, format), part.lower()
    if part not in PARTS:
        raise unknown_choice("part", part, PARTS)
    if part != "main" and name not in ("paths", "json"):
        raise InputError(f"only the paths format has a {part} of its own: drop --part")
    exporter_of(kernel).require_part(kernel, part)
    exporter_of(kernel).require_format(kernel, name)
    family_for(format, against)
    if is_patch(name):
        exporter_of(kernel).require_patchable(kernel, _checkout(against))
    return name


def patch_of(result: Answer, against: Against) -> Patch:
    """What makes the TensileLite at `against` build the result's schedule."""
    require_printable(result.kernel, "patch", against=against)
    assert result.schedule
    if violations := judge(result.schedule, result.machine, timed=False).violations:
        raise InputError(f"the schedule is not safe ({violations[0].message}): mend it with `synth repair`")
    return exporter_of(result.kernel).patch(result.schedule, result.machine, _checkout(against), remarks_on(result))


def render(result: Answer, format: str | None = None, part: str = "main", against: Against = None) -> str:
    name, schedule = require_printable(result.kernel, format, part, against), result.schedule
    if name == "json":
        return json.dumps(result.record(), indent=1) + "\n"
    if schedule is None:
        raise InputError(f"the result is {result.status} and holds no schedule: only the json format can show it")
    if is_patch(name):
        return patch_of(result, against).diff()
    if name == "listing":
        from synth.report.listing import listing

        return listing(schedule, result.machine)
    if name == "html":
        from synth.report.page import page

        return page([(result.kernel.name, schedule)], result.machine)
    if name == "perfetto":
        from synth.report.perfetto import trace

        return trace(schedule, result.machine)
    return exporter_of(result.kernel).text(schedule, name, part.lower(), remarks_on(result))


def remarks_on(result: Answer) -> list[str]:
    return [f"Made by synth: {figures(result)}.", "These cycles are a model's: measure them."]


def _checkout(against: Against) -> Checkout:
    if against is None:
        raise InputError(NO_CHECKOUT)
    return Checkout.at(against)
