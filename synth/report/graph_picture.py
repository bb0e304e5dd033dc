"""A kernel's dependency graph as a picture, with a node for each stream."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from math import cos, sin, tau
from typing import TYPE_CHECKING, NamedTuple

from synth.loop.graph import Guard, Rule
from synth.loop.instruction import Kind

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

_Point = tuple[float, float]


class _Style(NamedTuple):
    colour: str
    width: float
    meaning: str


class _Arrow(NamedTuple):
    source: str
    target: str
    guard: Guard
    is_scc: bool


# Data flows from left to right. The kinds are listed so that a stream of loads and m0 writes counts as loads.
_COLUMNS = {
    Kind.GR: (2.0, "#fbe0bd"),
    Kind.GR_INC: (0.0, "#e4e7ec"),
    Kind.M0: (1.0, "#e4e7ec"),
    Kind.SWAP: (3.2, "#e4e7ec"),
    Kind.LR: (5.6, "#c4ebe5"),
    Kind.PACK: (7.7, "#f3d5ea"),
    Kind.MFMA: (9.6, "#cddcfa"),
    Kind.LW: (3.8, "#c4ebe5"),
    Kind.GW: (11.0, "#fbe0bd"),
    Kind.SYNC: (3.8, "#e4e7ec"),
    Kind.NOP: (7.7, "#e4e7ec"),
    Kind.OTHER: (0.0, "#e4e7ec"),
    Kind.COUNTER: (0.9, "#e4e7ec"),
    Kind.BRANCH: (11.0, "#e4e7ec"),
}
_STYLES = {
    Guard.WAIT_BARRIER: _Style("#c2410c", 1.8, "a wait, then a barrier"),
    Guard.WAIT: _Style("#0f766e", 1.8, "a wait"),
    Guard.ORDER: _Style("#7b8698", 1.0, "order alone"),
}
_SCC = _Style("#ccd2db", 0.8, "order, to keep SCC")
_BEND = 0.13
# The places along an arrow that its label may take, the best first.
_ALONG = (0.5, 0.4, 0.6, 0.3, 0.7)


def draw_graph(graph: "nx.MultiDiGraph[str]") -> "Figure":
    """Draws what `synth.graph` returns. Side A lies above side B, and "+2" marks a distance of two iterations."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    kinds: dict[str, Counter[Kind]] = defaultdict(Counter)
    for _, node in graph.nodes(data=True):
        kinds[node["stream"]][node["kind"]] += 1
    main_kinds = {stream: next(kind for kind in _COLUMNS if kind in counts) for stream, counts in kinds.items()}
    points = _positions(main_kinds)
    reach = max(abs(y) for _, y in points.values()) + 0.5
    figure = Figure(figsize=(12, 1.1 + 2 * reach), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.7, 11.6), ylim=(-reach, reach), aspect="equal", title=graph.name)
    axes.set_axis_off()
    boxes = {
        stream: _box(axes, points[stream], f"{stream}\n{kinds[stream][kind]} {kind}", _COLUMNS[kind][1])
        for stream, kind in main_kinds.items()
    }
    arrows = _arrows(graph)
    taken = list(points.values())
    for arrow, distances in arrows.items():
        _draw_arrow(axes, arrow, sorted(distances), boxes, taken)
    styles = [*_STYLES.values(), *([_SCC] if any(arrow.is_scc for arrow in arrows) else [])]
    keys = [Line2D([], [], color=style.colour, lw=style.width, label=style.meaning) for style in styles]
    title = "What lies between the ends (+N: the target is N iterations later)"
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False, title=title)
    return figure


