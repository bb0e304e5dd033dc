"""Problems for the tests of the proofs."""

from synth.inputs.kernels import KernelOptions, read_kernel
from synth.loop.machine import builtin_machine
from synth.solving.requests import pose

GFX950 = builtin_machine("gfx950")
CMS = {"family": "cms"}


def posed(kernel, machine=None, **settings):
    """`settings` holds limits and kernel options alike, as `synth.solve` takes them."""
    limits = {name: settings.pop(name) for name in list(settings) if name.startswith("max_") or name == "pins"}
    return pose(read_kernel(kernel, KernelOptions(**settings)), machine, **limits)


def cms_kernel(tile, dtype="B", layout="TN", **parameters):
    problem_type = {"DataType": dtype, "TransposeA": layout[0] == "T", "TransposeB": layout[1] == "T"}
    sizes = dict(zip(("MacroTile0", "MacroTile1", "DepthU"), map(int, tile.split("x")), strict=True))
    return {"kernel": {"ProblemType": problem_type} | sizes | parameters}
