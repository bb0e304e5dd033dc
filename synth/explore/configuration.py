"""A kernel's configuration in the terms of the command line, and whether TensileLite can run it."""

from synth.families import Kernel, family_of
from synth.families.choices import Configuration
from synth.families.tiled import TiledFamily, tiled_family_of
from synth.loop.machine import Machine


def configuration_of(kernel: Kernel) -> Configuration | None:
    """None for a kernel that no tile describes."""
    family = family_of(kernel)
    return family.kernels.configuration(kernel) if isinstance(family, TiledFamily) else None


def why_tensile_cannot_run(kernel: Kernel, machine: Machine) -> str | None:
    return tiled_family_of(kernel).kernels.obstacle(kernel, machine)
