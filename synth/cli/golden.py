"""`synth golden`"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from synth.cli.exits import Exit, say
from synth.errors import InputError
from synth.explore.golden.folder import GoldenFolder, stored_goldens
from synth.explore.golden.records import read_goldens
from synth.explore.golden.refresh import refreshed
from synth.explore.golden.settings import settings_for


def golden(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder of the tests and their data.")],
    results: Annotated[
        list[Path] | None,
        Argument(metavar="RESULT...", help="Results printed with --format json, or folders of sweeps."),
    ] = None,
    refresh: Annotated[
        bool, Option("--refresh", help="After an upgrade: correct the stored figures, and replace unsafe schedules.")
    ] = False,
    check: Annotated[
        bool, Option("--check", help="Write nothing: show what differs, and fail if anything does.")
    ] = False,
    update: Annotated[bool, Option("--update", help="Rewrite what differs, unless a schedule is slower.")] = False,
    allow_slower: Annotated[bool, Option("--allow-slower", help="Let --update store a slower schedule.")] = False,
    resolve: Annotated[bool | None, Option(help="Add a test that solves again and requires no more cycles.")] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For solving again. Default: the sweep's, or else solve's.")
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
    if check and update:
        raise InputError("--check writes nothing, and --update writes: give one of them")
    update = update or (refresh and not check)
    if allow_slower and not update:
        raise InputError("--allow-slower is for replacing goldens: add --update")
    settings = settings_for(output, refresh, style=style, resolve=resolve, time_limit=time_limit, gap=gap, equal=equal)
    goldens, stored = read_goldens(results or [], say) if results or not refresh else {}, stored_goldens(output)
    if refresh:
        if not stored:
            raise InputError(f"{output} holds no goldens to refresh: name the folder that `synth golden` wrote")
        kept = {name: one for name, one in stored.items() if name not in goldens}
        goldens |= refreshed(kept, settings, time_limit, say)
    folder = GoldenFolder(output, stored, goldens, settings)
    if not folder.changed_files:
        say(f"{output} is up to date")
    elif check:
        sys.stdout.writelines(folder.differences())
        _refuse(f"{output} differs: without --check, --update rewrites it")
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
