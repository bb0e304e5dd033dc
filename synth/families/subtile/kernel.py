"""A Subtile kernel: a record's `config` and `kernel`, validated."""

from functools import lru_cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from synth.errors import refuse_misspelt, validated
from synth.families.subtile.config import Config, GivenParameters, Parameters
from synth.families.subtile.geometry import Geometry
from synth.families.subtile.validation import check_agreement, check_config
from synth.families.tensile.origin import ORIGIN_KEY, Origin

# Kept outside the model, so that copies, pickles and comparisons see the two fields alone.
_geometry = lru_cache(maxsize=256)(Geometry)


class _GivenRecord(BaseModel):
    config: Config
    kernel: GivenParameters | None = None


class SubtileKernel(BaseModel):
    """Build one with `from_record`, or with `synth.families.subtile.tiles.kernel_from_tile`."""

    model_config = ConfigDict(frozen=True, extra="ignore")
    family: ClassVar[str] = "subtile"

    config: Config
    kernel: Parameters
    origin: Origin = Field(default_factory=Origin, repr=False)

    @classmethod
    def from_record(cls, record: object) -> Self:
        """The kernel of a record that has a `config`. Whatever its `kernel` leaves out is inferred."""
        return validated(cls, record, "Subtile kernel")

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, record: Any) -> Any:
        if not isinstance(record, dict):
            return record
        parts = {key: part.model_dump() if isinstance(part, BaseModel) else part for key, part in record.items()}
        given = validated(_GivenRecord, parts, "Subtile kernel")
        for key, model in (("config", Config), ("kernel", GivenParameters)):
            refuse_misspelt(parts.get(key) or (), model.model_fields, f"the Subtile `{key}`")
        check_config(given.config)
        parameters = (given.kernel or GivenParameters()).completed(given.config)
        origin = (parts.get("kernel") or {}).get(ORIGIN_KEY) or parts.get(ORIGIN_KEY, {})
        return {"config": given.config, "kernel": parameters, ORIGIN_KEY: origin}

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_agreement(self.config, self.kernel)
        _geometry(self.config, self.kernel)
        return self

    @property
    def geometry(self) -> Geometry:
        return _geometry(self.config, self.kernel)

    @property
    def arch(self) -> str:
        return self.kernel.arch

    @property
    def name(self) -> str:
        """Such as 256x256x64_bf16_wg2x2_pgr2_p1x1."""
        kernel, geometry = self.kernel, self.geometry
        parts = [
            f"{kernel.MacroTile0}x{kernel.MacroTile1}x{kernel.DepthU}",
            kernel.dtype,
            (kernel.layout or "").lower(),
            "multidu" if geometry.multi_du else "",
            "tdm" if geometry.tdm else "",
            "wg{}x{}".format(*kernel.MIWaveGroup),
            f"pgr{geometry.pgr}",
            f"p{len(geometry.sizes_m)}x{len(geometry.sizes_n)}",
            f"lds{geometry.buffers}" if geometry.buffers != 2 else "",
        ]
        return "_".join(filter(None, parts))

    def record(self) -> dict[str, Any]:
        """`config` and `kernel` as JSON. Optional fields appear only when set."""
        config = self.config.model_dump(mode="json")
        for field in ("offsetPartition", "ldsBuffers"):
            if config[field] == Config.model_fields[field].default:
                del config[field]
        return {
            "config": config,
            "kernel": self.kernel.model_dump(mode="json", exclude_none=True) | self.origin.record(),
        }

    def with_config(self, **changes: object) -> Self:
        """This kernel with some fields of its config changed, validated again."""
        record = self.record()
        return self.from_record(record | {"config": record["config"] | changes})
