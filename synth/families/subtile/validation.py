"""What a config must satisfy, alone and against its kernel parameters."""

from synth.errors import InputError
from synth.families.subtile.config import (
    DATA_READ,
    DATA_TYPES,
    MI_SIZE,
    SCALE_READ,
    Config,
    Parameters,
)
from synth.families.subtile.sharing import transposed_share
from synth.families.subtile.targets import targets, usual_arch
from synth.loop.instruction import MAX_INSTRUCTIONS


def check_size(instructions: int) -> None:
    if instructions > MAX_INSTRUCTIONS:
        raise InputError(
            f"one iteration would take at least {instructions:,} instructions, past the limit of "
            f"{MAX_INSTRUCTIONS:,}: use a smaller tile or DepthU"
        )


def check_config(config: Config) -> None:
    steps = max(config.numSubIterK, config.grSA.k if config.grSA else 0)
    check_size(config.numMFMATilesM * config.numMFMATilesN * steps)
    if config.pgr not in (0, 1, 2):
        raise InputError(f"PGR {config.pgr} is not supported: use {0 if config.pgr < 0 else 2} (choose from 0, 1, 2)")
    if config.pgl:
        raise InputError(f"pgl is {config.pgl}, but L2 prefetch is not modelled: use pgl 0")
    if config.ldsBuffers not in (2, 3):
        raise InputError(f"the number of LDS buffers is {config.ldsBuffers}: use 2 or 3")
    for name, read, load in (("A", config.lrA, config.grA), ("B", config.lrB, config.grB)):
        if read != DATA_READ:
            raise InputError(f"lr{name} is ({read.mn},{read.k}), but a data read is one tile of one step: use (1,1)")
        if config.numSubIterK % load.k:
            nearest = max(k for k in range(1, min(load.k, config.numSubIterK) + 1) if config.numSubIterK % k == 0)
            raise InputError(f"gr{name}.k {load.k} does not divide numSubIterK {config.numSubIterK}: use {nearest}")
    if config.scaled:
        _check_scales(config)


def _check_scales(config: Config) -> None:
    if not (config.lrSA and config.lrSB and config.grSA and config.grSB):
        raise InputError("the config has only some of lrSA, lrSB, grSA and grSB: give all four, or none")
    sides = (
        ("A", config.numMFMATilesM, config.lrSA, config.grSA),
        ("B", config.numMFMATilesN, config.lrSB, config.grSB),
    )
    for name, tiles, read, load in sides:
        if read != SCALE_READ:
            raise InputError(f"lrS{name} is ({read.mn},{read.k}), but scales are read 2 tiles by 2 steps: use (2,2)")
        if tiles % 2:
            raise InputError(f"scales are read in pairs, but a wave has {tiles} tiles of {name}: use {tiles + 1}")
        if load.mn != tiles:
            raise InputError(f"grS{name}.mn is {load.mn}, but a scale load covers every tile: use {tiles}")
    steps = config.grSA.k
    if config.grSB.k != steps:
        raise InputError(f"grSB.k is {config.grSB.k}, but both scale loads cover the same steps: use {steps}")
    if steps % config.numSubIterK or steps % 2:
        unit = config.numSubIterK * (1 + config.numSubIterK % 2)
        raise InputError(
            f"grSA.k is {steps}, but must be even and a multiple of numSubIterK {config.numSubIterK}: "
            f"use {max(1, round(steps / unit)) * unit}"
        )


def check_agreement(config: Config, kernel: Parameters) -> None:
    dtype = DATA_TYPES[kernel.dtype]
    if dtype.scaled != config.scaled:
        remedy = "add lrSA, lrSB, grSA and grSB" if dtype.scaled else "use fp4 or mxfp8, or drop the scale fields"
        raise InputError(f"{kernel.dtype} has {'' if dtype.scaled else 'no '}scales, unlike the config: {remedy}")
    target = targets()[kernel.arch]
    if kernel.enableTDM and not target.tensor_loads:
        raise InputError(f"{kernel.arch} has no TDM: use {usual_arch(tensor_loads=True)}, or set enableTDM to false")
    if kernel.WavefrontSize not in target.wave_sizes:
        raise InputError(
            f"{kernel.arch} has no waves of {kernel.WavefrontSize} lanes: use WavefrontSize {target.wave_sizes[0]}"
        )
    if kernel.layout:
        check_transposable(kernel.dtype, kernel.arch, kernel.layout)
        _check_strips(config, kernel)
    data_depth = config.numSubIterK * dtype.inst_k
    depth = config.grSA.k * dtype.inst_k if config.grSA else data_depth
    implied = {
        "MatrixInst": (MI_SIZE, MI_SIZE, dtype.inst_k),
        "MacroTile0": config.numMFMATilesM * MI_SIZE * kernel.MIWaveGroup[0],
        "MacroTile1": config.numMFMATilesN * MI_SIZE * kernel.MIWaveGroup[1],
        # Under multi-DU, TensileLite's tests give the depth of one slice as DepthU.
        "DepthU": data_depth if kernel.DepthU == data_depth else depth,
        "dataDepthU": data_depth,
    }
    for field, value in implied.items():
        if getattr(kernel, field) != value:
            waves = "x".join(map(str, kernel.MIWaveGroup))
            raise InputError(
                f"kernel.{field} is {getattr(kernel, field)}, which contradicts the config: "
                f"for {kernel.dtype} on {waves} waves, use {value}"
            )


def check_transposable(dtype: str, arch: str, layout: str) -> None:
    if dtype != "fp4" or not targets()[arch].transposing:
        where = " and ".join(name for name, target in targets().items() if target.transposing)
        raise InputError(f"Subtile has the layout {layout} for fp4 on {where} only, not {dtype} on {arch}: use TN")


def _check_strips(config: Config, kernel: Parameters) -> None:
    if config.grSA and config.grSA.k != config.numSubIterK:
        raise InputError(f"the layout {kernel.layout} has no multi-DU: use TN, or a data depth of DepthU")
    for axis, (tiles, load) in enumerate(((config.numMFMATilesM, config.grA), (config.numMFMATilesN, config.grB))):
        if kernel.is_transposed(axis):
            atom = transposed_share(tiles, kernel.MIWaveGroup, axis, config.numSubIterK).atom
            if load != atom:
                raise InputError(
                    f"gr{'AB'[axis]} is ({load.mn},{load.k}), but the layout {kernel.layout} loads it in strips: "
                    f"use ({atom.mn},{atom.k})"
                )
