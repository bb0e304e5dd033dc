"""Schedules and results, shown to people."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.report.graph_picture import draw_graph

__all__ = ["draw_graph"]


def __getattr__(name: str) -> Any:
    if name != "draw_graph":
        raise AttributeError(f"module 'synth.report' has no attribute {name!r}")
    from synth.report.graph_picture import draw_graph

    return draw_graph
