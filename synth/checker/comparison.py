"""The model's times against a trace's, from each MFMA to the next."""

from itertools import pairwise
from typing import NamedTuple

from synth.checker.profile import Profile
from synth.loop.instruction import Instruction, Unit

# Half an issue slot. Less is the noise of a mean over waves.
_LEAST_DIFFERENCE = 2


class Stretch(NamedTuple):
    """From one MFMA's issue to the next's. What it takes beyond the first one's own cycles is lost."""

    # Where model and measurement differ most within it, as a number in the body.
    step: int
    instruction: Instruction
    mfma_cycles: int
    lost: float
    measured_lost: float

    def __str__(self) -> str:
        where = f"{self.instruction.place} ({self.instruction.text.split()[0]})"
        measured, modelled = self.mfma_cycles + self.measured_lost, self.mfma_cycles + self.lost
        return f"{where}: {measured:,.0f} cycles between two MFMAs, and {modelled:,.0f} in the model"


def stretches(profile: Profile) -> list[Stretch]:
    """There are none without a measurement."""
    steps = profile.steps
    mfmas = [index for index, step in enumerate(steps) if step.instruction.cost.unit is Unit.MFMA]
    if not profile.measured or not mfmas:
        return []
    modelled, measured = [float(step.stall + step.instruction.cost.issue) for step in steps], profile.measured.steps
    found = []
    for opener, closer in pairwise([*mfmas, mfmas[0] + len(steps)]):
        inside = [index % len(steps) for index in range(opener + 1, closer + 1)]
        ours, theirs = (sum(times[index] for index in inside) for times in (modelled, measured))
        sign, own = 1 if theirs >= ours else -1, steps[opener].instruction.cost.service
        worst = max(inside, key=lambda index: sign * (measured[index] - modelled[index]))
        found.append(Stretch(worst, steps[worst].instruction, own, ours - own, theirs - own))
    return found


def partings(profile: Profile) -> list[Stretch]:
    """The stretches in which the two differ, the most first."""
    differing = (each for each in stretches(profile) if abs(each.lost - each.measured_lost) >= _LEAST_DIFFERENCE)
    return sorted(differing, key=lambda each: -abs(each.lost - each.measured_lost))


def share_located(profile: Profile) -> float:
    """Of the cycles that were measured as lost, those that the model loses between the same two MFMAs."""
    found = stretches(profile)
    located = sum(max(min(each.lost, each.measured_lost), 0) for each in found)
    return located / max(sum(each.measured_lost for each in found), located, 1)
