"""A schedule of each family, as users would hand it in."""

from pathlib import Path

from synth.errors import InputError
from synth.families.subtile.baseline import baseline_main
from synth.families.subtile.paths import PathsSchedule
from synth.families.subtile.record import paths_record
from synth.families.subtile.tiles import kernel_from_tile
from synth.inputs.kernels import each_kernel
from synth.inputs.options import NO_OPTIONS

EXAMPLES = Path(__file__).parents[2] / "examples"
FUNCTION = (EXAMPLES / "pasted_function.txt").read_text()

_KERNEL = kernel_from_tile(64, 64, 64)
PATHS_RECORD = paths_record(PathsSchedule(_KERNEL, baseline_main(_KERNEL)))


def read_kernels(spec, options=NO_OPTIONS):
    """Every kernel of `spec`, or the first one's error."""
    kernels = list(each_kernel(spec, options))
    for found in kernels:
        if isinstance(found, InputError):
            raise found
    return kernels
