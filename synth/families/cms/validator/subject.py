"""What the validator looks at. It asks less of a kernel than the rest of synth, so a partial one will do."""

from typing import Any, NamedTuple, Self

from synth.errors import InputError, validated
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import CmsSchedule, ScheduleInfo, require_record
from synth.families.tensile.values import Parameters


class Abort(Exception):
    """TensileLite's validator would raise an exception here, which stops the build like any rejection."""


class Objection(NamedTuple):
    """One broken rule. Of a pass's objections, the one lowest in `order` is the one that TensileLite reports."""

    order: int
    text: str
    # The offender first.
    places: tuple[str, ...]
    # The offender's loop and slot, where it has a place on the timeline.
    body: str | None = None
    slot: int | None = None
    # The wait, its counter and the largest count that would meet the rule, if there is one.
    recount: tuple[str, str, int] | None = None


class Traits(NamedTuple):
    """The kernel parameters that the rules read. Pairs are (A, B)."""

    tiles: tuple[int, int]
    k_steps: int
    # VectorWidth on a side that is not contiguous in K, else 1.
    swap_widths: tuple[int, int]
    sub_iterations: bool
    swapped_loads: bool
    three_buffers: bool
    long_increments: bool
    early_packs: bool
    tf32: bool
    pack_mfmas: bool
    direct_tf32: bool = True
    direct_to_lds: bool = True
    local_split_u: int = 1

    @property
    def terms(self) -> int:
        return 3 if self.tf32 else 1

    @classmethod
    def of(cls, kernel: CmsKernel) -> Self:
        return cls(
            tiles=(kernel.wave_tile_a, kernel.wave_tile_b),
            k_steps=kernel.k_steps,
            swap_widths=(kernel.vector_width_a if kernel.tlu_a else 1, kernel.vector_width_b if kernel.tlu_b else 1),
            sub_iterations=kernel.force_unroll_sub_iter,
            swapped_loads=kernel.swap_global_read_order,
            three_buffers=kernel.dtl_plus_lds_buf,
            long_increments=kernel.use_64b_shadow_limit,
            early_packs=kernel.use_plr_pack,
            tf32=kernel.is_tf32,
            pack_mfmas=kernel.use_mfma_f32x_emulation,
        )

    @classmethod
    def as_given(cls, given: Parameters) -> Self:
        """From a kernel dict alone: a switch that it leaves out is off."""
        shape = given.sizes("MatrixInstruction", 3, 4, 9)
        tiles = shape[5:7] or (given.size("MIWaveTileA"), given.size("MIWaveTileB"))
        depth = given.size("DepthU")
        if not (shape and depth and tiles[0] and tiles[1]):
            raise InputError("the validator needs the kernel's DepthU, MatrixInstruction, MIWaveTileA and MIWaveTileB")
        problem = given.problem_type()
        width_a, width_b = (given.integer_or(f"VectorWidth{s}", 1) if problem.flag(f"TLU{s}") else 1 for s in "AB")
        return cls(
            tiles=(tiles[0], tiles[1]),
            k_steps=depth // shape[2],
            swap_widths=(width_a, width_b),
            sub_iterations=given.flag("ForceUnrollSubIter"),
            swapped_loads=given.flag("SwapGlobalReadOrder"),
            three_buffers=given.flag("DtlPlusLdsBuf"),
            long_increments=given.flag("Use64bShadowLimit", True),
            early_packs=given.flag("UsePLRPack"),
            tf32=given.flag("UseF32XEmulation"),
            pack_mfmas=given.flag("UseMFMAF32XEmulation"),
            direct_tf32=given.flag("UseDirect32XEmulation"),
            direct_to_lds=bool(given.integer_or("DirectToLds", 1)),
            local_split_u=given.integer_or("LocalSplitU", 1),
        )


class Subject(NamedTuple):
    schedule: ScheduleInfo
    traits: Traits
    # None if the stream lengths cannot be derived.
    kernel: CmsKernel | None
    # An op in a record's syncCode that is neither a wait nor a barrier. `schedule` has a wait for nothing there.
    foreign_sync: str | None = None
    # Why a kernel that is given in full is not modelled. TensileLite judges such kernels too.
    refusal: InputError | None = None

    @classmethod
    def of(cls, source: Any) -> Self:
        """From a CmsSchedule, or from a parsed record."""
        if isinstance(source, CmsSchedule):
            return cls(source, Traits.of(source.kernel), source.kernel)
        require_record(source)
        source, foreign = _without_foreign_syncs(source)
        schedule = validated(ScheduleInfo, source, "schedule")
        given = Parameters(source.get("kernel"))
        shape = given.sizes("MatrixInstruction", 3, 4, 9)
        if len(shape) < 9 and all(given.raw(key) is None for key in ("MacroTile0", "MacroTile1", "MIWaveGroup")):
            return cls(schedule, Traits.as_given(given), None, foreign)
        try:
            kernel = CmsKernel.from_tensile(source["kernel"])
        except InputError as refusal:
            _require_matching_tiles(given, shape)
            return cls(schedule, Traits.as_given(given), None, foreign, refusal)
        return cls(schedule, Traits.of(kernel), kernel, foreign)


def _require_matching_tiles(given: Parameters, shape: tuple[int, ...]) -> None:
    waves = shape[7:] or given.sizes("MIWaveGroup", 2)
    for index, side in enumerate("AB" if shape and waves else ""):
        stated, tiles = (
            given.size(f"MacroTile{index}"),
            shape[5 + index] if shape[5:] else given.size(f"MIWaveTile{side}"),
        )
        if stated and tiles and stated != (derived := shape[index] * tiles * waves[index]):
            raise InputError(
                f"MacroTile{index} is {stated}, but MatrixInstruction, MIWaveTile{side} and MIWaveGroup make "
                f"{derived}: correct one of them"
            )


def _without_foreign_syncs(record: Any) -> tuple[Any, str | None]:
    code = record.get("syncCode")
    ops = [sync.get("op") if isinstance(sync, dict) else None for sync in code] if isinstance(code, list) else []
    foreign = [op for op in ops if isinstance(op, str) and op not in ("SWaitCnt", "SBarrier")]
    if not foreign:
        return record, None
    known = [{"op": "SWaitCnt"} if op in foreign else sync for op, sync in zip(ops, code, strict=True)]
    return {**record, "syncCode": known}, foreign[0]
