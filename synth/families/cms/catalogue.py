"""The kernels for which hipBLASLt ships a hand-written schedule: their parameters, not their schedules."""

import tomllib
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from types import MappingProxyType
from typing import Any

from synth.errors import InputError
from synth.families.cms.defaults import tile_parameters
from synth.families.cms.kernel import CmsKernel


@cache
def known_kernels() -> MappingProxyType[str, CmsKernel]:
    """Every kernel of the catalogue, by a name such as 256x256x64_16bit_TN."""
    catalogue = tomllib.loads((files("synth.models") / "kernels" / "cms.toml").read_text(encoding="utf-8"))
    return MappingProxyType({name: _kernel(name, entry) for name, entry in catalogue["kernels"].items()})


def known_kernel(name: str) -> CmsKernel:
    """A kernel of the catalogue; the name's case does not matter."""
    kernels = known_kernels()
    for known, kernel in kernels.items():
        if known.lower() == name.strip().lower():
            return kernel
    nearest = get_close_matches(name[:60], kernels, n=1, cutoff=0)[0]
    raise InputError(f"no kernel in the catalogue is named {name[:60]!r}: did you mean {nearest}?")


def _kernel(name: str, parameters: dict[str, Any]) -> CmsKernel:
    tile, data_type, layout = name.split("_")[:3]
    return CmsKernel.from_tensile(tile_parameters(tuple(map(int, tile.split("x"))), data_type, layout) | parameters)
