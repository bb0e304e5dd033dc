"""How much of a kernel's loop a schedule saves."""

from enum import StrEnum

from synth.families import bodies, family_of
from synth.loop.instruction import MATRIX_UNITS
from synth.result import Result


class Basis(StrEnum):
    """What a gain is measured against."""

    BASELINE = "baseline"
    # The same instructions with none hidden behind an MFMA, for a default loop that is not modelled.
    ESTIMATE = "estimate"
    # Tensile built the kernel with a hand-written schedule, which only `check` can time.
    HAND_WRITTEN = "hand-written"


def gain_of(result: Result) -> tuple[float | None, Basis | None]:
    if not (result.schedule and result.cycles):
        return None, None
    if result.baseline_cycles:
        return round(float(1 - result.cycles / result.baseline_cycles), 4), Basis.BASELINE
    if family_of(result.kernel).has_custom_schedule(result.kernel):
        return None, Basis.HAND_WRITTEN
    costs = (instruction.cost for instruction in bodies(result.schedule, result.machine)[0])
    in_turn = sum(max(cost.issue, cost.service) if cost.unit in MATRIX_UNITS else cost.issue for cost in costs)
    return round(max(0.0, float(1 - result.cycles / in_turn)), 4), Basis.ESTIMATE
