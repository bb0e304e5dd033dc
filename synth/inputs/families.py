"""Hands a tile or a solution to the family that it belongs to, under the user's options."""

from typing import Any

from synth.errors import InputError
from synth.families import Kernel
from synth.families.choices import Choices, as_typed
from synth.families.kernels import Assumptions, Kernels
from synth.families.tensile.origin import Solution
from synth.families.tiled import tiled_families

# Tensile's largest DepthU and side of a macro tile; and twice the accumulators that a compute unit has room for.
_LONGEST_SIDE = 1024
_LARGEST_AREA = 512 * 512


def require_tile(tile: tuple[int, ...]) -> None:
    if max(tile) > _LONGEST_SIDE or tile[0] * tile[1] > _LARGEST_AREA:
        raise InputError(
            f"{as_typed(tile)} looks like a problem's size, and synth takes the tile that one workgroup computes: "
            "try `synth search 256x256`, or compare tiles with `synth sweep 128:256:32x128:256:32 --search -o DIR`"
        )


def tile_kernel(tile: tuple[int, ...], choices: Choices) -> tuple[Kernel, Assumptions]:
    if len(tile) < 3:
        require_tile(tile)
        size = f"{tile[0]}x{tile[1]}"
        raise InputError(f"the tile {size} has no DepthU: add one, as in {size}x64, or run `synth search {size}`")
    allowed = families_allowing(choices)
    # Stating a layout asks for the family that has them all.
    kernels = min(allowed, key=lambda one: "layout" in one.allowed) if choices.layout else allowed[0]
    try:
        return kernels.of_tile(tile, choices)
    except InputError:
        require_tile(tile)
        raise


def families_allowing(choices: Choices) -> list[Kernels[Any]]:
    """Those that have kernels of a tile under all the options, of which there must be one."""
    every = [family.kernels for family in tiled_families()]
    asked = [kernels for kernels in every if choices.family in (None, kernels.name)]
    if allowed := [kernels for kernels in asked if not kernels.foreign_option(choices)]:
        return allowed
    faults = (f"{kernels.foreign_option(choices)} does not apply to a {kernels.title} kernel" for kernels in asked)
    other = next((kernels.name for kernels in every if not kernels.foreign_option(choices)), None)
    if not asked:
        raise InputError(f"--family {choices.family} has no kernel for a tile: drop the option")
    remedy = f"drop it, or use --family {other}" if other else "drop one" if asked[1:] else "drop it"
    raise InputError(f"{', and '.join(faults)}: {remedy}")


def solution_kernel(solution: Solution, choices: Choices) -> tuple[Kernel, Assumptions]:
    kernels = next(family.kernels for family in tiled_families() if family.kernels.builds(solution))
    kernels.require_options(choices)
    kernel, assumed = kernels.of_solution(solution, choices)
    return kernel, (*solution.assumptions, *assumed)
