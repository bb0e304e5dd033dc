"""Schedules as one self-contained HTML page: their figures, their timelines on one scale, and their violations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from importlib.resources import files

from synth.checker.profile import Profile
from synth.checker.verdict import Verdict, Violation
from synth.families import Schedule, judge, profiles
from synth.families.answer import Answer
from synth.loop.instruction import Unit
from synth.loop.machine import Machine
from synth.report.awaits import awaits
from synth.report.lanes import Track, tracks_html
from synth.report.markup import Html, joined, tag
from synth.report.summary import counted, figures, model_note, number, summary

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_HINT = "Hover over a wait to see what it awaits, and for whom. Drag across the lanes to zoom in."
_CODE_PATH = re.compile(r"Code path (\d+)")
# The drain loops of the paths form number their nodes afresh.
_IN_DRAIN_LOOP = ("In the NGLL", "In the NLL")


@dataclass(frozen=True)
class _Subject:
    name: str
    schedule: Schedule
    verdict: Verdict
    violations: dict[str, Violation]
    # Empty if there is no loop to time.
    paths: list[Profile]

    @property
    def slowest(self) -> Profile:
        return max(self.paths, key=lambda path: path.cycles)


def page(subjects: Sequence[tuple[str, Schedule]], machine: Machine) -> str:
    """Each schedule under its name. Later ones are compared with the first."""
    title = " and ".join(name for name, _ in subjects)
    note = model_note(machine, *(schedule.kernel for _, schedule in subjects))
    header = tag("header", "", tag("h1", "", "Main-loop timeline"), tag("p", "note", note))
    return _document(title, header, *_sections(subjects, machine))


def embedded(result: Answer) -> str:
    """A result for a notebook, in a frame that keeps its style and script apart from the notebook's."""
    if result.schedule is None:
        lists = {
            "Why": result.reasons,
            "These cannot all hold": tuple(result.conflict.values()),
            "What would work": result.remedies,
            "Assumed": result.assumptions,
            "Warnings": result.warnings,
        }
        parts = [tag("h1", "", f"{result.kernel.name}: {figures(result)}")]
        parts += [_listed(heading, items) for heading, items in lists.items() if items]
        parts.append(tag("p", "note", model_note(result.machine)))
        height = 110 + sum(50 + 32 * len(items) for items in lists.values() if items)
    else:
        parts = [tag("pre", "", summary(result)), *_sections([(result.kernel.name, result.schedule)], result.machine)]
        height = 800
    style = f"width:100%;height:{height}px;border:0;resize:vertical"
    document = _document(result.kernel.name, *parts)
    return str(tag("iframe", srcdoc=document, sandbox="allow-scripts", title=result.kernel.name, style=style))


def _document(title: str, *parts: Html) -> str:
    style, script = (Html((files(__package__) / f"page.{kind}").read_text(encoding="utf-8")) for kind in ("css", "js"))
    metas = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    )
    head = tag("head", "", metas, tag("title", "", title), tag("style", "", style))
    return f"<!doctype html>\n{tag('html', '', head, tag('body', '', *parts, tag('script', '', script)), lang='en')}\n"


def _sections(named: Sequence[tuple[str, Schedule]], machine: Machine) -> Iterator[Html]:
    subjects: list[_Subject] = []
    for name, schedule in named:
        verdict = judge(schedule, machine)
        first = 1 + sum(len(earlier.violations) for earlier in subjects)
        numbered = {str(label): violation for label, violation in enumerate(verdict.violations, first)}
        subjects.append(
            _Subject(name, schedule, verdict, numbered, profiles(schedule, machine) if verdict.cycles else [])
        )
    yield tag("div", "cards", *(_card(subject, subjects) for subject in subjects))
    if tracks := [track for subject in subjects for track in _tracks(subject, machine)]:
        yield _chart(tracks)
    for subject in subjects:
        if subject.violations:
            items = (
                tag("li", "", tag("button", "", label, data_flag=label), tag("b", "", each.kind), " ", each.message)
                for label, each in subject.violations.items()
            )
            yield joined(tag("h2", "", f"Violations of {subject.name}"), tag("ul", "violations", *items))
        if subject.verdict.warnings:
            yield _listed(f"Warnings for {subject.name}", subject.verdict.warnings)