def _positions(kinds: Mapping[str, Kind]) -> dict[str, _Point]:
    stacks: dict[tuple[Kind, int], list[str]] = defaultdict(list)
    for stream, kind in kinds.items():
        side = None if kind is Kind.MFMA else re.search(r"([AB])[^AB]*$", stream)
        stacks[kind, {"A": 1, "B": -1}[side[1]] if side else 0].append(stream)
    if not any(sign for _, sign in stacks):
        return _in_a_ring(kinds)
    rows = max(len(streams) for (kind, _), streams in stacks.items() if kind is not Kind.SWAP)
    points = {}
    for (kind, sign), streams in stacks.items():
        x = _COLUMNS[kind][0]
        for index, stream in enumerate(streams):
            # Swaps lie along the rim, clear of the arrows between loads and reads.
            on_rim = x + 1.2 * index, sign * (1.3 * rows + 0.6)
            # Packs lie a row further out, clear of the arrows from reads to MFMAs.
            stacked = x, sign * (0.7 + 1.3 * (index + (kind is Kind.PACK) + (rows - len(streams)) / 2))
            points[stream] = on_rim if kind is Kind.SWAP else stacked
    return points


def _in_a_ring(kinds: Mapping[str, Kind]) -> dict[str, _Point]:
    """For streams that are of no side, as in assembly, and any two of which may depend on each other."""
    order = sorted(kinds, key=lambda stream: _COLUMNS[kinds[stream]][0])
    angles = {stream: tau * index / len(order) for index, stream in enumerate(order)}
    return {stream: (5.5 - 5 * cos(angle), 3 * sin(angle)) for stream, angle in angles.items()}


def _arrows(graph: "nx.MultiDiGraph[str]") -> dict[_Arrow, set[int]]:
    """The distances between streams. Left out: order within a stream, and order that only narrows the search."""
    arrows = defaultdict(set)
    for source, target, edge in graph.edges(data=True):
        ends = graph.nodes[source]["stream"], graph.nodes[target]["stream"]
        is_choice = not edge["required"] and edge["rule"] in (Rule.STREAM_ORDER, Rule.SCC)
        if ends[0] != ends[1] and not is_choice:
            arrows[_Arrow(*ends, edge["guard"], edge["rule"] is Rule.SCC)].add(edge["distance"])
    return arrows


def _box(axes: "Axes", point: _Point, label: str, colour: str) -> "Text":
    frame = {"boxstyle": "round,pad=0.4", "facecolor": colour, "edgecolor": "#5d6879"}
    return axes.text(*point, label, ha="center", va="center", fontsize=9, color="black", bbox=frame, zorder=1)


def _draw_arrow(
    axes: "Axes", arrow: _Arrow, distances: list[int], boxes: Mapping[str, "Text"], taken: list[_Point]
) -> None:
    """Its label goes as near its middle as the texts at `taken` allow, and is added to them."""
    style = _SCC if arrow.is_scc else _STYLES[arrow.guard]
    source, target = boxes[arrow.source], boxes[arrow.target]
    (x0, y0), (x1, y1) = source.get_position(), target.get_position()
    # Opposite arrows bend apart, and side B mirrors side A.
    bend = _BEND if y0 + y1 < 0 else -_BEND
    line = {"arrowstyle": "-|>", "color": style.colour, "lw": style.width, "connectionstyle": f"arc3,rad={bend}"}
    ends = {"patchA": source.get_bbox_patch(), "patchB": target.get_bbox_patch()}
    axes.annotate("", (x1, y1), (x0, y0), arrowprops=line | ends, zorder=2)
    words = [] if arrow.guard is Guard.ORDER else [str(arrow.guard)]
    words += ["/".join(f"+{distance}" for distance in distances)] if any(distances) else []
    if not words:
        return
    spots = [
        (x0 + t * (x1 - x0) + bulge * (y1 - y0), y0 + t * (y1 - y0) - bulge * (x1 - x0))
        for t in _ALONG
        for bulge in [2 * t * (1 - t) * bend]
    ]
    middle = max(spots, key=lambda spot: min(1, *(_clearance(spot, other) for other in taken)))
    taken.append(middle)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.text(
        *middle, " ".join(words), ha="center", va="center", fontsize=8, color=style.colour, bbox=backing, zorder=3
    )


def _clearance(first: _Point, second: _Point) -> float:
    """At 1 or more, texts at these points do not touch."""
    return max(abs(first[0] - second[0]) / 0.7, abs(first[1] - second[1]) / 0.3)
