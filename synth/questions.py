"""Turns what a user gives into a Problem."""

import math
import os
from pathlib import Path
from typing import Any

from synth.errors import InputError, validated
from synth.families import Kernel
from synth.inputs.kernels import KernelInput
from synth.loop.limits import Limits
from synth.loop.machine import Machine, builtin_machine, read_machine
from synth.problem import Problem
from synth.subtile.demand import register_demand
from synth.subtile.kernel import SubtileKernel
from synth.subtile.registers import operand_vgprs, other_vgprs, reserved_tiles

DEFAULT_TIME_LIMIT = 30.0
MAX_TIME_LIMIT = 86_400

MachineSpec = Machine | str | os.PathLike[str] | None


def given_machine(spec: MachineSpec) -> Machine | None:
    return spec if spec is None or isinstance(spec, Machine) else read_machine(Path(spec))


def machine_for(kernel: Kernel, given: Machine | None) -> Machine:
    return given or builtin_machine(kernel.arch)


def checked_time_limit(seconds: float) -> float:
    if not (math.isfinite(seconds) and 0 < seconds <= MAX_TIME_LIMIT):
        raise InputError(f"the time limit must lie above 0 and at most at {MAX_TIME_LIMIT} seconds, not {seconds}")
    return seconds


def pose(found: KernelInput, machine: Machine | None, **limits: Any) -> Problem:
    """The problem of a kernel as read, under `Limits`. A partition that the user left open is fitted to the budget."""
    asked = validated(Limits, {"pins": found.pins} | {k: v for k, v in limits.items() if v is not None}, "limits")
    kernel, machine = found.kernel, machine_for(found.kernel, machine)
    if isinstance(kernel, SubtileKernel) and not found.partition_given and not asked.pins:
        kernel = _fitted(kernel, machine, asked.vgpr_budget(machine))
    return Problem(kernel, machine, asked)


def _fitted(kernel: SubtileKernel, machine: Machine, vgprs: int) -> SubtileKernel:
    """TensileLite's choice if its reservation fits; else the fewest partitions whose live registers do."""
    geometry = kernel.geometry
    if geometry.pgr == 0 or operand_vgprs(geometry, reserved_tiles(geometry)) + other_vgprs(kernel, machine) <= vgprs:
        return kernel
    tiles_m, tiles_n = kernel.config.numMFMATilesM, kernel.config.numMFMATilesN
    counts = sorted(
        ((m, n) for m in range(1, 7) for n in range(1, 7)),
        key=lambda c: (c[0] * c[1], c[::-1] if tiles_m > tiles_n else c),
    )
    sizes = dict.fromkeys((-(-tiles_m // m), -(-tiles_n // n)) for m, n in counts)
    options = [kernel.with_config(partitionSizeM=m, partitionSizeN=n) for m, n in sizes]
    for reread in ((), tuple(geometry.tensors)):
        for option in options:
            if register_demand(option, machine, reread).total <= vgprs:
                return option
    return min(options, key=lambda option: register_demand(option, machine, tuple(geometry.tensors)).total)
