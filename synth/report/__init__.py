"""Schedules and results, shown to people."""

from synth.report.graph_picture import draw_graph

__all__ = ["draw_graph"]
