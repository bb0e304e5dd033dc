"""`synth golden`"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from synth.cli.output import Exit, say
from synth.errors import InputError


def golden(
    results: Annotated[
        list[Path], Argument(metavar="RESULT...", help="Results printed with --format json, or folders of sweeps.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder of the tests and their data.")],
    check: Annotated[
        bool, Option("--check", help="Write nothing: show what differs, and fail if anything does.")
    ] = False,
    update: Annotated[bool, Option("--update", help="Rewrite what differs, unless a schedule is slower.")] = False,
    allow_slower: Annotated[bool, Option("--allow-slower", help="Let --update store a slower schedule.")] = False,
    resolve: Annotated[bool | None, Option(help="Add a test that solves again and requires no more cycles.")] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For --resolve. Default: the sweep's, or else solve's default.")
    ] = None,
    style: Annotated[str | None, Option(help="plain (default), or tensile for TensileLite's own suite.")] = None,
    gap: Annotated[
        float | None,
        Option(metavar="PERCENT", help="How much slower TensileLite's live Subtile loop may be. Default: as today."),
    ] = None,
    equal: Annotated[bool | None, Option(help="Require TensileLite's live Subtile loop to equal ours.")] = None,
) -> None:
    """Turn results into a pytest file with its data.

    The folder remembers the style and its options, and keeps the goldens that it has.
    """
    from synth.explore.golden.folder import GoldenFolder
    from synth.explore.golden.records import read_goldens
    from synth.explore.golden.settings import settings_for

    if check and update:
        raise InputError("--check writes nothing, and --update writes: give one of them")
    if allow_slower and not update:
        raise InputError("--allow-slower is for replacing goldens: add --update")
    settings = settings_for(output, style=style, resolve=resolve, time_limit=time_limit, gap=gap, equal=equal)
    goldens = read_goldens(results, say)
    folder = GoldenFolder(output, goldens, settings)
    if not folder.changed_files:
        say(f"{output} is up to date")
    elif check:
        sys.stdout.writelines(folder.differences())
        _refuse(f"{output} differs from these results: --update rewrites it")
    elif folder.overwritten_files and not update:
        _refuse(f"{output / folder.overwritten_files[0]} would change: --check shows how, and --update rewrites it")
    elif not allow_slower and (slowdowns := folder.slowdowns()):
        _refuse("\n".join([*slowdowns, "nothing was written: add --allow-slower to accept a slower schedule"]))
    else:
        folder.write()
        say(f"wrote {output} (files changed: {len(folder.changed_files)}): run it with pytest")


def _refuse(message: str) -> None:
    say(message)
    raise typer.Exit(Exit.REFUTED)
