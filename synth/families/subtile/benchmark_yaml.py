"""A Subtile kernel in the terms of a Tensile benchmark file."""

from synth.families.subtile.adapter.upstream import SWITCH
from synth.families.subtile.config import DATA_TYPES
from synth.families.subtile.geometry import SCALE_BLOCK
from synth.families.subtile.kernel import SubtileKernel
from synth.families.tensile.benchmark import Benchmark
from synth.families.tensile.data_types import letters_of

# Without a StreamK mode, Tensile rejects a Subtile kernel.
STREAM_K = 3


def benchmark_yaml(kernel: SubtileKernel) -> str:
    """No parameter chooses the scheduler, so the file is run twice."""
    given, config = kernel.kernel, kernel.config
    is_scaled, letters = DATA_TYPES[given.dtype].scaled, letters_of(given.dtype.removeprefix("mx"), "dtype")
    problem = {
        "DataType": letters,
        "DestDataType": letters if letters in ("B", "H") else "S",
        "HighPrecisionAccumulate": True,
        "TransposeA": True,
        "TransposeB": False,
        **dict.fromkeys(("MXBlockA", "MXBlockB") if is_scaled else (), SCALE_BLOCK),
    }
    needed = {
        "MatrixInstruction": [*given.MatrixInst, 1, 1, config.numMFMATilesM, config.numMFMATilesN, *given.MIWaveGroup],
        "DepthU": given.DepthU,
        "PrefetchGlobalRead": config.pgr,
        "UseSubtileImpl": True,
    }
    usual = {"DirectToLds": 1, "PrefetchLocalRead": 0, "ScheduleIterAlg": 3, "StreamK": STREAM_K}
    # Tensile rejects the kernel if a custom schedule matches its tile.
    usual["UseCustomMainLoopSchedule"] = 0
    # The client must swizzle the scales as these kernels read them.
    client = {"MXScaleFormat": 1} if is_scaled else {}
    remarks = (
        f"{kernel.name} on {kernel.arch}. Run it twice in the patched checkout, into two output folders:",
        f"with {SWITCH}=0 in the environment for the control, and without that for the schedule.",
    )
    tile = given.MacroTile0, given.MacroTile1, given.DepthU
    return Benchmark(kernel.origin, tile, problem, needed, usual, global_parameters=client).file(remarks)
