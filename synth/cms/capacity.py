"""Estimates of the LDS and the registers that a kernel needs. No build has confirmed them."""

from typing import NamedTuple

from synth.cms import streams
from synth.cms.defaults import LANES
from synth.cms.kernel import CmsKernel
from synth.errors import InputError
from synth.loop.machine import Machine

REGISTER_BYTES = 4
# 32 bytes after each wave's load of 1,024.
LDS_PADDING_RATIO = 32
# Addresses, offsets and scratch.
BOOKKEEPING_VGPRS = 24
# How far above the machine's registers an estimate may lie and still be wrong.
NEAR_MISS = 1.1


class Excess(NamedTuple):
    message: str
    # Within the estimate's error, so the kernel may fit after all.
    near_miss: bool


def lds_bytes(kernel: CmsKernel, *, padded: bool = True) -> int:
    data = (kernel.macro_tile_0 + kernel.macro_tile_1) * kernel.depth_u * kernel.element_bytes * kernel.lds_buffers
    return data + data // LDS_PADDING_RATIO if padded else data


def vgprs(kernel: CmsKernel, machine: Machine) -> int:
    """Operand and staging registers, accumulators that overflow the AGPRs, and bookkeeping."""
    m, n, _ = kernel.matrix_instruction
    accumulators = kernel.wave_tile_a * kernel.wave_tile_b * m * n // LANES
    total = BOOKKEEPING_VGPRS + max(0, accumulators - machine.registers.agprs)
    for side in streams.SIDES:
        # A side with plain packs holds a staging set for each read stream, and at least one set of packed operands.
        staged = not kernel.is_tf32 and streams.packs(kernel, side).length
        total += (3 if staged else 2) * streams.half_bytes(kernel, side) // REGISTER_BYTES
    return total


def excesses(kernel: CmsKernel, machine: Machine) -> list[Excess]:
    """Each budget of the machine that the kernel's estimate exceeds."""
    found = []
    if (needed := lds_bytes(kernel)) > (limit := machine.lds.bytes):
        remedy = "2 LDS buffers" if kernel.dtl_plus_lds_buf else "a smaller tile"
        message = f"{kernel.name} needs about {needed:,} bytes of LDS, and {machine.name} has {limit:,}: use {remedy}"
        found.append(Excess(message, lds_bytes(kernel, padded=False) <= limit))
    if (needed := vgprs(kernel, machine)) > (limit := machine.registers.vgprs):
        message = f"{kernel.name} needs about {needed} VGPRs, and {machine.name} has {limit}: use a smaller tile"
        found.append(Excess(message, needed <= limit * NEAR_MISS))
    return found


def require_fit(kernel: CmsKernel, machine: Machine) -> list[str]:
    """Refuse a kernel that is clearly too large, and return a warning for each near miss."""
    found = excesses(kernel, machine)
    for excess in found:
        if not excess.near_miss:
            raise InputError(excess.message)
    return [excess.message for excess in found]
