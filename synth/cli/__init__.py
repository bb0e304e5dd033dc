"""The `synth` command."""

import sys

_INTERRUPTED = 130


def main() -> None:
    def run() -> None:
        from synth.cli.app import app

        app(prog_name="synth")

    # Loading takes long enough for a Ctrl-C to land in it.
    try:
        from synth.cli.exits import exit_status

        sys.exit(exit_status(run))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
