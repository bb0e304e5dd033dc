"""The one exception that bad input raises."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the cause, then the nearest valid choice."""


def unknown_choice(what: str, given: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`."""
    names = list(choices)
    nearest = get_close_matches(str(given).lower(), names, n=1, cutoff=0.4)
    hint = f"did you mean {nearest[0]}? " if nearest else ""
    return InputError(f"unknown {what} {str(given)[:60]!r}: {hint}(choose from {', '.join(names)})")


def refuse_misspelt(given: Collection[object], known: Collection[str], what: str) -> None:
    """Refuses a key that is nearly a known one which is absent. Any other key is the user's own business."""
    absent = {name.lower(): name for name in known if name not in given}
    for key in set(map(str, given)).difference(known) if absent else ():
        if nearest := get_close_matches(key.lower()[:60], absent, n=1, cutoff=0.85):
            raise InputError(f"{what} has the unknown key {key[:60]!r}: did you mean {absent[nearest[0]]}?")


def validated(model: type[Model], data: Any, what: str) -> Model:
    """`data` as a `model`, with pydantic's first complaint turned into an InputError."""
    from pydantic import ValidationError

    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            raise cause from None
        field = ".".join(map(str, first["loc"]))
        problem = "is missing" if first["type"] == "missing" else f"is wrong: {first['msg']}"
        raise InputError(f"{what}: {field or 'the value'} {problem}") from None
