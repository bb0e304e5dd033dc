"""Schedules as one self-contained HTML page."""

from collections.abc import Sequence
from html import escape

from synth.families import Schedule
from synth.loop.machine import Machine
from synth.report.listing import listing


def page(subjects: Sequence[tuple[str, Schedule]], machine: Machine) -> str:
    parts = (f"<h2>{escape(name)}</h2><pre>{escape(listing(each, machine))}</pre>" for name, each in subjects)
    return f'<!doctype html><meta charset="utf-8"><title>Timeline</title>{"".join(parts)}\n'
