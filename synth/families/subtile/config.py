"""The two halves of a Subtile record, field for field under TensileLite's names."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from synth.errors import InputError, unknown_choice
from synth.families.subtile.targets import targets, usual_arch

MI_SIZE = 16  # rows or columns of one MFMA tile
WAVE_GROUPS = ((2, 2), (4, 1), (1, 4))
SMALL_WAVE_GROUPS = ((2, 1), (1, 2), (1, 1))
PLAIN_LAYOUT = "TN"  # K is contiguous in both A and B


class DataType(NamedTuple):
    bits: int
    inst_k: int
    load_steps: int  # steps of K that one buffer load covers
    scaled: bool


DATA_TYPES = {
    "bf16": DataType(16, 32, 2, False),
    "fp16": DataType(16, 32, 2, False),
    "fp8": DataType(8, 128, 1, False),
    "fp4": DataType(4, 128, 2, True),
    "mxfp8": DataType(8, 128, 1, True),
}


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("a whole number is needed, not true or false")
    return value


Integer = Annotated[int, BeforeValidator(_no_boolean)]
Count = Annotated[Integer, Field(gt=0, le=1_000_000)]
PartitionSize = Integer | tuple[Integer, ...]


def known_dtype(name: str) -> str:
    if name.strip().lower() not in DATA_TYPES:
        raise unknown_choice("data type", name, DATA_TYPES)
    return name.strip().lower()


def known_arch(name: str) -> str:
    if name.strip().lower() not in targets():
        raise unknown_choice("Subtile architecture", name, targets())
    return name.strip().lower()


def known_wave_group(group: tuple[int, int]) -> tuple[int, int]:
    if group not in WAVE_GROUPS + SMALL_WAVE_GROUPS:
        raise InputError(
            f"wave group {group[0]}x{group[1]} does not arrange four waves, two or one: "
            "use 2x2, 4x1 or 1x4, or for Subtile 2x1, 1x2 or 1x1"
        )
    return group


class _Fields(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")


class Granularity(_Fields):
    """The size of an atom: `mn` tiles by `k` steps."""

    mn: Count
    k: Count


DATA_READ = Granularity(mn=1, k=1)
SCALE_READ = Granularity(mn=2, k=2)


class Config(_Fields):
    """The inputs of TensileLite's Subtile scheduler, and the number of LDS buffers."""

    numMFMATilesM: Count
    numMFMATilesN: Count
    numSubIterK: Count
    lrA: Granularity = DATA_READ
    lrB: Granularity = DATA_READ
    grA: Granularity
    grB: Granularity
    lrSA: Granularity | None = None
    lrSB: Granularity | None = None
    grSA: Granularity | None = None
    grSB: Granularity | None = None
    partitionSizeM: PartitionSize = 0
    partitionSizeN: PartitionSize = 0
    pgr: Integer = 2
    grPlacement: Literal["SPREAD", "BUNCHED"] = "SPREAD"
    pgl: Integer = 0
    offsetPartition: Annotated[Integer, Field(ge=0)] | None = None
    ldsBuffers: Integer = 2

    @property
    def scaled(self) -> bool:
        return any((self.lrSA, self.lrSB, self.grSA, self.grSB))


class Parameters(_Fields):
    """A record's `kernel`: the solution parameters that the config was made from."""

    MacroTile0: Count
    MacroTile1: Count
    DepthU: Count
    dtype: str
    MIWaveGroup: tuple[Count, Count]
    arch: str
    dataDepthU: Count
    WavefrontSize: Literal[32, 64]
    MatrixInst: tuple[Count, Count, Count]
    enableTDM: bool
    layout: Literal["NN", "NT", "TT"] | None = None  # None is TN
    LdsLayoutA: str | None = None
    LdsLayoutB: str | None = None

    def is_transposed(self, axis: int) -> bool:
        """Whether A (axis 0) or B is contiguous along M or N, and so is transposed as it is read."""
        return (self.layout or PLAIN_LAYOUT)[axis] != PLAIN_LAYOUT[axis]


