"""A schedule as a trace in Chrome's JSON format, which Perfetto opens."""

import json
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from synth.checker.profile import LANES, Profile, is_stalled
from synth.families import Schedule, profiles
from synth.loop.instruction import MATRIX_UNITS, Unit
from synth.loop.machine import Machine
from synth.report.summary import body_title, model_note

FORMAT_VERSION = 1

_STALLS, _IDLE = "Stalls", "Matrix pipe idle"
_TRACKS = {name: number for number, name in enumerate(dict.fromkeys([*LANES.values(), _STALLS, _IDLE]), 1)}
_COUNTERS = {Unit.READ: "LDS reads in flight", Unit.LOAD: "Loads in flight"}

_Event = dict[str, Any]


def trace(schedule: Schedule, machine: Machine) -> str:
    """One iteration, with a process for each code path. The format counts microseconds: each stands for one cycle."""
    events = []
    for index, path in enumerate(profiles(schedule, machine)):
        names = _names(f"{body_title(schedule, index)} (1 µs = 1 model cycle)")
        events += [{"pid": index + 1} | event for event in (*names, *_slices(path), *_counters(path))]
    kernel = schedule.kernel
    about = {"format_version": FORMAT_VERSION, "kernel": kernel.name, "note": model_note(machine, kernel)}
    return json.dumps({"traceEvents": events, "otherData": about}) + "\n"


def _names(process: str) -> Iterator[_Event]:
    yield {"ph": "M", "name": "process_name", "args": {"name": process}}
    for name, track in _TRACKS.items():
        yield {"ph": "M", "tid": track, "name": "thread_name", "args": {"name": name}}
        yield {"ph": "M", "tid": track, "name": "thread_sort_index", "args": {"sort_index": track}}


def _slices(path: Profile) -> Iterator[_Event]:
    for step in path.steps:
        (unit, issue, service), place = step.instruction.cost, step.instruction.place
        if is_stalled(step):
            yield _slice(_STALLS, step.cause, step.start - step.stall, step.stall, place)
        # Slices of one track may not overlap, so a memory access shows its issue alone.
        yield _slice(LANES[unit], step.instruction.text, step.start, service if unit in MATRIX_UNITS else issue, place)
    for idle in path.idle:
        yield _slice(_IDLE, idle.cause, idle.start, idle.cycles, path.steps[idle.step].instruction.place)


def _slice(track: str, name: str, start: Fraction, cycles: Fraction | int, place: str) -> _Event:
    times = {"ts": float(start), "dur": float(cycles)}
    return {"ph": "X", "tid": _TRACKS[track], "name": name, **times, "args": {"place": place}}


def _counters(path: Profile) -> Iterator[_Event]:
    for unit, name in _COUNTERS.items():
        for time, count in path.in_flight(unit):
            yield {"ph": "C", "name": name, "ts": float(time), "args": {"count": count}}
