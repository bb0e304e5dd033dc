"""A picture of efficiency by tile."""

import io
from collections.abc import Sequence
from math import nan

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from synth.explore.table import Row

Cells = dict[tuple[int, int], float | None]

_COLOURS = colormaps["viridis"].with_extremes(bad="white")
_PANELS_ACROSS = 3
# An axis with more sizes than this has no room for a figure in each cell, nor for every label.
_MAX_LABELLED = 24


def best_by_tile(rows: Sequence[Row]) -> dict[str, Cells]:
    """For each data type and architecture, each tile's best efficiency in percent; None where none has a schedule."""
    panels: dict[str, Cells] = {}
    for row in rows:
        if row.is_mapped and (shape := row.configuration):
            cells = panels.setdefault(f"{shape.dtype} on {shape.arch}", {})
            tile = shape.macro_tile_0, shape.macro_tile_1
            cells[tile] = max(cells.get(tile) or 0, 100 * (row.efficiency or 0)) or None
    return panels


def heat_map(rows: Sequence[Row]) -> bytes:
    """A PNG with a panel for each data type and architecture."""
    panels = best_by_tile(rows)
    values = [value for cells in panels.values() for value in cells.values() if value]
    lowest = min([90, *values]) // 10 * 10
    longest = max((len({tile[axis] for tile in cells}) for cells in panels.values() for axis in (0, 1)), default=1)
    inches = max(4.5, 1.5 + 0.4 * min(longest, _MAX_LABELLED))
    across, down = min(max(len(panels), 1), _PANELS_ACROSS), max(1, -(-len(panels) // _PANELS_ACROSS))
    figure = Figure(figsize=(inches * across + 1.2, inches * down + 0.4), layout="constrained")
    for index, (title, cells) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(down, across, index, title=title, xlabel="MacroTile1", ylabel="MacroTile0")
        _draw(axes, cells, lowest)
    if panels:
        scale = ScalarMappable(Normalize(lowest, 100), _COLOURS)
        figure.colorbar(scale, ax=figure.axes, label="% of cycles in MFMAs", aspect=30)
    figure.suptitle("Best main-loop efficiency by tile, in the model\n(\N{MULTIPLICATION SIGN}: no schedule)")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()


def _draw(axes: Axes, cells: Cells, lowest: float) -> None:
    along_m, along_n = (sorted({tile[axis] for tile in cells}) for axis in (0, 1))
    grid = [[cells.get((m, n)) or nan for n in along_n] for m in along_m]
    axes.imshow(grid, cmap=_COLOURS, vmin=lowest, vmax=100, origin="lower", aspect="auto", interpolation="nearest")
    for axis, sizes in ((axes.yaxis, along_m), (axes.xaxis, along_n)):
        stride = -(-len(sizes) // _MAX_LABELLED)
        axis.set_ticks(range(0, len(sizes), stride), [str(size) for size in sizes[::stride]], fontsize=8)
    if max(len(along_m), len(along_n)) <= _MAX_LABELLED:
        for (m, n), value in cells.items():
            text = f"{value:.0f}" if value else "\N{MULTIPLICATION SIGN}"
            colour = "white" if value and value < (lowest + 100) / 2 else "black"
            axes.text(along_n.index(n), along_m.index(m), text, color=colour, ha="center", va="center", fontsize=8)
