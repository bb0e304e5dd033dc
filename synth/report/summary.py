"""Results and verdicts in a few lines for a person."""

from collections.abc import Mapping
from fractions import Fraction

from synth.checker.verdict import Verdict
from synth.families import Kernel, Schedule, exporter_of, family_of
from synth.families.answer import Answer
from synth.loop.machine import Machine

_PROOFS = {"arithmetic": "by plain arithmetic", "solver": "by CP-SAT; `synth verify` confirms it with Z3"}


def number(cycles: Fraction | int) -> str:
    return f"{float(cycles):,.2f}".rstrip("0").rstrip(".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def figures(result: Answer) -> str:
    if result.cycles is None:
        return result.status
    text = f"{number(result.cycles)} cycles per iteration, {float(result.mfma_cycles / result.cycles):.1%} in MFMAs"
    if result.lower_bound is None:
        return text
    if result.status == "optimal":
        return f"optimal, {text} (the lower bound is {number(result.lower_bound)})"
    gap = float(result.cycles / result.lower_bound - 1)
    return f"{result.status}, {text} (the lower bound is {number(result.lower_bound)}, a gap of {gap:.1%})"


def corner_range(cycles: Fraction, corners: Mapping[str, Fraction]) -> str:
    worst, everything = max(corners, key=corners.__getitem__), [cycles, *corners.values()]
    if min(everything) == max(everything):
        return f"the same at all {len(corners)} corners of the machine's uncertain figures"
    most = f" (the most with {worst})" if corners[worst] > cycles else ""
    return (
        f"{number(min(everything))} to {number(max(everything))} cycles over the machine's {len(corners)} corners{most}"
    )


def corner_lines(result: Answer) -> list[str]:
    if not (result.cycles and result.corners):
        return []
    lines = [corner_range(result.cycles, result.corners)]
    if ratios := {
        name: own / result.rival_corners[name] for name, own in result.corners.items() if name in result.rival_corners
    }:
        worst, rival = (
            max(ratios, key=ratios.__getitem__),
            "the given schedule" if result.given_cycles else family_of(result.kernel).baseline_name,
        )
        change = f"{abs(float(1 - ratios[worst])):.1%} {'more' if ratios[worst] > 1 else 'fewer'}"
        lines.append(
            f"the worst corner against {rival} is {worst}: {number(result.corners[worst])} cycles against "
            f"{number(result.rival_corners[worst])}, {change}"
        )
    return lines


def summary(result: Answer) -> str:
    lines = [f"{result.kernel.name}: {figures(result)}"]
    if result.status == "infeasible" and result.certificate:
        lines[0] += "".join(f" if {convention}" for convention in result.certificate["conventions"])
        lines[0] += f", proved {_PROOFS[result.certificate['kind']]}"
    if result.cycles and result.baseline_cycles:
        saved = result.baseline_cycles - result.cycles
        change = f"{number(abs(saved))} ({abs(float(saved / result.baseline_cycles)):.1%})"
        outcome = (
            f"this saves {change}" if saved >= 0 else f"this takes {change} more, to be safe and within the limits"
        )
        baseline = family_of(result.kernel).baseline_name
        lines.append(f"  {baseline} takes {number(result.baseline_cycles)} cycles: {outcome}")
    if result.cycles and result.given_cycles:
        lines.append(f"  the given schedule takes {number(result.given_cycles)} cycles")
    lines += [f"  {line}" for line in corner_lines(result)]
    lines += [f"  {'bound: ' if result.schedule else ''}{reason}" for reason in result.reasons]
    for heading, items in (("these cannot all hold", result.conflict.values()), ("what would work", result.remedies)):
        lines += [f"  {heading}:", *(f"    - {item}" for item in items)] if items else []
    lines += [f"  assumed: {assumption}" for assumption in result.assumptions]
    lines += [f"  warning: {warning}" for warning in result.warnings]
    if result.schedule:
        lines += [f"  {note}" for note in exporter_of(result.kernel).notes(result.schedule, result.machine)]
    if not result.reproducible:
        lines.append("  warning: the search was cut short, so another run may answer differently")
    return "\n".join([*lines, f"  {model_note(result.machine, result.kernel)}"])


def body_title(schedule: Schedule, index: int) -> str:
    name = family_of(schedule.kernel).body_name(schedule, index)
    return name[0].upper() + name[1:]


def model_note(machine: Machine, *kernels: Kernel) -> str:
    quality = "" if machine.calibrated else "uncalibrated "
    note = f"Cycles are those of the {quality}timing model of {machine.name}, not measurements."
    if any(family_of(kernel).assumes_conflict_free_lds(kernel) for kernel in kernels):
        note += " LDS reads with no stated layout are taken as conflict-free."
    return note


def verdict_word(verdict: Verdict) -> str:
    word = "invalid" if verdict.violations else "valid" if verdict.valid else "undecided"
    return f"{word} (not run: {'; '.join(verdict.skipped)})" if verdict.skipped and not verdict.violations else word


def verdict_text(verdict: Verdict) -> str:
    head = f"{verdict.name}: {verdict_word(verdict)}"
    if verdict.cycles is not None and verdict.efficiency is not None:
        head += (
            f", {number(verdict.cycles)} cycles per iteration in the model, {verdict.efficiency:.1%} of them in MFMAs"
        )
    if verdict.cycles is not None and verdict.corners:
        head += f"\n  {corner_range(verdict.cycles, verdict.corners)}"
    violations = [f"  {violation.kind}: {violation.message}" for violation in verdict.violations]
    remarks = [*(f"warning: {warning}" for warning in verdict.warnings), *verdict.notes]
    return "\n".join([head, *violations, *(f"  {remark}" for remark in remarks)])
