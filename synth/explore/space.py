"""The configurations that a search for one tile considers."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from synth.errors import InputError
from synth.explore.configuration import Configuration
from synth.families import Kernel
from synth.families.cms.data_types import DATA_TYPES as CMS_TYPES
from synth.families.cms.data_types import data_type_letter
from synth.families.subtile.config import DATA_TYPES as SUBTILE_TYPES
from synth.families.subtile.config import WAVE_GROUPS
from synth.families.subtile.kernel import SubtileKernel
from synth.inputs.families import foreign_option, tile_kernel
from synth.inputs.kernels import KernelInput
from synth.inputs.options import CMS, FAMILIES, SUBTILE, Choices, as_typed
from synth.solving.requests import pose

# DepthU as bytes of one row of a tile, the usual depth first.
_ROW_BYTES = (128, 256, 64, 512)
_PREFETCH_DEPTHS = (2, 1, 0)
# Into how many parts M and N are cut, beside the partitions that the register budget leads to.
_CUTS = ((1, 1), (1, 2), (2, 1), (2, 2))


class Refusal(NamedTuple):
    """A part of the space that holds no kernel."""

    configuration: Configuration
    reason: str


def variants(tile: tuple[int, ...], given: Choices, beyond_tensile: bool) -> list[Kernel | Refusal]:
    """Each distinct kernel and each refusal, the usual choices first. An option pins its dimension."""
    found: dict[object, Kernel | Refusal] = {}
    depths = tile[2:] or [8 * size // _bits(given.dtype or "bf16") for size in _ROW_BYTES]
    for depth, choices in product(depths, _choices(given, beyond_tensile)):
        try:
            kernel, _ = tile_kernel((*tile[:2], depth), choices)
        except InputError as error:
            waves = as_typed(choices.wave_group)
            where = Configuration(tile[0], tile[1], depth, choices.family, wave_group=waves)
            found.setdefault(where, Refusal(where, str(error)))
            continue
        if isinstance(kernel, SubtileKernel):
            for variant in _partitions(kernel, choices):
                found.setdefault((variant.name, variant.geometry.sizes_m, variant.geometry.sizes_n), variant)
        else:
            found[kernel] = kernel
    return list(found.values())


def _bits(dtype: str) -> int:
    return SUBTILE_TYPES[dtype].bits if dtype in SUBTILE_TYPES else 8 * CMS_TYPES[data_type_letter(dtype)].bytes


def _choices(given: Choices, beyond_tensile: bool) -> Iterator[Choices]:
    for family in _families(given):
        wave_groups = [given.wave_group] if given.wave_group else WAVE_GROUPS
        prefetches = _PREFETCH_DEPTHS if given.pgr is None and family == SUBTILE else [given.pgr]
        buffers = [2, 3] if family == CMS or beyond_tensile else [2]
        if given.lds_buffers is not None:
            buffers = [given.lds_buffers]
        for waves, pgr, count in product(wave_groups, prefetches, buffers):
            yield given._replace(family=family, wave_group=waves, pgr=pgr, lds_buffers=count)


def _families(given: Choices) -> list[str]:
    """Those that the options allow. If they allow none, Subtile stays, to say what is wrong."""
    if given.family:
        return [given.family]
    return [family for family in FAMILIES if not foreign_option(family, given)] or [SUBTILE]


def _partitions(kernel: SubtileKernel, choices: Choices) -> Iterator[SubtileKernel]:
    """TensileLite's own, the one that `solve` would choose, and the coarse cuts."""
    yield kernel
    if choices.partition or kernel.config.pgr == 0:
        return
    if isinstance(fitted := pose(KernelInput(kernel), choices.machine).kernel, SubtileKernel):
        yield fitted
    tiles_m, tiles_n = kernel.config.numMFMATilesM, kernel.config.numMFMATilesN
    for along_m, along_n in _CUTS:
        yield kernel.with_config(partitionSizeM=-(-tiles_m // along_m), partitionSizeN=-(-tiles_n // along_n))
