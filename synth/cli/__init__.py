"""The `synth` command."""

from synth.cli.app import main

__all__ = ["main"]
