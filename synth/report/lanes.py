"""One code path's lanes as HTML. A mark's `--t` and `--d` are cycles, which the style sheet turns into lengths."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, groupby

from synth.checker.clock import Timed
from synth.checker.profile import LANES, STORES, Profile, blamed_unit, is_stalled
from synth.loop.instruction import MATRIX_UNITS, MEMORY_UNITS, Kind, Unit
from synth.report.awaits import Link, Role
from synth.report.markup import Html, joined, tag
from synth.report.subject import Fault, Subject, Track
from synth.report.summary import number

_IN_FLIGHT = {Unit.READ: "Reads in flight", Unit.LOAD: "Loads in flight"}
_LABELS = {"Sync": joined("Sync: waits", tag("small", "", "barriers"))}
_AWAITED = (Role.READ, Role.LOAD)
_MOST_LINES = 5
_MOST_FLAGS = 30
# A mark's last resort for a label.
_SHORT: dict[Kind | Unit, str] = {
    Kind.GR_INC: "inc",
    Kind.SWAP: "swp",
    Kind.PACK: "pk",
    Kind.COUNTER: "cnt",
    Unit.WAIT: "wait",
    Unit.BARRIER: "bar",
    Unit.BRANCH: "br",
    Unit.VECTOR: "v",
    Unit.SCALAR: "s",
}


def tracks_html(subjects: Sequence[Subject]) -> list[Html]:
    """The tracks' accesses in flight share one scale, like their cycles."""
    paths = [track.profile for subject in subjects for track in subject.tracks]
    most = {unit: max(count for path in paths for _, count in path.in_flight(unit)) for unit in MEMORY_UNITS}
    return [_track(track, subject.faults, most) for subject in subjects for track in subject.tracks]


def _track(track: Track, faults: Sequence[Fault], most_in_flight: Mapping[Unit, int]) -> Html:
    path = track.profile
    marks = defaultdict(list, {LANES[Unit.MFMA]: list(_other_mfmas(path))})
    flagged = [(steps, fault) for fault in faults for where, steps in fault.offenders if where is track]
    offenders = {step for steps, _ in flagged for step in steps}
    for index, step in enumerate(path.steps):
        marks[LANES[step.instruction.cost.unit]].append(_instruction(track, index, index in offenders))
    rows = [_row("Violations", *_flags(path, flagged), css="flags")] if flagged else []
    rows += [
        _row(_LABELS.get(lane, lane), *marks[lane], css=lane.lower())
        for lane in dict.fromkeys(LANES.values())
        if marks[lane]
    ]
    rows += [_row("Instruction", css="names"), _row("Stalls", *_stalls(track)), _row("Matrix pipe idle", *_idle(track))]
    rows += [_row("Measured", *_measured(track, track.measured), css="measured")] if track.measured else []
    rows += [_in_flight(path, unit, most) for unit, most in most_in_flight.items()]
    bands = (tag("i", "band", style=_span(loss.start, loss.cycles)) for loss in path.losses)
    heading = tag("h3", "", track.title, tag("small", "", f"{number(path.cycles)} cycles"))
    backdrop = tag("div", "backdrop", *bands, tag("i", "end", style=_span(path.cycles, 0)))
    return tag("section", "track", heading, tag("div", "rows", backdrop, *rows))


def _row(label: str, *marks: Html, css: str = "") -> Html:
    return tag("div", f"row {css}".strip(), tag("span", "label", label), tag("div", "lane", *marks))


def _span(start: Fraction | float, cycles: Fraction | float) -> str:
    return f"--t:{float(start):.10g};--d:{float(cycles):.10g}"


def _mark(
    css: str,
    start: Fraction | float,
    cycles: Fraction | float,
    labels: Sequence[str],
    tip: Sequence[str],
    **more: object,
) -> Html:
    """The script writes the first of the `labels` that fits."""
    texts = {"data_labels": "\n".join(dict.fromkeys(filter(None, labels))), "data_tip": "\n".join(tip)}
    return tag("i", f"mark {css}", style=_span(start, cycles), **texts, **more)


def _instruction(track: Track, index: int, offends: bool) -> Html:
    step = track.profile.steps[index]
    instruction, site = step.instruction, track.site(index)
    unit, issue, service = instruction.cost
    tip = [instruction.text, f"{site}, at cycle {number(step.start)}"]
    if unit in MEMORY_UNITS:
        tip.append(
            f"{'Is done' if instruction.kind in STORES else 'Arrives'} {number(step.done - step.start)} cycles later"
        )
    if is_stalled(step):
        tip.append(f"Stalled for {number(step.stall)} cycles: {step.cause}")
    if track.measured:
        tip.append(_against_the_model(step, track.measured[index]))
    more: dict[str, object] = {"data_key": track.marks([index]), "data_name": _name(track, index)}
    if unit is Unit.WAIT:
        links = track.awaits[index]
        tip += _wait_lines(track, links)
        more |= {
            "data_sources": track.marks([link.step for role in links if role in _AWAITED for link in links[role]]),
            "data_targets": track.marks([link.step for role in links if role not in _AWAITED for link in links[role]]),
            "tabindex": 0,
        }
    css = unit + " offends" * offends + " store" * (instruction.kind in STORES)
    return _mark(css, step.start, service if unit in MATRIX_UNITS else issue, _labels(track, index), tip, **more)


