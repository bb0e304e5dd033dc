"""How a folder's golden tests are written. They are stored there, so `--check` and `--update` need not repeat them."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from synth.errors import InputError, unknown_choice, validated
from synth.inputs.documents import read_json
from synth.solving.requests import MAX_TIME_LIMIT

SETTINGS_FILE = "goldens.json"
PLAIN, TENSILE = STYLES = ("plain", "tensile")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    style: Literal["plain", "tensile"] = "plain"
    resolve: bool = False
    # For solving again. None takes each golden's own.
    time_limit: Annotated[float, Field(gt=0, le=MAX_TIME_LIMIT)] | None = None
    # By how many percent TensileLite's live loop may be slower than ours. None takes each kernel's gap of today.
    gap: Annotated[float, Field(ge=0)] | None = None
    equal: bool = False


def settings_for(folder: Path, is_refresh: bool, **options: Any) -> Settings:
    """The folder's settings under the `options` that are not None. Another style starts afresh."""
    given = {name: value for name, value in options.items() if value is not None}
    path = folder / SETTINGS_FILE
    stored = validated(Settings, read_json(path), str(path)) if path.exists() else Settings()
    style = given["style"] = given.get("style", stored.style).strip().lower()
    if style not in STYLES:
        raise unknown_choice("style", style, STYLES)
    if given.get("equal") and "gap" in given:
        raise InputError("--equal leaves no gap: drop --gap, or --equal")
    kept = stored.model_dump() if style == stored.style else {}
    settings = validated(Settings, kept | ({"equal": False} if "gap" in given else {}) | given, "options")
    if style == PLAIN and (settings.equal or settings.gap is not None):
        raise InputError("--gap and --equal are about TensileLite's live loop: add --style tensile")
    if style == TENSILE and settings.resolve:
        raise InputError("--resolve is for the plain style: drop it, or --style tensile")
    if "time_limit" in given and not settings.resolve:
        if is_refresh:
            return settings.model_copy(update={"time_limit": None})
        raise InputError("--time-limit is for solving again: add --resolve or --refresh")
    return settings
