"""One code path's lanes as HTML. A mark's `--t` and `--d` are cycles, which the style sheet turns into lengths."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

from synth.checker.clock import Timed
from synth.checker.profile import LANES, Profile, blamed_unit, is_stalled
from synth.checker.verdict import Violation
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, Unit
from synth.report.awaits import Link, Role
from synth.report.markup import Html, joined, tag
from synth.report.summary import number

_IN_FLIGHT = {Unit.READ: "Reads in flight", Unit.LOAD: "Loads in flight"}
_LABELS = {"Sync": joined("Sync: waits", tag("small", "", "barriers"))}
_AWAITED = (Role.READ, Role.LOAD)
_MOST_LINES = 5
_MOST_FLAGS = 30


@dataclass(frozen=True)
class Track:
    title: str
    profile: Profile
    awaits: Mapping[int, Mapping[Role, Sequence[Link]]] | None
    # Those to mark here, by their number in the page's list.
    violations: Mapping[str, Violation]

    def steps_at(self, places: Sequence[str]) -> list[int]:
        return [index for index, step in enumerate(self.profile.steps) if step.instruction.place in places]


def tracks_html(tracks: Sequence[Track]) -> list[Html]:
    """The tracks' accesses in flight share one scale, like their cycles."""
    most = {unit: max(count for each in tracks for _, count in each.profile.in_flight(unit)) for unit in MEMORY_UNITS}
    return [_track(track, most) for track in tracks]


def _track(track: Track, most_in_flight: Mapping[Unit, int]) -> Html:
    path = track.profile
    marks = defaultdict(list)
    offenders = {step for violation in track.violations.values() for step in track.steps_at(violation.places[:1])}
    for index, step in enumerate(path.steps):
        marks[LANES[step.instruction.cost.unit]].append(_instruction(track, index, index in offenders))
    rows = [_row("Violations", *flags, css="flags")] if (flags := list(_flags(track))) else []
    rows += [
        _row(_LABELS.get(lane, lane), *marks[lane], css=lane.lower())
        for lane in dict.fromkeys(LANES.values())
        if marks[lane]
    ]
    rows += [_row("Stalls", *_stalls(path)), _row("Matrix pipe idle", *_idle(path))]
    rows += [_in_flight(path, unit, most) for unit, most in most_in_flight.items()]
    bands = (tag("i", "band", style=_span(idle.start, idle.cycles)) for idle in path.idle)
    heading = tag("h3", "", track.title, tag("small", "", f"{number(path.cycles)} cycles"))
    backdrop = tag("div", "backdrop", *bands, tag("i", "end", style=_span(path.cycles, 0)))
    return tag("section", "track", heading, tag("div", "rows", backdrop, *rows))


def _row(label: str, *marks: Html, css: str = "") -> Html:
    return tag("div", f"row {css}".strip(), tag("span", "label", label), tag("div", "lane", *marks))


def _span(start: Fraction, cycles: Fraction | int) -> str:
    return f"--t:{float(start):.10g};--d:{float(cycles):.10g}"


def _mark(css: str, start: Fraction, cycles: Fraction | int, label: str, tip: Sequence[str], **more: object) -> Html:
    return tag("i", f"mark {css}", tag("span", "", label), style=_span(start, cycles), data_tip="\n".join(tip), **more)


def _instruction(track: Track, index: int, offends: bool) -> Html:
    step = track.profile.steps[index]
    (unit, issue, service), text = step.instruction.cost, step.instruction.text
    tip = [text, f"{step.instruction.place}, at cycle {number(step.start)}"]
    if unit in MEMORY_UNITS:
        tip.append(f"Arrives {number(step.done - step.start)} cycles later")
    if is_stalled(step):
        tip.append(f"Stalled for {number(step.stall)} cycles: {step.cause}")
    more: dict[str, object] = {}
    if unit is Unit.WAIT:
        links = track.awaits[index] if track.awaits else {}
        tip += _wait_lines(track, links)
        more = {
            "data_sources": _indices([link.step for role in links if role in _AWAITED for link in links[role]]),
            "data_targets": _indices([link.step for role in links if role not in _AWAITED for link in links[role]]),
            "tabindex": 0,
        }
    css, cycles = unit + " offends" * offends, service if unit in MATRIX_UNITS else issue
    return _mark(css, step.start, cycles, text.removeprefix("mfma "), tip, data_step=index, **more)


