"""How many waves share a SIMD."""

from typing import NamedTuple

from synth.loop.machine import Machine

SIMDS = 4
MOST_WAVES = 8


class Occupancy(NamedTuple):
    # The workgroups that have a wave on the SIMD, and how many each has there.
    workgroups: int = 1
    waves_each: int = 1
    # Half of a workgroup's waves run one barrier behind the others, so that the halves take turns at the MFMAs.
    staggered: bool = False

    @property
    def waves(self) -> int:
        return self.workgroups * self.waves_each

    def __str__(self) -> str:
        if self.waves == 1:
            return "one wave a SIMD"
        groups = "one workgroup" if self.workgroups == 1 else f"{self.workgroups} workgroups"
        return f"{self.waves} waves a SIMD, of {groups}" + ", one barrier apart" * self.staggered


ALONE = Occupancy()


def occupancy(machine: Machine, waves: int, registers: int, lds_bytes: int) -> Occupancy:
    """As many workgroups of `waves` waves as a compute unit has room for, and at least one."""
    file, each = machine.registers, -(-waves // SIMDS)
    allocated = max(-(-registers // file.granule), 1) * file.granule
    resident = min((file.vgprs + file.agprs) // allocated, file.most_waves)
    by_lds = machine.lds.bytes // max(lds_bytes, 1)
    # A workgroup of fewer waves than there are SIMDs shares the compute unit's LDS with those on the other SIMDs.
    return Occupancy(max(min(resident // each, by_lds * min(waves, SIMDS) // SIMDS), 1), each)
