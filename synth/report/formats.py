"""A result as text, in each of the output formats."""

import json

from synth.errors import InputError, unknown_choice
from synth.families import Kernel, family_named, family_of
from synth.report.summary import figures
from synth.result import Result

# Each format, with the one family that has it.
FORMATS = {
    "paths": "subtile",
    "cms": "cms",
    "cms-branch": "cms",
    "tensile-yaml": "cms",
    "listing": None,
    "json": None,
    "html": None,
    "perfetto": None,
}
PARTS = ("main", "preloop", "nll", "ngll")


def family_for(format: str | None) -> str | None:
    """The family that asking for a format implies."""
    if format is not None and format.lower() not in FORMATS:
        raise unknown_choice("format", format, FORMATS)
    return FORMATS[format.lower()] if format else None


def format_name(family: str, format: str | None) -> str:
    """The format's one spelling, if the family has it. The default is the family's own."""
    own = family_named(family).formats[0]
    if family_for(format) not in (None, family):
        raise InputError(f"the format {format} is not for {family} kernels: use {own}")
    return (format or own).lower()


def require_printable(kernel: Kernel, format: str | None, part: str = "main") -> str:
    """The format's one spelling, if this kernel's schedules can be printed so."""
    name, part = format_name(kernel.family, format), part.lower()
    if part not in PARTS:
        raise unknown_choice("part", part, PARTS)
    if part != "main" and name not in ("paths", "json"):
        raise InputError(f"only the paths format has a {part} of its own: drop --part")
    family_of(kernel).require_part(kernel, part)
    return name


def render(result: Result, format: str | None = None, part: str = "main") -> str:
    name, schedule = require_printable(result.kernel, format, part), result.schedule
    if name == "json":
        return json.dumps(result.record(), indent=1) + "\n"
    if schedule is None:
        raise InputError(f"the result is {result.status} and holds no schedule: only the json format can show it")
    if name == "listing":
        from synth.report.listing import listing

        return listing(schedule, result.machine)
    if name == "html":
        from synth.report.page import page

        return page([(result.kernel.name, schedule)], result.machine)
    if name == "perfetto":
        from synth.report.perfetto import trace

        return trace(schedule, result.machine)
    remarks = [f"Made by synth: {figures(result)}.", "These cycles are a model's: measure them."]
    return family_of(result.kernel).text(schedule, name, part.lower(), remarks)
