"""A paths schedule as a JSON record: `config`, `kernel`, the text of each part, and `order`."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from synth.errors import InputError, refuse_misspelt
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.order import parse_order, print_order
from synth.families.subtile.paths import PathsSchedule
from synth.families.subtile.text import parse_paths, parse_preloop, print_paths, print_preloop

Part = TypeVar("Part")

_KEYS = ("kernel", "paths", "order", "preloop", "ngll", "nll")


def paths_record(schedule: PathsSchedule) -> dict[str, Any]:
    """The parts around the main loop appear only where the schedule has them."""
    record = {"name": schedule.kernel.name, **schedule.kernel.record(), "paths": print_paths(schedule.main)}
    if schedule.order is not None:
        record["order"] = print_order(schedule.order)
    if schedule.preloop is not None:
        record["preloop"] = print_preloop(schedule.preloop)
    for key, body in (("ngll", schedule.ngll), ("nll", schedule.nll)):
        if body:
            record[key] = print_paths(body)
    return record


def paths_from_record(record: Mapping[str, Any]) -> PathsSchedule:
    refuse_misspelt(record, _KEYS, "the schedule")
    main = _part(record, "paths", parse_paths)
    if main is None:
        raise InputError("the record holds no schedule: add the main loop's text under `paths`")
    return PathsSchedule(
        SubtileKernel.from_record(dict(record)),
        main,
        preloop=_part(record, "preloop", parse_preloop),
        ngll=_part(record, "ngll", parse_paths),
        nll=_part(record, "nll", parse_paths),
        order=None if record.get("order") is None else parse_order(record["order"]),
    )


def _part(record: Mapping[str, Any], key: str, parse: Callable[[str], Part]) -> Part | None:
    text = record.get(key)
    if text is None:
        return None
    if not isinstance(text, str):
        raise InputError(f"`{key}` must be the printed text, as one string")
    try:
        return parse(text)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
