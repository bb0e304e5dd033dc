"""A schedule as plain text: each instruction with its cycle, and what keeps the matrix pipe idle."""

from collections import defaultdict
from collections.abc import Iterator

from synth.families import Schedule
from synth.loop.machine import Machine
from synth.report.profile import Profile, figure, is_stalled, model_note, profiles


def listing(schedule: Schedule, machine: Machine) -> str:
    """The main loop in the steady state, on every code path."""
    paths = profiles(schedule, machine)
    lines = [f"# {schedule.kernel.name}", f"# {model_note(machine)}"]
    for number, path in enumerate(paths):
        title = f"Code path {number}" if len(paths) > 1 else "Main loop"
        lines += ["", *_totals(title, path), "", *_table(path)]
    return "\n".join(lines) + "\n"


def _totals(title: str, path: Profile) -> Iterator[str]:
    yield (
        f"# {title}: {figure(path.cycles)} cycles per iteration. The matrix pipe is busy for {path.mfma_cycles:,} "
        f"({float(path.mfma_cycles / path.cycles):.1%}) and idle for {figure(path.cycles - path.mfma_cycles)}:"
    )
    for cause, cycles in path.idle_by_cause.items():
        yield f"# {figure(cycles):>8}  {cause}"


def _table(path: Profile) -> Iterator[str]:
    idle = defaultdict(list)
    for stretch in path.idle:
        idle[stretch.step].append(f"{figure(stretch.cycles)}: {stretch.cause}")
    rows = [("cycle", "place", "instruction", "stall", "matrix pipe idle")]
    for index, step in enumerate(path.steps):
        stall = f"{figure(step.stall)}: {step.cause}" if is_stalled(step) else ""
        rows.append((figure(step.start), step.instruction.place, step.instruction.text, stall, "; ".join(idle[index])))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cycle, *rest in rows:
        yield "  ".join([cycle.rjust(widths[0]), *map(str.ljust, rest, widths[1:])]).rstrip()
