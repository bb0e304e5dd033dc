# Two tiles with two or three LDS buffers: four kernels.
GlobalParameters: {NumElementsToValidate: -1, MaxLDS: 163840, DeviceLDS: 163840}
BenchmarkProblems:
  - - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      TransposeA: 1
      TransposeB: 0
      Batched: True
    - BenchmarkCommonParameters:
        - KernelLanguage: ["Assembly"]
      ForkParameters:
        - MatrixInstruction:
            - [16, 16, 32, 1, 1, 4, 4, 2, 2]
            - [16, 16, 32, 1, 1, 8, 3, 2, 2]
        - DepthU: [64]
        - DtlPlusLdsBuf: [0, 1]
        - PrefetchGlobalRead: [2]
        - DirectToLds: [1]
        - GlobalReadVectorWidthA: [8]
        - GlobalReadVectorWidthB: [8]
        - ScheduleIterAlg: [3]
        - ExpandPointerSwap: [0]
        - 1LDSBuffer: [0]
        - UseCustomMainLoopSchedule: [0, 1]
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [4096, 4096, 1, 8192]
