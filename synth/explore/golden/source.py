"""The Python source of golden tests. Only numbers and names of our own making enter it: no text of a user's."""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from math import ceil
from pprint import pformat
from string import Template
from textwrap import indent

from synth.errors import InputError
from synth.explore.configuration import why_tensile_cannot_run
from synth.explore.golden.records import Golden
from synth.explore.golden.settings import PLAIN, Settings
from synth.families.cms.schedule import CmsSchedule, Wait
from synth.families.subtile.paths import PathsSchedule
from synth.solving.requests import DEFAULT_TIME_LIMIT

PLAIN_TESTS, CMS_TESTS, SUBTILE_TESTS = TEST_FILES = (
    "test_synth_goldens.py",
    "test_synth_cms.py",
    "test_synth_subtile.py",
)
_WIDTH = 116


def sources(goldens: Mapping[str, Golden], settings: Settings) -> dict[str, str]:
    """Each test file's text, by its name."""
    if settings.style == PLAIN:
        return {PLAIN_TESTS: _plain(goldens, settings)}
    cms = {name: one.schedule for name, one in goldens.items() if isinstance(one.schedule, CmsSchedule)}
    subtile = {name: one for name, one in goldens.items() if isinstance(one.schedule, PathsSchedule)}
    return ({CMS_TESTS: _cms(cms)} if cms else {}) | ({SUBTILE_TESTS: _subtile(subtile, settings)} if subtile else {})


def _filled(template: str, **values: object) -> str:
    return Template((files(__package__) / f"{template}.tmpl").read_text(encoding="utf-8")).substitute(values)


def _items(lines: Iterable[str]) -> str:
    return indent("\n".join(f"{line}," for line in lines), "    ")


def _plain(goldens: Mapping[str, Golden], settings: Settings) -> str:
    text = _filled("plain", names=_items(f'"{name}"' for name in goldens))
    if not settings.resolve:
        return text
    seconds = settings.time_limit or f'golden["time_limit"] or {DEFAULT_TIME_LIMIT}'
    return text + _filled("resolve", seconds=seconds)


def _cms(schedules: Mapping[str, CmsSchedule]) -> str:
    cases = []
    for name, schedule in schedules.items():
        case = {
            "kernel": {key: value for key, value in schedule.kernel.record().items() if "LdsLayout" not in key},
            "optSchedule": schedule.record()["optSchedule"],
            "mfmaReorder": list(schedule.mfma_reorder),
            "waits": [(sync.dscnt, sync.vlcnt) if isinstance(sync, Wait) else None for sync in schedule.sync_code],
        }
        fields = (f'"{key}":\n{indent(_literal(value), "    ")}' for key, value in case.items())
        cases.append(f'"{name}": {{\n{_items(fields)}\n}}')
    return _filled("tensile_cms", cases=_items(cases))


def _literal(value: object) -> str:
    return pformat(value, width=_WIDTH - 12, compact=True, sort_dicts=False)


def _subtile(goldens: Mapping[str, Golden], settings: Settings) -> str:
    for name, golden in goldens.items():
        if obstacle := why_tensile_cannot_run(golden.schedule.kernel, golden.result.machine):
            raise InputError(f"{name} has no live loop to test, since {obstacle}: leave it out, or use --style plain")
    texts = "\n".join(f'    "{name}": """\\\n{golden.text()}""",' for name, golden in goldens.items())
    text = _filled("tensile_subtile", texts=texts)
    if settings.equal:
        return text + _filled("tensile_equal")
    gaps = {name: _gap_of_today(golden) if settings.gap is None else settings.gap for name, golden in goldens.items()}
    return text + _filled("tensile_gap", gaps=_items(f'"{name}": {gap:g}' for name, gap in gaps.items()))


def _gap_of_today(golden: Golden) -> int:
    return max(0, ceil(100 * ((golden.result.baseline_cycles or 0) / golden.cycles - 1)))
