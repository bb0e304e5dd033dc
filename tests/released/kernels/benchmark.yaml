# 64x128x64_16bit_NT on gfx950, without and with the custom main-loop schedule.
GlobalParameters: {NumElementsToValidate: -1, MaxLDS: 163840, DeviceLDS: 163840}
BenchmarkProblems:
- - {OperationType: GEMM, DataType: B, DestDataType: B, ComputeDataType: s, HighPrecisionAccumulate: true, TransposeA: false,
    TransposeB: true, UseBeta: true, Batched: true}
  - BenchmarkCommonParameters:
    - KernelLanguage: [Assembly]
    ForkParameters:
    - MatrixInstruction:
      - [16, 16, 32, 1, 1, 2, 4, 2, 2]
    - DepthU: [64]
    - PrefetchGlobalRead: [2]
    - PrefetchLocalRead: [1]
    - DirectToLds: [1]
    - DtlPlusLdsBuf: [0]
    - GlobalReadVectorWidthA: [8]
    - GlobalReadVectorWidthB: [8]
    - WaveSeparateGlobalReadA: [0]
    - WaveSeparateGlobalReadB: [0]
    - TransposeLDS: [0]
    - SwapGlobalReadOrder: [0]
    - UsePLRPack: [0]
    - WavefrontSize: [64]
    - LDSTrInst: [true]
    - Use64bShadowLimit: [true]
    - LocalReadVectorWidth: [8]
    - ScheduleIterAlg: [3]
    - ExpandPointerSwap: [0]
    - 1LDSBuffer: [0]
    - VectorWidthA: [1]
    - VectorWidthB: [1]
    - UseCustomMainLoopSchedule: [0, 1]
    BenchmarkFinalParameters:
    - ProblemSizes:
      - Exact: [64, 128, 1, 64]
      - Exact: [64, 128, 1, 128]
      - Exact: [64, 128, 1, 192]
      - Exact: [64, 128, 1, 256]
      - Exact: [64, 128, 1, 288]
      - Exact: [1024, 2048, 1, 8192]
