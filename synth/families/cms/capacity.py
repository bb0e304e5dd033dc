"""Estimates of the LDS and the registers that a kernel needs. No build has confirmed them."""

from collections.abc import Iterator

from synth.families.cms import streams
from synth.families.cms.defaults import LANES
from synth.families.cms.kernel import CmsKernel
from synth.loop.machine import Machine

REGISTER_BYTES = 4
# 32 bytes after each wave's load of 1,024.
LDS_PADDING_RATIO = 32
# Addresses, offsets and scratch.
BOOKKEEPING_VGPRS = 24
# How far above the machine's registers an estimate may lie and still be wrong.
NEAR_MISS = 1.1


def lds_bytes(kernel: CmsKernel) -> int:
    data = (kernel.macro_tile_0 + kernel.macro_tile_1) * kernel.depth_u * kernel.element_bytes * kernel.lds_buffers
    return data + data // LDS_PADDING_RATIO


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


def excesses(kernel: CmsKernel, machine: Machine) -> Iterator[str]:
    """A warning for each budget of the machine that the kernel's estimate exceeds."""
    if (needed := lds_bytes(kernel)) > (limit := machine.lds.bytes):
        remedy = "2 LDS buffers" if kernel.dtl_plus_lds_buf else "a smaller tile"
        yield f"{kernel.name} needs about {needed:,} bytes of LDS, and {machine.name} has {limit:,}: use {remedy}"
    if (needed := vgprs(kernel, machine)) > (limit := machine.registers.vgprs):
        yield f"{kernel.name} needs about {needed} VGPRs, and {machine.name} has {limit}: use a smaller tile"
