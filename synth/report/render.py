"""A result as text, in each of the output formats."""

import json

from synth.errors import InputError, unknown_choice
from synth.families import Kernel, exporter_of, judge
from synth.families.answer import Answer
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch
from synth.report.formats import NO_CHECKOUT, PARTS, Against, family_for, format_name, is_patch
from synth.report.listing import listing
from synth.report.page import page
from synth.report.perfetto import trace
from synth.report.summary import figures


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
        return listing(schedule, result.machine)
    if name == "html":
        return page([(result.kernel.name, schedule)], result.machine)
    if name == "perfetto":
        return trace(schedule, result.machine)
    return exporter_of(result.kernel).text(schedule, name, part.lower(), remarks_on(result))


def remarks_on(result: Answer) -> list[str]:
    return [f"Made by synth: {figures(result)}.", "These cycles are a model's: measure them."]


def _checkout(against: Against) -> Checkout:
    if against is None:
        raise InputError(NO_CHECKOUT)
    return Checkout.at(against)
