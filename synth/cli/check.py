"""`synth check`"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from synth.cli import options as opt
from synth.cli.exits import Exit, say
from synth.cli.output import emit, say_assumptions
from synth.errors import InputError
from synth.files import name_of
from synth.inputs.options import NO_OPTIONS, KernelOptions
from synth.inputs.schedules import read_schedules
from synth.report.summary import verdict_text
from synth.solving.requests import verdict_on

_GRAVEST_FIRST = (Exit.BAD_INPUT, Exit.REFUTED, Exit.UNDECIDED, Exit.DONE)


@opt.with_kernel_options(family=None)
def check(
    files: Annotated[
        list[Path],
        Argument(
            help="JSON, paths text, Python from CustomSchedule.py, assembly or a code object. - is standard input."
        ),
    ],
    kernel: opt.Kernel = None,
    against: Annotated[
        Path | None, Option(metavar="FILE", help="The assembly that each file must be equivalent to.")
    ] = None,
    rules: Annotated[str, Option(help="all, or tensile for TensileLite's CMS validator alone.")] = "all",
    only: Annotated[
        list[str] | None, Option("--pass", help="Run only this pass of the validator. May be repeated.")
    ] = None,
    disable: Annotated[list[str] | None, Option(metavar="PASS=REASON", help="Switch a pass off, and say why.")] = None,
    corners: Annotated[
        bool, Option("--corners", help="Also time each schedule at both ends of every uncertain figure.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each schedule.")] = False,
    options: KernelOptions = NO_OPTIONS,
) -> None:
    """Find the races in schedules, and time them."""
    reasons = {name: reason for name, _, reason in (text.partition("=") for text in disable or ())}
    originals = list(read_schedules(against, kernel, options)) if against else []
    statuses = {Exit.DONE}

    def refuse(error: InputError) -> None:
        say(f"error: {error}")
        statuses.add(Exit.BAD_INPUT)

    # One bad file, function or record does not cost the others their verdicts.
    for file in files:
        prefix = f"{name_of(file)}: " if len(files) > 1 else ""
        try:
            for given in read_schedules(file, kernel, options, refuse):
                say_assumptions(replace(given, name=prefix + given.name))
                try:
                    verdict = verdict_on(given, rules.lower(), only, reasons, corners=corners, originals=originals)
                except InputError as error:
                    refuse(error)
                    continue
                origin = {"function": given.origin.function, "branch": given.origin.branch} if given.origin else {}
                origin |= {"file": name_of(file)} if prefix else {}
                emit(f"{json.dumps(verdict.record() | origin) if as_json else prefix + verdict_text(verdict)}\n", None)
                statuses.add(Exit.REFUTED if verdict.violations else Exit.DONE if verdict.valid else Exit.UNDECIDED)
        except InputError as error:
            refuse(error)
    raise typer.Exit(min(statuses, key=_GRAVEST_FIRST.index))