def _listed(heading: str, items: Iterable[str]) -> Html:
    return joined(tag("h2", "", heading), tag("ul", "", *(tag("li", "", item) for item in items)))


def _card(subject: _Subject, subjects: Sequence[_Subject]) -> Html:
    count = len(subject.violations)
    badge = tag("span", "badge bad", counted(count, "violation")) if count else tag("span", "badge", "valid")
    facts = [] if subject.name == subject.schedule.kernel.name else [subject.schedule.kernel.name]
    if subject.paths:
        units = [step.instruction.cost.unit for step in subject.slowest.steps]
        facts.append(f"instructions {len(units)}, waits {units.count(Unit.WAIT)}, barriers {units.count(Unit.BARRIER)}")
        longest = max(max(each.slowest.idle_by_cause.values(), default=0) for each in subjects if each.paths)
        details = [_headline(subject, subjects[0]), _idle_table(subject.slowest, longest)]
    else:
        details = [tag("p", "", "It cannot be timed until its violations are mended.")]
    heading = joined(tag("h2", "", subject.name, badge), tag("p", "note", " · ".join(facts)))
    return tag("section", "card", heading, tag("div", "figures", *details))


def _headline(subject: _Subject, first: _Subject) -> Html:
    path = subject.slowest
    lines = [f"{float(path.mfma_cycles / path.cycles):.1%} of them in MFMAs"]
    if len(subject.paths) > 1:
        lines.append(f"on the slowest of {len(subject.paths)} code paths")
    if subject is not first and first.paths:
        change = path.cycles - first.slowest.cycles
        size = f"{number(abs(change))} ({float(abs(change) / first.slowest.cycles):.1%})"
        lines.append(f"{size} {'more' if change > 0 else 'fewer'} than the first" if change else "as many as the first")
    cycles = tag("p", "", tag("strong", "", number(path.cycles)), " cycles")
    return tag("div", "", cycles, *(tag("p", "", line) for line in lines))


def _idle_table(path: Profile, longest: Fraction | int) -> Html:
    units = {idle.cause: idle.unit for idle in path.idle}
    rows = [tag("tr", "", tag("th", "", "Matrix pipe idle"), tag("th", "", number(path.cycles - path.mfma_cycles)))]
    for cause, cycles in path.idle_by_cause.items():
        bar = tag("i", f"bar {units[cause]}", style=f"width:{float(cycles / longest):.1%}")
        rows.append(tag("tr", "", tag("td", "", cause), tag("td", "", number(cycles)), tag("td", "", bar)))
    return tag("table", "", *rows)


def _tracks(subject: _Subject, machine: Machine) -> Iterator[Track]:
    for index, path in enumerate(subject.paths):
        title = f"{subject.name}, code path {index}" if len(subject.paths) > 1 else subject.name
        links = awaits(subject.schedule, index, [step.instruction for step in path.steps], machine)
        here = {label: each for label, each in subject.violations.items() if _occurs_on(each, index)}
        yield Track(title, path, links, here)


def _occurs_on(violation: Violation, code_path: int) -> bool:
    named = _CODE_PATH.match(violation.message)
    return int(named[1]) == code_path if named else not violation.message.startswith(_IN_DRAIN_LOOP)


def _chart(tracks: Sequence[Track]) -> Html:
    buttons = (
        tag("button", "", text, data_zoom=factor)
        for text, factor in (("Zoom in", 2), ("Zoom out", 0.5), ("Whole loop", 0))
    )
    ruler = tag("div", "row", tag("span", "label", "Cycle"), tag("div", "lane", id="ruler"))
    span = f"--span:{float(max(track.profile.cycles for track in tracks)):.10g}"
    canvas = tag("div", "", ruler, *tracks_html(tracks), tag("div", id="selection"), id="canvas", style=span)
    return joined(
        tag("div", "toolbar", *buttons, tag("span", "note", _HINT)),
        tag("div", "", canvas, id="chart"),
        tag("div", id="tip", role="tooltip"),
    )
