"""CMS kernels from tiles, from Tensile's solutions and from records."""

from collections import ChainMap
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

from synth.errors import InputError
from synth.families.choices import (
    LDS_LAYOUT_KEYS,
    USUAL_DTYPE,
    USUAL_LAYOUT,
    Choices,
    Configuration,
    as_typed,
    without_none,
)
from synth.families.cms import capacity, padding, streams
from synth.families.cms.catalogue import known_kernels
from synth.families.cms.data_types import DATA_TYPES, DTYPE_OF_LETTER, data_type_letter
from synth.families.cms.defaults import ARCHITECTURE, LOOP_PARAMETERS, WAVE_GROUPS, completed, tile_parameters
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.support import require_buildable
from synth.families.kernels import SEARCHED_WAVE_GROUPS, Assumptions, Kernels, Padding
from synth.families.tensile.origin import ORIGIN_KEY, Solution
from synth.families.tensile.values import CHOOSE, Parameters
from synth.loop.machine import Machine

# Tensile's defaults, where they are not the values that we assume.
_TENSILE_DEFAULTS = {"PrefetchGlobalRead": 1, "DirectToLds": 0, "LDSTrInst": False}


class CmsKernels(Kernels[CmsKernel]):
    name, title = "cms", "CMS"
    loop_parameters = LOOP_PARAMETERS
    allowed: ClassVar = {
        "pgr": [2],
        "arch": [ARCHITECTURE],
        "dtype": DTYPE_OF_LETTER.values(),
        "wave_group": WAVE_GROUPS,
        "partition": [],
        "data_depth": [],
    }

    def of_tile(self, tile: tuple[int, ...], choices: Choices) -> tuple[CmsKernel, Assumptions]:
        parameters = tile_parameters(tile, choices.dtype or USUAL_DTYPE, choices.layout or USUAL_LAYOUT)
        kernel = cms_kernel(parameters, choices)
        notes = () if choices.layout else (f"no layout was given, so {USUAL_LAYOUT} is assumed",)
        stated = {"DepthU": kernel.depth_u, "MIWaveGroup": choices.wave_group, "PrefetchGlobalRead": choices.pgr}
        return kernel, (*notes, *assumed_parameters("the tile", stated, kernel))

    def builds(self, solution: Solution) -> bool:
        return not Parameters(solution.parameters).flag("UseSubtileImpl")

    def of_solution(self, solution: Solution, choices: Choices) -> tuple[CmsKernel, Assumptions]:
        derived = _as_tensile_derives(solution.parameters)
        kernel = cms_kernel(derived, choices)
        if Parameters(derived).raw(ORIGIN_KEY) is None:
            kernel = kernel.with_origin_of(solution)
        assumed = assumed_parameters(solution.source, solution.parameters, kernel)
        # Under sub-iterations Tensile switches it off itself.
        if Parameters(derived).flag("TailloopInNll") and not kernel.force_unroll_sub_iter:
            assumed += ("TailloopInNll must be switched off: Tensile rejects a kernel that has it and a CMS schedule",)
        return kernel, assumed

    def of_record(self, record: Mapping[str, Any], choices: Choices) -> CmsKernel:
        return cms_kernel(record["kernel"], choices)

    def catalogue(self, dtype: str | None = None) -> Mapping[str, CmsKernel]:
        if dtype not in DTYPE_OF_LETTER.values():
            return known_kernels()
        letter = data_type_letter(dtype)
        return {
            name: kernel.replace(data_type=letter) if kernel.type_family == DATA_TYPES[letter].family else kernel
            for name, kernel in known_kernels().items()
        }

    def configuration(self, kernel: CmsKernel) -> Configuration:
        tile = kernel.macro_tile_0, kernel.macro_tile_1, kernel.depth_u
        dtype, waves = DTYPE_OF_LETTER[kernel.data_type], as_typed(kernel.wave_group)
        return Configuration(*tile, self.name, dtype, kernel.layout, kernel.arch, waves, 2, None, kernel.lds_buffers)

    def element_bits(self, dtype: str) -> int:
        return 8 * DATA_TYPES[data_type_letter(dtype)].bytes

    def searched(self, tile: tuple[int, ...], beyond_tensile: bool) -> Mapping[str, Collection[Any]]:
        return {"wave_group": SEARCHED_WAVE_GROUPS, "lds_buffers": (2, 3)}

    def paddings(self, kernel: CmsKernel, side: str) -> list[Padding]:
        return padding.paddings(kernel, side)

    def vgprs(self, kernel: CmsKernel, machine: Machine) -> int:
        return capacity.vgprs(kernel, machine)

    def doubt(self, kernel: CmsKernel, machine: Machine) -> str | None:
        if capacity.vgprs(kernel, machine) > machine.registers.vgprs:
            return f"TensileLite would likely need more than the {machine.registers.vgprs} VGPRs"
        if capacity.lds_bytes(kernel) > machine.lds.bytes:
            return f"TensileLite's padded buffers would likely need more than the {machine.lds.bytes:,} bytes of LDS"
        return None


