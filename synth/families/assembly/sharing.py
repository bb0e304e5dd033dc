"""How many waves of a kernel share a SIMD, as far as its file tells."""

from typing import NamedTuple

from synth.families.assembly.flow import Flow, MatrixLoop
from synth.families.assembly.instructions import bytes_per_lane
from synth.families.assembly.resources import Resources
from synth.loop.instruction import Kind, Unit
from synth.loop.machine import Machine
from synth.loop.occupancy import SIMDS, Occupancy, occupancy

_ASSUMED = "assumed, since the file does not tell (--waves)"


class Sharing(NamedTuple):
    occupancy: Occupancy
    # How that is known, in words.
    basis: str

    @property
    def is_assumed(self) -> bool:
        return self.basis == _ASSUMED

    def __str__(self) -> str:
        return f"{self.occupancy}, {self.basis}"


def sharing(flow: Flow, loop: MatrixLoop, machine: Machine, waves: int | None) -> Sharing:
    """`waves` is the user's word on how many there are."""
    resources = flow.function.resources
    group = -(-resources.threads // machine.wave_size) if resources.threads else None
    if waves is not None:
        each = waves if group is None else min(-(-group // SIMDS), waves)
        found, basis = Occupancy(waves // each, each) if waves % each == 0 else Occupancy(waves), "as given"
    elif resources.registers is None or group is None:
        found, basis = Occupancy(1, 1 + _is_staggered(flow, loop)), _ASSUMED
    else:
        lds_bytes = resources.lds_bytes or _filled_bytes(flow, loop, resources)
        found = occupancy(machine, group, resources.registers, lds_bytes)
        basis = f"by its {resources.registers} registers and {lds_bytes:,} bytes of LDS"
        if lds_bytes != (resources.lds_bytes or 0):
            basis += ", which are estimated, since the launch sets them (--waves)"
    return Sharing(found._replace(staggered=found.waves_each > 1 and _is_staggered(flow, loop)), basis)


def _filled_bytes(flow: Flow, loop: MatrixLoop, resources: Resources) -> int:
    """What one iteration writes to LDS, and what is loaded into it before and during the first."""
    written = [index for index in loop.body if flow.statements[index].kind is Kind.LW]
    loaded = [index for index in {*range(loop.body[0]), *loop.body} if "into-lds" in flow.statements[index].traits]
    return sum(bytes_per_lane(flow.statements[index]) for index in (*written, *loaded)) * (resources.threads or 0)


def _is_staggered(flow: Flow, loop: MatrixLoop) -> bool:
    """Whether a branch before the loop lets some waves skip a barrier, and little else."""
    for branch, target in flow.targets.items():
        skipped = [one.unit for one in flow.statements[branch + 1 : target] if one.unit not in (Unit.SCALAR, Unit.WAIT)]
        if target <= loop.body[0] and skipped == [Unit.BARRIER]:
            return True
    return False
