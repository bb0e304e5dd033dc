"""What a user can do about a kernel of Tensile's that no family models. Each command is tried before it is named."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product

from synth.errors import InputError
from synth.families.choices import USUAL_LAYOUT, Choices, Configuration
from synth.families.tensile.data_types import NAMES, layout_of, letters_of
from synth.families.tensile.origin import Solution
from synth.families.tensile.target import architecture
from synth.families.tensile.values import Parameters
from synth.families.tiled import tiled_families, tiled_family_of
from synth.inputs.families import tile_kernel
from synth.loop.machine import architectures, builtin_machine
from synth.loop.wait_states import instruction_set

# DepthU as bytes of one row of a tile, tried after the kernel's own.
_USUAL_ROW_BYTES = (128, 256, 64)


def next_steps(solution: Solution) -> str:
    arch, steps = architecture(Parameters(solution.parameters)), []
    if arch is None or (arch in architectures() and instruction_set(arch).opcodes):
        steps.append("`synth solve kernel.s -o fast.s` reschedules this very kernel from its assembly")
    with suppress(InputError):
        if tile := next(_buildable_tiles(solution), None):
            where = "" if arch in (None, tile.arch) else f" for {tile.arch}"
            steps.append(f"`{tile._replace(arch=None).command}` schedules its tile{where}")
    return ", and ".join(steps) or "`synth search 256x256` finds a kernel that synth can schedule"


def tile_of(solution: Solution) -> Configuration | None:
    """As far as a refused kernel gives it."""
    with suppress(InputError):
        given = Parameters(solution.parameters)
        return Configuration(*_macro_tile(given), given.size("DepthU"))
    return None


def _buildable_tiles(solution: Solution) -> Iterator[Configuration]:
    """First those that keep most of the kernel: its layout, its family and its DepthU."""
    given = Parameters(solution.parameters)
    problem, (m, n) = given.problem_type(), _macro_tile(given)
    dtype = NAMES.get(letters_of(problem.raw("DataType"), "DataType"), ("",))[0]
    dtype = "mxfp8" if dtype == "fp8" and problem.integer_or("MXBlockA", 0) else dtype
    families = sorted((family.kernels for family in tiled_families()), key=lambda one: not one.builds(solution))
    for layout, kernels in product((layout_of(problem), USUAL_LAYOUT), families):
        choices = Choices(kernels.name, dtype, layout)
        if kernels.foreign_option(choices):
            continue
        usual = (8 * size // kernels.element_bits(dtype) for size in _USUAL_ROW_BYTES)
        for depth in filter(None, (given.size("DepthU"), *usual)):
            if arch := _fitting_arch((m, n, depth), choices):
                yield Configuration(m, n, depth, kernels.name, dtype, layout, arch)


@lru_cache(maxsize=1024)
def _fitting_arch(tile: tuple[int, int, int], choices: Choices) -> str | None:
    """None unless the tile is a kernel, with room in LDS and in the registers."""
    try:
        kernel, _ = tile_kernel(tile, choices)
    except InputError:
        return None
    family, machine = tiled_family_of(kernel), builtin_machine(kernel.arch)
    has_room = family.lds_use(kernel, machine).bytes.total <= machine.lds.bytes
    return kernel.arch if has_room and family.kernels.vgprs(kernel, machine) <= machine.registers.vgprs else None


def _macro_tile(given: Parameters) -> tuple[int, int]:
    nine = given.sizes("MatrixInstruction", 3, 4, 9)
    m, n = (
        nine[axis] * nine[5 + axis] * nine[7 + axis] if nine[5:] else given.size(f"MacroTile{axis}") for axis in (0, 1)
    )
    if not (m and n):
        raise InputError("the kernel gives no tile")
    return m, n
