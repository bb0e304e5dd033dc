"""A CMS kernel, from and to its record."""

from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from synth.errors import InputError, validated
from synth.families.choices import LAYOUTS
from synth.families.cms.defaults import (
    ISA,
    LANES,
    LOOP_PARAMETERS,
    completed,
    tile_parameters,
)
from synth.families.cms.parameters import LoopParameters
from synth.families.cms.support import require_modelled
from synth.families.tensile.origin import ORIGIN_KEY, Origin, Solution
from synth.families.tensile.values import Parameters


class CmsKernel(LoopParameters):
    """Parameters whose loop we can model, with the solution that they came from."""

    family: ClassVar[str] = "cms"

    origin: Origin = Field(default_factory=Origin, repr=False)

    @model_validator(mode="after")
    def _is_modelled(self) -> Self:
        require_modelled(self)
        return self

    @classmethod
    def from_tensile(cls, mapping: Any) -> Self:
        """From a record's `kernel` or a live Tensile kernel, with defaults for what it leaves out."""
        stored = Parameters(mapping).raw(ORIGIN_KEY)
        kernel = validated(cls, completed(mapping) | ({} if stored is None else {ORIGIN_KEY: stored}), "kernel")
        return kernel if stored is not None else kernel.with_origin_of(Solution("the kernel", mapping))

    @classmethod
    def from_tile(
        cls,
        tile: tuple[int, int, int],
        dtype: str = "bf16",
        layout: str = "TN",
        wave_group: tuple[int, int] | None = None,
        lds_buffers: int = 2,
    ) -> Self:
        """From (MacroTile0, MacroTile1, DepthU), with every other parameter at its default."""
        transposes = layout.strip().upper()
        if transposes not in LAYOUTS:
            raise InputError(f"unknown layout {layout[:20]!r}: choose from {', '.join(LAYOUTS)}")
        if lds_buffers not in (2, 3):
            raise InputError(f"a CMS kernel has 2 LDS buffers, or 3 with DtlPlusLdsBuf, not {lds_buffers}")
        chosen = {"MIWaveGroup": wave_group, "DtlPlusLdsBuf": lds_buffers == 3}
        return cls.from_tensile(tile_parameters(tile, dtype, transposes) | chosen)

    def with_origin_of(self, solution: Solution) -> Self:
        """This kernel, which keeps all that the solution gives, unless that is no more than its own record holds."""
        instruction = (*self.matrix_instruction, 1, 1, self.wave_tile_a, self.wave_tile_b, *self.wave_group)
        origin = Origin.of(solution, instruction, self.depth_u)
        keys = origin.parameters.keys() | origin.problem.keys()
        says_more = keys - LOOP_PARAMETERS - {"DataType", "TransposeA", "TransposeB"}
        return self.model_copy(update={ORIGIN_KEY: origin}) if says_more or origin.sizes else self

    def replace(self, **changes: Any) -> Self:
        """A copy with some attributes changed, checked like any other kernel."""
        return validated(type(self), dict(self) | changes, "kernel")

    def record(self) -> dict[str, Any]:
        """The kernel under Tensile's names, as stored in a schedule record."""
        record = {
            "ISA": list(ISA),
            "WavefrontSize": LANES,
            "ProblemType": {
                "DataType": self.data_type,
                "TransposeA": not self.tlu_a,
                "TransposeB": self.tlu_b,
                "TLUA": self.tlu_a,
                "TLUB": self.tlu_b,
            },
            "MacroTile0": self.macro_tile_0,
            "MacroTile1": self.macro_tile_1,
            "DepthU": self.depth_u,
            "PrefetchGlobalRead": 2,
            "PrefetchLocalRead": self.prefetch_local_read,
            "DirectToLds": 1,
            "DtlPlusLdsBuf": self.dtl_plus_lds_buf,
            "GlobalReadVectorWidthA": self.global_read_vector_width_a,
            "GlobalReadVectorWidthB": self.global_read_vector_width_b,
            "LocalReadVectorWidthA": self.local_read_vector_width,
            "LocalReadVectorWidthB": self.local_read_vector_width,
            "WaveSeparateGlobalReadA": 0,
            "WaveSeparateGlobalReadB": 0,
            "Use64bShadowLimit": int(self.use_64b_shadow_limit),
            "MatrixInstruction": [*self.matrix_instruction, 1],
            "MIWaveGroup": list(self.wave_group),
            "MIWaveTileA": self.wave_tile_a,
            "MIWaveTileB": self.wave_tile_b,
            "LDSTrInst": self.lds_tr_inst,
            "TransposeLDS": self.transpose_lds,
            "ForceUnrollSubIter": self.force_unroll_sub_iter,
            "SwapGlobalReadOrder": self.swap_global_read_order,
            "UsePLRPack": self.use_plr_pack,
            "UseF32XEmulation": self.is_tf32,
            "UseDirect32XEmulation": self.is_tf32,
            "VectorWidthA": self.vector_width_a,
            "VectorWidthB": self.vector_width_b,
            "MfmaInitCVgprs": self.mfma_init_c_vgprs,
            "UseMFMAF32XEmulation": self.use_mfma_f32x_emulation if self.is_tf32 else None,
            "UseDot2F32XEmulation": False if self.is_tf32 else None,
            "LdsLayoutA": self.lds_layout_a,
            "LdsLayoutB": self.lds_layout_b,
        }
        return {key: value for key, value in record.items() if value is not None} | self.origin.record()