def _indices(steps: Sequence[int]) -> str:
    return " ".join(map(str, steps))


def _wait_lines(track: Track, links: Mapping[Role, Sequence[Link]]) -> Iterator[str]:
    if track.awaits is None:
        yield "What it awaits is unknown while the schedule's streams are incomplete"
    elif not links:
        yield "Awaits nothing: its count allows all that earlier waits left in flight"
    for role, linked in links.items():
        yield f"{role} ({len(linked)}):"
        yield from (f"  {run}" for run in _first_few(list(_runs(track.profile.steps, linked))))


def _first_few(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _MOST_LINES else [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES} more"]


def _runs(steps: Sequence[Timed], links: Sequence[Link]) -> Iterator[str]:
    """The links of each iteration, and in it of each stream or node, as one line."""

    def run_of(link: Link) -> tuple[int, str]:
        return link.laps, steps[link.step].instruction.place.partition("[")[0]

    order = list(dict.fromkeys(map(run_of, links)))
    for (laps, _), run in groupby(sorted(links, key=lambda link: order.index(run_of(link))), run_of):
        members = [steps[link.step].instruction for link in run]
        places = " … ".join(dict.fromkeys((members[0].place, members[-1].place)))
        texts = " … ".join(dict.fromkeys((members[0].text, members[-1].text)))
        yield f"{places}{_when(laps)}: {texts}"


def _when(laps: int) -> str:
    near = {-1: ", previous iteration", 0: "", 1: ", next iteration"}
    return near.get(laps, f", {abs(laps)} iterations {'later' if laps > 0 else 'earlier'}")


def _flags(track: Track) -> Iterator[Html]:
    """Violations that lie too close together for a flag each share one."""
    path = track.profile
    starts = {
        label: path.steps[steps[0]].start
        for label, violation in track.violations.items()
        if (steps := track.steps_at(violation.places[:1]))
    }
    flags: dict[Fraction, list[str]] = {}
    for label in sorted(starts, key=starts.__getitem__):
        near = (start for start in flags if starts[label] - start < path.cycles / _MOST_FLAGS)
        flags.setdefault(next(near, starts[label]), []).append(label)
    for start, labels in flags.items():
        found = [track.violations[label] for label in labels]
        lines = [f"{label}. {each.kind}: {each.message}" for label, each in zip(labels, found, strict=True)]
        tip = ["Violations" if len(lines) > 1 else "Violation", *_first_few(lines)]
        involved = _indices(track.steps_at([place for each in found for place in each.places]))
        text = labels[0] + "+" * (len(labels) > 1)
        yield _mark("flag", start, 0, text, tip, data_sources=involved, data_flags=" ".join(labels), tabindex=0)


def _stalls(path: Profile) -> Iterator[Html]:
    for index, step in enumerate(path.steps):
        if is_stalled(step):
            held = f"Holds up {step.instruction.text} at {step.instruction.place}"
            tip = [f"Stall of {number(step.stall)} cycles: {step.cause}", held]
            css = f"stall {blamed_unit(step.cause)}"
            yield _mark(css, step.start - step.stall, step.stall, step.cause, tip, data_sources=index)


def _idle(path: Profile) -> Iterator[Html]:
    for idle in path.idle:
        instruction = path.steps[idle.step].instruction
        tip = [f"Idle for {number(idle.cycles)} cycles: {idle.cause}", f"At {instruction.text}, {instruction.place}"]
        yield _mark(idle.unit, idle.start, idle.cycles, idle.cause, tip, data_sources=idle.step)


def _in_flight(path: Profile, unit: Unit, full_height: int) -> Html:
    levels = path.in_flight(unit)
    peak = max(count for _, count in levels)
    ends = [*(time for time, _ in levels[1:]), path.cycles]
    bars = (
        tag(
            "i",
            f"mark level {unit}",
            style=f"{_span(start, end - start)};--h:{count / (full_height or 1):.3f}",
            data_tip=f"{_IN_FLIGHT[unit]}: {count}\nFrom cycle {number(start)} to {number(end)}",
        )
        for (start, count), end in zip(levels, ends, strict=True)
    )
    return _row(joined(_IN_FLIGHT[unit], tag("small", "", f"peak {peak}")), *bars, css="flight")
