"""The `synth` command."""

import sys

_INTERRUPTED = 130


def main() -> None:
    # Loading takes long enough for a Ctrl-C to land in it.
    try:
        from synth.cli.exits import exit_status

        sys.exit(exit_status(_run))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _run() -> None:
    from synth.cli.app import app

    app(prog_name="synth")
