"""A result as a patch, and the description that goes with it."""

import re
from collections.abc import Iterator, Sequence

from synth.errors import InputError
from synth.families import Schedule, corner_cycles, family_of, judge
from synth.families.answer import Answer
from synth.inputs.schedules import read_schedule
from synth.loop.machine import Machine
from synth.patches.checkout import WRITTEN_FOR
from synth.patches.patch import Patch
from synth.report.summary import model_note, number

_NOT_COMPARED = "No schedule of today could be read for this kernel, so none is compared. There may be none."


def description(result: Answer, patch: Patch, before: Schedule | None = None) -> str:
    """Markdown. `before` is the schedule that the patch changes, if the caller knows it."""
    assert result.schedule
    machine, family = result.machine, family_of(result.kernel)
    if not patch.diff():
        return f"{result.kernel.name}: the patch is empty, since {patch.named} needs no change"
    present = _present(patch)
    # A mended schedule may go into files that hold another.
    replaced = present if before and present != before else None
    rivals = {
        "Before": before or present,
        "In the files today": replaced,
        "TensileLite's heuristic": family.baseline(result.kernel),
    }
    schedules = {"This patch": result.schedule} | {name: rival for name, rival in rivals.items() if rival}
    verdict = judge(result.schedule, machine, timed=False)
    sections = {
        "Warnings": list(dict.fromkeys([*_warnings(result, present), *result.warnings, *verdict.warnings])),
        "Checked": ["`synth check` finds no broken rule in the loop, its prologue or its drain loops.", *patch.checked],
        "Not checked": [
            "No real Tensile has built this, and no GPU has run it: validate and time it (`--format tensile-yaml`).",
            *patch.unchecked,
            *([_NOT_COMPARED] if patch.present and not present else []),
        ],
        "Assumed": result.assumptions,
    }
    parts = [
        f"# {'Mend' if before else 'Schedule'} the main loop of {result.kernel.name}",
        _bullets(patch.changes),
        "## Cycles",
        "\n".join(_table(schedules, machine)),
        " ".join([*_standing(result), model_note(machine, result.kernel)]),
        *(f"## {heading}\n\n{_bullets(items)}" for heading, items in sections.items() if items),
        f"{WRITTEN_FOR} Apply it with `git apply` in {patch.root}.",
    ]
    return "\n\n".join(filter(None, parts))


def _present(patch: Patch) -> Schedule | None:
    """None if the files give the kernel no schedule today, or none that can be read without running them."""
    try:
        return read_schedule(*patch.present).schedule if patch.present else None
    except InputError:
        return None


def _table(schedules: dict[str, Schedule], machine: Machine) -> Iterator[str]:
    yield "| Schedule | Cycles per iteration | Over the corners | `synth check` |\n|---|---|---|---|"
    for name, schedule in schedules.items():
        verdict = judge(schedule, machine)
        spread = [verdict.cycles, *corner_cycles(schedule, machine).values()] if verdict.cycles else []
        cells = (
            number(verdict.cycles) if verdict.cycles else "unknown",
            f"{number(min(spread))} to {number(max(spread))}" if spread[1:] else "unknown",
            "valid" if verdict.valid else f"invalid ({verdict.violations[0].kind})",
        )
        yield f"| {' | '.join([name, *cells])} |"


def _standing(result: Answer) -> Iterator[str]:
    if result.lower_bound is not None:
        optimal = ", so this one is optimal" if result.status == "optimal" else ""
        yield f"No schedule takes fewer than {number(result.lower_bound)} cycles{optimal}."
    if result.machine.ranges:
        yield "A corner is the machine with one uncertain figure at one end of its range."


def _warnings(result: Answer, present: Schedule | None) -> Iterator[str]:
    verdict = judge(present, result.machine) if present else None
    if verdict and verdict.valid and verdict.cycles and result.cycles and verdict.cycles < result.cycles:
        yield "This is slower than the valid schedule that it replaces. Give that file to `solve --start-from` as well."
    if not result.reproducible:
        yield "The search was cut short, so another run may answer differently."


def _bullets(items: Sequence[str]) -> str:
    """Each as a sentence. A name that opens one keeps its case."""
    sentences = (re.sub(r"^[a-z]+ ", lambda word: word[0].capitalize(), item).removesuffix(".") for item in items)
    return "\n".join(f"- {sentence}." for sentence in sentences)
