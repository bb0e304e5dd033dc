"""`synth report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from synth.api import one_schedule
from synth.cli import options as opt
from synth.cli.output import emit, require_writable, say
from synth.errors import InputError
from synth.inputs.kernels import KernelOptions
from synth.inputs.options import NO_OPTIONS
from synth.questions import machine_for


@opt.with_kernel_options(family=None)
def report(
    first: Annotated[Path, Argument(metavar="A", help="A schedule, in any form that `synth check` reads.")],
    second: Annotated[Path | None, Argument(metavar="[B]", help="Another, to compare with it.")] = None,
    output: opt.Output = None,
    kernel: opt.Kernel = None,
    options: KernelOptions = NO_OPTIONS,
) -> None:
    """Draw one schedule's timeline, or two on one scale, as an HTML page."""
    from synth.report.page import page

    require_writable(output, inputs=[first, second, kernel])
    files = [first, second] if second else [first]
    subjects = []
    for file in files:
        given = one_schedule(file, kernel, options)
        for assumption in given.assumptions:
            say(f"{given.name}: {assumption}")
        subjects.append((str(file) if second and first.name == second.name else file.name, given.schedule))
    model, *others = (machine_for(schedule.kernel, options.machine) for _, schedule in subjects)
    if others and others[0] != model:
        raise InputError(f"{first} is for {model.name} and {second} for {others[0].name}: report each by itself")
    emit(page(subjects, model), output)
