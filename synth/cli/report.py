"""`synth report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from synth.cli import options as opt
from synth.cli.in_place import require_nothing_lost
from synth.cli.output import emit, require_writable, say_assumptions
from synth.errors import InputError
from synth.inputs.options import NO_OPTIONS, KernelOptions
from synth.inputs.schedules import read_schedule
from synth.report.page import page
from synth.solving.requests import machine_for


@opt.with_kernel_options(family=None)
def report(
    first: Annotated[Path, Argument(metavar="A", help="A schedule, in any form that `synth check` reads.")],
    second: Annotated[Path | None, Argument(metavar="[B]", help="Another, to compare with it.")] = None,
    output: opt.Output = None,
    kernel: opt.Kernel = None,
    options: KernelOptions = NO_OPTIONS,
) -> None:
    """Draw one schedule's timeline, or two on one scale, as an HTML page."""
    require_writable(output, inputs=[first, second, kernel])
    files = [first, second] if second else [first]
    subjects, machines = [], []
    for file in files:
        require_nothing_lost(output, file, kernel, "html")
        given = read_schedule(file, kernel, options)
        say_assumptions(given)
        subjects.append((str(file) if second and first.name == second.name else file.name, given.schedule))
        machines.append(machine_for(given.schedule.kernel, given.machine))
    if machines[0] != machines[-1]:
        raise InputError(
            f"{first} and {second} are for different machines: report each by itself, or time both on one --machine"
        )
    emit(page(subjects, machines[0]), output)
