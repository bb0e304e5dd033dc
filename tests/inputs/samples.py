"""A schedule of each family, as users would hand it in."""

from pathlib import Path

from synth.subtile.baseline import baseline_main
from synth.subtile.paths import PathsSchedule
from synth.subtile.record import paths_record
from synth.subtile.tiles import kernel_from_tile

EXAMPLES = Path(__file__).parents[2] / "examples"
FUNCTION = (EXAMPLES / "pasted_function.txt").read_text()

_KERNEL = kernel_from_tile(64, 64, 64)
PATHS_RECORD = paths_record(PathsSchedule(_KERNEL, baseline_main(_KERNEL)))
