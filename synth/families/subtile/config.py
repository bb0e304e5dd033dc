"""The two halves of a Subtile record, field for field under TensileLite's names."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from synth.errors import InputError, unknown_choice

MI_SIZE = 16  # rows or columns of one MFMA tile
WAVES = 4
WAVE_GROUPS = ((2, 2), (4, 1), (1, 4))
ARCHITECTURES = ("gfx950", "gfx1250")
TDM_ARCHITECTURE = "gfx1250"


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
    if name.strip().lower() not in ARCHITECTURES:
        raise unknown_choice("Subtile architecture", name, ARCHITECTURES)
    return name.strip().lower()


def known_wave_group(group: tuple[int, int]) -> tuple[int, int]:
    if group not in WAVE_GROUPS:
        raise InputError(f"wave group {group[0]}x{group[1]} does not arrange four waves: use 2x2, 4x1 or 1x4")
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
    LdsLayoutA: str | None = None
    LdsLayoutB: str | None = None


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
            tdm = self.arch == TDM_ARCHITECTURE if self.arch else config.grPlacement == "BUNCHED"
        arch = self.arch or (TDM_ARCHITECTURE if tdm else "gfx950")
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
            "WavefrontSize": 32 if arch == TDM_ARCHITECTURE else 64,
            "MatrixInst": (MI_SIZE, MI_SIZE, inst_k),
            "enableTDM": tdm,
        }
        return Parameters.model_validate(inferred | self.model_dump(exclude_none=True))

    def _likely_dtype(self, config: Config, tdm: bool) -> str:
        if config.scaled:
            return "mxfp8" if config.grA.k == 1 else "fp4"
        depth = self.dataDepthU or self.DepthU
        if self.MatrixInst or depth:
            inst_k = self.MatrixInst[2] if self.MatrixInst else (depth or 0) // config.numSubIterK
            return "fp8" if inst_k == DATA_TYPES["fp8"].inst_k else "bf16"
        return "fp8" if config.grA.k == 1 and not tdm else "bf16"

    def _likely_wave_group(self, config: Config, tdm: bool) -> tuple[int, int]:
        for waves in WAVE_GROUPS:
            if self.MacroTile0 == config.numMFMATilesM * MI_SIZE * waves[0]:
                return waves
            if self.MacroTile1 == config.numMFMATilesN * MI_SIZE * waves[1]:
                return waves
        # A load covers two tiles on the axis that has a single wave.
        by_atoms = {(1, 2): (4, 1), (2, 1): (1, 4)}
        return (2, 2) if tdm else by_atoms.get((config.grA.mn, config.grB.mn), (2, 2))
