"""Golden tests for TensileLite's own suite. Each family that TensileLite builds has a file."""

from collections.abc import Callable, Mapping
from math import ceil
from pprint import pformat
from textwrap import indent

from synth.errors import InputError
from synth.explore.golden.records import Golden
from synth.explore.golden.settings import Settings
from synth.explore.golden.templates import filled, items
from synth.families import family_of, judge, kernel_from_record, kernel_record
from synth.families.cms.upstream.suite import arriving_kernel, type_answers
from synth.families.tiled import tiled_family_of
from synth.inputs.schedules import read_schedule
from synth.patches.checkout import REVISION

_WIDTH = 104


def tensile_sources(goldens: Mapping[str, Golden], settings: Settings) -> dict[str, str]:
    """Each test file's text, by its name."""
    groups: dict[str, dict[str, Golden]] = {}
    for name, golden in goldens.items():
        kernel = golden.result.kernel
        if kernel.family not in _WRITERS:
            raise InputError(f"TensileLite builds no schedule like {name}: leave it out, or use --style plain")
        if obstacle := tiled_family_of(kernel).kernels.obstacle(kernel, golden.result.machine):
            raise InputError(f"{name} has no live loop to test, since {obstacle}: leave it out, or use --style plain")
        groups.setdefault(kernel.family, {})[name] = golden
    return {TENSILE_FILES[family]: _WRITERS[family](group, settings) for family, group in groups.items()}


def _cms(goldens: Mapping[str, Golden], _settings: Settings) -> str:
    cases = []
    for name, golden in goldens.items():
        record = golden.result.record()["schedule"]
        kernel = kernel_from_record(record)
        case = {
            "kernel": arriving_kernel(kernel),
            "type": type_answers(kernel),
            "optSchedule": record["optSchedule"],
            "mfmaReorder": record["mfmaReorder"],
            "waits": [(sync["dscnt"], sync["vlcnt"]) if "dscnt" in sync else None for sync in record["syncCode"]],
        }
        literals = {key: pformat(value, width=_WIDTH, compact=True, sort_dicts=False) for key, value in case.items()}
        fields = (f'"{key}":\n{indent(literal, "    ")}' for key, literal in literals.items())
        cases.append(f'"{name}": {{\n{items(fields)}\n}}')
    return filled("tensile_cms", cases=items(cases), revision=REVISION)


def _subtile(goldens: Mapping[str, Golden], settings: Settings) -> str:
    texts = "\n".join(f'    "{name}": """\\\n{golden.text()}""",' for name, golden in goldens.items())
    text = filled("tensile_subtile", texts=texts, revision=REVISION)
    if settings.equal:
        return text + filled("tensile_equal")
    gaps = {name: _gap_of_today(golden) if settings.gap is None else settings.gap for name, golden in goldens.items()}
    return text + filled("tensile_gap", gaps=items(f'"{name}": {gap:g}' for name, gap in gaps.items()))


def _gap_of_today(golden: Golden) -> int:
    """Both loops are timed as the test will time them: afresh, and ours as bare text, without its order."""
    kernel, machine = golden.result.kernel, golden.result.machine
    baseline = family_of(kernel).baseline(kernel)
    live = judge(baseline, machine).cycles if baseline else None
    best = judge(read_schedule(golden.text(), kernel_record(kernel)).schedule, machine).cycles
    return max(0, ceil(100 * (live / best - 1))) if live and best else 0


_WRITERS: dict[str, Callable[[Mapping[str, Golden], Settings], str]] = {"cms": _cms, "subtile": _subtile}
TENSILE_FILES = {family: f"test_synth_{family}.py" for family in _WRITERS}
