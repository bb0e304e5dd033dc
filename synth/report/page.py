"""Schedules as one self-contained HTML page: their figures, their timelines on one scale, and their violations."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from synth.families import Schedule
from synth.families.answer import Answer
from synth.loop.machine import Machine
from synth.report.cards import card
from synth.report.lanes import tracks_html
from synth.report.markup import Html, joined, tag
from synth.report.subject import Fault, Subject, subjects_of
from synth.report.summary import figures, model_note, summary

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_HINT = (
    "Drag across the lanes to zoom. Pan with the slider, the arrow keys or Shift and the wheel. "
    "Click a mark to pin it; Escape lets go."
)
_LEGEND = {
    "source": "awaited, or to blame",
    "target": "needs it, or races with it",
    "offends": "breaks a rule",
    "band": "matrix pipe idle",
}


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
    subjects = subjects_of(named, machine)
    yield tag("div", "cards", *(card(subject, subjects) for subject in subjects))
    if any(subject.tracks for subject in subjects):
        yield _chart(subjects)
    for subject in subjects:
        if subject.faults:
            items = map(_violation, subject.faults)
            yield joined(tag("h2", "", f"Violations of {subject.name}"), tag("ul", "violations", *items))
        if subject.verdict.warnings:
            yield _listed(f"Warnings for {subject.name}", subject.verdict.warnings)


def _listed(heading: str, items: Iterable[str]) -> Html:
    return joined(tag("h2", "", heading), tag("ul", "", *(tag("li", "", item) for item in items)))


def _violation(fault: Fault) -> Html:
    if fault.offenders:
        stop = tag("data", data_tip=f"Violation\n{fault.text}", data_sources=fault.sources, data_targets=fault.others)
        button = tag("button", "", fault.label, stop, data_flag=fault.label, title="Show it in the lanes")
    else:
        button = tag("button", "", fault.label, disabled=True, title="It has no place in the lanes")
    return tag("li", "", button, tag("b", "", fault.violation.kind), " ", fault.violation.message)


def _chart(subjects: Sequence[Subject]) -> Html:
    buttons = (
        tag("button", "", text, data_zoom=factor)
        for text, factor in (("Zoom in", 2), ("Zoom out", 0.5), ("Whole loop", 0))
    )
    slider = Html('<label class="note">Pan <input id="pan" type="range" min="0" max="1" step="any"></label>')
    legend = (tag("span", "note", tag("i", f"swatch {css}-swatch"), text) for css, text in _LEGEND.items())
    ruler = tag("div", "row wide", tag("span", "label", "Cycle"), tag("div", "lane", id="ruler"))
    head = tag(
        "div", "", tag("div", "toolbar", *buttons, slider, *legend), tag("div", "", ruler, id="scale"), id="head"
    )
    canvas = tag("div", "wide", *tracks_html(subjects), tag("div", id="selection"), id="canvas")
    tracks = [track for subject in subjects for track in subject.tracks]
    span = max(max(float(track.profile.cycles), sum(track.measured)) for track in tracks)
    controls = tag("button", "", "Close", title="Escape"), tag("button", "", "Next", id="next")
    return joined(
        tag("p", "note hint", _HINT),
        tag("div", "", head, tag("div", "", canvas, id="chart"), id="timeline", style=f"--span:{span:.10g}"),
        tag("div", id="tip", role="tooltip"),
        tag("aside", "", *controls, tag("p", role="status"), id="pinned", hidden=True),
    )
