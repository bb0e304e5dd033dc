"""Subtile kernels from tiles, from Tensile's solutions and from records."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, ClassVar

from synth.errors import InputError
from synth.families.choices import LDS_LAYOUT_KEYS, USUAL_LAYOUT, Choices, Configuration, as_typed, without_none
from synth.families.kernels import SEARCHED_WAVE_GROUPS, Assumptions, Kernels
from synth.families.subtile.adapter.refusals import kernel_obstacles
from synth.families.subtile.adapter.upstream import OTHER_LOOPS
from synth.families.subtile.baseline import baseline_main, why_no_baseline
from synth.families.subtile.catalogue import known_kernels
from synth.families.subtile.config import DATA_TYPES, MI_SIZE, SMALL_WAVE_GROUPS
from synth.families.subtile.demand import prefetching_vgprs, tensors_to_reread
from synth.families.subtile.geometry import SCALE_BLOCK
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.registers import operand_vgprs, other_vgprs, reservation_fits, reserved_tiles, two_sets_hold
from synth.families.subtile.targets import targets, usual_arch
from synth.families.subtile.tiles import kernel_from_tile
from synth.families.subtile.variants import fitted
from synth.families.tensile.data_types import dtype_named, input_type, layout_of
from synth.families.tensile.origin import ORIGIN_KEY, Origin, Solution
from synth.families.tensile.parameters import typed
from synth.families.tensile.refusal import UnmodelledError
from synth.families.tensile.spelling import require_spelling
from synth.families.tensile.target import architecture, require_generated_for
from synth.families.tensile.values import Parameters
from synth.loop.machine import Machine

_TILE_OPTIONS = ("dtype", "layout", "arch", "wave_group", "pgr", "partition", "lds_buffers", "data_depth", "machine")
# By Tensile's letters, and whether there are scales. All 8-bit floats have one loop.
_DTYPES = {("B", False): "bf16", ("H", False): "fp16", ("F4", True): "fp4"} | {
    (letters, scaled): "mxfp8" if scaled else "fp8"
    for letters in ("F8", "B8", "F8B8", "B8F8")
    for scaled in (False, True)
}
# Into how many parts a search cuts M and N, beside the partitions that the register budget leads to.
_CUTS = ((1, 1), (1, 2), (2, 1), (2, 2))


class SubtileKernels(Kernels[SubtileKernel]):
    name, title = "subtile", "Subtile"
    loop_parameters = frozenset(("DepthU", "PrefetchGlobalRead", "MatrixInstruction", "LocalSplitU", "TDMInst"))
    allowed: ClassVar = {"layout": [USUAL_LAYOUT], "dtype": DATA_TYPES, "arch": targets()}

    def foreign_option(self, choices: Choices) -> str | None:
        """fp4 alone can be read transposed."""
        return super().foreign_option(choices._replace(layout=None) if choices.dtype == "fp4" else choices)

    def of_tile(self, tile: tuple[int, ...], choices: Choices) -> tuple[SubtileKernel, Assumptions]:
        kernel = kernel_from_tile(*tile, **without_none({name: getattr(choices, name) for name in _TILE_OPTIONS}))
        return self.of_record(kernel.record(), choices), ()

    def builds(self, solution: Solution) -> bool:
        return Parameters(solution.parameters).flag("UseSubtileImpl")

    def of_solution(self, solution: Solution, choices: Choices) -> tuple[SubtileKernel, Assumptions]:
        given = Parameters(solution.parameters)
        require_generated_for(given, targets(), "Subtile loops")
        problem = given.problem_type()
        require_spelling(given, self.loop_parameters)
        dtype, layout = _dtype(problem), layout_of(problem)
        inst_k = DATA_TYPES[dtype].inst_k
        tiles, waves = _tiles_and_waves(given, inst_k)
        arch = architecture(given) or choices.arch or usual_arch(tensor_loads=given.integer_or("TDMInst", 0) > 0)
        found: dict[str, Any] = {"dtype": dtype, "layout": layout, "wave_group": waves, "arch": arch}
        choices.require_agreement(**found)
        if self.foreign_option(Choices(dtype=dtype, layout=layout)):
            raise UnmodelledError(f"Subtile's {layout} loop is modelled only for fp4", "layout")
        depth = given.size("DepthU") or 2 * inst_k
        pgr = given.integer_or("PrefetchGlobalRead", 1) if choices.pgr is None else choices.pgr
        tile = (MI_SIZE * tiles[0] * waves[0], MI_SIZE * tiles[1] * waves[1], depth)
        try:
            kernel, _ = self.of_tile(tile, choices._replace(pgr=pgr, **found))
        except InputError as error:
            raise UnmodelledError(str(error), "Subtile's tile") from None
        # Export must see these, also those that Tensile derives and that no benchmark file sets.
        switches = {name: typed(name, given.raw(name)) for name in OTHER_LOOPS if given.integer(name)}
        solution = solution._replace(others={**switches, **solution.others})
        origin = Origin.of(solution, (MI_SIZE, MI_SIZE, inst_k, 1, 1, *tiles, *waves), depth)
        taken = {"DepthU": depth} | ({"PrefetchGlobalRead": pgr} if choices.pgr is None else {})
        missing = ", ".join(f"{key} {value}" for key, value in taken.items() if given.integer(key) is None)
        notes = (f"{solution.source} leaves these open, so Tensile's defaults are assumed: {missing}",)
        return kernel.model_copy(update={ORIGIN_KEY: origin}), notes if missing else ()

    def of_record(self, record: Mapping[str, Any], choices: Choices) -> SubtileKernel:
        """PGR, partition, buffers and LDS layouts override the record; the other options must agree with it."""
        config, parameters = record["config"], record.get("kernel") or {}
        if not isinstance(config, Mapping) or not isinstance(parameters, Mapping):
            raise InputError("a Subtile kernel's `config` and `kernel` must each map names to values")
        along_m, along_n = choices.partition or (None, None)
        changes = {"pgr": choices.pgr, "ldsBuffers": choices.lds_buffers}
        config = {**config, **without_none(changes | {"partitionSizeM": along_m, "partitionSizeN": along_n})}
        layouts = dict.fromkeys(LDS_LAYOUT_KEYS, choices.lds_layout)
        fallbacks = {"dtype": choices.dtype, "arch": choices.arch, "MIWaveGroup": choices.wave_group}
        parameters = fallbacks | without_none(parameters) | without_none(layouts)
        if parameters["dtype"] is not None:
            parameters["dtype"] = dtype_named(str(parameters["dtype"]))
        kernel = SubtileKernel.from_record({"config": config, "kernel": parameters})
        found = kernel.kernel
        choices.require_agreement(layout=found.layout or USUAL_LAYOUT)
        choices.require_agreement(
            dtype=found.dtype, arch=found.arch, wave_group=found.MIWaveGroup, data_depth=found.dataDepthU
        )
        return kernel

    def catalogue(self, dtype: str | None = None) -> Mapping[str, SubtileKernel]:
        return known_kernels()

    def configuration(self, kernel: SubtileKernel) -> Configuration:
        given, geometry = kernel.kernel, kernel.geometry
        tile, waves = (given.MacroTile0, given.MacroTile1, given.DepthU), as_typed(given.MIWaveGroup)
        axes = (sizes if len(set(sizes)) > 1 else sizes[:1] for sizes in (geometry.sizes_m, geometry.sizes_n))
        partition = "x".join(",".join(map(str, sizes)) for sizes in axes)
        layout = given.layout or USUAL_LAYOUT
        return Configuration(
            *tile, self.name, given.dtype, layout, given.arch, waves, geometry.pgr, partition, geometry.buffers
        )

    def element_bits(self, dtype: str) -> int:
        return DATA_TYPES[dtype].bits

    def searched(self, tile: tuple[int, ...], beyond_tensile: bool) -> Mapping[str, Collection[Any]]:
        """Fewer waves leave SIMDs idle, so they are for tiles that four cannot share."""
        shared = any(tile[0] % (MI_SIZE * m) == tile[1] % (MI_SIZE * n) == 0 for m, n in SEARCHED_WAVE_GROUPS)
        waves = SEARCHED_WAVE_GROUPS if shared else SMALL_WAVE_GROUPS
        return {"wave_group": waves, "pgr": (2, 1, 0), "lds_buffers": (2, 3) if beyond_tensile else (2,)}

    def variants(self, kernel: SubtileKernel, choices: Choices, machine: Machine) -> Iterator[SubtileKernel]:
        """Under TensileLite's own partition, the one that `solve` would choose, and the coarse cuts."""
        yield kernel
        if choices.partition or kernel.config.pgr == 0:
            return
        yield fitted(kernel, machine, machine.registers.vgprs)
        tiles_m, tiles_n = kernel.config.numMFMATilesM, kernel.config.numMFMATilesN
        for along_m, along_n in _CUTS:
            yield kernel.with_config(partitionSizeM=-(-tiles_m // along_m), partitionSizeN=-(-tiles_n // along_n))

    def vgprs(self, kernel: SubtileKernel, machine: Machine) -> int:
        """TensileLite's reservation where that fits, or else the need when registers go by lifetime."""
        if reservation_fits(kernel, machine):
            return operand_vgprs(kernel.geometry, reserved_tiles(kernel.geometry)) + other_vgprs(kernel, machine)
        return prefetching_vgprs(kernel, machine, tensors_to_reread(kernel, machine, machine.registers.vgprs))

    def obstacle(self, kernel: SubtileKernel, machine: Machine) -> str | None:
        if kernel.geometry.buffers > 2:
            return "TensileLite's Subtile kernels have two LDS buffers"
        if not reservation_fits(kernel, machine):
            return f"TensileLite would reserve more than the {machine.registers.vgprs} VGPRs"
        if why_no_baseline(kernel):
            return "TensileLite has no loop for this kernel"
        if not two_sets_hold(kernel.geometry, baseline_main(kernel)):
            return "TensileLite's two register sets would overwrite operands under this partition"
        return None

    def doubt(self, kernel: SubtileKernel, machine: Machine) -> str | None:
        reason = next(kernel_obstacles(kernel), None)
        return reason and f"TensileLite cannot build it from our module: {reason}"


def _dtype(problem: Parameters) -> str:
    letters, blocks = input_type(problem), {problem.integer_or(f"MXBlock{side}", 0) for side in "AB"}
    if blocks not in ({0}, {SCALE_BLOCK}):
        raise UnmodelledError(f"MXBlockA and MXBlockB must both be {SCALE_BLOCK}, or both 0", "MXBlock")
    if problem.integer_or("Sparse", 0):
        raise UnmodelledError("Sparse is on, and only dense kernels are modelled", "Sparse")
    if (letters, any(blocks)) not in _DTYPES:
        scales = "with" if any(blocks) else "without"
        raise UnmodelledError(f"Subtile's loop for DataType {letters} {scales} MX scales is not modelled", "DataType")
    return _DTYPES[letters, any(blocks)]


def _tiles_and_waves(given: Parameters, inst_k: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    instruction = given.sizes("MatrixInstruction", 3, 4, 9)
    if instruction[:3] not in ((), (MI_SIZE, MI_SIZE, inst_k)) or any(blocks != 1 for blocks in instruction[3:5]):
        wanted = f"use {[MI_SIZE, MI_SIZE, inst_k, 1]}"
        raise UnmodelledError(
            f"MatrixInstruction {list(instruction[:4])} is not Subtile's: {wanted}", "MatrixInstruction"
        )
    by_side = tuple(filter(None, (given.size(f"MIWaveTile{side}") for side in "AB")))
    tiles = instruction[5:7] or given.sizes("MIWaveTile", 2) or by_side
    if len(tiles) < 2:
        raise InputError("MIWaveTile is missing: give it, or a nine-item MatrixInstruction")
    waves = instruction[7:] or given.sizes("MIWaveGroup", 2)
    macro = [given.size(f"MacroTile{axis}") for axis in (0, 1)]
    waves = waves or tuple(size // (MI_SIZE * count) for size, count in zip(macro, tiles, strict=True) if size)
    if len(waves) < 2 or any(macro[axis] not in (None, MI_SIZE * tiles[axis] * waves[axis]) for axis in (0, 1)):
        raise InputError("MacroTile0 and MacroTile1 must be 16 times MIWaveTile times MIWaveGroup: correct them")
    return tiles, waves
