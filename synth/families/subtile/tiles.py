"""A Subtile kernel from a macro tile, configured as TensileLite would."""

from collections.abc import Sequence
from typing import Any

from synth.errors import InputError
from synth.families.subtile.config import (
    DATA_TYPES,
    MI_SIZE,
    PLAIN_LAYOUT,
    SCALE_READ,
    Granularity,
    known_arch,
    known_dtype,
    known_wave_group,
)
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.registers import reservation_fits
from synth.families.subtile.sharing import plain_share, transposed_share
from synth.families.subtile.targets import targets, usual_arch
from synth.families.subtile.validation import check_size, check_transposable
from synth.loop.machine import Machine, builtin_machine

Size = int | Sequence[int]


def kernel_from_tile(
    mt0: int,
    mt1: int,
    depth_u: int,
    *,
    dtype: str = "bf16",
    arch: str | None = None,
    layout: str = PLAIN_LAYOUT,
    wave_group: tuple[int, int] = (2, 2),
    pgr: int = 2,
    partition: tuple[Size, Size] | None = None,
    lds_buffers: int = 2,
    data_depth: int | None = None,
    machine: Machine | None = None,
) -> SubtileKernel:
    """`partition` gives the sizes along M and N in a wave's tiles; None chooses them by register budget.

    A `data_depth` below `depth_u` means multi-DU, which is the default for mxfp8 with PGR 1 and DepthU 256.
    """
    dtype, arch = known_dtype(dtype), known_arch(arch or usual_arch(tensor_loads=False))
    kind, tdm, waves = DATA_TYPES[dtype], targets()[arch].tensor_loads, known_wave_group((wave_group[0], wave_group[1]))
    if layout != PLAIN_LAYOUT:
        check_transposable(dtype, arch, layout)
    load_depth = kind.inst_k * (1 if tdm else kind.load_steps)
    tiles = _wave_tiles(mt0, mt1, dtype, waves)
    _check_multiple("DepthU", depth_u, max(load_depth, kind.inst_k * (2 if kind.scaled else 1)), dtype)
    check_size(tiles[0] * tiles[1] * depth_u // kind.inst_k)
    if data_depth is None:
        data_depth = kind.inst_k if (dtype, pgr, depth_u) == ("mxfp8", 1, 256) else depth_u
    _check_multiple("the data depth", data_depth, load_depth, dtype)
    if depth_u % data_depth or (data_depth != depth_u and not kind.scaled):
        raise InputError(f"the data depth {data_depth} must divide DepthU, and needs a type with scales: use {depth_u}")
    steps = data_depth // kind.inst_k
    config: dict[str, Any] = {"numMFMATilesM": tiles[0], "numMFMATilesN": tiles[1], "numSubIterK": steps}
    config |= {"pgr": pgr, "ldsBuffers": lds_buffers, "grPlacement": "BUNCHED" if tdm else "SPREAD"}
    config["partitionSizeM"], config["partitionSizeN"] = partition or tiles
    for axis, (name, count) in enumerate(zip("AB", tiles, strict=True)):
        if tdm:
            config[f"gr{name}"] = Granularity(mn=count, k=steps)
        elif layout[axis] == PLAIN_LAYOUT[axis]:
            config[f"gr{name}"] = plain_share(waves, axis, kind.load_steps).atom
        else:
            config[f"gr{name}"] = transposed_share(count, waves, axis, steps).atom
        if kind.scaled:
            config |= {f"lrS{name}": SCALE_READ, f"grS{name}": {"mn": count, "k": depth_u // kind.inst_k}}
    parameters = {"dtype": dtype, "arch": arch, "MIWaveGroup": waves, "layout": layout}
    kernel = SubtileKernel.from_record({"config": config, "kernel": parameters})
    return kernel if partition else partitioned_by_budget(kernel, machine or builtin_machine(arch))


def partitioned_by_budget(kernel: SubtileKernel, machine: Machine) -> SubtileKernel:
    """An unpartitioned kernel with its longer axis cut until the registers fit, or as far as it goes."""
    tiles_m, tiles_n = kernel.config.numMFMATilesM, kernel.config.numMFMATilesN
    field, tiles = ("partitionSizeM", tiles_m) if tiles_m > tiles_n else ("partitionSizeN", tiles_n)
    if kernel.config.pgr == 0 or reservation_fits(kernel, machine):
        return kernel
    # A wider part cannot fit, since each of its tiles takes at least four VGPRs.
    for size in range(min(-(-tiles // 2), machine.registers.vgprs // 4), 0, -1):
        kernel = kernel.with_config(**{field: size})
        if reservation_fits(kernel, machine):
            break
    return kernel


def _wave_tiles(mt0: int, mt1: int, dtype: str, waves: tuple[int, int]) -> tuple[int, int]:
    """One wave's MFMA tiles along M and N. Scales are read for two tiles at a time."""
    pair, why = 2 if DATA_TYPES[dtype].scaled else 1, f"{dtype} on {waves[0]}x{waves[1]} waves"
    _check_multiple("MacroTile0", mt0, MI_SIZE * waves[0] * pair, why)
    _check_multiple("MacroTile1", mt1, MI_SIZE * waves[1] * pair, why)
    return mt0 // (MI_SIZE * waves[0]), mt1 // (MI_SIZE * waves[1])


def _check_multiple(what: str, value: int, unit: int, why: str) -> None:
    if value <= 0 or value % unit:
        below = max(unit, value // unit * unit)
        choices = f"{below} or {below + unit}" if value > unit else str(unit)
        raise InputError(f"{what} {value} is not a positive multiple of {unit}, which {why} needs: use {choices}")
