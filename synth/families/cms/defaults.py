"""Completes a Tensile kernel dict: what is left out is chosen as Tensile would, or else as custom schedules need."""

from math import prod
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.families.cms.data_types import DATA_TYPES, data_type_letter
from synth.families.tensile.data_types import input_type, problem_type, tile_major_sides
from synth.families.tensile.parameters import type_letters
from synth.families.tensile.refusal import UnmodelledError
from synth.families.tensile.spelling import require_spelling
from synth.families.tensile.target import require_generated_for
from synth.families.tensile.values import CHOOSE, Parameters

WAVES = 4
LANES = 64
THREADS = WAVES * LANES
WIDE_BYTES = 16
NARROW_LOAD_BYTES = 4
WAVE_GROUPS = ((2, 2), (1, 4), (4, 1))
ISA = (9, 5, 0)
ARCHITECTURE = "gfx{}{}{}".format(*ISA)

# No decorator matches on these, so each value may reach a schedule function. We model only the first.
UNENFORCED = {
    "LocalSplitU": (1, 2, 3, 4),
    "InnerUnroll": (1, 2, 4, 8, 16, 32, 64),
    "ScheduleIterAlg": (3, 0, 1, 2, 4),
    "UseInstOffsetForGRO": (0, 1),
    "HalfPLR": (0, 1, 2, 3),
}
UNENFORCED_OF_PROBLEM = {
    "Sparse": (0, 1, 2),
    **dict.fromkeys(("MXBlockA", "MXBlockB"), (0, 16, 32)),
    **dict.fromkeys(("SwizzleTensorA", "SwizzleTensorB"), (0, 1)),
}
# The only value of each parameter under which the loop has the streams that we model.
REQUIRED = {
    "WavefrontSize": LANES,
    "PrefetchGlobalRead": 2,
    "DirectToLds": 1,
    "DirectToLdsA": 1,
    "DirectToLdsB": 1,
    "DirectToVgprA": 0,
    "DirectToVgprB": 0,
    "WaveSeparateGlobalReadA": 0,
    "WaveSeparateGlobalReadB": 0,
    **{key: values[0] for key, values in UNENFORCED.items()},
    "1LDSBuffer": 0,
    "UnrollLoopSwapGlobalReadOrder": 0,
    "BufferLoad": 1,
    "TDMInst": 0,
    "UseSubtileImpl": 0,
}
REQUIRED_OF_PROBLEM = {key: values[0] for key, values in UNENFORCED_OF_PROBLEM.items()}
_CONSEQUENCES = {"UnrollLoopSwapGlobalReadOrder": " (or the function is never called)"}
# The other parameters that `completed` reads.
_CHOSEN = """
    ISA ProblemType MacroTile0 MacroTile1 DepthU MatrixInstruction MIWaveGroup MIWaveTile MIWaveTileA MIWaveTileB
    LDSTrInst ForceUnrollSubIter TransposeLDS PrefetchLocalRead DtlPlusLdsBuf Use64bShadowLimit SwapGlobalReadOrder
    UsePLRPack MfmaInitCVgprs VectorWidth VectorWidthA VectorWidthB GlobalReadVectorWidth
    GlobalReadVectorWidthA GlobalReadVectorWidthB LocalReadVectorWidth LocalReadVectorWidthA LocalReadVectorWidthB
    UseF32XEmulation UseDirect32XEmulation UseMFMAF32XEmulation UseDot2F32XEmulation LdsLayoutA LdsLayoutB
    CustomKernelName WorkGroup EnableMatrixInstruction
"""
LOOP_PARAMETERS = frozenset((*REQUIRED, *_CHOSEN.split()))
_LOOP_PROBLEM_KEYS = frozenset((*REQUIRED_OF_PROBLEM, "DataType", "TransposeA", "TransposeB", "TLUA", "TLUB"))

Pair = tuple[int, int]


