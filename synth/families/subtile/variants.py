"""Other configs of the same kernel: the partition that fits, and the changes that may lift a conflict."""

from collections.abc import Iterator
from functools import partial

from synth.families.scheduler import Change
from synth.families.subtile.config import PLAIN_LAYOUT
from synth.families.subtile.demand import prefetching_vgprs
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.registers import operand_vgprs, other_vgprs, reserved_tiles
from synth.families.subtile.tiles import kernel_from_tile
from synth.loop.machine import Machine

_MOST_PARTS = 6


def fitted(kernel: SubtileKernel, machine: Machine, vgprs: int) -> SubtileKernel:
    """TensileLite's choice if its reservation fits; else the fewest partitions whose live registers do."""
    geometry = kernel.geometry
    if geometry.pgr == 0 or operand_vgprs(geometry, reserved_tiles(geometry)) + other_vgprs(kernel, machine) <= vgprs:
        return kernel
    options = [kernel.with_config(partitionSizeM=m, partitionSizeN=n) for m, n in _partition_sizes(kernel)]
    for reread in ((), tuple(geometry.tensors)):
        for option in options:
            if prefetching_vgprs(option, machine, reread) <= vgprs:
                return option
    return min(options, key=lambda option: prefetching_vgprs(option, machine, tuple(geometry.tensors)))


def _partition_sizes(kernel: SubtileKernel) -> list[tuple[int, int]]:
    """Those with the fewest partitions first, and among them those that cut the longer axis."""
    tiles_m, tiles_n = kernel.config.numMFMATilesM, kernel.config.numMFMATilesN
    parts = range(1, _MOST_PARTS + 1)
    counts = sorted(
        ((m, n) for m in parts for n in parts), key=lambda c: (c[0] * c[1], c[::-1] if tiles_m > tiles_n else c)
    )
    return list(dict.fromkeys((-(-tiles_m // m), -(-tiles_n // n)) for m, n in counts))


def changes(kernel: SubtileKernel, machine: Machine, lacks_lds: bool, lacks_registers: bool) -> Iterator[list[Change]]:
    wanted = 2 if lacks_lds else 3
    if kernel.geometry.buffers != wanted and not lacks_registers:
        yield [(f"--lds-buffers {wanted}", partial(kernel.with_config, ldsBuffers=wanted))]
    if lacks_registers:
        yield [
            (f"--partition {m}x{n}", partial(kernel.with_config, partitionSizeM=m, partitionSizeN=n))
            for m, n in _partition_sizes(kernel)
        ]
    if lacks_lds:
        step = kernel.geometry.dtype.inst_k
        depths = range(kernel.kernel.DepthU - step, 0, -step)
        yield [(f"DepthU {depth}", partial(_with_depth, kernel, machine, depth)) for depth in depths]
    else:
        yield [(f"--pgr {pgr}", partial(kernel.with_config, pgr=pgr)) for pgr in (2, 1, 0) if pgr != kernel.config.pgr]


def with_layouts(kernel: SubtileKernel, a: str | None, b: str | None) -> SubtileKernel:
    record = kernel.record()
    return SubtileKernel.from_record(record | {"kernel": record["kernel"] | {"LdsLayoutA": a, "LdsLayoutB": b}})


def _with_depth(kernel: SubtileKernel, machine: Machine, depth: int) -> SubtileKernel:
    given = kernel.kernel
    shallower = kernel_from_tile(
        given.MacroTile0,
        given.MacroTile1,
        depth,
        dtype=given.dtype,
        arch=given.arch,
        layout=given.layout or PLAIN_LAYOUT,
        wave_group=given.MIWaveGroup,
        pgr=kernel.config.pgr,
        lds_buffers=kernel.geometry.buffers,
        machine=machine,
    )
    return with_layouts(shallower, given.LdsLayoutA, given.LdsLayoutB)
