"""Puts synth into Triton's compiler: `synth.triton.enable()`."""

import hashlib
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from synth.api import solve
from synth.errors import InputError
from synth.explore.jobs import installed_software
from synth.families.assembly.kernel import kernels_in
from synth.families.assembly.listing import read_listing
from synth.loop.machine import Machine
from synth.loop.occupancy import occupancy
from synth.solving.requests import DEFAULT_TIME_LIMIT, MachineSpec, checked_time_limit, given_machine, machine_for

__all__ = ["UnchangedKernelWarning", "disable", "enable"]

_Stage = Callable[[str, dict[str, Any]], Any]


class UnchangedKernelWarning(UserWarning):
    """synth could not handle a kernel, which keeps the code that Triton made."""


def enable(*, time_limit: float = DEFAULT_TIME_LIMIT, machine: MachineSpec = None) -> None:
    """From now on, each kernel that Triton compiles for an AMD GPU has its main loops rescheduled.

    Triton's cache keeps the results, apart from those without synth. `time_limit` is for each kernel.
    """
    runtime, seconds, model = _runtime(), checked_time_limit(time_limit), given_machine(machine)
    disable()
    runtime.add_stages_inspection_hook = _Hook(seconds, model, runtime.add_stages_inspection_hook)


def disable() -> None:
    """Launches and compilations use Triton's own code again."""
    runtime = _runtime()
    if isinstance(runtime.add_stages_inspection_hook, _Hook):
        runtime.add_stages_inspection_hook = runtime.add_stages_inspection_hook.earlier


def _runtime() -> Any:
    try:
        from triton import knobs

        knobs.runtime.add_stages_inspection_hook  # noqa: B018
    except (ImportError, AttributeError):
        raise InputError("Triton 3.9 or later is needed: pip install 'gemm-synth[triton]'") from None
    return knobs.runtime


class _Hook:
    """Triton calls it with a backend's stages to let it change them, and with nothing for a part of its cache keys."""

    def __init__(self, seconds: float, machine: Machine | None, earlier: Callable[..., Any] | None) -> None:
        self.earlier, self._seconds, self._machine = earlier, seconds, machine
        self._key = f"{installed_software()}, {float(seconds)} s, {machine.model_dump_json() if machine else ''}"
        self._digest = hashlib.sha256(self._key.encode()).hexdigest()

    def __call__(self, *arguments: Any) -> tuple[str, str]:
        earlier = self.earlier(*arguments) if self.earlier else None
        if not arguments:
            key, digest = earlier or ("", "")
            return f"{key}{self._key}", f"{digest}{self._digest}"
        stages = arguments[1]
        if "amdgcn" in stages:
            stages["amdgcn"] = partial(self._stage, stages["amdgcn"], stages["hsaco"])
        return self._key, self._digest

    def _stage(self, generate: _Stage, assemble: _Stage, source: str, metadata: dict[str, Any]) -> str:
        original: str = generate(source, metadata)
        try:
            faster = self._rescheduled(original, metadata)
            if faster != original:
                assemble(faster, metadata)
        except Exception as error:
            # Whatever goes wrong here, the user's kernel must still compile.
            cause = str(error) if isinstance(error, InputError) else f"synth failed with {error!r}"
            warnings.warn(f"{metadata['name']} keeps Triton's code: {cause}", UnchangedKernelWarning, stacklevel=1)
            return original
        return faster

    def _rescheduled(self, text: str, metadata: dict[str, Any]) -> str:
        kernel = next(kernels_in(read_listing(text, metadata["name"])))
        machine, registers = machine_for(kernel, self._machine), kernel.function.resources.registers
        if registers:
            # The launch's LDS, which the text does not state, limits the waves on a SIMD.
            waves = occupancy(machine, metadata["num_warps"], registers, metadata["shared"]).waves
            kernel = replace(kernel, waves=waves)
        if strange := next(
            (one for loop in kernel.loops for one in loop.members if not kernel.statements[one].known), None
        ):
            raise InputError(f"the effects of {kernel.statements[strange].opcode} in its loop are not known")
        result = solve(kernel, machine=machine, time_limit=self._seconds)
        if result.schedule is None:
            raise InputError(f"no schedule was found in {self._seconds:g} seconds")
        return result.text()
