"""From a benchmark file to its kernels. A value must have the very type of its parameter: 0 is no boolean."""

from itertools import product

FLAGS = "ExpandPointerSwap LDSTrInst SourceSwap TailloopInNll Use64bShadowLimit UseSubtileImpl"
NUMBERS = """1LDSBuffer DepthU DirectToLds DtlPlusLdsBuf GlobalReadVectorWidthA GlobalReadVectorWidthB LdsPadA LdsPadB
    LocalReadVectorWidth PrefetchGlobalRead PrefetchLocalRead ScheduleIterAlg StaggerU StreamK SwapGlobalReadOrder
    TransposeLDS UnrollLoopSwapGlobalReadOrder UseCustomMainLoopSchedule UsePLRPack VectorWidthA VectorWidthB
    WaveSeparateGlobalReadA WaveSeparateGlobalReadB WavefrontSize WorkGroupMapping"""
TYPES = dict.fromkeys(FLAGS.split(), bool) | dict.fromkeys(NUMBERS.split(), int)
TYPES |= {"KernelLanguage": str, "MatrixInstruction": list}


def kernels(document):
    """Each combination of parameters, with its `ProblemType` and its `Sizes`."""
    for problem, *groups in document["BenchmarkProblems"]:
        for group in groups:
            listed = [*group.get("BenchmarkCommonParameters", ()), *group["ForkParameters"]]
            forks = {name: values for fork in listed for name, values in fork.items()}
            for name, values in forks.items():
                if any(type(value) is not TYPES[name] for value in values):
                    raise TypeError(f"{name} takes values of type {TYPES[name].__name__}, not {values}")
            final = {name: values for item in group["BenchmarkFinalParameters"] for name, values in item.items()}
            if problem.get("UseBias") and not final.get("BiasTypeArgs"):
                raise ValueError("UseBias needs BiasTypeArgs")
            sizes = [size["Exact"] for size in final["ProblemSizes"]]
            for values in product(*forks.values()):
                yield dict(zip(forks, values, strict=True)) | {"ProblemType": problem, "Sizes": sizes}
