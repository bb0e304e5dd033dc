"""A schedule as plain text: each instruction with its cycle, and what keeps the matrix pipe idle."""

from collections import defaultdict
from collections.abc import Iterator

from synth.checker.profile import Profile, is_stalled
from synth.families import Schedule, profiles
from synth.loop.machine import Machine
from synth.report.summary import body_title, model_note, number


def listing(schedule: Schedule, machine: Machine) -> str:
    """The main loop in the steady state, on every code path."""
    paths = profiles(schedule, machine)
    lines = [f"# {schedule.kernel.name}", f"# {model_note(machine, schedule.kernel)}"]
    for index, path in enumerate(paths):
        title = body_title(schedule, index) if len(paths) > 1 else "Main loop"
        lines += ["", *_totals(title, path), "", *_table(path)]
    return "\n".join(lines) + "\n"


def _totals(title: str, path: Profile) -> Iterator[str]:
    yield (
        f"# {title}: {number(path.cycles)} cycles per iteration. The matrix pipe is busy for {path.mfma_cycles:,} "
        f"({float(path.mfma_cycles / path.cycles):.1%}) and idle for {number(path.cycles - path.mfma_cycles)}:"
    )
    for cause, cycles in path.idle_by_cause.items():
        yield f"# {number(cycles):>8}  {cause}"


def _table(path: Profile) -> Iterator[str]:
    idle = defaultdict(list)
    for stretch in path.idle:
        idle[stretch.step].append(f"{number(stretch.cycles)}: {stretch.cause}")
    rows = [("cycle", "place", "instruction", "stall", "matrix pipe idle")]
    for index, step in enumerate(path.steps):
        stall = f"{number(step.stall)}: {step.cause}" if is_stalled(step) else ""
        rows.append((number(step.start), step.instruction.place, step.instruction.text, stall, "; ".join(idle[index])))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cycle, *rest in rows:
        yield "  ".join([cycle.rjust(widths[0]), *map(str.ljust, rest, widths[1:])]).rstrip()
