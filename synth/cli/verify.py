"""`synth verify`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from synth import api
from synth.cli.exits import Exit
from synth.cli.output import emit

_OUTCOMES = {True: ("verified", Exit.DONE), False: ("rejected", Exit.REFUTED), None: ("undecided", Exit.UNDECIDED)}
_KINDS = {"arithmetic": "plain arithmetic", "solver": "a minimal conflict, for a second solver (Z3)"}


def verify(
    certificate: Annotated[Path, Argument(help="A file from `synth solve --certificate`.")],
    machine: Annotated[Path | None, Option(help="Accept it only if it is a proof about this machine.")] = None,
) -> None:
    """Rebuild the loop from a certificate's kernel, and check its proof."""
    found = api.verify(certificate, machine=machine)
    word, status = _OUTCOMES[found.accepted]
    head = f"{word}: {_KINDS.get(found.kind, 'a proof of no known kind')}"
    emit("\n  ".join([head, *found.messages]) + "\n", None)
    raise typer.Exit(status)
