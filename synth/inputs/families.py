"""Builds a kernel of either family under the user's options, each of which takes effect or is refused."""

from collections import ChainMap
from collections.abc import Collection, Mapping
from typing import Any

from synth.errors import InputError
from synth.families import Kernel
from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.parameters import Parameters
from synth.families.subtile.config import DATA_TYPES
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.tiles import kernel_from_tile
from synth.inputs.options import CMS, DTYPE_OF_LETTER, SUBTILE, Choices, as_typed, parse_dtype

LDS_LAYOUT_KEYS = ("LdsLayoutA", "LdsLayoutB")
USUAL_LAYOUT = "TN"


def tile_kernel(tile: tuple[int, ...], choices: Choices) -> tuple[Kernel, tuple[str, ...]]:
    """The kernel of a bare tile, and what was assumed."""
    if len(tile) < 3:
        size = f"{tile[0]}x{tile[1]}"
        raise InputError(f"the tile {size} has no DepthU: add one, as in {size}x64, or run `synth search {size}`")
    cms_only = choices.layout is not None or choices.dtype not in (None, *DATA_TYPES)
    if (choices.family or (CMS if cms_only else SUBTILE)) == CMS:
        _require_cms(choices)
        parameters = dict(zip(("MacroTile0", "MacroTile1", "DepthU"), tile, strict=True))
        problem = problem_type(choices.dtype or "bf16", choices.layout or USUAL_LAYOUT)
        assumed = () if choices.layout else (f"no layout was given, so {USUAL_LAYOUT} is assumed",)
        return cms_kernel(parameters | {"ProblemType": problem}, choices), assumed
    _require_subtile(choices)
    names = ("dtype", "arch", "wave_group", "pgr", "partition", "lds_buffers", "data_depth", "machine")
    kernel = kernel_from_tile(*tile, **_given({name: getattr(choices, name) for name in names}))
    return subtile_kernel(kernel.record(), choices), ()


def problem_type(dtype: str, layout: str) -> dict[str, Any]:
    return {"DataType": dtype, "TransposeA": layout[0] == "T", "TransposeB": layout[1] == "T"}


def cms_kernel(parameters: Any, choices: Choices) -> CmsKernel:
    """From Tensile's parameters. Options fill what those leave out; only buffers and LDS layouts override them."""
    _require_cms(choices)
    given = Parameters(parameters)
    if given.flag("UseSubtileImpl"):
        raise InputError("UseSubtileImpl is on, so this is no CMS kernel: give its tile and --dtype instead")
    changes: dict[str, Any] = dict.fromkeys(LDS_LAYOUT_KEYS, choices.lds_layout)
    if choices.lds_buffers is not None:
        changes["DtlPlusLdsBuf"] = choices.lds_buffers == 3
    if not given.sizes("MIWaveGroup", 2) and not _has_wave_tiles(given):
        changes["MIWaveGroup"] = choices.wave_group
    kernel = CmsKernel.from_tensile(ChainMap(_given(changes), parameters))
    dtype = DTYPE_OF_LETTER[kernel.data_type]
    _require_agreement(choices, dtype=dtype, layout=kernel.layout, wave_group=kernel.wave_group)
    return kernel


def subtile_kernel(record: Mapping[str, Any], choices: Choices) -> SubtileKernel:
    """From `config` and `kernel`. PGR, partition, buffers and LDS layouts override them; the rest must agree."""
    _require_subtile(choices)
    config, parameters = record["config"], record.get("kernel") or {}
    if not isinstance(config, Mapping) or not isinstance(parameters, Mapping):
        raise InputError("a Subtile kernel's `config` and `kernel` must each map names to values")
    along_m, along_n = choices.partition or (None, None)
    changes = {"pgr": choices.pgr, "ldsBuffers": choices.lds_buffers}
    config = {**config, **_given(changes | {"partitionSizeM": along_m, "partitionSizeN": along_n})}
    fallbacks = {"dtype": choices.dtype, "arch": choices.arch, "MIWaveGroup": choices.wave_group}
    parameters = fallbacks | _given(parameters) | _given(dict.fromkeys(LDS_LAYOUT_KEYS, choices.lds_layout))
    if parameters["dtype"] is not None:
        parameters["dtype"] = parse_dtype(str(parameters["dtype"]))
    kernel = SubtileKernel.from_record({"config": config, "kernel": parameters})
    found = kernel.kernel
    _require_agreement(
        choices, dtype=found.dtype, arch=found.arch, wave_group=found.MIWaveGroup, data_depth=found.dataDepthU
    )
    return kernel


