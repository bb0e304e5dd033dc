"""A CMS kernel in the terms of a Tensile benchmark file."""

from synth.families.cms.export import assumed_widths
from synth.families.cms.kernel import CmsKernel
from synth.families.tensile.benchmark import Benchmark

_ASSUMED = (
    *("DepthU", "PrefetchGlobalRead", "PrefetchLocalRead", "DirectToLds", "DtlPlusLdsBuf"),
    *("GlobalReadVectorWidthA", "GlobalReadVectorWidthB", "WaveSeparateGlobalReadA", "WaveSeparateGlobalReadB"),
    *("TransposeLDS", "LDSTrInst", "Use64bShadowLimit", "WavefrontSize"),
)
_OFF = ("1LDSBuffer", "UnrollLoopSwapGlobalReadOrder", "TailloopInNll")
_DESTINATIONS = {"B": "B", "H": "H", "I8": "I"}


def benchmark_yaml(kernel: CmsKernel) -> str:
    """The schedule itself must be in the CustomSchedule.py that runs it."""
    remarks = (
        f"{kernel.name} on {kernel.arch}, without and with a custom main-loop schedule.",
        "If your checkout had such a schedule for this kernel already, run this file before the patch as well.",
    )
    return benchmark(kernel).file(remarks)


def benchmark(kernel: CmsKernel) -> Benchmark:
    """SwapGlobalReadOrder and UsePLRPack are the schedule's function's to set, so the control goes without ours."""
    record, tiles = kernel.record(), (kernel.wave_tile_a, kernel.wave_tile_b)
    problem = {
        "DataType": kernel.data_type,
        "DestDataType": _DESTINATIONS.get(kernel.data_type, "S"),
        **({"ComputeDataType": "I"} if kernel.data_type == "I8" else {}),
        **({"F32XdlMathOp": "X"} if kernel.is_tf32 else {}),
        "HighPrecisionAccumulate": not kernel.is_tf32,
        "TransposeA": not kernel.tlu_a,
        "TransposeB": kernel.tlu_b,
    }
    needed = {
        "MatrixInstruction": [*kernel.matrix_instruction, 1, 1, *tiles, *kernel.wave_group],
        **{key: record[key] for key in _ASSUMED},
        **{f"VectorWidth{side}": width for side, width in assumed_widths(kernel).items()},
        "LocalReadVectorWidth": kernel.local_read_vector_width,
        "ScheduleIterAlg": 3,
        **dict.fromkeys(_OFF, 0),
    }
    # Where it shapes no stream, a width of 1 may be a placeholder, and pinning it would slow both kernels.
    usual = {key: record[key] for key in ("VectorWidthA", "VectorWidthB") if record[key] > 1} | {"ExpandPointerSwap": 0}
    tile = kernel.macro_tile_0, kernel.macro_tile_1, kernel.depth_u
    return Benchmark(kernel.origin, tile, problem, needed, usual, "UseCustomMainLoopSchedule")
