"""What a user can do about a kernel of Tensile's that no family models. Each command is tried before it is named."""

from collections.abc import Iterator
from contextlib import suppress

from synth.errors import InputError
from synth.families.choices import USUAL_LAYOUT, Choices, Configuration
from synth.families.tensile.data_types import NAMES, letters_of, tile_major_sides
from synth.families.tensile.origin import Solution
from synth.families.tensile.target import architecture
from synth.families.tensile.values import Parameters
from synth.families.tiled import tiled_families
from synth.inputs.families import tile_kernel
from synth.loop.machine import architectures
from synth.loop.wait_states import instruction_set

# DepthU as bytes of one row of a tile, tried after the kernel's own.
_USUAL_ROW_BYTES = (128, 256)


def next_steps(solution: Solution) -> str:
    given, steps = Parameters(solution.parameters), []
    if _reads_assembly_of(architecture(given)):
        steps.append("`synth solve kernel.s -o fast.s` reschedules this very kernel from its assembly")
    with suppress(InputError):
        steps += [f"`{command}` schedules its tile" for command in _tile_commands(solution)][:1]
    return ", and ".join(steps) or "`synth search 256x256` finds a kernel that synth can schedule"


def _reads_assembly_of(arch: str | None) -> bool:
    return arch is None or (arch in architectures() and bool(instruction_set(arch).opcodes))


def _tile_commands(solution: Solution) -> Iterator[str]:
    """The first that works, of those that keep most of the kernel: its family, its layout and its DepthU."""
    given = Parameters(solution.parameters)
    problem, (m, n) = given.problem_type(), _macro_tile(given)
    tlu_a, tlu_b = tile_major_sides(problem)
    dtype = NAMES.get(letters_of(problem.raw("DataType"), "DataType"), ("",))[0]
    dtype = "mxfp8" if dtype == "fp8" and problem.integer_or("MXBlockA", 0) else dtype
    families = sorted((family.kernels for family in tiled_families()), key=lambda one: not one.builds(solution))
    for layout in (("N" if tlu_a else "T") + ("T" if tlu_b else "N"), USUAL_LAYOUT):
        for kernels in families:
            choices = Choices(kernels.name, dtype, layout)
            if kernels.foreign_option(choices):
                continue
            usual = (8 * size // kernels.element_bits(dtype) for size in _USUAL_ROW_BYTES)
            for depth in filter(None, (given.size("DepthU"), *usual)):
                try:
                    kernel, _ = tile_kernel((m, n, depth), choices)
                except InputError:
                    continue
                arch = None if architecture(given) in (None, kernel.arch) else kernel.arch
                yield Configuration(m, n, depth, kernels.name, dtype, layout, arch).command
                return


def _macro_tile(given: Parameters) -> tuple[int, int]:
    nine = given.sizes("MatrixInstruction", 3, 4, 9)
    m, n = (
        nine[axis] * nine[5 + axis] * nine[7 + axis] if nine[5:] else given.size(f"MacroTile{axis}") for axis in (0, 1)
    )
    if not (m and n):
        raise InputError("the kernel gives no tile")
    return m, n