def assumed_parameters(source: str, parameters: Mapping[str, Any], kernel: CmsKernel) -> tuple[str, ...]:
    """One line on the parameters that shape the loop and that `source` leaves to us; none if there are none."""
    given = Parameters(parameters)
    keys = ["DepthU", "MatrixInstruction", "PrefetchGlobalRead", "DirectToLds"]
    keys += ["GlobalReadVectorWidthA", "GlobalReadVectorWidthB"]
    keys += ["MIWaveGroup"] * (not _has_wave_tiles(given)) + ["LDSTrInst"] * (kernel.tlu_a or kernel.tlu_b)
    keys += [f"VectorWidth{side}" for side in streams.SIDES if streams.vector_width_matters(kernel, side)]
    keys += ["UseMFMAF32XEmulation"] * kernel.is_tf32
    record = kernel.record()
    missing = [
        f"{key} {record[key]}"
        for key in keys
        if all(given.raw(name) in (None, -1) for name in (key, key.rstrip("AB"), f"{key}A"))
    ]
    return (f"{source} leaves these open, so they are assumed: {', '.join(missing)}",) if missing else ()


def _has_wave_tiles(given: Parameters) -> bool:
    """Whether the wave group follows from the parameters."""
    return bool(given.sizes("MatrixInstruction", 3, 4, 9)[5:] or (given.raw("MIWaveTileA") and given.raw("MacroTile0")))


def foreign_option(family: str, choices: Choices) -> str | None:
    """The first option, as it is typed, that no kernel of the family can have."""
    if family == SUBTILE:
        allowed: dict[str, Collection[object]] = {"layout": [USUAL_LAYOUT], "dtype": DATA_TYPES}
    else:
        allowed = {"pgr": [2], "arch": ["gfx950"], "dtype": DTYPE_OF_LETTER.values(), "partition": [], "data_depth": []}
    for name, values in allowed.items():
        if (value := getattr(choices, name)) not in (None, *values):
            return f"{_flag(name)} {value}" if values else _flag(name)
    return None


def _require_cms(choices: Choices) -> None:
    if choices.family == SUBTILE:
        raise InputError("this is a CMS kernel, but Subtile is asked for: drop --family or --format, or give a tile")
    if choices.lds_buffers not in (None, 2, 3):
        raise InputError(f"--lds-buffers is {choices.lds_buffers}: use 2 or 3")
    if option := foreign_option(CMS, choices):
        raise InputError(
            f"{option} does not apply to a CMS kernel (gfx950, PGR 2, no partitions or scales): "
            "drop it, or give a tile with --family subtile"
        )


def _require_subtile(choices: Choices) -> None:
    if choices.family == CMS:
        raise InputError("this is a Subtile kernel, but CMS is asked for: give a bare tile or a CMS kernel")
    if option := foreign_option(SUBTILE, choices):
        raise InputError(f"{option} does not apply to a Subtile kernel: drop it, or give a tile with --family cms")


def _require_agreement(choices: Choices, **found: object) -> None:
    for name, value in found.items():
        if (wanted := getattr(choices, name)) not in (None, value):
            raise InputError(
                f"{_flag(name)} {as_typed(wanted)} contradicts the kernel, which has {as_typed(value)}: "
                "drop the option, or give a bare tile"
            )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
