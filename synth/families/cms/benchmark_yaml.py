"""The Tensile benchmark file that validates a custom schedule on a GPU, and times it against the default one."""

from typing import Any

import yaml

from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel

LDS_BYTES = 163_840
# The timed problem: one workgroup for each of 256 compute units, and enough iterations for the loop to dominate.
TIMED_TILES = 16
TIMED_K = 8192

_PINNED = (
    *("DepthU", "PrefetchGlobalRead", "PrefetchLocalRead", "DirectToLds", "DtlPlusLdsBuf"),
    *("GlobalReadVectorWidthA", "GlobalReadVectorWidthB", "WaveSeparateGlobalReadA", "WaveSeparateGlobalReadB"),
    *("TransposeLDS", "SwapGlobalReadOrder", "UsePLRPack", "WavefrontSize"),
)


def benchmark_yaml(kernel: CmsKernel) -> str:
    """The file for a schedule's kernel. The schedule itself must be in the CustomSchedule.py that runs it."""
    group = {
        "BenchmarkCommonParameters": [{"KernelLanguage": ["Assembly"]}],
        "ForkParameters": [{key: values} for key, values in _fork_parameters(kernel).items()],
        "BenchmarkFinalParameters": [{"ProblemSizes": [{"Exact": size} for size in _problem_sizes(kernel)]}],
    }
    document = {
        "GlobalParameters": {"NumElementsToValidate": -1, "MaxLDS": LDS_BYTES, "DeviceLDS": LDS_BYTES},
        "BenchmarkProblems": [[_problem_type(kernel), group]],
    }
    title = f"# {kernel.name} on {kernel.arch}, without and with the custom main-loop schedule.\n"
    return title + yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=120)


def validation_problem(kernel: CmsKernel) -> str:
    """One item of `BenchmarkProblems`."""
    problems = yaml.safe_load(benchmark_yaml(kernel))["BenchmarkProblems"]
    return yaml.safe_dump(problems, sort_keys=False, default_flow_style=None, width=120)


def _problem_type(kernel: CmsKernel) -> dict[str, Any]:
    return {
        "OperationType": "GEMM",
        "DataType": kernel.data_type,
        "DestDataType": "S" if kernel.data_type in ("F8", "B8") else kernel.data_type,
        "ComputeDataType": "s",
        "HighPrecisionAccumulate": not kernel.is_tf32,
        **({"F32XdlMathOp": "X"} if kernel.is_tf32 else {}),
        "TransposeA": not kernel.tlu_a,
        "TransposeB": kernel.tlu_b,
        "UseBeta": True,
        "Batched": True,
    }


def _fork_parameters(kernel: CmsKernel) -> dict[str, list[Any]]:
    record = kernel.record()
    pinned: dict[str, Any] = {
        "MatrixInstruction": [
            *kernel.matrix_instruction,
            1,
            1,
            kernel.wave_tile_a,
            kernel.wave_tile_b,
            *kernel.wave_group,
        ],
        **{key: int(record[key]) for key in _PINNED},
        "LDSTrInst": kernel.lds_tr_inst,
        "Use64bShadowLimit": kernel.use_64b_shadow_limit,
        "LocalReadVectorWidth": kernel.local_read_vector_width,
        "ScheduleIterAlg": 3,
        "ExpandPointerSwap": 0,
        "1LDSBuffer": 0,
    }
    for side in streams.SIDES:
        width = kernel.side(side).vector_width
        # Where it shapes no stream, a width of 1 may be a placeholder, and pinning it would slow both kernels.
        if width > 1 or kernel.side(side).tlu:
            pinned[f"VectorWidth{side}"] = width
    return {key: [value] for key, value in pinned.items()} | {"UseCustomMainLoopSchedule": [0, 1]}


def _problem_sizes(kernel: CmsKernel) -> list[list[int]]:
    """One to four iterations reach the NLL, the NGL, the loop's entry and its back edge; then a tail; then timing."""
    m, n, depth = kernel.macro_tile_0, kernel.macro_tile_1, kernel.depth_u
    depths = [*range(depth, 5 * depth, depth), 4 * depth + depth // 2]
    return [*([m, n, 1, k] for k in depths), [TIMED_TILES * m, TIMED_TILES * n, 1, TIMED_K]]