def _name(track: Track, index: int) -> str:
    """Its site, and its opcode where the site does not say what it is."""
    instruction, site = track.profile.steps[index].instruction, track.site(index)
    opcode = instruction.text.partition(" ")[0]
    return site if site != instruction.place or opcode.lower() in site.lower() else f"{site} {opcode}"


def _labels(track: Track, index: int) -> list[str]:
    instruction = track.profile.steps[index].instruction
    text, place, unit = instruction.text.removeprefix("mfma "), instruction.place, instruction.cost.unit
    if unit is Unit.MFMA:
        ordinal = str(track.slots[index])
        return (
            [f"slot {ordinal}: {text}", f"slot {ordinal}", ordinal]
            if track.has_slots
            else [f"{place}: {text}", text, place, "MFMA"]
        )
    by_unit = instruction.kind in (Kind.SYNC, Kind.BRANCH, Kind.OTHER)
    short = _SHORT.get(unit if by_unit else instruction.kind, instruction.kind)
    stream = instruction.stream if unit in MEMORY_UNITS else ""
    names = [track.site(index), place, stream] if track.has_slots else [text, text.partition(" ")[0], place, stream]
    whole = ": ".join(dict.fromkeys((track.site(index), text)))
    return [whole, *([text] if unit is Unit.WAIT else []), *names, short]


def _against_the_model(step: Timed, measured: float) -> str:
    return f"Measured: {measured:,.1f} cycles. In the model: {number(step.stall + step.instruction.cost.issue)}"


def _wait_lines(track: Track, links: Mapping[Role, Sequence[Link]]) -> Iterator[str]:
    if not links:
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


def _flags(path: Profile, flagged: Sequence[tuple[list[int], Fault]]) -> Iterator[Html]:
    """Violations that lie too close together for a flag each share one."""
    flags: dict[Fraction, list[Fault]] = {}
    for steps, fault in sorted(flagged, key=lambda pair: pair[0][0]):
        own = path.steps[steps[0]].start
        near = (start for start in flags if own - start < path.cycles / _MOST_FLAGS)
        flags.setdefault(next(near, own), []).append(fault)
    for start, faults in flags.items():
        tip = ["Violations" if len(faults) > 1 else "Violation", *_first_few([fault.text for fault in faults])]
        yield tag(
            "i",
            "mark flag",
            faults[0].label + "+" * (len(faults) > 1),
            style=_span(start, 0),
            data_tip="\n".join(tip),
            data_sources=" ".join(fault.sources for fault in faults),
            data_targets=" ".join(fault.others for fault in faults),
            data_flags=" ".join(fault.label for fault in faults),
            tabindex=0,
        )


def _stalls(track: Track) -> Iterator[Html]:
    for index, step in enumerate(track.profile.steps):
        if is_stalled(step):
            size = number(step.stall)
            tip = [f"Stall of {size} cycles: {step.cause}", f"Holds up {step.instruction.text}, {track.site(index)}"]
            css, start = f"stall {blamed_unit(step.cause)}", step.start - step.stall
            yield _mark(css, start, step.stall, [f"{size}: {step.cause}", size], tip, data_sources=track.marks([index]))


def _idle(track: Track) -> Iterator[Html]:
    for loss in track.profile.losses:
        size, tip = number(loss.cycles), ["Matrix pipe idle", track.describe(loss)]
        links = {"data_key": track.loss_key(loss), "data_sources": track.marks(loss.steps)}
        yield _mark(loss.unit, loss.start, loss.cycles, [f"{size}: {loss.cause}", size], tip, **links)


def _other_mfmas(path: Profile) -> Iterator[Html]:
    for start, end in path.other_mfmas:
        yield _mark("other", start, end - start, ["other wave"], ["An MFMA of another wave on this SIMD"])


def _measured(track: Track, measured: Sequence[float]) -> Iterator[Html]:
    """The instructions end to end, each as long as it took on the GPU."""
    for index, (step, cycles, end) in enumerate(zip(track.profile.steps, measured, accumulate(measured), strict=True)):
        tip = [step.instruction.text, track.site(index), _against_the_model(step, cycles)]
        labels = [f"{cycles:.0f}: {step.instruction.place}", f"{cycles:.0f}"]
        links = {"data_key": track.measured_key(index), "data_sources": track.marks([index])}
        yield _mark(step.instruction.cost.unit, end - cycles, cycles, labels, tip, **links)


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
