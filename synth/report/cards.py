"""A schedule's figures, each of which leads to its place in the lanes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from synth.checker.comparison import partings
from synth.checker.profile import Loss
from synth.loop.instruction import MEMORY_UNITS, Unit
from synth.report.markup import Html, joined, tag
from synth.report.subject import Subject, Track
from synth.report.summary import counted, number, verdict_word

# Of one cause's losses, as many as Next steps through.
_MOST_STOPS = 20
_MOST_PARTINGS = 3


def card(subject: Subject, subjects: Sequence[Subject]) -> Html:
    count = len(subject.faults)
    word = counted(count, "violation") if count else verdict_word(subject.verdict)
    badge = tag("span", "badge" if subject.verdict.valid else "badge bad", word)
    facts = [] if subject.name == subject.schedule.kernel.name else [subject.schedule.kernel.name]
    if subject.tracks:
        track = subject.slowest
        units = [step.instruction.cost.unit for step in track.profile.steps]
        facts.append(f"instructions {len(units)}, waits {units.count(Unit.WAIT)}, barriers {units.count(Unit.BARRIER)}")
        longest = max(max(each.slowest.profile.idle_by_cause.values(), default=0) for each in subjects if each.tracks)
        details = [tag("div", "figures", _headline(subject, subjects[0]), _idle_table(track, longest))]
        details += [_largest_loss(track, loss) for loss in track.profile.losses[:1]]
        details += _partings(track)
    else:
        details = [tag("p", "", "It cannot be timed until its violations are mended.")]
    return tag("section", "card", tag("h2", "", subject.name, badge), tag("p", "note", " · ".join(facts)), *details)


def _headline(subject: Subject, first: Subject) -> Html:
    cycles = tag("p", "", tag("strong", "", number(subject.cycles)), " cycles")
    return tag("div", "", cycles, tag("ul", "", *(tag("li", "", line) for line in _remarks(subject, first))))


def _remarks(subject: Subject, first: Subject) -> Iterator[str]:
    path = subject.slowest.profile
    yield f"{subject.verdict.efficiency or 0:.1%} of them in MFMAs"
    if len(subject.tracks) > 1:
        yield f"on the slowest of {len(subject.tracks)} below"
    if path.waves > 1:
        yield f"for {path.waves} waves on a SIMD, of which one is drawn"
    if path.measured:
        yield f"{path.measured.cycles:,.0f} were measured"
    if subject is first or not first.tracks:
        return
    if _work(subject) != _work(first):
        yield "Another kernel than the first: compare the shares in MFMAs, not the cycles"
    elif change := subject.cycles - first.cycles:
        size = f"{number(abs(change))} ({float(abs(change) / first.cycles):.1%})"
        yield f"{size} {'more' if change > 0 else 'fewer'} than the first"
    else:
        yield "as many as the first"


def _work(subject: Subject) -> tuple[object, ...]:
    """What no schedule of a kernel changes. A name is not enough, since compilers give many kernels the same."""
    path = subject.slowest.profile
    body = (step.instruction for step in path.steps)
    opcodes = Counter(each.text.partition(" ")[0] for each in body if each.cost.unit in (Unit.MFMA, *MEMORY_UNITS))
    return subject.schedule.kernel.name, path.mfma_cycles, opcodes


def _idle_table(track: Track, longest: Fraction | int) -> Html:
    path = track.profile
    rows = [tag("tr", "", tag("th", "", "Matrix pipe idle"), tag("th", "", number(path.cycles - path.mfma_cycles)))]
    for cause, cycles in path.idle_by_cause.items():
        losses = [loss for loss in path.losses if loss.cause == cause]
        whole = f"{cause}: {number(cycles)} cycles in {counted(len(losses), 'place')}"
        stops = (
            _stop(track, loss, f"{whole}\nNumber {rank} by size: {track.describe(loss)}")
            for rank, loss in enumerate(losses[:_MOST_STOPS], 1)
        )
        bar = tag("i", f"bar {losses[0].unit}", style=f"width:{float(cycles / longest):.1%}")
        cells = tag("button", "link", cause, *stops), number(cycles), bar
        rows.append(tag("tr", "", *(tag("td", "", cell) for cell in cells)))
    return tag("table", "", *rows)


def _largest_loss(track: Track, loss: Loss) -> Html:
    text = track.describe(loss)
    button = tag("button", "link", text, _stop(track, loss, f"Largest single loss\n{text}"))
    return tag("p", "loss", joined("Largest single loss: ", button))


def _partings(track: Track) -> Iterator[Html]:
    """The last link leads to those that are not listed, unless there is only one."""
    found = partings(track.profile)[:_MOST_STOPS]
    keys = (f"{track.marks([each.step])} {track.measured_key(each.step)}" for each in found)
    stops = [tag("data", data_tip=f"Measured\n{each}", data_sources=key) for each, key in zip(found, keys, strict=True)]
    listed = _MOST_PARTINGS if len(found) > _MOST_PARTINGS + 1 else len(found)
    links = [tag("button", "link", str(each), stop) for each, stop in zip(found[:listed], stops, strict=False)]
    if rest := stops[listed:]:
        links.append(tag("button", "link", f"{len(rest)} more places", *rest))
    if links:
        yield tag("p", "loss", "Where the measurement parts from the model:")
        yield tag("ul", "partings", *(tag("li", "", link) for link in links))


def _stop(track: Track, loss: Loss, text: str) -> Html:
    """One of the places that its button leads to."""
    return tag("data", data_tip=text, data_sources=f"{track.marks(loss.steps)} {track.loss_key(loss)}")
