"""Joins the commands, and turns bad input into one line and an exit status."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from synth.cli import check, golden, layout, repair, report, search, solve, sweep, verify
from synth.cli.output import Exit, say
from synth.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(solve.solve)
app.command()(check.check)
app.command()(repair.repair)
app.command()(verify.verify)
app.command()(search.search)
app.command()(sweep.sweep)
app.command()(golden.golden)
app.command()(report.report)
app.command()(layout.layout)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"synth {version('gemm-synth')}")
        raise typer.Exit


@app.callback()
def _synth(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Synthesize, check and prove main-loop schedules for GEMM kernels on AMD GPUs.

    Cycles are a model's, not measurements. Exit status: 0 done, 1 invalid or infeasible, 2 bad input, 3 undecided.
    """


def main() -> None:
    try:
        app(prog_name="synth")
    except InputError as error:
        say(f"error: {error}")
        sys.exit(Exit.BAD_INPUT)
