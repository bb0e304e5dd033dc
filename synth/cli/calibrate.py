"""`synth calibrate`"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from synth.checker.calibration import FIGURES, Fit, Fitted, TracedLoop, calibrated
from synth.cli import options as opt
from synth.cli.exits import say
from synth.cli.output import emit, require_writable
from synth.families.assembly.signs import trace_files
from synth.inputs.options import KernelOptions
from synth.inputs.traces import traced_loops
from synth.loop.machine import Machine, machine_text
from synth.report.summary import counted
from synth.solving.requests import given_machine

_POOR_FIT = 0.15


def calibrate(
    traces: Annotated[
        list[Path], Argument(metavar="TRACE...", help="A thread trace of rocprofv3: a folder, code.json or its CSV.")
    ],
    output: opt.Output = None,
    arch: Annotated[str | None, Option(help="The GPU that was traced: gfx950 (default) or gfx942.")] = None,
    machine: Annotated[Path | None, Option(help="The machine file to start from. Default: the shipped one.")] = None,
    kernel: Annotated[str | None, Option(help="A part of the name of the kernel that is meant.")] = None,
    label: opt.Label = None,
    waves: opt.Waves = None,
) -> None:
    """Fit a machine file to thread traces, for --machine.

    It changes only the few figures that the traces determine, and gives each a range.
    """
    require_writable(output, inputs=[machine, *traces, *(file for trace in traces for file in trace_files(trace))])
    options = KernelOptions(arch=arch, machine=given_machine(machine), label=label, waves=waves)
    loops, before, assumptions = traced_loops(traces, kernel, options)
    for assumption in assumptions:
        say(assumption)
    with Console(stderr=True).status("fitting"):
        figures = Fit(before).figures(loops)
    after = calibrated(before, figures)
    remarks = {name: f"fitted, in place of {before.figure(name)}" for name in figures}
    heading = f"# Calibrated by synth on {counted(len(loops), 'traced loop')}. docs/timing.md explains the figures.\n"
    emit(heading + machine_text(after, remarks), output)
    say("\n".join((*_figure_lines(before, figures), *_error_lines(loops, before, after))))


def _figure_lines(machine: Machine, figures: Mapping[str, Fitted]) -> Iterator[str]:
    if not figures:
        yield f"no figure of {machine.name} is changed, since none explains enough of the error"
    for name, (value, least, most) in figures.items():
        limit = ", the most that is plausible" * (value == FIGURES[name][-1])
        yield f"{name}: {machine.figure(name)} becomes {value}{limit}, with a range of {least} to {most}"


def _error_lines(loops: Sequence[TracedLoop], *machines: Machine) -> Iterator[str]:
    yield f"{'measured':>9}{'before':>9}{'error':>8}{'after':>9}{'error':>8}"
    errors = []
    for loop in loops:
        measured, cycles = loop.measured.cycles, [float(loop.on(machine).cycles) for machine in machines]
        errors.append([abs(each / measured - 1) for each in cycles])
        cells = "".join(f"{each:9,.0f}{each / measured - 1:+8.1%}" for each in cycles)
        yield f"{measured:9,.0f}{cells}  {loop.name}"
    before, after = map(fmean, zip(*errors, strict=True))
    yield f"mean error: {before:.1%} before, {after:.1%} after. Expect more on kernels that were not in the fit"
    if max(error for _, error in errors) > _POOR_FIT:
        yield "warning: a poor fit: check --arch and --waves, and fit only traces of like problem sizes together"
