"""The parameters of a TensileLite kernel that decide its main loop."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from synth.errors import InputError, validated
from synth.families.choices import LAYOUTS
from synth.families.cms.data_types import DATA_TYPES
from synth.families.cms.defaults import (
    ARCHITECTURE,
    ISA,
    LANES,
    LOOP_PARAMETERS,
    WIDE_BYTES,
    completed,
    tile_parameters,
)
from synth.families.cms.support import require_modelled
from synth.families.tensile.origin import ORIGIN_KEY, Origin, Solution
from synth.families.tensile.values import Parameters

Size = Annotated[int, Field(gt=0)]


class Operand(NamedTuple):
    """One side's share of the parameters."""

    tiles: int
    macro_tile: int
    # The side runs along the tile in memory, not along K.
    tlu: bool
    vector_width: int
    global_read_vector_width: int
    lds_layout: str | None


class CmsKernel(BaseModel):
    """A kernel whose loop we can model. Attributes are Tensile's parameters in snake case."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    family: ClassVar[str] = "cms"

    data_type: Literal["B", "H", "S", "F8", "B8", "F8B8", "B8F8", "I8"]
    tlu_a: bool
    tlu_b: bool
    depth_u: Size
    matrix_instruction: tuple[Size, Size, Size]
    wave_group: tuple[Size, Size]
    wave_tile_a: Size
    wave_tile_b: Size
    global_read_vector_width_a: Size
    global_read_vector_width_b: Size
    vector_width_a: Size
    vector_width_b: Size
    prefetch_local_read: int
    transpose_lds: int
    lds_tr_inst: bool
    dtl_plus_lds_buf: bool
    use_64b_shadow_limit: bool
    force_unroll_sub_iter: bool
    swap_global_read_order: bool
    use_plr_pack: bool
    use_mfma_f32x_emulation: bool
    mfma_init_c_vgprs: bool
    lds_layout_a: str | None = None
    lds_layout_b: str | None = None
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

    def side(self, side: str) -> Operand:
        """Operand "A" or "B"."""
        if side == "A":
            widths = self.vector_width_a, self.global_read_vector_width_a
            return Operand(self.wave_tile_a, self.macro_tile_0, self.tlu_a, *widths, self.lds_layout_a)
        widths = self.vector_width_b, self.global_read_vector_width_b
        return Operand(self.wave_tile_b, self.macro_tile_1, self.tlu_b, *widths, self.lds_layout_b)

    def half_tiles(self, side: str) -> int:
        """The tiles that one of a side's two read streams fetches."""
        return self.side(side).tiles // (2 if self.force_unroll_sub_iter else 1)

    @property
    def arch(self) -> str:
        return ARCHITECTURE

    @property
    def name(self) -> str:
        """Such as 256x256x64_16bit_TN. Kernels that differ in finer parameters share a name."""
        return f"{self.macro_tile_0}x{self.macro_tile_1}x{self.depth_u}_{self.type_family}_{self.layout}"

    @property
    def type_family(self) -> str:
        """16bit, 8bit or tf32."""
        return DATA_TYPES[self.data_type].family

    @property
    def element_bytes(self) -> int:
        return DATA_TYPES[self.data_type].bytes

    @property
    def is_tf32(self) -> bool:
        return self.data_type == "S"

    @property
    def layout(self) -> str:
        return ("N" if self.tlu_a else "T") + ("T" if self.tlu_b else "N")

    @property
    def macro_tile_0(self) -> int:
        return self.matrix_instruction[0] * self.wave_tile_a * self.wave_group[0]

    @property
    def macro_tile_1(self) -> int:
        return self.matrix_instruction[1] * self.wave_tile_b * self.wave_group[1]

    @property
    def local_read_vector_width(self) -> int:
        return WIDE_BYTES // self.element_bytes

    @property
    def lds_buffers(self) -> int:
        return 3 if self.dtl_plus_lds_buf else 2

    @property
    def k_steps(self) -> int:
        return self.depth_u // self.matrix_instruction[2]

    @property
    def splits_reads(self) -> bool:
        """One K step without sub-iterations: the emitter cuts each side's reads in two, even inside a tile."""
        return self.k_steps == 1 and not self.force_unroll_sub_iter

    @property
    def mfma_terms(self) -> int:
        """MFMAs per pair of tiles and K step: TF32 takes three 16-bit products."""
        return 3 if self.is_tf32 else 1

    @property
    def num_mfma(self) -> int:
        return self.wave_tile_a * self.wave_tile_b * self.k_steps * self.mfma_terms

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
