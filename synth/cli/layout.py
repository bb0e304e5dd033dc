"""`synth layout`"""

import json
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

from synth.cli import options as opt
from synth.cli.exits import say
from synth.cli.output import emit, require_writable
from synth.errors import InputError
from synth.explore.layout_advice import advise
from synth.explore.layout_report import advice_svg, advice_text
from synth.inputs.kernels import read_kernel
from synth.inputs.options import NO_OPTIONS, KernelOptions
from synth.solving.requests import checked_time_limit

# For each of the two solves. Conflicts cost far more than a longer search gains.
DEFAULT_TIME_LIMIT = 3.0


@opt.with_kernel_options(**opt.NOT_FOR_ASSEMBLY)
def layout(
    kernel: opt.KernelArgument,
    options: KernelOptions = NO_OPTIONS,
    time_limit: opt.TimeLimit = DEFAULT_TIME_LIMIT,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    picture: Annotated[Path | None, Option("--output", "-o", help="Draw lanes against banks in this SVG file.")] = None,
) -> None:
    """Price a kernel's LDS bank conflicts, and propose the best pad or swizzle."""
    if picture and picture.suffix.lower() != ".svg":
        raise InputError(f"-o draws an SVG picture, and {picture} is not named so: end the name with .svg")
    require_writable(picture, inputs=[kernel])
    found = read_kernel(kernel, options)
    for assumption in found.assumptions:
        say(f"assumed: {assumption}")
    with Console(stderr=True).status("solving"):
        advice = advise(found, options.machine, checked_time_limit(time_limit))
    if picture:
        emit(advice_svg(advice), picture)
    emit(json.dumps(advice.record()) + "\n" if as_json else advice_text(advice), None)
