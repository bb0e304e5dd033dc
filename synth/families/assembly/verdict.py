"""The check of a kernel: its rules, its cycles, and where they go."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from synth.checker.comparison import Stretch, partings, stretches
from synth.checker.profile import Profile
from synth.checker.verdict import Verdict, json_cycles
from synth.errors import InputError
from synth.families.assembly.equivalence import added_faults, differences
from synth.families.assembly.flow import MatrixLoop
from synth.families.assembly.kernel import AssemblyKernel
from synth.families.assembly.rules import Rules
from synth.loop.machine import Machine

_MOST_CAUSES = 6
_NEAR = 0.05
_NOT_COMPARED = "not compared, since that needs both sources: data, its addresses, the arguments and the float modes"


def check_assembly(kernel: AssemblyKernel, machine: Machine, *, timed: bool = True) -> Verdict:
    """The rules hold for the whole kernel. The cycles are those of the slowest main loop."""
    rules = Rules(kernel)
    found = kernel.name, rules.violations(), tuple(rules.warnings())
    if not timed:
        return Verdict(*found, notes=tuple(rules.limits()))
    profiles = {loop: kernel.profile(loop, machine) for loop in kernel.loops}
    slowest = max(profiles.values(), key=lambda each: each.cycles)
    occupancy, _ = sharing = kernel.sharing(machine)
    notes = [line for loop, each in profiles.items() for line in _loop_lines(kernel, loop, each, each is slowest)]
    notes.append(str(sharing) + ": each makes an iteration in these cycles" * (occupancy.waves > 1))
    details: dict[str, Any] = {"waves": occupancy.waves, "workgroups": occupancy.workgroups}
    if slowest.measured:
        details["measured_cycles"] = round(slowest.measured.cycles, 1)
    details["loops"] = [_loop_record(kernel, loop, each) for loop, each in profiles.items()]
    return Verdict(*found, slowest.cycles, slowest.mfma_cycles, notes=(*notes, *rules.limits()), details=details)


def check_against(kernel: AssemblyKernel, original: AssemblyKernel, machine: Machine) -> Verdict:
    """It is equivalent if nothing differs, and it breaks no rule more often than the original does."""
    kernel, original = _beside(kernel, original, machine), _beside(original, kernel, machine)
    verdict, found = check_assembly(kernel, machine), differences(kernel, original)
    is_equivalent = not found and not added_faults(kernel, original)
    cycles = max(original.profile(loop, machine).cycles for loop in original.loops)
    word = "equivalent" if is_equivalent else "not equivalent"
    note = f"{word} to {original.listing.name}, which takes {float(cycles):,.0f} cycles"
    is_printed = kernel.listing.is_printed or original.listing.is_printed
    return replace(
        verdict,
        violations=(*found, *verdict.violations),
        notes=(note, *[_NOT_COMPARED] * is_printed, *verdict.notes),
        details={"equivalent": is_equivalent, "original_cycles": json_cycles(cycles), **verdict.details},
    )


def _beside(kernel: AssemblyKernel, other: AssemblyKernel, machine: Machine) -> AssemblyKernel:
    """What one file leaves open must not make it differ from the other."""
    if kernel.arch != other.arch and kernel.assumptions:
        raise InputError(f"{kernel.listing.name} names no architecture: give --arch {other.arch}")
    own, known = kernel.sharing(machine), other.sharing(machine)
    if own.is_assumed and not known.is_assumed:
        return replace(kernel, waves=known.occupancy)
    return kernel


def check_rewritten(kernel: AssemblyKernel, original: AssemblyKernel, machine: Machine, *, timed: bool) -> Verdict:
    """For what `solve` made. It answers for the loops alone, so the original's faults outside them are warnings."""
    verdict = check_assembly(kernel, machine, timed=timed)
    found = () if kernel is original else (*differences(kernel, original), *added_faults(kernel, original))
    inherited = [each for each in verdict.violations if each.body is None and each not in found]
    return replace(
        verdict,
        violations=tuple(dict.fromkeys(each for each in (*found, *verdict.violations) if each not in inherited)),
        warnings=(*verdict.warnings, *(f"as in the original, outside the loop: {each.message}" for each in inherited)),
    )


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
    if timed.measured:
        error = float(timed.cycles) / timed.measured.cycles - 1
        side = "high" if error > 0 else "low"
        yield f"measured: {timed.measured.cycles:,.0f} cycles, and the model is {abs(error):.1%} {side}" + (
            ": `synth calibrate` fits a machine to it" * (abs(error) > _NEAR)
        )
        yield from (f"  {stretch}" for stretch in partings(timed)[: _MOST_CAUSES * in_full])


def _loop_record(kernel: AssemblyKernel, loop: MatrixLoop, timed: Profile) -> dict[str, Any]:
    record = {
        "label": loop.label,
        "line": kernel.statements[loop.body[0]].place.outer_line,
        "instructions": len(loop.body),
        "cycles": json_cycles(timed.cycles),
        "mfma_cycles": timed.mfma_cycles,
        "idle": {cause: json_cycles(cycles) for cause, cycles in timed.idle_by_cause.items()},
    }
    if timed.measured:
        record["measured_cycles"] = round(timed.measured.cycles, 1)
        record["between_mfmas"] = [_stretch_record(stretch) for stretch in stretches(timed)]
    return record


def _stretch_record(stretch: Stretch) -> dict[str, Any]:
    lost = {"lost": round(stretch.lost, 1), "measured_lost": round(stretch.measured_lost, 1)}
    return {"place": stretch.instruction.place, **lost}
