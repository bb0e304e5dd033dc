"""A kernel's configuration in the terms of the command line, and what it takes of the machine."""

from typing import NamedTuple

from synth.families import Kernel
from synth.families.cms import capacity
from synth.families.cms.kernel import CmsKernel
from synth.families.subtile.baseline import baseline_main, why_no_baseline
from synth.families.subtile.demand import register_demand, tensors_to_reread
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.registers import (
    operand_vgprs,
    other_vgprs,
    reservation_fits,
    reserved_tiles,
    two_sets_hold,
)
from synth.inputs.options import CMS, DTYPE_OF_LETTER, SUBTILE, as_typed
from synth.loop.machine import Machine


class Configuration(NamedTuple):
    """Each field is spelt as its option takes it. None is open, or does not apply."""

    macro_tile_0: int
    macro_tile_1: int
    depth_u: int | None = None
    family: str | None = None
    dtype: str | None = None
    layout: str | None = None
    arch: str | None = None
    wave_group: str | None = None
    pgr: int | None = None
    partition: str | None = None
    lds_buffers: int | None = None

    def options(self) -> dict[str, str | int]:
        """The keywords of `solve` that, with the tile, give this kernel."""
        return {name: value for name, value in zip(self._fields[3:], self[3:], strict=True) if value is not None}

    @property
    def tile(self) -> str:
        return "x".join(str(size) for size in self[:3] if size)


def configuration_of(kernel: Kernel) -> Configuration:
    if isinstance(kernel, CmsKernel):
        tile = kernel.macro_tile_0, kernel.macro_tile_1, kernel.depth_u
        dtype, waves = DTYPE_OF_LETTER[kernel.data_type], as_typed(kernel.wave_group)
        return Configuration(*tile, CMS, dtype, kernel.layout, kernel.arch, waves, 2, None, kernel.lds_buffers)
    given, geometry = kernel.kernel, kernel.geometry
    tile, waves = (given.MacroTile0, given.MacroTile1, given.DepthU), as_typed(given.MIWaveGroup)
    axes = (sizes if len(set(sizes)) > 1 else sizes[:1] for sizes in (geometry.sizes_m, geometry.sizes_n))
    partition = "x".join(",".join(map(str, sizes)) for sizes in axes)
    return Configuration(
        *tile, SUBTILE, given.dtype, "TN", given.arch, waves, geometry.pgr, partition, geometry.buffers
    )


def vgprs_needed(kernel: Kernel, machine: Machine) -> int:
    """An estimate: TensileLite's reservation where that fits, or else the need when registers go by lifetime."""
    if isinstance(kernel, CmsKernel):
        return capacity.vgprs(kernel, machine)
    if reservation_fits(kernel, machine):
        return _reserved_vgprs(kernel, machine)
    return register_demand(kernel, machine, tensors_to_reread(kernel, machine, machine.registers.vgprs)).total


def why_tensile_cannot_run(kernel: Kernel, machine: Machine) -> str | None:
    if isinstance(kernel, CmsKernel):
        return None
    if kernel.geometry.buffers > 2:
        return "TensileLite's Subtile kernels have two LDS buffers"
    if not reservation_fits(kernel, machine):
        return f"TensileLite would reserve more than the {machine.registers.vgprs} VGPRs"
    if why_no_baseline(kernel):
        return "TensileLite has no loop for this kernel"
    if not two_sets_hold(kernel.geometry, baseline_main(kernel)):
        return "TensileLite's two register sets would overwrite operands under this partition"
    return None


def _reserved_vgprs(kernel: SubtileKernel, machine: Machine) -> int:
    return operand_vgprs(kernel.geometry, reserved_tiles(kernel.geometry)) + other_vgprs(kernel, machine)
