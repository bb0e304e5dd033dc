"""The kernels for which hipBLASLt ships a hand-written schedule: their parameters, not their schedules."""

import tomllib
from functools import cache
from importlib.resources import files
from types import MappingProxyType
from typing import Any

from synth.families.cms.defaults import tile_parameters
from synth.families.cms.kernel import CmsKernel


@cache
def known_kernels() -> MappingProxyType[str, CmsKernel]:
    """Every kernel of the catalogue, by a name such as 256x256x64_16bit_TN."""
    catalogue = tomllib.loads((files("synth.models") / "kernels" / "cms.toml").read_text(encoding="utf-8"))
    return MappingProxyType({name: _kernel(name, entry) for name, entry in catalogue["kernels"].items()})


def _kernel(name: str, parameters: dict[str, Any]) -> CmsKernel:
    tile, data_type, layout = name.split("_")[:3]
    return CmsKernel.from_tensile(tile_parameters(tuple(map(int, tile.split("x"))), data_type, layout) | parameters)
