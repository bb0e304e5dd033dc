"""The check of a kernel: its rules, its cycles, and where they go."""

from collections.abc import Iterator
from typing import Any

from synth.checker.profile import Profile, profile
from synth.checker.verdict import Verdict, json_cycles
from synth.families.assembly.flow import MatrixLoop
from synth.families.assembly.kernel import AssemblyKernel
from synth.families.assembly.rules import Rules
from synth.loop.machine import Machine

_MOST_CAUSES = 6


def check_assembly(kernel: AssemblyKernel, machine: Machine, *, timed: bool = True) -> Verdict:
    """The rules hold for the whole kernel. The cycles are those of the slowest main loop."""
    rules = Rules(kernel)
    found = kernel.name, rules.violations(), tuple(rules.warnings())
    if not timed:
        return Verdict(*found, notes=tuple(rules.limits()))
    profiles = {loop: profile(kernel.body(loop, machine), machine) for loop in kernel.loops}
    slowest = max(profiles.values(), key=lambda each: each.cycles)
    notes = [line for loop, each in profiles.items() for line in _loop_lines(kernel, loop, each, each is slowest)]
    details = {"loops": [_loop_record(kernel, loop, each) for loop, each in profiles.items()]}
    return Verdict(*found, slowest.cycles, slowest.mfma_cycles, notes=(*notes, *rules.limits()), details=details)


def _loop_lines(kernel: AssemblyKernel, loop: MatrixLoop, timed: Profile, in_full: bool) -> Iterator[str]:
    place = kernel.statements[loop.body[0]].place
    yield (
        f"loop {loop.label} at line {place.outer_line}: {len(loop.body):,} instructions, "
        f"{float(timed.cycles):,.0f} cycles, {timed.mfma_cycles:,} of them in MFMAs"
    )
    if len(loop.members) > len(loop.body):
        yield "  it branches within itself, and is timed on its longest way"
    for cause, cycles in list(timed.idle_by_cause.items())[: _MOST_CAUSES * in_full]:
        worst = max((idle for idle in timed.idle if idle.cause == cause), key=lambda idle: idle.cycles)
        yield f"  {float(cycles):7,.0f}  {cause}, most at {timed.steps[worst.step].instruction.place}"


def _loop_record(kernel: AssemblyKernel, loop: MatrixLoop, timed: Profile) -> dict[str, Any]:
    return {
        "label": loop.label,
        "line": kernel.statements[loop.body[0]].place.outer_line,
        "instructions": len(loop.body),
        "cycles": json_cycles(timed.cycles),
        "mfma_cycles": timed.mfma_cycles,
        "idle": {cause: json_cycles(cycles) for cause, cycles in timed.idle_by_cause.items()},
    }
