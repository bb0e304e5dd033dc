"""The configurations that a search for one tile considers."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from synth.errors import InputError
from synth.explore.candidates import Candidate, Outcome
from synth.families import Kernel
from synth.families.choices import USUAL_DTYPE, Choices, Configuration, as_typed
from synth.families.kernels import Kernels
from synth.inputs.families import families_allowing, require_tile
from synth.solving.requests import machine_for

# DepthU as bytes of one row of a tile, the usual depth first.
_ROW_BYTES = (128, 256, 64, 512)


def variants(tile: tuple[int, ...], given: Choices, beyond_tensile: bool) -> tuple[list[Kernel], list[Candidate]]:
    """Each distinct kernel, the usual choices first, and the parts of the space that hold none."""
    require_tile(tile)
    families = families_allowing(given)
    depths = tile[2:] or [8 * size // families[0].element_bits(given.dtype or USUAL_DTYPE) for size in _ROW_BYTES]
    found: dict[Configuration, Kernel] = {}
    refused: dict[Configuration, Candidate] = {}
    for depth, kernels in product(depths, families):
        for choices in _choices(kernels, tile, given, beyond_tensile):
            try:
                kernel, _ = kernels.of_tile((*tile[:2], depth), choices)
            except InputError as error:
                where = Configuration(tile[0], tile[1], depth, kernels.name, wave_group=as_typed(choices.wave_group))
                refused.setdefault(where, Candidate(where, Outcome.REFUSED, str(error)))
                continue
            for variant in kernels.variants(kernel, choices, machine_for(kernel, given.machine)):
                found.setdefault(kernels.configuration(variant), variant)
    return list(found.values()), list(refused.values())


def _choices(kernels: Kernels[Any], tile: tuple[int, ...], given: Choices, beyond_tensile: bool) -> Iterator[Choices]:
    """An option that is given pins its dimension."""
    searched = kernels.searched(tile, beyond_tensile)
    open_options = {name: values for name, values in searched.items() if getattr(given, name) is None}
    for values in product(*open_options.values()):
        yield given._replace(family=kernels.name, **dict(zip(open_options, values, strict=True)))
