"""`synth check`"""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from synth.api import verdict_on
from synth.cli import options as opt
from synth.cli.output import Exit, say
from synth.errors import InputError
from synth.inputs.kernels import KernelOptions
from synth.inputs.schedules import read_schedules
from synth.questions import given_machine
from synth.report.summary import verdict_text


def check(
    files: Annotated[
        list[Path], Argument(help="JSON records, JSON Lines, paths text, or Python from CustomSchedule.py.")
    ],
    kernel: opt.Kernel = None,
    rules: Annotated[str, Option(help="all, or tensile for TensileLite's CMS validator alone.")] = "all",
    only: Annotated[
        list[str] | None, Option("--pass", help="Run only this pass of the validator. May be repeated.")
    ] = None,
    disable: Annotated[list[str] | None, Option(metavar="PASS=REASON", help="Switch a pass off, and say why.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each schedule.")] = False,
    dtype: opt.Dtype = None,
    layout: opt.Layout = None,
    arch: opt.Arch = None,
    machine: opt.MachineFile = None,
    pgr: opt.Pgr = None,
    wave_group: opt.WaveGroup = None,
    partition: opt.Partition = None,
    lds_buffers: opt.LdsBuffers = None,
    data_depth: opt.DataDepth = None,
    lds_layout: opt.LdsLayout = None,
) -> None:
    """Find the races in schedules, and time them."""
    options = KernelOptions(
        dtype=dtype,
        layout=layout,
        arch=arch,
        pgr=pgr,
        wave_group=wave_group,
        partition=partition,
        lds_buffers=lds_buffers,
        data_depth=data_depth,
        lds_layout=lds_layout,
        machine=given_machine(machine),
    )
    reasons = {name: reason for name, _, reason in (text.partition("=") for text in disable or ())}
    status = Exit.DONE

    def refuse(error: InputError) -> Exit:
        say(f"error: {error}")
        return Exit.BAD_INPUT

    # One bad file or record does not cost the others their verdicts.
    for file in files:
        try:
            for given in read_schedules(file, kernel, options):
                for assumption in given.assumptions:
                    say(f"{given.name}: {assumption}")
                try:
                    verdict = verdict_on(given, options.machine, rules.lower(), only, reasons)
                except InputError as error:
                    status = refuse(error)
                    continue
                print(json.dumps(verdict.record()) if as_json else verdict_text(verdict))
                status = max(status, Exit.DONE if verdict.valid else Exit.REFUTED)
        except InputError as error:
            status = refuse(error)
    raise typer.Exit(status)