class GivenParameters(_Fields):
    """A `kernel` as a user may write it, with any field left out."""

    MacroTile0: Count | None = None
    MacroTile1: Count | None = None
    DepthU: Count | None = None
    dtype: str | None = None
    MIWaveGroup: tuple[Count, Count] | None = None
    arch: str | None = None
    dataDepthU: Count | None = None
    WavefrontSize: Literal[32, 64] | None = None
    MatrixInst: tuple[Count, Count, Count] | None = None
    enableTDM: bool | None = None
    layout: Literal["TN", "NN", "NT", "TT"] | None = None
    LdsLayoutA: str | None = None
    LdsLayoutB: str | None = None

    @field_validator("dtype")
    @classmethod
    def _known_dtype(cls, name: str | None) -> str | None:
        return None if name is None else known_dtype(name)

    @field_validator("arch")
    @classmethod
    def _known_arch(cls, name: str | None) -> str | None:
        return None if name is None else known_arch(name)

    def completed(self, config: Config) -> Parameters:
        """These parameters, with what is missing taken from the config or from the usual choice."""
        tdm = self.enableTDM
        if tdm is None:
            tdm = targets()[self.arch].tensor_loads if self.arch else config.grPlacement == "BUNCHED"
        arch = self.arch or usual_arch(tensor_loads=tdm)
        dtype = self.dtype or self._likely_dtype(config, tdm)
        waves = known_wave_group(self.MIWaveGroup or self._likely_wave_group(config, tdm))
        inst_k = DATA_TYPES[dtype].inst_k
        inferred = {
            "MacroTile0": config.numMFMATilesM * MI_SIZE * waves[0],
            "MacroTile1": config.numMFMATilesN * MI_SIZE * waves[1],
            "DepthU": max(config.numSubIterK, config.grSA.k if config.grSA else 0) * inst_k,
            "dtype": dtype,
            "MIWaveGroup": waves,
            "arch": arch,
            "dataDepthU": config.numSubIterK * inst_k,
            "WavefrontSize": targets()[arch].wave_sizes[0],
            "MatrixInst": (MI_SIZE, MI_SIZE, inst_k),
            "enableTDM": tdm,
        }
        given = self.model_dump(exclude_none=True, exclude={"layout"} if self.layout == PLAIN_LAYOUT else None)
        return Parameters.model_validate(inferred | given)

    def _likely_dtype(self, config: Config, tdm: bool) -> str:
        if config.scaled:
            return "mxfp8" if config.grA.k == 1 and self.layout in (None, PLAIN_LAYOUT) else "fp4"
        depth = self.dataDepthU or self.DepthU
        if self.MatrixInst or depth:
            inst_k = self.MatrixInst[2] if self.MatrixInst else (depth or 0) // config.numSubIterK
            return "fp8" if inst_k == DATA_TYPES["fp8"].inst_k else "bf16"
        return "fp8" if config.grA.k == 1 and not tdm else "bf16"

    def _likely_wave_group(self, config: Config, tdm: bool) -> tuple[int, int]:
        tiles = (config.numMFMATilesM * MI_SIZE, config.numMFMATilesN * MI_SIZE)
        for waves in SMALL_WAVE_GROUPS:
            if (self.MacroTile0, self.MacroTile1) == (tiles[0] * waves[0], tiles[1] * waves[1]):
                return waves
        for waves in WAVE_GROUPS:
            if self.MacroTile0 == tiles[0] * waves[0] or self.MacroTile1 == tiles[1] * waves[1]:
                return waves
        # A load covers two tiles on the axis that has a single wave.
        by_atoms = {(1, 2): (4, 1), (2, 1): (1, 4)}
        return (2, 2) if tdm else by_atoms.get((config.grA.mn, config.grB.mn), (2, 2))
