"""Which kernels of a sweep can gain most, and why the others were refused."""

from collections import Counter
from collections.abc import Iterator, Sequence

from synth.explore.gain import Basis
from synth.explore.table import FAILED, REFUSED, Row, kernels_in
from synth.report.summary import counted

_LISTED = 10
_WIDEST = 80
_OTHER_CAUSE = "other"


def ranked(rows: Sequence[Row]) -> list[Row]:
    """The rows that can gain, by the time that they would save, and those without a time by cycles or share."""
    gaining = (row for row in rows if row.gain and row.gain > 0)
    return sorted(
        gaining, key=lambda row: (-(row.microseconds or 0) * (row.gain or 0), -row.cycles_won, -(row.gain or 0))
    )


def sweep_report(rows: Sequence[Row]) -> Iterator[str]:
    total = sum(row.microseconds or 0 for row in rows)
    yield from _gain_lines(ranked(rows)[:_LISTED], total)
    yield from _untimed_lines(rows, total)
    if level := kernels_in(row for row in rows if row.gain is not None and row.gain <= 0):
        yield f"no gain found: {counted(level, 'kernel')}"
    if tuned := kernels_in(row for row in rows if row.gain_basis is Basis.HAND_WRITTEN):
        yield f"not ranked: {tuned:,} with a hand-written schedule already, which `synth check CustomSchedule.py` times"
    yield from _refusal_lines(rows, total)
    yield from [f"{FAILED}: {_named_note(row)}" for row in rows if row.status == FAILED][:_LISTED]


def tally(rows: Sequence[Row], reused: int) -> str:
    """Every count is of kernels as the input lists them, whether or not they share a row."""
    statuses = Counter(row.status for row in rows for _ in range(row.kernels))
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    earlier = f" ({reused:,} from earlier runs)" if reused else ""
    shared = (
        f"; those with one loop share a row, so the table has {len(rows):,}" if statuses.total() > len(rows) else ""
    )
    return f"{counted(statuses.total(), 'kernel')}{earlier}: {counts}{shared}"


def _gain_lines(rows: Sequence[Row], total: float) -> Iterator[str]:
    if rows:
        yield "can gain most" + (", weighted by time, as if each kernel were all main loop:" if total else ":")
    width = min(max((len(row.name) for row in rows), default=0), _WIDEST)
    for row in rows:
        about = "about " * (row.gain_basis is Basis.ESTIMATE)
        line = f"  {row.name:{width}}  {about}{row.gain:.1%} of its loop"
        if row.cycles_won:
            line += f": {row.cycles_won:,.0f} of {row.baseline_cycles:,.0f} cycles"
        if total and row.microseconds and row.gain:
            saved = row.gain * row.microseconds
            line += f": {saved:,.1f} of {row.microseconds:,.1f} us, {saved / total:.1%} of all GEMM time"
        yield line + f" ({row.place})" * bool(row.place)
    if any(row.gain_basis is Basis.ESTIMATE for row in rows):
        yield '  "about": TensileLite\'s default loop is not modelled, so these are against no overlap with the MFMAs'


def _untimed_lines(rows: Sequence[Row], total: float) -> Iterator[str]:
    untimed = [row for row in rows if row.microseconds is None]
    if total and untimed:
        yield f"no time was found for {counted(kernels_in(untimed), 'kernel')}, so the weights are of the others alone"
    elif not total and sum(bool(row.place and row.is_mapped) for row in untimed) > 1:
        yield "no times were found, so the ranking is unweighted: give a table with a column such as TotalDurationNs"


def _refusal_lines(rows: Sequence[Row], total: float) -> Iterator[str]:
    """Each cause with one of its messages, which names the next step."""
    refused = [row for row in rows if row.status == REFUSED]
    if refused:
        yield "refused, by cause:"
    for cause, count in Counter(row.cause for row in refused for _ in range(row.kernels)).most_common():
        group = [row for row in refused if row.cause == cause]
        share = f", {sum(row.microseconds or 0 for row in group) / total:.1%} of all GEMM time" if total else ""
        yield f"  {cause or _OTHER_CAUSE}: {counted(count, 'kernel')}{share}"
        group.sort(key=lambda row: -(row.microseconds or 0))
        yield from (f"    {_named_note(row)}" for row in group[: 1 if cause else _LISTED])


def _named_note(row: Row) -> str:
    return row.note if row.note.startswith(row.name) else f"{row.name}: {row.note}"
