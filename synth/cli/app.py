"""Joins the commands. Each is loaded only when it is run."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

# Each is the function of its name in the module of its name, and this is the first line of its help.
COMMANDS = {
    "solve": "Find the best schedule for a kernel, or prove that there is none.",
    "check": "Find the races in schedules, and time them.",
    "repair": "Make an invalid schedule valid with the fewest edits, and show them.",
    "verify": "Rebuild the loop from a certificate's kernel, and check its proof.",
    "search": "Find a tile's best configuration and schedule.",
    "sweep": "Solve or search many kernels. Run it again to resume.",
    "golden": "Turn results into a pytest file with its data.",
    "report": "Draw one schedule's timeline, or two on one scale, as an HTML page.",
    "calibrate": "Fit a machine file to thread traces, for --machine.",
    "layout": "Price a kernel's LDS bank conflicts, and propose the best pad or swizzle.",
}
_STYLE: dict[str, Any] = {"add_completion": False, "pretty_exceptions_enable": False, "rich_markup_mode": None}


def loaded(name: str) -> Any:
    alone = typer.Typer(**_STYLE)
    alone.command()(getattr(import_module(f"synth.cli.{name}"), name))
    return typer.main.get_command(alone)


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, name and loaded(name), rest


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]}, **_STYLE
)
for _name, _summary in COMMANDS.items():
    app.command(_name, help=_summary)(lambda: None)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"synth {version('gemm-synth')}")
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
