"""An interpreted ScheduleInfo as a schedule record."""

from collections.abc import Mapping
from typing import Any

from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.validator.passes import Pass
from synth.inputs.python.values import Instance, Stopped

INFO_FIELDS = (
    *("numCodePaths", "numMfma", "optSchedule", "syncCode", "nglshift", "nllshift"),
    *("nllZeroDscnt", "mfmaReorder", "snopCode"),
)
# These run inside a Tensile build, where synth need not be installed.
DUMP_LINES = """\
import json


def fields(value, names):
    return {name: getattr(value, name) for name in names.split() if hasattr(value, name)}


def plain(value):
    if hasattr(value, "keys"):
        return dict(value)
    if hasattr(value, "numBytes"):
        tests = dict(H="isHalf", B="isBFloat16", I8="isInt8", B8="isBFloat8", F8="is8bitFloat", X="isXFloat32")
        return next((letter for letter, test in tests.items() if getattr(value, test, bool)()), "S")
    return dict(fields(value, "dscnt vlcnt vscnt waitState comment"), op=type(value).__name__)


names = "numCodePaths numMfma optSchedule syncCode nglshift nllshift nllZeroDscnt mfmaReorder snopCode"
with open("schedule.json", "w") as file:
    json.dump(dict(fields(info, names), kernel=kernel, format_version=1), file, default=plain, skipkeys=True)"""


def is_info(value: object) -> bool:
    return isinstance(value, Instance) and value.kind.name == "ScheduleInfo"


def plain_record(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """ScheduleInfo's attributes as JSON would hold them."""
    table = arguments.get("optSchedule")
    if not isinstance(table, dict):
        raise Stopped("optSchedule must be a dict from keys such as 'LRA0' to lists of slots")
    if "syncCode" not in arguments and table.get("SYNC"):
        raise Stopped("optSchedule has SYNC slots, but there is no syncCode: paste it too")
    record: dict[str, Any] = {"optSchedule": {}}
    for key, paths in table.items():
        what = f"optSchedule[{key!r:.40}]" if isinstance(key, str) else "a key of optSchedule"
        if not isinstance(key, str) or not all(isinstance(slots, list | tuple) for slots in _items(paths, what)):
            raise Stopped(f"{what} must hold a list of slots for each code path, as in 'LRA0': [[0, 1]]")
        record["optSchedule"][key] = [[_number(slot, f"a slot of {what}") for slot in slots] for slots in paths]
    _require_own_lists(table)
    for name, value in arguments.items():
        if name in ("syncCode", "snopCode"):
            record[name] = [_instruction(item, name) for item in _items(value, name)]
        elif name == "mfmaReorder":
            record[name] = [_number(index, f"an item of {name}") for index in _items(value, name)]
        elif name == "nllZeroDscnt":
            record[name] = bool(value)
        elif name == "_disabledPasses" and value:
            record["disabledPasses"] = sorted(Pass(rule).name for rule in value)
        elif name in INFO_FIELDS and name != "optSchedule":
            record[name] = value if value is None else _number(value, name)
    return record


def completed(info: dict[str, Any], kernel: CmsKernel) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The record, with the counts that bare lists leave out taken from the lists and the kernel."""
    paths = max(map(len, info["optSchedule"].values()), default=1)
    loads = streams.loads_per_iteration(kernel)
    usual = {"numCodePaths": max(paths, 1), "numMfma": kernel.num_mfma, "nglshift": loads, "nllshift": loads}
    missing = ", ".join(f"{key} {value}" for key, value in usual.items() if key not in info)
    notes = (f"the text leaves these out, so they are assumed: {missing}",) if missing else ()
    return {"name": kernel.name, "kernel": kernel.record(), **usual, **info}, notes


def _require_own_lists(table: dict[str, Any]) -> None:
    holders: dict[int, str] = {}
    for key, paths in table.items():
        for path, slots in enumerate(paths):
            place = f"{key[:40]} (code path {path})" if len(paths) > 1 else key[:40]
            if isinstance(slots, list) and slots and id(slots) in holders:
                raise Stopped(
                    f"{holders[id(slots)]} and {place} are the same list object. TensileLite strikes each slot out "
                    "as it emits it, so the second would lose its instructions: give it a copy, list(...)"
                )
            holders[id(slots)] = place


def _items(value: Any, what: str) -> Any:
    if not isinstance(value, list | tuple | range):
        raise Stopped(f"{what} must be a list")
    return value


def _number(value: Any, what: str) -> int:
    """A whole float, which `/` gives, equals its int wherever TensileLite uses it."""
    if not (isinstance(value, int) or (isinstance(value, float) and value.is_integer())):
        raise Stopped(
            f"{what} must be a whole number" + (f", not {value!r:.20}" if isinstance(value, float | str) else "")
        )
    return int(value)


def _instruction(item: Any, code: str) -> dict[str, Any]:
    if not isinstance(item, Instance):
        raise Stopped(f"{code} must hold only instructions, such as SWaitCnt(...): is a slot among them?")
    if "waitAll" in item.attributes:
        raise Stopped("TensileLite's validator sees a wait's counts, and not its waitAll: write dscnt=0, vlcnt=0")
    name = item.kind.name
    fields = {
        key: value if key == "comment" and isinstance(value, str) else _number(value, f"{name}'s {key[:40]}")
        for key, value in item.attributes.items()
    }
    return fields | {"op": name}
