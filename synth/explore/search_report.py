"""A search's candidates as text for a person."""

from collections.abc import Sequence

from synth.explore.candidates import Candidate, Outcome, SearchResult
from synth.families.choices import Configuration
from synth.report.summary import counted, number

_HEADINGS = ("family", "DepthU", "waves", "PGR", "partition", "buffers")
_FIGURES = ("cycles/K", "bound/K", "VGPRs", "LDS KiB")
_SHARED_FIGURES = ("groups", "shared/K")
_SHARED = (
    "ranked by shared/K: the cycles per K of each tile when all the workgroups that fit share a compute unit (groups).",
    "That is simulated. The solver only approximates it, since it schedules a lone workgroup (cycles/K, bound/K).",
    "For a problem with too few tiles to fill the GPU so, add --waves 1.",
)
_MAX_LISTED = 4


def search_report(found: SearchResult) -> str:
    """The solved candidates, the trade-off, and the others gathered by their reason."""
    solved = [one for one in found.candidates if one.cycles]
    others: dict[object, list[Candidate]] = {}
    for one in found.candidates:
        if not one.cycles:
            others.setdefault((one.outcome, _cause(one)), []).append(one)
    lines: list[str] = []
    is_shared = any(one.workgroups > 1 for one in (*solved, *found.trade_off))
    if solved:
        lines += _SHARED * is_shared
        lines += [
            f"solved, {len(solved)} of {counted(len(found.candidates), 'candidate')}:",
            *_table(solved, is_shared, reasons=True),
        ]
        lines += [
            "trade-off (nothing faster needs as few VGPRs and as little LDS):",
            *_table(found.trade_off, is_shared),
        ]
    for group in others.values():
        first = group[0]
        example = f"for one ({describe(first.configuration)}): " * any(one.reason != first.reason for one in group)
        lines.append(f"{first.outcome}, {len(group)}: {_common([one.configuration for one in group])}")
        lines.append(f"  {example}{first.reason}")
    if solved:
        lines.append(f"to give the winner more time: {solved[0].configuration.command}")
    return "\n".join(lines)


def _cause(one: Candidate) -> object:
    """What the candidates that share a line have in common. JSON has each one's own reason."""
    if one.outcome is Outcome.PRUNED:
        return None
    return (one.exceeds, one.configuration.family) if one.exceeds or one.outcome is Outcome.REFUSED else one.reason


def describe(configuration: Configuration) -> str:
    return _common([configuration])


def _dimensions(one: Configuration) -> tuple[object, ...]:
    return one.family, one.depth_u, one.wave_group, one.pgr, one.partition, one.lds_buffers


def _common(group: Sequence[Configuration]) -> str:
    """The values that each dimension takes within the group."""
    columns = zip(*map(_dimensions, group), strict=True)
    values = (dict.fromkeys(str(value) for value in column if value is not None) for column in columns)
    return ", ".join(
        f"{name} {'/'.join(taken)}" if len(taken) <= _MAX_LISTED else f"{len(taken)} {name}s"
        for name, taken in zip(_HEADINGS, values, strict=True)
        if taken
    )


def _table(candidates: Sequence[Candidate], is_shared: bool, reasons: bool = False) -> list[str]:
    rows = [[*_HEADINGS, *_FIGURES, *_SHARED_FIGURES * is_shared]]
    for one in candidates:
        figures = [one.cycles_per_k, one.bound_per_k, one.vgprs, -(-(one.lds_bytes or 0) // 1024)]
        figures += [one.workgroups, one.shared_per_k] * is_shared
        cells = (*_dimensions(one.configuration), *(figure and number(figure) for figure in figures))
        rows.append(["-" if cell is None else str(cell) for cell in cells])
    notes = ["", *(f"{one.outcome}: {one.reason}" if reasons else one.outcome for one in candidates)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(["", *map(str.rjust, row, widths), note]).rstrip() for row, note in zip(rows, notes, strict=True)]
