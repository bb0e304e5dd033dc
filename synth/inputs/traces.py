"""Thread traces as the loops that a machine is fitted to."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from synth.checker.calibration import TracedLoop
from synth.errors import InputError
from synth.families.assembly.kernel import AssemblyKernel
from synth.families.assembly.signs import is_trace
from synth.files import name_of
from synth.inputs.assembly import assembly_kernels, content_of
from synth.inputs.documents import located
from synth.inputs.options import KernelOptions
from synth.loop.machine import Machine, builtin_machine


class Traces(NamedTuple):
    loops: list[TracedLoop]
    machine: Machine
    assumptions: list[str]


def traced_loops(paths: Sequence[Path], name: str | None, options: KernelOptions) -> Traces:
    """Every main loop that ran. `name` picks kernels."""
    kernels = [kernel for path in paths for kernel in _kernels(path, name, options)]
    machine = options.machine or builtin_machine(kernels[0].arch)
    loops = [loop for kernel in kernels for loop in _loops(kernel, machine)]
    assumed = [assumption for kernel in kernels for assumption in kernel.assumptions]
    assumed += [f"{one.listing.name}: {sharing}" for one in kernels if (sharing := one.sharing(machine)).is_assumed]
    return Traces(loops, machine, list(dict.fromkeys(assumed)))


def _kernels(path: Path, name: str | None, options: KernelOptions) -> list[AssemblyKernel]:
    text = content_of(path)
    with located(name_of(path)):
        if not (path.is_dir() or (text is not None and is_trace(path, text))):
            raise InputError("it is no thread trace: give a ui_output folder of rocprofv3 --att, its code.json or CSV")
        return list(assembly_kernels(path, text, name, options))


def _loops(kernel: AssemblyKernel, machine: Machine) -> Iterator[TracedLoop]:
    for loop in kernel.loops:
        name = kernel.listing.name + f", loop {loop.label}" * (len(kernel.loops) > 1)
        if not (measured := kernel.measured(loop)):
            raise InputError(f"{kernel.listing.name}: the loop at {loop.label} never ran")
        yield TracedLoop(name, partial(kernel.body, loop), kernel.occupancy(machine), measured)
