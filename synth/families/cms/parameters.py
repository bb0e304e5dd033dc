"""The parameters of a TensileLite kernel that decide its main loop, and what follows from them."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from synth.families.cms.data_types import DATA_TYPES
from synth.families.cms.defaults import (
    ARCHITECTURE,
    WIDE_BYTES,
)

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


class LoopParameters(BaseModel):
    """Attributes are Tensile's parameters in snake case."""

    model_config = ConfigDict(frozen=True, extra="forbid")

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