def cms_kernel(parameters: Any, choices: Choices) -> CmsKernel:
    """From Tensile's parameters. Options fill what those leave out; only buffers and LDS layouts override them."""
    if choices.lds_buffers not in (None, 2, 3):
        raise InputError(f"--lds-buffers is {choices.lds_buffers}: use 2 or 3")
    given = Parameters(parameters)
    changes: dict[str, Any] = dict.fromkeys(LDS_LAYOUT_KEYS, choices.lds_layout)
    if choices.lds_buffers is not None:
        changes["DtlPlusLdsBuf"] = choices.lds_buffers == 3
    if not given.sizes("MIWaveGroup", 2) and not _has_wave_tiles(given):
        changes["MIWaveGroup"] = choices.wave_group
    kernel = CmsKernel.from_tensile(ChainMap(without_none(changes), parameters))
    require_buildable(kernel)
    dtype = DTYPE_OF_LETTER[kernel.data_type]
    choices.require_agreement(dtype=dtype, layout=kernel.layout, wave_group=kernel.wave_group)
    return kernel


def _as_tensile_derives(parameters: Any) -> Any:
    """With what Solution.py makes of the vector widths and of PrefetchLocalRead, whatever a file says."""
    kernel = CmsKernel.model_construct(**completed(parameters))
    changes = {}
    if kernel.splits_reads and Parameters(parameters).flag("ClusterLocalRead", True):
        changes["PrefetchLocalRead"] = 0
    for side in streams.SIDES:
        operand = kernel.side(side)
        if streams.has_transposing_reads(kernel, side):
            changes[f"VectorWidth{side}"] = 1
        elif operand.tlu and kernel.force_unroll_sub_iter and operand.tiles % (2 * operand.vector_width):
            changes[f"VectorWidth{side}"] = operand.vector_width // 2 or 1
    return ChainMap(changes, parameters)


def assumed_parameters(source: str, parameters: Any, kernel: CmsKernel) -> Assumptions:
    """One line on the parameters that shape the loop and that `source` leaves to us; none if there are none."""
    given = Parameters(parameters)
    keys = ["DepthU", "MatrixInstruction", "PrefetchGlobalRead", "DirectToLds"]
    keys += ["GlobalReadVectorWidthA", "GlobalReadVectorWidthB"]
    keys += ["PrefetchLocalRead"] * (kernel.k_steps == 1) + ["MIWaveGroup"] * (not _has_wave_tiles(given))
    keys += ["LDSTrInst"] * (kernel.element_bytes == 2 and (kernel.tlu_a or kernel.tlu_b))
    keys += [f"VectorWidth{side}" for side in streams.SIDES if streams.vector_width_matters(kernel, side)]
    keys += ["UseMFMAF32XEmulation"] * kernel.is_tf32
    record = kernel.record()
    missing = [key for key in keys if all(given.raw(k) in (None, CHOOSE) for k in (key, key.rstrip("AB"), f"{key}A"))]
    if not missing:
        return ()
    text = f"{source} leaves these open, so they are assumed: {', '.join(f'{key} {record[key]}' for key in missing)}"
    if unusual := [key for key in missing if _TENSILE_DEFAULTS.get(key, record[key]) != record[key]]:
        text += (
            f". Tensile's own default differs for {', '.join(unusual)}: the schedule is used only where these are set"
        )
    return (text,)


def _has_wave_tiles(given: Parameters) -> bool:
    """Whether the wave group follows from the parameters."""
    tiles = given.raw("MIWaveTileA") or given.raw("MIWaveTile")
    return bool(given.sizes("MatrixInstruction", 3, 4, 9)[5:] or (tiles and given.raw("MacroTile0")))
