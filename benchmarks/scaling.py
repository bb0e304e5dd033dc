"""Building, checking, timing and solving a loop ten times the usual size."""

from timeit import repeat

from benchmarks.runs import in_parallel, measured_solve
from synth.checker.clock import cycles
from synth.families import bodies, judge, problem_of
from synth.inputs.kernels import read_kernel
from synth.inputs.options import KernelOptions
from synth.loop.machine import builtin_machine

# No real GPU holds the larger loops, so the machine here has more of LDS and registers.
PAIRS = {"subtile": ("256x256x64", "256x256x640"), "cms": ("256x256x64", "1024x1024x64")}


def roomy_machine():
    machine = builtin_machine("gfx950")
    lds = machine.lds.model_copy(update={"bytes": 2**22})
    return machine.model_copy(update={"lds": lds, "registers": machine.registers.model_copy(update={"vgprs": 8192})})


def measure(family, tile):
    machine = roomy_machine()
    run = measured_solve(read_kernel(tile, KernelOptions(family=family, machine=machine)).kernel, machine=machine)
    result = run.result
    body = bodies(result.schedule, machine)[0]
    steps = {
        "build": lambda: problem_of(result.kernel, machine, result.limits).cases,
        "check": lambda: judge(result.schedule, machine, timed=False),
        "clock": lambda: cycles(body, machine),
    }
    paths = getattr(result.schedule, "num_code_paths", 1)
    return run, len(body), paths, {name: min(repeat(step, number=1, repeat=3)) for name, step in steps.items()}


def main(quick):
    for family, tiles in PAIRS.items():
        (_, small, few, before), (run, large, many, after) = in_parallel(measure, [family] * 2, tiles)
        after["check"] *= few / many
        growth = ", ".join(f"{name} {after[name] / before[name]:.1f}" for name in before)
        print(f"{family}, {small} to {large} instructions ({large / small:.1f} times): {growth} times as long")
        print(f"  solve: {run.result.status} in {run.seconds:.0f} s and {run.peak_megabytes:.0f} MB")
