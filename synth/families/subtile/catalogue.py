"""A spread of Subtile kernels, for sweeps and benchmarks."""

import tomllib
from functools import cache
from importlib.resources import files
from types import MappingProxyType

from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.tiles import kernel_from_tile


@cache
def known_kernels() -> MappingProxyType[str, SubtileKernel]:
    """Every kernel of the catalogue, by a name such as 256x256x64_bf16_wg2x2_pgr2_p1x1."""
    catalogue = tomllib.loads((files("synth.models") / "kernels" / "subtile.toml").read_text(encoding="utf-8"))
    kernels = (kernel_from_tile(*entry.pop("tile"), **entry) for entry in catalogue["kernels"])
    return MappingProxyType({kernel.name: kernel for kernel in kernels})