class _Geometry(NamedTuple):
    shape: tuple[int, int, int]
    wave_group: Pair
    wave_tile: Pair
    depth_u: int

    def macro_tile(self, side: int) -> int:
        return self.shape[side] * self.wave_group[side] * self.wave_tile[side]

    @property
    def has_sub_iterations(self) -> bool:
        return self.depth_u == self.shape[2] and suits_sub_iterations(self.wave_tile)


def tile_parameters(tile: tuple[int, ...], dtype: str, layout: str) -> dict[str, Any]:
    """A bare tile has transposing reads wherever they apply, as most shipped schedules do."""
    letter = data_type_letter(dtype, "dtype")
    transposing = DATA_TYPES[letter].bytes == 2 and layout != "TN"
    parameters = {
        "ProblemType": problem_type(letter, layout),
        "LDSTrInst": transposing,
        "UseF32XEmulation": letter == "S",
    }
    return parameters | dict(zip(("MacroTile0", "MacroTile1", "DepthU"), tile, strict=True))


def completed(mapping: Any) -> dict[str, Any]:
    """The fields of a CmsKernel. Raises InputError for a parameter that rules a custom schedule out."""
    given = Parameters(mapping)
    problem = given.problem_type()
    require_spelling(given, LOOP_PARAMETERS)
    require_spelling(problem, _LOOP_PROBLEM_KEYS)
    require_generated_for(given, [ARCHITECTURE], "custom main-loop schedules")
    _require_values(given, REQUIRED)
    _require_values(problem, REQUIRED_OF_PROBLEM)
    if given.raw("UseInstOffsetForGRO") == CHOOSE:
        raise UnmodelledError("UseInstOffsetForGRO is -1, which means 1 with DirectToLds: use 0", "UseInstOffsetForGRO")
    letter = _data_type(given, problem)
    size = DATA_TYPES[letter].bytes
    tlu = tile_major_sides(problem)
    transposing = given.flag("LDSTrInst")
    can_split = size == 4 or (size == 2 and transposing) or not any(tlu)
    geometry = _geometry(given, letter, can_split)
    sub_iterations = given.flag("ForceUnrollSubIter", can_split and geometry.has_sub_iterations)
    fields: dict[str, Any] = {
        "data_type": letter,
        "depth_u": geometry.depth_u,
        "matrix_instruction": geometry.shape,
        "wave_group": geometry.wave_group,
        "lds_tr_inst": transposing,
        "force_unroll_sub_iter": sub_iterations,
        "transpose_lds": given.integer_or("TransposeLDS", int(not all(tlu))),
        "prefetch_local_read": given.integer_or(
            "PrefetchLocalRead", int(size == 4 or geometry.depth_u > geometry.shape[2])
        ),
        "dtl_plus_lds_buf": given.flag("DtlPlusLdsBuf"),
        "use_64b_shadow_limit": given.flag("Use64bShadowLimit", True),
        "swap_global_read_order": given.flag("SwapGlobalReadOrder"),
        "use_plr_pack": given.flag("UsePLRPack", size == 4),
        "mfma_init_c_vgprs": given.flag("MfmaInitCVgprs", True),
    }
    swaps_known = True
    for index, side in enumerate("AB"):
        tiles = geometry.wave_tile[index]
        widest = _widest_vector(tiles // 2 if size == 4 and sub_iterations else tiles, size)
        default = 1 if size == 2 and transposing and tlu[index] else widest
        width = given.size(f"VectorWidth{side}") or given.size("VectorWidth") or default
        groups = tiles * geometry.shape[index] * geometry.depth_u // 1024
        swaps_known &= not tlu[index] or width in (1, groups)
        _require_wide_local_reads(given, side, size)
        suffix = side.lower()
        fields[f"tlu_{suffix}"] = tlu[index]
        fields[f"wave_tile_{suffix}"] = tiles
        fields[f"vector_width_{suffix}"] = width
        fields[f"global_read_vector_width_{suffix}"] = _load_width(
            given, side, geometry.macro_tile(index) * geometry.depth_u, size
        )
        fields[f"lds_layout_{suffix}"] = given.raw(f"LdsLayout{side}")
    fields["use_mfma_f32x_emulation"] = size == 4 and _packs_with_mfmas(given, swaps_known)
    return fields


def _require_values(given: Parameters, required: dict[str, int]) -> None:
    wrong = {key: value for key, value in required.items() if given.integer_or(key, value) != value}
    # DirectToLds speaks for DirectToLdsA and DirectToLdsB.
    if wrong := {key: value for key, value in wrong.items() if key[:-1] not in wrong}:
        found = ", ".join(f"{key} is {given.integer(key)}" for key in wrong)
        needed = " and ".join(f"{key} must be {value}{_CONSEQUENCES.get(key, '')}" for key, value in wrong.items())
        raise UnmodelledError(f"{found}: for a custom main-loop schedule, {needed}", next(iter(wrong)).rstrip("AB"))


def _data_type(given: Parameters, problem: Parameters) -> str:
    letter = data_type_letter(input_type(problem))
    named_tf32 = any(str(problem.raw(key)).lower().endswith("f32") for key in ("DataType", "DataTypeA"))
    emulated = given.flag("UseF32XEmulation", letter == "S" and (named_tf32 or _is_xf32(problem.raw("F32XdlMathOp"))))
    if letter == "S" and not emulated:
        raise UnmodelledError(
            "DataType S is modelled only as TF32: set F32XdlMathOp to X, or UseF32XEmulation", "DataType"
        )
    if emulated and letter != "S":
        raise InputError(f"UseF32XEmulation is on, but DataType is {letter}: switch it off, or use DataType S")
    return letter


def _is_xf32(operation: Any) -> bool:
    if hasattr(operation, "isXFloat32"):
        return bool(operation.isXFloat32())
    return str(type_letters(operation)).strip().upper() == "X"


def _geometry(given: Parameters, letter: str, can_split: bool) -> _Geometry:
    """The first MFMA shape and wave group, among those left open, that give the tile two halves to overlap."""
    instruction = given.sizes("MatrixInstruction", 3, 4, 9)
    if any(blocks != 1 for blocks in instruction[3:5]):
        raise UnmodelledError(
            f"MatrixInstruction {list(instruction)} has several blocks: its items 4 and 5 must be 1",
            "MatrixInstruction",
        )
    shapes = _shapes(instruction, letter)
    listed = instruction[5:7] or given.sizes("MIWaveTile", 2) or (None, None)
    tiles = [listed[index] or given.size(f"MIWaveTile{side}") for index, side in enumerate("AB")]
    macro = [given.size(f"MacroTile{index}") for index in range(2)]
    for index, side in enumerate("AB"):
        if not (tiles[index] or macro[index]):
            raise InputError(f"MacroTile{index} is missing: give it, MIWaveTile{side} or a nine-item MatrixInstruction")
    work_group = given.sizes("WorkGroup", 3)
    if work_group and not instruction[5:] and prod(work_group) != THREADS:
        raise UnmodelledError(
            f"WorkGroup has {prod(work_group)} threads, but CMS needs four waves: {THREADS} threads", "MIWaveGroup"
        )
    groups = _wave_groups(instruction[7:] or given.sizes("MIWaveGroup", 2))
    depth = given.size("DepthU") or 128 // DATA_TYPES[letter].bytes
    candidates = []
    for shape in shapes:
        for group in groups:
            a, b = (tiles[i] or (macro[i] or 0) // (shape[i] * group[i]) for i in range(2))
            geometry = _Geometry(shape, group, (a, b), depth)
            if all(macro[i] in (None, geometry.macro_tile(i)) for i in range(2)):
                candidates.append(geometry)
    if not candidates:
        raise _misfit(macro, tiles, shapes[0], groups, depth)
    usable = (c for c in candidates if depth == 2 * c.shape[2] or (can_split and c.has_sub_iterations))
    return next(usable, candidates[0])


def _shapes(instruction: tuple[int, ...], letter: str) -> tuple[tuple[int, int, int], ...]:
    known = DATA_TYPES[letter].shapes
    shapes = tuple(shape for shape in known if instruction[:3] in ((), shape))
    if not shapes:
        choices = " or ".join(str([*shape, 1]) for shape in known)
        raise UnmodelledError(
            f"MatrixInstruction {list(instruction[:4])} is not modelled for DataType {letter}: use {choices}",
            "MatrixInstruction",
        )
    return shapes


def _wave_groups(group: tuple[int, ...]) -> tuple[Pair, ...]:
    groups = tuple(known for known in WAVE_GROUPS if group in ((), known))
    if not groups:
        raise UnmodelledError(
            f"MIWaveGroup is {group[0]}x{group[1]}, but CMS needs four waves: use 2x2, 1x4 or 4x1", "MIWaveGroup"
        )
    return groups


def _misfit(
    macro: list[int | None], tiles: list[int | None], shape: tuple[int, int, int], groups: tuple[Pair, ...], depth: int
) -> UnmodelledError:
    """The error for a macro tile that is no whole number of MFMAs per wave, with the nearest one that is."""

    def nearest(group: Pair) -> list[int]:
        steps = [shape[i] * group[i] for i in range(2)]
        return [steps[i] * (tiles[i] or max(1, round((macro[i] or 0) / steps[i]))) for i in range(2)]

    def distance(group: Pair) -> int:
        return sum(abs(size - wanted) for size, wanted in zip(nearest(group), macro, strict=True) if wanted)

    group = min(groups, key=distance)
    m, n = nearest(group)
    parts = "MIWaveTile {}x{} of ".format(*tiles) if all(tiles) else ""
    return UnmodelledError(
        f"MacroTile0 {macro[0] or m} by MacroTile1 {macro[1] or n} does not divide into {parts}{shape[0]}x{shape[1]} "
        f"MFMAs on wave group {group[0]}x{group[1]}: the nearest valid tile is {m}x{n}x{depth}",
        "MacroTile",
    )


def suits_sub_iterations(wave_tile: Pair) -> bool:
    return all(tiles > 2 and tiles % 2 == 0 for tiles in wave_tile)


def _widest_vector(tiles: int, size: int) -> int:
    return max(1, min(tiles & -tiles, WIDE_BYTES // size))


def _load_width(given: Parameters, side: str, elements: int, size: int) -> int:
    wide = WIDE_BYTES // size
    default = NARROW_LOAD_BYTES // size if elements % (THREADS * wide) else wide
    return given.size(f"GlobalReadVectorWidth{side}") or given.size("GlobalReadVectorWidth") or default


def _require_wide_local_reads(given: Parameters, side: str, size: int) -> None:
    width = given.size(f"LocalReadVectorWidth{side}") or given.size("LocalReadVectorWidth")
    if width not in (None, WIDE_BYTES // size):
        raise UnmodelledError(
            f"LocalReadVectorWidth {width} is not modelled for this data type: use {WIDE_BYTES // size}",
            "LocalReadVectorWidth",
        )


def _packs_with_mfmas(given: Parameters, swaps_known: bool) -> bool:
    """Groups of 10 are the shorter, so they are the default wherever the validator knows their swaps."""
    if not given.flag("UseDirect32XEmulation", True):
        raise UnmodelledError(
            "UseDirect32XEmulation is off, which is not modelled: switch it on", "UseDirect32XEmulation"
        )
    with_mfmas = given.flag("UseMFMAF32XEmulation", swaps_known)
    if given.flag("UseDot2F32XEmulation") and not with_mfmas:
        raise UnmodelledError(
            "UseDot2F32XEmulation is not modelled: switch it off, or switch UseMFMAF32XEmulation on",
            "UseDot2F32XEmulation",
        )
    return with_mfmas
